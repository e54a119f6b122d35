"""Finding the column that a rule names, and reading it as numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.data import Coded, Frame, factorize, read_column, read_frame
from paritree.data.coded import RawColumn, is_number
from paritree.data.encoding import to_float
from paritree.data.frames import column_name, is_table
from paritree.data.single import as_written
from paritree.data.targets import check_length
from paritree.errors import Message, parameter, suggest


def read_columns(data: Any, what: str, n_rows: int | None) -> Frame:
    """A table, or one column as a table, with a value for each row."""
    if isinstance(data, str):
        raise TypeError(
            f"{what} must hold a value for each row. "
            f"Pass the column itself, such as data[{data!r}], not its name."
        )
    if is_table(data):
        frame = read_frame(data, what)
    else:
        raw, name = read_column(data, what), column_name(data)
        frame = Frame((name or "x0",), [raw], len(raw), name is not None)
    if not frame.names:
        raise ValueError(f"{what} has no columns. Pass one, or leave it out.")
    check_length(frame.n_rows, n_rows, what)
    return frame


def position_of(column: Any, names: Sequence[str]) -> int | None:
    """Where a column is, which is given by name or else by position."""
    if str(column) in names:
        return names.index(str(column))
    is_whole = isinstance(column, int | np.integer) and not isinstance(column, bool)
    return int(column) % len(names) if is_whole and -len(names) <= column < len(names) else None


def find_column(column: Any, names: Sequence[str], rule: object, where: str = "X") -> int:
    if (position := position_of(column, names)) is None:
        advice = suggest(column, names)
        if tuple(names) == tuple(f"x{index}" for index in range(len(names))):
            advice = (
                f"Its columns have no names: give a position, or pass {where} as a frame or a dict."
            )
        words = "{} names {!r}, which is not a column of {}. {}"
        raise ValueError(Message(words, parameter(str(rule)), column, where, advice))
    return position


def numbers_of(raw: RawColumn) -> NDArray[np.float64] | None:
    """A copy as floats, with NaN for gaps, or None if it does not hold numbers or booleans."""
    if not isinstance(raw, Coded):
        if raw.dtype == np.float32:
            return as_written(raw)
        return raw.astype(np.float64) if raw.dtype.kind in "biuf" else None
    coded = factorize(raw)
    if not all(is_number(v) or isinstance(v, bool | np.bool_) for v in coded.categories):
        return None
    return coded.lookup([to_float(value) for value in coded.categories], np.nan, np.float64)


def finite_numbers(
    values: NDArray[np.float64] | None, where: str, kept: Any, optional: Any = False
) -> NDArray[np.float64]:
    """The numbers of the `kept` rows, which must be there unless the row is `optional`."""
    if values is None:
        raise ValueError(f"{where} must hold numbers. Convert it.")
    if (bad := ~np.isfinite(values) & ~(np.isnan(values) & optional)).any():
        at = int(bad.argmax())
        raise ValueError(
            f"{where} is {'missing' if np.isnan(values[at]) else 'infinite'} in row "
            f"{at if kept is None else np.flatnonzero(kept)[at]}. Give every row a finite number."
        )
    return values
