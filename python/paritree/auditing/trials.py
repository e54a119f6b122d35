"""How many independent rows stand behind a rate, under either kind of weight.

A count is that many rows. An importance weight makes one row matter more, and adds no evidence.
A weighted rate then has the limits of a plain rate on fewer rows: the lesser of Kish's effective
number and the number that gives the same variance (Korn and Graubard's choice). An exact limit
allows for one more row that goes against it, and here that row is as heavy as the heaviest.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paritree.problem.rates import Decided

Floats = NDArray[np.float64]

WEIGHT_KINDS = ("count", "importance")

# The true labels, unfavourable then favourable, that each rate is taken over.
_LABELS = {"selection_rate": [0, 1], "true_positive_rate": [1], "false_positive_rate": [0]}


class Trials(NamedTuple):
    """The rows selected and the rows in all. The first axis is for the lower and upper limit."""

    selected: Floats
    total: Floats

    @classmethod
    def of(cls, selected: Any, total: Any) -> "Trials":
        """Plain counts, which are the same for both limits."""
        return cls(np.array([selected] * 2, np.float64), np.array([total] * 2, np.float64))

    def at(self, *index: Any) -> "Trials":
        return Trials(self.selected[:, *index], self.total[:, *index])


def count_trials(decided: Decided, groups: Any, n_groups: int, rates: tuple[str, ...]) -> Trials:
    """Of shape (2, rates, groups). Rows whose group is -1 are left out."""
    cells = (groups + 1) * 4 + decided.selected * 2 + decided.positive
    size = (n_groups + 1) * 4

    def by_rate(by_cell: NDArray[Any], combine: Any = np.sum) -> Floats:
        """Of shape (refused or selected, rates, groups)."""
        table = by_cell[4:].reshape(n_groups, 2, 2).T
        return np.stack([combine(table[_LABELS[rate]], axis=0) for rate in rates], axis=1)

    weights = None if decided.weights is None else decided.weights.values
    if weights is None or not decided.importance:
        refused, selected = by_rate(np.bincount(cells, weights, size))
        return Trials.of(selected, refused + selected)
    weights = weights / (weights.max() or 1)
    sums, squares = (by_rate(np.bincount(cells, w, size)) for w in (weights, weights**2))
    heaviest = np.zeros(size)
    np.maximum.at(heaviest, cells, weights)
    extra = by_rate(heaviest, np.max).max(axis=0)
    refused, lower_total = _with_one_more(sums[::-1], squares[::-1], extra)
    selected, upper_total = _with_one_more(sums, squares, extra)
    return Trials(np.stack([lower_total - refused, selected]), np.stack([lower_total, upper_total]))


def effective_rows(weights: NDArray[Any]) -> float:
    """Kish's number: so many rows of equal weight would give as precise a mean."""
    scaled = weights / weights.max()
    return float(scaled.sum() ** 2 / (scaled @ scaled))


def _with_one_more(sums: Floats, squares: Floats, extra: Floats) -> tuple[Floats, Floats]:
    """The hits and the total whose exact upper limit is that of the weighted rate `sums[1]`."""
    misses, hits, hit_squares = sums[0], sums[1] + extra, squares[1] + extra**2
    with np.errstate(divide="ignore", invalid="ignore"):
        rate = hits / (hits + misses)
        kish = (hits + misses) ** 2 / (hit_squares + squares[0])
        alike = hits * misses / (hit_squares * (1 - rate) ** 2 + squares[0] * rate**2)
    rows = np.nan_to_num(np.fmin(kish, alike), nan=1.0)
    return np.maximum(np.nan_to_num(rate * rows) - 1, 0), np.maximum(rows - 1, 0)
