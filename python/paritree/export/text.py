"""The tree as indented text."""

from collections.abc import Iterator

from paritree.data import describe_value
from paritree.text import LINE_WIDTH, align, describe_weight, printable
from paritree.tree import TreeStructure
from paritree.tree.conditions import Membership

_LEAST_ROOM = 40  # for the conditions, however wide the counts are


def to_text(tree: TreeStructure) -> str:
    """One line for each branch. A leaf's has its decision and its counts by label and group."""
    labels = [printable(describe_value(label)) for label in tree.classes]
    leaves = [index for index, node in enumerate(tree.nodes) if node.is_leaf]
    columns = [["decision", *(labels[tree.nodes[leaf].decision] for leaf in leaves)]]
    for group, name in enumerate(tree.groups or ("weight" if tree.weighted else "rows",)):
        cells = [" / ".join(map(describe_weight, tree.counts[leaf, group])) for leaf in leaves]
        columns.append([printable(name), *cells])
    header, *rows = align(columns, width=None)
    row_of_leaf = dict(zip(leaves, rows, strict=True))
    room = max(LINE_WIDTH - len(header) - 2, _LEAST_ROOM)
    lines = list(_branch_lines(tree, 0, "", room)) or [("every row", 0)]
    width = max(len(text) for text, node in lines if node < 0 or node in row_of_leaf)
    return "\n".join(
        [
            f"{'':{width}}  {header}",
            *(f"{text:{width}}  {row_of_leaf.get(node, '')}".rstrip() for text, node in lines),
            f"Counts are by true label: {' / '.join(labels)}",
        ]
    )


def _branch_lines(
    tree: TreeStructure, index: int, indent: str, room: int
) -> Iterator[tuple[str, int]]:
    """Each line with the node that it leads to, or -1 where a long set goes on in the next."""
    for child in tree.nodes[index].children:
        step = tree.step_to(child)
        first, *rest = step.phrases() if isinstance(step, Membership) else [step.describe()]
        line = indent + printable(first)
        for phrase in map(printable, rest):
            if len(line) + 1 + len(phrase) > room:
                yield line, -1
                line = indent + " "
            line += f" {phrase}"
        yield line, child
        yield from _branch_lines(tree, child, indent + "|   ", room)
