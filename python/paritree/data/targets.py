"""The labels and the weights of the rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.checks import about
from paritree.data.coded import Coded, RawColumn, factorize, is_number
from paritree.data.frames import column_name, is_table, read_column, read_frame
from paritree.errors import Message
from paritree.limits import MAX_CLASSES, check_limit


@dataclass(frozen=True, eq=False)
class Labels:
    """Row `i` has the label `classes[codes[i]]`. The classes ascend, and all occur."""

    codes: NDArray[np.int32]
    classes: NDArray[Any]
    name: str | None = None

    def positions_in(self, classes: list[Any]) -> NDArray[np.intp]:
        return np.array([classes.index(label) for label in self.classes.tolist()])[self.codes]


def read_labels(
    labels: Any, n_rows: int | None = None, rows: NDArray[np.bool_] | None = None, what: str = "y"
) -> Labels:
    """Check and code class labels of any type. `rows` marks the rows to keep."""
    if labels is None:
        raise ValueError("The fit requires y to be passed, but the target y is None.")
    raw, name = _read_one_column(labels, what, n_rows)
    where = what if name is None else f"The label column {name!r}"
    coded = factorize_complete(raw, rows, where, "label")
    # Categories that the caller declared are classes, whatever their values.
    declared = isinstance(raw, Coded) and raw.categorical
    for value in () if declared else coded.categories:
        if is_number(value) and (value in (np.inf, -np.inf) or value != int(value)):
            raise ValueError(
                f"Unknown label type: continuous. {where} holds {value}, but a tree needs classes. "
                "Cut the values into classes first."
            )
    check_limit(
        len(coded.categories),
        MAX_CLASSES,
        f"classes in {name or what!r}",
        "If the target is a continuous quantity, cut it into classes first.",
    )
    classes = (
        class_array(list(coded.categories))
        if isinstance(raw, Coded)
        else np.array(coded.categories, dtype=raw.dtype)
    )
    return Labels(coded.codes.astype(np.int32, copy=False), classes, name)


def class_array(classes: list[Any]) -> NDArray[Any]:
    """Labels as an array of their own type, or of objects where numpy would change them."""
    booleans = all(isinstance(label, bool | np.bool_) for label in classes)
    if booleans or all(is_number(label) for label in classes):
        array = np.array(classes)
        if array.tolist() == classes:
            return array
    return np.fromiter(classes, dtype=object, count=len(classes))


def read_weights(weights: Any, n_rows: int) -> NDArray[np.float64] | None:
    """Check the rows' weights: finite, none negative and not all zero."""
    if weights is None:
        return None
    if is_number(weights):
        weights = np.full(n_rows, float(weights))
    if is_table(weights):
        raise ValueError("sample_weight must be one number for each row, not a table.")
    raw, _ = _read_one_column(weights, "sample_weight", n_rows)
    try:
        if isinstance(raw, Coded):
            raw = raw.lookup(raw.categories, np.nan, np.float64)
        values = np.ascontiguousarray(raw, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"sample_weight must hold numbers: {error}.") from None
    bad = ~(np.isfinite(values) & (values >= 0))
    if bad.any():
        row = int(bad.argmax())
        found = f"is {values[row]} in row {row}. Weights must be finite and at least 0."
        raise ValueError(about("sample_weight", found))
    if n_rows and not values.any():
        raise ValueError(
            Message("Every {sample_weight} is zero. Give some rows a positive weight.")
        )
    return values


def check_length(found: int, n_rows: int | None, what: str) -> None:
    if n_rows is not None and found != n_rows:
        raise ValueError(
            f"The lengths differ: the table has {n_rows:,} rows, but {what} has {found:,}. "
            "Give one value for each row, in the same order."
        )


def factorize_complete(
    raw: RawColumn, rows: NDArray[np.bool_] | None, where: str, noun: str
) -> Coded:
    """Code the kept rows of a column in which a gap is an error."""
    coded = factorize(raw if rows is None else raw[rows])
    if len(coded) and coded.codes.min() < 0:
        row = coded.first_row(-1) if rows is None else np.flatnonzero(rows)[coded.first_row(-1)]
        raise ValueError(
            f"{where} has a missing value (None or NaN) in {np.count_nonzero(coded.codes < 0):,} "
            f"of its rows, the first being row {row}. Drop those rows, or give them a {noun}."
        )
    return coded


def _read_one_column(data: Any, what: str, n_rows: int | None) -> tuple[RawColumn, str | None]:
    if is_table(data):
        frame = read_frame(data, what)
        if len(frame.names) != 1:
            raise ValueError(
                f"{what} should be a 1d array, but it has {len(frame.names)} columns. Pass one."
            )
        raw, name = frame.column(0), frame.names[0] if frame.named else None
    elif isinstance(data, str):
        raise TypeError(f"{what} must hold a value for each row. Pass the column, not {data!r}.")
    else:
        raw, name = read_column(data, what), column_name(data)
    check_length(len(raw), n_rows, what)
    return raw, name
