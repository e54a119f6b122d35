"""Whether an interval shows that a bound holds, that it is broken, or neither."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from paritree.auditing.decisions import Decisions
from paritree.auditing.groups import Compared, Gaps
from paritree.auditing.result import Estimate, RuleAudit, Verdict
from paritree.problem.comparisons import Comparison
from paritree.problem.constraints import SelectedMean, SelectedQuantity
from paritree.problem.measures import measure_quantity
from paritree.problem.rates import as_float


def worst(verdicts: Iterable[Verdict | None]) -> Verdict | None:
    return min(filter(None, verdicts), key=("fail", "not_enough_data", "pass").index, default=None)


def judge(estimate: Estimate, low: float | None, high: float | None) -> Verdict:
    low, high = -math.inf if low is None else low, math.inf if high is None else high
    if estimate.high < low or estimate.low > high:
        return "fail"
    within = estimate.value is not None and low <= estimate.low and estimate.high <= high
    return "pass" if within else "not_enough_data"


def judge_gaps(gaps: Gaps, name: str, bound: float) -> Verdict:
    """`name` is the bound's. As in a fit, selecting nobody does not meet a ratio."""
    if name == "max_disparity":
        return judge(gaps.disparity, None, bound)
    nobody = gaps.disparity.value is not None and gaps.ratio.value is None
    return "fail" if nobody else judge(gaps.ratio, bound, None)


def audit_parity(comparison: Comparison, found: Compared) -> Iterator[RuleAudit]:
    """Estimated groups pass only if both of their estimates do."""
    for name, bound in comparison.bounds.items():
        measure, limit = name.partition("_")[2], float(bound)
        verdict = worst(judge_gaps(g, name, limit) for g in (found.gaps, found.weighted) if g)
        assert verdict is not None
        yield RuleAudit(
            str(comparison.rule),
            measure,
            getattr(found.gaps, measure),
            limit if measure == "ratio" else None,
            None if measure == "ratio" else limit,
            verdict,
            groups=found.groups,
            probability_weighted=getattr(found.weighted, measure, None),
        )


def audit_quantity(rule: SelectedQuantity, decisions: Decisions) -> RuleAudit:
    """A mean is a claim on the population. A total is a fact of these rows, with no interval."""
    values, selected = decisions.quantities[str(rule)], decisions.decided.selected
    measure = measure_quantity(rule, values, decisions.decided)
    value, low, high = map(as_float, (measure.value, rule.at_least, rule.at_most))
    if isinstance(rule, SelectedMean) and value is not None:
        found = decisions.mean(values, selected)
        if np.isin(values, (0, 1)).all():  # which has exact limits
            (found,) = decisions.rates(values == 1, selected)
        estimate = Estimate(value, found.low, found.high)
        return RuleAudit(measure.rule, "mean", estimate, low, high, judge(estimate, low, high))
    estimate = Estimate(value, value or 0.0, value or 0.0)
    verdict: Verdict = "pass" if measure.met else "fail"
    return RuleAudit(measure.rule, measure.name, estimate, low, high, verdict)
