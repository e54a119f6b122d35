"""A stream's columns. Unlike a fitted table's schema, they go on learning kinds and categories."""

import datetime
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree import _stream
from paritree.data import Coded, Frame, factorize
from paritree.data.coded import RawColumn, is_missing, is_number, reading_of, to_category
from paritree.data.encoding import chosen_columns, to_float
from paritree.data.numerals import warn_of_numerals
from paritree.data.times import is_time, to_nanoseconds
from paritree.errors import Message, ParitreeWarning, list_some, warn
from paritree.limits import MAX_COLUMNS, check_limit
from paritree.stream.protected import Protected
from paritree.stream.reading import Reading, read_value, read_values

# In the order of the row reader's enumeration. Text is a category column that has held no
# numbers, so that a number in it is taken for a slip. A sensitive column is never read.
KINDS = ("empty", "number", "date", "text", "category", "sensitive")
_TELLING = 8  # so many values show that a column is misread


class BadRow(ValueError):
    """A batch is refused for one row's sake. The command line turns `row` into a line number."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(row, problem)
        self.row, self.problem = row, problem

    def __str__(self) -> str:
        return f"Row {self.row} of the batch: {self.problem}"


@dataclass(frozen=True)
class Values:
    """One column of a batch: `table[source]`, or `source` itself as numbers, or all gaps."""

    source: NDArray[Any] | None = None
    table: NDArray[Any] | None = None

    def after_gaps(self, count: int) -> "Values":
        if self.source is None:
            return self
        gaps = np.full(count, np.nan) if self.table is None else np.full(count, -1, np.int8)
        return Values(np.concatenate([gaps, self.source]), self.table)

    def part(self, rows: slice) -> Any:
        """In a form that the kernel reads; a view where the source has one."""
        if self.source is None:
            return None
        if self.table is not None and self.table.dtype == np.int32:
            if self.source.dtype != np.int8 or len(self.table) > 129:
                return _stream.recode(self.source[rows], self.table)
            by_byte = np.full(256, -1, np.int32)
            by_byte[: len(self.table)] = self.table
            return self.source[rows].view(np.uint8), by_byte
        if self.table is not None:
            return self.table.take(self.source[rows], mode="wrap")
        numbers = self.source[rows]
        if numbers.dtype != np.int64:
            numbers = numbers.astype(np.float64, copy=False)
        return numbers if numbers.flags.aligned else numbers.copy()


@dataclass(frozen=True)
class StreamColumn:
    name: str
    kind: str = "empty"
    codes: dict[Any, int] = field(default_factory=dict)  # never changed, only replaced

    @property
    def is_feature(self) -> bool:
        """Whether the kernel has had a value from it."""
        return bool(self.codes) or self.kind in ("number", "date")

    def read(self, raw: RawColumn, learning: bool, gaps: int = 0) -> tuple["StreamColumn", Values]:
        """The column as it is after these rows, and their values. The first `gaps` are not read."""
        if gaps:
            try:
                column, values = self.read(raw[gaps:], learning)
            except BadRow as error:
                raise BadRow(gaps + error.row, error.problem) from None
            return column, values.after_gaps(gaps)
        column = self
        if self.kind == "empty":
            if (kind := _first_kind(raw)) is None:
                return self, Values()
            column = replace(self, kind=kind)
        if column.kind in ("number", "date"):
            return column, column._quantities(raw)
        return column._categories(raw if isinstance(raw, Coded) else _code_array(raw), learning)

    def _quantities(self, raw: RawColumn) -> Values:
        if isinstance(raw, Coded):
            table = np.full(len(raw.categories) + 1, np.nan)
            for code, value in _present(raw):
                if (number := self.quantity(value)) is None:
                    raise self._stray(raw.first_row(code), value)
                table[code] = number
            self._check_range(table, raw)
            return Values(raw.codes, table)
        if (raw.dtype.kind == "M") != (self.kind == "date"):
            if not (present := raw == raw).any():
                return Values()
            raise self._stray(int(present.argmax()), raw[present.argmax()])
        if raw.dtype.kind in "mM":
            raw = _seconds(raw)
        if raw.dtype.kind == "f":
            self._check_range(raw)
        return Values(raw)

    def quantity(self, value: Any) -> float | None:
        """A value as the kernel's number, or None if it is of another kind."""
        if self.kind == "date":
            return to_nanoseconds(value) // 1000 / 1e6 if is_time(value) else None
        return to_float(value) if _is_quantity(value) or _is_boolean(value) else None

    def _check_range(self, numbers: NDArray[Any], coded: Coded | None = None) -> None:
        # fmax and fmin pass over NaN.
        low, high = np.fmin.reduce(numbers, initial=0), np.fmax.reduce(numbers, initial=0)
        if max(-float(low), float(high)) <= _stream.MAX_MAGNITUDE:
            return
        at = int((np.abs(numbers) > np.float64(_stream.MAX_MAGNITUDE)).argmax())
        what = "an infinite value" if np.isinf(numbers[at]) else "a number beyond 1e100"
        raise BadRow(
            at if coded is None else coded.first_row(at),
            f"column {self.name!r} holds {what} ({numbers[at]}). "
            "Replace it with a smaller number, or with a gap.",
        )

    def _categories(self, raw: Coded, learning: bool) -> tuple["StreamColumn", Values]:
        codes = self.codes
        table = np.full(len(raw.categories) + 1, -1, np.int32)
        for code, value in _present(raw):
            is_text = type(value) is str
            category = value if is_text else to_category(value)
            if not is_text and self.kind == "text" and not raw.categorical and is_number(category):
                raise self._stray(raw.first_row(code), value)
            if learning and category not in codes and len(codes) < _stream.MAX_CATEGORIES:
                if codes is self.codes:
                    codes = dict(codes)
                codes[category] = len(codes)
            table[code] = codes.get(category, _stream.MAX_CATEGORIES)
        is_typed = self.kind == "category" or "folds" in reading_of(raw)  # by the caller or a file
        is_telling = not is_typed and len(self.codes) < _TELLING <= len(codes)
        if is_telling and re.search(r"\d", "".join(map(str, codes))):
            warn_of_numerals(self.name, list(codes))
        is_unknown = not learning and np.isin(table, (-1, _stream.MAX_CATEGORIES)).all()
        if is_unknown and len(raw) >= _TELLING and len(codes) < _stream.MAX_CATEGORIES:
            warn(
                f"The stream knows no value that these rows have in column {self.name!r}. "
                f"Check that it is written as before: {list_some(codes, 3)}.",
                ParitreeWarning,
            )
        return self if codes is self.codes else replace(self, codes=codes), Values(raw.codes, table)

    def _stray(self, row: int, value: Any) -> BadRow:
        held = "text" if self.kind == "text" else f"{self.kind}s"
        return BadRow(
            row,
            Message(
                "column {} began with {}, but now holds {}. Correct it, make it a gap (None or "
                "NaN), or name the column in {categorical_features}.",
                repr(self.name),
                held,
                repr(to_category(value)),
            ),
        )


Column = StreamColumn  # as pickles name it


@dataclass(frozen=True)
class Columns:
    items: tuple[StreamColumn, ...] = ()
    named: bool = True
    reading: Reading | None = None  # if the command line has read its rows

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.items]

    @property
    def folds(self) -> bool:
        """Whether text is matched whatever its letter case and spacing."""
        return self.reading is not None and not self.reading.exact

    @cached_property
    def _as_read(self) -> dict[str, Any]:
        if self.reading is None:
            return {}
        describe = self.reading.describe
        return {
            c.name: describe(c.name, c.codes, "number" if c.kind == "number" else "category")
            for c in self.items
        }

    def __getstate__(self) -> dict[str, Any]:
        return vars(replace(self))  # without what is cached

    def read(
        self,
        frame: Frame,
        *,
        learning: bool,
        sparse: bool,
        categorical: Sequence[Any] | None = None,
        protected: Protected | None = None,
    ) -> tuple["Columns", list[Values]]:
        """The columns as they are after this batch, and its values.

        A `sparse` batch, as dicts make, may lack columns and bring new ones.
        """
        known = self
        if learning and (sparse or not self.items):
            known = self._widened(frame, sparse, categorical)
        items, values = [], []
        for column, source in zip(
            known.items, known._sources(frame, sparse, learning), strict=True
        ):
            found = Values()
            is_read = column.kind != "sensitive" if learning else column.is_feature
            if is_read and source is not None:
                raw = frame.column(source)
                if known.reading and "folds" not in reading_of(raw):
                    raw = read_values(known._as_read[column.name], raw)
                gaps: int | None = 0
                if protected and not column.is_feature:
                    gaps = protected.inspect(column.name if known.named else None, raw)
                if gaps is None:
                    column = StreamColumn(column.name, "sensitive")
                else:
                    column, found = column.read(raw, learning, gaps)
            items.append(column)
            values.append(found)
        return replace(known, items=tuple(items)), values

    def _widened(self, frame: Frame, sparse: bool, categorical: Sequence[Any] | None) -> "Columns":
        if not (frame.names or sparse):
            raise ValueError(
                f"X has 0 feature(s) (shape=({frame.n_rows}, 0)) while a minimum of 1 is required."
            )
        known = set(self.names)
        names = (*self.names, *(name for name in frame.names if name not in known))
        if self.items and not self.named and len(names) > len(self.items):
            raise ValueError(
                f"The stream began with columns without names, so it has no {names[-1]!r}. "
                f"Key each row by position, from 0 to {len(self.items) - 1}."
            )
        check_limit(len(names), MAX_COLUMNS, "columns", "Pass such keys as one column's values.")
        if sparse and categorical:  # a column may be still to come
            categorical = [name for name in categorical if name in names or _within(name, names)]
        chosen = chosen_columns(categorical, names)
        added = [
            StreamColumn(names[at], "category" if at in chosen else "empty")
            for at in range(len(self.items), len(names))
        ]
        named = self.named if self.items else frame.named
        return Columns((*self.items, *added), named, self.reading)

    def _sources(self, frame: Frame, sparse: bool, learning: bool) -> Sequence[int | None]:
        if not sparse and self.items and not (self.named and frame.named):
            if len(frame.names) != len(self.items):
                raise ValueError(
                    f"X has {len(frame.names)} features, but paritree is expecting "
                    f"{len(self.items)} features as input: {list_some(self.names)}."
                )
            return range(len(self.items))
        position = {name: at for at, name in enumerate(frame.names)}
        odd = {column.name for column in self.items if column.is_feature} - position.keys()
        if learning:
            odd |= position.keys() - self.names
        if odd and self.items and not sparse:
            raise ValueError(
                f"The columns of X differ from the stream's in {list_some(sorted(odd))}. "
                f"Pass the same ones in every batch: {list_some(self.names)}."
            )
        return [position.get(name) for name in self.names]

    def name_of(self, key: Any) -> str:
        """The column that a dict's key means."""
        return f"x{key}" if not self.named and isinstance(key, int | np.integer) else str(key)

    def positions(self) -> dict[Any, int]:
        """Each column's position under the keys that mean it."""
        positions: dict[Any, int] = {name: at for at, name in enumerate(self.names)}
        for at, name in enumerate(self.names):
            digits = name if self.named else str(at)
            if digits.removeprefix("-").isdecimal() and len(digits) < 20:
                key = int(digits)
                if self.name_of(key) == name:
                    positions[key] = at
        return positions

    def plain(self, row: Mapping[Any, Any]) -> dict[str, Any]:
        """The row with Python's own values where it has numpy's, as the command line read them."""
        plain = {
            self.name_of(key): value.item() if isinstance(value, _NUMPY_PLAIN) else value
            for key, value in row.items()
        }
        for name in self._as_read.keys() & plain.keys():
            plain[name] = read_value(self._as_read[name], plain[name])
        return plain


_NUMPY_PLAIN = (np.bool_, np.str_, np.floating, np.unsignedinteger, np.int8, np.int16, np.int32,
    np.int64)  # fmt: skip


def _within(position: Any, names: Sequence[str]) -> bool:
    return isinstance(position, int | np.integer) and 0 <= int(position) < len(names)


def _present(raw: Coded) -> list[tuple[int, Any]]:
    """The codes and values that occur, in order of appearance, whatever the container's order."""
    order = _stream.order_of_appearance(raw.codes, len(raw.categories))
    return [(code, value) for code in order if not is_missing(value := raw.categories[code])]


def _code_array(values: NDArray[Any]) -> Coded:
    return replace(factorize(values), categorical=False)


def _is_boolean(value: Any) -> bool:
    return isinstance(value, bool | np.bool_)


def _is_quantity(value: Any) -> bool:
    return is_number(value) or isinstance(value, datetime.timedelta | np.timedelta64)


def _first_kind(raw: RawColumn) -> str | None:
    """The kind of the first real value, if there is one."""
    if not isinstance(raw, Coded):
        if not len(raw) or (raw[0] != raw[0] and (raw != raw).all()):
            return None
        return {"b": "category", "M": "date"}.get(raw.dtype.kind, "number")
    value = raw.categories[raw.codes[0]] if len(raw) and raw.codes[0] >= 0 else None
    if is_missing(value) and (value := next((v for _, v in _present(raw)), None)) is None:
        return None
    if isinstance(value, str):
        return "text"
    if raw.categorical:
        return "category"
    return "number" if _is_quantity(value) else "date" if is_time(value) else "category"


def _seconds(times: NDArray[Any]) -> NDArray[np.float64]:
    """To the microsecond, as `StreamColumn.quantity` has them."""
    if times.dtype.kind == "m":
        return np.asarray(times / np.timedelta64(1, "s"))
    return np.where(np.isnat(times), np.nan, times.astype("M8[us]").astype(np.int64) / 1e6)
