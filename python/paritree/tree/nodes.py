"""A tree's nodes in the user's units, and their translation for the engine."""

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from paritree.data import Schema
from paritree.data.coded import Category

if TYPE_CHECKING:
    from paritree._core import Nodes


@dataclass(frozen=True)
class Node:
    """A leaf, or a split whose rows go left when its test holds.

    On a categorical column the test is `x in categories`, or without any `x == category`. None is
    the missing category, and an unseen one goes right. On any other column it is `x <= threshold`,
    where a missing value goes left if `missing_left`. An infinite threshold splits the present
    values from the missing ones.
    """

    column: int = -1  # a position in the schema; -1 at a leaf
    threshold: float | int | None = None  # None at a leaf and on a categorical column
    category: Category = None
    missing_left: bool = False
    left: int = -1
    right: int = -1
    decision: int = -1  # at a leaf, a position in the tree's classes
    rows: int = 0  # the training rows that came here
    categories: tuple[Category, ...] = ()  # a set of two or more, in the schema's order

    @property
    def is_leaf(self) -> bool:
        return self.column < 0

    @property
    def members(self) -> tuple[Category, ...]:
        """The categories that go left, at a split on a categorical column."""
        return self.categories or (self.category,)


NO_TEST = (-1, math.nan, -1, False)  # a leaf's


def flatten(tests: Sequence[Sequence[Any]], links: Sequence[Sequence[int]]) -> "Nodes":
    """Each node's (column, threshold, category, missing_left) and (left, right, decision)."""
    feature, threshold, category, missing_left = zip(*tests, strict=True)
    left, right, decision = np.array(links, np.int32).T.copy()
    return {
        "feature": np.array(feature, np.int32),
        "threshold": np.array(threshold, np.float64),
        "category": np.array(category, np.int32),
        "missing_left": np.array(missing_left, bool),
        "left": left,
        "right": right,
        "decision": decision,
    }


def to_engine(nodes: Sequence[Node], schema: Schema, levels: Mapping[int, list[Any]]) -> "Nodes":
    """The nodes as flat arrays, for a table whose exact columns are ranks among `levels`."""

    def test(node: Node) -> tuple[Any, ...]:
        column, cut = node.column, node.threshold
        if cut is None:
            return column, math.nan, schema.columns[column].code_of[node.category], False
        if column in levels and cut != math.inf:
            cut = bisect_right(levels[column], cut) - 0.5
        return column, cut, -1, node.missing_left

    tests = [NO_TEST if node.is_leaf else test(node) for node in nodes]
    return flatten(tests, [(node.left, node.right, node.decision) for node in nodes])
