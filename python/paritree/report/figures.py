"""The groups, the leaves and the drawing of a report, from an audit or else from the fit."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from markupsafe import Markup

from paritree.auditing.result import UNKNOWN, Estimate, GroupAudit, Rate
from paritree.data import describe_value
from paritree.export.diagram import Box, Diagram
from paritree.export.svg import to_svg
from paritree.model import GroupRates, Tree
from paritree.problem.constraints import Parity
from paritree.report.privacy import parts_of_total
from paritree.report.words import Words
from paritree.validation.assessment import Assessment, Leaf


class Division(NamedTuple):
    columns: Sequence[Any]
    groups: Sequence[GroupAudit]


def divisions(words: Words, found: Assessment | None) -> list[Division]:
    """Each way of grouping the rows, once."""
    rules: Any = found.decisions.terms.rules if found and found.decisions else words.rules
    source: Any = found.audit if found and found.audit else words.model and words.model.result
    columns = {
        k: rule.columns for k, rule in words.listed(rules).items() if isinstance(rule, Parity)
    }
    listed = {
        (tuple(columns[rule.rule]), tuple(group.name for group in rule.groups)): rule.groups
        for rule in source.constraints
        if rule.groups and rule.rule in columns
    }
    if source.groups not in listed.values():
        listed = {(tuple(rules.compared or words.sensitive), ()): source.groups} | listed
    return [
        Division(key[0], [_of_fit(g) if isinstance(g, GroupRates) else g for g in groups])
        for key, groups in listed.items()
    ]


def _of_fit(group: GroupRates) -> GroupAudit:
    selected, hit, false = group.selection_rate, group.true_positive_rate, group.false_positive_rate
    # The selection rate lies between the other two, at the share of favourable labels.
    good = float(false is None)
    if hit is not None and false is not None:
        good = 0.5 if hit == false else (selected - false) / (hit - false)
    shares = ((selected, 1.0), (hit, good), (false, 1 - good))
    first, second, third = (_rate(value, share * group.rows) for value, share in shares)
    return GroupAudit(
        group.name, group.rows, first, second, third, UNKNOWN, estimated=group.estimated
    )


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
            bad = sum(
                share for k, share in enumerate(tree.frequencies[at]) if k not in tree.positive
            )
            decision = describe_value(tree.classes[node.decision])
            yield Leaf(at, (), decision, node.rows, _rate(float(bad), node.rows))


def drawing(tree: Tree, words: Words) -> tuple[Markup, int]:
    """The SVG and its width. The leaves' counts by group and label would be too small to show."""
    boxes = [Box() for _ in tree.nodes]
    leaves = [at for at, node in enumerate(tree.nodes) if node.is_leaf]
    rows = parts_of_total(tree.nodes[at].rows for at in leaves)
    for number, (at, count) in enumerate(zip(leaves, rows, strict=True), 1):
        box, decision = boxes[at], tree.nodes[at].decision
        box.decision, box.is_favourable = (
            words.label(tree.classes[decision]),
            decision in tree.positive,
        )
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
