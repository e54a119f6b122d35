"""Decisions on some rows, judged by the rules of a fit."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from paritree.auditing.audit import audit
from paritree.auditing.result import Audit
from paritree.data import read_labels
from paritree.data.targets import class_array
from paritree.fitting.settings import Settings
from paritree.model import Tree
from paritree.problem.cases import Cases, positions_in
from paritree.problem.constraints import Parity, SelectedMean
from paritree.problem.dataset import read_costs
from paritree.problem.groups import read_sensitive
from paritree.problem.rules import class_costs
from paritree.text import describe_figure


@dataclass(frozen=True)
class Assessment:
    """Without two groups among the rows there is no audit.

    `objective` is the cost for each unit of weight, where the fit priced its errors.
    """

    rows: int
    accuracy: float
    audit: Audit | None
    objective: float | None = None

    def to_dict(self) -> dict[str, Any]:
        priced = {} if self.objective is None else {"objective_per_row": self.objective}
        if self.audit is None:
            return {"verdict": None, "rows": self.rows, "accuracy": self.accuracy, **priced}
        return self.audit.to_dict() | priced

    def __str__(self) -> str:
        text = str(self.audit or f"{self.rows:,} rows, accuracy {describe_figure(self.accuracy)}.")
        return (
            text if self.objective is None else f"{text}\nObjective per row: {self.objective:.4f}"
        )


def audit_arguments(cases: Cases, settings: Settings, classes: list[Any]) -> dict[str, Any]:
    """What `audit` takes, besides the rows, to test the bounds of a fit.

    A bound on a total is for the rows that were solved, and says nothing of fewer or more.
    """
    # Weights that are not whole cannot be counts, and a fit takes them without being told so.
    broken = cases.sample_weight is not None and bool((cases.sample_weight % 1).any())
    names = ("max_disparity", "min_ratio", "selection_rate", "fairness")
    return {name: getattr(settings, name) for name in names} | {
        "constraints": [
            r for r in settings.constraints or () if isinstance(r, Parity | SelectedMean)
        ],
        "pos_label": classes[-1] if settings.pos_label is None else settings.pos_label,
        "classes": classes,
        "confidence": settings.confidence or 0.95,
        "weight_kind": "importance" if broken else settings.weight_kind,
    }


def audit_cases(cases: Cases, decisions: Any, **arguments: Any) -> Audit:
    return audit(
        cases.y,
        decisions,
        sensitive_features=cases.sensitive_features,
        quantities=cases.quantities,
        sample_weight=cases.sample_weight,
        **arguments,
    )


def assess(cases: Cases, decisions: Any, settings: Settings, **arguments: Any) -> Assessment:
    """`arguments` are those of `audit_arguments`."""
    classes = arguments["classes"]
    labels = positions_in(classes, cases.y, "y")
    chosen = positions_in(classes, decisions, "incumbent", len(labels))
    weights = np.ones(len(labels)) if cases.sample_weight is None else cases.sample_weight
    shares = weights / (weights.sum() or 1)
    objective = None
    if cases.costs is not None:
        table = read_costs(cases.costs, class_array(classes), len(labels), None)
        objective = float(shares @ table[np.arange(len(table)), chosen])
    elif settings.class_weight is not None:
        totals = np.bincount(labels, weights, len(classes))
        prices = np.array(class_costs(settings.class_weight, class_array(classes), totals))
        objective = float(shares @ (prices[labels] * (labels != chosen)))
    accuracy = float(weights @ (labels == chosen) / (weights.sum() or 1))
    counted, given = weights > 0, cases.sensitive_features
    columns = [] if given is None else read_sensitive(given, len(weights), counted).columns
    comparable = any(len(column.categories) > 1 for column in columns)
    found = audit_cases(cases, decisions, **arguments) if comparable else None
    return Assessment(int(counted.sum()), accuracy, found, objective)


def assess_tree(tree: Tree, cases: Cases, settings: Settings) -> Assessment:
    decisions = tree.predict(cases.X)
    return assess(cases, decisions, settings, **tree_arguments(tree, cases, settings))


def tree_arguments(tree: Tree, cases: Cases, settings: Settings) -> dict[str, Any]:
    """As `audit_arguments`. The rows may have a rare label that the tree never saw."""
    classes = tree.classes.tolist()
    shown = read_labels(cases.y).classes.tolist()
    arguments = audit_arguments(cases, settings, list(dict.fromkeys(classes + shown)))
    return arguments | {"pos_label": [classes[position] for position in tree.positive]}
