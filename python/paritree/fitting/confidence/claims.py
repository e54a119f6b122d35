"""The bounds as claims about true rates, and what a sample of rows says of them."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paritree.auditing.exact_gap import Sample, shows_gap_below
from paritree.auditing.intervals import exact_limits
from paritree.auditing.trials import Trials, count_trials
from paritree.budget import Budget
from paritree.problem.comparisons import Comparison
from paritree.problem.rates import COMPARED_RATES, Decided, exact_bound
from paritree.problem.rules import Rules
from paritree.problem.task import Task


class Compared(NamedTuple):
    """One comparison's counts, by rate and by group.

    `rates` are those that show a rate to be low, and `floors` those that show it to be high. They
    differ only under importance weights.
    """

    comparison: Comparison
    rates: list[list[Sample]]
    floors: list[list[Sample]]
    reference: int | None


class Counts(NamedTuple):
    """What a tree did to a sample of rows."""

    overall: Sample
    overall_floor: Sample
    compared: list[Compared]

    @property
    def has_every_rate(self) -> bool:
        return all(sample.total for each in self.compared for rate in each.rates for sample in rate)


class _Claims(NamedTuple):
    """For each ordered pair of groups, that `scale * first rate - second rate <= gap`."""

    firsts: list[Sample]
    seconds: list[Sample]
    reference: int | None  # the only first group, if any
    scale: Fraction
    gap: Fraction

    def margins(self) -> NDArray[np.float64]:
        """By first and second group, the slack in standard errors. Infinite without a claim."""
        (high, high_error), (low, low_error) = (
            np.transpose([(each.selected / each.total, each.error) for each in side])
            for side in (self.firsts, self.seconds)
        )
        scale, groups = float(self.scale), np.arange(len(high))[:, None]
        slack = float(self.gap) - scale * high[:, None] + low
        claimed = (groups != groups.T) & (self.reference is None or groups == self.reference)
        return np.where(claimed, slack / np.hypot(scale * high_error[:, None], low_error), np.inf)

    def in_doubt(self, risk: float) -> Iterator[tuple[Sample, Sample]]:
        """The pairs, the nearest to failing first, but for those that two exact limits prove."""
        # These are the test's own box, within which it passes a pair at once.
        firsts, seconds = np.transpose(self.firsts), np.transpose(self.seconds)
        _, high = exact_limits(firsts[0], firsts[1], risk / 200)
        low, _ = exact_limits(seconds[0], seconds[1], risk / 200)
        proved = float(self.scale) * high[:, None] - low < float(self.gap)
        margins = np.where(proved, np.inf, self.margins())
        order = margins.argsort(axis=None, kind="stable")[: np.isfinite(margins).sum()]
        for first, second in zip(*np.unravel_index(order, margins.shape), strict=True):
            yield self.firsts[first], self.seconds[second]


def gather(task: Task, decided: Decided) -> Counts:
    """The counts of every group of the task, even one that the sample lacks."""
    compared = []
    for comparison in (each for each in task.comparisons if each.bounds):
        names, groups = task.group_rows(comparison), comparison.groups
        rates = COMPARED_RATES[comparison.rule.fairness]
        trials = count_trials(decided, groups.codes, len(groups.names), rates)
        samples = _samples(trials.at(..., [groups.names.index(name) for name in names]))
        compared.append(Compared(comparison, *samples, comparison.reference_among(names)))
    everyone, floors = _samples(count_trials(decided, 0, 1, ("selection_rate",)))
    return Counts(everyone[0][0], floors[0][0], compared)


def _samples(trials: Trials) -> tuple[list[list[Sample]], list[list[Sample]]]:
    """The counts for the upper limits and for the lower, as whole numbers that claim no more."""
    totals = np.floor(trials.total.round(6))
    lower, upper = (trials.selected * (totals / np.maximum(trials.total, 1))).round(6)
    whole = np.stack([np.stack([np.floor(lower), np.ceil(upper)]), totals], axis=-1).astype(int)
    floors, rates = ([[Sample(*pair) for pair in rate] for rate in end] for end in whole.tolist())
    return rates, floors


def shows_bounds_hold(evidence: Counts, rules: Rules, risk: float, clock: Budget) -> bool:
    """Whether the counts show that every bound holds in the population they were drawn from.

    If one does not, the answer is True with probability at most `risk`. Every claim must pass,
    the false one included, so the risk need not be divided among them. The answer is False
    if the clock runs out.
    """
    if rules.selection_rate is not None:
        low, _ = exact_limits(*evidence.overall_floor, risk)
        _, high = exact_limits(*evidence.overall, risk)
        if low < rules.selection_rate[0] or high > rules.selection_rate[1]:
            return False
    if not evidence.has_every_rate:
        return False
    for comparison, _, floors, reference in evidence.compared:
        # A ratio is defined only where someone is selected, and one such row proves that.
        highest = floors if reference is None else [[rate[reference]] for rate in floors]
        someone = all(any(sample.selected for sample in rate) for rate in highest)
        if "min_ratio" in comparison.bounds and not someone:
            return False
    return all(
        not clock.reached()
        and shows_gap_below(*pair, scale=claims.scale, gap=claims.gap, risk=risk)
        for claims in sorted(_claims(evidence), key=lambda claims: claims.margins().min())
        for pair in claims.in_doubt(risk)
    )


def margin(evidence: Counts, rules: Rules) -> float:
    """How many standard errors the counts lie inside the nearest bound. A guide, not a test."""
    margins = [float(claims.margins().min()) for claims in _claims(evidence)]
    if rules.selection_rate is not None:
        overall = evidence.overall
        rate, (low, high) = overall.selected / overall.total, rules.selection_rate
        margins += [(rate - low) / overall.error] if low > 0 else []
        margins += [(high - rate) / overall.error] if high < 1 else []
    return min(margins, default=math.inf)


def _claims(evidence: Counts) -> Iterator[_Claims]:
    """Those of each bound and rate, but for those that cannot be false."""
    for comparison, rates, floors, reference in evidence.compared:
        rule, forms = comparison.rule, []
        if rule.max_disparity is not None and (gap := exact_bound(rule.max_disparity)) < 1:
            forms.append((Fraction(1), gap))
        if rule.min_ratio is not None and (scale := exact_bound(rule.min_ratio)) > 0:
            forms.append((scale, Fraction(0)))
        for rate, floor in zip(rates, floors, strict=True):
            yield from (_Claims(rate, floor, reference, *form) for form in forms)
