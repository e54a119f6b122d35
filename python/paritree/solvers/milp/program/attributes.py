"""Algorithm 1: the table's columns as whole-number attributes, and the way back to its units."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paritree.problem.sets import CategorySets
from paritree.tree.nodes import Test

NO_ATTRIBUTE = -1


class Cut(NamedTuple):
    """A split as the program states it: `attribute <= threshold` goes left."""

    attribute: int
    threshold: int
    mirrored: bool  # the test holds on the right


@dataclass(frozen=True)
class Coding:
    """One column's attributes. Each is a row's position in an order, less the commonest position.

    A numeric column has one attribute, with missing values last, and if any are missing a second
    with them first. A categorical column has one indicator per category, or one for two.
    """

    categorical: bool
    values: NDArray[np.float64]  # the distinct values or category codes, ascending
    levels: NDArray[np.int32]  # each value's level, then the level of a missing value
    zeros: NDArray[np.int32]  # by attribute, the position that is written as 0
    top: int  # the highest position
    commonest: int  # the commonest level

    def positions(
        self, attribute: NDArray[np.int32], level: NDArray[np.int32]
    ) -> NDArray[np.int32]:
        """Where each level stands in the order of the matching attribute."""
        if self.categorical:
            return np.where(level == attribute, self.top, 0).astype(np.int32)
        return np.where(attribute == 1, (level + 1) % (self.top + 1), level).astype(np.int32)

    def entries(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """For each level, two attributes and their values, shaped (levels, 2).

        The column's other attributes are 0 at that level, and lie no nearer to the ends of their
        ranges, so these two give both the nonzeros and the big-M values.
        """
        level = np.arange(len(self.values) if self.categorical else self.top + 1, dtype=np.int32)
        attribute = np.zeros((len(level), 2), np.int32)
        if not len(self.zeros):
            return attribute + NO_ATTRIBUTE, attribute
        if len(self.zeros) == 1:
            attribute[:, 1] = NO_ATTRIBUTE
        elif self.categorical:
            attribute[:, 0] = level
            attribute[:, 1] = self.commonest
            attribute[self.commonest, 1] = (self.commonest + 1) % len(level)
        else:
            attribute[:, 1] = 1
        value = self.positions(attribute, level[:, None]) - self.zeros[attribute]
        return attribute, np.where(attribute == NO_ATTRIBUTE, 0, value).astype(np.int32)


def code_column(
    values: NDArray[np.float64],
    ranks: NDArray[np.int32],
    categorical: bool,
    merge_by: NDArray[np.int32] | None = None,
) -> tuple[Coding, NDArray[np.int32]]:
    """A column's coding and each row's level. A rank of `len(values)` is a missing value.

    Given labels as `merge_by`, neighbouring values that hold one and the same label share a level.
    """
    counts = np.bincount(ranks, minlength=len(values) + 1)
    present = counts[:-1] > 0
    if not present.all():
        ranks = np.append(np.cumsum(present) - 1, present.sum()).astype(np.int32)[ranks]
        values, counts = values[present], np.append(counts[:-1][present], counts[-1])
    has_missing = bool(counts[-1])

    levels = np.arange(len(values) + 1, dtype=np.int32)
    if merge_by is not None and not categorical and len(values) > 2:
        levels = _merged_levels(ranks, merge_by, len(values))
        ranks = levels[ranks]
        counts = np.bincount(ranks, minlength=levels[-1] + 1)
    commonest = int(counts.argmax())

    if categorical:
        top = int(len(values) > 1)
        zeros = top * (2 * counts[: len(values) if len(values) > 2 else 1] > len(ranks))
    else:
        top = int(levels[-1]) - (not has_missing)
        both_orders = has_missing and top > 0
        zeros = np.array([commonest, (commonest + 1) % (top + 1)][: 1 + both_orders])
    return Coding(categorical, values, levels, zeros.astype(np.int32), top, commonest), ranks


def _merged_levels(
    ranks: NDArray[np.int32], labels: NDArray[np.int32], n_values: int
) -> NDArray[np.int32]:
    lowest = np.full(n_values + 1, labels.max(), np.int32)
    highest = np.zeros(n_values + 1, np.int32)
    np.minimum.at(lowest, ranks, labels)
    np.maximum.at(highest, ranks, labels)
    pure = lowest == highest
    joins_previous = pure[1:] & pure[:-1] & (lowest[1:] == lowest[:-1])
    joins_previous[-1] = False  # a missing value is nobody's neighbour
    return np.append(0, np.cumsum(~joins_previous)).astype(np.int32)


class Attributes:
    """Every column's attributes, numbered in the order of the columns.

    After the table's own comes a column for each chain of `sets`, whose values are its levels.
    """

    def __init__(self, codings: Sequence[Coding], sets: Mapping[int, CategorySets]) -> None:
        self.codings, self.sets = list(codings), dict(sets)
        chains = [(at, each) for at in self.sets for each in range(len(self.sets[at].chains))]
        # By column, the table's column behind it and its chain, if any.
        self.sources = [(at, -1) for at in range(len(codings) - len(chains))] + chains
        sizes = [len(coding.zeros) for coding in codings]
        self.first = np.cumsum([0, *sizes])  # by column
        self.column = np.repeat(np.arange(len(sizes)), sizes)  # by attribute, as are the next two
        self.lowest = -np.concatenate([coding.zeros for coding in codings]).astype(np.int64)
        self.highest = self.lowest + np.repeat([coding.top for coding in codings], sizes)

        # One table for all columns, in which a column's levels start at its offset.
        entries = [coding.entries() for coding in codings]
        self.offsets = np.cumsum([0, *(len(value) for _, value in entries)])
        self.entry_value = np.concatenate([value for _, value in entries])
        self.entry_attribute = np.concatenate(
            [
                np.where(attribute == NO_ATTRIBUTE, NO_ATTRIBUTE, attribute + first)
                for (attribute, _), first in zip(entries, self.first, strict=False)
            ]
        ).astype(np.int32)

    def __len__(self) -> int:
        return len(self.column)

    def values(self, attribute: int, levels: NDArray[np.int32]) -> NDArray[np.int32]:
        """The attribute's value at each of these levels of its column."""
        coding, local = self._locate(attribute)
        return coding.positions(np.array(local, np.int32), levels) - int(coding.zeros[local])

    def to_test(self, attribute: int, threshold: int) -> tuple[Test, bool]:
        """The inverse transform: a threshold within the attribute's range as (test, mirrored)."""
        coding, local = self._locate(attribute)
        feature, chain = self.sources[self.column[attribute]]
        if coding.categorical:
            return Test(feature, members=(int(coding.values[local]),)), True
        level = threshold + int(coding.zeros[local]) - local
        if chain >= 0:
            members = self.sets[feature].members(chain, coding.values[level])
            return Test(feature, members=tuple(members)), False
        if level in (-1, coding.levels[-2]):
            return Test(feature, np.inf), level == -1
        last = np.searchsorted(coding.levels, level, side="right") - 1
        return Test(feature, float(coding.values[last]), (), local == 1), False

    def to_cut(self, test: Test) -> Cut:
        """The cut for a test. Its threshold is out of range if every row takes the same side."""
        sets = self.sets.get(test.feature)
        if len(test.members) > 1 or (sets and sets.listed):
            if not (place := sets and sets.find(test.members)):
                return Cut(0, int(self.highest[0]), False)  # a set that the program lacks
            chain, level, mirrored = place
            cut = self.to_cut(Test(self.sources.index((test.feature, chain)), level))
            return cut._replace(mirrored=mirrored)
        coding = self.codings[test.feature]
        if coding.categorical:
            matches = np.flatnonzero(coding.values == test.members[0])
            if not matches.size:
                local, position, mirrored = 0, -1, False
            elif matches[0] < len(coding.zeros):
                local, position, mirrored = int(matches[0]), 0, True
                if coding.top == 0:
                    position = -1
            else:  # the second of two categories is the absence of the first
                local, position, mirrored = 0, 0, False
        else:
            below = int(np.searchsorted(coding.values, test.threshold, side="right"))
            local = int(test.missing_left and len(coding.zeros) == 2)
            position = (int(coding.levels[below - 1]) if below else -1) + local
            mirrored = False
            if test.missing_left and not coding.values.size:
                position = 0
        attribute = int(self.first[test.feature]) + local
        return Cut(attribute, position - int(coding.zeros[local]), mirrored)

    def _locate(self, attribute: int) -> tuple[Coding, int]:
        column = self.column[attribute]
        return self.codings[column], int(attribute - self.first[column])
