"""What the integer program is made of, and how large it is, before any row is written."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paritree.errors import Message
from paritree.solvers.milp.program.attributes import NO_ATTRIBUTE, Attributes
from paritree.solvers.milp.program.observations import Observations
from paritree.solvers.milp.program.rows import NO_ROWS, SAFE_COEFFICIENT, Rows, stack

FORMULATIONS = ("tight", "printed")


@dataclass(frozen=True)
class Block:
    """Consecutive columns of the program, laid out as an array."""

    first: int
    shape: tuple[int, ...]

    @property
    def span(self) -> slice:
        return slice(self.first, self.first + math.prod(self.shape))

    @property
    def columns(self) -> NDArray[np.int64]:
        return np.arange(self.span.start, self.span.stop).reshape(self.shape)

    def of(self, vector: NDArray[np.float64]) -> NDArray[np.float64]:
        """A writable view of this block's part of a vector over all columns."""
        return vector[self.span].reshape(self.shape)


class Limit(NamedTuple):
    """One of the problem's constraints on the selected amounts of its cells."""

    cells: list[int]
    coefficients: list[int]
    upper: int


class Cap(NamedTuple):
    """One of the problem's limits on shape, as a sum over the block `split` or `uses`."""

    block: str
    coefficients: list[int]
    upper: int


class CellAmounts(NamedTuple):
    """What selecting an observation adds to a cell, cell by cell. It may be listed repeatedly."""

    first: NDArray[np.int64]  # each cell's first entry, and then the end
    observation: NDArray[np.int32]
    amount: NDArray[np.int64]


class Extents(NamedTuple):
    """Each observation's M of (4), its M' of (5), and its number of nonzero attributes."""

    big_m_left: NDArray[np.int32]
    big_m_right: NDArray[np.int32]
    nonzeros: NDArray[np.int64]


@dataclass(frozen=True, eq=False, kw_only=True)
class Formulation:
    """DTIP or DA-DTIP, in plain arrays that can be sent to another process."""

    depth: int
    attributes: Attributes
    attribute_column: NDArray[np.intp]  # the column of X behind each attribute
    n_features: int
    observations: Observations
    kept: slice | NDArray[np.intp]  # the task's rows that have weight, and so an observation
    decision_costs: NDArray[np.int64]  # (observations, classes)
    split_cost: int
    positive: NDArray[np.bool_]  # by class
    outcomes: tuple[str, ...]  # which of the blocks "error", "selected" and "decision" there are
    min_samples_leaf: int
    amounts: CellAmounts
    limits: Sequence[Limit]
    caps: Sequence[Cap]
    printed: bool
    merged_neighbours: bool
    added: Rows = NO_ROWS
    added_counts: Sequence[int] = ()  # the rows of each call of add_rows
    # Whether a row may need a split that changes no decision. The solution is then the tree as it
    # stands: every leaf holds a row, and sibling leaves may agree.
    literal: bool = False

    def adding(self, parts: Sequence[Rows]) -> "Formulation":
        """The program with a user's rows. Any columns that they call for come after the others."""
        rows, outcomes = stack(parts), self.outcomes
        on_error = self.in_blocks(rows.index, "error")
        if on_error.any() and "decision" not in outcomes:  # (8) alone lets e overstate
            outcomes = (*outcomes, "decision")
        # Removing an idle split changes no decision, and can only lower `uses`.
        bounded_below = np.where(
            rows.value > 0, rows.lower[rows.row_of_entry], -rows.upper[rows.row_of_entry]
        )
        survives = self.in_blocks(rows.index, "uses") & (bounded_below == -np.inf)
        survives |= self.in_blocks(rows.index, "error", "selected", "decision")
        return replace(
            self,
            added=rows,
            added_counts=[len(part) for part in parts],
            outcomes=outcomes,
            literal=not survives.all(),
        )

    @cached_property
    def added_for_highs(self) -> Rows:
        widest = float((self.attributes.highest - self.attributes.lowest).max())
        on_threshold = self.in_blocks(self.added.index, "threshold")
        return self.added.conditioned(np.where(on_threshold, widest, 1.0))

    @property
    def n_nodes(self) -> int:
        return (1 << self.depth) - 1

    @property
    def n_leaves(self) -> int:
        return 1 << self.depth

    @property
    def n_classes(self) -> int:
        return len(self.positive)

    @property
    def always_tests(self) -> bool:
        """Whether a node that does not split still has a feature, as (3) is printed."""
        return self.printed and not self.literal

    @cached_property
    def blocks(self) -> dict[str, Block]:
        n, sized = len(self.observations), self.min_samples_leaf > 1
        shapes: list[tuple[str, tuple[int, ...], bool]] = [
            ("feature", (self.n_nodes, len(self.attributes)), True),  # f
            ("threshold", (self.n_nodes,), True),  # c
            ("prediction", (self.n_leaves, self.n_classes), True),  # p
            ("path", (n, self.depth), True),  # x
            ("error", (n,), "error" in self.outcomes),  # e
            ("selected", (n,), "selected" in self.outcomes),  # z
            ("member", (n, self.n_leaves), sized),
            ("split", (self.n_nodes,), True),
            ("uses", (self.n_features,), True),
            ("decision", (n, self.n_classes), "decision" in self.outcomes),
            ("member", (n, self.n_leaves), self.literal and self.depth > 0 and not sized),
        ]
        blocks, first = {}, 0
        for name, shape, present in shapes:
            if present:
                blocks[name] = Block(first, shape)
                first += math.prod(shape)
        return blocks

    @property
    def n_columns(self) -> int:
        return max(int(block.span.stop) for block in self.blocks.values())

    def in_blocks(self, columns: NDArray[Any], *names: str) -> NDArray[np.bool_]:
        inside = np.zeros(len(columns), bool)
        for span in (self.blocks[name].span for name in names if name in self.blocks):
            inside |= (span.start <= columns) & (columns < span.stop)
        return inside

    def rows_on(self, rows: Rows, *names: str) -> Rows:
        """Those of the rows that touch no other blocks."""
        return rows.where(~rows.any_entry(~self.in_blocks(rows.index, *names)))

    @property
    def attribute_ranges(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """LF and UF of (9) for each attribute: the thresholds that a split on it may take."""
        lowest, highest = self.attributes.lowest, self.attributes.highest
        if self.printed:
            return np.full_like(lowest, lowest.min()), np.full_like(highest, highest.max())
        return lowest, highest - 1

    @property
    def rows_per_observation(self) -> int:
        per_leaf = ("error" in self.blocks) + 2 * ("selected" in self.blocks)
        membership = (self.depth + 1) * ("member" in self.blocks)
        return 2 * self.n_nodes + per_leaf * self.n_leaves + membership

    def nonzeros_per_observation(self) -> NDArray[np.int64]:
        depth = self.depth
        path_terms = sum((level + 1) << level for level in range(depth))
        per_leaf = 0
        if "error" in self.blocks:
            per_leaf += depth + self.n_classes
        if "selected" in self.blocks:
            per_leaf += 2 * (depth + int(self.positive.sum()) + 1)
        fixed = path_terms + per_leaf * self.n_leaves
        if "member" in self.blocks:
            fixed += depth * (self.n_leaves // 2 + 1) + self.n_leaves
        splits = 2 * self.n_nodes * (self.extents.nonzeros + 1)
        return splits + np.where(self.extents.big_m_left, path_terms + fixed, fixed)

    def objective(self) -> tuple[NDArray[np.int64], int]:
        """Equation (2) in whole units: each column's cost, and the constant term."""
        blocks, table = self.blocks, self.decision_costs
        costs = np.zeros(self.n_columns, np.int64)
        costs[blocks["split"].span] = self.split_cost
        if "decision" in blocks:
            base = table.min(axis=1)
            costs[blocks["decision"].span] = (table - base[:, None]).ravel()
        elif "error" in blocks:
            base = table.min(axis=1)
            costs[blocks["error"].span] = table.max(axis=1) - base
        else:
            base = table[:, self.positive.argmin()]
            costs[blocks["selected"].span] = table[:, self.positive.argmax()] - base
        return costs, int(base.sum())

    def whole_rows(self) -> Iterator[tuple[NDArray[Any], NDArray[Any], int]]:
        """The limits and then the caps, as (columns, whole coefficients, upper)."""
        first, observation, amount = self.amounts
        reach = float(np.abs(amount).sum(dtype=float))
        for limit in self.limits:
            fits = reach * max(map(abs, limit.coefficients), default=0) < 2**62
            sums = np.zeros(len(self.observations), np.int64 if fits else object)
            for cell, coefficient in zip(limit.cells, limit.coefficients, strict=True):
                own = slice(first[cell], first[cell + 1])
                np.add.at(sums, observation[own], amount[own].astype(sums.dtype) * coefficient)
            involved = np.flatnonzero(sums)
            yield self.blocks["selected"].first + involved, sums[involved], limit.upper
        for cap in self.caps:
            yield self.blocks[cap.block].columns, np.array(cap.coefficients, np.int64), cap.upper

    @cached_property
    def extents(self) -> Extents:
        attributes = self.attributes
        lowest, highest = self.attribute_ranges
        used = attributes.entry_attribute != NO_ATTRIBUTE
        value = attributes.entry_value
        # M' has the 1 that the thesis lacks, without which the threshold UF is cut off.
        above = np.where(used, value - lowest[attributes.entry_attribute], 0).max(axis=1)
        below = np.where(used, highest[attributes.entry_attribute] + 1 - value, 0).max(axis=1)
        nonzero = np.count_nonzero(value, axis=1)

        n = len(self.observations)
        left = np.zeros(n, np.int32)
        right = np.ones(n, np.int32)  # a node without a feature has v = c = 0
        nonzeros = np.zeros(n, np.int64)
        for offset, levels in zip(attributes.offsets, self.observations.levels, strict=False):
            np.maximum(left, above[offset:][levels], out=left)
            np.maximum(right, below[offset:][levels], out=right)
            nonzeros += nonzero[offset:][levels]
        return Extents(left, right, nonzeros)

    @cached_property
    def doubt(self) -> str | None:
        """Why HiGHS's bound would prove nothing about the task, if it would not."""
        if not self.depth:
            return None
        if self.merged_neighbours:
            return "merging neighbouring values can lose the best tree"
        if max(self.extents.big_m_left.max(), self.extents.big_m_right.max()) > SAFE_COEFFICIENT:
            return f"HiGHS cannot tell over {SAFE_COEFFICIENT:,} values of a column apart"
        if self.min_samples_leaf > SAFE_COEFFICIENT:
            return Message(
                "HiGHS cannot count exactly to a {min_samples_leaf} over {:,}", SAFE_COEFFICIENT
            )
        return None
