"""One rule's groups under some decisions: their rates, and the gaps between them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from paritree.auditing.decisions import Decisions
from paritree.auditing.intervals import gap_limits
from paritree.auditing.result import RATE_NAMES, UNKNOWN, Estimate, GroupAudit, ScoreBand
from paritree.auditing.trials import Floats, Trials, count_trials
from paritree.problem.comparisons import Comparison
from paritree.problem.rates import COMPARED_RATES, as_float, compare

_SCORE_BANDS = 5


class Gaps(NamedTuple):
    disparity: Estimate = UNKNOWN
    ratio: Estimate = UNKNOWN


class Compared(NamedTuple):
    """`weighted` are the gaps in the probability-weighted rates of estimated groups."""

    groups: tuple[GroupAudit, ...]
    gaps: Gaps
    notes: list[str]
    weighted: Gaps | None = None


def present_groups(comparison: Comparison, decisions: Decisions) -> tuple[dict[str, Any], Any]:
    """The tallies of the groups that have any weight, and each row's position among those."""
    tallies, groups = comparison.tally(decisions.decided), comparison.groups
    position = {name: at for at, name in enumerate(tallies)}
    return tallies, np.array([position.get(name, -1) for name in groups.names] + [-1])[groups.codes]


def compare_groups(comparison: Comparison, decisions: Decisions) -> Compared:
    tallies, codes = present_groups(comparison, decisions)
    if not tallies:
        return Compared((), Gaps(), [])
    decided, parts = decisions.decided, (codes, len(tallies))
    rates: dict[str, Any] = {
        name: decisions.rates(*rows, *parts) for name, rows in decisions.fractions.items()
    }
    groups = [
        GroupAudit(
            name,
            rates["selection_rate"][at].out_of,
            labelled=rates["accuracy"][at].out_of,
            grouping=" & ".join(comparison.groups.columns),
            **{rate: found[at] for rate, found in rates.items()},
        )
        for at, name in enumerate(tallies)
    ]
    reference = comparison.reference_among(tallies)
    groups, standard = with_shortfalls(groups, reference)
    if decisions.scores is not None:
        groups = list(_with_scores(groups, decisions, decisions.scores, codes, standard))
    compared = COMPARED_RATES[comparison.rule.fairness]
    absent = (name for name in comparison.groups.names if name not in tallies)
    notes = [f"Group {name!r} has no rows, and is not compared." for name in absent]
    if outside := int(decisions.people @ (codes < 0)):
        rows = f"{outside:,} row{'s' * (outside > 1)}"
        notes.append(f"{comparison.groups.source} has no value in {rows}, which no group counts.")
    notes += undefined_rates(groups, compared)
    if len(groups) < 2:
        return Compared(tuple(groups), Gaps(), notes)

    known = codes if compared == ("selection_rate",) else np.where(decisions.labelled, codes, -1)
    trials = count_trials(decided, known, len(groups), compared)
    if known is not codes and outcomes_follow_decisions(decisions, *parts):
        trials = _for_any_outcomes(decisions, *parts, compared)
        notes.append(
            "Whether a row has an outcome depends on its decision, so the intervals of the "
            "disparity and the ratio allow for any outcomes in the rows that have none."
        )
    limits = gap_limits(trials, decisions.terms.confidence, reference)
    values = compare(decided.by_group(known, len(groups)), comparison.rule.fairness, reference)
    gaps = (Estimate(as_float(value), *ends) for value, ends in zip(values, limits, strict=True))
    return Compared(tuple(groups), Gaps(*gaps), notes)


def with_shortfalls(
    groups: list[GroupAudit], reference: int | None
) -> tuple[list[GroupAudit], int]:
    """Also gives the group that the others are held against: by default the most selected."""
    rates = [group.selection_rate.value or 0.0 for group in groups]
    standard = rates.index(max(rates)) if reference is None else reference
    return [
        replace(group, shortfall=max(0.0, round((rates[standard] - rate) * group.count, 6)))
        for group, rate in zip(groups, rates, strict=True)
    ], standard


def undefined_rates(groups: list[GroupAudit], rates: tuple[str, ...]) -> list[str]:
    return [
        f"Group {group.name!r} has no rows for its {RATE_NAMES[rate]}, so that rate is undefined."
        for rate in rates
        for group in groups
        if getattr(group, rate).value is None
    ]


def outcomes_follow_decisions(decisions: Decisions, codes: Any = 0, n_groups: int = 1) -> bool:
    """Whether some group's selected rows have an outcome more or less often than its refused."""
    if decisions.labelled.all():
        return False
    selected = decisions.decided.selected
    sides = (decisions.rates(decisions.labelled, s, codes, n_groups) for s in (selected, ~selected))
    return any(a.low > b.high or b.low > a.high for a, b in zip(*sides, strict=True))


def _for_any_outcomes(
    decisions: Decisions, codes: Any, n_groups: int, rates: tuple[str, ...]
) -> Trials:
    """Rows with no outcome join a rate's lower limit if refused, and its upper one if selected."""
    decided = decisions.decided

    def counted(rate: str, end: int) -> Floats:
        joining = ~decisions.labelled & (decided.selected == end)
        among = np.where(decisions.fractions[rate][1] | joining, codes, -1)
        return np.array(count_trials(decided, among, n_groups, ("selection_rate",)))[:, end, 0]

    table = np.array([[counted(rate, end) for rate in rates] for end in (0, 1)])
    return Trials(table[:, :, 0], table[:, :, 1])


def _with_scores(
    groups: list[GroupAudit], decisions: Decisions, scores: Floats, codes: Any, standard: int
) -> Iterator[GroupAudit]:
    weights, size = decisions.row_weights, len(groups)

    def sums(values: Any, rows: Any = True) -> Any:
        return np.bincount(codes + 1, weights * rows * values, size + 1)[1:]

    totals = sums(1)
    means = sums(scores) / totals
    squares = sums((scores - means[codes]) ** 2)
    pooled = np.sqrt((squares + squares[standard]) / (totals + totals[standard]))
    bands: list[list[ScoreBand]] = [[] for _ in groups]
    if (known := decisions.labelled & (weights > 0)).any():
        edges = np.quantile(scores[known], np.arange(1, _SCORE_BANDS) / _SCORE_BANDS)
        positions = np.searchsorted(edges, scores)
        for rows in (known & (positions == band) for band in np.unique(positions[known])):
            ends = float(scores[rows].min()), float(scores[rows].max())
            shares = decisions.rates(decisions.decided.positive, rows, codes, size)
            for own, share, score, total in zip(
                bands, shares, sums(scores, rows), sums(1, rows), strict=True
            ):
                own += [ScoreBand(*ends, float(score / total), share)] if total else []
    for at, group in enumerate(groups):
        spread, lead = float(pooled[at]), float(means[at] - means[standard])
        yield replace(
            group,
            mean_score=float(means[at]),
            standardised_mean_difference=lead / spread if spread else None,
            calibration=tuple(bands[at]),
        )
