"""Between a tree in the user's units and a solution of the program."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from paritree import _core
from paritree.solvers.milp.program.attributes import NO_ATTRIBUTE
from paritree.solvers.milp.program.formulation import Formulation
from paritree.tree.nodes import NO_TEST, Test, flatten


@dataclass(frozen=True)
class FullTree:
    """The program's tree, in which every path has the full depth. Node j's children are 2j + 1
    and 2j + 2, and a node that does not split sends everything left."""

    split: NDArray[np.bool_]
    attribute: NDArray[np.int64]
    threshold: NDArray[np.int64]
    decision: NDArray[np.int64]  # by leaf

    def copy(self) -> "FullTree":
        return FullTree(*(array.copy() for array in vars(self).values()))

    def cut(self, node: int) -> tuple[int, int] | None:
        """The node's (attribute, threshold), if it splits."""
        return (int(self.attribute[node]), int(self.threshold[node])) if self.split[node] else None

    def set_cut(self, node: int, cut: tuple[int, int] | None) -> None:
        self.split[node] = cut is not None
        self.attribute[node], self.threshold[node] = cut or (NO_ATTRIBUTE, 0)


def level_of(node: int) -> int:
    return (node + 1).bit_length() - 1


def descendants(node: int, steps: int) -> range:
    """The nodes that lie this many levels below a node. Leaves are numbered on from the nodes."""
    return range(((node + 1) << steps) - 1, ((node + 2) << steps) - 1)


def subtree(formulation: Formulation, node: int) -> list[int]:
    """A node and those below it, level by level, without the leaves."""
    levels = range(formulation.depth - level_of(node))
    return [below for steps in levels for below in descendants(node, steps)]


def goes_left(
    formulation: Formulation, cut: tuple[int, int], observations: NDArray[np.intp]
) -> NDArray[np.bool_]:
    attributes, (attribute, threshold) = formulation.attributes, cut
    levels = formulation.observations.levels[attributes.column[attribute], observations]
    return attributes.values(attribute, levels) <= threshold


def route(formulation: Formulation, tree: FullTree) -> NDArray[np.int64]:
    """Each observation's leaf."""
    leaf = np.zeros(len(formulation.observations), np.int64)

    def send(node: int, here: NDArray[np.intp]) -> None:
        if node < formulation.n_nodes and (cut := tree.cut(node)) is not None:
            left = goes_left(formulation, cut, here)
            send(2 * node + 1, here[left])
            send(2 * node + 2, here[~left])
        else:
            leaf[here] = ((node + 1) << (formulation.depth - level_of(node))) - formulation.n_leaves

    send(0, np.arange(len(leaf)))
    return leaf


def passing(formulation: Formulation, leaf: NDArray[np.int64], node: int) -> NDArray[np.intp]:
    """The observations whose way to their leaves leads through a node."""
    above = (leaf + formulation.n_leaves) >> (formulation.depth - level_of(node))
    return np.flatnonzero(above == node + 1)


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


def to_solution(
    formulation: Formulation, tree: FullTree, leaf: NDArray[np.int64]
) -> NDArray[np.float64]:
    """The value of every column in the blocks, given each observation's leaf."""
    blocks = formulation.blocks
    solution = np.zeros(formulation.n_columns)
    chosen = np.flatnonzero(tree.attribute != NO_ATTRIBUTE)
    blocks["feature"].of(solution)[chosen, tree.attribute[chosen]] = 1
    blocks["threshold"].of(solution)[:] = tree.threshold
    blocks["prediction"].of(solution)[np.arange(formulation.n_leaves), tree.decision] = 1
    blocks["split"].of(solution)[:] = tree.split
    blocks["uses"].of(solution)[formulation.attribute_column[tree.attribute[tree.split]]] = 1

    everyone, decision = np.arange(len(leaf)), tree.decision[leaf]
    blocks["path"].of(solution)[:] = ~leaf[:, None] >> np.arange(formulation.depth)[::-1] & 1
    if "error" in blocks:
        blocks["error"].of(solution)[:] = decision != formulation.observations.labels
    if "selected" in blocks:
        blocks["selected"].of(solution)[:] = formulation.positive[decision]
    if "decision" in blocks:
        blocks["decision"].of(solution)[everyone, decision] = 1
    if "member" in blocks:
        blocks["member"].of(solution)[everyone, leaf] = 1
    return solution


def to_nodes(formulation: Formulation, tree: FullTree) -> "_core.Nodes":
    """The tree in the user's units, without the nodes that no value can turn aside."""
    attributes = formulation.attributes
    tests: list[Test] = []
    links: list[list[int]] = []  # left, right, decision

    def add(node: int) -> int:
        if node >= formulation.n_nodes:
            tests.append(NO_TEST)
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
    return flatten(tests, links)


def from_nodes(formulation: Formulation, nodes: "_core.Nodes", root: int = 0) -> FullTree:
    """A tree whose leaves all hold rows, placed at the node `root` and padded to the full depth."""
    attributes, n_nodes = formulation.attributes, formulation.n_nodes
    tree = FullTree(
        np.zeros(n_nodes, bool),
        np.full(n_nodes, 0 if formulation.always_tests else NO_ATTRIBUTE),
        np.full(n_nodes, attributes.highest.max() if formulation.always_tests else 0),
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
        cut = attributes.to_cut(Test.of(nodes, source))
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

    place(0, root)
    return tree
