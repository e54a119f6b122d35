"""A column as numbers or dates: how they are written, their values, or the cell that is at fault.

`1.234` and `01/02/2024` each have two readings. Keeping both lets the other cells decide.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from paritree.data.coded import Coded, RawColumn, to_category, with_reading
from paritree.data.encoding import FLOAT_EXACT
from paritree.data.spelling import GAP_WORDS, gap_codes, gap_texts
from paritree.io import dates, numbers
from paritree.io.options import Origin, ReadOptions
from paritree.io.sheet import Sheet
from paritree.io.text import clean_text, counted, listed, shown

CONVENTIONS = {"number": (".", ","), "date": ("dmy", "mdy")}
_FLAGS = {"number": "--decimal", "date": "--date-order"}
_WRITTEN = {".": "a decimal point", ",": "a decimal comma"}
_WRITTEN |= {"dmy": "the day first", "mdy": "the month first"}
_ZONED = re.compile(r":\d\d(?:\.\d+)? ?(?:z|utc|gmt|[+-]\d\d)", re.IGNORECASE)
_NANOSECONDS = re.compile(r":\d\d\.\d{6}(\d{1,3})")
_PADDED = re.compile(r"0(?<![^\0]0)0*[1-9]\d*(?![^\0])")  # a whole cell, such as a postcode
# Words in up to this share of a column's rows are slips, not categories.
_STRAY_SHARE = 0.05
# So are a few different words, however frequent, among many different values.
_FEW_WORDS, _MANY_VALUES, _MOST_WORDS = 3, 20, 26


@dataclass(frozen=True)
class ColumnFormat:
    kind: Literal["number", "date", "category"]
    # "." or "," for the decimal mark, "dmy" or "mdy" for dates; "" while nothing has shown it.
    convention: str = ""
    unit: str = ""
    first_year: int = 0  # of the century that two-digit years lie in; 0 while there were none


class Quantities:
    """A column's entries, each with a value under either convention: NaN where it has none."""

    def __init__(self, sheet: Sheet, name: str, format: ColumnFormat, options: ReadOptions) -> None:
        self.sheet, self.name, self.format, self.options = sheet, name, format, options
        self.cells, self.declared = sheet.columns[name], sheet.origin.kinds.get(name)
        self._read(options.first_year or format.first_year or dates.USUAL_FIRST_YEAR)
        short = (self.units == dates.SHORT_YEAR) & (format.kind == "date")
        self.has_short_years = short.any()
        if self.has_short_years:
            times = np.fmax(*self.values[:, short]).astype("M8[us]")
            years = np.unique((times.astype("M8[Y]").astype(int) + 70) % 100).tolist()
            year = options.first_year or format.first_year or dates.likeliest_first_year(years)
            self.format = replace(format, first_year=year)
            self._read(year)
            self.units[:] = ""

    def _read(self, first_year: int) -> None:
        entries, is_number = self.cells.entries(), self.format.kind == "number"
        read = numbers.read_number if is_number else partial(dates.read_date, first_year=first_year)
        read = numbers.read_banded if self.format.unit == numbers.BANDS else read
        plain = numbers.read_plain_numbers(entries) if is_number else None
        self.is_plain = plain is not None
        if plain is not None:
            self.values, self.missing = plain, np.isnan(plain[0])
            self.units = np.zeros(len(entries), "U1")
        else:
            texts = [clean_text(entry, no_escape=self.options.no_escape) for entry in entries]
            first, second, units = zip(*map(read, texts), strict=True)
            self.values = np.array([first, second])
            self.missing = np.array([text.casefold() in GAP_WORDS for text in texts])
            # One unit has one spelling, though a cell may have it in the singular.
            spelt = {_singular(u): u for u in [*sorted(set(units), key=len), self.format.unit]}
            self.units = np.array([unit and spelt[_singular(unit)] for unit in units])
        if self.declared in ("number", "single", "duration", "weights") and self.is_plain:
            self.values[1] = self.values[0]
        # Each code for a gap under either convention. A float cannot tell the largest apart.
        given = gap_texts(self.name, self.options.missing)
        codes = np.array([read(text)[:2] for text in given]).reshape(-1, 2).T
        codes = np.where(np.isnan(codes), codes[::-1], codes)
        self.codes = codes[:, np.abs(codes[0]) < (FLOAT_EXACT if is_number else np.inf)]
        if gaps := self.options.gaps(self.name):
            self.missing |= np.array([entry.strip().casefold() in gaps for entry in entries])
            impossible = np.isnan(self.values)
            is_code = [self._is_code(self.values[at], at) | impossible[at] for at in (0, 1)]
            self.missing |= is_code[0] & is_code[1] & ~impossible.all(axis=0)
        self.values[:, self.missing] = np.nan
        self.valid = np.asarray(~np.isnan(self.values).all(axis=0))
        self.units[~self.valid] = ""

    def _is_code(self, values: NDArray[np.float64], convention: int) -> NDArray[np.bool_]:
        codes = self.codes[convention]
        return np.isin(values, codes.astype(np.float32) if self.declared == "single" else codes)

    def strays(self) -> NDArray[np.bool_]:
        """The entries that are neither values nor gaps. Only the column's unit may be a word."""
        used = set(self.units[self.units != ""].tolist()) - {self.format.unit}
        foreign = np.isin(self.units, list(filter(numbers.is_word, used)) or ["?"])
        return np.asarray(~self.missing & (~self.valid | foreign))

    def only(self, convention: int) -> NDArray[np.bool_]:
        """The entries that make sense under this convention and not under the other."""
        return np.asarray(np.isnan(self.values[1 - convention]) & self.valid)

    def assess(self) -> float:
        """Find the unit, and the share of filled rows that hold values: 1 if the rest are slips."""
        used = list(dict.fromkeys(self.units[self.units != ""].tolist()))
        unit = next((unit for unit in used if not numbers.is_word(unit)), "")
        # A word is a unit if every value has it. A few values such as 3G and 4G are names.
        if len(used) == 1 and not unit and (self.units[self.valid] != "").all():
            spaced = " " in self.sheet.first(self.name, self.valid)[0]
            unit = used[0] if spaced or self.valid.sum() >= _MANY_VALUES else ""
        unit = numbers.CLOCK if self.declared == "duration" else unit
        self.format = replace(self.format, unit=unit)
        strays, counts = self.strays(), self.cells.counts
        values = ~strays & ~self.missing
        word_rows, value_rows = int(counts[strays].sum()), int(counts[values].sum())
        share = value_rows / max(1, value_rows + word_rows)
        words = set(compress(self.cells.entries(), strays)) if word_rows else ()
        is_slip = word_rows <= max(1, _STRAY_SHARE * value_rows) and share > 0.5
        few = min(max(_FEW_WORDS, values.sum() // 4), _MOST_WORDS)
        is_filler = len(words) <= few and values.sum() >= _MANY_VALUES
        return 1 if is_slip or (is_filler and share > 0.1) else share

    def shown_convention(self) -> str:
        """The convention that most of the telling cells follow."""
        counts = self.cells.counts
        first, second = (counts[self.only(convention)].sum() for convention in (0, 1))
        return CONVENTIONS[self.format.kind][int(second > first)] if first or second else ""

    def column(self, *, fitted: bool = False, feature: bool = True) -> RawColumn:
        """Each row's value. With `fitted`, the format is a model's and cannot be changed."""
        kind, codes = self.format.kind, self.cells.codes
        gap = "Correct it, or read it as a gap with --missing {gap}"
        if (strays := self.strays()).any():
            others = int(self.cells.counts[strays].sum()) - 1
            holds = f"held {kind}s when the model was made" if fitted else f"holds {kind}s"
            more = f", and {others:,} more of its cells are not {kind}s" if others else ""
            if kind == "date" and numbers.is_number(self.sheet.first(self.name, strays)[0][1:-1]):
                gap = "Write dates as 2024-01-31; in a spreadsheet, format the cells as dates"
            text = ", or read the column as text with --categorical {name}" * (
                feature and not fitted
            )
            self._refuse(strays, f"{holds}, but {{place}} has {{text}}{more}.\n{gap}{text}.")
        values, second = self._chosen_reading(), int(self.format.convention == CONVENTIONS[kind][1])
        self.missing |= self._is_code(values, second)
        values = np.where(self.missing, np.nan, values)
        reading = self._reading(self.codes[second].tolist())
        self._refuse(np.isinf(values), f"is infinite on {{place}} ({{text}}).\n{gap}.")
        if kind == "date":
            ticks = (
                np.where(self.missing, np.iinfo(np.int64).min, values).astype("i8").view("M8[us]")
            )
            if _NANOSECONDS.search(self.cells.packed) and np.nanmax(np.abs(values)) < FLOAT_EXACT:
                found = map(_NANOSECONDS.search, self.cells.entries())
                ticks = ticks + np.array(
                    [int(m[1].ljust(3, "0")) if m else 0 for m in found], "m8[ns]"
                )
            zoned = self.declared == "zoned" or _ZONED.search(self.cells.packed, 0, 10**4)
            return with_reading(ticks.take(codes), unit="UTC" if zoned else "", **reading)
        values = self._in_one_unit(values)
        present = values[~self.missing]
        if self.declared == "single":
            values = values.astype(np.float32)
        elif (np.abs(present) >= FLOAT_EXACT).any() and (present == np.floor(present)).all():
            exact = map(_exact_integer, self.cells.entries(), values.tolist())
            return Coded(codes.astype(np.int32), list(exact), categorical=False, reading=reading)
        unit = "s" if self.format.unit == numbers.CLOCK else ""
        return with_reading(values.take(codes), unit=unit, **reading)

    def _reading(self, codes: list[float]) -> dict[str, Any]:
        """What the schema needs to read the same cells elsewhere."""
        given = gap_codes(self.name, self.options.missing)
        found: list[Any]
        if self.format.kind == "date":
            found = [*(int(code) * 1000 for code in codes), *map(str, given)]
        else:
            found = [*map(to_category, codes), *(c for c in given if not isinstance(c, float))]
        # Python would take the 1.234 of a file with decimal commas for a little over 1.
        return {"gap_codes": tuple(dict.fromkeys(found)), "folds": self.format.convention != ","}

    def _refuse(self, marked: NDArray[np.bool_], problem: str) -> None:
        if marked.any():
            text, place = self.sheet.first(self.name, marked)
            name, gap = shown(self.name), shown(f"{self.name}={text[1:-1]}", 100)
            raise ValueError(
                f"Column {name} "
                + problem.format(text=text, place=place, name=name, gap=gap, unit=self.format.unit)
            )

    def _chosen_reading(self) -> NDArray[np.float64]:
        kind, convention = self.format.kind, self.format.convention
        flag, (one, other), (first, second) = _FLAGS[kind], CONVENTIONS[kind], self.values
        if convention:
            self._refuse(
                self.only(int(convention == one)),
                f"is read with {_WRITTEN[convention]}, but {{place}} has {{text}}.\n"
                f"Write the whole column one way; {flag} says which.",
            )
            return np.asarray(first if convention == one else second)
        # The comma is no decimal mark where it separates values, nor is the point
        # a thousands mark outside the semicolon files of the countries that write it so.
        separator = self.sheet.origin.separator
        if kind == "date" or separator not in ("", ","):
            larger, smaller = np.abs(first) > np.abs(second), np.abs(first) < np.abs(second)
            self._refuse(
                larger | smaller if kind == "date" or separator == ";" else larger,
                f"has {{text}} on {{place}}, which can be read with {_WRITTEN[one]} or with "
                f"{_WRITTEN[other]}, and no other cell tells.\nGive {flag} {one} or {flag} {other}",
            )
        return np.asarray(np.where(np.isnan(first), second, first))

    def _in_one_unit(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        unit, percents, bare = self.format.unit, self.units == "%", self.units == ""
        if self.options.percent is None:  # 25% beside a bare 0.25 or 25 could be the same as either
            self._refuse(
                bare & self.valid & (values != 0) if unit == "%" else percents,
                "has {text} on {place}, where its numbers otherwise have "
                f"{'a' if unit == '%' else 'no'} percent sign.\n"
                "Give --percent number if 25% is 25, or --percent fraction if it is 0.25.",
            )
        self._refuse(
            ~bare & (self.units != unit) if unit else self.units == numbers.CLOCK,
            ("is in {unit}" if unit else "holds numbers") + ", but {place} has {text}.\n"
            "Convert the column to one unit, or leave it out with --drop.",
        )
        if self.options.percent == "fraction":
            # Shifting the digits gives the same float as 0.007 typed, which dividing does not.
            values = values.copy()
            values[percents] = [float(f"{value / 100:.15g}") for value in values[percents].tolist()]
        return values


def settle(columns: Sequence[Quantities], options: ReadOptions) -> None:
    """Choose by the flag, else the column's own cells, else the other columns, else as before."""
    for kind, given in (("number", options.decimal), ("date", options.date_order)):
        own = {c: given or c.shown_convention() for c in columns if c.format.kind == kind}
        shared = set(own.values()) - {""}
        usual = shared.pop() if len(shared) == 1 else ""
        for column, convention in own.items():
            convention = convention or usual or column.format.convention
            column.format = replace(column.format, convention=convention)


def describe(columns: Sequence[Quantities], origin: Origin, options: ReadOptions) -> None:
    """Tell what was assumed, where it is not the plainest way to write numbers and dates."""
    telling = [c for c in columns if not np.array_equal(c.values[0], c.values[1], equal_nan=True)]
    for convention, given, words in (
        (",", options.decimal, "The comma is the decimal mark in {} (--decimal)."),
        ("dmy", options.date_order, "Dates have the day first in {} (--date-order)."),
        ("mdy", options.date_order, "Dates have the month first in {} (--date-order)."),
    ):
        names = [shown(c.name) for c in telling if c.format.convention == convention]
        if names and not given:
            origin.tell(words.format(listed(names)), convention)
    years = [f"{c.format.first_year} in {shown(c.name)}" for c in columns if c.has_short_years]
    if years and not options.first_year:
        origin.tell(f"Two-digit years start at {listed(years)} (--first-year).", "years")
    measured = (c for c in columns if c.format.unit not in ("", numbers.BANDS))
    if units := [f"{shown(c.name)} in {c.format.unit}" for c in measured]:
        origin.tell(f"Read {counted(len(units), 'column')} with a unit: {listed(units)}.", "units")
    for column in columns:
        if padded := _PADDED.findall(column.cells.packed):
            cells = set(column.cells.entries())
            if code := next((code for code in padded if code.lstrip("0") in cells), None):
                pair = f"{shown(code)} and {shown(code.lstrip('0'))} as one number"
                text = f"In {shown(column.name)}, read {pair} (--categorical keeps them apart)."
                origin.tell(text, ("spellings", column.name))


def _singular(unit: str) -> str:
    return unit.removesuffix("s") if len(unit) > 2 else unit


def _exact_integer(text: str, value: float) -> int | None:
    """A whole number too large for a float, as it was written."""
    digits = re.fullmatch(r"\s*([+-]?\d{1,400})(\.0*)?\s*", text)
    return None if value != value else int(digits[1] if digits else value)
