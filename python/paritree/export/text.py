"""The tree as indented text."""

from collections.abc import Iterator

from paritree.data import describe_value
from paritree.text import align, describe_weight, printable
from paritree.tree import TreeStructure


def to_text(tree: TreeStructure) -> str:
    """One line for each branch. A leaf's has its decision and its counts by label and group."""
    labels = [printable(describe_value(label)) for label in tree.classes]
    lines = list(_branch_lines(tree, 0, "")) or [("every row", 0)]
    leaves = [node for _, node in lines if tree.nodes[node].is_leaf]
    columns = [["decision", *(labels[tree.nodes[leaf].decision] for leaf in leaves)]]
    for group, name in enumerate(tree.groups or ("weight" if tree.weighted else "rows",)):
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


def _branch_lines(tree: TreeStructure, index: int, indent: str) -> Iterator[tuple[str, int]]:
    node = tree.nodes[index]
    if node.is_leaf:
        return
    for words, child in zip(tree.branches(index), (node.left, node.right), strict=True):
        yield indent + printable(words), child
        yield from _branch_lines(tree, child, indent + "|   ")
