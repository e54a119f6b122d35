"""New subtrees: the search proposes them, and the skeleton bends them to the rows on shape."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from paritree.budget import Budget
from paritree.solvers.milp.forms import linear_forms, part_of, with_forms
from paritree.solvers.milp.neighbourhoods.cuts import stumps
from paritree.solvers.milp.neighbourhoods.skeleton import Skeleton
from paritree.solvers.milp.program.formulation import Formulation
from paritree.solvers.milp.program.full_tree import (
    FullTree,
    descendants,
    from_nodes,
    level_of,
    passing,
    route,
    subtree,
    to_solution,
)
from paritree.solvers.milp.program.rows import Rows
from paritree.solvers.milp.state import Solve

FORMS = 4  # the tightest rows on `selected`, which the search of a subtree is given
SEARCH_SHARE = 0.02  # of the time limit, for one search
SEARCH_SECONDS = 1.0  # the least, since a large table takes a while to give any tree


class Regrower:
    def __init__(
        self, solve: Solve, formulation: Formulation, rows: Rows, random: np.random.Generator
    ) -> None:
        self.solve, self.formulation, self.random = solve, formulation, random
        self.skeleton = Skeleton(formulation, rows, random)
        self.on_selected = linear_forms(formulation, rows)
        self.counts_splits = formulation.in_blocks(rows.index, "split").any()
        # The search cannot see the rows on shape, so it is kept from the columns that they refuse.
        self.proposed, self.refused = np.zeros((2, formulation.depth, formulation.n_features))
        self.tried = np.zeros(formulation.blocks["feature"].shape)  # by shaking

    def regrow(self, tree: FullTree, node: int, budget: Budget, *, way: str) -> FullTree:
        """The tree with another subtree at a node, settled level by level.

        The `way` is to "repair" the subtree, to "search" for another, or to "shake" the node's own
        cut loose and search below it. The leaves' decisions are only a guess.
        """
        formulation, tree = self.formulation, tree.copy()
        decisions = to_solution(formulation, tree, route(formulation, tree))
        pending = [node] if way == "search" else []
        for steps in range(formulation.depth - level_of(node)):
            for below in self.random.permutation(pending).tolist():
                self._graft(tree, below, decisions, budget)
            shaken = way == "shake" and not steps
            leaf = route(formulation, tree)
            if not shaken and self.skeleton.added.hold(to_solution(formulation, tree, leaf)):
                break
            level = [j for j in descendants(node, steps) if not j or tree.split[(j - 1) // 2]]
            changed = self._settle(tree, leaf, level, shaken) if level else None
            if changed is None:
                break
            children = (child for j in changed if tree.split[j] for child in descendants(j, 1))
            pending = [child for child in children if child < formulation.n_nodes]
        return tree

    def _settle(
        self, tree: FullTree, leaf: NDArray[np.int64], level: list[int], shaken: bool
    ) -> list[int] | None:
        """Give a level's nodes cuts that the rows allow. Those that changed lose their subtrees."""
        formulation = self.formulation
        chosen = {j: stumps(formulation, passing(formulation, leaf, j), self.random) for j in level}
        wish = tree.copy()
        for node, found in chosen.items():
            luck = self.random.uniform(0.5, 1, len(found.gain))
            luck /= 1 + shaken * self.tried[node] ** 2
            found.gain[:] = np.where(found.gain < 0, -1, np.sqrt(found.gain.clip(0)) * luck)
            if shaken:
                for below in subtree(formulation, node):
                    wish.set_cut(below, None)
        later = [below for node in level for below in subtree(formulation, node)[1:]]
        answer = self.solve.ask(self.skeleton.nearest(wish, chosen, later))
        if answer is None or answer.solution is None:
            return None
        allowed, changed = self.skeleton.tree(answer.solution), []
        for node in level:
            if wish.split[node]:
                place = level_of(node), formulation.attribute_column[wish.attribute[node]]
                self.proposed[place] += 1
                self.refused[place] += allowed.attribute[node] != wish.attribute[node]
            if shaken and allowed.split[node]:
                self.tried[node, allowed.attribute[node]] += 1
            if shaken or allowed.cut(node) != wish.cut(node):
                changed.append(node)
                for below in subtree(formulation, node):
                    tree.set_cut(below, None)
                tree.set_cut(node, allowed.cut(node))
        return changed

    def _graft(
        self, tree: FullTree, node: int, decisions: NDArray[np.float64], budget: Budget
    ) -> None:
        """Put the search's subtree at a node, and note whom it selects in `decisions`."""
        formulation, solve = self.formulation, self.solve
        here = passing(formulation, route(formulation, tree), node)
        if not len(here) or not solve.running:
            return
        level = level_of(node)
        part = part_of(solve.task, formulation, here, formulation.depth - level)
        if self.counts_splits:  # as many as there are now, or any number
            now = 1 + int(tree.split[subtree(formulation, node)].sum())
            drawn = int(self.random.integers(2**part.max_depth)) + 1
            part = part.under(
                max_leaf_nodes=now if now > 1 and self.random.random() < 0.5 else drawn
            )
        seconds = max(SEARCH_SECONDS, SEARCH_SHARE * (budget.time_limit or 0))
        shunned = self.refused[level:].sum(axis=0) / (self.proposed[level:].sum(axis=0) + 1)
        columns = np.flatnonzero(self.random.random(len(shunned)) >= shunned.clip(0.1)).tolist()
        for task in (with_forms(part, formulation, self._left_over(here, decisions)), part):
            found = solve.search(task, budget.within(seconds), columns=columns)
            if found.nodes is not None or not solve.running:
                break
        if found.nodes is None:
            return
        grown = from_nodes(formulation, found.nodes, node)
        for below in subtree(formulation, node):
            tree.set_cut(below, grown.cut(below))
        leaves = np.array(descendants(node, formulation.depth - level)) - formulation.n_nodes
        tree.decision[leaves] = grown.decision[leaves]
        if "selected" in formulation.blocks:
            given = tree.decision[route(formulation, tree)[here]]
            formulation.blocks["selected"].of(decisions)[here] = formulation.positive[given]

    def _left_over(self, here: NDArray[np.intp], decisions: NDArray[np.float64]) -> Rows:
        """What the tightest rows leave for these observations, if the others stay as decided."""
        rows = self.on_selected
        if not len(rows):
            return rows
        activity = rows.activity(decisions)
        tightest = np.argsort(np.minimum(activity - rows.lower, rows.upper - activity))[:FORMS]
        rows = rows.where(np.isin(np.arange(len(rows)), tightest))
        inside = np.zeros(len(decisions), bool)
        inside[self.formulation.blocks["selected"].first + here] = True
        taken = rows.activity(np.where(inside, 0, decisions))
        value = np.where(inside[rows.index], rows.value, 0)
        return replace(rows, value=value, lower=rows.lower - taken, upper=rows.upper - taken)
