"""The tree as indented text."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from paritree.data import describe_value

if TYPE_CHECKING:
    from paritree.model.tree import Tree


def format_tree(tree: "Tree") -> str:
    """One line for each branch. A leaf's has its decision and its counts by label and group."""
    labels = [printable(describe_value(label)) for label in tree.classes]
    lines = list(_branch_lines(tree, 0, "")) or [("every row", 0)]
    leaves = [node for _, node in lines if tree.nodes[node].is_leaf]
    columns = [["decision", *(labels[tree.nodes[leaf].decision] for leaf in leaves)]]
    for group, name in enumerate(tree.groups or ("rows",)):
        cells = [" / ".join(map(describe_weight, tree.counts[leaf, group])) for leaf in leaves]
        columns.append([printable(name), *cells])
    header, *rows = align(columns)
    row_of_leaf = dict(zip(leaves, rows, strict=True))
    width = max(len(text) for text, node in lines if node in row_of_leaf)
    return "\n".join(
        [
            f"{'':{width}}  {header}",
            *(f"{text:{width}}  {row_of_leaf.get(node, '')}".rstrip() for text, node in lines),
            f"Counts are by true label: {' / '.join(labels)}",
        ]
    )


def describe_weight(weight: float) -> str:
    """A count of rows, or a sum of weights."""
    if float(weight).is_integer() or weight >= 1000:
        return f"{weight:,.0f}"
    return f"{weight:.4g}"


def _branch_lines(tree: "Tree", index: int, indent: str) -> Iterator[tuple[str, int]]:
    node = tree.nodes[index]
    if node.is_leaf:
        return
    for words, child in zip(tree.branches(index), (node.left, node.right), strict=True):
        yield indent + printable(words), child
        yield from _branch_lines(tree, child, indent + "|   ")


def align(columns: Sequence[Sequence[str]]) -> list[str]:
    """The first column to the left and the counts to the right."""
    widths = [max(map(len, column)) for column in columns]
    return [
        "   ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])])
        for first, *rest in zip(*columns, strict=True)
    ]


def printable(text: str) -> str:
    """Control characters in the user's names are shown, not sent to the terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)
