"""The tree as SVG. It grows to the right, so that each leaf is a row of a table of counts."""

from dataclasses import dataclass
from itertools import accumulate

from paritree.export.diagram import Diagram
from paritree.export.markup import MUTED, RULE, Markup, element, svg_document, text_width, wrap
from paritree.tree import TreeStructure

_SIZE = 12
_LINE = 15
_MARGIN = 14
_PAD_X, _PAD_Y = 8, 5  # between a box and its text
_LINK = 26  # between one level's boxes and the next's
_GAP = 8  # between boxes above one another
_COLUMN_GAP = 18
_BOLD = 1.14  # how much wider bold text runs
_LINK_STYLE = {"fill": "none", "stroke": "#9aa5b1", "stroke_width": 1.2}


@dataclass(frozen=True)
class _Label:
    plain: list[str]
    bold: list[str]  # lines that follow the plain ones

    @classmethod
    def strong(cls, text: str, width: float) -> "_Label":
        return cls([], wrap(text, _SIZE * _BOLD, width))

    @classmethod
    def condition(cls, words: str, name: str, width: float) -> "_Label":
        """Where the words must wrap, the test stands out on a line below the column's name."""
        if text_width(words, _SIZE) <= width:
            return cls([words], [])
        test = cls.strong(words.removeprefix(name).lstrip(), width)
        return cls(wrap(name, _SIZE, width), test.bold)

    @property
    def width(self) -> float:
        return max(
            [text_width(line, _SIZE) for line in self.plain]
            + [text_width(line, _SIZE * _BOLD) for line in self.bold]
        )

    @property
    def height(self) -> float:
        return len(self.plain + self.bold) * _LINE + 2 * _PAD_Y

    def draw(self, x: float, middle: float, **style: object) -> Markup:
        first = middle - self.height / 2 + _PAD_Y + _LINE / 2 + 0.35 * _SIZE
        weights = [None] * len(self.plain) + [600] * len(self.bold)
        spans = (
            element("tspan", line, x=x, y=first + index * _LINE, font_weight=weights[index])
            for index, line in enumerate(self.plain + self.bold)
        )
        return element("text", *spans, **style)

    def box(self, x: float, middle: float, width: float, **style: object) -> Markup:
        top = middle - self.height / 2
        return element("rect", x=x, y=top, width=width, height=self.height, rx=5, **style)


def to_svg(tree: TreeStructure | Diagram) -> str:
    """A whole SVG document, which may also stand inside HTML."""
    return str(_Drawing(Diagram.of(tree)).document())


class _Drawing:
    def __init__(self, diagram: Diagram) -> None:
        self.boxes, self.caption = diagram.boxes, diagram.caption
        self.parts: list[Markup] = []
        self.leaves = [index for index, box in enumerate(self.boxes) if not box.children]
        self.decisions = {i: _Label.strong(self.boxes[i].decision, 130) for i in self.leaves}
        self.counts = {leaf: self.boxes[leaf].counts for leaf in self.leaves}
        self.levels = {0: 0}
        for index, box in enumerate(self.boxes):
            self.levels |= dict.fromkeys(box.children, self.levels[index] + 1)
        self.depth = depth = max(self.levels.values())

        # Each node's box holds the condition of the branch that leads to it.
        self.labels = {}
        for index, box in enumerate(self.boxes):
            # The last level's boxes set the page's height, so they get the most width.
            width = 240 if self.levels[index] == depth else max(135, 440 / max(depth - 1, 2))
            self.labels[index] = _Label.condition(box.condition, box.column, width)
        self.widths = [0.0] * (depth + 1)
        for index, level in self.levels.items():
            self.widths[level] = max(self.widths[level], self.labels[index].width + 2 * _PAD_X)
        self.lefts = list(accumulate((w + _LINK for w in self.widths), initial=float(_MARGIN)))

        # A node's band of the page is tall enough for its own box and for its children's bands.
        self.bands = [0.0] * len(self.boxes)
        for index, box in reversed(list(enumerate(self.boxes))):
            inner = self._inner(index) if box.children else self.decisions[index].height + _GAP
            self.bands[index] = max(inner, self.labels[index].height + _GAP)
        self.middles: dict[int, float] = {}

    def document(self) -> Markup:
        headings = [_Label.strong(heading, 110) for heading, _ in self.counts[self.leaves[0]]]
        top = _MARGIN + max(heading.height for heading in headings)
        self._draw_branches(top + _GAP / 2)
        right = self._draw_counts(self._draw_decisions(top), top, headings)
        self.parts.append(
            element("path", d=f"M{self.lefts[-1]:.1f} {top}H{right:.1f}", stroke=RULE)
        )

        caption = _Label(wrap(self.caption, _SIZE, right - _MARGIN), [])
        bottom = top + self.bands[0] + _GAP
        self.parts.append(
            caption.draw(right, bottom + caption.height / 2, text_anchor="end", fill=MUTED)
        )
        title = f"A decision tree of depth {self.depth}"
        return svg_document(right + _MARGIN, bottom + caption.height + _GAP, title, self.parts)

    def _inner(self, index: int) -> float:
        return sum(self.bands[child] for child in self.boxes[index].children)

    def _draw_branches(self, top: float) -> None:
        tops = {0: top}
        for index, box in enumerate(self.boxes):
            first = tops[index] + (self.bands[index] - self._inner(index)) / 2
            starts = accumulate((self.bands[child] for child in box.children), initial=first)
            tops.update(zip(box.children, starts, strict=False))
        for index in reversed(range(len(self.boxes))):
            self._draw_node(index, tops[index])

    def _draw_node(self, index: int, top: float) -> None:
        """Draw a node, after its children, in the band that starts at `top`."""
        children, label, level = self.boxes[index].children, self.labels[index], self.levels[index]
        band, left, width = self.bands[index], self.lefts[level], self.widths[level]
        middle = top + band / 2
        if not children:
            path = f"M{left + width:.1f} {middle:.1f}H{self.lefts[-1]:.1f}"
        else:
            ends = [self.middles[child] for child in children]
            room = (band - label.height - _GAP) / 2
            middle = min(max((ends[0] + ends[-1]) / 2, middle - room), middle + room)
            half = _LINK / 2
            path = "".join(f"M{left + width:.1f} {middle:.1f}h{half}V{y:.1f}h{half}" for y in ends)
        self.parts += [
            element("path", d=path, **_LINK_STYLE),
            label.box(left, middle, width, fill="#f4f6f9", stroke=RULE),
            label.draw(left + _PAD_X, middle),
        ]
        self.middles[index] = middle

    def _draw_decisions(self, top: float) -> float:
        """Returns the column's right edge."""
        heading = _Label([], ["Decision"])
        left = self.lefts[-1]
        width = max(label.width for label in [heading, *self.decisions.values()]) + 2 * _PAD_X
        centre = left + width / 2
        self.parts.append(heading.draw(centre, top - heading.height / 2, text_anchor="middle"))
        for leaf, label in self.decisions.items():
            middle = self.middles[leaf]
            self.parts += [
                label.box(left, middle, width, fill=self.boxes[leaf].colour),
                label.draw(centre, middle, text_anchor="middle", fill="#fff"),
            ]
        return left + width

    def _draw_counts(self, right: float, top: float, headings: list[_Label]) -> float:
        """Returns the last column's right edge."""
        for column, heading in enumerate(headings):
            cells = {leaf: _Label([self.counts[leaf][column][1]], []) for leaf in self.leaves}
            right += _COLUMN_GAP + max(label.width for label in [heading, *cells.values()])
            self.parts.append(heading.draw(right, top - heading.height / 2, text_anchor="end"))
            self.parts += [
                cell.draw(right, self.middles[leaf], text_anchor="end")
                for leaf, cell in cells.items()
            ]
        return right
