"""The columns of a file that are no features, read alike for a fit, its test and an audit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.cli.columns import base_of, find_all, find_role, require
from paritree.cli.parameters import favourable
from paritree.cli.reading import find_label
from paritree.cli.roles import NamedColumns, every_number
from paritree.data import Coded, describe_value, factorize
from paritree.errors import list_some, pos_label_needed
from paritree.io import Table
from paritree.io.text import listed, shown
from paritree.problem.cases import Cases
from paritree.problem.constraints import Constraint


@dataclass(frozen=True)
class Roles:
    """Each column by its name in the table. `costs` has one for each decision that it names."""

    table: Table
    target: str | None
    sensitive: list[str]  # those of --sensitive; `named` has any others that a Parity needs
    named: NamedColumns
    weight: str | None
    costs: dict[str, str]
    predictions: str | None

    @classmethod
    def find(
        cls,
        table: Table,
        target: str | None,
        sensitive: Sequence[str],
        constraints: Sequence[Constraint] | None,
        weight: str | None,
        costs: Mapping[str, str],
        predictions: str | None,
    ) -> "Roles":
        """`target` has been found already."""
        return cls(
            table,
            target,
            find_all(table, sensitive, "--sensitive"),
            NamedColumns.of(table, constraints),
            find_weight(table, weight),
            {label: table.find(name, "--cost") for label, name in costs.items()},
            predictions and find_role(table, predictions, "--predictions"),
        )

    @property
    def score(self) -> str | None:
        """The column that `predictions` cuts, if it is a cut."""
        cut = self.predictions and self.predictions not in self.table.sheet.origin.names
        return base_of(self.predictions) if self.predictions and cut else None

    def require(self, more: Mapping[str, str], *, drop: bool) -> None:
        """Every row needs its decision and its groups, and the roles in `more`."""
        decided = {self.predictions: "decision"} if self.predictions else {}
        groups = {name: "group" for name in self.sensitive if name not in self.named.sensitive}
        require(self.table, {**decided, **more, **groups}, drop=drop)

    def read(self, classes: list[Any], positive: Sequence[str], whose: str) -> Cases:
        """All but the features. A row may lack its label, and then its costs too."""
        table = self.table
        labels = coded_like(table, self.target, classes, whose) if self.target else None
        known = np.zeros(len(table.sheet), bool) if labels is None else labels.codes >= 0
        return Cases(
            None,
            None if labels is None else {self.target: labels},
            None if self.weight is None else read_weights(table, self.weight),
            self.named.read_sensitive(self.sensitive) or None,
            self.named.read_quantities() or None,
            self._read_costs(classes, known) if self.costs else None,
            self._read_decisions(classes, positive, whose),
        )

    def _read_decisions(self, classes: list[Any], positive: Sequence[str], whose: str) -> Any:
        if self.predictions is None:
            return None
        if self.score is None:
            return coded_like(self.table, self.predictions, classes, whose)
        if not positive:
            raise pos_label_needed(f"The cut {self.predictions}", classes)
        if len(classes) != 2 or len(positive) != 1:
            raise ValueError(
                f"A cut makes two decisions, but the labels are {list_some(classes)}.\n"
                "Give a column of decisions, or a target of two labels with one --positive."
            )
        sides, good = self.table.categories(self.predictions), favourable(positive, classes)
        (bad,) = (label for label in classes if label != good)
        met = self.predictions.removeprefix(self.score)
        return Coded(sides.codes, [good if side == met else bad for side in sides.categories])

    def _read_costs(self, classes: list[Any], known: NDArray[np.bool_]) -> dict[str, Any]:
        columns = {find_label(text, classes, "--cost"): name for text, name in self.costs.items()}
        if free := [describe_value(label) for label in classes if label not in columns]:
            self.table.tell(f"With no --cost of its own, {listed(map(shown, free))} costs 0.")
        return {
            describe_value(label): every_number(self.table, columns[label], known)
            if label in columns
            else np.zeros(len(known))
            for label in classes
        }


def labels_in(table: Table, name: str, known: Sequence[Any] = ()) -> list[Any]:
    """The `known` labels, then any others that a column holds."""
    found = factorize(table.categories(name, known, labels=True)).categories
    return list(dict.fromkeys([*known, *found]))


def find_weight(table: Table, given: str | None) -> str | None:
    """The column that --weight names, or else the weights that the file declares."""
    if given is not None:
        return table.find(given, "--weight")
    name = next((n for n, kind in table.sheet.origin.kinds.items() if kind == "weights"), None)
    if name:
        table.tell("Rows count by the weights that the file gives them.")
    return name


def read_weights(table: Table, name: str) -> NDArray[np.float64]:
    weights = table.numbers(name)
    if table.sheet.origin.kinds.get(name) == "weights":
        weights = np.nan_to_num(weights, nan=1)
    if (bad := ~(weights >= 0)).any():
        raise ValueError(
            f"The weight in {shown(name)} is missing or negative on "
            f"{table.sheet.place(int(bad.argmax()))}.\nGive every row a weight from 0 up."
        )
    return weights


def coded_like(table: Table, name: str, classes: list[Any], whose: str) -> Coded:
    """A column of labels, all of which must be among `classes`."""
    coded = table.categories(name, classes, labels=True)
    for code, label in enumerate(coded.categories):
        if label not in classes:
            raise ValueError(
                f"Column {shown(name)} has {shown(str(label))} on "
                f"{table.sheet.place(coded.first_row(code))}, which is not one of {whose}: "
                f"{list_some(classes)}.\nWrite the labels alike, or leave such rows out with "
                f"--missing {shown(f'{name}={label}', 100)} --drop-incomplete."
            )
    return coded
