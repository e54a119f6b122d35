"""A solution as the tree that is returned: as plain as it can be and still meet every row."""

import numpy as np

from paritree import _core
from paritree.solvers.milp.program.formulation import Formulation
from paritree.solvers.milp.program.full_tree import from_nodes, passing, route, subtree, to_nodes
from paritree.solvers.milp.program.verdict import Verdict, judge
from paritree.tree.nodes import NO_TEST, Test, flatten


def simplify(
    problem: _core.Problem, formulation: Formulation, verdict: Verdict
) -> tuple[Verdict, "_core.Nodes"]:
    """A feasible solution with the same decisions and no needless split, and its tree."""
    nodes = _core.polish(problem, to_nodes(formulation, verdict.tree))
    polished = judge(formulation, from_nodes(formulation, nodes))
    saved = int(verdict.tree.split.sum() - polished.tree.split.sum()) * formulation.split_cost
    if polished.broken is None and polished.objective == verdict.objective - saved:
        return polished, nodes
    verdict = _prune(formulation, verdict)
    return verdict, _round_thresholds(problem, to_nodes(formulation, verdict.tree))


def _prune(formulation: Formulation, verdict: Verdict) -> Verdict:
    """Replace each subtree that decides all its rows alike by a leaf, if the rows allow it."""
    leaf = verdict.leaf
    decisions = verdict.tree.decision[leaf]
    for node in np.flatnonzero(verdict.tree.split).tolist():
        given = np.unique(decisions[passing(formulation, leaf, node)])
        if verdict.tree.split[node] and len(given) == 1:
            tree = verdict.tree.copy()
            for below in subtree(formulation, node):
                tree.set_cut(below, None)
            tree.decision[route(formulation, tree)] = decisions
            if (pruned := judge(formulation, tree)).broken is None:
                verdict = pruned
    return verdict


def _round_thresholds(problem: _core.Problem, nodes: "_core.Nodes") -> "_core.Nodes":
    """Round each between its column's neighbouring values, which leaves the solution as it is."""
    for node in np.flatnonzero(np.isfinite(nodes["threshold"])):
        test = Test.of(nodes, int(node))
        stump = flatten([test, NO_TEST, NO_TEST], [(1, 2, -1), (-1, -1, 0), (-1, -1, 1)])
        rounded = _core.polish(problem, stump)
        nodes["threshold"][node] = rounded["threshold"][0]
        nodes["missing_left"][node] = rounded["missing_left"][0]
    return nodes
