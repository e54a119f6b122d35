"""Why a row was refused: the least change that would have got it selected.

A row is selected once it lies in a selecting leaf, and it gets there by changing just the columns
whose condition on that leaf's path it fails. So the leaf with the fewest such columns gives a set
than which none is smaller.
"""

import math
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain, count, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paritree.data.times import TIME_STEPS
from paritree.tree.conditions import Condition, Interval, Membership, Wording, merge_path
from paritree.tree.nodes import coded_threshold
from paritree.tree.refused import Refused, Rows, as_held, by_rank
from paritree.tree.structure import TreeStructure

Mask = NDArray[np.bool_]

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


def find_reasons(tree: TreeStructure, X: Any, wording: Wording) -> list[list[Reason]]:
    refused = Refused(tree, X)
    columns: dict[int, Any] = {
        index: (_Categories if tree.schema.columns[index].kind == "category" else _Numbers)(
            refused, index
        )
        for index in tree.used_columns
    }
    targets = {
        leaf: merge_path(tree.schema, tree.paths[leaf])
        for leaf, node in enumerate(tree.nodes)
        if node.decision in tree.positive
    }
    nearest = _nearest(targets, columns, len(refused.rows))

    def found() -> Iterator[tuple[Any, ...]]:
        for leaf, conditions in targets.items():
            aiming = np.flatnonzero(nearest == leaf)
            for index, condition in conditions.items():
                if len(rows := aiming[columns[index].fails(condition, aiming)]):
                    needs = repeat(condition.describe(False, wording))
                    yield index, rows, needs, columns[index].examples(condition, rows)

    return refused.collect(Reason, found())


def _nearest(targets: dict[int, dict[int, Condition]], columns: dict[int, Any], n_rows: int) -> Any:
    """For each refused row, the selecting leaf with the fewest changes, and then the smallest."""
    nearest, fewest, least = np.full(n_rows, -1), np.full(n_rows, 255, np.uint8), np.zeros(n_rows)
    for leaf, conditions in targets.items():
        if any(condition.is_empty for condition in conditions.values()):
            continue
        failed = {index: columns[index].fails(c, slice(None)) for index, c in conditions.items()}
        n_failed = sum(failed.values(), np.zeros_like(fewest))
        rows = np.flatnonzero(n_failed <= fewest)
        change = np.zeros(len(rows))
        for index, condition in conditions.items():
            failing = np.flatnonzero(failed[index][rows])
            change[failing] += columns[index].change(condition, rows[failing])
        better = (n_failed[rows] < fewest[rows]) | (change < least[rows])
        rows = rows[better]
        nearest[rows], fewest[rows], least[rows] = leaf, n_failed[rows], change[better]
    return nearest


class _Categories:
    """A categorical column of the refused rows."""

    def __init__(self, refused: Refused, index: int) -> None:
        self.column, self.codes = refused.tree.schema.columns[index], refused.columns[index]

    def fails(self, condition: Membership, rows: Rows) -> Mask:
        # The last entry is for the code -1, of an unseen category.
        named = set(condition.categories)
        listed = np.array([*(value in named for value in self.column.categories), False])
        return np.asarray(listed != condition.equal).take(self.codes[rows])

    def change(self, condition: Membership, rows: Rows) -> float:
        return _NO_VALUE if self._example(condition) is None else _OTHER_VALUE

    def examples(self, condition: Membership, rows: Rows) -> Iterator[Any]:
        return repeat(self._example(condition))

    def _example(self, condition: Membership) -> Any:
        if condition.equal:
            return condition.categories[0]
        known = (*self.column.common, *self.column.categories)
        # A saved tree has forgotten the rare categories. Any that it does not test is as good.
        texts = any(isinstance(value, str) for value in known) or not any(known)
        unseen = ("other" + "?" * n if texts else n for n in count())
        return next(value for value in chain(known, unseen) if value not in condition.categories)


class _Numbers:
    """A column of numbers or times of the refused rows. Exact ones come as ranks among `levels`."""

    def __init__(self, refused: Refused, index: int) -> None:
        self.column, self.coded = refused.tree.schema.columns[index], refused.columns[index]
        self.levels = levels = refused.encoded.levels.get(index)
        self.numbers = self.coded if levels is None else by_rank(self.coded, levels, math.nan)
        cuts = (node.threshold for node in refused.tree.nodes if node.column == index)
        self.scale = float(max((abs(cut) for cut in cuts if cut and cut != math.inf), default=1))

    def fails(self, condition: Interval, rows: Rows) -> Mask:
        inside = self._above(condition.low, rows) & ~self._above(condition.high, rows)
        inside |= np.isnan(self.numbers[rows]) & condition.missing
        return ~inside

    def change(self, condition: Interval, rows: Rows) -> NDArray[np.float64] | float:
        """The distance to the interval, relative to the size of the value and the thresholds."""
        if condition.low >= condition.high:
            return _NO_VALUE
        numbers = self.numbers[rows]
        distance = np.maximum(float(condition.low) - numbers, numbers - float(condition.high))
        relative: NDArray[np.float64] = distance / (np.abs(numbers) + self.scale)
        return np.fmin(relative, _OTHER_VALUE)  # a gap that must be filled has the distance NaN

    def examples(self, condition: Interval, rows: Rows) -> list[Any]:
        numbers = self.numbers[rows]
        whole = np.isnan(numbers) | (numbers == np.floor(numbers))
        examples = [
            as_held(self.column, self._example(condition, from_above, as_whole))
            for from_above in (False, True)
            for as_whole in (False, True)
        ]
        kinds = 2 * self._above(condition.high, rows) + whole
        return list(np.fromiter(examples, dtype=object)[kinds].tolist())

    def _above(self, end: float | int, rows: Rows) -> Mask:
        return self.coded[rows] > coded_threshold(end, self.levels)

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


@np.errstate(over="ignore")
def _round_number(low: float, high: float, from_above: bool, whole: bool) -> float | int:
    """A number in `low < x <= high` near one end, which stays there in single precision too."""
    end = Decimal(repr(float(high if from_above else low)))
    first_digit = 0 if whole else min(int(end.normalize().as_tuple().exponent), -1)
    # Whole steps come first, then finer ones for a narrow interval or coarser for a large number.
    for digit in [*range(first_digit, first_digit - 18, -1), end.adjusted() - 6]:
        below = math.floor(end.scaleb(-digit))
        for steps in (below, below - 1) if from_above else (below + 1,):
            value = float(Decimal(steps).scaleb(digit))
            if low < value <= high and low < float(np.float32(value)) <= high:
                return int(value) if value.is_integer() and abs(value) < 2**53 else value
    return high if from_above else math.nextafter(low, high)
