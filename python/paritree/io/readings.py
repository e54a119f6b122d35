"""A column's entries read as numbers or as dates, under both conventions at once.

`1.234` and `01/02/2024` each have two readings. Keeping both lets the other cells decide.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from paritree.io.dates import read_date
from paritree.io.numbers import MISSING_NUMBERS, is_word, read_number, read_plain_numbers
from paritree.io.options import ReadOptions
from paritree.io.sheet import Cells
from paritree.io.text import clean_text

Quantity = Literal["number", "date"]
CONVENTIONS: dict[Quantity, tuple[str, str]] = {"number": (".", ","), "date": ("dmy", "mdy")}

_READERS: dict[Quantity, Callable[[str], tuple[float, float, str]]] = {
    "number": read_number,
    "date": read_date,
}
# A page with this many words, and fewer values than words, settles that a column is text.
_MANY_WORDS = 1000


@dataclass(frozen=True)
class Readings:
    """For each entry, a value under each convention: NaN where it has none."""

    kind: Quantity
    values: NDArray[np.float64]  # (2, entries)
    missing: NDArray[np.bool_]
    unit_codes: NDArray[np.int32]
    units: list[str]  # the first is ""

    @cached_property
    def valid(self) -> NDArray[np.bool_]:
        return np.asarray(~np.isnan(self.values).all(axis=0))

    @cached_property
    def ambiguous(self) -> NDArray[np.bool_]:
        first, second = self.values
        return np.asarray((first < second) | (first > second))

    def only(self, convention: int) -> NDArray[np.bool_]:
        """The entries that make sense under this convention and not under the other."""
        return np.asarray(np.isnan(self.values[1 - convention]) & self.valid)

    def strays(self, unit: str) -> NDArray[np.bool_]:
        """The entries that are neither values nor gaps. Only `unit` may be a word."""
        foreign = np.array([is_word(other) and other != unit for other in self.units])
        return np.asarray(~self.missing & (~self.valid | foreign[self.unit_codes]))


def read_entries(
    cells: Cells, kind: Quantity, options: ReadOptions, *, give_up: bool = False
) -> Readings | None:
    """None if `give_up` and the column is plainly text."""
    read = _READERS[kind]
    declared = {token.strip().casefold() for token in options.missing}
    values = np.empty((2, cells.n_entries))
    missing = np.zeros(cells.n_entries, dtype=bool)
    unit_codes = np.zeros(cells.n_entries, dtype=np.int32)
    units = {"": 0}
    start = 0
    for page in cells.pages:
        texts = page.split("\0")
        part = slice(start, start + len(texts))
        if kind == "number" and (plain := read_plain_numbers(texts)) is not None:
            values[:, part] = plain
        else:
            values[0, part], values[1, part], found = zip(*map(read, texts), strict=True)
            unit_codes[part] = [units.setdefault(unit, len(units)) for unit in found]
        unread = np.flatnonzero(np.isnan(values[:, part]).all(axis=0)).tolist()
        words = 0
        for at in unread:
            text = clean_text(texts[at], no_escape=options.no_escape)
            if text.casefold() in MISSING_NUMBERS:
                missing[start + at] = True
            elif text != texts[at]:
                values[0, start + at], values[1, start + at], unit = read(text)
                unit_codes[start + at] = units.setdefault(unit, len(units))
            else:
                words += 1
                if give_up and words > max(_MANY_WORDS, len(texts) / 2):
                    return None
        if declared:
            missing[part] |= [text.strip().casefold() in declared for text in texts]
        start += len(texts)
    values[:, missing] = np.nan
    unit_codes[np.isnan(values).all(axis=0)] = 0
    return Readings(kind, values, missing, unit_codes, list(units))
