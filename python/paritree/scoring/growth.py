"""Growing each leaf for the least log-loss, with smoothed shares of the classes."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paritree.scoring.candidates import Candidates, Floats, Rows
from paritree.tree import Node, TreeStructure

_LEAF_ROWS = 50  # a share is then known to within about 0.07; a small table gets fewer
_PRIOR_ROWS = 10  # the weight of its parent's shares in a node's own
_LEAST_GAIN = 2.0  # of log-likelihood; one split with no effect gains this about one time in 20
_RIVALS = 2  # columns whose best splits are compared by what they gain over two levels
_LEAST_SHARE = 1e-12


class _Option(NamedTuple):
    candidate: int
    gain: float
    shares: Floats  # of its two sides


@dataclass
class _Leaf:
    rows: Rows
    shares: Floats
    options: list[_Option] | None = None  # kept from the look ahead, for when it is grown


class _Part(NamedTuple):
    split: Node
    gain: float
    sides: list[_Leaf]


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
        self._columns = np.array([split.column for split in candidates.splits])
        self.nodes: list[Node] = []
        self.shares: list[Floats] = []
        totals = self._totals(rows)
        self._copy(0, rows, 0, (totals + 1 / len(totals)) / (totals.sum() + 1))

    def _copy(self, index: int, rows: Rows, level: int, above: Floats) -> int:
        """Add a node of the decision tree, and all below it."""
        node, shares = self._tree.nodes[index], self._smooth(self._totals(rows), above)
        if node.is_leaf:
            return self._grow(node.decision, level, _Leaf(rows, shares))
        place = self._add(node, shares)
        goes_left = self._leaves[rows] < node.right  # in preorder the left side comes first
        left = self._copy(node.left, rows[goes_left], level + 1, shares)
        right = self._copy(node.right, rows[~goes_left], level + 1, shares)
        self.nodes[place] = replace(node, left=left, right=right, rows=len(rows))
        return place

    def _grow(self, decision: int, level: int, leaf: _Leaf) -> int:
        place = self._add(Node(decision=decision, rows=len(leaf.rows)), leaf.shares)
        if level >= self._depth or not (options := self._options(leaf)):
            return place
        # The split that gains most now may leave little to gain, so the next level counts too.
        parts = [
            self._part(leaf, option)
            for option in options[: _RIVALS if level + 1 < self._depth else 1]
        ]
        if len(parts) > 1:
            parts.sort(key=lambda part: -part.gain - sum(map(self._best_gain, part.sides)))
        left, right = (self._grow(decision, level + 1, side) for side in parts[0].sides)
        self.nodes[place] = replace(parts[0].split, left=left, right=right, rows=len(leaf.rows))
        return place

    def _best_gain(self, leaf: _Leaf) -> float:
        return max((option.gain for option in self._options(leaf)), default=0.0)

    def _options(self, leaf: _Leaf) -> list[_Option]:
        """The best split of each of the few best columns, in order."""
        if leaf.options is None:
            enough = len(leaf.rows) >= 2 * self._leaf_rows and len(self._directions)
            leaf.options = list(islice(self._rank(leaf), _RIVALS)) if enough else []
        return leaf.options

    def _rank(self, leaf: _Leaf) -> Iterator[_Option]:
        rows, shares = leaf.rows, leaf.shares
        weights = None if self._weights is None else self._weights[rows]
        left, n_left = self._candidates.sent_left(rows, self._labels[rows], len(shares), weights)
        allowed = np.flatnonzero(np.minimum(n_left, len(rows) - n_left) >= self._leaf_rows)
        totals = self._totals(rows)
        counts = np.stack([left[allowed], totals - left[allowed]]).clip(min=0)
        sides = self._smooth(counts, shares)  # (side, candidate, class)
        gains = (counts * np.log(sides)).sum(axis=(0, 2)) - totals @ np.log(shares)
        on_left, on_right = sides[..., self._favourable].sum(axis=2)
        gains[self._directions[allowed] * (on_right - on_left) < 0] = -math.inf
        columns = self._columns[allowed]
        while gains.max(initial=0) >= _LEAST_GAIN:
            best = int(gains.argmax())
            yield _Option(int(allowed[best]), float(gains[best]), sides[:, best].copy())
            gains[columns == columns[best]] = -math.inf

    def _part(self, leaf: _Leaf, option: _Option) -> _Part:
        split, *rows = self._candidates.part(option.candidate, leaf.rows)
        return _Part(split, option.gain, list(map(_Leaf, rows, option.shares)))

    def _smooth(self, counts: Floats, above: Floats) -> Floats:
        shares = counts + _PRIOR_ROWS * above
        shares = np.maximum(shares / shares.sum(axis=-1, keepdims=True), _LEAST_SHARE)
        return np.asarray(shares / shares.sum(axis=-1, keepdims=True))

    def _totals(self, rows: Rows) -> Floats:
        weights = None if self._weights is None else self._weights[rows]
        return np.bincount(self._labels[rows], weights, len(self._favourable)).astype(np.float64)

    def _add(self, node: Node, shares: Floats) -> int:
        self.nodes.append(node)
        self.shares.append(shares)
        return len(self.nodes) - 1
