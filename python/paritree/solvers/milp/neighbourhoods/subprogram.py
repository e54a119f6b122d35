"""The program with only a few cuts to choose from at each node.

It is the same formulation over a small table: each cut is a two-valued attribute, which makes every
big-M 1, and the observations that the cuts cannot tell apart are merged.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from paritree.solvers.milp.highs.jobs import Small
from paritree.solvers.milp.program.attributes import Attributes, code_column
from paritree.solvers.milp.program.formulation import NO_AMOUNTS, Formulation
from paritree.solvers.milp.program.full_tree import FullTree, goes_left, read_solution
from paritree.solvers.milp.program.observations import merge_rows
from paritree.solvers.milp.program.rows import NO_ROWS, Matrix, Rows
from paritree.solvers.milp.program.tree_rows import column_domains

Candidates = Mapping[int, Sequence[tuple[int, int] | None]]
"""The cuts that each node may make, where None is not to split. A node not named does not."""

BY_OBSERVATION = ("path", "error", "selected", "member", "decision")
SIDES = code_column(np.array([0.0, 1.0]), np.array([0, 1], np.int32), categorical=False)[0]


@dataclass(frozen=True, eq=False)
class Subprogram:
    whole: Formulation
    small: Formulation
    nodes: NDArray[np.int64]  # by attribute of `small`, as are the cuts
    cuts: NDArray[np.int64]  # (attribute, threshold) in the whole program
    must_split: list[int]

    def job(self, rows: Rows, objective: int | None, seconds: float) -> Small:
        """The best tree that meets the whole program's `rows` and is no worse than `objective`.

        Without an objective the rows may be missed, and missing them less comes first.
        """
        small = self.small
        lower, upper, integrality = column_domains(small)
        small.blocks["feature"].of(upper)[:] = self.nodes == np.arange(small.n_nodes)[:, None]
        small.blocks["split"].of(lower)[self.must_split] = 1
        units, offset = small.objective()
        unit = max(int(np.gcd.reduce(units)), np.abs(units).max() / 1e6, 1)
        costs, cutoff = units / unit, np.inf

        shape = len(rows), self.whole.n_columns
        matrix = sparse.csr_array((rows.value, rows.index, rows.start), shape) @ self._embedding(
            rows
        )
        if objective is None:
            each, slacks = sparse.identity(len(rows)), 2 * len(rows)
            matrix = sparse.hstack([matrix, each, -each], format="csr")
            lower, integrality = np.pad(lower, (0, slacks)), np.pad(integrality, (0, slacks))
            upper = np.pad(upper, (0, slacks), constant_values=np.inf)
            costs = np.pad(costs, (0, slacks), constant_values=10 * (np.abs(costs).sum() + 1))
        else:
            cutoff = (objective - offset) / unit - 1e-3
        start, index = matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32)
        mapped = Rows(start, index, matrix.data, rows.lower, rows.upper)
        return Small(Matrix(mapped, lower, upper, integrality), costs, small, cutoff, seconds)

    def tree(self, solution: NDArray[np.float64]) -> FullTree:
        tree = read_solution(self.small, solution)
        for node in range(self.small.n_nodes):
            cut = tuple(self.cuts[tree.attribute[node]]) if tree.split[node] else None
            tree.set_cut(node, cut)
        return tree

    def _embedding(self, rows: Rows) -> sparse.csr_array:
        """The whole program's variables, as far as the rows need them, as a map of the small's."""
        whole, small = self.whole.blocks, self.small.blocks
        chosen = small["feature"].columns[self.nodes, np.arange(len(self.nodes))]
        attribute, threshold = self.cuts.T
        parts = [
            (whole["feature"].columns[self.nodes, attribute], chosen, 1),
            (whole["threshold"].columns[self.nodes], chosen, threshold),
        ]
        for name in whole.keys() - {"feature", "threshold"}:
            if not self.whole.in_blocks(rows.index, name).any():
                continue
            of = self.small.observations.of_row if name in BY_OBSERVATION else slice(None)
            parts.append((whole[name].columns.ravel(), small[name].columns[of].ravel(), 1))
        whole_columns, small_columns, values = (
            np.concatenate(arrays)
            for arrays in zip(*(np.broadcast_arrays(*part) for part in parts), strict=True)
        )
        shape = self.whole.n_columns, self.small.n_columns
        return sparse.csr_array((values.astype(float), (whole_columns, small_columns)), shape)


def restrict(whole: Formulation, candidates: Candidates) -> Subprogram | None:
    """None if no node has a cut."""
    n = len(whole.observations)
    reach = {0: np.arange(n)}
    nodes, cuts, levels, must_split = [], [], [], []
    for node in range(whole.n_nodes):
        here = reach.pop(node, None)
        if here is None:
            continue
        choices = dict.fromkeys(candidates.get(node, [None]))
        may_go_left, may_go_right = np.full(len(here), None in choices), np.zeros(len(here), bool)
        for cut in filter(None, choices):
            left = goes_left(whole, cut, here)
            may_go_left |= left
            may_go_right |= ~left
            levels.append(np.zeros(n, np.int32))  # an observation that cannot come here is a 0
            levels[-1][here] = ~left
            nodes.append(node)
            cuts.append(cut)
        if any(choices):
            reach[2 * node + 1], reach[2 * node + 2] = here[may_go_left], here[may_go_right]
        if None not in choices:
            must_split.append(node)
    if not cuts:
        return None
    merged = merge_rows(levels, whole.observations.labels, by_label="error" in whole.blocks)
    small = replace(
        whole,
        attributes=Attributes([SIDES] * len(cuts)),
        attribute_column=whole.attribute_column[[attribute for attribute, _ in cuts]],
        observations=replace(merged, counts=merged.total(whole.observations.counts)),
        decision_costs=merged.total(whole.decision_costs),
        kept=slice(None),
        amounts=NO_AMOUNTS,
        limits=(),
        caps=(),
        added=NO_ROWS,
    )
    return Subprogram(whole, small, np.array(nodes), np.array(cuts), must_split)
