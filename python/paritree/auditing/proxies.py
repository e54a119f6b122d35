"""Splits that stand in for the sensitive column."""

from dataclasses import asdict, dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from paritree.model import Tree
from paritree.text import printable

_STRONG_CORRELATION = 0.3
# A small branch can give a group away and still correlate weakly with it.
_PURE_SHARE = 0.95
_MIXED_SHARE = 0.75
_FALSE_ALARM_RISK = 0.01  # for the whole tree
# Of the group in one branch, and of the others in the other. With fewer, the test means little.
_FEWEST_ROWS = 5


@dataclass(frozen=True)
class Proxy:
    """A split with a branch that gives a group away.

    Of the training weight that meets `condition` at `node`, `share` is in `group`, against
    `base_share` of all the weight there. `strength` is the correlation, from 0 to 1, between
    taking that branch and being in the group.
    """

    node: int
    column: str
    condition: str
    group: str
    share: float
    base_share: float
    strength: float

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON can hold them."""
        return asdict(self)

    def __str__(self) -> str:
        return printable(
            f"{self.condition} may stand in for the group: {self.share:.1%} of the rows that take "
            f"this branch are {self.group}, against {self.base_share:.1%} of those that reach the "
            f"split (correlation {self.strength:.2f})."
        )


def find_proxies(tree: Tree) -> list[Proxy]:
    """The splits that sort their training rows by group, the strongest first.

    A flag is a reason to look at a split. No flag is no proof that the tree is blind to the
    groups, since several weak splits can add up.
    """
    if not isinstance(tree, Tree):
        raise TypeError(f"find_proxies needs a Tree, such as model.tree_, not {type(tree)}.")
    splits = [index for index, node in enumerate(tree.nodes) if not node.is_leaf]
    if len(tree.groups) < 2 or not splits:
        return []
    n_tests = 2 * len(splits) * len(tree.groups)
    beyond_chance = -NormalDist().inv_cdf(_FALSE_ALARM_RISK / n_tests)
    found = [proxy for split in splits if (proxy := _flag(tree, split, beyond_chance))]
    return sorted(found, key=lambda proxy: -proxy.strength)


def _flag(tree: Tree, index: int, beyond_chance: float) -> Proxy | None:
    split = tree.nodes[index]
    children = [split.left, split.right]
    weight = tree.counts[children].sum(axis=2)  # (branch, group)
    branch_share = weight.sum(axis=1, keepdims=True) / weight.sum()
    base = weight.sum(axis=0) / weight.sum()
    with np.errstate(divide="ignore", invalid="ignore"):  # a group that is all or none of the node
        share = weight / weight.sum(axis=1, keepdims=True)
        strength = (share - base) * np.sqrt(branch_share / (1 - branch_share) / (base * (1 - base)))
        doubt_removed = (share - base) / (1 - base)

    rows = np.array([[tree.nodes[child].rows] for child in children])
    flagged = (
        ((strength >= _STRONG_CORRELATION) | ((share >= _PURE_SHARE) & (base <= _MIXED_SHARE)))
        & (strength * np.sqrt(split.rows) >= beyond_chance)
        & (share * rows >= _FEWEST_ROWS)
        & (((1 - share) * rows)[::-1] >= _FEWEST_ROWS)
    )
    if not flagged.any():
        return None
    # Both branches of a split correlate alike, so name the one that says most about its rows.
    clearest = np.where(flagged, doubt_removed, -np.inf).argmax()
    branch, group = divmod(int(clearest), len(tree.groups))
    return Proxy(
        node=index,
        column=tree.schema.names[split.column],
        condition=tree.branches(index)[branch],
        group=tree.groups[group],
        share=float(share[branch, group]),
        base_share=float(base[group]),
        strength=min(1.0, float(strength[branch, group])),
    )
