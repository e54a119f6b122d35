"""The bounds as claims about true rates, and what a sample of rows says of them."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import permutations
from typing import NamedTuple

from paritree.auditing.exact_gap import Sample, shows_gap_below
from paritree.auditing.intervals import exact_limits
from paritree.problem import rates
from paritree.problem.rates import Tally
from paritree.problem.rules import COMPARED_RATES, Rules, exact_bound


class _Claim(NamedTuple):
    """That `scale * first rate - second rate <= gap`."""

    first: Sample
    second: Sample
    scale: Fraction
    gap: Fraction

    def margin(self) -> float:
        slack = self.gap - self.scale * Fraction(*self.first) + Fraction(*self.second)
        return slack / math.hypot(self.scale * self.first.error, self.second.error)


def shows_bounds_hold(tallies: Sequence[Tally], rules: Rules, risk: float) -> bool:
    """Whether the counts show that every bound holds in the population they were drawn from.

    If one does not, the answer is True with probability at most `risk`. Every claim must pass,
    the false one included, so the risk need not be divided among them.
    """
    overall = overall_sample(tallies)
    if rules.selection_rate is not None:
        low, high = exact_limits(overall.selected, overall.total, risk)
        if low < rules.selection_rate[0] or high > rules.selection_rate[1]:
            return False
    if rules.compares_groups:
        samples = compared_samples(tallies, rules)
        if not all(sample.total for rate in samples for sample in rate):
            return False
        # A ratio is defined only where someone is selected, and one such row proves that.
        if rules.min_ratio is not None and not all(any(s.selected for s in r) for r in samples):
            return False
    return all(
        shows_gap_below(claim.first, claim.second, scale=claim.scale, gap=claim.gap, risk=risk)
        for claim in sorted(_claims(tallies, rules), key=_Claim.margin)
    )


def margin(tallies: Sequence[Tally], rules: Rules) -> float:
    """How many standard errors the counts lie inside the nearest bound. A guide, not a test."""
    margins = [claim.margin() for claim in _claims(tallies, rules)]
    if rules.selection_rate is not None:
        overall = overall_sample(tallies)
        rate, (low, high) = overall.selected / overall.total, rules.selection_rate
        margins += [(rate - low) / overall.error] if low > 0 else []
        margins += [(high - rate) / overall.error] if high < 1 else []
    return min(margins, default=math.inf)


def compared_samples(tallies: Sequence[Tally], rules: Rules) -> list[list[Sample]]:
    """Each group's counts, for each rate that the rules compare."""
    compared = COMPARED_RATES[rules.fairness]
    return [[Sample(*tally.parts(rate)) for tally in tallies] for rate in compared]


def overall_sample(tallies: Sequence[Tally]) -> Sample:
    return Sample(*rates.overall(tallies).parts("selection_rate"))


def _claims(tallies: Sequence[Tally], rules: Rules) -> Iterator[_Claim]:
    """One for each bound, rate and ordered pair of groups, but for those that cannot be false."""
    forms = []
    if rules.max_disparity is not None and (gap := exact_bound(rules.max_disparity)) < 1:
        forms.append((Fraction(1), gap))
    if rules.min_ratio is not None and (scale := exact_bound(rules.min_ratio)) > 0:
        forms.append((scale, Fraction(0)))
    for form in forms:
        for samples in compared_samples(tallies, rules):
            for first, second in permutations(samples, 2):
                yield _Claim(first, second, *form)
