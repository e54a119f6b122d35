"""The walk from tree to tree. Each step frees a part of the tree, and HiGHS decides it anew."""

import itertools
import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from paritree.budget import Budget
from paritree.solvers.milp.neighbourhoods.cuts import shifted, stumps
from paritree.solvers.milp.neighbourhoods.regrowing import Regrower
from paritree.solvers.milp.neighbourhoods.subprogram import restrict
from paritree.solvers.milp.program.formulation import Formulation
from paritree.solvers.milp.program.full_tree import FullTree, level_of, passing, route, subtree
from paritree.solvers.milp.program.rows import Rows, stack, uniform_rows
from paritree.solvers.milp.program.verdict import Verdict, has_small_leaf, judge
from paritree.solvers.milp.state import Solve

CUTS = 4  # the new ones that a node chooses from
TOGETHER = 4  # the most nodes of a level that swap their cuts at once
STEP_SECONDS = 1.0  # for HiGHS on one neighbourhood
STEPS_PER_NODE = 4  # without a gain, before the walk starts again elsewhere

Choices = dict[int, list[tuple[int, int] | None]]


def improve(solve: Solve, guide: Verdict | None, budget: Budget, patience: float) -> None:
    """Walk until the budget ends, or `patience` steps have brought no better tree."""
    if not solve.formulation.depth:
        return
    walk = Walk(solve, guide, budget)
    if solve.best is None:
        answer = solve.ask(walk.regrower.skeleton.any_shape())
        if answer is not None and answer.infeasible and solve.formulation.doubt is None:
            solve.raise_bound(math.inf, "highs")
    for start in filter(None, (guide, solve.best)):
        walk.consider(start.tree)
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
        self.tree = FullTree(
            nothing > 0, nothing - 1, nothing, np.zeros(len(nothing) + 1, np.int64)
        )
        self.missed, self.objective = math.inf, 0
        self.idle_steps = 0
        self.moves = self._search_subtree, self._shake_node, self._swap_cuts, self._shift_thresholds
        # By whether the tree missed a row, by move and by level.
        self.gains, self.tries = np.ones((2, 2, len(self.moves), formulation.depth))

    def step(self) -> None:
        """Moves that have gained before, at their level of the tree, are tried more often."""
        self.idle_steps += 1
        if self.idle_steps > STEPS_PER_NODE * self.formulation.n_nodes:
            self._start_again()
            return
        phase, nodes = int(self.missed > 0), self._open_nodes(self.tree)
        chances = self.random.beta(self.gains[phase], self.tries[phase]) * self.random.exponential(
            size=self.gains[phase].shape
        )
        levels = level_of(nodes[-1]) + 1
        move, level = divmod(int(chances[:, :levels].argmax()), levels)
        node = int(self.random.choice([j for j in nodes if level_of(j) == level]))
        self._decide(self.moves[move](node))
        (self.tries if self.idle_steps else self.gains)[phase, move, level] += 1

    def leap(self, tree: FullTree, node: int, way: str) -> None:
        """Go on from a tree that is regrown at a node, whether or not it is better."""
        self.missed, self.idle_steps = math.inf, 0
        self._decide(self._regrown(self._plain(tree), node, way))

    def _start_again(self) -> None:
        if self.guide is not None and self.random.random() < 1 / 3:
            self.leap(self.guide.tree, 0, "repair")
            return
        tree = self.tree if self.solve.best is None else self.solve.best.tree
        nodes = self._open_nodes(tree)
        self.leap(tree, nodes[int(len(nodes) * self.random.random() ** 2)], "shake")

    def consider(self, tree: FullTree) -> Verdict:
        """Move to a tree if it is better."""
        verdict = judge(self.formulation, self._plain(tree))
        if has_small_leaf(self.formulation, verdict.tree, verdict.leaf):
            return verdict  # no sub-program could hold it
        missed = 0.0
        if verdict.broken is not None:
            missed = float(self.rows.excess(verdict.solution).sum()) + 1e-9
        if (missed, verdict.objective) < (self.missed, self.objective):
            self.tree, self.missed, self.objective = verdict.tree, missed, verdict.objective
            self.idle_steps = 0
        if not missed and verdict.objective <= self.solve.objective:
            self.solve.offer(verdict.tree)
        return verdict

    def _decide(self, choices: Choices) -> None:
        program = restrict(self.formulation, choices)
        if program is not None:
            job = program.job(self.rows, None if self.missed else self.objective, STEP_SECONDS)
            answer = self.solve.ask(job)
            if answer is not None and answer.solution is not None:
                self.consider(program.tree(answer.solution))

    def _choices(self, tree: FullTree, *freed: int) -> Choices:
        """A tree's own cuts, which the freed nodes and those below them may also do without."""
        choices: Choices = {node: [tree.cut(node)] for node in range(self.formulation.n_nodes)}
        for node in freed:
            for below in subtree(self.formulation, node):
                choices[below].append(None)
        return choices

    def _regrown(self, tree: FullTree, node: int, way: str) -> Choices:
        regrown = self.regrower.regrow(tree, node, self.budget, way=way)
        verdict, choices = self.consider(regrown), self._choices(regrown, node)
        nodes = self.random.permutation(subtree(self.formulation, node)).tolist()
        if way != "shake" and self.random.random() < 0.5:  # the old cuts still fit: cross the trees
            for below in nodes[:CUTS]:
                choices[below].append(tree.cut(below))
        elif verdict.broken is not None:  # other thresholds may mend it
            for below in [j for j in nodes if regrown.split[j]][:2]:
                choices[below] += self._shifted(regrown, verdict.leaf, below)
        return choices

    def _search_subtree(self, node: int) -> Choices:
        return self._regrown(self.tree, node, "search")

    def _shake_node(self, node: int) -> Choices:
        return self._regrown(self.tree, node, "shake")

    def _swap_cuts(self, node: int) -> Choices:
        """Several nodes may trade their attributes, or move to the same new one."""
        formulation, tree, random = self.formulation, self.tree, self.random
        others = random.permutation(self._open_nodes(tree)).tolist()
        beside = [other for other in others if level_of(other) == level_of(node)]
        nodes = {node, *(beside[:TOGETHER], others[:1], [])[random.integers(3)]}
        leaf = route(formulation, tree)
        here = {j: passing(formulation, leaf, j) for j in nodes}
        found = {j: stumps(formulation, here[j], random) for j in nodes}
        attributes = {
            *found[node].draw(random, max(CUTS // len(nodes), 2)),
            *(int(tree.attribute[j]) for j in nodes if tree.split[j]),
        }
        choices = self._choices(tree, *nodes)
        for j, attribute in itertools.product(nodes, attributes):
            if found[j].gain[attribute] >= 0:
                cut = attribute, int(found[j].threshold[attribute])
                choices[j].append(cut)
                if self.missed and j == node:  # a row may need a cut that gains nothing
                    choices[j] += shifted(formulation, cut, here[j], random, 1)
        return choices

    def _shift_thresholds(self, node: int) -> Choices:
        """At two nodes at once, so that one can make room under a constraint for the other."""
        split, leaf = np.flatnonzero(self.tree.split), route(self.formulation, self.tree)
        nodes = {node, *self.random.permutation(split)[:1].tolist()}
        choices = self._choices(self.tree, *nodes)
        for node in nodes:
            choices[node] += self._shifted(self.tree, leaf, node)
        return choices

    def _shifted(self, tree: FullTree, leaf: NDArray[np.int64], node: int) -> list[tuple[int, int]]:
        cut, here = tree.cut(node), passing(self.formulation, leaf, node)
        return [] if cut is None else shifted(self.formulation, cut, here, self.random, CUTS)

    @staticmethod
    def _open_nodes(tree: FullTree) -> list[int]:
        """Those that split, or could."""
        return [j for j in range(len(tree.split)) if not j or tree.split[(j - 1) // 2]]

    @staticmethod
    def _plain(tree: FullTree) -> FullTree:
        """Without the features that the printed program gives to nodes that do not split."""
        tree = tree.copy()
        for node in np.flatnonzero(~tree.split).tolist():
            tree.set_cut(node, None)
        return tree


def _scaled_rows(formulation: Formulation) -> Rows:
    """The added rows and the problem's own, each with 1 as its largest coefficient."""
    own = (
        uniform_rows(([columns], coefficients.astype(float)), upper=float(upper))
        for columns, coefficients, upper in formulation.whole_rows()
    )
    rows = stack([formulation.added_for_highs, *own])
    largest = np.zeros(len(rows))
    np.maximum.at(largest, rows.row_of_entry, np.abs(rows.value))
    scale = 1 / np.where(largest > 0, largest, 1)
    value = rows.value * scale[rows.row_of_entry]
    return replace(rows, value=value, lower=rows.lower * scale, upper=rows.upper * scale)
