"""Rates, disparity and ratio as exact fractions."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paritree.problem.sums import Amounts, sum_by

RATES = ("selection_rate", "true_positive_rate", "false_positive_rate")

COMPARED_RATES = {
    "demographic_parity": ("selection_rate",),
    "equal_opportunity": ("true_positive_rate",),
    "predictive_equality": ("false_positive_rate",),
    "equalized_odds": ("true_positive_rate", "false_positive_rate"),
}
"""The rates that each kind of fairness compares between the groups."""


@lru_cache(maxsize=256, typed=True)
def exact_bound(bound: float | Fraction) -> Fraction:
    """The fraction that a bound stands for: the nearest with a denominator up to a million."""
    return bound if isinstance(bound, Fraction) else Fraction(float(bound)).limit_denominator(10**6)


def as_float(value: Fraction | float | None) -> float | None:
    return None if value is None else float(value)


class Tally(NamedTuple):
    """One group's weight by true label, and how much of each was selected.

    They are floats only under weights that have no exact sum.
    """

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
        selected, total = self.whole_parts(rate)
        return Fraction(selected, total) if total else None

    def whole_parts(self, rate: str) -> tuple[int, int]:
        (a, b), (c, d) = (part.as_integer_ratio() for part in self.parts(rate))
        return a * d, b * c


def compare(
    tallies: Sequence[Tally], fairness: str, reference: int | None = None
) -> tuple[Fraction | None, Fraction | None]:
    """The disparity and the ratio, each None where it is undefined.

    They compare the lowest rate with the highest, or the lowest of the others with that of
    `tallies[reference]`. Where `fairness` names two rates, the worse of each counts.
    """
    if len(tallies) < 2:
        return None, None
    disparities, ratios = [], []
    for name in COMPARED_RATES[fairness]:
        parts = [tally.whole_parts(name) for tally in tallies]
        if not (common := math.lcm(*(total for _, total in parts))):
            return None, None
        rates = [selected * (common // total) for selected, total in parts]
        high = max(rates) if reference is None else rates.pop(reference)
        disparities.append(Fraction(high - min(rates), common))
        ratios += [Fraction(max(min(rates), 0), high)] if high > 0 else []  # an estimate may be < 0
    return max(disparities), min(ratios) if len(ratios) == len(disparities) else None


def split_sum(by_label: Sequence[int], positive: Sequence[int]) -> tuple[int, int]:
    """The weight of the favourable labels, and that of the others."""
    others = (weight for label, weight in enumerate(by_label) if label not in positive)
    return sum(by_label[label] for label in positive), sum(others)


class Decided(NamedTuple):
    """For each row, whether its label is favourable and whether it is selected."""

    positive: NDArray[np.bool_]
    selected: NDArray[np.bool_]
    weights: Amounts | None
    importance: bool = False  # the weights say how much a row matters, and count nobody

    def by_group(self, groups: Any, n_groups: int) -> list[Tally]:
        """Each group's tally. Rows whose group is -1 are left out."""
        kinds = (groups + 1) * 4 + self.selected * 2 + self.positive
        cells = sum_by(kinds, (n_groups + 1) * 4, self.weights)[4:].reshape(-1, 4).tolist()
        return [Tally(missed + hit, rest + false, hit, false) for rest, missed, false, hit in cells]

    def everyone(self) -> Tally:
        return self.by_group(0, 1)[0]
