"""The columns of a file that are no features, read alike for a fit, its test and an audit."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.cli.columns import base_of, find_all, find_role, require
from paritree.cli.flags import RoleFlags
from paritree.cli.parameters import favourable
from paritree.cli.reading import find_label
from paritree.data import Coded, describe_value, factorize
from paritree.data.coded import RawColumn
from paritree.errors import list_some, pos_label_needed
from paritree.io import Table
from paritree.io.text import listed, shown
from paritree.problem.cases import Cases
from paritree.problem.comparisons import Comparison, comparisons_of
from paritree.problem.constraints import Constraint, Parity, SelectedQuantity
from paritree.problem.groups import read_sensitive
from paritree.problem.rules import Rules


@dataclass(frozen=True)
class Roles:
    """Each column by its name in the table. `costs` has one for each decision that it names."""

    table: Table
    target: str | None
    rules: Rules  # `compared` has the columns of --sensitive
    weight: str | None
    costs: dict[str, str]
    predictions: str | None
    score: str | None  # the column that `predictions` cuts, if it is a cut

    @classmethod
    def find(
        cls,
        table: Table,
        flags: RoleFlags,
        target: str | None,
        rules: Rules,
        costs: Mapping[str, str],
        predictions: str | None,
    ) -> "Roles":
        """`target` has been found already."""
        compared = tuple(find_all(table, map(str, rules.compared), "--sensitive"))
        constraints = [_respell(rule, table) for rule in rules.constraints or ()]
        rules = replace(rules, compared=compared, constraints=constraints)
        origin = table.sheet.origin
        weight = next((name for name, kind in origin.kinds.items() if kind == "weights"), None)
        if flags.weight is not None:
            weight = table.find(flags.weight, "--weight")
        elif weight:
            table.tell("Rows count by the weights that the file gives them.")
        costs = {label: table.find(name, "--cost") for label, name in costs.items()}
        decided = predictions and find_role(table, predictions, "--predictions")
        score = base_of(decided) if decided and decided not in origin.names else None
        return cls(table, target, rules, weight, costs, decided, score)

    def of(self, table: Table) -> "Roles":
        """The same in another file, whose columns also get the names that they have here."""
        names = self.target, self.weight, self.predictions, *self.costs.values()
        for name in filter(None, (*names, *self.sensitive, *self.quantities)):
            table.sheet.columns[name] = table.sheet.columns[find_role(table, name, "--test")]
        return replace(self, table=table)

    @property
    def sensitive(self) -> list[str]:
        listed = (name for rule in self.rules.listed(Parity) for name in rule.columns)
        return list(dict.fromkeys(map(str, (*self.rules.compared, *listed))))

    @property
    def quantities(self) -> list[str]:
        return [str(rule.column) for rule in self.rules.listed(SelectedQuantity)]

    def require(self, more: Mapping[str, str], *, drop: bool) -> None:
        """A row needs its decision, the roles in `more`, and its group under a plain bound."""
        decided = {self.predictions: "decision"} if self.predictions else {}
        listed = {name for rule in self.rules.listed(Parity) for name in rule.columns}
        groups = {name: "group" for name in self.sensitive if name not in listed}
        needed = drop or decided or self.rules.compares_groups
        require(self.table, {**decided, **more, **(groups if needed else {})}, drop=drop)

    def read(self, classes: list[Any], positive: Sequence[str], whose: str) -> Cases:
        """All but the features. A row may lack its label, and then its costs too."""
        labels = self._read_labels(self.target, classes, whose) if self.target else None
        known = np.zeros(len(self.table.sheet), bool) if labels is None else labels.codes >= 0
        return Cases(
            None,
            None if labels is None else {self.target: labels},
            None if self.weight is None else self._read_weights(self.weight),
            {name: self._read_groups(name) for name in self.sensitive} or None,
            {name: self._read_amounts(name) for name in self.quantities} or None,
            self._read_costs(classes, known) if self.costs else None,
            self.predictions and self._read_decisions(self.predictions, classes, positive, whose),
        )

    def comparisons(self, cases: Cases) -> list[Comparison]:
        groups = cases.sensitive_features
        return comparisons_of(self.rules, groups and read_sensitive(groups))

    def _read_labels(self, name: str, classes: list[Any], whose: str) -> Coded:
        coded = self.table.categories(name, classes, labels=True)
        for code, label in enumerate(coded.categories):
            if label not in classes:
                raise ValueError(
                    f"Column {shown(name)} has {shown(str(label))} on "
                    f"{self.table.sheet.place(coded.first_row(code))}, which is not one of "
                    f"{whose}: {list_some(classes)}.\nWrite the labels alike, or leave such rows "
                    f"out with --missing {shown(f'{name}={label}', 100)} --drop-incomplete."
                )
        return coded

    def _read_weights(self, name: str) -> NDArray[np.float64]:
        weights = self.table.numbers(name)
        if self.table.sheet.origin.kinds.get(name) == "weights":
            weights = np.nan_to_num(weights, nan=1)
        if (bad := ~(weights >= 0)).any():
            raise ValueError(
                f"The weight in {shown(name)} is missing or negative on "
                f"{self.table.sheet.place(int(bad.argmax()))}.\nGive every row a weight from 0 up."
            )
        return weights

    def _read_groups(self, name: str) -> RawColumn:
        """Bins and probabilities need numbers."""
        rules = self.rules.listed(Parity)
        edges = [edge for rule in rules if rule.column == name for edge in rule.bins or ()]
        numeric = edges or any(rule.probabilities and name in rule.columns for rule in rules)
        return self.table.numbers(name, edges) if numeric else self.table.categories(name)

    def _read_amounts(self, name: str, rows: Any = True) -> NDArray[np.float64]:
        values, sheet = self.table.numbers(name), self.table.sheet
        if (gaps := np.isnan(values) & rows).any():
            raise ValueError(
                f"Column {shown(name)} has no number on {sheet.place(int(gaps.argmax()))}.\n"
                "It is summed, so give every row one, such as 0."
            )
        return values

    def _read_costs(self, classes: list[Any], known: NDArray[np.bool_]) -> dict[str, Any]:
        costs = dict.fromkeys(map(describe_value, classes), np.zeros(len(known)))
        named = {find_label(text, costs, "--cost"): name for text, name in self.costs.items()}
        if free := [shown(label) for label in costs if label not in named]:
            self.table.tell(f"With no --cost of its own, {listed(free)} costs 0.")
        return costs | {label: self._read_amounts(name, known) for label, name in named.items()}

    def _read_decisions(
        self, name: str, classes: list[Any], positive: Sequence[str], whose: str
    ) -> Coded:
        if self.score is None:
            if scores := [x for x in labels_in(self.table, name) if isinstance(x, float) and x % 1]:
                raise ValueError(
                    f"Column {shown(name)} holds scores, such as {list_some(scores, 3)}.\n"
                    f"Cut them into decisions first, as in --predictions {shown(name + '>=0.5')}."
                )
            return self._read_labels(name, classes, whose)
        if not positive:
            raise pos_label_needed(f"The cut {name}", classes)
        if len(classes) != 2 or len(positive) != 1:
            raise ValueError(
                f"A cut makes two decisions, but the labels are {list_some(classes)}.\n"
                "Give a column of decisions, or a target of two labels with one --positive."
            )
        sides, good = self.table.categories(name), favourable(positive, classes)
        (bad,) = (label for label in classes if label != good)
        met = name.removeprefix(self.score)
        return Coded(sides.codes, [good if side == met else bad for side in sides.categories])


def labels_in(table: Table, name: str, known: Sequence[Any] = ()) -> list[Any]:
    """The `known` labels, then any others that a column holds."""
    found = factorize(table.categories(name, known, labels=True)).categories
    return list(dict.fromkeys([*known, *found]))


def _respell(rule: Constraint, table: Table) -> Constraint:
    if isinstance(rule, SelectedQuantity):
        return replace(rule, column=table.find(str(rule.column), str(rule)))
    if not isinstance(rule, Parity):
        return rule
    names = [table.find(str(name), str(rule)) for name in rule.columns]
    reference = rule.reference
    if rule.probabilities and reference is not None:
        reference = table.find(str(reference), str(rule))
    elif isinstance(reference, str) and len(names) == 1 and not rule.bins:
        with suppress(ValueError):  # the fit says which groups there are
            reference = find_label(reference, table.categories(names[0]).categories, "reference")
    column = names if isinstance(rule.column, tuple) else names[0]
    return replace(rule, column=column, reference=reference)
