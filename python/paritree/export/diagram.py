"""What a drawing of a tree shows, whichever learner grew it."""

from dataclasses import dataclass, field

from paritree.data import describe_value
from paritree.export.markup import BLUE, MUTED
from paritree.text import describe_weight
from paritree.tree import TreeStructure

# Past this many figures a leaf's counts hide the tree. The text export always has them all.
_MOST_COUNTS = 12


@dataclass
class Box:
    """A node. Either it has children, or it is a leaf with a decision and counts."""

    condition: str = "All rows"  # that leads to it
    column: str = ""  # that the condition names
    answer: str = ""  # to its parent's question
    question: str = ""
    children: list[int] = field(default_factory=list)
    decision: str = ""
    is_favourable: bool = False
    counts: list[tuple[str, str]] = field(default_factory=list)  # under their headings

    @property
    def colour(self) -> str:
        return BLUE if self.is_favourable else MUTED


@dataclass(frozen=True)
class Diagram:
    boxes: list[Box]  # parents before their children
    caption: str

    @classmethod
    def of(cls, tree: "TreeStructure | Diagram") -> "Diagram":
        if isinstance(tree, Diagram):
            return tree
        boxes = [Box() for _ in tree.nodes]
        for index, (node, box) in enumerate(zip(tree.nodes, boxes, strict=True)):
            if node.is_leaf:
                box.decision = describe_value(tree.classes[node.decision])
                box.is_favourable, box.counts = node.decision in tree.positive, _counts(tree, index)
                continue
            branches, name = tree.branches(index), tree.schema.names[node.column]
            box.question, box.children = branches[0], [node.left, node.right]
            for child, words, answer in zip(box.children, branches, ("yes", "no"), strict=True):
                boxes[child].condition, boxes[child].column = words, name
                boxes[child].answer = answer
        return cls(boxes, _caption(tree))


def _counts(tree: TreeStructure, leaf: int) -> list[tuple[str, str]]:
    """Headings and their counts: by group and label, or as near to that as fits."""
    table = tree.counts[leaf]
    if tree.groups and table.size <= _MOST_COUNTS:
        rows = zip(tree.groups, table, strict=True)
        return [(group, " / ".join(map(describe_weight, row))) for group, row in rows]
    if len(tree.classes) <= _MOST_COUNTS:
        return [(_noun(tree).capitalize(), " / ".join(map(describe_weight, table.sum(axis=0))))]
    return [(_noun(tree).capitalize(), describe_weight(table.sum()))]


def _caption(tree: TreeStructure) -> str:
    if len(tree.classes) > _MOST_COUNTS:
        return f"Counts are of training {_noun(tree)}."
    labels = " / ".join(map(describe_value, tree.classes))
    return f"Counts are of training {_noun(tree)} by true label: {labels}"


def _noun(tree: TreeStructure) -> str:
    return "weight" if tree.weighted else "rows"
