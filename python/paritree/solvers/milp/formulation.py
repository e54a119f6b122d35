"""What the integer program is made of, and how large it is, before any row is written."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paritree.errors import Message
from paritree.problem.task import Task
from paritree.solvers.milp.attributes import NO_ATTRIBUTE, Attributes, code_column
from paritree.solvers.milp.observations import merge_rows
from paritree.solvers.milp.rows import SAFE_COEFFICIENT, Rows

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
    """One of the problem's constraints on the selected weight of its cells."""

    cells: list[int]
    coefficients: list[int]
    upper: int


class Formulation:
    """DTIP or DA-DTIP for one task, in plain arrays that can be sent to another process."""

    def __init__(
        self, task: Task, depth: int, *, printed: bool = False, merge_neighbours: bool = False
    ) -> None:
        problem = task.problem
        self.depth = depth
        self.printed = printed
        self.n_nodes = (1 << depth) - 1
        self.n_leaves = 1 << depth
        self.n_classes = task.n_classes
        self.min_samples_leaf = int(task.rules.min_samples_leaf) if depth else 1
        self.split_cost = problem.split_cost
        self.positive = np.isin(np.arange(self.n_classes), task.positive)
        self.limits = [Limit(c.cells, c.coefficients, c.upper) for c in problem.constraints]
        self.user_rows: list[Rows] = []

        weights = problem.weights
        kept = slice(None) if weights.all() else np.flatnonzero(weights)
        labels = task.dataset.labels.codes[kept]
        self.row_weights = weights[kept]
        self.row_cells = task.cells[kept]
        self.n_cells = task.n_groups * task.n_classes

        codings, levels = zip(
            *(
                code_column(
                    task.dataset.table.values(number),
                    task.dataset.table.ranks(number)[kept],
                    categorical=column.kind == "category",
                    merge_by=labels if merge_neighbours else None,
                )
                for number, column in enumerate(task.dataset.encoded.schema.columns)
            ),
            strict=True,
        )
        self.attributes = Attributes(codings)

        has_errors = printed or self.n_classes > 2  # with two classes, z says all that e does
        has_selected = not has_errors or bool(self.limits)
        self.observations = merge_rows(levels, labels, by_label=has_errors)
        row_costs = np.array(problem.error_costs, np.int64)[labels] * self.row_weights
        self.class_costs = np.zeros(self.n_classes, np.int64)  # of getting a whole class wrong
        np.add.at(self.class_costs, labels, row_costs)
        if has_errors:
            self.offset = 0
            self.observation_costs = self.observations.total(row_costs)
        else:
            self.offset = int(self.class_costs[self.positive].sum())
            signed_costs = np.where(self.positive[labels], -row_costs, row_costs)
            self.observation_costs = self.observations.total(signed_costs)
        self.costed = "error" if has_errors else "selected"

        n = len(self.observations)
        shapes = {
            "feature": (self.n_nodes, len(self.attributes)),  # f
            "threshold": (self.n_nodes,),  # c
            "prediction": (self.n_leaves, self.n_classes),  # p
            "path": (n, depth),  # x
            "error": (n,) if has_errors else None,  # e
            "selected": (n,) if has_selected else None,  # z
            "member": (n, self.n_leaves) if self.min_samples_leaf > 1 else None,
            "split": (self.n_nodes,),
            "uses": (len(codings),),
        }
        self.blocks: dict[str, Block] = {}
        self.n_columns = 0
        for name, shape in shapes.items():
            if shape is not None:
                self.blocks[name] = Block(self.n_columns, shape)
                self.n_columns += math.prod(shape)

        self._measure_observations()
        self.doubt = self._find_doubt(merge_neighbours)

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
        splits = 2 * self.n_nodes * (self._value_counts + 1)
        return splits + np.where(self.big_m_left, path_terms + fixed, fixed)

    def costs(self) -> NDArray[np.int64]:
        """The objective (2) in whole units, by column. `offset` is its constant term."""
        costs = np.zeros(self.n_columns, np.int64)
        costs[self.blocks[self.costed].span] = self.observation_costs
        costs[self.blocks["split"].span] = self.split_cost
        return costs

    def _measure_observations(self) -> None:
        """Each observation's M of (4), its M' of (5), and its number of nonzero attributes."""
        attributes = self.attributes
        lowest, highest = self.attribute_ranges
        used = attributes.entry_attribute != NO_ATTRIBUTE
        value = attributes.entry_value
        # M' has the 1 that the thesis lacks, without which the threshold UF is cut off.
        above = np.where(used, value - lowest[attributes.entry_attribute], 0).max(axis=1)
        below = np.where(used, highest[attributes.entry_attribute] + 1 - value, 0).max(axis=1)
        nonzero = np.count_nonzero(value, axis=1)

        n = len(self.observations)
        self.big_m_left = np.zeros(n, np.int32)
        self.big_m_right = np.ones(n, np.int32)  # a node without a feature has v = c = 0
        self._value_counts = np.zeros(n, np.int64)
        for offset, levels in zip(attributes.offsets, self.observations.levels, strict=False):
            np.maximum(self.big_m_left, above[offset:][levels], out=self.big_m_left)
            np.maximum(self.big_m_right, below[offset:][levels], out=self.big_m_right)
            self._value_counts += nonzero[offset:][levels]

    def _find_doubt(self, merge_neighbours: bool) -> str | None:
        """Why HiGHS's bound would prove nothing about the task, if it would not."""
        if not self.depth:
            return None
        if merge_neighbours:
            return "merging neighbouring values can lose the best tree"
        if max(self.big_m_left.max(), self.big_m_right.max()) > SAFE_COEFFICIENT:
            return f"HiGHS cannot tell over {SAFE_COEFFICIENT:,} values of a column apart"
        if self.min_samples_leaf > SAFE_COEFFICIENT:
            return Message(
                "HiGHS cannot count exactly to a {min_samples_leaf} over {:,}", SAFE_COEFFICIENT
            )
        return None
