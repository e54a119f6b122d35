"""Confidence intervals for the groups' rates, their disparity and their ratio.

Nothing here resamples. A bootstrap of the highest rate minus the lowest never reaches 0, so it
finds a gap between groups that are equal.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paritree.auditing.trials import Floats, Trials

_ARC_STEPS = 12
_QUANTILE_BITS = 80


class GapLimits(NamedTuple):
    """The ends of the intervals for the disparity and the ratio."""

    disparity: tuple[float, float]
    ratio: tuple[float, float]


def exact_limits(selected: ArrayLike, total: ArrayLike, tail: ArrayLike) -> tuple[Floats, Floats]:
    """Clopper-Pearson limits: the true rate lies beyond each with probability at most `tail`.

    An empty denominator gives 0 and 1.
    """
    hits = np.asarray(selected, dtype=np.float64)
    misses = np.asarray(total, dtype=np.float64) - hits
    low = np.where(hits > 0, _beta_quantile(np.maximum(hits, 1), misses + 1, tail), 0.0)
    high = np.where(misses > 0, 1 - _beta_quantile(np.maximum(misses, 1), hits + 1, tail), 1.0)
    return low, high


def _beta_quantile(a: Floats, b: Floats, tail: ArrayLike) -> Floats:
    """SciPy's inverse is far off in places, as at (1000, 3e8), so each answer is checked."""
    from scipy.special import betainc, betaincinv

    a, b, tails = np.broadcast_arrays(a, b, np.asarray(tail, dtype=np.float64))
    found = np.array(betaincinv(a, b, tails))
    if (wrong := ~(np.abs(betainc(a, b, found) - tails) <= 1e-6 * tails)).any():
        below = np.zeros(np.count_nonzero(wrong))
        for step in 0.5 ** np.arange(1, _QUANTILE_BITS):
            below += step * (betainc(a[wrong], b[wrong], below + step) <= tails[wrong])
        found[wrong] = below
    return found


def rate_limits(trials: Trials, tail: ArrayLike) -> tuple[Floats, Floats]:
    """The exact limits, each from its own counts."""
    lower, upper = zip(*trials, strict=True)
    low, high = exact_limits(*lower, tail)
    alike = all(map(np.array_equal, lower, upper))
    return low, high if alike else exact_limits(*upper, tail)[1]


def gap_limits(trials: Trials, confidence: float, reference: int | None = None) -> GapLimits:
    """Intervals for the worst gap between any two groups, in any of the compared rates.

    The counts have shape (rates, groups): equalized odds compares two rates, other rules one.
    With a `reference`, only gaps in that group's favour count, and the worst may be negative.
    """
    _, n_rates, n_groups = trials.total.shape
    tail = (1 - confidence) / 2
    above, below = ordered_pairs(n_groups, reference)

    # Any pair can show a gap by chance, so the end that finds a gap shares its error among them.
    low, high = _pair_limits(trials, tail / (n_rates * len(above)), above, below)
    least_disparity = float((low - high).min(axis=0).max())
    widest = float((low / high).min(axis=0).max())
    if reference is None:
        least_disparity, widest = max(0.0, least_disparity), max(1.0, widest)

    # The end that rules a gap out is wrong only if the truly worst pair's own limit is.
    low, high = _pair_limits(trials, tail, below, above)
    return GapLimits(
        disparity=(least_disparity, float((high - low).max())),
        ratio=(float((low / high).min()), 1 / widest if widest else math.inf),
    )


def ordered_pairs(
    n_groups: int, reference: int | None = None
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each group that may have the higher rate of a gap, beside each that may have the lower."""
    above, below = np.nonzero(~np.eye(n_groups, dtype=np.bool_))
    kept = slice(None) if reference is None else above == reference
    return above[kept], below[kept]


def _pair_limits(
    trials: Trials, tail: float, one: NDArray[np.intp], other: NDArray[np.intp]
) -> tuple[Floats, Floats]:
    """One group's lower limit beside another's upper limit, of shape (arc, ordered pairs).

    Two independent errors are seldom both large. So the two exact limits share one allowance of
    `z` normal deviates, as `z cos(a)` and `z sin(a)`, and the caller takes the worst angle `a`.
    """
    normal = NormalDist()
    angles = np.linspace(0, np.pi / 2, _ARC_STEPS + 1)
    radius = -normal.inv_cdf(tail) / np.cos(angles[1] / 2)  # the steps enclose the true arc
    tails = np.array([normal.cdf(-radius * cosine) for cosine in np.cos(angles)])
    low, high = rate_limits(trials, tails[:, None, None])
    return low[:, :, one].reshape(len(tails), -1), high[::-1, :, other].reshape(len(tails), -1)
