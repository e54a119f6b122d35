"""The one shape that every format is read into: named columns of text, row by row."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice

from paritree import limits

Row = tuple[int, list[str]]  # the line that it starts on, and its cells


@dataclass(frozen=True)
class Origin:
    """What a file's format says about its cells."""

    unit: str = "line"  # what a row's number counts
    separator: str = ""
    categorical: frozenset[str] = frozenset()  # columns that the file declares so
    headings: Mapping[str, str] = field(default_factory=dict)  # each column's name in the file


@dataclass
class Records:
    names: list[str]  # grows when a JSON record brings a new key
    rows: Iterator[Row]
    origin: Origin


def look_ahead(rows: Iterator[Row], count: int) -> tuple[list[Row], Iterator[Row]]:
    """The first rows and the rest. A bad row's error waits until the rest is asked for."""
    head: list[Row] = []
    try:
        head.extend(islice(rows, count))
    except ValueError as error:
        if not head:
            raise
        return head, _failing(error)
    return head, rows


def _failing(error: ValueError) -> Iterator[Row]:
    yield from ()
    raise error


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
