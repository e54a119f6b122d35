"""A tree checked against the whole program, in whole numbers and without the matrix."""

import operator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from paritree.solvers.milp.program.formulation import Formulation
from paritree.solvers.milp.program.full_tree import FullTree, descendants, route, to_solution

A_RULE = "one of the rules"


@dataclass(frozen=True, eq=False)
class Verdict:
    tree: FullTree
    leaf: NDArray[np.int64]  # by observation
    solution: NDArray[np.float64]
    objective: int
    broken: str | None  # the first rule or added row that the tree does not meet, in words


def judge(formulation: Formulation, tree: FullTree) -> Verdict:
    leaf = route(formulation, tree)
    solution = to_solution(formulation, tree, leaf)
    costs = np.take_along_axis(formulation.decision_costs, tree.decision[leaf, None], axis=1)
    objective = int(costs.sum()) + formulation.split_cost * int(tree.split.sum())
    broken = (
        _broken_row(formulation, solution)
        or ("min_samples_leaf" if has_small_leaf(formulation, tree, leaf) else None)
        or (None if _meets_rules(formulation, solution) else A_RULE)
    )
    return Verdict(tree, leaf, solution, objective, broken)


def _broken_row(formulation: Formulation, solution: NDArray[np.float64]) -> str | None:
    rows = formulation.added
    missed = np.flatnonzero(rows.excess(solution))
    if not missed.size:
        return None
    row, ends = int(missed[0]), np.cumsum(formulation.added_counts)
    call = int(np.searchsorted(ends, row, side="right"))
    count = formulation.added_counts[call]
    which = "the row" if count == 1 else f"row {row - ends[call] + count + 1:,} of {count:,}"
    columns = rows.index[rows.start[row] : rows.start[row + 1]]
    names = [name for name in formulation.blocks if formulation.in_blocks(columns, name).any()]
    total = rows.activity(solution)[row]
    side = "upper" if total > rows.upper[row] else "lower"
    more = f", and {missed.size - 1:,} more" if missed.size > 1 else ""
    return (
        f"{which} from call {call + 1} of add_rows (its sum over {' and '.join(names) or 'nothing'}"
        f" is {total:,.12g}, against {side}={getattr(rows, side)[row]:,.12g}){more}"
    )


def has_small_leaf(formulation: Formulation, tree: FullTree, leaf: NDArray[np.int64]) -> bool:
    if "member" in formulation.blocks:
        sizes = np.bincount(leaf, formulation.observations.counts, formulation.n_leaves)
        for level in reversed(range(formulation.depth)):
            sides = sizes.reshape(-1, 2)
            splits = tree.split[descendants(0, level)]
            if np.any(sides[splits] < formulation.min_samples_leaf):
                return True
            sizes = sides.sum(axis=1)
    return False


def _meets_rules(formulation: Formulation, solution: NDArray[np.float64]) -> bool:
    blocks = formulation.blocks
    for cap in formulation.caps:
        chosen = blocks[cap.block].of(solution).astype(int).tolist()
        if sum(map(operator.mul, cap.coefficients, chosen)) > cap.upper:
            return False
    if formulation.limits:
        first, observation, amount = formulation.amounts
        running = np.cumsum(np.where(blocks["selected"].of(solution)[observation], amount, 0))
        selected = np.diff(np.append(0, running)[first])
        for cells, coefficients, upper in formulation.limits:
            if sum(map(operator.mul, coefficients, selected[cells].tolist())) > upper:
                return False
    return True
