"""CSV and its relatives. Python's reader settles the layout, and Arrow parses large blocks."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

from paritree import limits
from paritree.io.formats.layout import SAMPLE_ROWS, find_table
from paritree.io.sheet import Row, Sheet
from paritree.io.source import LARGE, Source
from paritree.io.text import mark_quoted_na

_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*[\r\n]*', re.IGNORECASE)


def lines_of(block: str) -> list[str]:
    return list(io.StringIO(block, newline=""))


def read_delimited(source: Source, head: list[str], blocks: Iterator[str]) -> Iterator[Row | Sheet]:
    options, origin = source.options, source.origin
    # The limit belongs to the whole process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_LENGTH))
    start = options.skip_rows or 0
    declared = _SEPARATOR_LINE.fullmatch("".join(head[start : start + 1]))
    start += bool(declared)
    first = head[start : start + SAMPLE_ROWS]
    separator = options.separator or (declared[1] if declared else _likeliest(source, first))
    origin.separator = separator
    if separator != "," and options.separator is None:
        origin.tell(f"Values are separated by {_SEPARATORS.get(separator, repr(separator))}.")
    origin.skipped += [" ".join(t.replace(separator, " ").split()) for t in head[:start][:30]]
    quoted = re.compile(rf'"[^"]*"({re.escape(separator)}"[^"]*")*\s*')
    if options.training.bare_na and first[1:] and quoted.fullmatch(first[0]):
        origin.bare_na = '"' in "".join(first[1:])
    sample: list[Row] = []
    with suppress(ValueError):  # a bad row is reported when its turn comes
        rows = _split(source, head[start:], iter(()), start)
        sample.extend(row for row in islice(rows, SAMPLE_ROWS) if isinstance(row, tuple))
    grid = _split(source, head[start:], blocks, start)
    return find_table(source, sample, grid) if sample else iter(list(islice(grid, 1)))


def _reader(lines: Iterable[str], separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _likeliest(source: Source, head: list[str]) -> str:
    """The separator that gives the most rows of one width; failing that, the widest rows."""

    def score(separator: str) -> tuple[int, int]:
        widths = Counter(map(len, _reader(head, separator)))
        return max(((rows, width) for width, rows in widths.items() if width > 1), default=(0, 0))

    if len(source.expected) == 1 and "".join(head[:1]).strip('"\r\n') == source.expected[0]:
        return ","
    best = max(filter(None, [source.options.training.separator, *_SEPARATORS]), key=score)
    return best if score(best)[0] else ","


def _split(
    source: Source, head: list[str], blocks: Iterator[str], line: int
) -> Iterator[Row | Sheet]:
    separator = source.origin.separator
    waiting = deque(head)
    spanned: list[str] = []  # the lines of a row that has quotes

    def feed() -> Iterator[str]:
        while waiting or (block := next(blocks, "")):
            if not waiting:
                waiting.extend(lines_of(block))
            spanned.append(text := waiting.popleft())
            yield mark_quoted_na(text) if source.origin.bare_na else text
        raise csv.Error

    quoted_rows = _reader(feed(), separator)
    by_blocks = not source.live and not source.options.skip_footer
    for block in chain([""], blocks):
        if by_blocks and source.is_long and len(block) > LARGE:
            from paritree.io.formats.arrow import parse_csv

            if sheet := parse_csv(block, line + 1, source.origin):
                line += len(sheet)
                yield sheet
                continue
        waiting.extend(lines_of(block))
        while waiting:
            if '"' not in waiting[0] and separator != " ":  # the same cells, in half the time
                text = waiting.popleft().rstrip("\r\n")
                yield (line := line + 1), text.split(separator) if text else []
                continue
            try:
                cells = next(quoted_rows)
                if len(spanned) > 1:
                    # A stray quote swallows every row up to the next one. Strict reading sees that.
                    next(_reader(spanned, separator, strict=True))
            except csv.Error:
                raise ValueError(
                    f"Line {line + 1} opens a quoted value that is not closed properly.\n"
                    'Close it, and write a quote inside a value as two ("").'
                ) from None
            yield line + 1, cells
            line += len(spanned)
            spanned.clear()
