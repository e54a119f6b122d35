"""Why a row was refused: the steps of its path that counted most against it."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from paritree.checks import check_whole
from paritree.limits import MAX_COLUMNS
from paritree.tree.conditions import Wording
from paritree.tree.refused import Refused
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

    def found() -> Iterator[tuple[Any, ...]]:
        for leaf in np.unique(refused.leaves).tolist():
            rows = np.flatnonzero(refused.leaves == leaf)
            for index, child in _worst_steps(tree, leaf)[:at_most]:
                words = [tree.step_to(child).describe(gap, wording) for gap in (False, True)]
                gaps = np.isnan(refused.columns[index][rows])
                yield index, rows, map(words.__getitem__, gaps.tolist())

    return refused.collect(PrincipalReason, found())


def _worst_steps(tree: TreeStructure, leaf: int) -> list[tuple[int, int]]:
    """The (column, node) of the steps to cite on the way to a leaf, the worst first."""
    way = [0, *(node.left if left else node.right for node, left in tree.paths[leaf])]
    falls = dict(zip(pairwise(way), -np.diff(tree.favourable_shares[way]), strict=True))
    steps = sorted((step for step in falls if falls[step] > _NOISE), key=lambda s: -falls[s])
    # A bound or a cost can refuse a row whose chances only rose.
    steps = steps or [(a, b) for a, b in falls if not _selects(tree, b) and _selects(tree, a)]
    worst: dict[int, int] = {}
    for parent, child in steps:
        worst.setdefault(tree.nodes[parent].column, child)
    return list(worst.items())


def _selects(tree: TreeStructure, index: int) -> bool:
    """Whether any leaf at or below a node does."""
    node = tree.nodes[index]
    return node.decision in tree.positive or any(_selects(tree, child) for child in node.children)
