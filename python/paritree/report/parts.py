"""The pieces that the report's sections are made of."""

from collections.abc import Iterable, Sequence

from paritree.auditing.result import Estimate
from paritree.export.markup import BLUE, RULE, Markup, element, join
from paritree.text import describe_share

_BAR_WIDTH = 170


def section(heading: str, *content: object) -> Markup:
    return element("section", element("h2", heading), *content)


def subheading(text: str) -> Markup:
    return element("h3", text)


def paragraph(*content: object) -> Markup:
    return element("p", *content)


def note(*content: object) -> Markup:
    return element("p", *content, class_="note")


def card(heading: str, figure: object, detail: str) -> Markup:
    parts = element("small", heading), element("b", figure), element("small", detail)
    return element("div", *parts, class_="card")


def table(headings: Iterable[object], rows: Iterable[Iterable[object]]) -> Markup:
    head = element("tr", *(element("th", heading, scope="col") for heading in headings))
    body = (element("tr", *(element("td", cell) for cell in row)) for row in rows)
    whole = element("table", element("thead", head), element("tbody", *body))
    return element("div", whole, class_="scroll")


def grid(rows: Sequence[Sequence[str]], *, capitalize: bool = True) -> Markup:
    """A table of text whose first row is its headings. `capitalize` is for the first column."""
    (corner, *headings), *body = rows
    first = _capital if capitalize else str
    return table([corner, *map(_capital, headings)], ([first(name), *rest] for name, *rest in body))


def _capital(text: str) -> str:
    return text if text == "paritree" else text[:1].upper() + text[1:]


def rate(estimate: Estimate) -> Markup:
    """A rate and its interval, in figures and on a scale from 0 to 1."""
    if estimate.value is None:
        return join("undefined")
    low, value, high = (4 + _BAR_WIDTH * x for x in (estimate.low, estimate.value, estimate.high))
    bar = element(
        "svg",
        element("path", d=f"M4 5h{_BAR_WIDTH}", stroke=RULE, stroke_width=2),
        element("path", d=f"M{low:.1f} 5H{high:.1f}", stroke=BLUE, stroke_width=6, opacity=".4"),
        element("circle", cx=value, cy=5, r=3, fill=BLUE),
        width=_BAR_WIDTH + 8,
        height=10,
        viewBox=f"0 0 {_BAR_WIDTH + 8} 10",
        aria_hidden="true",
    )
    interval = element("small", f"{estimate.low:.1%} to {estimate.high:.1%}")
    return element("div", describe_share(estimate.value), " ", interval, bar, class_="estimate")
