"""The groups that the sensitive columns define."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.data import Coded, describe_value, factorize, read_column, read_frame
from paritree.data.frames import column_name, is_table
from paritree.data.targets import check_length, factorize_complete
from paritree.limits import MAX_GROUPS, check_limit


@dataclass(frozen=True, eq=False)
class Groups:
    """Row `i` is in the group `names[codes[i]]`. An intersection is named like "Female & Black"."""

    codes: NDArray[np.int32]
    names: tuple[str, ...]
    columns: tuple[str, ...] = ()  # the sensitive columns' names, where they have any

    @property
    def source(self) -> str:
        """How a message refers to the sensitive columns."""
        if not self.columns:
            return "sensitive_features"
        if len(self.columns) == 1:
            return f"Column {self.columns[0]!r}"
        return f"The intersection of {' and '.join(map(repr, self.columns))}"


def read_groups(
    sensitive: Any, n_rows: int | None = None, rows: NDArray[np.bool_] | None = None
) -> Groups:
    """The values of one column, or the intersections of several. `rows` marks the rows to keep."""
    if isinstance(sensitive, str):
        raise TypeError(
            "sensitive_features must hold a value for each row. "
            f"Pass the column itself, such as data[{sensitive!r}], not its name."
        )
    if is_table(sensitive):
        frame = read_frame(sensitive, "sensitive_features")
        raws = [frame.column(index) for index in range(len(frame.names))]
        columns = frame.names if frame.named else ()
    else:
        raws = [read_column(sensitive, "sensitive_features")]
        columns = (name,) if (name := column_name(sensitive)) else ()
    if not raws:
        raise ValueError("sensitive_features has no columns. Pass one, or leave it out.")
    groups = None
    for index, raw in enumerate(raws):
        check_length(len(raw), n_rows, "sensitive_features")
        where = f"The sensitive column {columns[index]!r}" if columns else "sensitive_features"
        coded = factorize_complete(raw, rows, where, "group of their own, such as 'unknown'")
        _check_count(coded, columns)
        coded = Coded(coded.codes, _distinct_names(coded))
        groups = coded if groups is None else _intersect(groups, coded)
        _check_count(groups, columns)
    assert groups is not None
    return Groups(groups.codes.astype(np.int32, copy=False), tuple(groups.categories), columns)


def _distinct_names(coded: Coded) -> list[str]:
    names = [describe_value(value) for value in coded.categories]
    return names if len(set(names)) == len(names) else [repr(v) for v in coded.categories]


def _intersect(first: Coded, second: Coded) -> Coded:
    width = len(second.categories)
    pairs = factorize(first.codes.astype(np.int64) * width + second.codes)
    names = [
        f"{first.categories[pair // width]} & {second.categories[pair % width]}"
        for pair in pairs.categories
    ]
    return Coded(pairs.codes, names)


def _check_count(groups: Coded, columns: tuple[str, ...]) -> None:
    source = " and ".join(map(repr, columns)) or "sensitive_features"
    remedy = "Cut a numeric column into bands, or merge the rare values."
    check_limit(len(groups.categories), MAX_GROUPS, f"groups in {source}", remedy)
