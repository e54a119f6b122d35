"""An audit in plain text."""

from collections.abc import Iterator, Sequence

from paritree.auditing.result import RATE_NAMES, Audit, GroupAudit, describe_bound, in_words
from paritree.problem.rates import COMPARED_RATES
from paritree.text import align, describe_figure, fill, tabulate

_GROUP_RATES = RATE_NAMES | {"precision": "precision"}


def compared_rates(fairness: str) -> str:
    return " and the ".join(RATE_NAMES[rate] for rate in COMPARED_RATES[fairness])


def describe_audit(audit: Audit, title: str = "") -> str:
    accuracy = "" if audit.accuracy is None else f", accuracy {audit.accuracy:.4f}"
    selected = f" To be selected is to get {' or '.join(audit.positive)}." * bool(audit.positive)
    estimated = "estimated " * audit.groups[0].estimated
    intervals = f"{100 * audit.confidence:g}% intervals in brackets."
    parts = [
        [fill(f"{title}{audit.basis}{accuracy}. {intervals}{selected}")],
        *_group_tables(audit.groups),
        [
            fill(f"Comparing the {estimated}{compared_rates(audit.fairness)} ({audit.fairness}):"),
            *_gap_lines(audit),
        ],
    ]
    shown = [audit.groups]
    for rule in audit.constraints:
        parts.append([fill(str(rule))])
        if rule.groups and rule.groups not in shown:
            shown.append(rule.groups)
            parts += _group_tables(rule.groups)
    verdict = in_words(audit.verdict) if audit.verdict else "none, since no bound was given"
    remarks = [str(audit.cost)] * bool(audit.cost) + list(audit.notes)
    parts.append([*map(fill, remarks), f"Verdict: {verdict}"])
    return "\n\n".join(map("\n".join, parts))


def _group_tables(groups: Sequence[GroupAudit]) -> Iterator[list[str]]:
    first = groups[0]
    columns = {"count": [f"{group.count:,}" for group in groups]}
    if any(group.labelled for group in groups) and any(g.labelled != g.count for g in groups):
        columns["with an outcome"] = [f"{group.labelled:,}" for group in groups]
    for rate, heading in _GROUP_RATES.items():
        if any(getattr(group, rate).value is not None for group in groups):
            columns[heading] = [str(getattr(group, rate)) for group in groups]
            if rate in (first.probability_weighted or ()):
                found = (group.probability_weighted or {} for group in groups)
                columns[f"weighted {heading}"] = [str(rates[rate]) for rates in found]
        if rate == "selection_rate" and first.shortfall is not None:
            columns["shortfall"] = [f"{group.shortfall:,.0f}" for group in groups]
    if first.mean_score is not None:
        columns["mean score"] = [describe_figure(group.mean_score) for group in groups]
        columns["standardised mean difference"] = [
            describe_figure(group.standardised_mean_difference) for group in groups
        ]
    corner = "estimated group" if first.estimated else "group"
    names = (group.name for group in groups)
    yield tabulate([(corner, *columns), *zip(names, *columns.values(), strict=True)])
    bands = [
        (g.name, f"{b.low:.4g} to {b.high:.4g}", f"{b.mean_score:.4g}", str(b.favourable))
        for b, g in sorted(((b, g) for g in groups for b in g.calibration), key=lambda p: p[0].low)
    ]
    if bands:
        yield [
            "Calibration:",
            *tabulate([("group", "scores", "mean", "favourable outcomes"), *bands]),
        ]


def _gap_lines(audit: Audit) -> list[str]:
    figures = align(
        [
            ["disparity", "ratio", "selected"],
            [str(audit.disparity), str(audit.ratio), str(audit.selection_rate)],
        ]
    )
    verdicts = {c.rule: f"   {describe_bound(c)}: {in_words(c.verdict)}" for c in audit.checks}
    rules = ("max_disparity", "min_ratio", "selection_rate")
    return [line + verdicts.get(rule, "") for line, rule in zip(figures, rules, strict=True)]
