"""What the drawings say of a leaf."""

from paritree.data import describe_value
from paritree.export.markup import BLUE, MUTED
from paritree.text import describe_weight
from paritree.tree import TreeStructure

# Past this many figures a leaf's counts hide the tree. The text export always has them all.
_MOST_COUNTS = 12


def decision(tree: TreeStructure, leaf: int) -> str:
    return describe_value(tree.classes[tree.nodes[leaf].decision])


def colour(tree: TreeStructure, leaf: int) -> str:
    return BLUE if tree.nodes[leaf].decision in tree.positive else MUTED


def counts(tree: TreeStructure, leaf: int) -> list[tuple[str, str]]:
    """Headings and their counts: by group and label, or as near to that as fits."""
    table = tree.counts[leaf]
    if tree.groups and table.size <= _MOST_COUNTS:
        rows = zip(tree.groups, table, strict=True)
        return [(group, " / ".join(map(describe_weight, row))) for group, row in rows]
    if len(tree.classes) <= _MOST_COUNTS:
        return [(_noun(tree).capitalize(), " / ".join(map(describe_weight, table.sum(axis=0))))]
    return [(_noun(tree).capitalize(), describe_weight(table.sum()))]


def caption(tree: TreeStructure) -> str:
    if len(tree.classes) > _MOST_COUNTS:
        return f"Counts are of training {_noun(tree)}."
    labels = " / ".join(map(describe_value, tree.classes))
    return f"Counts are of training {_noun(tree)} by true label: {labels}"


def _noun(tree: TreeStructure) -> str:
    return "weight" if tree.weighted else "rows"
