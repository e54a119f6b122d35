"""Which trees are allowed, in terms of a table's columns."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from paritree.checks import about, check_finite
from paritree.data import Schema
from paritree.data.coded import is_number
from paritree.errors import Message
from paritree.problem.columns import find_column
from paritree.problem.constraints import ColumnBudget


@dataclass(frozen=True)
class TreeSpace:
    """The limits on a tree's shape, with the columns by position."""

    min_leaf_rows: int
    monotone: dict[int, int]  # 1 or -1
    thresholds: dict[int, float | list[float]]  # a step, or the only values
    budgets: list[tuple[ColumnBudget, list[float]]]  # with each column's cost


def tree_space(
    schema: Schema,
    n_rows: int,
    min_samples_leaf: float,
    monotonic_cst: Any,
    thresholds: Mapping[Any, Any] | None,
    budgets: Sequence[ColumnBudget],
) -> TreeSpace:
    least = math.ceil(min_samples_leaf * n_rows) if min_samples_leaf < 1 else int(min_samples_leaf)
    costs = [(budget, _column_costs(budget, schema)) for budget in budgets]
    return TreeSpace(least, _directions(monotonic_cst, schema), _grids(thresholds, schema), costs)


def check_monotonic(given: Any) -> None:
    if given is None:
        return
    if not _is_list(given) or isinstance(given, set | frozenset):
        words = f"is {given!r}. Give a dict by column, or a list by position, of 1, 0 and -1."
        raise TypeError(about("monotonic_cst", words))
    for column, direction in given.items() if isinstance(given, Mapping) else enumerate(given):
        if not is_number(direction) or direction not in (-1, 0, 1):
            words = f"gives {direction!r} for the column {column!r}. Use 1, 0 or -1."
            raise ValueError(about("monotonic_cst", words))


def check_thresholds(given: Any) -> None:
    if given is not None and not isinstance(given, Mapping):
        words = f"is {given!r}. Give a dict from column to a step, or to a list of thresholds."
        raise TypeError(about("thresholds", words))
    for column, allowed in (given or {}).items():
        name = Message("Each of the {thresholds} of {!r}", column)
        for value in allowed if _is_list(allowed) else [allowed]:
            check_finite(name, value)
        if not _is_list(allowed) and allowed <= 0:
            words = f"gives the step {allowed} for {column!r}. Use one above 0, or a list."
            raise ValueError(about("thresholds", words))


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and hasattr(value, "__len__") and not isinstance(value, str)


def _by_position(given: Mapping[Any, Any], schema: Schema, rule: object) -> dict[int, Any]:
    found = {find_column(column, schema.names, rule): value for column, value in given.items()}
    if len(found) < len(given):
        raise ValueError(about(str(rule), "names a column twice. Keep one of the two."))
    return found


def _directions(given: Any, schema: Schema) -> dict[int, int]:
    if given is None:
        return {}
    if isinstance(given, Mapping):
        found = _by_position(given, schema, "monotonic_cst")
    elif len(found := dict(enumerate(given))) != len(schema.columns):
        words = (
            f"has {len(found)} entries, but X has {len(schema.columns)} columns. Give one for "
            "each, or a dict by column."
        )
        raise ValueError(about("monotonic_cst", words))
    directions = {position: int(direction) for position, direction in found.items() if direction}
    for column in (schema.columns[position] for position in directions):
        if column.kind == "category":
            words = (
                f"names {column.name!r}, which is categorical, so its values have no order. "
                "Code them as numbers, or leave it out."
            )
            raise ValueError(about("monotonic_cst", words))
    return directions


def _grids(given: Mapping[Any, Any] | None, schema: Schema) -> dict[int, float | list[float]]:
    found = _by_position(given or {}, schema, "thresholds")
    for column in (schema.columns[position] for position in found):
        if column.kind != "number" or column.order:
            holds = {
                "datetime": "dates",
                "integer": "integers past 2**53",
            }
            words = (
                f"names {column.name!r}, which holds {holds.get(column.kind, 'categories')}. "
                "Convert it to plain numbers, or leave it out."
            )
            raise ValueError(about("thresholds", words))
    return {
        position: sorted(set(map(float, allowed))) if _is_list(allowed) else float(allowed)
        for position, allowed in found.items()
    }


def _column_costs(budget: ColumnBudget, schema: Schema) -> list[float]:
    if budget.costs is None:
        return [1.0] * len(schema.columns)
    costs = _by_position(budget.costs, schema, budget)
    return [float(costs.get(position, 0)) for position in range(len(schema.columns))]
