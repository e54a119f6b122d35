"""The report's sections on the groups."""

from collections.abc import Sequence

from paritree.auditing.proxies import Proxy
from paritree.auditing.result import RATE_NAMES, Audit, RuleAudit, Verdict, describe_bound
from paritree.export.markup import Markup, element, join
from paritree.model import Result
from paritree.problem.rates import COMPARED_RATES
from paritree.report.parts import note, paragraph, rate, section, table
from paritree.text import describe_figure, describe_share, describe_weight
from paritree.validation.assessment import Assessment

_VERDICTS = {
    "pass": ("good", "Every interval lies within its bound."),
    "fail": ("bad", "An interval lies wholly beyond its bound."),
    "not_enough_data": (
        "doubt",
        "An interval reaches both sides of its bound, so these rows cannot tell whether it holds.",
    ),
}
_RATE_HEADINGS = [name.capitalize() for name in RATE_NAMES.values()]


def verdict(value: Verdict) -> Markup:
    return element("b", value.replace("_", " "), class_=_VERDICTS[value][0])


def compared_rates(fairness: str) -> str:
    return " and the ".join(RATE_NAMES[name] for name in COMPARED_RATES[fairness])


def training_section(result: Result, audit: Audit | None) -> Markup:
    heading = "The groups on the training rows"
    if audit is None:
        rows = (
            [
                group.name,
                f"{group.rows:,}",
                *(describe_share(getattr(group, name)) for name in RATE_NAMES),
            ]
            for group in result.groups
        )
        return section(heading, table(["Group", "Rows", *_RATE_HEADINGS], rows))
    caution = note(
        "The tree was chosen on these rows, so their intervals show only how precise the rates "
        "are. They do not say that a bound holds on new data."
    )
    return section(heading, _groups(audit), caution)


def holdout_section(found: Assessment | None, set_aside: bool, weighted: bool) -> Markup:
    heading = "Held-out rows" if set_aside else "Other rows"
    if found is None:
        return section(
            heading,
            paragraph(
                "No rows were held out. A bound that is met on the training rows can break on new "
                "ones: fit with --holdout 0.3, or give write_report new rows, to test it."
            ),
        )
    audit = found.audit
    rows = f"{found.rows:,} rows" if audit is None else audit.basis
    known = "The fit never saw these" if set_aside else "These are not the rows that were solved"
    summary = join(f"{known}: {rows}. Accuracy on them is {describe_share(found.accuracy)}.")
    if found.objective is not None:
        summary = join(summary, f" The objective per row is {found.objective:.4f}.")
    if audit is None:
        return section(heading, paragraph(summary))
    if weighted != (audit.weighting is not None):
        kind = "unweighted" if weighted else "weighted"
        summary = join(summary, f" Unlike the training figures, all on these rows are {kind}.")
    if audit.verdict is not None:
        summary = join(summary, " Verdict: ", verdict(audit.verdict), ". ")
        summary = join(summary, _VERDICTS[audit.verdict][1])
    caution = "" if set_aside else note("The intervals hold only if the fit never saw these rows.")
    return section(heading, paragraph(summary), _gaps(audit), _groups(audit), caution)


def intervals_note(audit: Audit) -> str:
    return f"{100 * audit.confidence:g}% intervals are in brackets."


def proxy_section(proxies: Sequence[Proxy]) -> Markup:
    heading = "Splits that may stand in for a group"
    caution = note(
        "A flag is a reason to look at a split. No flag is no proof that the tree is blind to the "
        "groups, since several weak splits can add up."
    )
    if not proxies:
        return section(heading, paragraph("No split is flagged."), caution)
    headings = ["Branch", "Group", "Share of the branch", "Share before the split", "Correlation"]
    rows = (
        [p.condition, p.group, f"{p.share:.1%}", f"{p.base_share:.1%}", f"{p.strength:.2f}"]
        for p in proxies
    )
    return section(heading, table(headings, rows), caution)


def _groups(audit: Audit) -> Markup:
    rows = (
        [group.name, f"{group.count:,}", *(rate(getattr(group, name)) for name in RATE_NAMES)]
        for group in audit.groups
    )
    people = audit.weighting is not None and audit.weighting.kind == "count"
    return join(
        table(["Group", "People" if people else "Rows", *_RATE_HEADINGS], rows),
        note(f"Each rate is followed by its {100 * audit.confidence:g}% interval."),
        note(f"The intervals rest on {audit.weighting}.") if audit.weighting else "",
        *map(note, audit.notes),
    )


def _gaps(audit: Audit) -> Markup:
    checks = {check.rule: check for check in audit.checks}
    rows = []
    for name, estimate, rule in (
        ("Disparity", audit.disparity, "max_disparity"),
        ("Ratio", audit.ratio, "min_ratio"),
        ("Selected overall", audit.selection_rate, "selection_rate"),
    ):
        check = checks.get(rule)
        judged = [describe_bound(check), verdict(check.verdict)] if check else ["none", ""]
        interval = f"{describe_figure(estimate.low)} to {describe_figure(estimate.high)}"
        rows.append([name, describe_figure(estimate.value), interval, *judged])
    for listed in audit.constraints:
        estimate, name = listed.estimate, join(element("code", listed.rule), f": {listed.measure}")
        value = describe_weight(estimate.value)
        ends = (describe_weight(estimate.low), describe_weight(estimate.high))
        interval = "" if listed.measure == "total" else " to ".join(ends)
        rows.append([name, value, interval, _range(listed), verdict(listed.verdict)])
    return table(["", "Value", f"{100 * audit.confidence:g}% interval", "Bound", "Verdict"], rows)


def _range(rule: RuleAudit) -> str:
    ends = {"at least": rule.at_least, "at most": rule.at_most}
    return ", ".join(
        f"{side} {describe_weight(end)}" for side, end in ends.items() if end is not None
    )
