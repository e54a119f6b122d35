"""Sending encoded rows down a tree's nodes, with numpy alone."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.data import Column, Encoded
from paritree.data.coded import Category
from paritree.tree.nodes import Node, coded_threshold

Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]


def route(nodes: Sequence[Node], encoded: Encoded) -> NDArray[np.int32]:
    """Each row's leaf."""
    leaves = np.empty(encoded.n_rows, dtype=np.int32)
    rows_at = {0: np.arange(encoded.n_rows)}
    for index, node in enumerate(nodes):
        rows = rows_at.pop(index)
        if node.is_leaf:
            leaves[rows] = index
        else:
            left = goes_left(node, encoded, encoded.columns[node.column].take(rows))
            rows_at[node.left], rows_at[node.right] = rows.compress(left), rows.compress(~left)
    return leaves


def goes_left(node: Node, encoded: Encoded, values: NDArray[Any]) -> Mask:
    """`values` are some of the split's column, as it is encoded."""
    if node.threshold is None:
        return is_among(node.members, encoded.schema.columns[node.column], values)
    cut = coded_threshold(node.threshold, encoded.levels.get(node.column))
    return ~(values > cut) if node.missing_left else values <= cut


def is_among(categories: Iterable[Category], column: Column, codes: NDArray[Any]) -> Mask:
    inside = np.zeros(len(column.categories) + 1, dtype=np.bool_)  # the last is for the code -1
    inside[[column.code_of[value] for value in categories if value in column.code_of]] = True
    return inside.take(codes)
