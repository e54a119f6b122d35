"""A file's cells in memory, still as text, with each column's repeats stored once."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.errors import suggest
from paritree.io.numbers import is_number
from paritree.io.records import Origin, Row, check_height
from paritree.io.text import listed, match_name, shown

# Blocks and pages small enough to stay in the processor's cache.
_BLOCK_ROWS = 256
_PAGE_ENTRIES = 2**15


@dataclass(frozen=True)
class Cells:
    """Row `i` holds entry `codes[i]`.

    Entries are packed into pages, joined by NUL, so that a column whose values all differ takes
    no more room than in the file. A text is on a page once, but may be on several pages.
    """

    codes: NDArray[np.integer[Any]]
    pages: list[str]
    n_entries: int

    def entries(self) -> Iterator[str]:
        for page in self.pages:
            yield from page.split("\0")

    def entry(self, index: int) -> str:
        return next(islice(self.entries(), index, None))

    def counts(self) -> NDArray[np.intp]:
        """The number of rows that hold each entry."""
        return np.bincount(self.codes, minlength=self.n_entries)

    def first_row(self, marked: NDArray[np.bool_]) -> int:
        """The first row whose entry is marked."""
        return int(marked[self.codes].argmax())

    def select(self, rows: NDArray[np.bool_]) -> "Cells":
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        entries = list(self.entries())
        return Cells(codes, ["\0".join([entries[at] for at in used])], len(used))


class _CellsBuilder:
    def __init__(self, blank_rows: int) -> None:
        self._pages: list[str] = []
        self._chunks: list[NDArray[np.integer[Any]]] = []
        self._n_entries = 0
        self._page: defaultdict[str, int] = defaultdict(count().__next__)
        if blank_rows:
            self._chunks.append(np.full(blank_rows, self._page[""], np.uint8))

    def extend(self, cells: Sequence[str]) -> None:
        page = self._page
        codes = itemgetter(*cells)(page) if len(cells) > 1 else (page[cells[0]],)
        if self._n_entries + len(page) <= 256:
            self._chunks.append(np.frombuffer(bytes(codes), np.uint8))
        else:
            self._chunks.append(np.array(codes, np.int32))
        if len(page) >= _PAGE_ENTRIES:
            self._turn_page()

    def _turn_page(self) -> None:
        if self._page:
            self._pages.append("\0".join([text.replace("\0", "") for text in self._page]))
            self._n_entries += len(self._page)
            self._page = defaultdict(count(self._n_entries).__next__)

    def finish(self) -> Cells:
        self._turn_page()
        codes = np.concatenate(self._chunks) if self._chunks else np.zeros(0, np.uint8)
        self._chunks.clear()
        return Cells(codes, self._pages, self._n_entries)


@dataclass(frozen=True)
class Sheet:
    columns: dict[str, Cells]
    lines: NDArray[np.int64]
    origin: Origin

    @classmethod
    def from_rows(
        cls, names: Sequence[str], rows: Iterable[Row], origin: Origin | None = None
    ) -> "Sheet":
        """Gather rows. `names` may grow meanwhile, and the earlier rows are then blank there."""
        builders: list[_CellsBuilder] = []
        lines = [np.zeros(0, np.int64)]
        n_rows = 0
        rows = iter(rows)
        while block := list(islice(rows, _BLOCK_ROWS)):
            numbers, cells = zip(*block, strict=True)
            builders += [_CellsBuilder(n_rows) for _ in names[len(builders) :]]
            if len(cells[0]) < len(names):
                cells = tuple(row + [""] * (len(names) - len(row)) for row in cells)
            for builder, column in zip(builders, zip(*cells, strict=True), strict=True):
                builder.extend(column)
            lines.append(np.array(numbers, np.int64))
            n_rows += len(block)
            check_height(n_rows)
        builders += [_CellsBuilder(n_rows) for _ in names[len(builders) :]]
        columns = {name: builder.finish() for name, builder in zip(names, builders, strict=True)}
        return cls(columns, np.concatenate(lines), origin or Origin())

    def __len__(self) -> int:
        return len(self.lines)

    def select(self, rows: NDArray[np.bool_]) -> "Sheet":
        columns = {name: cells.select(rows) for name, cells in self.columns.items()}
        return Sheet(columns, self.lines[rows], self.origin)

    def place(self, row: int) -> str:
        return f"{self.origin.unit} {self.lines[row]}"

    def first(self, name: str, marked: NDArray[np.bool_]) -> tuple[str, str]:
        """The text and the place of a column's first marked entry."""
        cells = self.columns[name]
        row = cells.first_row(marked)
        return cells.entry(int(cells.codes[row])).strip(), self.place(row)


def find_column(names: Collection[str], wanted: str, purpose: str) -> str:
    """The column that `wanted` means, whatever its letter case and spacing."""
    names = list(names)
    found = match_name(wanted, names)
    if len(found) == 1:
        return found[0]
    if found:
        raise ValueError(
            f"{shown(wanted)} ({purpose}) could be {listed(map(shown, found))}.\n"
            "Spell it exactly as the header does."
        )
    if len(names) == 1:
        advice = f"The only column is {shown(names[0])}; --separator says how to split it."
    elif any(map(is_number, names)):
        advice = (
            f"The header is {listed(map(shown, names))}. If that is a row of data, give "
            "--no-header, which calls the columns column_1, column_2 and so on."
        )
    else:
        advice = suggest(wanted, [name[:200] for name in names])
    raise ValueError(f"There is no column {shown(wanted)} ({purpose}).\n{advice}")
