"""Between a tree in the user's units and a solution of the program."""

import operator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from paritree.solvers.milp.attributes import NO_ATTRIBUTE, Test
from paritree.solvers.milp.formulation import Formulation

if TYPE_CHECKING:
    from paritree._core import Nodes

LEAF = Test(-1, np.nan, -1, False)


@dataclass(frozen=True)
class FullTree:
    """The program's tree, in which every path has the full depth. Node j's children are 2j + 1
    and 2j + 2, and a node that does not split sends everything left."""

    split: NDArray[np.bool_]
    attribute: NDArray[np.int64]
    threshold: NDArray[np.int64]
    decision: NDArray[np.int64]  # by leaf


def read_solution(formulation: Formulation, solution: NDArray[np.float64]) -> FullTree:
    """The tree that a solution describes. What it says about the observations is not trusted."""
    blocks = formulation.blocks
    feature = blocks["feature"].of(solution)
    return FullTree(
        blocks["split"].of(solution) > 0.5,
        np.where(feature.sum(axis=1) > 0.5, feature.argmax(axis=1), NO_ATTRIBUTE),
        np.rint(blocks["threshold"].of(solution)).astype(np.int64),
        blocks["prediction"].of(solution).argmax(axis=1),
    )


def to_solution(formulation: Formulation, tree: FullTree) -> NDArray[np.float64]:
    """The value of every column in the blocks, from sending each observation down the tree."""
    blocks, attributes = formulation.blocks, formulation.attributes
    observations = formulation.observations
    solution = np.zeros(formulation.n_columns)
    chosen = np.flatnonzero(tree.attribute != NO_ATTRIBUTE)
    blocks["feature"].of(solution)[chosen, tree.attribute[chosen]] = 1
    blocks["threshold"].of(solution)[:] = tree.threshold
    blocks["prediction"].of(solution)[np.arange(formulation.n_leaves), tree.decision] = 1
    blocks["split"].of(solution)[:] = tree.split
    blocks["uses"].of(solution)[attributes.column[tree.attribute[tree.split]]] = 1

    node = np.zeros(len(observations), np.int64)
    for level in range(formulation.depth):
        left = np.ones(len(node), bool)
        tested = np.where(tree.split, tree.attribute, NO_ATTRIBUTE)[node]
        for attribute in np.unique(tested[tested != NO_ATTRIBUTE]):
            here = np.flatnonzero(tested == attribute)
            levels = observations.levels[attributes.column[attribute], here]
            left[here] = attributes.values(attribute, levels) <= tree.threshold[node[here]]
        blocks["path"].of(solution)[:, level] = left
        node = 2 * node + 2 - left
    leaf = node - formulation.n_nodes

    if "error" in blocks:
        blocks["error"].of(solution)[:] = tree.decision[leaf] != observations.labels
    if "selected" in blocks:
        blocks["selected"].of(solution)[:] = formulation.positive[tree.decision[leaf]]
    if "member" in blocks:
        blocks["member"].of(solution)[np.arange(len(leaf)), leaf] = 1
    return solution


def exact_objective(formulation: Formulation, tree: FullTree) -> int | None:
    """The tree's objective in whole numbers, or None if it breaks a rule or a row of the user's."""
    blocks, observations = formulation.blocks, formulation.observations
    solution = to_solution(formulation, tree)
    if not all(rows.hold(solution) for rows in formulation.user_rows):
        return None
    if "member" in blocks and tree.split[0]:
        sizes = observations.counts @ blocks["member"].of(solution)
        if np.any((sizes > 0) & (sizes < formulation.min_samples_leaf)):
            return None
    if formulation.limits:
        chosen = blocks["selected"].of(solution)[observations.of_row] > 0
        selected = np.zeros(formulation.n_cells, np.int64)
        np.add.at(selected, formulation.row_cells[chosen], formulation.row_weights[chosen])
        for cells, coefficients, upper in formulation.limits:
            if sum(map(operator.mul, coefficients, selected[cells].tolist())) > upper:
                return None
    return formulation.offset + int(formulation.costs() @ solution.astype(np.int64))


def to_nodes(formulation: Formulation, tree: FullTree) -> "Nodes":
    """The tree in the user's units, without the nodes that no value can turn aside."""
    attributes = formulation.attributes
    tests: list[Test] = []
    links: list[list[int]] = []  # left, right, decision

    def add(node: int) -> int:
        if node >= formulation.n_nodes:
            tests.append(LEAF)
            links.append([-1, -1, tree.decision[node - formulation.n_nodes]])
            return len(tests) - 1
        attribute, threshold = int(tree.attribute[node]), int(tree.threshold[node])
        if not tree.split[node] or threshold >= attributes.highest[attribute]:
            return add(2 * node + 1)
        if threshold < attributes.lowest[attribute]:
            return add(2 * node + 2)
        test, mirrored = attributes.to_test(attribute, threshold)
        number = len(tests)
        tests.append(test)
        links.append([])
        links[number] = [add(2 * node + 1 + mirrored), add(2 * node + 2 - mirrored), -1]
        return number

    add(0)
    feature, threshold, category, missing_left = zip(*tests, strict=True)
    left, right, decision = np.array(links, np.int32).T.copy()
    return {
        "feature": np.array(feature, np.int32),
        "threshold": np.array(threshold, np.float64),
        "category": np.array(category, np.int32),
        "missing_left": np.array(missing_left, bool),
        "left": left,
        "right": right,
        "decision": decision,
    }


def from_nodes(formulation: Formulation, nodes: "Nodes") -> FullTree:
    """A polished tree, no deeper than the program, padded to the full depth."""
    attributes, n_nodes = formulation.attributes, formulation.n_nodes
    tree = FullTree(
        np.zeros(n_nodes, bool),
        np.full(n_nodes, 0 if formulation.printed else NO_ATTRIBUTE),
        np.full(n_nodes, attributes.highest.max() if formulation.printed else 0),
        np.arange(formulation.n_leaves) % 2,  # siblings differ: (7)
    )

    def place(source: int, node: int) -> None:
        if nodes["feature"][source] < 0:
            decision, padded = nodes["decision"][source], node < n_nodes
            while node < n_nodes:
                node = 2 * node + 1
            tree.decision[node - n_nodes] = decision
            if padded:
                tree.decision[node - n_nodes + 1] = (decision + 1) % formulation.n_classes
            return
        cut = attributes.to_cut(
            Test(
                int(nodes["feature"][source]),
                float(nodes["threshold"][source]),
                int(nodes["category"][source]),
                bool(nodes["missing_left"][source]),
            )
        )
        left, right = int(nodes["left"][source]), int(nodes["right"][source])
        if cut.mirrored:
            left, right = right, left
        if cut.threshold >= attributes.highest[cut.attribute]:
            place(left, node)
        elif cut.threshold < attributes.lowest[cut.attribute]:
            place(right, node)
        else:
            tree.split[node] = True
            tree.attribute[node] = cut.attribute
            tree.threshold[node] = cut.threshold
            place(left, 2 * node + 1)
            place(right, 2 * node + 2)

    place(0, 0)
    return tree
