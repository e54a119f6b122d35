"""What a model remembers of its training table's columns, and of how their cells were read."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from paritree.data.bands import Band, read_band, read_bands
from paritree.data.coded import Category, is_number
from paritree.data.single import single_bound
from paritree.data.spelling import GAP_WORDS, value_key

Kind = Literal["number", "integer", "datetime", "category"]


@dataclass(frozen=True)
class Column:
    """One column of `X`.

    A "number" is compared as a float64. An "integer" column holds whole numbers too large for
    that, and a "datetime" column nanoseconds since 1970; both are compared exactly, as Python ints.
    Ordered categories are a "number" column of positions in `order`.

    `gap_codes` are the values that count as missing; a date among them is in nanoseconds.
    `spellings` pairs a text with what it is read as: a category, or a number if the text is a band
    among plain numbers. With `folds`, any other text is matched as a file's cells are, whatever its
    letter case and spacing. With `exact`, not even a file's cells are.
    """

    name: str
    kind: Kind
    categories: tuple[Category, ...] = ()  # ascending, with None last if a training row had a gap
    has_missing: bool = False  # in the training rows
    order: tuple[Category, ...] = ()
    unit: str = field(default="", compare=False)  # "s" for durations, "UTC" for zoned times
    gap_codes: tuple[Category, ...] = ()
    spellings: tuple[tuple[str, Category], ...] = ()
    folds: bool = field(default=False, compare=False)
    exact: bool = field(default=False, compare=False)
    single: bool = field(default=False, compare=False)  # float32, whose values count as written
    common: tuple[Category, ...] = field(default=(), compare=False, repr=False)  # of 5 rows or more

    @cached_property
    def code_of(self) -> dict[Category, int]:
        return {category: code for code, category in enumerate(self.categories or self.order)}

    @cached_property
    def holds_text(self) -> bool:
        """Whether a typed table would store the column as text."""
        return bool(self.spellings) or any(isinstance(value, str) for value in self.code_of)

    @cached_property
    def bands(self) -> dict[str, Band]:
        """The bands that make up the order, or that stand among the numbers."""
        if self.order:
            bands = read_bands(map(str, self.order))
            return bands if tuple(bands) == self.order else {}
        texts = [text for text, _ in self.spellings if self.kind == "number"]
        return {text: band for text in texts if (band := read_band(text))}

    @property
    def gap_word(self) -> str | None:
        """The word among bands that stands where gaps would, and is printed in their place."""
        keys = {value_key(code) for code in self.gap_codes}
        is_word = (
            self.order and len(keys) == 1 and isinstance(min(keys), str) and not keys & GAP_WORDS
        )
        return str(self.gap_codes[0]) if is_word else None

    def written_as(self, category: Category) -> list[Any]:
        """The known values that mean a category, or for None a gap, in the type of the column."""
        if category is not None:
            return [category, *(text for text, meant in self.spellings if meant == category)]
        if self.holds_text:
            whole = (f"{code}.0" for code in self.gap_codes if isinstance(code, int))
            found: list[Any] = [*map(str, self.gap_codes), *whole]
        else:
            found = [code for code in self.gap_codes if is_number(code)]
            found += [float(np.float32(c)) for c in found if self.single and abs(c) < 3e38]
        return [code for code in dict.fromkeys(found) if code not in self.code_of]

    def bound(self, threshold: float) -> float:
        """What to compare a stored number with, where it cannot first be read as it is written."""
        return single_bound(threshold) if self.single else threshold

    def band_at(self, threshold: float) -> str | None:
        """Among plain numbers, the band that a threshold would cut, and sends left whole."""
        inside = (
            text for text, b in self.bands.items() if b.value <= threshold < b.high < math.inf
        )
        return None if self.order else next(inside, None)

    @cached_property
    def meanings(self) -> dict[Any, Category]:
        """What each known text or number is read as, where None is a gap."""
        known = {value: value for value in self.code_of}
        return dict.fromkeys(self.gap_codes) | dict(self.spellings) | known

    @cached_property
    def folded_meanings(self) -> dict[Any, Category]:
        """The same by `value_key`. Unless the column `folds`, it has only the gaps."""
        known = self.meanings.items() if self.folds and not self.exact else ()
        gaps = [*self.gap_codes, *[""] * self.folds]
        return dict.fromkeys(map(value_key, gaps)) | {
            value_key(value): meant for value, meant in known if meant is not None
        }


@dataclass(frozen=True)
class Schema:
    """The columns in order. Unless `named`, they came from an array and are called x0, x1, ..."""

    columns: tuple[Column, ...]
    named: bool = True

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def goes_by_name(self, names: Collection[str], used: Iterable[str]) -> bool:
        """An array's columns do where a table has their names, unless it counts them from x1."""
        from_one = "x0" not in names and f"x{len(self.columns)}" in names
        return self.named or (not from_one and set(used) <= set(names))
