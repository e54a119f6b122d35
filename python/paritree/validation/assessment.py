"""Decisions on some rows, judged by the rules of a fit."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from paritree.auditing.audit import audit_decisions, read_comparisons
from paritree.auditing.decisions import Decisions, Terms, read_decisions
from paritree.auditing.paired import Paired, compare_paired
from paritree.auditing.printing import describe_audit
from paritree.auditing.result import Audit, Cost, Estimate, as_json
from paritree.data import describe_value, factorize
from paritree.fitting.settings import Settings, saved_parameters
from paritree.model import Model, Tree
from paritree.problem.cases import Cases
from paritree.problem.columns import read_columns
from paritree.problem.constraints import Parity, SelectedMean
from paritree.problem.favourable import positive_classes
from paritree.problem.groups import read_sensitive
from paritree.text import describe_figure, fill, tabulate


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


@dataclass(frozen=True)
class Assessment:
    """Without two groups among the rows there is no audit, and without a tree no leaves."""

    rows: int
    accuracy: float | None
    audit: Audit | None
    cost: Cost | None = None
    leaves: tuple[Leaf, ...] = ()
    decisions: Decisions | None = field(default=None, compare=False, repr=False)

    def to_dict(self) -> dict[str, Any]:
        found = {"verdict": None, "rows": self.rows, "accuracy": self.accuracy}
        found |= self.audit.to_dict() if self.audit else {}
        if self.cost is not None:
            found |= {"cost": as_json(self.cost), "objective_per_row": self.cost.per_row.value}
        return found | ({"leaves": list(map(as_json, self.leaves))} if self.leaves else {})

    def __str__(self) -> str:
        return self.describe()

    def describe(self, title: str = "") -> str:
        plain = f"{self.rows:,} rows, accuracy {describe_figure(self.accuracy)}. {self.cost or ''}"
        parts = [describe_audit(self.audit, title) if self.audit else fill(title + plain)]
        if self.cost is not None and self.leaves:
            rows = [("leaf", "rows", "bad rate", "cost per row", "total cost")]
            for number, leaf in enumerate(self.leaves, 1):
                cost = (leaf.cost.per_row, leaf.cost.total) if leaf.cost else ("undefined",) * 2
                rows.append((str(number), f"{leaf.rows:,}", str(leaf.bad_rate), *map(str, cost)))
            paths = (
                fill(f"{number}. {' and '.join(leaf.conditions) or 'every row'}: {leaf.decision}")
                for number, leaf in enumerate(self.leaves, 1)
            )
            parts += ["\n".join(["The leaves:", *paths]), "\n".join(tabulate(rows))]
        return "\n\n".join(parts)


def stated_parameters(model: Model) -> dict[str, Any]:
    """The parameters as the user stated them. A disparity that a search arrived at is no rule."""
    stated = model.metadata.get("stated")
    return saved_parameters(model.settings | (stated if isinstance(stated, dict) else {}))


def terms_of(settings: Settings, classes: list[Any], weights: Any) -> Terms:
    """Those that test the bounds of a fit on any rows.

    A bound on a total is for the rows that were solved, and says nothing of fewer or more.
    """
    rules = [r for r in settings.constraints or () if isinstance(r, Parity | SelectedMean)]
    # Weights that are not whole cannot be counts, and a fit takes them without being told so.
    kind = "importance" if weights is not None and (weights % 1).any() else settings.weight_kind
    return Terms(
        replace(settings.rules, constraints=rules), classes, settings.confidence or 0.95, kind
    )


def decisions_of(tree: Tree, cases: Cases, terms: Terms) -> Decisions:
    """With the tree's scores, if it has any."""
    scores = None
    if tree.scores is not None and terms.rules.pos_label is not None:
        positive = positive_classes(terms.rules.pos_label, tree.classes)
        scores = tree.predict_proba(cases.X)[:, list(positive)].sum(axis=1)
    return read_decisions(cases, tree.predict(cases.X), terms, scores)


def assess(decisions: Decisions, cases: Cases, tree: Tree | None = None) -> Assessment:
    counted, given = decisions.row_weights > 0, cases.sensitive_features
    columns = [] if given is None else read_sensitive(given, len(counted), counted).columns
    comparable = any(len(column.categories) > 1 for column in columns)
    return Assessment(
        int(counted.sum()),
        decisions.accuracy,
        audit_decisions(decisions, cases) if comparable else None,
        decisions.cost(),
        () if tree is None else _leaves(tree, decisions, tree.apply(cases.X)),
        decisions,
    )


def assess_tree(tree: Tree, cases: Cases, settings: Settings) -> Assessment:
    """The rows may have a rare label that the tree never saw."""
    own = tree.classes.tolist()
    shown = factorize(read_columns(cases.y, "y", None).column(0)).categories
    classes = list(dict.fromkeys([*own, *shown]))
    if tree.positive_named or len(classes) > len(own):
        settings = replace(settings, pos_label=[own[position] for position in tree.positive])
    terms = terms_of(settings, classes, cases.sample_weight)
    return assess(decisions_of(tree, cases, terms), cases, tree)


def pair_with_incumbent(found: Assessment, cases: Cases) -> tuple[Assessment, Paired | None]:
    """The incumbent on the rows of a tree's assessment, and how the tree differs from it."""
    assert found.decisions is not None
    theirs = read_decisions(cases, cases.incumbent, found.decisions.terms)
    paired = found.audit and compare_paired(
        found.decisions, theirs, read_comparisons(cases, theirs)[0]
    )
    return assess(theirs, cases), paired


def _leaves(tree: Tree, decisions: Decisions, reached: Any) -> tuple[Leaf, ...]:
    def leaf(at: int) -> Leaf:
        rows, label = reached == at, tree.classes.tolist()[tree.nodes[at].decision]
        own = decisions.classes.index(label)
        (bad,) = decisions.rates(~decisions.decided.positive, rows & decisions.labelled)
        others = (decisions.cost(rows, k) for k in range(len(decisions.classes)) if k != own)
        otherwise = min(filter(None, others), key=lambda c: c.per_row.value or 0, default=None)
        people, cost = int(decisions.people @ rows), decisions.cost(rows, own)
        return Leaf(at, tree.conditions(at), describe_value(label), people, bad, cost, otherwise)

    return tuple(map(leaf, np.flatnonzero([node.is_leaf for node in tree.nodes]).tolist()))
