"""A tree's nodes in the user's units, and their translation for the engine."""

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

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
    def children(self) -> tuple[int, ...]:
        return () if self.is_leaf else (self.left, self.right)

    @property
    def members(self) -> tuple[Category, ...]:
        """The categories that go left, at a split on a categorical column."""
        return self.categories or (self.category,)


class Test(NamedTuple):
    """A split as the engine states it. `members` are category codes, ascending."""

    feature: int
    threshold: float = math.nan
    members: tuple[int, ...] = ()
    missing_left: bool = False

    @staticmethod
    def of(nodes: "Nodes", index: int) -> "Test":
        category = int(nodes["category"][index])
        members = nodes.get("sets", {}).get(index, [category] if category >= 0 else ())
        feature, threshold = int(nodes["feature"][index]), float(nodes["threshold"][index])
        return Test(feature, threshold, tuple(members), bool(nodes["missing_left"][index]))


NO_TEST = Test(-1)  # a leaf's


def flatten(tests: Sequence[Test], links: Sequence[Sequence[int]]) -> "Nodes":
    """Each node's test and its (left, right, decision)."""
    feature, threshold, members, missing_left = zip(*tests, strict=True)
    left, right, decision = np.array(links, np.int32).T.copy()
    nodes: Nodes = {
        "feature": np.array(feature, np.int32),
        "threshold": np.array(threshold, np.float64),
        "category": np.array([each[0] if each else -1 for each in members], np.int32),
        "missing_left": np.array(missing_left, bool),
        "left": left,
        "right": right,
        "decision": decision,
    }
    if sets := {index: list(each) for index, each in enumerate(members) if len(each) > 1}:
        nodes["sets"] = sets
    return nodes


def coded_threshold(threshold: float, levels: list[Any] | None) -> float:
    """What to compare an encoded column with. An exact one holds ranks among its `levels`."""
    if levels is None or threshold == math.inf:
        return threshold
    return bisect_right(levels, threshold) - 0.5


def to_engine(nodes: Sequence[Node], schema: Schema, levels: Mapping[int, list[Any]]) -> "Nodes":
    """The nodes as flat arrays, for a table whose exact columns are ranks among `levels`."""

    def test(node: Node) -> Test:
        column, cut = node.column, node.threshold
        if cut is None:
            code_of = schema.columns[column].code_of
            return Test(column, members=tuple(sorted(code_of[each] for each in node.members)))
        return Test(column, coded_threshold(cut, levels.get(column)), (), node.missing_left)

    tests = [NO_TEST if node.is_leaf else test(node) for node in nodes]
    return flatten(tests, [(node.left, node.right, node.decision) for node in nodes])
