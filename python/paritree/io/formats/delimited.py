"""CSV and its relatives: the separator, and each record with the line that it starts on."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

import numpy as np

from paritree import limits
from paritree.io.formats.layout import SAMPLE_ROWS, find_table
from paritree.io.formats.records import is_well_quoted, parse_columns, parse_records, widths_of
from paritree.io.options import Origin
from paritree.io.sheet import Row, Sheet
from paritree.io.source import Source, lines_of
from paritree.io.text import mark_quoted_na

_LINE_END = re.compile(r"\r\n?|\n")
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*[\r\n]*', re.IGNORECASE)


def read_delimited(source: Source, head: list[str], blocks: Iterator[str]) -> Iterator[Row | Sheet]:
    options, origin = source.options, source.origin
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
    grid = _split(chain(["".join(head[start:])], blocks), origin, start + 1)
    sample: list[Row] = []
    with suppress(ValueError):  # a bad row is reported when its turn comes
        rows = _split(["".join(head[start:])], origin, start + 1)
        sample.extend(row for row in islice(rows, SAMPLE_ROWS) if isinstance(row, tuple))
    return find_table(source, sample, grid) if sample else iter(list(islice(grid, 1)))


def _likeliest(source: Source, head: list[str]) -> str:
    """The separator that gives the most rows of one width; failing that, the widest rows."""

    def score(separator: str) -> tuple[int, int]:
        widths = Counter(widths_of("".join([*head, "\n"]), separator))
        return max(((rows, width) for width, rows in widths.items()), default=(0, 0))

    if len(source.expected) == 1 and "".join(head[:1]).strip('"\r\n') == source.expected[0]:
        return ","
    best = max(filter(None, [source.options.training.separator, *_SEPARATORS]), key=score)
    return best if score(best)[0] else ","


def _split(blocks: Iterable[str], origin: Origin, line: int) -> Iterator[Row | Sheet]:
    """After the first block, one that holds nothing but whole rows of the table comes at once."""
    separator, unclosed, has_begun = origin.separator, "", False
    for block in filter(None, blocks):
        text, unclosed = unclosed + (mark_quoted_na(block) if origin.bare_na else block), ""
        text += "" if text.endswith(("\n", "\r")) else "\n"
        if has_begun and (sheet := _regular(text, origin, line)):
            line += len(sheet)
            yield sheet
            continue
        has_begun, lines, at = True, lines_of(text), 0
        for cells in parse_records(text, separator, len(origin.names) or 1):
            span = 1 + len(_LINE_END.findall("\0".join(cells))) if '"' in lines[at] else 1
            if at + span > len(lines):  # the next block may close the quote
                unclosed = "".join(lines[at:])
                break
            # A stray quote swallows every row up to the next one.
            if span > 1 and not is_well_quoted("".join(lines[at : at + span]), separator):
                raise _unclosed(line)
            yield line, cells if lines[at].strip("\r\n") else []
            at, line = at + span, line + span
        if len(unclosed) > limits.MAX_LINE_LENGTH:
            break
    if unclosed:
        raise _unclosed(line)


def _unclosed(line: int) -> ValueError:
    return ValueError(
        f"Line {line} opens a quoted value that is not closed properly.\n"
        'Close it, and write a quote inside a value as two ("").'
    )


def _regular(text: str, origin: Origin, line: int) -> Sheet | None:
    """The lines as data rows, unless one has another width, runs on, is blank or is the header."""
    try:
        columns = parse_columns(text, origin.separator, len(origin.names))
    except ValueError:
        return None
    blank = repeat = np.ones(len(columns[0].codes), dtype=bool)
    for heading, cells in zip(origin.header, columns, strict=True):
        if "\n" in cells.packed or "\r" in cells.packed:
            return None
        if blank.any() or repeat.any():
            entries = cells.entries()
            blank = blank & np.array([not entry.strip() for entry in entries])[cells.codes]
            repeat = repeat & np.array([entry == heading for entry in entries])[cells.codes]
    named = dict(zip(origin.names, columns, strict=True))
    lines = np.arange(line, line + len(blank))
    return None if blank.any() or repeat.any() else Sheet(named, lines, origin)
