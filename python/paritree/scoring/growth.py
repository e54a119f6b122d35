"""Growing each leaf for the least log-loss, with smoothed and monotone shares of the classes."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paritree.scoring.candidates import Candidates, Floats, Rows
from paritree.tree import Node, TreeStructure

_LEAF_ROWS = 50  # a share is then known to within about 0.07; a small table gets fewer
_PRIOR_ROWS = 10  # the weight of its parent's shares in a node's own
_LEAST_GAIN = 2.0  # of log-likelihood; one split with no effect gains this about one time in 20
_LEAST_SHARE = 1e-12


class _Range(NamedTuple):
    """What the monotone splits above a node leave of the favourable classes' share."""

    low: float = 0.0
    high: float = 1.0


class Growth:
    """The nodes, in preorder, and the shares of a tree that is grown on to `depth`.

    `leaves` is each row's leaf in `tree`, or -1 for a row that has no weight. `directions` holds
    1 or -1 for each monotone column.
    """

    def __init__(
        self,
        tree: TreeStructure,
        leaves: NDArray[Any],
        labels: NDArray[Any],
        weights: Floats | None,
        candidates: Candidates,
        *,
        depth: int,
        leaf_rows: int,
        directions: Mapping[int, int],
    ) -> None:
        self._tree, self._leaves, self._labels = tree, leaves, labels
        self._candidates, self._depth = candidates, depth
        rows = np.flatnonzero(leaves >= 0)
        self._weights = None if weights is None else weights / weights[rows].mean()
        self._leaf_rows = max(leaf_rows, min(_LEAF_ROWS, math.isqrt(len(rows))))
        self._favourable = np.isin(np.arange(len(tree.classes)), tree.positive)
        # Parting the gaps from the present values puts no values in order.
        self._directions = np.array(
            [directions.get(s.column, 0) * (s.threshold != math.inf) for s in candidates.splits]
        )
        self.nodes: list[Node] = []
        self.shares: list[Floats] = []
        totals = self._totals(rows)
        self._copy(0, rows, 0, (totals + 1 / len(totals)) / (totals.sum() + 1))

    def _copy(self, index: int, rows: Rows, level: int, above: Floats) -> int:
        """Add a node of the decision tree, and all below it."""
        node, shares = self._tree.nodes[index], self._smooth(self._totals(rows), above, _Range())
        if node.is_leaf:
            return self._grow(node.decision, rows, level, shares, _Range())
        place = self._add(node, shares)
        goes_left = self._leaves[rows] < node.right  # in preorder the left side comes first
        left = self._copy(node.left, rows[goes_left], level + 1, shares)
        right = self._copy(node.right, rows[~goes_left], level + 1, shares)
        self.nodes[place] = replace(node, left=left, right=right, rows=len(rows))
        return place

    def _grow(self, decision: int, rows: Rows, level: int, shares: Floats, within: _Range) -> int:
        place = self._add(Node(decision=decision, rows=len(rows)), shares)
        if level >= self._depth or len(rows) < 2 * self._leaf_rows or not len(self._directions):
            return place
        if (best := self._best_split(rows, shares, within)) is None:
            return place
        chosen, sides = best
        ranges = [within, within]
        if direction := self._directions[chosen]:
            # Every leaf on the lower side stays at or below every leaf on the higher.
            middle = float(sides[:, self._favourable].sum() / 2)
            ranges = [_Range(within.low, middle), _Range(middle, within.high)][::direction]
        split, *parts = self._candidates.part(chosen, rows)
        left, right = (
            self._grow(decision, part, level + 1, side, narrowed)
            for part, side, narrowed in zip(parts, sides, ranges, strict=True)
        )
        self.nodes[place] = replace(split, left=left, right=right, rows=len(rows))
        return place

    def _best_split(self, rows: Rows, shares: Floats, within: _Range) -> tuple[int, Floats] | None:
        """A position among the candidates, and the shares on its two sides."""
        weights = None if self._weights is None else self._weights[rows]
        left, n_left = self._candidates.sent_left(rows, self._labels[rows], len(shares), weights)
        allowed = np.flatnonzero(np.minimum(n_left, len(rows) - n_left) >= self._leaf_rows)
        totals = self._totals(rows)
        counts = np.stack([left[allowed], totals - left[allowed]]).clip(min=0)
        sides = self._smooth(counts, shares, within)  # (side, candidate, class)
        gains = (counts * np.log(sides)).sum(axis=(0, 2)) - totals @ np.log(shares)
        on_left, on_right = sides[..., self._favourable].sum(axis=2)
        gains[self._directions[allowed] * (on_right - on_left) < 0] = -math.inf
        if gains.max(initial=0) < _LEAST_GAIN:
            return None
        return int(allowed[gains.argmax()]), sides[:, gains.argmax()]

    def _smooth(self, counts: Floats, above: Floats, within: _Range) -> Floats:
        shares = np.maximum(counts + _PRIOR_ROWS * above, _LEAST_SHARE)
        favourable = shares[..., self._favourable].sum(axis=-1, keepdims=True)
        others = shares[..., ~self._favourable].sum(axis=-1, keepdims=True)
        kept = (favourable / (favourable + others)).clip(*within).clip(max=1 - _LEAST_SHARE)
        within_side = shares / np.where(self._favourable, favourable, others)
        return np.asarray(within_side * np.where(self._favourable, kept, 1 - kept))

    def _totals(self, rows: Rows) -> Floats:
        weights = None if self._weights is None else self._weights[rows]
        return np.bincount(self._labels[rows], weights, len(self._favourable)).astype(np.float64)

    def _add(self, node: Node, shares: Floats) -> int:
        self.nodes.append(node)
        self.shares.append(shares)
        return len(self.nodes) - 1
