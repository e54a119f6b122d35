"""A stream's tree at one moment, in the columns' own names."""

from collections.abc import Iterator
from functools import cached_property

from paritree import _stream
from paritree.data import describe_value
from paritree.data.times import SECOND, describe_time
from paritree.export.diagram import Box, Diagram
from paritree.stream.columns import StreamColumn
from paritree.stream.learner import Stream
from paritree.text import printable


class StreamTree:
    """Prints as its rules. It does not change as the stream goes on.

    `n_resting_leaves` have given up their statistics to keep `memory_bytes` under the limit, and
    `n_replacements` subtrees have been replaced after drift.
    """

    def __init__(
        self, stream: Stream, summary: _stream.Summary, nodes: list[_stream.NodeView]
    ) -> None:
        self._columns, self._classes, self._nodes = stream.columns.items, stream.classes, nodes
        self._leaf_model = stream.settings.leaf
        self.n_rows, self.n_nodes, self.n_leaves = summary.rows, summary.nodes, summary.leaves
        self.n_resting_leaves = summary.resting_leaves
        self.n_replacements = summary.replacements
        self.memory_bytes = summary.bytes

    @cached_property
    def _depths(self) -> list[int]:
        depths = [0]
        for node in self._nodes[1:]:
            depths.append(depths[node.parent] + 1)
        return depths

    @property
    def depth(self) -> int:
        return max(self._depths)

    @property
    def split_columns(self) -> list[str]:
        """The columns that the tree splits on, the root's first."""
        used = (node.column for node in self._nodes if node.column >= 0)
        return [self._columns[column].name for column in dict.fromkeys(used)]

    def __repr__(self) -> str:
        return f"StreamTree(nodes={self.n_nodes}, leaves={self.n_leaves}, depth={self.depth})"

    def __str__(self) -> str:
        return "\n".join(map(printable, [*self._lines(), self._caption()]))

    def diagram(self) -> Diagram:
        """What the DOT and SVG drawings show."""
        boxes = [Box() for _ in self._nodes]
        labels = self._classes.by_live_decision
        for index, (node, box) in enumerate(zip(self._nodes, boxes, strict=True)):
            if index:
                parent = boxes[node.parent]
                parent.children.append(index)
                box.column, box.condition = parent.question, self._condition(index)
                box.answer = box.condition.removeprefix(box.column).lstrip()
            if node.column >= 0:
                box.question = self._columns[node.column].name
                continue
            no, yes = node.counts
            box.is_favourable, box.decision = yes > no, describe_value(labels[yes > no])
            share = f"{yes / (no + yes):.1%}" if no + yes else "none"
            box.counts = [("Share", share), ("Rows", f"{no + yes:,.0f}")]
        return Diagram(boxes, f"Each leaf shows its commoner label. {self._caption()}")

    def _caption(self) -> str:
        caption = f"Shares are of the label {describe_value(self._classes.by_live_decision[1])}."
        if self._leaf_model != "majority":
            caption += f" Within a leaf, its {self._leaf_model} model weighs every column."
        return caption

    def _lines(self) -> Iterator[str]:
        for index, node in enumerate(self._nodes):
            if index == 0 and node.column >= 0:
                continue
            text = self._condition(index) if index else "every row"
            if node.column < 0:
                rows, favourable = sum(node.counts), node.counts[1]
                text += f": {favourable / rows:.1%} of {rows:,.0f} rows" if rows else ": no rows"
            yield "|   " * (self._depths[index] - 1) + text

    def _condition(self, index: int) -> str:
        node = self._nodes[index]
        parent = self._nodes[node.parent]
        column = self._columns[parent.column]
        if parent.categorical:
            return _category(column, node.code) + (" or any other" if node.fallback else "")
        first = index == node.parent + 1
        if parent.threshold >= _stream.MAX_MAGNITUDE:
            return f"{column.name} is {'present' if first else 'missing'}"
        threshold = (
            describe_time(round(parent.threshold) * SECOND)
            if column.kind == "date"
            else _short(parent.threshold)
        )
        gaps = " or missing" if node.fallback else ""
        return f"{column.name} {'<=' if first else '>'} {threshold}{gaps}"


def trees_of(stream: Stream) -> list[StreamTree]:
    return [StreamTree(stream, summary, nodes) for summary, nodes in stream.kernel.describe()]


def _short(number: float) -> str:
    """Six digits, or all of the whole part and two more."""
    return f"{number:.2f}" if 1e4 <= abs(number) < 1e15 else f"{number:.6g}"


def _category(column: StreamColumn, code: int) -> str:
    if code < 0:
        return f"{column.name} is missing"
    if code >= len(column.codes):
        return f"{column.name} is not among its first {len(column.codes):,} values"
    return f"{column.name} = {describe_value(list(column.codes)[code])}"
