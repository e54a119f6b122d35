"""The columns of a file that a policy's rules name."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.cli.reading import find_label
from paritree.data.coded import RawColumn
from paritree.io import Table
from paritree.io.text import shown
from paritree.problem.constraints import ColumnBudget, Constraint, Parity, SelectedQuantity


@dataclass(frozen=True)
class NamedColumns:
    """Some rules, with each of their columns under the name that it has in the file."""

    table: Table
    constraints: list[Constraint]

    @classmethod
    def of(cls, table: Table, constraints: Sequence[Constraint] | None) -> "NamedColumns":
        return cls(table, [_respell(rule, table) for rule in constraints or ()])

    @property
    def sensitive(self) -> list[str]:
        parities = (rule for rule in self.constraints if isinstance(rule, Parity))
        return list(dict.fromkeys(name for rule in parities for name in rule.columns))

    @property
    def quantities(self) -> list[str]:
        summed = (rule.column for rule in self.constraints if isinstance(rule, SelectedQuantity))
        return list(dict.fromkeys(map(str, summed)))

    def read_sensitive(self, given: Sequence[str]) -> dict[str, RawColumn]:
        """The columns of `--sensitive` and of the rules. Bins and probabilities need numbers."""
        rules = [rule for rule in self.constraints if isinstance(rule, Parity)]
        cuts: dict[Any, Any] = {
            name: [] for rule in rules if rule.probabilities for name in rule.columns
        }
        for rule in (rule for rule in rules if rule.bins):
            cuts[rule.column] = [*cuts.get(rule.column, ()), *(rule.bins or ())]
        return {
            name: self.table.numbers(name, cuts[name])
            if name in cuts
            else self.table.categories(name)
            for name in dict.fromkeys([*given, *self.sensitive])
        }

    def read_quantities(self) -> dict[str, NDArray[np.float64]]:
        return {name: every_number(self.table, name) for name in self.quantities}


def by_file_name(table: Table, given: Any, purpose: str) -> Any:
    """A dict by column, with its keys as the file spells them."""
    if not isinstance(given, Mapping):
        return given
    return {table.find(str(name), purpose): value for name, value in given.items()}


def every_number(table: Table, name: str, rows: Any = True) -> NDArray[np.float64]:
    """A column that has a number in each of these rows."""
    values = table.numbers(name)
    if (gaps := np.isnan(values) & rows).any():
        raise ValueError(
            f"Column {shown(name)} has no number on {table.sheet.place(int(gaps.argmax()))}.\n"
            "It is summed, so give every row one, such as 0."
        )
    return values


def _respell(rule: Constraint, table: Table) -> Constraint:
    if isinstance(rule, ColumnBudget):
        return replace(rule, costs=by_file_name(table, rule.costs, str(rule)))
    if isinstance(rule, SelectedQuantity):
        return replace(rule, column=table.find(str(rule.column), str(rule)))
    assert isinstance(rule, Parity)
    names = [table.find(str(name), str(rule)) for name in rule.columns]
    reference = rule.reference
    if rule.probabilities and reference is not None:
        reference = table.find(str(reference), str(rule))
    elif isinstance(reference, str) and len(names) == 1 and not rule.bins:
        with suppress(ValueError):  # the fit says which groups there are
            reference = find_label(reference, table.categories(names[0]).categories, "reference")
    column = names if isinstance(rule.column, tuple) else names[0]
    return replace(rule, column=column, reference=reference)
