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
    Weighting,
)
from paritree.auditing.trials import WEIGHT_KINDS, count_trials, effective_rows
from paritree.checks import check_choice, check_confidence
from paritree.problem.cases import Cases
from paritree.problem.constraints import ColumnBudget, Constraint, Parity, SelectedQuantity
from paritree.problem.dataset import find_quantity, read_quantities
from paritree.problem.rates import COMPARED_RATES, Decided
from paritree.problem.rules import Rules
from paritree.problem.task import tidy_number

_SELECTION = ("selection_rate",)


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
    weight_kind: str = "count",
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
    sample_weight, weight_kind
        A "count" is a whole number that stands for so many independent rows. With "importance",
        as of dollars or survey weights, the intervals rest on the effective number of rows.
    """
    rules = Rules.among(locals())
    check_confidence(confidence)
    check_choice("weight_kind", weight_kind, WEIGHT_KINDS)
    for name in (fairness, *(parity.fairness for parity in rules.listed(Parity))):
        if y_true is None and name != "demographic_parity":
            raise ValueError(
                f"{name} compares rates by true label, but there are no true labels. "
                "Give them, or use demographic_parity."
            )
    cases = Cases(None, y_true, sample_weight, sensitive_features, incumbent=y_pred)
    decisions = count_decisions(cases, weight_kind == "importance", rules, classes)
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
    decided, first = decisions.decided, decisions.comparisons[0]
    ((share,),) = _estimates(decided, 0, 1, [0], _SELECTION, confidence).values()
    disparity, ratio = estimate_gaps(first, decided, confidence)
    weighting, accuracy = _weighting(decided), None
    rows = len(decided.selected) if weighting is None else weighting.people
    if decisions.correct is not None:
        right = decided._replace(selected=decisions.correct).everyone()
        accuracy = float(right.rate("selection_rate") or 0)

    checks = _checks(rules, disparity, ratio, share)
    notes = _undefined_rates(decisions, first.rule.fairness)
    notes += [
        f"{rule} is not audited: decisions do not show it." for rule in rules.listed(ColumnBudget)
    ]
    if share.value in (0, 1):
        notes.append(f"{'Every' if share.value else 'No'} row is selected.")
    if disparity.value is not None and ratio.value is None:
        notes.append("The ratio is undefined, since a compared rate is 0 in every group.")
    return Audit(
        verdict=worst([check.verdict for check in checks] + [rule.verdict for rule in listed]),
        rows=rows,
        accuracy=accuracy,
        fairness=first.rule.fairness,
        confidence=confidence,
        selection_rate=share,
        disparity=disparity,
        ratio=ratio,
        groups=_groups(decisions, confidence),
        checks=checks,
        notes=tuple(notes),
        constraints=listed,
        weighting=weighting,
    )


def _groups(decisions: Decisions, confidence: float) -> tuple[GroupAudit, ...]:
    decided, groups = decisions.decided, decisions.comparisons[0].groups
    present = [groups.names.index(name) for name in decisions.tallies]
    where = (groups.codes, len(groups.names), present)
    rates = _estimates(decided, *where, tuple(RATE_NAMES), confidence)
    if decisions.correct is None:
        unknown = [Estimate(None, 0.0, 1.0)] * len(present)
        rates |= {"false_positive_rate": unknown, "accuracy": unknown}
    else:
        right = decided._replace(selected=decisions.correct)
        (rates["accuracy"],) = _estimates(right, *where, _SELECTION, confidence).values()
    counts = [tally.positives + tally.negatives for tally in decisions.tallies.values()]
    if decided.importance and decided.weights is not None:
        weighed = groups.codes[decided.weights.values > 0]
        counts = np.bincount(weighed[weighed >= 0])[present].tolist()
    return tuple(
        GroupAudit(name, counts[group], **{rate: found[group] for rate, found in rates.items()})
        for group, name in enumerate(decisions.tallies)
    )


def _estimates(
    decided: Decided,
    groups: Any,
    n_groups: int,
    present: list[int],
    rates: tuple[str, ...],
    confidence: float,
) -> dict[str, list[Estimate]]:
    """Each rate of the groups that are present, with intervals that hold in all at once."""
    tallies, trials = (
        decided.by_group(groups, n_groups),
        count_trials(decided, groups, n_groups, rates),
    )
    lows, highs = simultaneous_limits(trials.at(..., present), confidence)
    return {
        rate: [
            Estimate(None if (value := tallies[group].rate(rate)) is None else float(value), *ends)
            for group, *ends in zip(present, low, high, strict=True)
        ]
        for rate, low, high in zip(rates, lows.tolist(), highs.tolist(), strict=True)
    }


def _weighting(decided: Decided) -> Weighting | None:
    if decided.weights is None:
        return None
    weights = decided.weights.values
    total = tidy_number(float(decided.weights.total()))
    if decided.importance:
        return Weighting(
            "importance", int(np.count_nonzero(weights)), total, effective_rows(weights)
        )
    return Weighting("count", int(np.count_nonzero(weights)), total, total)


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


def worst(verdicts: Sequence[Verdict | None]) -> Verdict | None:
    return min(filter(None, verdicts), key=("fail", "not_enough_data", "pass").index, default=None)


def _undefined_rates(decisions: Decisions, fairness: str) -> list[str]:
    return [
        f"Group {name!r} has no rows for its {RATE_NAMES[rate]}, so that rate is undefined."
        for rate in COMPARED_RATES[fairness]
        for name, tally in decisions.tallies.items()
        if tally.rate(rate) is None
    ]
