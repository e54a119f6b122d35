"""The audit of any model's decisions: rates with intervals, and a verdict against the bounds."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from paritree.auditing.constraints import (
    audit_parity,
    audit_quantity,
    estimate_gaps,
    judge,
    judge_ratio,
)
from paritree.auditing.decisions import Decisions, count_decisions
from paritree.auditing.intervals import simultaneous_limits
from paritree.auditing.result import (
    RATE_NAMES,
    Audit,
    Check,
    Estimate,
    GroupAudit,
    RuleAudit,
    Verdict,
)
from paritree.checks import check_confidence
from paritree.problem.constraints import ColumnBudget, Constraint, Parity, SelectedQuantity
from paritree.problem.dataset import find_quantity, read_quantities
from paritree.problem.rates import COMPARED_RATES
from paritree.problem.rules import Rules


def audit(
    y_true: Any,
    y_pred: Any,
    *,
    sensitive_features: Any,
    max_disparity: float | None = None,
    min_ratio: float | None = None,
    selection_rate: tuple[float, float] | None = None,
    fairness: str = "demographic_parity",
    constraints: Sequence[Constraint] | None = None,
    quantities: Any = None,
    pos_label: Any = None,
    classes: Any = None,
    confidence: float = 0.95,
    sample_weight: Any = None,
) -> Audit:
    """Measure how decisions treat each group, and test them against the bounds that are given.

    The intervals describe the population that the rows were drawn from, provided that the model
    was not fitted or chosen on these rows.

    Parameters
    ----------
    y_true, y_pred
        The true labels and the decisions. `y_true` may be None under demographic parity.
    sensitive_features
        Each row's group. Several columns mean their intersections.
    max_disparity, min_ratio, selection_rate, fairness, pos_label, constraints
        As for `FairTreeClassifier`. With no bound there is no verdict.
    quantities
        The columns that a `SelectedTotal` or a `SelectedMean` names.
    classes
        Every label, for rows that may not show them all.
    confidence
        The level of the intervals.
    sample_weight
        Whole numbers, each standing for that many independent rows.
    """
    rules = Rules(
        fairness=fairness,
        max_disparity=max_disparity,
        min_ratio=min_ratio,
        selection_rate=selection_rate,
        pos_label=pos_label,
        constraints=constraints,
    )
    check_confidence(confidence)
    for name in (fairness, *(parity.fairness for parity in rules.listed(Parity))):
        if y_true is None and name != "demographic_parity":
            raise ValueError(
                f"{name} compares rates by true label, but there are no true labels. "
                "Give them, or use demographic_parity."
            )
    decisions = count_decisions(y_true, y_pred, sensitive_features, sample_weight, rules, classes)
    listed = tuple(_audit_listed(decisions, rules, quantities, float(confidence)))
    return _assess(decisions, rules, listed, float(confidence))


def _audit_listed(
    decisions: Decisions, rules: Rules, quantities: Any, confidence: float
) -> Iterator[RuleAudit]:
    decided = decisions.decided
    columns = read_quantities(quantities, len(decided.selected))
    comparisons = {str(each.rule): each for each in decisions.comparisons if each.prefix}
    for rule in rules.constraints or ():
        if isinstance(rule, Parity):
            yield from audit_parity(comparisons[str(rule)], decided, confidence)
        elif isinstance(rule, SelectedQuantity):
            if not columns:
                raise ValueError(f"{rule} needs its column. Pass it to the audit in quantities.")
            yield audit_quantity(rule, find_quantity(rule, columns), decided, confidence)


def _assess(
    decisions: Decisions, rules: Rules, listed: tuple[RuleAudit, ...], confidence: float
) -> Audit:
    selected, rows = decisions.decided.everyone().parts("selection_rate")
    (share,) = _estimates([(selected, rows)], confidence)
    first = decisions.comparisons[0]
    tallies = dict(zip(decisions.names, decisions.tallies, strict=True))
    disparity, ratio = estimate_gaps(first, tallies, confidence)

    checks = _checks(rules, disparity, ratio, share)
    notes = _undefined_rates(decisions, first.rule.fairness)
    notes += [
        f"{rule} is not audited: decisions do not show it." for rule in rules.listed(ColumnBudget)
    ]
    if selected in (0, rows):
        notes.append(f"{'Every' if selected else 'No'} row is selected.")
    if disparity.value is not None and ratio.value is None:
        notes.append("The ratio is undefined, since a compared rate is 0 in every group.")
    return Audit(
        verdict=_worst([check.verdict for check in checks] + [rule.verdict for rule in listed]),
        rows=rows,
        accuracy=None if decisions.correct is None else sum(decisions.correct) / rows,
        fairness=first.rule.fairness,
        confidence=confidence,
        selection_rate=share,
        disparity=disparity,
        ratio=ratio,
        groups=_groups(decisions, confidence),
        checks=checks,
        notes=tuple(notes),
        constraints=listed,
    )


def _groups(decisions: Decisions, confidence: float) -> tuple[GroupAudit, ...]:
    parts = {rate: [tally.parts(rate) for tally in decisions.tallies] for rate in RATE_NAMES}
    counts = [total for _, total in parts["selection_rate"]]
    if decisions.correct is None:
        parts["false_positive_rate"] = parts["accuracy"] = [(0, 0)] * len(counts)
    else:
        parts["accuracy"] = list(zip(decisions.correct[:-1], counts, strict=True))
    rates = {rate: _estimates(found, confidence) for rate, found in parts.items()}
    return tuple(
        GroupAudit(name, counts[group], **{rate: found[group] for rate, found in rates.items()})
        for group, name in enumerate(decisions.names)
    )


def _estimates(parts: Sequence[tuple[int, int]], confidence: float) -> list[Estimate]:
    """Rates from their (numerator, denominator), with intervals that hold all at once."""
    selected, totals = np.array(parts, dtype=np.float64).T
    lows, highs = simultaneous_limits(selected, totals, confidence)
    return [
        Estimate(hits / total if total else None, low, high)
        for (hits, total), low, high in zip(parts, lows.tolist(), highs.tolist(), strict=True)
    ]


def _checks(
    rules: Rules, disparity: Estimate, ratio: Estimate, share: Estimate
) -> tuple[Check, ...]:
    checks = []
    if rules.max_disparity is not None:
        bound = float(rules.max_disparity)
        checks.append(Check("max_disparity", bound, judge(disparity, 0, bound)))
    if rules.min_ratio is not None:
        bound = float(rules.min_ratio)
        checks.append(Check("min_ratio", bound, judge_ratio(disparity, ratio, bound)))
    if rules.selection_rate is not None:
        low, high = map(float, rules.selection_rate)
        checks.append(Check("selection_rate", (low, high), judge(share, low, high)))
    return tuple(checks)


def _worst(verdicts: Sequence[Verdict]) -> Verdict | None:
    return min(verdicts, key=("fail", "not_enough_data", "pass").index, default=None)


def _undefined_rates(decisions: Decisions, fairness: str) -> list[str]:
    return [
        f"Group {name!r} has no rows for its {RATE_NAMES[rate]}, so that rate is undefined."
        for rate in COMPARED_RATES[fairness]
        for name, tally in zip(decisions.names, decisions.tallies, strict=True)
        if tally.rate(rate) is None
    ]
