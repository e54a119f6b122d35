"""Splits that stand in for the sensitive column."""

from dataclasses import asdict, dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from paritree.model import Tree
from paritree.text import printable
from paritree.tree import Grouping

_STRONG_CORRELATION = 0.3
# A small branch can give a group away and still correlate weakly with it.
_PURE_SHARE = 0.95
_MIXED_SHARE = 0.75
_FALSE_ALARM_RISK = 0.01  # for the whole tree, in each grouping
# Of the group in one branch, and of the others in the other. With fewer, the test means little.
_FEWEST_ROWS = 5


@dataclass(frozen=True)
class Proxy:
    """A split with a branch that gives a group away.

    Of the training weight that meets `condition` at `node`, `share` is in `group`, against
    `base_share` of all the weight there. `strength` is the correlation, from 0 to 1, between
    taking that branch and being in the group. `grouping` names the group's columns. If the groups
    are `estimated`, a row is in each by its probability.
    """

    node: int
    column: str
    condition: str
    group: str
    share: float
    base_share: float
    strength: float
    grouping: str = ""
    estimated: bool = False

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON can hold them."""
        return asdict(self)

    def __str__(self) -> str:
        return printable(
            f"{self.condition} may stand in for {self.grouping or 'the group'}: "
            f"{'an estimated ' * self.estimated}{self.share:.1%} of the rows that take "
            f"this branch are {self.group}, against {self.base_share:.1%} of those that reach the "
            f"split (correlation {self.strength:.2f})."
        )


def find_proxies(tree: Tree) -> list[Proxy]:
    """The splits that sort their training rows by the groups of any rule, the strongest first.

    A flag is a reason to look at a split. No flag is no proof that the tree is blind to the
    groups, since several weak splits can add up.
    """
    if not isinstance(tree, Tree):
        raise TypeError(f"find_proxies needs a Tree, such as model.tree_, not {type(tree)}.")
    splits = [index for index, node in enumerate(tree.nodes) if not node.is_leaf]
    found = []
    for grouping in (each for each in tree.groupings if len(each.groups) > 1 and splits):
        n_tests = 2 * len(splits) * len(grouping.groups)
        beyond_chance = -NormalDist().inv_cdf(_FALSE_ALARM_RISK / n_tests)
        found += [proxy for at in splits if (proxy := _flag(tree, grouping, at, beyond_chance))]
    return sorted(found, key=lambda proxy: -proxy.strength)


def _flag(tree: Tree, grouping: Grouping, index: int, beyond_chance: float) -> Proxy | None:
    split = tree.nodes[index]
    children = [split.left, split.right]
    weight = grouping.counts[children].sum(axis=2)  # (branch, group)
    with np.errstate(divide="ignore", invalid="ignore"):  # a group that is all or none of the node
        branch_share = weight.sum(axis=1, keepdims=True) / weight.sum()
        base = weight.sum(axis=0) / weight.sum()
        share = weight / weight.sum(axis=1, keepdims=True)
        strength = (share - base) * np.sqrt(branch_share / (1 - branch_share) / (base * (1 - base)))
        doubt_removed = (share - base) / (1 - base)

    grouped = weight.sum(axis=1) / tree.counts[children].sum(axis=(1, 2))  # some may be in none
    rows = (grouped * [tree.nodes[child].rows for child in children])[:, None]
    flagged = (
        ((strength >= _STRONG_CORRELATION) | ((share >= _PURE_SHARE) & (base <= _MIXED_SHARE)))
        & (strength * np.sqrt(rows.sum()) >= beyond_chance)
        & (share * rows >= _FEWEST_ROWS)
        & (((1 - share) * rows)[::-1] >= _FEWEST_ROWS)
    )
    if not flagged.any():
        return None
    # Both branches of a split correlate alike, so name the one that says most about its rows.
    clearest = np.where(flagged, doubt_removed, -np.inf).argmax()
    branch, group = divmod(int(clearest), len(grouping.groups))
    return Proxy(
        node=index,
        column=tree.schema.names[split.column],
        condition=tree.branches(index)[branch],
        group=grouping.groups[group],
        share=float(share[branch, group]),
        base_share=float(base[group]),
        strength=min(1.0, float(strength[branch, group])),
        grouping=grouping.name,
        estimated=grouping.estimated,
    )
