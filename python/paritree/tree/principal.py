"""Why a row was refused: the steps of its path that counted most against it."""

from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from paritree.checks import check_whole
from paritree.limits import MAX_COLUMNS
from paritree.tree.conditions import Interval, Wording
from paritree.tree.refused import Refused, collector_paused
from paritree.tree.structure import TreeStructure

_NOISE = 1e-12  # in the difference of two equal shares of fractional weights


class PrincipalReason(NamedTuple):
    """A `column` whose `value` met a `condition` that lowered the row's chances.

    A missing value is None.
    """

    column: str
    value: Any
    condition: str


def find_principal_reasons(
    tree: TreeStructure, X: Any, at_most: int, wording: Wording
) -> list[list[PrincipalReason]]:
    check_whole("at_most", at_most, 1, MAX_COLUMNS)
    refused = Refused(tree, X)
    steps_to = _worst_steps(tree)
    with collector_paused():
        reasons: list[list[PrincipalReason]] = [[] for _ in range(refused.encoded.n_rows)]
        for leaf in np.unique(refused.leaves).tolist():
            rows = np.flatnonzero(refused.leaves == leaf)
            for index, child in steps_to[leaf][:at_most]:
                step = tree.step_to(child)
                words = np.array([step.describe(gap, wording) for gap in (False, True)], object)
                gaps = refused.gaps(index, rows) & isinstance(step, Interval)
                fields = zip(
                    repeat(step.column.name),
                    refused.values(index, rows),
                    words[gaps.view(np.uint8)].tolist(),
                )
                for row, reason in zip(refused.rows[rows].tolist(), fields, strict=True):
                    reasons[row].append(PrincipalReason._make(reason))
    return reasons


def _worst_steps(tree: TreeStructure) -> dict[int, list[tuple[int, int]]]:
    """For each leaf, the (column, node) of the steps to cite, the worst first."""
    by_label = tree.counts.sum(axis=1)
    shares = (by_label[:, tree.positive].sum(axis=1) / by_label.sum(axis=1)).tolist()
    selects = [node.decision in tree.positive for node in tree.nodes]  # in some leaf below
    for index, node in reversed(list(enumerate(tree.nodes))):
        if not node.is_leaf:
            selects[index] = selects[node.left] or selects[node.right]

    paths: dict[int, list[tuple[int, int]]] = {0: []}  # of (parent, child)
    for index, node in enumerate(tree.nodes):
        if not node.is_leaf:
            path = paths.pop(index)
            paths |= {child: [*path, (index, child)] for child in (node.left, node.right)}

    def cited(path: list[tuple[int, int]]) -> list[tuple[int, int]]:
        falls = {step: shares[step[0]] - shares[step[1]] for step in path}
        steps = sorted((step for step in path if falls[step] > _NOISE), key=lambda s: -falls[s])
        # A bound or a cost can refuse a row whose chances only rose.
        steps = steps or [step for step in path if selects[step[0]] and not selects[step[1]]]
        worst: dict[int, int] = {}
        for parent, child in steps:
            worst.setdefault(tree.nodes[parent].column, child)
        return list(worst.items())

    return {leaf: cited(path) for leaf, path in paths.items()}
