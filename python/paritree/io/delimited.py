"""CSV and its relatives, split by the standard library's reader."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from paritree import limits
from paritree.io.layout import find_table
from paritree.io.options import ReadOptions
from paritree.io.records import Origin, Records, Row

_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*', re.IGNORECASE)


def read_delimited(
    lines: Iterator[str],
    options: ReadOptions,
    expected: Sequence[str],
    notices: list[str],
    sample_rows: int,
) -> Records:
    # The limit belongs to the whole process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_LENGTH))
    skipped = sum(1 for _ in islice(lines, options.skip_rows or 0))
    head = list(islice(lines, sample_rows))
    separator = options.separator
    if head and (declared := _SEPARATOR_LINE.fullmatch(head[0].strip("\r\n"))):
        del head[0]
        skipped += 1
        if declared[1] not in '"\r\n':
            separator = separator or declared[1]
    separator = separator or _likeliest_separator(head)
    if separator != "," and options.separator is None:
        notices.append(f"Values are separated by {_SEPARATORS.get(separator, repr(separator))}.")
    grid = _split(chain(head, lines), separator, skipped)
    return find_table(grid, Origin(separator=separator), options, expected, notices, sample_rows)


def _reader(lines: Iterable[str], separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _likeliest_separator(head: list[str]) -> str:
    """The separator that gives the most rows of one width; failing that, the widest rows."""

    def score(separator: str) -> tuple[int, int]:
        try:
            widths = [len(cells) for cells in _reader(head, separator) if cells]
        except csv.Error:
            return 0, 0
        split = Counter(width for width in widths if width > 1)
        return max(((rows, width) for width, rows in split.items()), default=(0, 0))

    best = max(_SEPARATORS, key=score)
    return best if score(best)[0] else ","


def _split(lines: Iterator[str], separator: str, skipped: int) -> Iterator[Row]:
    waiting: list[str] = []  # the first line of a row that has quotes
    spanned: list[str] = []  # all of its lines

    def feed() -> Iterator[str]:
        while (text := waiting.pop() if waiting else next(lines, None)) is not None:
            spanned.append(text)
            yield text
        raise csv.Error

    quoted_rows = _reader(feed(), separator)
    line = skipped + 1
    for text in lines:
        if '"' not in text and separator != " ":  # the same cells, in half the time
            text = text.rstrip("\r\n")
            yield line, text.split(separator) if text else []
            line += 1
            continue
        waiting.append(text)
        try:
            cells = next(quoted_rows)
            if len(spanned) > 1:
                # A stray quote swallows every row up to the next one. Strict reading sees that.
                next(_reader(spanned, separator, strict=True))
        except csv.Error:
            raise ValueError(
                f"Line {line} opens a quoted value that is not closed properly.\n"
                'Close it, and write a quote inside a value as two ("").'
            ) from None
        yield line, cells
        line += len(spanned)
        spanned.clear()
