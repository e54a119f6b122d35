"""The frontier and the course of a stream as SVG. None and NaN stand for undefined figures."""

import math
from collections.abc import Iterable, Sequence

from paritree.export.axes import Axis, Panel, Unit
from paritree.export.markup import BLUE, MUTED, ORANGE, Markup, element, svg_document, text_width

Series = Iterable[float | None]
_Point = tuple[float, float | None]

_WIDTH = 720
_LEFT = 72
_PANEL_WIDTH = 604
_PALE_BLUE = "#a9c9e6"


def frontier_svg(
    disparities: Series, accuracies: Series, *, proved: Sequence[bool], chosen: int | None = None
) -> str:
    """One dot for each tree, hollow where it is not proved optimal, and a ring round `chosen`."""
    points = enumerate(_points(disparities, accuracies))
    trees = sorted((x, y, index) for index, (x, y) in points if y is not None)
    x_axis = Axis.covering([0.0, *(x for x, _, _ in trees)], "share", intervals=8)
    y_axis = Axis.covering((y for _, y, _ in trees), "share", intervals=7)
    panel = Panel(_LEFT, 72, _PANEL_WIDTH, 290, x_axis, y_axis)

    # A bound between two trees buys only the fairer of them, so the curve is a staircase.
    stairs: list[_Point] = []
    for x, y, _ in trees:
        stairs += [(x, stairs[-1][1]), (x, y)] if stairs else [(x, y)]

    parts = [*panel.grid("Accuracy"), *panel.footer("Disparity")]
    parts.append(panel.line(stairs, stroke=_PALE_BLUE, stroke_width=2))
    radius = 4.0 if len(trees) <= 60 else 2.2
    key = {}
    for x, y, index in trees:
        hint = element("title", f"Disparity {x:.2%}, accuracy {y:.2%}")
        style = {"r": radius, "stroke": BLUE, "fill": BLUE if proved[index] else "#fff"}
        parts.append(element("circle", hint, cx=panel.x(x), cy=panel.y(y), **style))
        key["proved optimal" if proved[index] else "not proved"] = element("circle", **style)
        if index == chosen:
            ring = {"r": 8, "stroke": ORANGE, "stroke_width": 2, "fill": "none"}
            parts.append(element("circle", cx=panel.x(x), cy=panel.y(y), **ring))
            key["chosen"] = element("circle", **ring)
    return _document("Accuracy against disparity", 420, parts + _legend(key, panel))


def stream_svg(
    rows: Series,
    accuracy: Series,
    disparity: Series,
    nodes: Series,
    *,
    window_accuracy: Series | None = None,
    window_disparity: Series | None = None,
    bound: float | None = None,
) -> str:
    """Accuracy, disparity and the tree's size, each given once for every entry of `rows`."""
    rows = list(rows)
    x_axis = Axis.covering([0.0, *(row for row in rows if row)], "count", intervals=6)
    panels: list[tuple[str, Unit, Series, Series | None]] = [
        ("Accuracy", "share", accuracy, window_accuracy),
        ("Disparity", "share", disparity, window_disparity),
        ("Nodes", "count", nodes, None),
    ]
    parts = []
    for index, (heading, unit, so_far, by_window) in enumerate(panels):
        lines = {"so far": (_points(rows, so_far), BLUE, 2.0)}
        if by_window is not None:
            lines = {"by window": (_points(rows, by_window), _PALE_BLUE, 1.2), **lines}
        values = [y for points, _, _ in lines.values() for _, y in points if y is not None]
        levels = []
        if heading == "Disparity" and bound is not None:
            levels = [bound, -bound] if min(values, default=0) < 0 else [bound]
        origin = [] if heading == "Accuracy" else [0.0]
        y_axis = Axis.covering(values + levels + origin, unit, intervals=4)
        panel = Panel(_LEFT, 72 + 170 * index, _PANEL_WIDTH, 120, x_axis, y_axis)

        parts += panel.grid(heading)
        key = {}
        for name, (points, colour, width) in lines.items():
            parts.append(panel.line(_thinned(points), stroke=colour, stroke_width=width))
            key[name] = element("line", x1=-8, x2=8, stroke=colour, stroke_width=2)
        for level in levels:
            dashes = {"stroke": ORANGE, "stroke_width": 1.5, "stroke_dasharray": "6 4"}
            parts.append(panel.level(level, **dashes))
            key["bound"] = element("line", x1=-8, x2=8, **dashes)
        if len(key) > 1:
            parts += _legend(key, panel)
    return _document("Test, then train", 590, parts + panel.footer("Rows seen"))


def _points(xs: Series, ys: Series) -> list[_Point]:
    return [
        (0.0, None) if x is None or y is None or not math.isfinite(x + y) else (float(x), float(y))
        for x, y in zip(xs, ys, strict=True)
    ]


def _thinned(points: list[_Point]) -> list[_Point]:
    """About two points to a pixel. Each stretch keeps its extremes, so that no spike is lost."""
    stride = len(points) // _PANEL_WIDTH
    if stride <= 2:
        return points
    kept = {0, len(points) - 1}
    for start in range(0, len(points), stride):
        stretch = enumerate(points[start : start + stride], start)
        heights = [(y, index) for index, (_, y) in stretch if y is not None]
        kept |= {min(heights)[1], max(heights)[1]} if heights else {start}
    return [points[index] for index in sorted(kept)]


def _document(title: str, height: int, parts: list[Markup]) -> str:
    heading = element("text", title, x=_LEFT, y=30, font_size=15, font_weight=600)
    return svg_document(_WIDTH, height, title, [heading, *parts])


def _legend(key: dict[str, Markup], panel: Panel) -> list[Markup]:
    """The marks and their names, in a row that ends above the panel's right edge."""
    parts = []
    x = panel.left + panel.width
    for name, mark in sorted(key.items()):
        x -= text_width(name, 12)
        label = element("text", name, y=4, fill=MUTED)
        symbol = element("g", mark, transform="translate(-14)")
        parts.append(element("g", symbol, label, transform=f"translate({x:.0f} {panel.top - 16})"))
        x -= 34
    return parts
