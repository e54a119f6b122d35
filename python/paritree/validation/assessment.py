"""Decisions on some rows, judged by the rules of a fit."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from paritree.auditing.audit import audit_decisions
from paritree.auditing.decisions import Decisions, Terms, read_decisions, read_outcomes
from paritree.auditing.printing import Row, describe_audit, describe_rows
from paritree.auditing.result import Audit, Cost, Estimate, as_json
from paritree.data import describe_value
from paritree.fitting.settings import Settings, saved_parameters
from paritree.model import Model, Tree
from paritree.problem.cases import Cases
from paritree.problem.comparisons import Comparison
from paritree.problem.constraints import Parity, SelectedMean
from paritree.problem.groups import NO_GROUP
from paritree.text import describe_figure, fill


@dataclass(frozen=True)
class Leaf:
    """The rows that reached a leaf. `cost_otherwise` is that of the best other decision."""

    node: int
    conditions: tuple[str, ...]
    decision: str
    rows: int
    bad_rate: Estimate
    cost: Cost | None = None
    cost_otherwise: Cost | None = None


def leaf_rows(leaves: Iterable[Leaf], named: bool) -> list[Row]:
    """Unless the favourable label was `named`, the others may well be the good ones."""
    return [
        {
            "": str(number),
            "decision": leaf.decision,
            "count": leaf.rows,
            "bad rate" if named else "unselected labels' rate": leaf.bad_rate,
            "cost per row": leaf.cost and leaf.cost.per_row,
            "total cost": leaf.cost and leaf.cost.total,
            "cost per row otherwise": leaf.cost_otherwise and leaf.cost_otherwise.per_row,
        }
        for number, leaf in enumerate(leaves, 1)
    ]


@dataclass(frozen=True)
class Assessment:
    """Without two groups among the rows there is no audit, and without a tree no leaves."""

    decisions: Decisions = field(repr=False)
    rows: int
    audit: Audit | None
    cost: Cost | None
    leaves: tuple[Leaf, ...]

    def to_dict(self) -> dict[str, Any]:
        found: dict[str, Any] = {"verdict": None, "rows": self.rows}
        found |= self.audit.to_dict() if self.audit else {"accuracy": self.decisions.accuracy}
        if self.cost is not None:
            found |= {"cost": as_json(self.cost), "objective_per_row": self.cost.per_row.value}
        return found | ({"leaves": list(map(as_json, self.leaves))} if self.leaves else {})

    def cells(self, name: str) -> Row:
        gaps = {gap: getattr(self.audit, gap, None) for gap in ("disparity", "ratio")}
        cost = self.cost and self.cost.per_row
        return {"": name, "accuracy": self.decisions.accuracy, **gaps, "cost per row": cost}

    def describe(self, title: str = "") -> str:
        plain = f"{title}{self.rows:,} rows, accuracy {describe_figure(self.decisions.accuracy)}. "
        plain += "With one group in them, no bound is tested. " * bool(self.decisions.comparisons)
        parts = [
            describe_audit(self.audit, title) if self.audit else fill(plain + str(self.cost or ""))
        ]
        if self.cost is not None and self.leaves:
            paths = (" and ".join(leaf.conditions) or "every row" for leaf in self.leaves)
            parts.append("\n".join(fill(f"Leaf {at}: {path}") for at, path in enumerate(paths, 1)))
            named = self.decisions.terms.rules.pos_label is not None
            parts.append(describe_rows("leaf", leaf_rows(self.leaves, named)))
        return "\n\n".join(parts)


def stated_parameters(model: Model) -> dict[str, Any]:
    """The parameters as the user stated them. A disparity that a search arrived at is no rule."""
    stated = model.metadata.get("stated")
    return saved_parameters(model.settings | (stated if isinstance(stated, dict) else {}))


def terms_of(settings: Settings, classes: list[Any] | None, weights: Any) -> Terms:
    """Those that test the bounds of a fit on any rows.

    A bound on a total is for the rows that were solved, and says nothing of fewer or more.
    """
    rules = [r for r in settings.constraints or () if isinstance(r, Parity | SelectedMean)]
    # Weights that are not whole cannot be counts, and a fit takes them without being told so.
    kind = "importance" if weights is not None and (weights % 1).any() else settings.weight_kind
    confidence = settings.confidence or 0.95
    return Terms(replace(settings.rules, constraints=rules), classes, confidence, kind)


def decisions_of(tree: Tree, cases: Cases, terms: Terms) -> Decisions:
    """With the tree's leaves, and its scores if it has any."""
    found = read_decisions(cases, tree.predict(cases.X), terms)
    if tree.scores is not None and terms.rules.pos_label is not None:
        scores = tree.predict_proba(cases.X) @ found.favourable[: len(tree.classes)]
        found = replace(found, scores=scores)
    comparisons = [_with_absent_groups(each, tree) for each in found.comparisons]
    return replace(found, leaves=tree.apply(cases.X), comparisons=comparisons)


def _with_absent_groups(comparison: Comparison, tree: Tree) -> Comparison:
    """An audit then names the groups of the fit that its verdict does not cover."""
    groups = comparison.groups
    for grouping in () if comparison.estimated else tree.groupings:
        if grouping.name == " & ".join(groups.columns) and {*groups.names} < {*grouping.groups}:
            absent = sorted({*grouping.groups} - {*groups.names, NO_GROUP})
            return replace(comparison, groups=replace(groups, names=(*groups.names, *absent)))
    return comparison


def assess(decisions: Decisions, tree: Tree | None = None) -> Assessment:
    audit = audit_decisions(decisions) if decisions.comparable else None
    nodes = enumerate(tree.nodes if tree else ())
    leaves = tuple(_leaf(tree, at, decisions) for at, node in nodes if tree and node.is_leaf)
    rows = int(np.count_nonzero(decisions.row_weights))
    return Assessment(decisions, rows, audit, audit.cost if audit else decisions.cost(), leaves)


def assess_tree(tree: Tree, cases: Cases, settings: Settings) -> Assessment:
    """The rows may have a rare label that the tree never saw."""
    own = tree.classes.tolist()
    _, shown = read_outcomes(cases.y, None, own)
    classes = list(dict.fromkeys([*own, *(shown.classes.tolist() if shown else ())]))
    if tree.positive_named or len(classes) > len(own):
        settings = replace(settings, pos_label=[own[position] for position in tree.positive])
    return assess(decisions_of(tree, cases, terms_of(settings, classes, cases.sample_weight)), tree)


def _leaf(tree: Tree, at: int, decisions: Decisions) -> Leaf:
    rows, own = decisions.leaves == at, tree.nodes[at].decision
    (bad,) = decisions.rates(~decisions.decided.positive, rows & decisions.labelled)
    costs = [
        replace(decisions, chosen=np.full_like(decisions.chosen, decision)).cost(rows)
        for decision in range(len(tree.classes) * (decisions.costs is not None))
    ]
    cost = costs.pop(own) if costs else None
    otherwise = min(filter(None, costs), key=lambda cost: cost.per_row.value or 0, default=None)
    label, people = describe_value(tree.classes.tolist()[own]), int(decisions.people @ rows)
    return Leaf(at, tree.conditions(at), label, people, bad, cost, otherwise)
