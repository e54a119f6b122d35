"""Shares that follow the monotone columns across a whole tree."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from paritree.scoring.candidates import Floats
from paritree.tree import TreeStructure

# A column's values are bits: the gap or an unseen category, then each category, or each stretch
# between the tree's thresholds in ascending order. A box holds some of each column's.
_Box = dict[int, int]
_ALL = -1


def in_order(
    tree: TreeStructure, shares: Floats, weights: Floats, directions: Mapping[int, int]
) -> Floats:
    """The nodes' shares, pooled among any leaves whose favourable share goes the wrong way.

    This is the pooling of adjacent violators, on a partial order. Each leaf in turn absorbs the
    highest pool below it for as long as that lies higher, so the leaves so far stay in order.
    """
    favourable = np.isin(np.arange(len(tree.classes)), tree.positive)
    own = shares[:, favourable].sum(axis=1)
    level, mass = own.tolist(), weights.tolist()
    pool_of, below = list(range(len(level))), [set[int]() for _ in level]

    def pool(leaf: int) -> int:
        while pool_of[leaf] != leaf:
            leaf = pool_of[leaf]
        return leaf

    order = _Order(tree, directions)
    leaves = list(order.leaves(0, {}))
    for lower, higher in order.pairs:
        below[higher].add(lower)
    for leaf in leaves:
        while pools := {pool(other) for other in below[leaf]} - {leaf}:
            if level[highest := max(pools, key=level.__getitem__)] <= level[leaf]:
                break
            mass[leaf] += mass[highest]
            mean = level[leaf] + (level[highest] - level[leaf]) * mass[highest] / mass[leaf]
            level[leaf], pool_of[highest] = min(mean, level[highest]), leaf
            below[leaf] = pools | below[highest]
    pooled = np.array([level[pool(node)] for node in range(len(level))])[:, None]
    # A side's classes keep their proportions, which are the whole table's in a leaf that has none.
    mix = shares + 1e-200 * (shares[0] + 1e-12)
    sides = np.where(
        favourable, *(mix[:, side].sum(1)[:, None] for side in (favourable, ~favourable))
    )
    changed = mix / sides * np.where(favourable, pooled, 1 - pooled)
    return np.where(pooled == own[:, None], shares, changed)


class _Order:
    """The neighbouring leaves that an input passes between as one monotone column improves."""

    def __init__(self, tree: TreeStructure, directions: Mapping[int, int]) -> None:
        self._nodes, self._directions = tree.nodes, directions
        self.pairs: list[tuple[int, int]] = []
        self._left: dict[int, int] = {}  # the values that each split sends left
        for column in tree.used_columns:
            splits = {at: node for at, node in enumerate(tree.nodes) if node.column == column}
            cuts = sorted({n.threshold for n in splits.values() if n.threshold is not None})
            code_of = tree.schema.columns[column].code_of
            for at, node in splits.items():
                if node.threshold is None:
                    self._left[at] = sum(2 << code_of[category] for category in node.members)
                else:
                    present = (
                        -2 if node.threshold == math.inf else (4 << cuts.index(node.threshold)) - 2
                    )
                    self._left[at] = present | node.missing_left

    def leaves(self, at: int, box: _Box) -> Iterator[int]:
        """Each after all that must be no higher. Two meet at the split that parts them."""
        node = self._nodes[at]
        if node.is_leaf:
            yield at
            return
        direction, left = self._directions.get(node.column, 0), self._left[at]
        above = 1 << left.bit_length()
        values = box.get(node.column, _ALL)
        if direction and left > 0 and values & above and values & above >> 1:
            ends = [(node.left, above >> 1), (node.right, above)][::direction]
            for lower, within in self._reach(ends[0][0], box | {node.column: ends[0][1]}):
                higher = self._reach(ends[1][0], within | {node.column: ends[1][1]})
                self.pairs += [(lower, leaf) for leaf, _ in higher]
        for child, sent in [(node.left, left), (node.right, ~left)][:: direction or 1]:
            yield from self.leaves(child, box | {node.column: values & sent})

    def _reach(self, at: int, box: _Box) -> Iterator[tuple[int, _Box]]:
        """The leaves that inputs in the box reach from a node, each with those inputs."""
        node = self._nodes[at]
        if node.is_leaf:
            yield at, box
            return
        for child, sent in ((node.left, self._left[at]), (node.right, ~self._left[at])):
            if values := box.get(node.column, _ALL) & sent:
                yield from self._reach(child, box | {node.column: values})
