"""The tables and the drawing that a report takes from the fit itself."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from markupsafe import Markup

from paritree.auditing.printing import Row
from paritree.auditing.result import UNKNOWN, Estimate, GroupAudit, Rate, in_words
from paritree.data import describe_value
from paritree.export.diagram import Box, Diagram
from paritree.export.svg import to_svg
from paritree.fitting.shortlist import Shortlist
from paritree.model import GroupRates, Result, Tree
from paritree.report.privacy import parts_of_total
from paritree.report.words import Words
from paritree.text import describe_share, describe_weight
from paritree.validation.assessment import Assessment, Leaf

_FIGURES = {"max_disparity": "disparity", "min_ratio": "ratio", "selection_rate": "selection_rate"}


def rule_rows(words: Words, other: Assessment | None, heading: str) -> list[Row]:
    """Each bound with its figure on the training rows, and its verdict on the `other` rows."""
    solved = {
        (str(words.listed.get(each.rule, each.rule)), each.measure == "ratio"): each
        for each in (words.model.result.constraints if words.model else ())
    }
    rows: dict[str, Row] = {}
    for name, ratio, sentence in words.bounds(words.rules):
        row = rows[sentence] = {"": sentence}
        if (own := solved.get((name, ratio))) and own.value is not None:
            slack = own.slack
            if name == "max_disparity" and words.found_bound:
                slack = (words.rules.max_disparity or 0) - own.value
            row |= {"training rows": describe_weight(own.value), "slack": describe_weight(slack)}
    if other is not None and (audit := other.audit):
        found: dict[Any, Any] = {(r.rule, r.measure == "ratio"): r for r in audit.constraints}
        found |= {(check.rule, check.rule == "min_ratio"): check for check in audit.checks}
        for name, ratio, sentence in words.bounds(other.decisions.terms.rules):
            tested, row = found[name, ratio], rows.setdefault(sentence, {"": sentence})
            row[heading] = getattr(tested, "estimate", None) or getattr(audit, _FIGURES[name])
            row["probability-weighted"] = getattr(tested, "probability_weighted", None)
            row["verdict"] = tested.verdict
    return list(rows.values())


def fit_rows(fits: Mapping[str, Any], words: Words) -> list[Row]:
    """Each of `fits` has the fields of a result, or is None."""
    return [
        {
            "": name,
            words.objective: describe_weight(fit["objective"] * (-1 if words.gains else 1)),
            **{figure: fit[figure] for figure in ("accuracy", "disparity", "ratio")},
            "selected": describe_share(fit["selection_rate"]),
            "status": fit.get("status") and in_words(fit["status"]),
        }
        for name, fit in fits.items()
        if fit
    ]


def near_optimal_rows(shortlist: Shortlist, words: Words) -> Iterator[Row]:
    for fit in shortlist.rows():
        (row,) = fit_rows({", ".join(map(words.column, fit["columns"])) or "none": fit}, words)
        for rule in (rule for rule in fit["constraints"] if rule["rule"].startswith("Parity")):
            kind = "estimated " * rule["groups"][0]["estimated"]
            row[words.figure(f"{rule['rule']}: {kind}{rule['measure']}")] = rule["value"]
        flagged = (words.columns(fit["proxies"]) or "none") if fit["groups"] else None
        yield row | {"flagged as proxies": flagged, "decisions that differ": fit["differing"]}


def groupings_of_fit(result: Result, words: Words) -> list[list[GroupAudit]]:
    listed = {rule.groups: words.columns_of(rule.rule) for rule in result.constraints}
    return [
        [_of_fit(group, " & ".join(c for c in columns if isinstance(c, str))) for group in groups]
        for groups, columns in ({result.groups: words.sensitive} | listed).items()
        if groups
    ]


def _of_fit(group: GroupRates, grouping: str) -> GroupAudit:
    selected, hit, false = group.selection_rate, group.true_positive_rate, group.false_positive_rate
    # The selection rate lies between the other two, at the share of favourable labels.
    good = float(false is None)
    if hit is not None and false is not None:
        good = 0.5 if hit == false else (selected - false) / (hit - false)
    shares = ((selected, 1.0), (hit, good), (false, 1 - good))
    first, second, third = (_rate(value, share * group.rows) for value, share in shares)
    about: dict[str, Any] = {
        "estimated": group.estimated,
        "grouping": grouping * (not group.estimated),
    }
    return GroupAudit(group.name, group.rows, first, second, third, UNKNOWN, **about)


def _rate(value: float | None, rows: float) -> Estimate:
    """With no interval. Under weights its counts are a guess, which serves to hide small ones."""
    if value is None:
        return UNKNOWN
    count = round(value * rows)
    count = min(max(count, value > 0), round(rows) - (value < 1))
    return Rate(value, math.nan, math.nan, count, round(rows))


def leaves_of_fit(tree: Tree) -> Iterator[Leaf]:
    for at, node in enumerate(tree.nodes):
        if node.is_leaf:
            bad = 1 - tree.frequencies[at, list(tree.positive)].sum()
            decision = describe_value(tree.classes[node.decision])
            yield Leaf(at, (), decision, node.rows, _rate(round(float(bad), 12), node.rows))


def drawing(tree: Tree, words: Words) -> tuple[Markup, int]:
    """The SVG and its width. The leaves' counts by group and label would be too small to show."""
    boxes = [Box() for _ in tree.nodes]
    leaves = [at for at, node in enumerate(tree.nodes) if node.is_leaf]
    rows = parts_of_total(tree.nodes[at].rows for at in leaves)
    for number, (at, count) in enumerate(zip(leaves, rows, strict=True), 1):
        box, decision = boxes[at], tree.nodes[at].decision
        box.decision = words.label(tree.classes[decision])
        box.is_favourable = decision in tree.positive
        box.counts = [("Leaf", str(number)), ("Rows", count)]
    for at, node in enumerate(tree.nodes):
        if not node.is_leaf:
            boxes[at].children = [node.left, node.right]
            branches = tree.branches(at, names=words.names, sentence=True)
            for child, condition in zip(boxes[at].children, branches, strict=True):
                boxes[child].condition = condition
                boxes[child].column = words.names.column(tree.schema.names[node.column])
    svg = to_svg(Diagram(boxes, "Counts are of training rows."))
    return Markup(svg), int(re.findall(r'width="(\d+)"', svg[: svg.index(">")])[0])
