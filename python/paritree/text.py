"""Plain-text tables, and what goes in their cells."""

import textwrap
import unicodedata
from collections.abc import Sequence

LINE_WIDTH = 80


def describe_weight(weight: float | None) -> str:
    """A count of rows, or a sum of weights."""
    if weight is None:
        return "undefined"
    if float(weight).is_integer() or abs(weight) >= 1000:
        return f"{weight:,.0f}"
    return f"{weight:.4g}"


def describe_figure(value: float | None) -> str:
    """A rate, a disparity or a ratio."""
    return "undefined" if value is None else f"{value:.4f}"


def describe_share(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.2%}"


def align(columns: Sequence[Sequence[str]], width: int | None = LINE_WIDTH) -> list[str]:
    """The first column to the left and the counts to the right.

    A table wider than `width` goes on in further blocks, each with the first column again.
    """
    first, *rest = [(cells, max(map(len, cells))) for cells in columns]
    start = [cell.ljust(first[1]) for cell in first[0]]
    blocks = [start]
    for cells, size in rest:
        if width and blocks[-1] is not start and len(blocks[-1][0]) + 3 + size > width:
            blocks.append(start)
        blocks[-1] = [f"{a}   {b:>{size}}" for a, b in zip(blocks[-1], cells, strict=True)]
    return [line for block in blocks for line in ("", *block)][1:]


def tabulate(rows: Sequence[Sequence[str]]) -> list[str]:
    return align([list(map(printable, column)) for column in zip(*rows, strict=True)])


def fill(text: str) -> str:
    """A paragraph in lines that fit a terminal. No word is broken."""
    return textwrap.fill(
        printable(text), LINE_WIDTH, break_long_words=False, break_on_hyphens=False
    )


def printable(text: str) -> str:
    """Spell out control characters: a terminal obeys them, and XML forbids most."""
    return "".join(char if _is_shown(char) else repr(char)[1:-1] for char in text)


def _is_shown(char: str) -> bool:
    # The joiners are part of the spelling of Persian and Indic words.
    return char.isprintable() or char in "\u200c\u200d" or unicodedata.category(char) == "Zs"
