"""Dictionary-coded columns: each distinct value once, and a code for each row."""

import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.data.times import describe_time, is_time, to_nanoseconds

Category = str | bool | int | float | None
"""A category as a schema holds it. None is the missing category."""


@dataclass(frozen=True, eq=False)
class Coded:
    """Row `i` holds `categories[codes[i]]`, or is missing where its code is -1.

    The categories may come in any order, unused or repeated. A column that is not `categorical`
    came as plain Python objects, and its kind is worked out from them. The categories of an
    `ordered` one come in their declared order.
    """

    codes: NDArray[np.integer[Any]]
    categories: Sequence[Any]
    categorical: bool = True
    ordered: bool = False
    reading: Mapping[str, Any] = field(default_factory=dict)  # see `with_reading`

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> "Coded":
        return replace(self, codes=self.codes[rows])

    def lookup(self, table: Sequence[Any], missing: Any, dtype: Any) -> NDArray[Any]:
        """Each row's entry in `table`, which has one for each category."""
        return np.array([*table, missing], dtype=dtype).take(self.codes)

    def first_row(self, code: int) -> int:
        return int(np.argmax(self.codes == code))


RawColumn = NDArray[Any] | Coded
"""One column as read: a vector of numbers, booleans or times, or else coded values."""


def with_reading(column: RawColumn, **fields: Any) -> RawColumn:
    """The column marked with some fields of its `Column`, which stay when rows are selected."""
    fields = {**reading_of(column), **fields}
    if isinstance(column, Coded):
        return replace(column, reading=fields)
    return column.view(np.dtype(column.dtype.str, metadata={"reading": fields}))


def reading_of(column: RawColumn) -> Mapping[str, Any]:
    if isinstance(column, Coded):
        return column.reading
    return dict(dict(column.dtype.metadata or ()).get("reading", ()))


def is_missing(value: Any) -> bool:
    if isinstance(value, str):
        return False
    if isinstance(value, float | np.floating | np.datetime64 | np.timedelta64):
        return bool(value != value)
    if isinstance(value, Decimal):
        return value.is_nan()
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real | Decimal) and not isinstance(
        value, bool | np.timedelta64
    )


def to_category(value: Any) -> Category:
    """The value as JSON can hold it, and alike whichever container it came from."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if is_number(value):
        if value in (np.inf, -np.inf):
            return str(float(value))
        # A gap turns a column of integers into floats, and must not change its categories.
        return int(value) if value == int(value) else float(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if is_time(value):
        return describe_time(to_nanoseconds(value))
    return str(value)


def describe_value(value: Any) -> str:
    """A label, a group or a category as it is printed."""
    return "missing" if value is None else str(to_category(value))


def code_objects(values: list[Any], where: str) -> Coded:
    """Code Python objects in order of appearance."""
    try:
        index: dict[Any, Any] = dict.fromkeys(values)
    except TypeError as error:
        raise TypeError(
            f"{where} holds a nested value ({error}). Each cell of the argument must be a string, "
            "a number, a boolean or a date: convert or drop the column."
        ) from None
    for code, value in enumerate(index):
        index[value] = code
    codes = np.fromiter(map(index.__getitem__, values), np.int32, len(values))
    return Coded(codes, list(index), categorical=False)


def factorize(column: RawColumn) -> Coded:
    """The column coded by its distinct values, ascending and all in use. Gaps get the code -1."""
    if not isinstance(column, Coded):
        return _factorize_array(column)
    present = {
        code: value
        for code in frequent_codes(column.codes, len(column.categories))
        if not is_missing(value := column.categories[code])
    }
    distinct = _sorted(list(dict.fromkeys(present.values())))
    position = {value: code for code, value in enumerate(distinct)}
    table = [-1] * len(column.categories)
    for code, value in present.items():
        table[code] = position[value]
    is_same = table == list(range(len(table)))
    codes = column.codes.astype(np.int32) if is_same else column.lookup(table, -1, np.int32)
    return Coded(codes, distinct, column.categorical)


def frequent_codes(codes: NDArray[np.integer[Any]], count: int, least: int = 1) -> list[int]:
    """The codes below `count` that at least so many rows have."""

    def tally(some: NDArray[np.integer[Any]]) -> NDArray[np.intp]:
        return np.bincount(np.add(some, 1, dtype=np.intp), minlength=count + 1)[1:]

    # A sample settles most codes, and a comparison takes a twentieth of the time of a tally.
    rows = tally(codes[:: (step := 1 + len(codes) // 4096)])
    if step > 1 and len(rare := np.flatnonzero(rows < least).tolist()) > 20:
        rows = tally(codes)
    elif step > 1:
        rows[rare] = [np.count_nonzero(codes == code) for code in rare]
    return list(np.flatnonzero(rows >= least).tolist())


def _factorize_array(values: NDArray[Any]) -> Coded:
    if values.dtype.kind in "biu" and len(values):
        low, high = int(values.min()), int(values.max())
        if low >= -(2**15) and high < 2**15:  # a narrow range is counted, not sorted
            offsets = values.astype(np.intp) - low
            used = np.bincount(offsets) > 0
            distinct = (np.flatnonzero(used) + low).astype(values.dtype)
            return Coded((used.cumsum(dtype=np.int32) - 1).take(offsets), distinct.tolist())
    distinct, inverse = np.unique(values, return_inverse=True)
    codes = inverse.astype(np.int32)
    if len(distinct) and distinct[-1] != distinct[-1]:  # NaN and NaT sort last
        distinct = distinct[:-1]
        codes[codes == len(distinct)] = -1
    return Coded(codes, list(distinct) if values.dtype.kind in "mM" else distinct.tolist())


def _sorted(values: list[Any]) -> list[Any]:
    try:
        return sorted(values)
    except TypeError:
        return sorted(values, key=lambda value: category_order(to_category(value)))


def category_order(category: Category) -> tuple[int, Any]:
    """A sort key: numbers, then text, then the missing category."""
    return (2, 0) if category is None else (isinstance(category, str), category)
