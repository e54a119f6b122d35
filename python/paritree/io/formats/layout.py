"""The table inside a grid of cells: what stands above it, below it and between its rows."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, takewhile

from paritree.data.spelling import GAP_WORDS
from paritree.io.formats.header import (
    extent,
    filled,
    find_header,
    is_second_header,
    name_columns,
    named_in,
)
from paritree.io.numbers import is_number
from paritree.io.sheet import Row, Sheet, as_rows, check_width
from paritree.io.source import Source
from paritree.io.text import counted, digest, shown

SAMPLE_ROWS = 100
_LONGEST_FOOTER = 30

_TOTAL_WORDS = "total|totale|totaal|grand total|subtotal|sum|summe|gesamt|average|mean|count"
_TOTAL = re.compile(rf"({_TOTAL_WORDS})s?\b:?", re.IGNORECASE)
_TOTAL_STARTS = frozenset(word[:3] for word in _TOTAL_WORDS.split("|"))
# No applicant's row begins so.
_NOTE = re.compile(r"(?i)[#*] |```|\(\d+ rows|page \d|(sources?|notes?):|(exported|generated)[ :]")


def find_table(
    source: Source, sample: list[Row], grid: Iterator[Row | Sheet]
) -> Iterator[Row | Sheet]:
    """The data rows of a grid that begins with `sample`. Every other row gets a notice."""
    options, origin = source.options, source.origin
    cut = options.skip_footer if len(sample) < SAMPLE_ROWS else 0
    sample = [row for row in sample if filled(row[1])]
    if not (sample := sample[: -cut if cut else None]):
        return iter(())
    check_width(max(extent(cells) for _, cells in sample))
    rows = [cells for _, cells in sample]
    known = [digest(" ".join(filled(cells))) in options.training.skipped for cells in rows]
    if options.no_header and not named_in(rows[0], source.expected):
        usual = sorted(map(len, rows))[len(rows) // 2]
        titles = (
            seen or _NOTE.match(cells[0]) or (len(cells) == 1 < usual and not options.every_row)
            for cells, seen in zip(rows[:-1], known, strict=False)
        )
        start = end = 0 if options.skip_rows is not None else len(list(takewhile(bool, titles)))
        header = [""] * max(map(len, rows[start:]))
        if start:
            origin.tell(f"Skipped {counted(start, 'row')} as a title (--skip-rows says how many).")
    else:
        start = find_header(sample, source.expected) if options.skip_rows is None else 0
        end = start + _header_rows(source, sample[start + 1 :], known[start + 1 :])
        header, below = rows[start], rows[end:]
        if start:
            origin.tell(
                f"Took the header from {origin.unit} {sample[start][0]} and skipped "
                f"{counted(start, 'row')} above it (--skip-rows says how many to skip)."
            )
        firsts = {row[0] for row in below if extent(row) == len(header) + 1}
        if origin.bare_na and len(firsts) > len(below) / 2:  # R leaves row names out of the header
            header = ["", *header]
        header = header[: max(extent(header), *map(extent, below), 0)]
    above = rows[:start] + rows[start + 1 : end]
    origin.skipped += [" ".join(filled(cells)) for cells in above]
    name_columns(source, header)
    last = sample[min(end, len(sample)) - 1][0] if end else 0
    grid = dropwhile(lambda row: not isinstance(row, Sheet) and row[0] <= last, grid)
    return _Body(source, rows[end:]).rows(grid)


def _header_rows(source: Source, below: list[Row], known: list[bool]) -> int:
    options, unit = source.options, source.origin.unit
    if options.header_rows or options.skip_rows is not None or not below:
        return options.header_rows or 1
    line, cells = below[0]
    if not known[0]:
        if len(below) < 3 or not is_second_header(cells, below[1:]):
            return 1
        if options.every_row:
            words = [at for at, c in enumerate(cells) if c.strip().lower() not in GAP_WORDS]
            if words and not any(
                is_number("".join(r[at : at + 1])) for _, r in below for at in words
            ):
                return 1  # someone's name or group, and gaps for their numbers
            raise ValueError(
                f"{unit.capitalize()} {line} ({shown(' '.join(filled(cells)))}) may hold units "
                "or a row of data.\nGive --header-rows 2 to skip it, or --header-rows 1 to read it."
            )
    source.origin.tell(f"Skipped {unit} {line} as a row of units (--header-rows 1 reads it).")
    return 2


class _Body:
    """Tells data rows from the rest. A row is a footer only if no data row follows it."""

    def __init__(self, source: Source, sample: list[list[str]]) -> None:
        self._origin, self._options = source.origin, source.options
        self._width = len(source.origin.names)
        # In a table of nothing but the expected columns, a last row of gaps may be a real one.
        self._all_expected = len(named_in(source.origin.names, source.expected)) == self._width
        # A spreadsheet often leaves its first columns empty.
        self._lead = min(map(_first_filled, filter(filled, [source.origin.header, *sample])))
        leading = [cell.strip() for row in sample for cell in row[self._lead : self._lead + 1]]
        self._numeric_lead = sum(map(is_number, leading)) > len(leading) / 2
        self._lead_values = {value for value in leading if leading.count(value) > 1}

    def rows(self, grid: Iterator[Row | Sheet]) -> Iterator[Row | Sheet]:
        header, width, asked = self._origin.header, self._width, self._options.skip_footer
        skipped: dict[str, list[int]] = {}  # by kind, the first line and the count
        held: deque[Row] = deque()  # rows that are data if data follows
        for row in chain.from_iterable(map(self._opened, grid)):
            if not isinstance(row, Sheet):
                line, cells = row
                if cells == header and width > 1 and any(header):
                    skipped.setdefault("repeated header", [line, 0])[1] += 1
                    continue
                if asked or not self._is_plain(cells):
                    blank = not filled(cells)
                    if blank and not self._may_be_gaps(cells):
                        skipped.setdefault("empty row", [line, 0])[1] += 1
                        continue
                    if asked or (self._may_end_table(cells) if blank else self._is_footer(cells)):
                        held.append(row)
                        while not blank and len(held) > (asked or _LONGEST_FOOTER):
                            yield self._fitted(held.popleft())
                        continue
                    row = self._fitted(row)
            while held:
                yield self._fitted(held.popleft())
            yield row
        for line, _ in (row for row in held if not filled(row[1])):
            skipped.setdefault("empty row", [line, 0])[1] += 1
        for kind, (line, count) in skipped.items():
            where = f"{'from ' if count > 1 else ''}{self._origin.unit} {line}"
            self._origin.tell(f"Skipped {counted(count, kind)} ({where}).")
        if footer := [(line, texts) for line, cells in held if (texts := filled(cells))]:
            self._skip_footer(footer)

    def _opened(self, item: Row | Sheet) -> Iterable[Row | Sheet]:
        """A block that may end in a footer, row by row."""
        if isinstance(item, Sheet):
            (last,) = as_rows(item.columns.values(), slice(-1, None))
            if self._options.skip_footer or not filled(last) or self._is_footer(last):
                return item.rows()
        return [item]

    def _is_plain(self, cells: list[str]) -> bool:
        """A quick test that most data rows pass."""
        if len(cells) != self._width or not cells[-1].strip():
            return False
        return cells[self._lead].lstrip()[:3].lower() not in _TOTAL_STARTS

    def _may_be_gaps(self, cells: list[str]) -> bool:
        if self._width == 1:
            return bool(cells) or self._options.every_row
        # A workbook's empty row is its empty line.
        separated = len(cells) >= self._width and bool(self._origin.separator or self._all_expected)
        return separated and self._options.every_row

    def _may_end_table(self, blank: list[str]) -> bool:
        return not blank or not (self._all_expected or self._width == 1)

    def _is_footer(self, cells: list[str]) -> bool:
        first, *others = filled(cells)
        if self._width == 1 or self._options.skip_footer == 0:
            return False
        if first in self._lead_values or (is_number(first) and first[0] != "("):
            return False
        if digest(first) in self._options.training.skipped:
            return True
        if _TOTAL.match(first) and all(map(is_number, others)):
            return not self._options.every_row or bool(_TOTAL.fullmatch(first))
        if _first_filled(cells) != self._lead:
            return False
        is_prose = bool(re.search(r"[\s:#*`]", first))
        if self._options.every_row and not (
            _NOTE.match(first) or (self._numeric_lead and is_prose)
        ):
            return False
        if len(cells) < self._width and not self._options.pad_rows:
            # One word and a separator may be what is left of a row that was cut short.
            return len(cells) == 1 or self._numeric_lead or (is_prose and len(others) < 2)
        if self._numeric_lead:
            return len(others) < max(1, (self._width - self._lead) // 3) and len(first) > 4
        return not others and is_prose and self._width - self._lead > 2

    def _skip_footer(self, footer: list[Row]) -> None:
        line, texts = footer[0]
        place = f"{self._origin.unit} {line}: {shown(' '.join(texts))}"
        guessed = self._options.every_row and self._options.skip_footer is None
        known = self._options.training.skipped
        names = {texts[0] for _, texts in footer if digest(texts[0]) not in known}
        if guessed and not self._numeric_lead and any(map(_TOTAL.fullmatch, names)):
            raise ValueError(
                f"There may be totals or data from {place}.\n"
                f"Give --skip-footer {len(footer)} to skip them, or --skip-footer 0 to read them."
            )
        # A row that only looks like a footer may be someone's, so a model does not remember it.
        firsts = [texts[0] for _, texts in footer[:_LONGEST_FOOTER]]
        self._origin.skipped += filter(
            None if self._options.skip_footer else _TOTAL.fullmatch, firsts
        )
        self._origin.tell(
            f"Skipped {counted(len(footer), 'row')} at the end as a footer, from {place} "
            "(--skip-footer 0 reads every row)."
        )

    def _fitted(self, row: Row) -> Row:
        line, cells = row
        width = self._width
        if extent(cells) > width:
            remedy = (
                "Quote any value that holds the separator, or complete the header. "
                "--separator and --skip-rows correct a wrong guess at the layout."
            )
        elif 0 < len(cells) < width and not self._options.pad_rows:
            remedy = (
                "Complete it, or give --pad-rows to read the absent values as missing, "
                "or --skip-footer N if the last N rows are not data."
            )
        else:
            return line, cells[:width] + [""] * (width - len(cells))
        raise ValueError(
            f"{self._origin.unit.capitalize()} {line} has {counted(len(cells), 'value')}, "
            f"but the table has {counted(width, 'column')}.\n{remedy}"
        )


def _first_filled(cells: list[str]) -> int:
    return next((at for at, cell in enumerate(cells) if cell.strip()), 0)
