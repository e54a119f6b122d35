"""The table inside a grid of cells: what stands above it, below it and between its rows."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, dropwhile

from paritree.io.header import column_names, extent, filled, find_header, is_units_row, named_in
from paritree.io.numbers import is_number
from paritree.io.options import ReadOptions
from paritree.io.records import Origin, Records, Row, check_width, look_ahead
from paritree.io.text import clean_text, counted, shown

SAMPLE_ROWS = 100
# A live pipe may be slow to bring more, and its rows should not wait for long.
PIPE_SAMPLE_ROWS = 16

_LONGEST_FOOTER = 30
_TOTAL_WORDS = "total|totale|totaal|grand total|subtotal|sum|summe|gesamt|average|mean|count"
_TOTAL = re.compile(rf"({_TOTAL_WORDS})s?\b", re.IGNORECASE)
_TOTAL_STARTS = frozenset(word[:3] for word in _TOTAL_WORDS.split("|"))


def find_table(
    grid: Iterator[Row],
    origin: Origin,
    options: ReadOptions,
    expected: Sequence[str],
    notices: list[str],
    sample_rows: int = SAMPLE_ROWS,
) -> Records:
    """The named columns and the data rows of a grid. Every other row gets a notice."""
    if options.skip_footer:
        grid = _without_last(grid, options.skip_footer, notices)
    sample, grid = look_ahead(dropwhile(lambda row: not filled(row[1]), grid), sample_rows)
    blank = [row for row in sample if _is_blank(row[1])]
    sample = [row for row in sample if not _is_blank(row[1])]
    if not sample:
        return Records([], iter(()), origin)

    check_width(max(extent(cells) for _, cells in sample))

    header: list[str] = []
    if not options.no_header:
        start = find_header(sample, expected) if options.skip_rows is None else 0
        line, header = sample[start]
        if start:
            notices.append(
                f"Took the header from {origin.unit} {line} and skipped "
                f"{counted(start, 'row')} above it (--skip-rows says how many to skip)."
            )
        blank = [row for row in blank if row[0] > line]
        del sample[: start + 1]
        if options.skip_rows is None and len(sample) > 2 and is_units_row(sample[0][1], sample[1:]):
            notices.append(f"Skipped {origin.unit} {sample.pop(0)[0]} as a row of units.")

    used = max((extent(cells) for _, cells in sample), default=0)
    width = used if options.no_header else max(extent(header), min(used, len(header)))
    names = column_names((header or [""] * width)[:width], options, notices)
    origin = replace(origin, headings=dict(zip(names, map(clean_text, header), strict=False)))
    if len(named_in(names, expected)) < width:
        options = replace(options, empty_rows_are_data=False)
    body = _Body(header, width, sample, origin, options)
    return Records(names, body.rows(chain(sorted(sample + blank), grid), notices), origin)


def _without_last(grid: Iterator[Row], count: int, notices: list[str]) -> Iterator[Row]:
    waiting: deque[Row] = deque()
    for row in grid:
        if filled(row[1]):
            waiting.append(row)
            if len(waiting) > count:
                yield waiting.popleft()
    notices.append(f"Skipped the last {counted(len(waiting), 'row')}, as asked.")


class _Skipped:
    """Rows of one kind that are not data, counted for one notice."""

    def __init__(self, noun: str, unit: str) -> None:
        self._noun, self._unit = noun, unit
        self._count = self._first = 0

    def add(self, line: int) -> None:
        self._count += 1
        self._first = self._first or line

    def tell(self, notices: list[str]) -> None:
        if self._count:
            where = f"{'from ' if self._count > 1 else ''}{self._unit} {self._first}"
            notices.append(f"Skipped {counted(self._count, self._noun)} ({where}).")


class _Body:
    """Tells data rows from the rest. A row is a footer only if no data row follows it."""

    def __init__(
        self,
        header: list[str],
        width: int,
        sample: list[Row],
        origin: Origin,
        options: ReadOptions,
    ) -> None:
        self._header = header
        self._width = width
        self._unit = origin.unit
        self._options = options
        # A spreadsheet often leaves its first columns empty.
        self._lead = min(
            (_first_filled(cells) for cells in [header, *(row for _, row in sample)] if cells),
            default=0,
        )
        leading = [cell.strip() for _, row in sample for cell in row[self._lead : self._lead + 1]]
        self._numeric_lead = sum(map(is_number, leading)) > len(leading) / 2
        self._lead_values = {value for value in leading if leading.count(value) > 1}

    def rows(self, grid: Iterator[Row], notices: list[str]) -> Iterator[Row]:
        header, width, lead = self._header, self._width, self._lead
        second = min(lead + 1, width - 1)
        empty = _Skipped("empty row", self._unit)
        repeated = _Skipped("repeated header", self._unit)
        held: deque[Row] = deque()
        for row in grid:
            line, cells = row
            if cells == header and width > 1 and header:
                repeated.add(line)
                continue
            if (
                len(cells) != width
                or not (cells[second].strip() and cells[-1])
                or cells[lead].lstrip()[:3].lower() in _TOTAL_STARTS
            ):
                if not filled(cells):
                    if len(cells) != width or not (width == 1 or self._options.empty_rows_are_data):
                        empty.add(line)
                        continue
                elif self._may_be_footer(cells):
                    held.append(row)
                    if len(held) > _LONGEST_FOOTER:
                        yield self._fitted(held.popleft())
                    continue
                while held:
                    yield self._fitted(held.popleft())
                row = self._fitted(row)
            while held:
                yield self._fitted(held.popleft())
            yield row
        empty.tell(notices)
        repeated.tell(notices)
        if held:
            line, cells = held[0]
            notices.append(
                f"Skipped {counted(len(held), 'row')} at the end as a footer, from {self._unit} "
                f"{line}: {shown(' '.join(filled(cells)))} (--skip-footer 0 reads every row)."
            )

    def _may_be_footer(self, cells: list[str]) -> bool:
        texts = filled(cells)
        if self._options.skip_footer is not None or self._width == 1:
            return False
        if texts[0] in self._lead_values or (is_number(texts[0]) and not texts[0].startswith("(")):
            return False
        if _TOTAL.match(texts[0]) and all(map(is_number, texts[1:])):
            return True
        if _first_filled(cells) != self._lead:
            return False
        is_prose = bool(re.search(r"[\s:#*`]", texts[0]))
        if len(cells) < self._width and not self._options.pad_rows:
            # One word and a separator may be what is left of a row that was cut short.
            return len(cells) == 1 or self._numeric_lead or (is_prose and len(texts) <= 2)
        sparse = len(texts) <= max(1, (self._width - self._lead) // 3)
        if self._numeric_lead:
            return sparse and len(texts[0]) > 4
        return len(texts) == 1 and is_prose and self._width - self._lead > 2

    def _fitted(self, row: Row) -> Row:
        line, cells = row
        width = self._width
        found = (
            f"{self._unit.capitalize()} {line} has {counted(len(cells), 'value')}, "
            f"but the table has {counted(width, 'column')}."
        )
        if extent(cells) > width:
            raise ValueError(
                f"{found}\nQuote any value that holds the separator, or complete the header. "
                "--separator and --skip-rows correct a wrong guess at the layout."
            )
        if len(cells) < width and not self._options.pad_rows:
            raise ValueError(
                f"{found}\nComplete it, or give --pad-rows to read the absent values as missing, "
                "or --skip-footer N if the last N rows are not data."
            )
        return line, cells[:width] + [""] * (width - len(cells))


def _is_blank(cells: list[str]) -> bool:
    """A lone quoted gap is how a table of one column writes a missing value."""
    return not filled(cells) and cells != [""]


def _first_filled(cells: list[str]) -> int:
    return next((at for at, cell in enumerate(cells) if cell.strip()), 0)
