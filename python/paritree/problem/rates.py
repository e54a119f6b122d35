"""Rates, disparity and ratio as exact fractions."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paritree.problem.rules import COMPARED_RATES


class Tally(NamedTuple):
    """One group's weight in whole units, by true label, and how much of each was selected."""

    positives: int
    negatives: int
    selected_positives: int
    selected_negatives: int

    def parts(self, rate: str) -> tuple[int, int]:
        """The numerator and the denominator of a rate."""
        if rate == "true_positive_rate":
            return self.selected_positives, self.positives
        if rate == "false_positive_rate":
            return self.selected_negatives, self.negatives
        return self.selected_positives + self.selected_negatives, self.positives + self.negatives

    def rate(self, rate: str) -> Fraction | None:
        selected, total = self.parts(rate)
        return Fraction(selected, total) if total else None


def compare(tallies: Sequence[Tally], fairness: str) -> tuple[Fraction | None, Fraction | None]:
    """The disparity and the ratio, each None where it is undefined.

    Where `fairness` compares two rates, they are the wider disparity and the lower ratio.
    """
    if len(tallies) < 2:
        return None, None
    extremes = []
    for name in COMPARED_RATES[fairness]:
        rates = [rate for tally in tallies if (rate := tally.rate(name)) is not None]
        if len(rates) < len(tallies):
            return None, None
        extremes.append((min(rates), max(rates)))
    disparity = max(high - low for low, high in extremes)
    if any(high == 0 for _, high in extremes):
        return disparity, None
    return disparity, min(low / high for low, high in extremes)


def overall(tallies: Sequence[Tally]) -> Tally:
    """All the groups as one."""
    return Tally(*map(sum, zip(*tallies, strict=True)))


def count_groups(
    groups: NDArray[Any],
    n_groups: int,
    positive: NDArray[np.bool_],
    selected: NDArray[np.bool_],
    weights: NDArray[np.int64] | None,
) -> list[Tally]:
    """Each group's tally of some decisions. The weights sum to less than 2**53."""
    counts = np.bincount(groups * 4 + selected * 2 + positive, weights, n_groups * 4)
    cells = counts.astype(np.int64).reshape(-1, 4).tolist()
    return [
        Tally(missed + hit, refused + false, hit, false) for refused, missed, false, hit in cells
    ]
