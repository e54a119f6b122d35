"""One panel of a plot: round ticks, a grid, and the map from values to the page."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from paritree.export.markup import MUTED, RULE, Markup, element

Unit = Literal["share", "count"]


@dataclass(frozen=True)
class Axis:
    """A range that starts and ends on round ticks."""

    ticks: list[float]
    unit: Unit

    @classmethod
    def covering(cls, values: Iterable[float], unit: Unit, *, intervals: int) -> "Axis":
        known = list(values) or [0.0]
        low, high = min(known), max(known)
        least_step = 1.0 if unit == "count" else 1e-4 if high > low else 1e-2
        rough = max((high - low) / intervals, least_step)
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.999)
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        if first == last:
            first, last = (first - 1, last) if first > 0 else (first, last + 1)
        return cls([index * step for index in range(first, last + 1)], unit)

    def position(self, value: float) -> float:
        """0 at the first tick and 1 at the last."""
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])

    def label(self, tick: float) -> str:
        if self.unit == "count":
            return f"{tick:,.0f}"
        decimals = max(0, -math.floor(math.log10(self.ticks[1] - self.ticks[0]) + 2 + 1e-6))
        return f"{tick:.{decimals}%}"


@dataclass(frozen=True)
class Panel:
    """A rectangle of the page with its two axes."""

    left: float
    top: float
    width: float
    height: float
    x_axis: Axis
    y_axis: Axis

    def x(self, value: float) -> float:
        return self.left + self.width * self.x_axis.position(value)

    def y(self, value: float) -> float:
        return self.top + self.height * (1 - self.y_axis.position(value))

    def level(self, value: float, **style: object) -> Markup:
        """A line across the panel."""
        y = self.y(value)
        return element("line", x1=self.left, x2=self.left + self.width, y1=y, y2=y, **style)

    def grid(self, heading: str) -> list[Markup]:
        """The panel's heading, and a labelled line at each vertical tick."""
        parts = [element("text", heading, x=self.left, y=self.top - 12, font_weight=600)]
        for tick in self.y_axis.ticks:
            parts.append(self.level(tick, stroke=RULE))
            parts.append(_note(self.y_axis.label(tick), self.left - 10, self.y(tick) + 4, "end"))
        return parts

    def footer(self, heading: str) -> list[Markup]:
        """The horizontal ticks and their heading."""
        bottom = self.top + self.height
        parts = []
        for tick in self.x_axis.ticks:
            x = self.x(tick)
            parts.append(element("line", x1=x, x2=x, y1=bottom, y2=bottom + 5, stroke=MUTED))
            parts.append(_note(self.x_axis.label(tick), x, bottom + 20, "middle"))
        middle = self.left + self.width / 2
        parts.append(
            element("text", heading, x=middle, y=bottom + 42, text_anchor="middle", font_weight=600)
        )
        return parts

    def line(self, points: Iterable[tuple[float, float | None]], **style: object) -> Markup:
        """A line through the points, broken where one is undefined."""
        moves = []
        drawing = False
        for x, y in points:
            if y is not None:
                # The empty stroke lets a point with no neighbour show as a dot.
                place = f"{self.x(x):.1f} {self.y(y):.1f}"
                moves.append(f"L{place}" if drawing else f"M{place}h0")
            drawing = y is not None
        ends = {"stroke_linejoin": "round", "stroke_linecap": "round"}
        return element("path", d="".join(moves), fill="none", **ends, **style)


def _note(text: str, x: float, y: float, anchor: str) -> Markup:
    return element("text", text, x=x, y=y, text_anchor=anchor, fill=MUTED)
