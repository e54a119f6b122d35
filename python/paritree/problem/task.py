"""A table with its labels and groups, and the problem that weights and rules make of it."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree import _core
from paritree.data import Encoded, Labels, encode_training, read_frame, read_labels, read_weights
from paritree.errors import Message, list_some, parameter
from paritree.problem.groups import Groups, read_groups
from paritree.problem.rules import COMPARED_RATES, Rules, class_costs, positive_classes


@dataclass(frozen=True, eq=False)
class Dataset:
    """Encoded rows with their labels and groups. Any number of tasks and threads may share it."""

    encoded: Encoded
    labels: Labels
    groups: Groups | None

    @cached_property
    def table(self) -> _core.Table:
        return _core.Table(self.encoded.columns, self.encoded.n_rows)

    def __reduce__(self) -> tuple[Any, ...]:
        return _fields_only(self)


def read_dataset(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    sensitive_features: Any = None,
    categorical_features: Any = None,
) -> tuple[Dataset, NDArray[np.float64] | None]:
    """Check and encode a caller's data, without its rows of weight 0. Also gives the weights."""
    frame = read_frame(X)
    weights = read_weights(sample_weight, frame.n_rows)
    kept = None
    if weights is not None and not weights.all():
        kept = weights > 0
        weights = weights[kept]
    encoded = encode_training(frame, categorical_features, kept)
    labels = read_labels(y, frame.n_rows, kept)
    if len(labels.classes) < 2:
        raise ValueError(
            f"{'y' if labels.name is None else f'Column {labels.name!r}'} has only one class "
            f"({labels.classes.tolist()[0]!r}) in the training rows, so there is nothing to learn. "
            "Check the column."
        )
    groups = None
    if sensitive_features is not None:
        groups = read_groups(sensitive_features, frame.n_rows, kept)
    return Dataset(encoded, labels, groups), weights


def read_task(X: Any, y: Any, sample_weight: Any = None, *, rules: Rules, **more: Any) -> "Task":
    """The task for a caller's data. `more` is as for `read_dataset`."""
    dataset, weights = read_dataset(X, y, sample_weight, **more)
    return Task(dataset, rules, weights)


@dataclass(frozen=True, eq=False)
class Task:
    """What a solver is given. Rows of weight 0 are left out, and so is a group with no others."""

    dataset: Dataset
    rules: Rules
    weights: NDArray[np.float64] | None = None

    def __post_init__(self) -> None:
        _ = self.positive  # a wrong pos_label is reported first
        if self.rules.compares_groups:
            self.check_groups()

    def __reduce__(self) -> tuple[Any, ...]:
        return _fields_only(self)

    def under(self, **rules: Any) -> "Task":
        """The same rows with some of the rules changed."""
        return replace(self, rules=replace(self.rules, **rules))

    @property
    def max_depth(self) -> int:
        return int(self.rules.max_depth)

    @property
    def n_classes(self) -> int:
        return len(self.dataset.labels.classes)

    @property
    def n_groups(self) -> int:
        return 1 if self.dataset.groups is None else len(self.dataset.groups.names)

    @cached_property
    def positive(self) -> tuple[int, ...]:
        """The positions of the favourable classes."""
        return positive_classes(self.rules.pos_label, self.dataset.labels.classes)

    @cached_property
    def cells(self) -> NDArray[np.int32]:
        """Each row's `group * n_classes + label`."""
        labels, groups = self.dataset.labels, self.dataset.groups
        return labels.codes if groups is None else groups.codes * self.n_classes + labels.codes

    @cached_property
    def cell_rows(self) -> NDArray[np.intp]:
        """The number of rows that have weight, by group and label."""
        cells = self.cells if self.weights is None else self.cells[self.weights > 0]
        counts = np.bincount(cells, minlength=self.n_groups * self.n_classes)
        return counts.reshape(self.n_groups, self.n_classes)

    @cached_property
    def present_groups(self) -> list[int]:
        return [group for group, rows in enumerate(self.cell_rows.tolist()) if any(rows)]

    @cached_property
    def problem(self) -> _core.Problem:
        rules, labels, groups = self.rules, self.dataset.labels, self.dataset.groups
        costs = []
        if rules.class_weight is not None:
            totals = np.bincount(labels.codes, self.weights, self.n_classes)
            costs = class_costs(rules.class_weight, labels.classes, totals)
        rate = rules.selection_rate
        return _core.Problem(
            self.dataset.table,
            labels.codes,
            self.n_classes,
            groups=None if groups is None else groups.codes,
            n_groups=self.n_groups,
            weights=self.weights,
            positive=self.positive,
            fairness=rules.fairness,
            max_disparity=None if rules.max_disparity is None else float(rules.max_disparity),
            min_ratio=None if rules.min_ratio is None else float(rules.min_ratio),
            selection_rate=None if rate is None else (float(rate[0]), float(rate[1])),
            class_weight=costs,
            min_samples_leaf=int(rules.min_samples_leaf),
            leaf_penalty=float(rules.leaf_penalty),
        )

    def objective_value(self, units: int) -> float:
        """An integer objective or bound of the engine's, in the user's terms."""
        return tidy_number(units * self.problem.cost_unit)

    def compared_rows(self) -> list[tuple[str, str, int]]:
        """The (group, rate, rows in its denominator) of each rate that `fairness` compares."""
        assert self.dataset.groups is not None
        names, cell_rows, compared = self.dataset.groups.names, self.cell_rows.tolist(), []
        for rate in COMPARED_RATES[self.rules.fairness]:
            for group in self.present_groups:
                total = sum(cell_rows[group])
                positives = sum(cell_rows[group][label] for label in self.positive)
                rows = {"true_positive_rate": positives, "false_positive_rate": total - positives}
                compared.append((names[group], rate, rows.get(rate, total)))
        return compared

    def check_groups(self) -> None:
        """Refuse groups that cannot be compared."""
        groups = self.dataset.groups
        bound = "max_disparity" if self.rules.min_ratio is None else "min_ratio"
        if groups is None:
            raise ValueError(
                f"{bound} compares groups, but no sensitive_features were given. "
                f"Pass sensitive_features to fit, or fit without {bound}."
            )
        if len(self.present_groups) < 2:
            alone = (
                f"{groups.source} has one value ({groups.names[self.present_groups[0]]!r}) in the "
                "training rows, so there are no groups to compare."
            )
            raise ValueError(
                Message("{} Check the column, or fit without {}.", alone, parameter(bound))
            )
        for name, rate, rows in self.compared_rows():
            if rows == 0:
                favourable = list_some(self.dataset.labels.classes[list(self.positive)].tolist())
                relation = "" if rate == "true_positive_rate" else " other than"
                raise ValueError(
                    f"Group {name!r} has no training rows with a label{relation or ' of'} "
                    f"{favourable}, so its {rate.replace('_', ' ')} is undefined and "
                    f"{self.rules.fairness} cannot be bounded. Merge the group with another, or "
                    "choose another fairness."
                )


def _fields_only(record: Any) -> tuple[Any, ...]:
    """The engine's objects do not pickle, so another process builds its own."""
    return type(record), tuple(getattr(record, field.name) for field in fields(record))


def tidy_number(value: float) -> float:
    """An int if the value is whole, and otherwise without the noise of a rounded unit."""
    if not value.is_integer():
        value = float(f"{value:.15g}")
    return int(value) if value.is_integer() and abs(value) < 2**63 else value
