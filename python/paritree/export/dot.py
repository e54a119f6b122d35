"""The tree in Graphviz's DOT language."""

from paritree.export import leaves
from paritree.export.markup import wrap
from paritree.tree import TreeStructure


def to_dot(tree: TreeStructure) -> str:
    """A box with a test for each split, and one with the decision and counts for each leaf."""
    lines = [
        "digraph tree {",
        f'  graph [fontname="Helvetica", label={_label(leaves.caption(tree), width=700)}];',
        '  node [fontname="Helvetica", shape=box, style=rounded];',
        '  edge [fontname="Helvetica"];',
    ]
    for index, node in enumerate(tree.nodes):
        if node.is_leaf:
            counts = (f"{heading}: {cell}" for heading, cell in leaves.counts(tree, index))
            label = _label(leaves.decision(tree, index), *counts)
            fill = f'style=filled, color="{leaves.colour(tree, index)}", fontcolor=white'
            lines.append(f"  {index} [label={label}, {fill}];")
        else:
            lines.append(f"  {index} [label={_label(tree.branches(index)[0])}];")
            lines.append(f'  {index} -> {node.left} [label=" yes"];')
            lines.append(f'  {index} -> {node.right} [label=" no"];')
    return "\n".join([*lines, "}"])


def _label(*paragraphs: str, width: int = 300) -> str:
    """A quoted string. Graphviz reads both backslash escapes and HTML entities inside one."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    lines = [line for text in paragraphs for line in wrap(text, 14, width)]
    return '"' + "\\n".join(line.translate(escapes) for line in lines) + '"'
