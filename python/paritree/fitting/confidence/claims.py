"""The bounds as claims about true rates, and what a sample of rows says of them."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import permutations
from typing import NamedTuple

from paritree.auditing.exact_gap import Sample, shows_gap_below
from paritree.auditing.intervals import exact_limits
from paritree.problem.comparisons import Comparison
from paritree.problem.rates import COMPARED_RATES, Decided, exact_bound
from paritree.problem.rules import Rules
from paritree.problem.task import Task


class Compared(NamedTuple):
    """One comparison's counts, by rate and by group."""

    comparison: Comparison
    rates: list[list[Sample]]
    reference: int | None


class Evidence(NamedTuple):
    """What a tree did to a sample of rows."""

    overall: Sample
    compared: list[Compared]


class _Claim(NamedTuple):
    """That `scale * first rate - second rate <= gap`."""

    first: Sample
    second: Sample
    scale: Fraction
    gap: Fraction

    def margin(self) -> float:
        slack = self.gap - self.scale * Fraction(*self.first) + Fraction(*self.second)
        return slack / math.hypot(self.scale * self.first.error, self.second.error)


def gather(task: Task, decided: Decided) -> Evidence:
    """The counts of every group of the task, even one that the sample lacks."""
    compared = []
    for comparison in (each for each in task.comparisons if each.bounds):
        names, groups = task.group_rows(comparison), comparison.groups
        tallies = dict(
            zip(groups.names, decided.by_group(groups.codes, len(groups.names)), strict=True)
        )
        rates = [
            [Sample(*tallies[name].parts(rate)) for name in names]
            for rate in COMPARED_RATES[comparison.rule.fairness]
        ]
        compared.append(Compared(comparison, rates, comparison.reference_among(names)))
    return Evidence(Sample(*decided.everyone().parts("selection_rate")), compared)


def has_every_rate(evidence: Evidence) -> bool:
    rates = (rate for compared in evidence.compared for rate in compared.rates)
    return all(sample.total for rate in rates for sample in rate)


def shows_bounds_hold(evidence: Evidence, rules: Rules, risk: float) -> bool:
    """Whether the counts show that every bound holds in the population they were drawn from.

    If one does not, the answer is True with probability at most `risk`. Every claim must pass,
    the false one included, so the risk need not be divided among them.
    """
    if rules.selection_rate is not None:
        low, high = exact_limits(evidence.overall.selected, evidence.overall.total, risk)
        if low < rules.selection_rate[0] or high > rules.selection_rate[1]:
            return False
    if not has_every_rate(evidence):
        return False
    for comparison, rates, reference in evidence.compared:
        # A ratio is defined only where someone is selected, and one such row proves that.
        highest = rates if reference is None else [[rate[reference]] for rate in rates]
        if "min_ratio" in comparison.bounds and not all(
            any(s.selected for s in r) for r in highest
        ):
            return False
    return all(
        shows_gap_below(claim.first, claim.second, scale=claim.scale, gap=claim.gap, risk=risk)
        for claim in sorted(_claims(evidence), key=_Claim.margin)
    )


def margin(evidence: Evidence, rules: Rules) -> float:
    """How many standard errors the counts lie inside the nearest bound. A guide, not a test."""
    margins = [claim.margin() for claim in _claims(evidence)]
    if rules.selection_rate is not None:
        overall = evidence.overall
        rate, (low, high) = overall.selected / overall.total, rules.selection_rate
        margins += [(rate - low) / overall.error] if low > 0 else []
        margins += [(high - rate) / overall.error] if high < 1 else []
    return min(margins, default=math.inf)


def _claims(evidence: Evidence) -> Iterator[_Claim]:
    """One for each bound, rate and ordered pair of groups, but for those that cannot be false."""
    for comparison, rates, reference in evidence.compared:
        rule, forms = comparison.rule, []
        if rule.max_disparity is not None and (gap := exact_bound(rule.max_disparity)) < 1:
            forms.append((Fraction(1), gap))
        if rule.min_ratio is not None and (scale := exact_bound(rule.min_ratio)) > 0:
            forms.append((scale, Fraction(0)))
        for first, second in permutations(range(len(rates[0])), 2):
            if reference in (None, first):
                yield from (_Claim(r[first], r[second], *form) for form in forms for r in rates)
