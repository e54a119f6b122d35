"""The walk from tree to tree. Each step frees a part of the tree, and decides it anew."""

import itertools
import math
from dataclasses import replace

import numpy as np

from paritree.budget import Budget
from paritree.solvers.milp.neighbourhoods.cuts import shifted
from paritree.solvers.milp.neighbourhoods.regrowing import Regrower
from paritree.solvers.milp.program.formulation import Formulation
from paritree.solvers.milp.program.full_tree import FullTree, level_of, passing, route
from paritree.solvers.milp.program.rows import Rows, stack, uniform_rows
from paritree.solvers.milp.program.verdict import Verdict, has_small_leaf, judge
from paritree.solvers.milp.state import Solve

SHIFTS = 8  # the thresholds that one step tries
STEPS_PER_NODE = 4  # without a gain, before the walk starts again elsewhere


def improve(solve: Solve, guide: Verdict | None, budget: Budget, patience: float) -> None:
    """Walk until the budget ends, or `patience` steps have brought no better tree."""
    if not solve.formulation.depth:
        return
    walk = Walk(solve, guide, budget)
    if solve.best is None:
        answer = solve.ask(walk.regrower.skeleton.any_shape())
        if answer is not None and answer.infeasible and solve.formulation.doubt is None:
            solve.raise_bound(math.inf, "highs")
    if guide is not None:
        walk.leap(guide.tree, 0, "repair")

    fruitless, best = 0, solve.objective
    while solve.running and not budget.reached() and fruitless < patience:
        walk.step()
        fruitless = 0 if solve.objective < best else fruitless + 1
        if solve.objective < best:
            best = solve.objective
            objective = solve.task.objective_value(int(best))
            solve.say(f"A neighbourhood held a tree with the objective {objective:,}.")


class Walk:
    """Its tree may miss some rows. It first tries to miss them by less, and then to cost less."""

    def __init__(self, solve: Solve, guide: Verdict | None, budget: Budget) -> None:
        self.solve, self.guide, self.budget = solve, guide, budget
        self.formulation = formulation = replace(solve.formulation, printed=False, literal=True)
        self.rows = _scaled_rows(formulation)
        self.random = np.random.default_rng(0)
        self.regrower = Regrower(solve, formulation, self.rows, self.random)
        nothing = np.zeros(formulation.n_nodes, np.int64)
        self.tree = FullTree(nothing > 0, nothing - 1, nothing, np.append(nothing, 0))
        self.rank, self.idle_steps = (math.inf, 0), 0

    def step(self) -> None:
        self.idle_steps += 1
        if self.idle_steps <= STEPS_PER_NODE * self.formulation.n_nodes:
            node, way = self._draw_node(self.tree), self.random.choice(["search", "shake", "shift"])
            if way != "shift":
                self._consider(self.regrower.regrow(self.tree, node, self.budget, way=way))
            elif cut := self.tree.cut(node):
                self._shift(node, cut)
        elif self.guide is not None and self.random.random() < 1 / 3:
            self.leap(self.guide.tree, 0, "repair")
        else:
            tree = self.tree if self.solve.best is None else self.solve.best.tree
            self.leap(tree, self._draw_node(tree), "shake")

    def leap(self, tree: FullTree, node: int, way: str) -> None:
        """Go on from a tree that is regrown at a node, whether or not it is better."""
        self.rank, self.idle_steps, tree = (math.inf, 0), 0, tree.copy()
        for idle in np.flatnonzero(~tree.split).tolist():  # the printed program gives it a feature
            tree.set_cut(idle, None)
        self._consider(self.regrower.regrow(tree, node, self.budget, way=way))

    def _draw_node(self, tree: FullTree) -> int:
        """One that splits, or could. Each level is as likely as any other."""
        nodes = [j for j in range(len(tree.split)) if not j or tree.split[(j - 1) // 2]]
        level = self.random.integers(level_of(nodes[-1]) + 1)
        return int(self.random.choice([j for j in nodes if level_of(j) == level]))

    def _shift(self, node: int, cut: tuple[int, int]) -> None:
        here = passing(self.formulation, route(self.formulation, self.tree), node)
        for other in shifted(self.formulation, cut, here, self.random, SHIFTS):
            tree = self.tree.copy()
            tree.set_cut(node, other)
            self._consider(tree, relabel=False)

    def _consider(self, tree: FullTree, relabel: bool = True) -> None:
        """Move to a tree if it is better, once each leaf in turn has taken its best class."""
        rank, leaves = self._rank(tree), self.random.permutation(len(tree.decision))
        for leaf, decision in itertools.product(leaves, range(self.formulation.n_classes)):
            if relabel and self.solve.running and decision != tree.decision[leaf]:
                other = tree.copy()
                other.decision[leaf] = decision
                if (other_rank := self._rank(other)) < rank:
                    tree, rank = other, other_rank
        if rank < self.rank:
            self.tree, self.rank, self.idle_steps = tree, rank, 0
        if rank <= (0, self.solve.objective):
            self.solve.offer(tree)

    def _rank(self, tree: FullTree) -> tuple[float, int]:
        """By how much it misses the rows, and its objective."""
        verdict = judge(self.formulation, tree)
        if verdict.broken is None:
            return 0, verdict.objective
        if has_small_leaf(self.formulation, tree, verdict.leaf):
            return math.inf, 0
        return float(self.rows.excess(verdict.solution).sum()) + 1e-9, verdict.objective


def _scaled_rows(formulation: Formulation) -> Rows:
    """The added rows and the problem's own, each with 1 as its largest coefficient."""
    own = (
        uniform_rows(([columns], coefficients.astype(float)), upper=float(upper))
        for columns, coefficients, upper in formulation.whole_rows()
    )
    rows = stack([formulation.added_for_highs, *own])
    scale = 1 / np.where(rows.largest > 0, rows.largest, 1)
    value = rows.value * scale[rows.row_of_entry]
    return replace(rows, value=value, lower=rows.lower * scale, upper=rows.upper * scale)
