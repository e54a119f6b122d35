"""Some decisions, measured against each rule on the numbers that the user gave."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from paritree.model import GroupRates, RuleResult
from paritree.problem.comparisons import Comparison
from paritree.problem.constraints import ColumnBudget, SelectedMean, SelectedQuantity
from paritree.problem.rates import Decided, Tally, exact_bound
from paritree.problem.sums import Amounts

ROUNDING = Fraction(1, 10**11)
"""The doubt in a rate, or in a sum as a share of its terms' sizes, unless all is whole."""

Side = Literal["at most", "at least"]

_ESTIMATE_ROUNDING = 100 * ROUNDING  # a least-squares rate is a difference of larger sums
_MOST_EXACT = 2**40  # the search rounds whole weights with a greater total


@dataclass(frozen=True)
class Measure:
    """A rule's figure, which may miss its range by `doubt`. None is undefined."""

    rule: str
    name: str
    value: Fraction | None
    low: Fraction | None
    high: Fraction | None
    doubt: Fraction
    groups: tuple[GroupRates, ...] = ()

    @property
    def met(self) -> bool:
        if self.value is None:
            return self.name == "mean"  # selecting nobody meets a mean, and no ratio
        slack = self._nearer_end[0]
        return slack >= 0 or slack >= -self.doubt

    def result(self) -> RuleResult:
        slack, side, bound = self._nearer_end
        value = None if self.value is None else float(self.value)
        shown = None if value is None else max(float(slack), 0.0) if self.met else float(slack)
        return RuleResult(self.rule, self.name, value, side, float(bound), shown, self.groups)

    @cached_property
    def _nearer_end(self) -> tuple[Fraction, Side, Fraction]:
        """The slack, the side and the bound."""
        ends: list[tuple[Fraction, Side, Fraction]] = []
        if self.low is not None:
            ends.append(((self.value or 0) - self.low, "at least", self.low))
        if self.high is not None:
            ends.append((self.high - (self.value or 0), "at most", self.high))
        return min(ends)


def measure_gaps(
    comparison: Comparison,
    disparity: Fraction | None,
    ratio: Fraction | None,
    weights: Amounts | None,
) -> Iterator[Measure]:
    doubt = _doubt(weights) if comparison.groups.uncertain is None else _ESTIMATE_ROUNDING
    for name, bound in comparison.bounds.items():
        rule = name if comparison.shorthand else str(comparison.rule)
        if name == "max_disparity":
            yield Measure(rule, "disparity", disparity, None, exact_bound(bound), doubt)
        else:
            yield Measure(rule, "ratio", ratio, exact_bound(bound), None, doubt)


def measure_selection(allowed: Any, everyone: Tally, weights: Amounts | None) -> Measure:
    low, high = map(exact_bound, allowed)
    rate = everyone.rate("selection_rate")
    return Measure("selection_rate", "selection rate", rate, low, high, _doubt(weights))


def measure_quantity(
    rule: SelectedQuantity, values: NDArray[np.float64], decided: Decided
) -> Measure:
    selected, weights = decided.selected, decided.weights
    terms = Amounts.of(values).times(weights)
    total, size = terms.total(selected), terms.magnitude(selected)
    low, high = (None if end is None else _as_typed(end) for end in (rule.at_least, rule.at_most))
    if not isinstance(rule, SelectedMean):
        whole = all(end is None or end.denominator == 1 for end in (low, high))
        doubt = (_doubt(terms) if whole else ROUNDING) * size
        return Measure(str(rule), "total", total, low, high, doubt)
    if not (weight := (weights or Amounts(np.ones(len(values)))).total(selected)):
        return Measure(str(rule), "mean", None, low, high, Fraction(0))
    return Measure(str(rule), "mean", total / weight, low, high, ROUNDING * size / weight)


def measure_columns(rule: ColumnBudget, costs: list[float]) -> Measure:
    """`costs` are those of the columns that a tree uses."""
    spent, most = sum(map(_as_typed, costs), Fraction(0)), _as_typed(rule.at_most)
    return Measure(str(rule), "cost of columns", spent, None, most, ROUNDING * most)


def _doubt(amounts: Amounts | None) -> Fraction:
    whole = amounts is None or (
        amounts.exact and amounts.unit == 1 and amounts.magnitude() <= _MOST_EXACT
    )
    return Fraction(0) if whole else ROUNDING


def _as_typed(number: float) -> Fraction:
    """The shortest decimal that gives this float."""
    return Fraction(number if isinstance(number, int) else repr(float(number)))
