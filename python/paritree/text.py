"""Plain-text tables, and what goes in their cells."""

from collections.abc import Sequence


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


def align(columns: Sequence[Sequence[str]]) -> list[str]:
    """The first column to the left and the counts to the right."""
    widths = [max(map(len, column)) for column in columns]
    return [
        "   ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])])
        for first, *rest in zip(*columns, strict=True)
    ]


def tabulate(rows: Sequence[Sequence[str]]) -> list[str]:
    return align([list(map(printable, column)) for column in zip(*rows, strict=True)])


def printable(text: str) -> str:
    """Control characters in the user's names are shown, not sent to the terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)
