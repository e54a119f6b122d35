"""Finding the sensitive columns among the features."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.data import Coded, Frame, describe_value, factorize, read_column
from paritree.data.coded import RawColumn, is_missing, to_category
from paritree.data.times import is_time, to_nanoseconds

_PROBE = 4  # rows, which nearly always show that two columns differ


def sensitive_columns(
    table: Frame, sensitive: Frame, kept: NDArray[np.bool_] | None = None
) -> list[int]:
    """The columns of `table` that have a sensitive column's name, or its values row for row.

    A name counts as encoders write it too: "sex_F" or "cat__sex_F". `sensitive` holds only the
    rows that `kept` marks.
    """
    names = set(sensitive.names if table.named and sensitive.named else ())
    for name, raw in zip(sensitive.names, sensitive.columns(), strict=True):
        if name in names and any(f"{name}_" in other for other in table.names):
            values = factorize(raw).categories
            names |= {f"{name}_{text}" for text in (*values, *map(describe_value, values))}
    protected = [(first_values(column), column) for column in sensitive.columns()]
    first = np.arange(_PROBE) if kept is None else np.flatnonzero(kept)[:_PROBE]

    def has_their_values(at: int) -> bool:
        start = _read_start(table, at, int(first[-1]) + 1)
        head = first_values(start if kept is None else start[first])
        if not (alike := [other for values, other in protected if values == head]):
            return False
        column = table.column(at) if kept is None else table.column(at)[kept]
        return any(
            all(equal_rows(column[:rows], other[:rows]).all() for rows in (_PROBE**4, None))
            for other in alike
        )

    named = (bool(names & {name, name.partition("__")[2]}) for name in table.names)
    return [at for at, is_named in enumerate(named) if is_named or has_their_values(at)]


def _read_start(table: Frame, at: int, rows: int) -> RawColumn:
    """At least the first rows of a column. Reading all of its text again would be slow."""
    source = table.sources[at]
    if isinstance(source, list) or hasattr(source, "take"):
        source = getattr(source, "iloc", source)[:rows]
    return read_column(source, f"Column {table.names[at]!r}")


def _plain(value: Any) -> Any:
    """A value alike in every container, text that spells a number and single floats included."""
    if is_missing(value):
        return None
    category: Any = to_nanoseconds(value) if is_time(value) else to_category(value)
    try:
        number = float(category)
    except (ValueError, OverflowError):
        return category
    return number if number.is_integer() else f"{number:.6g}"


def first_values(column: RawColumn) -> list[Any]:
    if isinstance(column, Coded):
        codes = column.codes[:_PROBE].tolist()
        return [None if code < 0 else _plain(column.categories[code]) for code in codes]
    return list(map(_plain, column[:_PROBE]))


def equal_rows(one: RawColumn, other: RawColumn) -> NDArray[np.bool_]:
    known: dict[Any, int] = {None: -1}
    first, second = (
        coded.lookup([known.setdefault(_plain(v), len(known)) for v in coded.categories], -1, int)
        for coded in (factorize(one), factorize(other))
    )
    return np.asarray(first == second)
