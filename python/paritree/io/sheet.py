"""A file's cells in memory, still as text, with each column's repeats stored once."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, zip_longest
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree import limits
from paritree.errors import suggest
from paritree.io.numbers import is_number
from paritree.io.options import Origin
from paritree.io.text import listed, match_name, shown

Row = tuple[int, list[str]]  # the line that it starts on, and its cells

_BLOCK_ROWS = 1024  # few enough to stay in the processor's cache


@dataclass(frozen=True)
class Cells:
    """Row `i` holds entry `codes[i]`. Entries are joined by NUL, to take no more room than text."""

    codes: NDArray[np.integer[Any]]
    packed: str

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Cells":
        index: defaultdict[str, int] = defaultdict(count().__next__)
        found = itemgetter(*texts)(index) if len(texts) > 1 else [index[text] for text in texts]
        codes = (
            np.frombuffer(bytes(found), np.uint8) if len(index) <= 256 else np.array(found, "i4")
        )
        if (packed := "\0".join(index)).count("\0") >= len(index):
            packed = "\0".join([text.replace("\0", "") for text in index])
        return cls(codes, packed)

    @classmethod
    def join(cls, parts: Sequence["Cells"]) -> "Cells":
        packed = "\0".join([part.packed for part in parts])
        ends = np.cumsum([0, *(part.packed.count("\0") + 1 for part in parts)])
        if ends[-1] > max(2**16, sum(len(part.codes) for part in parts) / 4):
            merged = cls(np.arange(ends[-1], dtype=np.int32), packed)  # too few repeats to seek
        else:
            merged = cls.of(packed.split("\0"))
        codes = [merged.codes[start:].take(p.codes) for start, p in zip(ends, parts, strict=False)]
        return cls(np.concatenate(codes), merged.packed)

    def entries(self) -> list[str]:
        return self.packed.split("\0")

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        """The number of rows that hold each entry."""
        return np.bincount(self.codes, minlength=self.packed.count("\0") + 1)

    def select(self, rows: NDArray[np.bool_]) -> "Cells":
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return Cells(codes, "\0".join(map(self.entries().__getitem__, used.tolist())))


@dataclass(frozen=True)
class Sheet:
    columns: dict[str, Cells]
    lines: NDArray[np.int64]
    origin: Origin

    @classmethod
    def from_rows(cls, rows: Sequence[Row], origin: Origin) -> "Sheet":
        """A row that was read before a column was known is blank there."""
        names = origin.names[:]
        columns = zip_longest(names, *(cells for _, cells in rows), fillvalue="")
        lines = np.array([line for line, _ in rows], np.int64)
        return cls({column[0]: Cells.of(column[1:]) for column in columns}, lines, origin)

    @classmethod
    def gather(cls, items: Iterable["Row | Sheet"], origin: Origin) -> "Sheet":
        """One sheet of single rows and blocks of them."""
        parts: list[Sheet] = []
        rows: list[Row] = []
        total = 0
        for item in items:
            if rows and (isinstance(item, Sheet) or len(rows) == _BLOCK_ROWS):
                parts.append(cls.from_rows(rows, origin))
                rows = []
            if isinstance(item, Sheet):
                parts.append(item)
            else:
                rows.append(item)
            if (total := total + (len(item) if isinstance(item, Sheet) else 1)) > limits.MAX_ROWS:
                raise ValueError(
                    f"The file has more rows than the limit of {limits.MAX_ROWS:,}.\n"
                    "Use a part of it, or 'paritree stream', which has no such limit."
                )
        parts += [cls.from_rows(rows, origin)] if rows or not parts else []
        columns = {name: Cells.join([part._pop(name) for part in parts]) for name in origin.names}
        return cls(columns, np.concatenate([part.lines for part in parts]), origin)

    def _pop(self, name: str) -> Cells:
        return self.columns.pop(name) if name in self.columns else Cells.of([""] * len(self))

    def __len__(self) -> int:
        return len(self.lines)

    def select(self, rows: NDArray[np.bool_]) -> "Sheet":
        columns = {name: cells.select(rows) for name, cells in self.columns.items()}
        return Sheet(columns, self.lines[rows], self.origin)

    def rows(self) -> Iterator[Row]:
        return zip(self.lines.tolist(), as_rows(self.columns.values()), strict=True)

    def place(self, row: int) -> str:
        return f"{self.origin.unit} {self.lines[row]}"

    def first(self, name: str, marked: NDArray[np.bool_]) -> tuple[str, str]:
        """The quoted text and the place of a column's first marked entry."""
        cells = self.columns[name]
        row = int(marked[cells.codes].argmax())
        return shown(cells.entries()[cells.codes[row]].strip()), self.place(row)


def as_rows(columns: Iterable[Cells], rows: slice = slice(None)) -> list[list[str]]:
    texts = [np.array(cells.entries(), object)[cells.codes[rows]] for cells in columns]
    return list(np.stack(texts, axis=1).tolist()) if texts else []


def check_width(columns: int, padding: int = 0) -> None:
    if columns > max(limits.MAX_COLUMNS, padding):
        raise ValueError(
            f"The file has {columns:,} columns, and the limit is {limits.MAX_COLUMNS:,}.\n"
            "Check the separator and the line ends, or leave columns out of the file."
        )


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
