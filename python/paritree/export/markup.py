"""SVG building blocks in which users' text stays text."""

import html
import unicodedata

from paritree.text import printable as printable

INK = "#1f2933"
MUTED = "#5f6b7a"
RULE = "#d5dbe3"
BLUE = "#1f6fb2"
ORANGE = "#c45f12"
FONT = "system-ui, -apple-system, 'Segoe UI', Helvetica, Arial, sans-serif"

_NARROW = frozenset(" !'(),-./:;I[]fijlrt|")
_WIDE = frozenset("%@MWmw")


class Markup(str):
    """Text that is already escaped. Any other string is escaped when it joins an element."""


def _escaped(child: object) -> str:
    return child if isinstance(child, Markup) else html.escape(printable(str(child)))


def element(tag: str, *children: object, **attributes: object) -> Markup:
    """One element. `font_size` stands for `font-size`, and None is left out."""
    written = "".join(
        f' {name.replace("_", "-")}="{_escaped(_short(value))}"'
        for name, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{tag}{written}>{''.join(map(_escaped, children))}</{tag}>")


def _short(value: object) -> object:
    return f"{value:.1f}".removesuffix(".0") if isinstance(value, float) else value


def svg_document(width: float, height: float, title: str, parts: list[Markup]) -> Markup:
    """A whole drawing. It has its own background, so that it can be read on a dark page."""
    return element(
        "svg",
        element("title", title),
        element("rect", width="100%", height="100%", fill="#fff"),
        Markup("\n".join(["", *parts, ""])),
        xmlns="http://www.w3.org/2000/svg",
        width=round(width),
        height=round(height),
        viewBox=f"0 0 {round(width)} {round(height)}",
        role="img",
        font_family=FONT,
        font_size=12,
        fill=INK,
    )


def text_width(text: str, size: float) -> float:
    """An estimate that errs on the wide side, since the reader's font is not known."""
    return size * sum(_character_width(char) for char in printable(text))


def _character_width(char: str) -> float:
    if unicodedata.combining(char):
        return 0.0
    if char in _WIDE or unicodedata.east_asian_width(char) in "WF":
        return 1.0
    if char in _NARROW:
        return 0.38
    return 0.64 if char.islower() or char.isdigit() else 0.76


def wrap(text: str, size: float, width: float) -> list[str]:
    """Lines no wider than `width`, broken after a space, underscore or hyphen if there is one."""
    text = printable(text)
    lines = []
    start = last_break = 0
    used = 0.0
    for index, char in enumerate(text):
        used += size * _character_width(char)
        if used > width and index > start:
            end = last_break if last_break > start else index
            lines.append(text[start:end].rstrip(" "))
            start = end
            used = text_width(text[start : index + 1], size)
        if char in " _" or (char == "-" and text[index - 1 : index].isalpha()):
            last_break = index + 1
    return [*lines, text[start:]]
