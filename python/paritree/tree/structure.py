"""The fitted tree. It knows nothing of the learner that made it."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from paritree.data import Encoded, Schema, encode_like
from paritree.data.encoding import refuse_infinite
from paritree.tree.conditions import Condition, Interval, Wording, merge_path
from paritree.tree.nodes import Node, to_engine
from paritree.tree.privacy import disclosed

if TYPE_CHECKING:
    from paritree._core import Nodes

_BLOCK_CELLS = 2**17  # a block of a matrix stays in the cache from its check to its routing


@dataclass(frozen=True, eq=False)
class Grouping:
    """One division of the training rows into groups. `name` is its columns', such as "sex & race".

    `counts[node, group, label]` is the weight that reached a node. If the groups are `estimated`,
    each row's weight is shared among them by its probabilities.
    """

    name: str
    groups: tuple[str, ...]
    counts: NDArray[np.float64]
    estimated: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class TreeStructure:
    """A decision tree over named columns.

    `nodes` are in preorder, the root first. `counts[node, group, label]` is the training weight
    that reached a node; without a sensitive column `groups` is empty and that axis has length 1.
    Those are the counts that the tree prints, and `groupings` has them for every rule's groups.
    `positive` holds the positions in `classes` of the favourable ones. Unless `positive_named`,
    nobody said which those are, and it is merely the last.

    `scores` is this tree grown on for `predict_proba`, with the same decisions. It has no groups,
    and its `counts` are each node's smoothed shares of the classes.
    """

    schema: Schema
    nodes: tuple[Node, ...]
    classes: NDArray[Any]
    positive: tuple[int, ...]
    groups: tuple[str, ...]
    counts: NDArray[np.float64]
    scores: "TreeStructure | None" = None
    groupings: tuple[Grouping, ...] = ()
    positive_named: bool = True

    def __post_init__(self) -> None:
        if self.groups and not self.groupings:
            object.__setattr__(self, "groupings", (Grouping("", self.groups, self.counts),))

    @property
    def n_leaves(self) -> int:
        return (len(self.nodes) + 1) // 2

    @property
    def depth(self) -> int:
        return max(map(len, self.paths))

    @property
    def weighted(self) -> bool:
        """Whether `counts` are anything but numbers of rows."""
        rows = [node.rows for node in self.nodes]
        return bool(rows[0]) and self.counts.sum(axis=(1, 2)).tolist() != rows

    @cached_property
    def used_columns(self) -> tuple[int, ...]:
        """The positions in the schema of the columns that the tree splits on."""
        return tuple(sorted({node.column for node in self.nodes if not node.is_leaf}))

    @cached_property
    def frequencies(self) -> NDArray[np.float64]:
        """Each node's shares of the classes."""
        by_label = self.counts.sum(axis=1)
        shares: NDArray[np.float64] = by_label / by_label.sum(axis=1, keepdims=True)
        return shares

    @cached_property
    def favourable_shares(self) -> NDArray[np.float64]:
        """Each node's probability of a favourable label."""
        return np.asarray(self.frequencies[:, self.positive].sum(axis=1))

    @property
    def feature_importances(self) -> NDArray[np.float64]:
        """Each column's share of the fall in Gini impurity. They are all 0 if there is none."""
        impurity = self.counts.sum(axis=(1, 2)) * (1 - (self.frequencies**2).sum(axis=1))
        falls = np.zeros(len(self.schema.columns))
        for index, node in enumerate(self.nodes):
            if not node.is_leaf:
                falls[node.column] += max(0.0, impurity[index] - impurity[[*node.children]].sum())
        return falls / (falls.sum() or 1)

    def apply(self, X: Any) -> NDArray[np.int32]:
        """Each row's leaf, as a position in `nodes`."""
        if self._is_plain_matrix(X):
            return self._apply_matrix(X)
        return self.apply_encoded(encode_like(self.schema, X, self.used_columns))

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's decision."""
        return self._decisions.take(self.apply(X))

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each row's scores, or without any the training frequencies of the classes in its leaf.

        A bound or a cost can make a leaf decide against its majority: `predict` is the decision.
        """
        scoring = self.scores or self
        return scoring.frequencies.take(scoring.apply(X), axis=0)

    def explain(self, X: Any, *, names: Any = None) -> list[tuple[str, ...]]:
        """For each row, the conditions that led to its decision, one for each column."""
        encoded = encode_like(self.schema, X, self.used_columns)
        leaves, wording = self.apply_encoded(encoded), Wording.of(names)
        explained = np.empty(len(leaves), dtype=object)
        for leaf in np.unique(leaves).tolist():
            rows = np.flatnonzero(leaves == leaf)
            merged = merge_path(self.schema, self.paths[leaf])
            # Rows of one leaf differ only in which of the path's numbers they lack: a bit for each.
            gaps = np.zeros(len(rows), dtype=np.int64)
            for bit, column in enumerate(merged):
                gaps |= np.isnan(encoded.columns[column][rows]).astype(np.int64) << bit
            patterns, pattern_of_row = np.unique(gaps, return_inverse=True)
            words = (
                tuple(c.describe(p >> bit & 1, wording) for bit, c in enumerate(merged.values()))
                for p in patterns.tolist()
            )
            explained[rows] = np.fromiter(words, dtype=object)[pattern_of_row]
        return list(explained)

    def branches(self, node: int, *, names: Any = None, sentence: bool = False) -> tuple[str, str]:
        """A split's left and right branch in words, such as `age <= 30` and `age > 30`."""
        split, wording = self.nodes[node], Wording.of(names, sentence)
        if split.is_leaf:
            raise ValueError(f"Node {node} is a leaf, so it has no branches.")
        left, right = self.step_to(split.left), self.step_to(split.right)
        return left.describe(None, wording), right.describe(None, wording)

    def conditions(
        self, node: int, *, names: Any = None, sentence: bool = False
    ) -> tuple[str, ...]:
        """What a row must meet to reach a node, one condition for each column."""
        merged = merge_path(self.schema, self.paths[node]).values()
        return tuple(c.describe(None, Wording.of(names, sentence)) for c in merged)

    def step_to(self, node: int) -> Condition:
        """The condition that leads from a node's parent to the node."""
        path = self.paths[node]
        ((column, step),) = merge_path(self.schema, path[-1:]).items()
        whole = merge_path(self.schema, path)[column]
        if isinstance(step, Interval) and isinstance(whole, Interval):
            return replace(step, missing=whole.missing)  # gaps may have left further up
        return step

    def disclosed(self) -> Self:
        """The same tree without unused columns' values, or rare categories that it ignores."""
        return self.with_schema(disclosed(self.schema, (self.scores or self).nodes))

    def with_schema(self, schema: Schema) -> Self:
        scores = self.scores and replace(self.scores, schema=schema)
        return replace(self, schema=schema, scores=scores)

    def __repr__(self) -> str:
        return f"Tree(depth={self.depth}, n_leaves={self.n_leaves})"

    def __eq__(self, other: object) -> bool:
        """Whether the rules and the counts are the same, whatever the scores and the reading."""
        return (
            isinstance(other, TreeStructure)
            and self.nodes == other.nodes
            and self._tested_columns == other._tested_columns
            and (self.positive, self.groups) == (other.positive, other.groups)
            and self.classes.tolist() == other.classes.tolist()
            and np.array_equal(self.counts, other.counts)
        )

    def __hash__(self) -> int:
        return hash(self.nodes)

    def __reduce__(self) -> tuple[Any, ...]:
        # Leaves the cached properties out of a pickle too.
        public = self.disclosed()
        return type(self), tuple(getattr(public, field.name) for field in fields(self))

    @property
    def _tested_columns(self) -> list[tuple[Any, ...]]:
        used = (self.schema.columns[index] for index in self.used_columns)
        return [(column.name, column.kind, column.order) for column in used]

    @cached_property
    def paths(self) -> list[tuple[tuple[Node, bool], ...]]:
        """The (split, went left) steps from the root to each node."""
        paths: list[tuple[tuple[Node, bool], ...]] = [()] * len(self.nodes)
        for index, node in enumerate(self.nodes):
            for child in node.children:
                paths[child] = (*paths[index], (node, child == node.left))
        return paths

    @cached_property
    def _decisions(self) -> NDArray[Any]:
        return self.classes[[node.decision for node in self.nodes]]

    @cached_property
    def _plain_nodes(self) -> "Nodes":
        return to_engine(self.nodes, self.schema, {})

    @cached_property
    def _matrix_nodes(self) -> "Nodes":
        """For numbers as they are stored, which in single precision is not as they are written."""
        nodes = self._plain_nodes.copy()
        splits = zip(nodes["feature"].tolist(), nodes["threshold"].tolist(), strict=True)
        nodes["threshold"] = np.array([self.schema.columns[at].bound(cut) for at, cut in splits])
        return nodes

    @cached_property
    def _splits_numbers_only(self) -> bool:
        used = (self.schema.columns[column] for column in self.used_columns)
        return all(c.kind == "number" and not (c.order or c.gap_codes) for c in used)

    def _is_plain_matrix(self, X: Any) -> bool:
        return (
            type(X) is np.ndarray
            and X.shape[1:] == (len(self.schema.columns),)
            and X.dtype.kind in "biuf"
            and self._splits_numbers_only
        )

    def _apply_matrix(self, X: NDArray[Any]) -> NDArray[np.int32]:
        from paritree import _core

        ready = X.dtype in (np.float32, np.float64) and X.flags.aligned
        leaves = np.empty(len(X), dtype=np.int32)
        step = max(1024, _BLOCK_CELLS // X.shape[1])
        for start in range(0, len(X), step):
            block = X[start : start + step] if ready else X[start : start + step].astype(np.float64)
            if X.dtype.kind == "f" and np.isinf(block).any():
                for name, values in zip(self.schema.names, X.T, strict=True):
                    refuse_infinite(values, name)
            leaves[start : start + step] = _core.apply_matrix(self._matrix_nodes, block)
        return leaves

    def apply_encoded(self, encoded: Encoded) -> NDArray[np.int32]:
        """Each row's leaf. The table's schema must have every category that the tree tests."""
        from paritree import _core

        is_plain = encoded.schema is self.schema and not encoded.levels
        nodes = (
            self._plain_nodes if is_plain else to_engine(self.nodes, encoded.schema, encoded.levels)
        )
        return _core.apply_columns(nodes, encoded.columns, encoded.n_rows)
