"""The interval of a mean, such as the money made on a row, where a few rows can be most of it."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.auditing.result import Estimate
from paritree.auditing.trials import Floats, effective_rows


def estimate_mean(
    values: Floats,
    weights: NDArray[Any],
    importance: bool,
    confidence: float,
    extremes: tuple[float, float] | None = None,
) -> Estimate:
    """Student's interval, allowing for skew and for one more row that goes against each limit.

    That row is as heavy as the heaviest, and lies at one of the `extremes`: the least and the most
    that a row like these is known to hold. So rows with no loss do not show that there is none.
    """
    values, weights = values[weights > 0], weights[weights > 0].astype(np.float64)
    if not len(values):
        return Estimate(None, -math.inf, math.inf)
    weights = weights / weights.max() if importance else weights
    mean = float(np.average(values, weights=weights))
    if (rows := effective_rows(weights) if importance else weights.sum()) <= 1:
        return Estimate(mean, -math.inf, math.inf)
    least, most = extremes or (values.min(), values.max())
    weights, tail = np.append(weights, 1), (1 - confidence) / 2
    low = -_upper_limit(-np.append(values, least), weights, importance, rows, tail)
    high = _upper_limit(np.append(values, most), weights, importance, rows, tail)
    return Estimate(mean, min(low, mean) + 0.0, max(high, mean))


def _upper_limit(
    values: Floats, weights: Floats, importance: bool, rows: float, tail: float
) -> float:
    """From three moments of the mean under random (Dirichlet) weights."""
    from scipy.special import stdtrit

    shares = weights / weights.sum()
    mean = float(shares @ values)
    terms = (values - mean) * (shares if importance else 1 / weights.sum())
    repeats = 1 if importance else weights
    if not (error := math.sqrt(np.sum(repeats * terms**2))):
        return mean
    skew = max(0.0, 2 * float(np.sum(repeats * (terms / error) ** 3)))
    reach = -float(stdtrit(rows - 1, tail))
    return mean + error * (reach + skew * max(0.0, reach**2 - 1) / 6)
