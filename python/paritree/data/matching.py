"""Reading new rows as a schema's own were read."""

import math
from bisect import bisect_left
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.data.bands import Band, read_band
from paritree.data.coded import Category, Coded, RawColumn, factorize, reading_of, to_category
from paritree.data.encoding import KIND_WORDS, Encoded, tidy, to_floats, to_ranks, value_kind
from paritree.data.frames import Frame, read_frame
from paritree.data.numerals import plain_number
from paritree.data.schema import Column, Schema
from paritree.data.single import as_written
from paritree.data.spelling import numeral, value_key
from paritree.errors import ParitreeWarning, list_some, warn


def encode_like(schema: Schema, table: Any, used: Collection[int] | None = None) -> Encoded:
    """Encode new rows as at fit. An unseen category gets the code -1.

    Columns outside `used` are not read, need not be there, and hold zeros.
    """
    frame = read_frame(table)
    no_codes, no_numbers = np.zeros(frame.n_rows, np.int32), np.zeros(frame.n_rows)
    columns: list[NDArray[Any]] = [
        no_codes if column.kind == "category" else no_numbers for column in schema.columns
    ]
    levels = {}
    used = range(len(columns)) if used is None else used
    for index, source in sources_of(schema, frame, used).items():
        column, raw = schema.columns[index], frame.column(source)
        if column.order or column.kind == "category":
            codes = _to_codes(raw, column)
            columns[index] = np.where(codes < 0, np.nan, codes) if column.order else codes
        elif column.kind == "number":
            columns[index] = _to_numbers(raw, column)
        else:
            ranks, levels[index] = to_ranks(_of_same_kind(raw, column), column.name)
            gaps = [rank for rank, level in enumerate(levels[index]) if level in column.gap_codes]
            columns[index] = np.where(np.isin(ranks, gaps), np.nan, ranks) if gaps else ranks
        if column.kind != "category" and not column.order and np.isnan(columns[index][:1]).all():
            _warn_if_unknown(column, raw, np.isnan(columns[index]).all(), [])
    return Encoded(schema, columns, levels, frame.n_rows)


def meaning(column: Column, value: Any) -> Category:
    """The category that a value is read as, None for a gap, or else the value itself."""
    category = to_category(value)
    if category in column.meanings:
        return column.meanings[category]
    if column.folded_meanings and (key := value_key(category)) in column.folded_meanings:
        return column.folded_meanings[key]
    return _place(column, category) if column.order and column.bands else category


def _place(column: Column, category: Category) -> Category:
    """The known band that holds a new band or number, or else the next above it."""
    number = plain_number(category)
    new = read_band(str(category)) if number is None else Band(number, number)
    known = list(column.bands.values())
    if new is None or math.isnan(new.low) or len({band.unit for band in (new, *known)} - {""}) > 1:
        return category
    for text, band in reversed(column.bands.items()):
        if band.low <= new.low and new.high <= band.high:
            return text
    if any(band.low < new.high and new.low < band.high for band in known):
        raise ValueError(
            f"Column {column.name!r} holds {category!r}, which cuts across the bands that it had "
            f"at fit: {list_some(column.order)}. Use the same edges."
        )
    return column.order[min(bisect_left(known, new), len(known) - 1)]


def sources_of(schema: Schema, frame: Frame, used: Collection[int]) -> dict[int, int]:
    """Each used column's place in the frame."""
    if not (frame.named and schema.goes_by_name(frame.names, (schema.names[at] for at in used))):
        if len(frame.names) != len(schema.names):
            raise ValueError(
                f"X has {len(frame.names)} features, but FairTreeClassifier is expecting "
                f"{len(schema.names)} features as input: {list_some(schema.names)}. "
                "Pass the columns that were given to fit."
            )
        return {index: index for index in used}
    position = {name: index for index, name in enumerate(frame.names)}
    if lacking := [schema.names[index] for index in used if schema.names[index] not in position]:
        extra = [name for name in frame.names if name not in schema.names]
        instead = f" It has {list_some(extra)} instead." if extra else ""
        raise ValueError(
            f"X lacks {list_some(lacking)}, which the tree uses.{instead} "
            "Pass those columns under the names that they had at fit."
        )
    return {index: position[schema.names[index]] for index in used}


def _to_numbers(raw: RawColumn, column: Column) -> NDArray[np.float64]:
    values = to_floats(_of_same_kind(raw, column), column.name)
    if codes := [code for code in column.gap_codes if isinstance(code, int | float)]:
        stored = not isinstance(raw, Coded) and raw.dtype == np.float32
        with np.errstate(over="ignore"):
            rounded = np.array(codes, np.float32 if stored or column.single else np.float64)
        values = np.where(np.isin(values, [*codes, *rounded.tolist()]), np.nan, values)
    return as_written(values) if column.single else values


def _of_same_kind(raw: RawColumn, column: Column) -> RawColumn:
    """The column with its text read, if all its values are then of the kind that it had."""
    wanted, stray = "datetime" if column.kind == "datetime" else "number", None
    if isinstance(raw := tidy(raw), Coded):
        if column.folds or column.spellings or column.gap_codes:
            values = [_read(column, v) if isinstance(v, str) else v for v in raw.categories]
            raw = factorize(Coded(raw.codes, values))
        strays = (v for v in raw.categories if value_kind(v) != wanted)
        stray = next((value for value in strays if not isinstance(value, bool | np.bool_)), None)
    elif (raw.dtype.kind == "M") != (wanted == "datetime"):
        stray = next(iter(raw[raw == raw]), None)
    if stray is not None:
        raise ValueError(
            f"Column {column.name!r} held {KIND_WORDS[wanted]} at fit, but now holds "
            f"{to_category(stray)!r}. Convert the column, with None or NaN for gaps."
        )
    return raw


def _read(column: Column, text: str) -> Any:
    """A text among numbers or dates as its value, as None for a gap, or else as itself."""
    if (meant := meaning(column, text)) != text or not (column.folds or column.spellings):
        return meant
    if column.kind == "datetime":
        with suppress(ValueError):
            return datetime.fromisoformat(text.strip())
    if (number := plain_number(text)) is not None:
        return numeral(text) or number if column.kind == "integer" else number
    band = read_band(text) if column.spellings else None
    return text if band is None else band.value


def _to_codes(raw: RawColumn, column: Column) -> NDArray[np.int32]:
    """A category outside a declared order has no position, so it counts as a gap."""
    coded = factorize(raw)
    found = [meaning(column, value) for value in coded.categories]
    present = [value for value in found if value is not None]
    known = [category for category in column.code_of if category is not None]
    # Text where there were numbers, or the reverse, would send every row the "not equal" way.
    if present and known and _types(present).isdisjoint(_types(known)):
        raise ValueError(
            f"Column {column.name!r} held categories such as {known[0]!r} at fit, but now holds "
            f"{present[0]!r}. Convert the column to the type that it had."
        )
    new = {*map(to_category, coded.categories)} - column.code_of.keys()
    numbers = {str(value) for value in new if type(value) is int}
    for code in known if numbers else ():
        if isinstance(code, str) and code.startswith("0") and code.lstrip("0") in numbers:
            raise ValueError(
                f"Column {column.name!r} held codes such as {code!r} at fit, but now holds "
                "numbers, which have lost their leading zeros. Read the column as text."
            )
    _warn_if_unknown(column, raw, column.code_of.keys().isdisjoint(present), present)
    table = [column.code_of.get(category, -1) for category in found]
    return coded.lookup(table, column.code_of.get(None, -1), np.int32)


def _types(values: list[Any]) -> set[bool]:
    return {isinstance(value, str) for value in values}


def _warn_if_unknown(column: Column, raw: RawColumn, none_known: Any, unseen: list[Any]) -> None:
    """The reader of a file has said so already. One row may well have a gap."""
    is_odd = unseen or (len(raw) > 1 and not column.has_missing)
    if none_known and is_odd and "folds" not in reading_of(raw):
        found = f"{list_some(unseen, 3)}, unseen or rare at fit" if unseen else "gaps"
        warn(
            f"The tree knows no value in column {column.name!r}, which holds only {found}, so "
            "all these rows take one branch. Check that it is written as it was at fit.",
            ParitreeWarning,
        )
