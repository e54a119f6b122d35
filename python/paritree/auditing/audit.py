"""The audit of any model's decisions: rates with intervals, and a verdict against the bounds."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from paritree.auditing.decisions import Decisions, Terms, read_decisions
from paritree.auditing.estimated import compare_estimated
from paritree.auditing.groups import Compared, Gaps, compare_groups
from paritree.auditing.result import Audit, Check, Estimate, RuleAudit, Verdict, Weighting
from paritree.auditing.trials import effective_rows
from paritree.data import describe_value, read_labels
from paritree.problem.cases import Cases
from paritree.problem.comparisons import Comparison
from paritree.problem.constraints import Constraint, Parity, SelectedMean, SelectedQuantity
from paritree.problem.measures import measure_quantity
from paritree.problem.rates import as_float
from paritree.problem.rules import Rules
from paritree.problem.task import tidy_number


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
    weight_kind: str = "importance",
    costs: Any = None,
    scores: Any = None,
) -> Audit:
    """Measure how decisions treat each group, and test them against the bounds that are given.

    The intervals describe the population that the rows were drawn from, provided that the model
    was not fitted or chosen on these rows.

    Parameters
    ----------
    y_true, y_pred
        The true labels and the decisions. A row with a gap in `y_true` is left out only of the
        figures that need a label. `y_true` may be None under demographic parity.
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
        With "importance", as of dollars or survey weights, the intervals rest on the effective
        number of rows. A "count" is a whole number that stands for so many independent rows.
    costs
        Each row's cost of each decision, as for `fit`. A row with no label may have gaps.
    scores
        The numbers that were cut into the decisions, to compare and calibrate by group.
    """
    rules = Rules.among(locals())
    known = None if classes is None else read_labels(classes, what="classes").classes.tolist()
    terms = Terms(rules, known, confidence, weight_kind)
    if y_pred is None or sensitive_features is None:
        missing = "y_pred" if y_pred is None else "sensitive_features"
        raise ValueError(f"An audit needs {missing}, with a value for each row, but it is None.")
    cases = Cases(None, y_true, sample_weight, sensitive_features, quantities, costs)
    return audit_decisions(read_decisions(cases, y_pred, terms, scores))


def audit_decisions(decisions: Decisions) -> Audit:
    rules, first = decisions.terms.rules, decisions.comparisons[0]
    for name in (each.rule.fairness for each in decisions.comparisons):
        if name != "demographic_parity" and not decisions.labelled.any():
            raise ValueError(
                f"{name} compares rates by true label, but there are no true labels. "
                "Give them, or use demographic_parity."
            )
    if not decisions.comparable:
        values = [f"one value ({name!r})" for name in first.tally(decisions.decided)]
        raise ValueError(
            f"{first.groups.source} has {''.join(values) or 'no value'} in the audited rows, so "
            "there are no groups to compare. Check the column, or audit more rows."
        )
    found = {
        each.prefix: (compare_estimated if each.estimated else compare_groups)(each, decisions)
        for each in decisions.comparisons
    }
    main, (share,) = found[first.prefix], decisions.rates(decisions.decided.selected)
    checks = [
        Check(name, float(bound), _judge_gaps(main.gaps, name, float(bound)))
        for name, bound in (first.bounds if first.shorthand else {}).items()
    ]
    if rules.selection_rate is not None:
        low, high = map(float, rules.selection_rate)
        checks.append(Check("selection_rate", (low, high), _judge(share, low, high)))
    notes = list(dict.fromkeys(note for each in found.values() for note in each.notes))
    listed: list[RuleAudit] = []
    parities = (each for each in decisions.comparisons if not each.shorthand)
    for rule in rules.constraints or ():
        if isinstance(rule, Parity):
            listed += _audit_parity(comparison := next(parities), found[comparison.prefix])
        elif isinstance(rule, SelectedQuantity):
            listed.append(_audit_quantity(rule, decisions))
        else:
            notes.append(f"{rule} is not audited: decisions do not show it.")
    if share.value in (0, 1):
        notes.append(f"{'Every' if share.value else 'No'} row is selected.")
    if main.gaps.disparity.value is not None and main.gaps.ratio.value is None:
        notes.append("The ratio is undefined, since a compared rate is 0 in every group.")
    favourable = zip(decisions.classes, decisions.favourable, strict=True)
    return Audit(
        verdict=worst([check.verdict for check in checks] + [rule.verdict for rule in listed]),
        rows=share.out_of,
        labelled_rows=int(decisions.people @ decisions.labelled),
        positive=tuple(describe_value(label) for label, wanted in favourable if wanted),
        accuracy=decisions.accuracy,
        fairness=first.rule.fairness,
        confidence=float(decisions.terms.confidence),
        selection_rate=share,
        disparity=main.gaps.disparity,
        ratio=main.gaps.ratio,
        groups=main.groups,
        checks=tuple(checks),
        notes=tuple(notes),
        constraints=tuple(listed),
        cost=decisions.cost(),
        weighting=_weighting(decisions),
    )


def _weighting(decisions: Decisions) -> Weighting | None:
    if (amounts := decisions.decided.weights) is None:
        return None
    total, kind = tidy_number(float(amounts.total())), decisions.terms.weight_kind
    worth = effective_rows(amounts.values) if kind == "importance" else total
    return Weighting(kind, int(np.count_nonzero(amounts.values)), total, worth)


def worst(verdicts: Iterable[Verdict | None]) -> Verdict | None:
    return min(filter(None, verdicts), key=("fail", "not_enough_data", "pass").index, default=None)


def _judge(estimate: Estimate, low: float | None, high: float | None) -> Verdict:
    low, high = -math.inf if low is None else low, math.inf if high is None else high
    if estimate.high < low or estimate.low > high:
        return "fail"
    within = estimate.value is not None and low <= estimate.low and estimate.high <= high
    return "pass" if within else "not_enough_data"


def _judge_gaps(gaps: Gaps, name: str, bound: float) -> Verdict:
    """`name` is the bound's. As in a fit, selecting nobody does not meet a ratio."""
    if name == "max_disparity":
        return _judge(gaps.disparity, None, bound)
    nobody = gaps.disparity.value is not None and gaps.ratio.value is None
    return "fail" if nobody else _judge(gaps.ratio, bound, None)


def _audit_parity(comparison: Comparison, found: Compared) -> Iterator[RuleAudit]:
    """Estimated groups pass only if both of their estimates do."""
    for name, bound in comparison.bounds.items():
        measure, limit = name.partition("_")[2], float(bound)
        verdict = worst(_judge_gaps(g, name, limit) for g in (found.gaps, found.weighted) if g)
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


def _audit_quantity(rule: SelectedQuantity, decisions: Decisions) -> RuleAudit:
    """A mean is a claim on the population. A total is a fact of these rows, with no interval."""
    values, selected = decisions.quantities[str(rule)], decisions.decided.selected
    measure = measure_quantity(rule, values, decisions.decided)
    value, low, high = map(as_float, (measure.value, rule.at_least, rule.at_most))
    if isinstance(rule, SelectedMean) and value is not None:
        found = decisions.mean(values, selected)
        if np.isin(values, (0, 1)).all():  # which has exact limits
            (found,) = decisions.rates(values == 1, selected)
        estimate = Estimate(value, found.low, found.high)
        return RuleAudit(measure.rule, "mean", estimate, low, high, _judge(estimate, low, high))
    estimate = Estimate(value, value or 0.0, value or 0.0)
    verdict: Verdict = "pass" if measure.met else "fail"
    return RuleAudit(measure.rule, measure.name, estimate, low, high, verdict)
