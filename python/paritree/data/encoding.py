"""Turning a table into the engine's columns, at fit and again for new rows."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.data.coded import Coded, RawColumn, category_order, factorize, is_number, to_category
from paritree.data.frames import Frame, read_frame
from paritree.data.schema import Column, Kind, Schema
from paritree.data.times import (
    is_duration,
    is_time,
    times_to_nanoseconds,
    to_nanoseconds,
    to_seconds,
)
from paritree.errors import Message, ParitreeWarning, list_some, suggest, warn

FLOAT_EXACT = 2**53
"""A float64 holds every integer below this."""

_KIND_WORDS = {"number": "numbers", "integer": "numbers", "datetime": "dates", "category": "text"}
_NUMERAL = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")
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
    values: NDArray[Any]
    for index, name in enumerate(frame.names):
        if index and name.startswith(_SAVED_INDEX):
            continue
        raw = frame.column(index) if rows is None else frame.column(index)[rows]
        if index not in forced and isinstance(raw, Coded) and raw.ordered:
            column, values = _learn_order(raw, name)
        elif index in forced or (kind := _infer_kind(raw := _tidy(raw), name)) == "category":
            column, values = _learn_categories(_tidy(raw) if index in forced else raw, name)
            if index not in forced and not isinstance(frame.sources[index], Coded):
                _warn_of_numerals(column)
        else:
            if kind == "number":
                values = _to_floats(raw, name)
            else:
                values, levels[len(columns)] = _to_ranks(raw, name)
            column = Column(name, kind, (), bool(np.isnan(values).any()), unit=_unit_of(raw))
        described.append(column)
        columns.append(values)
    return Encoded(Schema(tuple(described), frame.named), columns, levels, len(columns[0]))


def encode_like(schema: Schema, table: Any, used: Collection[int] | None = None) -> Encoded:
    """Encode new rows as at fit. An unseen category gets the code -1.

    Categorical columns outside `used` are not read, and hold arbitrary codes.
    """
    frame = read_frame(table)
    unread = np.zeros(frame.n_rows, dtype=np.int32)
    columns, levels = [], {}
    values: NDArray[Any]
    for index, source in enumerate(_match_columns(schema, frame)):
        column = schema.columns[index]
        if column.order:
            values = _to_positions(frame.column(source), column)
        elif column.kind != "category":
            raw = _tidy(frame.column(source))
            _check_same_kind(raw, column)
            if column.kind == "number":
                values = _to_floats(raw, column.name)
            else:
                values, levels[index] = _to_ranks(raw, column.name)
        elif used is None or index in used:
            values = _to_known_codes(frame.column(source), column)
        else:
            values = unread
        columns.append(values)
    return Encoded(schema, columns, levels, frame.n_rows)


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


def _match_columns(schema: Schema, frame: Frame) -> Iterable[int]:
    """Where each of the schema's columns lies in the frame: by name if both have names."""
    if not (schema.named and frame.named):
        if len(frame.names) != len(schema.names):
            raise ValueError(
                f"X has {len(frame.names)} features, but FairTreeClassifier is expecting "
                f"{len(schema.names)} features as input: {list_some(schema.names)}. "
                "Pass the columns that were given to fit."
            )
        return range(len(schema.names))
    position = {name: index for index, name in enumerate(frame.names)}
    known = set(schema.names)
    lacking = [name for name in schema.names if name not in position]
    extra = [
        name for name in frame.names if name not in known and not name.startswith(_SAVED_INDEX)
    ]
    if lacking:
        instead = f" It has {list_some(extra)} instead." if extra else ""
        raise ValueError(
            f"X lacks {list_some(lacking)}, which it had at fit.{instead} "
            "Pass the same columns under the same names."
        )
    if extra:
        raise ValueError(f"X has {list_some(extra)}, which it did not have at fit. Drop them.")
    return [position[name] for name in schema.names]


def _tidy(raw: RawColumn) -> RawColumn:
    return factorize(raw) if isinstance(raw, Coded) else raw


def _value_kind(value: Any) -> Kind:
    if is_number(value) or is_duration(value):
        return "number"
    return "datetime" if is_time(value) or hasattr(value, "start_time") else "category"


def _unit_of(raw: RawColumn) -> str:
    if not isinstance(raw, Coded):
        return "s" if raw.dtype.kind == "m" else str(dict(raw.dtype.metadata or ()).get("unit", ""))
    first = raw.categories[0]
    return "s" if is_duration(first) else "UTC" if getattr(first, "tzinfo", None) else ""


def _warn_of_numerals(column: Column) -> None:
    found = column.categories[: -1 if column.has_missing else None]
    if len(found) > 5 and all(type(text) is str and _NUMERAL.fullmatch(text) for text in found):
        warn(
            f"Column {column.name!r} holds numbers as text, so it is split as categories. "
            "Convert it to numbers, or name it in categorical_features.",
            ParitreeWarning,
        )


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
    kinds = [_value_kind(value) for value in raw.categories]
    if len(set(kinds)) > 1:
        rows = np.bincount(raw.codes[raw.codes >= 0])
        usual = max(sorted(set(kinds)), key=lambda kind: rows[np.array(kinds) == kind].sum())
        stray = next(code for code, kind in enumerate(kinds) if kind != usual)
        raise ValueError(
            Message(
                "Column {!r} holds {}, but row {} is {!r}. Correct it or make it a gap (None or "
                "NaN), or name the column in {categorical_features}.",
                *(name, _KIND_WORDS[usual], raw.first_row(stray), raw.categories[stray]),
            )
        )
    whole = (v for v in raw.categories if is_number(v) and not isinstance(v, float | np.floating))
    if any(not -FLOAT_EXACT < value < FLOAT_EXACT for value in whole):
        return "integer"
    return kinds[0]


def _check_same_kind(raw: RawColumn, column: Column) -> None:
    wanted = "datetime" if column.kind == "datetime" else "number"
    if isinstance(raw, Coded):
        strays = (v for v in raw.categories if _value_kind(v) != wanted and type(v) is not bool)
        stray = next(strays, None)
    elif (raw.dtype.kind == "M") != (wanted == "datetime"):
        stray = next(iter(raw[raw == raw]), None)
    else:
        return
    if stray is not None:
        raise ValueError(
            f"Column {column.name!r} held {_KIND_WORDS[wanted]} at fit, but now holds "
            f"{to_category(stray)!r}. Convert the column, with None or NaN for gaps."
        )


def _to_floats(raw: RawColumn, name: str) -> NDArray[np.float64]:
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


def _to_ranks(raw: RawColumn, name: str) -> tuple[NDArray[np.float64], list[Any]]:
    if isinstance(raw, Coded):
        exact = [
            to_category(v) if _value_kind(v) != "datetime" else to_nanoseconds(v)
            for v in raw.categories
        ]
        if any(isinstance(value, str) for value in exact):  # an infinity
            _to_floats(raw, name)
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
    column = Column(name, "category", tuple(categories), has_missing)
    if categories == found:
        return column, coded.codes.astype(np.int32, copy=False)
    table = [column.code_of[category] for category in found]
    return column, coded.lookup(table, len(categories) - 1, np.int32)


def _learn_order(raw: Coded, name: str) -> tuple[Column, NDArray[np.float64]]:
    """Numbers that are declared in their own order stay numbers."""
    order: list[Any] = list(dict.fromkeys(to_category(v) for v in raw.categories if v is not None))
    plain = all(is_number(value) and abs(value) < FLOAT_EXACT for value in order)
    column = Column(name, "number", order=() if plain and order == sorted(order) else tuple(order))
    values = _to_positions(raw, column) if column.order else _to_floats(_tidy(raw), name)
    return replace(column, has_missing=bool(np.isnan(values).any())), values


def _to_positions(raw: RawColumn, column: Column) -> NDArray[np.float64]:
    """A category outside the declared order has no position, so it counts as a gap."""
    codes = _to_known_codes(raw, column)
    return np.where(codes < 0, np.nan, codes)


def _to_known_codes(raw: RawColumn, column: Column) -> NDArray[np.int32]:
    coded = factorize(raw)
    found = [to_category(value) for value in coded.categories]
    known = [category for category in column.code_of if category is not None]
    # Text where there were numbers, or the reverse, would send every row the "not equal" way.
    if (
        found
        and known
        and {isinstance(c, str) for c in found}.isdisjoint(isinstance(c, str) for c in known)
    ):
        raise ValueError(
            f"Column {column.name!r} held categories such as {known[0]!r} at fit, but now holds "
            f"{found[0]!r}. Convert the column to the type that it had."
        )
    table = [column.code_of.get(category, -1) for category in found]
    return coded.lookup(table, column.code_of.get(None, -1), np.int32)
