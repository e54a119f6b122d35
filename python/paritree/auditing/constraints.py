"""The verdicts on the rules in `constraints`."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from paritree.auditing.intervals import gap_limits, rate_limits
from paritree.auditing.result import Estimate, RuleAudit, Verdict
from paritree.auditing.trials import count_trials, effective_rows
from paritree.problem.comparisons import Comparison
from paritree.problem.constraints import SelectedMean, SelectedQuantity
from paritree.problem.measures import measure_quantity
from paritree.problem.rates import COMPARED_RATES, Decided, as_float


def judge(estimate: Estimate, low: float | None, high: float | None) -> Verdict:
    low, high = -math.inf if low is None else low, math.inf if high is None else high
    if estimate.high < low or estimate.low > high:
        return "fail"
    within = estimate.value is not None and low <= estimate.low and estimate.high <= high
    return "pass" if within else "not_enough_data"


def judge_ratio(disparity: Estimate, ratio: Estimate, bound: float) -> Verdict:
    """As in a fit, selecting nobody does not meet a ratio."""
    nobody = disparity.value is not None and ratio.value is None
    return "fail" if nobody else judge(ratio, bound, None)


def estimate_gaps(
    comparison: Comparison, decided: Decided, confidence: float
) -> tuple[Estimate, Estimate]:
    """The disparity and the ratio."""
    tallies, groups = comparison.tally(decided), comparison.groups
    position = comparison.reference_among(tallies)
    if len(tallies) < 2:
        return Estimate(None, 0, 1), Estimate(None, 0, 1)
    rates = COMPARED_RATES[comparison.rule.fairness]
    trials = count_trials(decided, groups.codes, len(groups.names), rates)
    present = [groups.names.index(name) for name in tallies]
    limits = gap_limits(trials.at(..., present), confidence, position)
    disparity, ratio = map(as_float, comparison.gaps(tallies))
    return Estimate(disparity, *limits.disparity), Estimate(ratio, *limits.ratio)


def audit_parity(
    comparison: Comparison, decided: Decided, confidence: float
) -> Iterator[RuleAudit]:
    disparity, ratio = estimate_gaps(comparison, decided, confidence)
    rule = str(comparison.rule)
    most, least = map(as_float, (comparison.rule.max_disparity, comparison.rule.min_ratio))
    if most is not None:
        yield RuleAudit(rule, "disparity", disparity, None, most, judge(disparity, None, most))
    if least is not None:
        yield RuleAudit(rule, "ratio", ratio, least, None, judge_ratio(disparity, ratio, least))


def audit_quantity(
    rule: SelectedQuantity, values: NDArray[np.float64], decided: Decided, confidence: float
) -> RuleAudit:
    """A mean is a claim on the population. A total is a fact of these rows, with no interval."""
    measure = measure_quantity(rule, values, decided)
    value, low, high = map(as_float, (measure.value, rule.at_least, rule.at_most))
    if isinstance(rule, SelectedMean) and value is not None:
        estimate = Estimate(value, *_mean_limits(values, decided, value, confidence))
        return RuleAudit(measure.rule, "mean", estimate, low, high, judge(estimate, low, high))
    estimate = Estimate(value, value or 0.0, value or 0.0)
    verdict: Verdict = "pass" if measure.met else "fail"
    return RuleAudit(measure.rule, measure.name, estimate, low, high, verdict)


def _mean_limits(
    values: NDArray[np.float64], decided: Decided, mean: float, confidence: float
) -> tuple[float, float]:
    """Exact for a column of 0 and 1, and otherwise Student's."""
    from scipy.special import stdtrit

    weights = decided.selected * (1 if decided.weights is None else decided.weights.values)
    rows, tail = float(weights.sum()), (1 - confidence) / 2
    if np.isin(values, (0, 1)).all():
        ones, only_selected = decided._replace(selected=values == 1), decided.selected - 1
        low, high = rate_limits(count_trials(ones, only_selected, 1, ("selection_rate",)), tail)
        return low.item(), high.item()
    shares, squares = weights / rows, (values - mean) ** 2
    rows = effective_rows(weights) if decided.importance else rows
    if rows <= 1:
        return -math.inf, math.inf
    variance = shares @ squares / rows
    if decided.importance:  # the heavy rows may be the outlying ones
        variance = max(variance, shares**2 @ squares)
    reach = -float(stdtrit(rows - 1, tail)) * math.sqrt(variance * rows / (rows - 1))
    return mean - reach, mean + reach
