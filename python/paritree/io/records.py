"""The one shape that every format is read into: named columns of text, row by row."""

from collections.abc import Iterator
from dataclasses import dataclass

from paritree import limits

Row = tuple[int, list[str]]  # the line that it starts on, and its cells


@dataclass(frozen=True)
class Origin:
    """What a file's format says about its cells."""

    unit: str = "line"  # what a row's number counts
    separator: str = ""
    categorical: frozenset[str] = frozenset()  # columns that the file declares so


@dataclass
class Records:
    names: list[str]  # grows when a JSON record brings a new key
    rows: Iterator[Row]
    origin: Origin


def check_width(columns: int) -> None:
    if columns > limits.MAX_COLUMNS:
        raise ValueError(
            f"The file has {columns:,} columns, and the limit is {limits.MAX_COLUMNS:,}.\n"
            "Check the separator and the line ends, or leave columns out of the file."
        )


def check_height(rows: int) -> None:
    if rows > limits.MAX_ROWS:
        raise ValueError(
            f"The file has more rows than the limit of {limits.MAX_ROWS:,}.\n"
            "Use a part of it, or 'paritree stream', which has no such limit."
        )


def unmistakable(number: str) -> str:
    """A typed number's text, such that 1.234 cannot pass for a thousands separator."""
    return number + "0" if number[-4:-3] == "." and number[-3:].isdigit() else number
