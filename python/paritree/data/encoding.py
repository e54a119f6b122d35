"""Turning a training table into the engine's columns, and a schema that says how."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.data.coded import (
    Coded,
    RawColumn,
    category_order,
    factorize,
    frequent_codes,
    is_number,
    reading_of,
    to_category,
)
from paritree.data.frames import read_frame
from paritree.data.numerals import order_bands, warn_of_numerals
from paritree.data.schema import Column, Kind, Schema
from paritree.data.single import as_written
from paritree.data.spelling import value_key
from paritree.data.times import (
    is_duration,
    is_time,
    times_to_nanoseconds,
    to_nanoseconds,
    to_seconds,
)
from paritree.errors import Message, suggest

FLOAT_EXACT = 2**53
"""A float64 holds every integer below this."""

KIND_WORDS = {"number": "numbers", "integer": "numbers", "datetime": "dates", "category": "text"}
_COMMON_ROWS = 5
_SAVED_INDEX = "__index_level_"  # as Arrow names the index of a pandas frame


@dataclass(frozen=True, eq=False)
class Encoded:
    """A table as the engine takes it: float64 with NaN for gaps, or int32 category codes.

    An "integer" or "datetime" column does not fit a float64, so it holds each row's rank among
    `levels[column]`, its distinct values in ascending order.
    """

    schema: Schema
    columns: list[NDArray[Any]]
    levels: dict[int, list[Any]]
    n_rows: int


def encode_training(
    table: Any, categorical: Any = None, rows: NDArray[np.bool_] | None = None
) -> Encoded:
    """Work out each column's kind and encode it. `rows` marks the rows to keep."""
    frame = read_frame(table)
    if frame.n_rows == 0:
        raise ValueError("X is empty: it has no rows. Check how the table was read or filtered.")
    if not frame.names:
        raise ValueError(
            f"X has 0 feature(s) (shape=({frame.n_rows}, 0)) while a minimum of 1 is required. "
            "Pass the columns that the tree may split on."
        )
    forced = chosen_columns(categorical, frame.names)
    described, levels = [], {}
    columns: list[NDArray[Any]] = []
    for index, name in enumerate(frame.names):
        if index and name.startswith(_SAVED_INDEX):
            continue
        raw = frame.column(index) if rows is None else frame.column(index)[rows]
        column, values, exact = _learn(raw, name, forced=index in forced)
        if exact is not None:
            levels[len(columns)] = exact
        described.append(column)
        columns.append(values)
    return Encoded(Schema(tuple(described), frame.named), columns, levels, len(columns[0]))


def with_ordered_booleans(encoded: Encoded, positions: Iterable[int]) -> Encoded:
    """The table with False below True in those of the columns that hold booleans."""
    described, columns = list(encoded.schema.columns), list(encoded.columns)
    for at in positions:
        column = described[at]
        if {*map(type, column.categories)} - {type(None)} == {bool}:
            columns[at] = np.array(column.categories, np.float64).take(columns[at])
            described[at] = replace(column, kind="number", categories=(), order=(False, True))
    return replace(encoded, schema=Schema(tuple(described), encoded.schema.named), columns=columns)


def chosen_columns(chosen: Any, names: tuple[str, ...]) -> set[int]:
    """The positions meant by a list of names, a list of positions or a mask."""
    if chosen is None:
        return set()
    items = (
        list(chosen) if isinstance(chosen, Iterable) and not isinstance(chosen, str) else [chosen]
    )
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        if len(items) != len(names):
            raise ValueError(
                f"categorical_features is a mask of length {len(items)}, but X has {len(names)} "
                "columns. Give one entry for each column, or the columns' names."
            )
        return {index for index, flag in enumerate(items) if flag}
    positions = set()
    for item in items:
        if isinstance(item, int | np.integer) and -len(names) <= item < len(names):
            positions.add(int(item) % len(names))
        elif isinstance(item, str) and item in names:
            positions.add(names.index(item))
        else:
            raise ValueError(
                f"categorical_features names {item!r}, which is not a column of X. "
                + suggest(item, names)
            )
    return positions


def _learn(
    raw: RawColumn, name: str, *, forced: bool
) -> tuple[Column, NDArray[Any], list[Any] | None]:
    """A column, its values, and its levels if it has any."""
    values: NDArray[Any]
    reading, levels = dict(reading_of(raw)), None
    is_typed = forced or "folds" in reading  # by the caller, or by the reader of a file
    if forced or not (isinstance(raw, Coded) and raw.ordered):
        raw = tidy(raw)
    if isinstance(raw, Coded) and not raw.ordered and not is_typed:
        raw = order_bands(raw)
        reading |= reading_of(raw)
    if isinstance(raw, Coded) and raw.ordered:
        column, values = _learn_order(raw, name)
    elif forced or (kind := _infer_kind(raw, name)) == "category":
        column, values = _learn_categories(raw, name)
        reading.pop("unit", None)
        if not is_typed and isinstance(raw, Coded):
            warn_of_numerals(name, raw.categories)
    else:
        single = not isinstance(raw, Coded) and raw.dtype == np.float32
        if kind == "number":
            values = as_written(to_floats(raw, name)) if single else to_floats(raw, name)
        else:
            values, levels = to_ranks(raw, name)
        column = Column(name, kind, (), bool(np.isnan(values).any()), (), _unit_of(raw))
        reading["single"] = single
    return replace(column, **reading), values, levels


def tidy(raw: RawColumn) -> RawColumn:
    return factorize(raw) if isinstance(raw, Coded) else raw


def value_kind(value: Any) -> Kind:
    if is_number(value) or is_duration(value):
        return "number"
    return "datetime" if is_time(value) or hasattr(value, "start_time") else "category"


def _unit_of(raw: RawColumn) -> str:
    if not isinstance(raw, Coded):
        return "s" if raw.dtype.kind == "m" else ""
    first = raw.categories[0]
    return "s" if is_duration(first) else "UTC" if getattr(first, "tzinfo", None) else ""


def _infer_kind(raw: RawColumn, name: str) -> Kind:
    if not isinstance(raw, Coded):
        if raw.dtype.kind in "iu":
            wide = raw.itemsize == 8 and max(-int(raw.min()), int(raw.max())) >= FLOAT_EXACT
            return "integer" if wide else "number"
        # A column that is all gaps shows no kind, and as a category it accepts any later.
        if raw.dtype.kind == "b" or (raw[0] != raw[0] and (raw != raw).all()):
            return "category"
        return "datetime" if raw.dtype.kind == "M" else "number"
    if raw.categorical or not raw.categories:
        return "category"
    kinds = [value_kind(value) for value in raw.categories]
    if "number" in kinds:  # as where a flag's gaps were filled with 0
        flags = (isinstance(value, bool | np.bool_) for value in raw.categories)
        kinds = ["number" if is_flag else kind for is_flag, kind in zip(flags, kinds, strict=True)]
    if len(set(kinds)) > 1:
        rows = np.bincount(raw.codes[raw.codes >= 0])
        usual = max(sorted(set(kinds)), key=lambda kind: rows[np.array(kinds) == kind].sum())
        stray = next(code for code, kind in enumerate(kinds) if kind != usual)
        raise ValueError(
            Message(
                "Column {!r} holds {}, but row {} is {!r}. Correct it or make it a gap (None or "
                "NaN), or name the column in {categorical_features}.",
                *(name, KIND_WORDS[usual], raw.first_row(stray), raw.categories[stray]),
            )
        )
    whole = (v for v in raw.categories if is_number(v) and not isinstance(v, float | np.floating))
    if any(not -FLOAT_EXACT < value < FLOAT_EXACT for value in whole):
        return "integer"
    return kinds[0]


def to_floats(raw: RawColumn, name: str) -> NDArray[np.float64]:
    if isinstance(raw, Coded):
        values = raw.lookup([to_float(value) for value in raw.categories], np.nan, np.float64)
    elif raw.dtype.kind == "M":  # it passed the check of its kind, so it is all gaps
        return np.full(len(raw), np.nan)
    elif raw.dtype.kind == "m":
        values = raw / np.timedelta64(1, "s")
    else:
        values = np.ascontiguousarray(raw, dtype=np.float64)
        if raw.dtype.kind != "f":
            return values
    refuse_infinite(values, name)
    return values


def to_float(value: Any) -> float:
    try:
        return to_seconds(value) if is_duration(value) else float(value)
    except OverflowError:
        return np.inf


def refuse_infinite(values: NDArray[Any], name: str) -> None:
    infinite = np.isinf(values)
    if infinite.any():
        row = int(infinite.argmax())
        raise ValueError(
            f"Column {name!r} holds an infinite value ({values[row]}) in row {row}. "
            "Replace it with a finite number, or with NaN to treat it as missing."
        )


def to_ranks(raw: RawColumn, name: str) -> tuple[NDArray[np.float64], list[Any]]:
    if isinstance(raw, Coded):
        exact = [
            to_category(v) if value_kind(v) != "datetime" else to_nanoseconds(v)
            for v in raw.categories
        ]
        if any(isinstance(value, str) for value in exact):  # an infinity
            to_floats(raw, name)
        coded = factorize(Coded(raw.codes, exact))
        levels = list(coded.categories)
    else:
        if raw.dtype.kind == "f":
            refuse_infinite(raw, name)
        coded = factorize(raw)
        levels = list(coded.categories)
        if raw.dtype.kind == "M":
            levels = times_to_nanoseconds(np.array(levels, dtype=raw.dtype))
    return np.where(coded.codes < 0, np.nan, coded.codes), levels


def _learn_categories(raw: RawColumn, name: str) -> tuple[Column, NDArray[np.int32]]:
    coded = raw if isinstance(raw, Coded) else factorize(raw)
    found = [to_category(value) for value in coded.categories]
    has_missing = bool(coded.codes.min() < 0)
    categories = sorted({*found, *([None] if has_missing else [])}, key=category_order)
    if categories == found:
        codes = coded.codes.astype(np.int32, copy=False)
    else:
        code_of = {category: code for code, category in enumerate(categories)}
        codes = coded.lookup([code_of[value] for value in found], len(categories) - 1, np.int32)
    common = tuple(categories[at] for at in frequent_codes(codes, len(categories), _COMMON_ROWS))
    # A saved tree forgets its rare categories, and one of those must not then pass for another.
    exact = len({*map(value_key, found)}) < len({*found})
    return Column(name, "category", (*categories,), has_missing, exact=exact, common=common), codes


def _learn_order(raw: Coded, name: str) -> tuple[Column, NDArray[np.float64]]:
    """Numbers that are declared in their own order stay numbers."""
    found: list[Any] = [None if value is None else to_category(value) for value in raw.categories]
    order = [value for value in dict.fromkeys(found) if value is not None]
    if all(is_number(v) and abs(v) < FLOAT_EXACT for v in order) and order == sorted(order):
        order, values = [], to_floats(tidy(raw), name)
    else:
        position = {value: at for at, value in enumerate(order)}
        values = raw.lookup([position.get(value, np.nan) for value in found], np.nan, np.float64)
    return Column(name, "number", (), bool(np.isnan(values).any()), tuple(order)), values
