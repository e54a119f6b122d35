"""An audit's tables, which the report shares, and the audit in plain text.

A row maps each heading to a cell, and "" to its name. A whole number counts people.
"""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from paritree.auditing.result import RATE_NAMES, Audit, Check, GroupAudit, in_words
from paritree.problem.rates import COMPARED_RATES
from paritree.text import align, describe_figure, fill, tabulate

Row = dict[str, Any]

UNNAMED = "No favourable label was named, so to be selected is to get"

_NAME_WIDTH = 36  # which leaves room for the widest column


def headings_of(rows: Sequence[Row]) -> list[str]:
    """Those under which some row has a value."""
    names = dict.fromkeys(name for row in rows for name in row)
    return [k for k in names if any(getattr(r.get(k), "value", r.get(k)) is not None for r in rows)]


def describe_rows(corner: str, rows: Sequence[Row]) -> str:
    def text(cell: Any) -> str:
        if isinstance(cell, int | float):
            return f"{cell:,}" if isinstance(cell, int) else describe_figure(cell)
        return "" if cell is None else str(cell)

    names, lines = headings_of(rows)[1:], []
    for name, cells in ((corner, names), *((r[""], [text(r[k]) for k in names]) for r in rows)):
        first, *more = textwrap.wrap(name, _NAME_WIDTH, subsequent_indent="  ") or [""]
        lines += [[first, *cells], *([line] + [""] * len(names) for line in more)]
    return "\n".join(map(str.rstrip, tabulate(lines)))


def group_tables(groups: Sequence[GroupAudit]) -> Iterator[list[Row]]:
    """The rates, and then any probability-weighted rates, scores and calibration."""
    kind = "estimated " * groups[0].estimated
    partly = 0 < sum(g.labelled or 0 for g in groups) < sum(g.count for g in groups)
    yield [
        {
            "": group.name,
            "count": group.count,
            "with an outcome": group.labelled if partly else None,
            f"{kind}selection rate": group.selection_rate,
            "shortfall": None if group.shortfall is None else round(group.shortfall),
            f"{kind}true-positive rate": group.true_positive_rate,
            f"{kind}false-positive rate": group.false_positive_rate,
            f"{kind}precision": group.precision,
        }
        for group in groups
    ]
    weighted = [
        {"": g.name} | {f"probability-weighted {RATE_NAMES[k]}": rate for k, rate in rates.items()}
        for g in groups
        if (rates := g.probability_weighted)
    ]
    scores = [
        {
            "": group.name,
            "count": group.count,
            "mean score": group.mean_score,
            "standardised mean difference": group.standardised_mean_difference,
        }
        for group in groups
        if group.mean_score is not None
    ]
    calibration = [
        {
            "": group.name,
            "scores": f"{band.low:.4g} to {band.high:.4g}",
            "favourable outcomes": band.favourable,
            "mean score": band.mean_score,
        }
        for group in groups
        for band in group.calibration
    ]
    yield from filter(None, (weighted, scores, calibration))


def compared_rates(fairness: str) -> str:
    return " and the ".join(RATE_NAMES[rate] for rate in COMPARED_RATES[fairness])


def describe_audit(audit: Audit, title: str = "") -> str:
    accuracy = "" if audit.accuracy is None else f", accuracy {audit.accuracy:.4f}"
    selected = f" To be selected is to get {' or '.join(audit.positive)}." * bool(audit.positive)
    intervals = f"{100 * audit.confidence:g}% intervals in brackets."
    parts = [fill(f"{title}{audit.basis}{accuracy}. {intervals}{selected}")]
    for groups in audit.groupings:
        corner = groups[0].grouping or "estimated " * groups[0].estimated + "group"
        parts += (describe_rows(corner, rows) for rows in group_tables(groups))
    first, rates = audit.groups[0], compared_rates(audit.fairness)
    by = f" by {first.grouping}" * bool(first.grouping)
    comparing = fill(
        f"Comparing the {'estimated ' * first.estimated}{rates}{by} ({audit.fairness}):"
    )
    gaps = map(str, (audit.disparity, audit.ratio, audit.selection_rate))
    figures = align([["disparity", "ratio", "selected"], list(gaps)])
    checks = {check.rule: f"   {_describe_check(check)}" for check in audit.checks}
    rules = ("max_disparity", "min_ratio", "selection_rate")
    lines = [line + checks.get(rule, "") for line, rule in zip(figures, rules, strict=True)]
    remarks = (fill(str(each)) for each in (*audit.constraints, audit.cost, *audit.notes) if each)
    verdict = in_words(audit.verdict) if audit.verdict else "none, since no bound was given"
    parts += ["\n".join([comparing, *lines]), "\n".join([*remarks, f"Verdict: {verdict}"])]
    return "\n\n".join(parts)


def _describe_check(check: Check) -> str:
    if isinstance(check.bound, tuple):
        return f"from {check.bound[0]:g} to {check.bound[1]:g}: {in_words(check.verdict)}"
    side = "most" if check.rule == "max_disparity" else "least"
    return f"at {side} {check.bound:g}: {in_words(check.verdict)}"
