"""Why a row was refused: the least change that would have got it selected.

A row is selected once it lies in a selecting leaf, and it gets there by changing just the columns
whose condition on that leaf's path it fails. So the leaf with the fewest such columns gives a set
than which none is smaller.
"""

import datetime
import gc
import math
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paritree.data import Encoded, Frame, encode_like, factorize, read_frame
from paritree.data.coded import to_category
from paritree.data.times import TIME_STEPS
from paritree.tree.conditions import Interval, Membership, merge_path
from paritree.tree.nodes import Node, to_engine
from paritree.tree.structure import TreeStructure

Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]

_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)

# A number's change counts from 0 to 1. Nobody can be asked to lose a value, so that comes last.
_OTHER_VALUE, _NO_VALUE = 1.0, 2.0


class Reason(NamedTuple):
    """A column whose `value` stands in the way. `example` is one that meets what it `needs`.

    A missing value is None.
    """

    column: str
    value: Any
    needs: str
    example: Any


def find_reasons(tree: TreeStructure, X: Any) -> list[list[Reason]]:
    frame = read_frame(X)
    encoded = encode_like(tree.schema, frame, tree.used_columns)
    refuses = np.array([node.decision not in tree.positive for node in tree.nodes])
    refused = np.flatnonzero(refuses[tree.apply_encoded(encoded)])
    columns = {
        index: _Categories(tree, index, frame, encoded, refused)
        if tree.schema.columns[index].kind == "category"
        else _Numbers(tree, index, encoded, refused)
        for index in tree.used_columns
    }
    targets = _Targets(tree, encoded, columns, len(refused))
    with _collector_paused():
        reasons: list[list[Reason]] = [[] for _ in range(encoded.n_rows)]
        for leaf, conditions in targets.conditions.items():
            aiming = np.flatnonzero(targets.nearest == leaf)
            for index, condition in conditions.items():
                rows = aiming[columns[index].fails(condition, aiming)]
                found = columns[index].reasons(condition, rows)
                for row, reason in zip(refused[rows].tolist(), found, strict=True):
                    reasons[row].append(reason)
    return reasons


class _Targets:
    """For each refused row, the selecting leaf that takes the least change to reach."""

    def __init__(
        self, tree: TreeStructure, encoded: Encoded, columns: dict[int, Any], n_rows: int
    ) -> None:
        self.tree, self.columns = tree, columns
        self.tests = to_engine(tree.nodes, tree.schema, encoded.levels)
        self.conditions: dict[int, dict[int, Interval | Membership]] = {}
        self.nearest = np.full(n_rows, -1, dtype=np.int32)
        self.fewest = np.full(n_rows, 255, dtype=np.uint8)
        self.change = np.zeros(n_rows)
        self._visit(0, (), {}, np.zeros(n_rows, dtype=np.uint8))

    def _visit(
        self,
        index: int,
        path: tuple[tuple[Node, bool], ...],
        failed: dict[int, Mask],
        n_failed: NDArray[np.uint8],
    ) -> None:
        node = self.tree.nodes[index]
        if node.is_leaf:
            if node.decision in self.tree.positive:
                self._offer(index, merge_path(self.tree.schema, path), failed, n_failed)
            return
        values = self.columns[node.column].values
        if node.threshold is None:
            left = values == self.tests["category"][index]
        else:
            cut = self.tests["threshold"][index]
            left = ~(values > cut) if node.missing_left else values <= cut
        before = failed.get(node.column, np.zeros_like(left))
        for child, astray in ((node.left, ~left), (node.right, left)):
            self._visit(
                child,
                (*path, (node, child == node.left)),
                failed | {node.column: before | astray},
                n_failed + (astray & ~before).view(np.uint8),
            )

    def _offer(
        self,
        leaf: int,
        conditions: dict[int, Interval | Membership],
        failed: dict[int, Mask],
        n_failed: NDArray[np.uint8],
    ) -> None:
        self.conditions[leaf] = conditions
        rows = np.flatnonzero(n_failed <= self.fewest)
        change = np.zeros(len(rows))
        for index, condition in conditions.items():
            failing = np.flatnonzero(failed[index][rows])
            change[failing] += self.columns[index].change(condition, rows[failing])
        better = np.flatnonzero((n_failed[rows] < self.fewest[rows]) | (change < self.change[rows]))
        rows = rows[better]
        self.nearest[rows], self.fewest[rows] = leaf, n_failed[rows]
        self.change[rows] = change[better]


class _Categories:
    """A categorical column of the refused rows."""

    def __init__(
        self, tree: TreeStructure, index: int, frame: Frame, encoded: Encoded, refused: Rows
    ) -> None:
        self.column = column = tree.schema.columns[index]
        self.values = encoded.columns[index][refused]
        self.categories = list(column.categories)
        if len(unseen := np.flatnonzero(self.values < 0)):
            source = frame.names.index(column.name) if frame.named and tree.schema.named else index
            coded = factorize(frame.column(source)[refused[unseen]])
            self.values[unseen] = len(self.categories) + 1 + coded.codes
            self.categories += [None, *map(to_category, coded.categories)]

    def fails(self, condition: Any, rows: Rows) -> Mask:
        named = np.zeros(len(self.categories), dtype=np.bool_)
        named[[self.column.code_of[category] for category in condition.categories]] = True
        failing: Mask = (named != condition.equal)[self.values[rows]]
        return failing

    def change(self, condition: Membership, rows: Rows) -> float:
        return _NO_VALUE if self._example(condition) is None else _OTHER_VALUE

    def reasons(self, condition: Any, rows: Rows) -> Iterator[Reason]:
        needs, example, codes = condition.describe(), self._example(condition), self.values[rows]
        by_code = {
            code: Reason(self.column.name, self.categories[code], needs, example)
            for code in np.flatnonzero(np.bincount(codes)).tolist()
        }
        return map(by_code.__getitem__, codes.tolist())

    def _example(self, condition: Membership) -> Any:
        if condition.equal:
            return condition.categories[0]
        return next((c for c in self.column.categories if c not in condition.categories), None)


class _Numbers:
    """A column of numbers or times of the refused rows. Exact ones come as ranks among `levels`."""

    def __init__(self, tree: TreeStructure, index: int, encoded: Encoded, refused: Rows) -> None:
        self.column = tree.schema.columns[index]
        self.values = self.numbers = encoded.columns[index][refused]
        self.levels = None
        if index in encoded.levels:
            self.levels = np.array([*encoded.levels[index], math.nan], dtype=object)
            self.numbers = self.levels.astype(np.float64)[self._ranks(slice(None))]
        cuts = (node.threshold for node in tree.nodes if node.column == index)
        self.scale = float(max((abs(cut) for cut in cuts if cut and cut != math.inf), default=1))

    def fails(self, condition: Any, rows: Rows) -> Mask:
        inside: Mask
        if self.levels is None:
            inside = (self.values[rows] > condition.low) & (self.values[rows] <= condition.high)
        else:
            by_rank = [condition.low < level <= condition.high for level in self.levels]
            inside = np.array(by_rank)[self._ranks(rows)]
        inside |= np.isnan(self.values[rows]) & condition.missing
        return np.asarray(~inside)

    def change(self, condition: Interval, rows: Rows) -> NDArray[np.float64] | float:
        """The distance to the interval, relative to the size of the value and the thresholds."""
        if condition.low >= condition.high:
            return _NO_VALUE
        numbers = self.numbers[rows]
        distance = np.maximum(float(condition.low) - numbers, numbers - float(condition.high))
        relative: NDArray[np.float64] = distance / (np.abs(numbers) + self.scale)
        return np.fmin(relative, _OTHER_VALUE)  # a gap that must be filled has the distance NaN

    def reasons(self, condition: Any, rows: Rows) -> Iterator[Reason]:
        numbers = self.numbers[rows]
        gaps, whole = np.isnan(numbers), numbers == np.floor(numbers)
        if self.levels is None:
            above = numbers > condition.high
            values = numbers.astype(object)
            small = whole & (np.abs(numbers) < 2**53)
            values[small] = numbers[small].astype(np.int64)
            values[gaps] = None
            if self.column.order or self.column.unit:
                values = np.fromiter(map(self._shown, values), dtype=object)
        else:
            above = np.array([level > condition.high for level in self.levels])[self._ranks(rows)]
            shown = [*map(self._shown, self.levels[:-1]), None]
            values = np.fromiter(shown, dtype=object)[self._ranks(rows)]
        examples = [
            self._shown(self._example(condition, from_above, as_whole))
            for from_above in (False, True)
            for as_whole in (False, True)
        ]
        fields = zip(
            repeat(self.column.name),
            values.tolist(),
            repeat(condition.describe(is_missing=False)),
            np.fromiter(examples, dtype=object)[2 * above + (whole | gaps)].tolist(),
        )
        return map(tuple.__new__, repeat(Reason), fields)  # a third of the time of Reason(...)

    def _example(self, condition: Interval, from_above: bool, whole: bool) -> float | int | None:
        """A round value just inside the end of the interval that the row lies beyond."""
        low, high = condition.low, condition.high
        if low >= high:
            return None
        if (low, high) == (-math.inf, math.inf):
            return 0
        from_above = low == -math.inf or (from_above and high < math.inf)
        if self.levels is not None:
            steps = TIME_STEPS if self.column.kind == "datetime" else (1,)
            ends = (int(high // s) * s if from_above else (int(low // s) + 1) * s for s in steps)
            return next((end for end in ends if low < end <= high), high)
        return _round_number(low, high, from_above, whole or bool(self.column.order))

    def _ranks(self, rows: Rows | slice) -> Rows:
        return np.asarray(np.nan_to_num(self.values[rows], nan=-1), dtype=np.intp)

    def _shown(self, value: Any) -> Any:
        """A number or a count of nanoseconds, as the user's column holds it."""
        column = self.column
        if value is not None and column.order:
            return column.order[int(value)]
        if value is not None and column.kind == "number" and column.unit:
            return datetime.timedelta(seconds=value)
        if value is None or column.kind != "datetime":
            return value
        if column.unit and value % 1000 == 0:
            return _EPOCH + datetime.timedelta(microseconds=value // 1000)
        units = zip(("D", "h", "m", "s", "ms", "us", "ns"), TIME_STEPS, strict=True)
        unit, step = next((unit, step) for unit, step in units if value % step == 0)
        return np.datetime64(value // step, unit)  # type: ignore[call-overload]


def _round_number(low: float, high: float, from_above: bool, whole: bool) -> float | int:
    """A number in `low < x <= high` near one end, which stays there in single precision too."""
    end = Decimal(repr(float(high if from_above else low)))
    first_digit = 0 if whole else min(int(end.normalize().as_tuple().exponent), -1)
    # Whole steps come first, then finer ones for a narrow interval or coarser for a large number.
    for digit in [*range(first_digit, first_digit - 18, -1), end.adjusted() - 6]:
        below = math.floor(end.scaleb(-digit))
        for steps in (below, below - 1) if from_above else (below + 1,):
            value = float(Decimal(steps).scaleb(digit))
            if low < value <= high and low < _single(value) <= high:
                return int(value) if value.is_integer() and abs(value) < 2**53 else value
    return high if from_above else math.nextafter(low, high)


def _single(value: float) -> float:
    """The value as a single-precision column would hold it."""
    with np.errstate(over="ignore"):
        return float(np.float32(value))


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A million new lists hold no cycle, and looking for one takes longer than making them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
