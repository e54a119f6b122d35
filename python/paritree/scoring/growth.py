"""Growing each leaf for the least log-loss, with smoothed shares of the classes."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.scoring.candidates import Binning, Floats, Rows
from paritree.tree import Node, TreeStructure

_LEAF_ROWS = 50  # a share is then known to within about 0.07; a small table gets fewer
_PRIOR_ROWS = 10  # the weight of its parent's shares in a node's own
_LEAST_GAIN = 2.0  # of log-likelihood; one split with no effect gains this about one time in 20
_LEAST_SHARE = 1e-12


class Growth:
    """The nodes, in preorder, and the shares of a tree that is grown on to `depth`.

    `leaves` is each row's leaf in `tree`, or -1 for a row that has no weight. `directions` holds
    1 or -1 for each monotone column, on which a split must raise or lower the favourable share.
    """

    def __init__(
        self,
        tree: TreeStructure,
        leaves: NDArray[Any],
        labels: NDArray[Any],
        weights: Floats | None,
        binnings: list[Binning],
        *,
        depth: int,
        leaf_rows: int,
        directions: Mapping[int, int],
    ) -> None:
        self._tree, self._leaves, self._labels = tree, leaves, labels
        self._binnings, self._depth = binnings, depth
        self._splits = [(binning, at) for binning in binnings for at in range(len(binning.splits))]
        rows = np.flatnonzero(leaves >= 0)
        self._weights = None if weights is None else weights / weights[rows].mean()
        self._leaf_rows = max(leaf_rows, min(_LEAF_ROWS, math.isqrt(len(rows))))
        self._favourable = np.isin(np.arange(len(tree.classes)), tree.positive)
        # Parting the gaps from the present values puts no values in order.
        self._directions = np.array(
            [
                directions.get(split.column, 0) * (split.threshold != math.inf)
                for binning in binnings
                for split in binning.splits
            ]
        )
        self.nodes: list[Node] = []
        self.shares: list[Floats] = []
        totals = self._totals(rows)
        self._add(0, rows, 0, (totals + 1 / len(totals)) / (totals.sum() + 1))

    def _add(self, index: int, rows: Rows, level: int, above: Floats) -> int:
        """Add a node of the decision tree, or a part of the leaf `index`, and all below it."""
        node, place = self._tree.nodes[index], len(self.nodes)
        shares = self._smooth(self._totals(rows), above)
        self.nodes.append(Node(decision=node.decision, rows=len(rows)))
        self.shares.append(shares)
        if not node.is_leaf:
            # In preorder the left side comes first.
            goes_left, below = self._leaves[rows] < node.right, (node.left, node.right)
        elif level < self._depth and (best := self._best_split(rows, shares)):
            (node, goes_left), below = best, (index, index)
        else:
            return place
        left = self._add(below[0], rows[goes_left], level + 1, shares)
        right = self._add(below[1], rows[~goes_left], level + 1, shares)
        self.nodes[place] = replace(node, left=left, right=right, rows=len(rows))
        return place

    def _best_split(self, rows: Rows, shares: Floats) -> tuple[Node, NDArray[np.bool_]] | None:
        if len(rows) < 2 * self._leaf_rows or not self._splits:
            return None
        labels, totals = self._labels[rows], self._totals(rows)
        weights = None if self._weights is None else self._weights[rows]
        sent = np.concatenate(
            [binning.sent_left(rows, labels, len(shares), weights) for binning in self._binnings]
        )
        left, n_left = sent[:, :-1], sent[:, -1]
        counts = np.stack([left, totals - left]).clip(min=0)
        sides = self._smooth(counts, shares)  # (side, split, class)
        gains = (counts * np.log(sides)).sum(axis=(0, 2)) - totals @ np.log(shares)
        on_left, on_right = sides[..., self._favourable].sum(axis=2)
        gains[self._directions * (on_right - on_left) < 0] = -math.inf
        gains[np.minimum(n_left, len(rows) - n_left) < self._leaf_rows] = -math.inf
        binning, at = self._splits[gains.argmax()]
        return binning.part(at, rows) if gains.max() >= _LEAST_GAIN else None

    def _smooth(self, counts: Floats, above: Floats) -> Floats:
        shares = counts + _PRIOR_ROWS * above
        shares = np.maximum(shares / shares.sum(axis=-1, keepdims=True), _LEAST_SHARE)
        return np.asarray(shares / shares.sum(axis=-1, keepdims=True))

    def _totals(self, rows: Rows) -> Floats:
        weights = None if self._weights is None else self._weights[rows]
        return np.bincount(self._labels[rows], weights, len(self._favourable)).astype(np.float64)
