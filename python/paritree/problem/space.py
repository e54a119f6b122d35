"""Which trees are allowed, in terms of a table's columns."""

import math
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from paritree.checks import about, check_finite
from paritree.data import Column, Schema
from paritree.data.coded import is_number
from paritree.errors import Message, parameter
from paritree.problem.columns import find_column
from paritree.problem.constraints import ColumnBudget
from paritree.problem.sets import CategorySets, listed_sets

if TYPE_CHECKING:
    from paritree.problem.rules import Rules


@dataclass(frozen=True)
class TreeSpace:
    """The limits on a tree's shape, with the columns by position."""

    min_leaf_rows: int
    monotone: dict[int, int]  # 1 or -1
    thresholds: dict[int, float | list[float]]  # a step, or the only values
    budgets: list[tuple[ColumnBudget, list[float]]]  # with each column's cost
    set_columns: list[int]  # those whose sets are chosen from the rows
    listed_sets: dict[int, CategorySets]


def tree_space(schema: Schema, n_rows: int, rules: "Rules") -> TreeSpace:
    least = rules.min_samples_leaf
    allowed = _by_position(rules.thresholds or {}, schema, "thresholds")
    sets = {at: given for at, given in allowed.items() if _lists_sets(schema.columns[at], given)}
    return TreeSpace(
        math.ceil(least * n_rows) if least < 1 else int(least),
        _directions(rules.monotonic_cst, schema),
        {at: _grid(schema.columns[at], given) for at, given in allowed.items() if at not in sets},
        [(budget, _column_costs(budget, schema)) for budget in rules.listed(ColumnBudget)],
        [at for at in _set_columns(rules.category_sets, schema) if at not in sets],
        {at: listed_sets(schema.columns[at], given) for at, given in sets.items()},
    )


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


def checked_thresholds(given: Any) -> dict[Any, Any] | None:
    """The same, with each set of categories as a list, which can be saved."""
    if given is None:
        return None
    if not isinstance(given, Mapping):
        words = f"is {given!r}. Give a dict from column to a step, or to a list of thresholds."
        raise TypeError(about("thresholds", words))
    return {column: _checked_tests(column, allowed) for column, allowed in given.items()}


def _checked_tests(column: Any, allowed: Any) -> Any:
    values = list(allowed) if _is_list(allowed) else [allowed]
    if any(map(_is_list, values)) or (values and all(isinstance(v, str) for v in values)):
        if not all(map(_is_list, values)):
            words = (
                f"gives {next(v for v in values if not _is_list(v))!r} for {column!r}. List "
                "numbers, or sets of categories, each a list of its own: [['a', 'b'], ['c']]."
            )
            raise TypeError(about("thresholds", words))
        if not all(map(len, values)):
            words = f"gives an empty set for {column!r}. Put a category in it, or leave it out."
            raise ValueError(about("thresholds", words))
        return [sorted(v, key=str) if isinstance(v, Set) else list(v) for v in values]
    for value in values:
        check_finite(Message("Each of the {thresholds} of {!r}", column), value)
    if not _is_list(allowed) and allowed <= 0:
        words = f"gives the step {allowed} for {column!r}. Use one above 0, or a list."
        raise ValueError(about("thresholds", words))
    return allowed


def check_category_sets(given: Any) -> None:
    if not (isinstance(given, bool | np.bool_ | str | None) or _is_list(given)):
        raise TypeError(about("category_sets", f"is {given!r}. Give True, False or some columns."))


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and hasattr(value, "__len__") and not isinstance(value, str)


def _by_position(given: Mapping[Any, Any], schema: Schema, rule: object) -> dict[int, Any]:
    found = {find_column(column, schema.names, rule): value for column, value in given.items()}
    if len(found) < len(given):
        raise ValueError(about(str(rule), "names a column twice. Keep one of the two."))
    return found


def named_directions(given: Any, schema: Schema) -> dict[int, int]:
    """The direction of each column that `monotonic_cst` gives one, by position."""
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
    return {position: int(direction) for position, direction in found.items() if direction}


def _directions(given: Any, schema: Schema) -> dict[int, int]:
    directions = named_directions(given, schema)
    for column in (schema.columns[position] for position in directions):
        if column.kind == "category":
            words = (
                f"names {column.name!r}, which is categorical, so its values have no order. "
                "Code them as numbers, or leave it out."
            )
            raise ValueError(about("monotonic_cst", words))
    return directions


def _lists_sets(column: Column, allowed: Any) -> bool:
    has_sets = _is_list(allowed) and any(map(_is_list, allowed))
    if has_sets and column.kind != "category":
        raise _not_categorical("thresholds", column)
    return has_sets or (column.kind == "category" and _is_list(allowed) and not len(allowed))


def _set_columns(given: Any, schema: Schema) -> list[int]:
    if given is None or isinstance(given, bool | np.bool_):
        return [at for at, column in enumerate(schema.columns) if given and column.categories]
    names = [given] if isinstance(given, str) else given
    found = sorted({find_column(name, schema.names, "category_sets") for name in names})
    for column in (schema.columns[position] for position in found):
        if column.kind != "category":
            raise _not_categorical("category_sets", column)
    return found


def _not_categorical(name: str, column: Column) -> ValueError:
    words = (
        "{} asks for sets of categories in {!r}, which is {}, and so is cut at a threshold. Name "
        "it in {categorical_features}, or leave it out."
    )
    kind = "ordered" if column.order or column.kind == "datetime" else "numeric"
    return ValueError(Message(words, parameter(name), column.name, kind))


def _grid(column: Column, allowed: Any) -> float | list[float]:
    if column.kind == "category":
        words = (
            f"names {column.name!r}, which holds categories. List the sets of them that a split "
            f"may test, such as [{list(column.categories[:2])}], or convert it to plain numbers."
        )
        raise ValueError(about("thresholds", words))
    if column.kind != "number" or column.order:
        holds = {"datetime": "dates", "integer": "integers past 2**53"}
        words = (
            f"names {column.name!r}, which holds {holds.get(column.kind, 'ordered categories')}. "
            "Convert it to plain numbers, or leave it out."
        )
        raise ValueError(about("thresholds", words))
    return sorted(set(map(float, allowed))) if _is_list(allowed) else float(allowed)


def _column_costs(budget: ColumnBudget, schema: Schema) -> list[float]:
    if budget.costs is None:
        return [1.0] * len(schema.columns)
    costs = _by_position(budget.costs, schema, budget)
    return [float(costs.get(position, 0)) for position in range(len(schema.columns))]
