"""The rows that a tree refuses, with their values as the user's table holds them."""

import datetime
import gc
from collections.abc import Iterable
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.data import Column, encode_like, factorize, read_frame
from paritree.data.matching import meaning, sources_of
from paritree.data.times import TIME_STEPS
from paritree.errors import pos_label_needed
from paritree.tree.structure import TreeStructure

Rows = NDArray[np.intp]

_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)


class Refused:
    """`rows` are their positions in the table. The methods take positions among those."""

    def __init__(self, tree: TreeStructure, X: Any) -> None:
        if not tree.positive_named:
            raise pos_label_needed("A reason for a refusal", tree.classes.tolist())
        self.tree, self._frame = tree, read_frame(X)
        self.encoded = encode_like(tree.schema, self._frame, tree.used_columns)
        leaves = tree.apply_encoded(self.encoded)
        refuses = np.array([node.decision not in tree.positive for node in tree.nodes])
        self.rows = np.flatnonzero(refuses[leaves])
        self.leaves = leaves[self.rows]

    @cached_property
    def columns(self) -> dict[int, NDArray[Any]]:
        """The used columns as they are encoded."""
        return {index: self.encoded.columns[index][self.rows] for index in self.tree.used_columns}

    def collect(self, kind: Any, found: Iterable[tuple[Any, ...]]) -> list[list[Any]]:
        """Each row's named tuples, from (column, rows, each field after the name and the value)."""
        # A million new lists hold no cycle, and looking for one takes longer than making them.
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            reasons: list[list[Any]] = [[] for _ in range(self.encoded.n_rows)]
            for index, rows, *rest in found:
                name = self.tree.schema.names[index]
                fields = zip(repeat(name), self.values(index, rows), *rest)
                made = map(tuple.__new__, repeat(kind), fields)  # a third of kind(...)'s time
                for row, reason in zip(self.rows[rows].tolist(), made, strict=True):
                    reasons[row].append(reason)
            return reasons
        finally:
            if was_enabled:
                gc.enable()

    def values(self, index: int, rows: Rows) -> list[Any]:
        """A column's values. A missing one is None."""
        column, coded = self.tree.schema.columns[index], self.columns[index][rows]
        if column.kind == "category":
            values = np.fromiter([*column.categories, None], dtype=object)[coded]
            if len(unseen := np.flatnonzero(coded < 0)):
                source = sources_of(self.tree.schema, self._frame, self.tree.used_columns)[index]
                found = factorize(self._frame.column(source)[self.rows[rows[unseen]]])
                read = [meaning(column, value) for value in found.categories]
                values[unseen] = found.lookup(read, None, object)
        elif index in self.encoded.levels:
            shown = (as_held(column, level) for level in self.encoded.levels[index])
            values = by_rank(coded, shown, None, object)
        else:
            values = coded.astype(object)
            whole = (coded == np.floor(coded)) & (np.abs(coded) < 2**53)
            values[whole] = coded[whole].astype(np.int64)
            values[np.isnan(coded)] = None
            if column.order or column.unit:
                return [as_held(column, value) for value in values]
            if bands := {number: text for text, number in reversed(column.spellings)}:
                return [bands.get(value, value) for value in values]
        return list(values.tolist())


def by_rank(ranks: NDArray[Any], table: Any, gap: Any, dtype: Any = float) -> NDArray[Any]:
    """Each row's entry in `table`, which has one for each level of an exact column."""
    positions: NDArray[np.intp] = np.nan_to_num(ranks, nan=-1).astype(np.intp)
    return np.fromiter([*table, gap], dtype)[positions]


def as_held(column: Column, value: Any) -> Any:
    """A number or a count of nanoseconds, as the user's column holds it."""
    if column.order:
        return column.gap_word if value is None else column.order[int(value)]
    if value is not None and column.kind == "number" and column.unit:
        return datetime.timedelta(seconds=value)
    if value is None or column.kind != "datetime":
        return value
    if column.unit and value % 1000 == 0:
        return _EPOCH + datetime.timedelta(microseconds=value // 1000)
    units = zip(("D", "h", "m", "s", "ms", "us", "ns"), TIME_STEPS, strict=True)
    unit, step = next((unit, step) for unit, step in units if value % step == 0)
    return np.datetime64(value // step, unit)  # type: ignore[call-overload]
