"""The tree in Graphviz's DOT language."""

from paritree.export.diagram import Diagram
from paritree.export.markup import wrap
from paritree.tree import TreeStructure


def to_dot(tree: TreeStructure | Diagram) -> str:
    """A box with a test for each split, and one with the decision and counts for each leaf."""
    diagram = Diagram.of(tree)
    lines = [
        "digraph tree {",
        f'  graph [fontname="Helvetica", label={_label(diagram.caption, width=700)}];',
        '  node [fontname="Helvetica", shape=box, style=rounded];',
        '  edge [fontname="Helvetica"];',
    ]
    for index, box in enumerate(diagram.boxes):
        if box.children:
            lines.append(f"  {index} [label={_label(box.question)}];")
        else:
            label = _label(box.decision, *(f"{heading}: {cell}" for heading, cell in box.counts))
            fill = f'style=filled, color="{box.colour}", fontcolor=white'
            lines.append(f"  {index} [label={label}, {fill}];")
        for child in box.children:
            answer = _label(diagram.boxes[child].answer)
            lines.append(f'  {index} -> {child} [label=" {answer[1:]}];')
    return "\n".join([*lines, "}"])


def _label(*paragraphs: str, width: int = 300) -> str:
    """A quoted string. Graphviz reads both backslash escapes and HTML entities inside one."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    lines = [line for text in paragraphs for line in wrap(text, 14, width)]
    return '"' + "\\n".join(line.translate(escapes) for line in lines) + '"'
