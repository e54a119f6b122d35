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

    The test is `x == category` on a categorical column, where None is the missing category, and
    `x <= threshold` on any other, where a missing value goes left if `missing_left`. An infinite
    threshold splits the present values from the missing ones.
    """

    column: int = -1  # a position in the schema; -1 at a leaf
    threshold: float | int | None = None  # None at a leaf and on a categorical column
    category: Category = None
    missing_left: bool = False
    left: int = -1
    right: int = -1
    decision: int = -1  # at a leaf, a position in the tree's classes
    rows: int = 0  # the training rows that came here

    @property
    def is_leaf(self) -> bool:
        return self.column < 0


def to_engine(nodes: Sequence[Node], schema: Schema, levels: Mapping[int, list[Any]]) -> "Nodes":
    """The nodes as flat arrays, for a table whose exact columns are ranks among `levels`."""
    thresholds, categories = [math.nan] * len(nodes), [-1] * len(nodes)
    for index, node in enumerate(nodes):
        if node.is_leaf:
            continue
        if node.threshold is None:
            categories[index] = schema.columns[node.column].code_of[node.category]
        elif node.column in levels and node.threshold != math.inf:
            thresholds[index] = bisect_right(levels[node.column], node.threshold) - 0.5
        else:
            thresholds[index] = node.threshold
    return {
        "feature": np.array([node.column for node in nodes], dtype=np.int32),
        "threshold": np.array(thresholds, dtype=np.float64),
        "category": np.array(categories, dtype=np.int32),
        "missing_left": np.array([node.missing_left for node in nodes], dtype=np.bool_),
        "left": np.array([node.left for node in nodes], dtype=np.int32),
        "right": np.array([node.right for node in nodes], dtype=np.int32),
        "decision": np.array([node.decision for node in nodes], dtype=np.int32),
    }
