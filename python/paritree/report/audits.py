"""The report's sections on the groups."""

from collections.abc import Sequence

from paritree.auditing.proxies import Proxy
from paritree.auditing.result import RATE_NAMES, Audit, Verdict, describe_bound
from paritree.export.markup import Markup, element, join
from paritree.model import Result
from paritree.problem.rates import COMPARED_RATES
from paritree.report.parts import figure, note, paragraph, rate, section, share, table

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
            [group.name, f"{group.rows:,}", *(share(getattr(group, name)) for name in RATE_NAMES)]
            for group in result.groups
        )
        return section(heading, table(["Group", "Rows", *_RATE_HEADINGS], rows))
    caution = note(
        "The tree was chosen on these rows, so their intervals show only how precise the rates "
        "are. They do not say that a bound holds on new data."
    )
    return section(heading, _groups(audit), caution)


def holdout_section(audit: Audit | None) -> Markup:
    heading = "The groups on held-out rows"
    if audit is None:
        return section(
            heading,
            paragraph(
                "No rows were held out. A bound that is met on the training rows can break on new "
                "ones: fit with --holdout 0.3 to test it."
            ),
        )
    summary = f"On {audit.rows:,} rows that the fit never saw, accuracy is {share(audit.accuracy)}."
    if audit.verdict is not None:
        summary = join(summary, " Verdict: ", verdict(audit.verdict), ". ")
        summary = join(summary, _VERDICTS[audit.verdict][1])
    return section(heading, paragraph(summary), _gaps(audit), _groups(audit))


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
    return join(
        table(["Group", "Rows", *_RATE_HEADINGS], rows),
        note(f"Each rate is followed by its {100 * audit.confidence:g}% interval."),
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
        interval = f"{figure(estimate.low)} to {figure(estimate.high)}"
        rows.append([name, figure(estimate.value), interval, *judged])
    return table(["", "Value", f"{100 * audit.confidence:g}% interval", "Bound", "Verdict"], rows)
