"""The recount's checks of a tree's shape."""

import math
from collections.abc import Iterator, Mapping
from itertools import product

from paritree.model import Tree
from paritree.problem.task import Task
from paritree.tree.conditions import Interval, Membership, merge_path

Box = Mapping[int, Interval | Membership]


def broken_shape(task: Task, tree: Tree) -> Iterator[str]:
    """The names of the limits on shape that the tree does not keep."""
    rules, space = task.rules, task.space
    # A lone leaf holds every row, which is all that can be asked of it.
    if any(node.rows < space.min_leaf_rows for node in tree.nodes[1:]):
        yield "min_samples_leaf"
    if rules.max_depth is not None and tree.depth > rules.max_depth:
        yield "max_depth"
    if rules.max_leaf_nodes is not None and tree.n_leaves > rules.max_leaf_nodes:
        yield "max_leaf_nodes"
    if space.monotone and not is_monotone(tree, space.monotone):
        yield "monotonic_cst"
    limited = (node for node in tree.nodes if node.column in space.thresholds)
    if not all(_is_allowed(node.threshold, space.thresholds[node.column]) for node in limited):
        yield "thresholds"
    for node in tree.nodes:
        if node.column in space.listed_sets:
            codes = [tree.schema.columns[node.column].code_of[each] for each in node.members]
            if space.listed_sets[node.column].find(codes) is None:
                yield "thresholds"
        elif node.categories and node.column not in space.set_columns:
            yield "category_sets"


def is_monotone(tree: Tree, directions: Mapping[int, int]) -> bool:
    """Whether no input loses its selection as one of these columns moves in its direction.

    That could happen only between a selecting leaf and a rejecting one whose boxes meet in every
    other column.
    """
    boxes: dict[bool, list[Box]] = {True: [], False: []}
    for index, node in enumerate(tree.nodes):
        if node.is_leaf:
            boxes[node.decision in tree.positive].append(merge_path(tree.schema, tree.paths[index]))
    for selected, rejected in product(boxes[True], boxes[False]):
        apart = [c for c in selected if c in rejected and not _meet(selected[c], rejected[c])]
        if len(apart) == 1 and apart[0] in directions:
            lower, upper = (selected[apart[0]], rejected[apart[0]])[:: directions[apart[0]]]
            assert isinstance(lower, Interval)
            assert isinstance(upper, Interval)
            if lower.low < lower.high <= upper.low < upper.high:
                return False
    return True


def _meet(one: Interval | Membership, other: Interval | Membership) -> bool:
    if isinstance(one, Interval) and isinstance(other, Interval):
        shared = max(one.low, other.low) < min(one.high, other.high)
        return shared or (one.missing and other.missing)
    assert isinstance(one, Membership)
    assert isinstance(other, Membership)
    if not one.equal and not other.equal:
        return True  # in a category that the training rows lack, if in no other
    one, other = (one, other) if one.equal else (other, one)
    return any((category in other.categories) == other.equal for category in one.categories)


def _is_allowed(threshold: float | None, allowed: float | list[float]) -> bool:
    if threshold is None or threshold == math.inf:
        return True
    if isinstance(allowed, list):
        return threshold in allowed
    return abs(math.remainder(threshold, allowed)) <= 2e-15 * abs(threshold)
