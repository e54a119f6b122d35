"""Working out what each column holds: numbers, dates or categories, and how they are written."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from paritree.io.numbers import is_word
from paritree.io.options import ReadOptions
from paritree.io.readings import CONVENTIONS, Quantity, Readings, read_entries
from paritree.io.sheet import Cells, Sheet
from paritree.io.text import counted, listed, shown

# Words in up to this share of a column's rows are slips, not categories.
_STRAY_SHARE = 0.05
# So are a few different words, however frequent, among this many different values.
_FEW_WORDS, _MANY_VALUES = 3, 20


@dataclass(frozen=True)
class ColumnFormat:
    kind: Literal["number", "date", "category"]
    # "." or "," for the decimal mark, "dmy" or "mdy" for dates; "" while nothing has shown it.
    convention: str = ""
    unit: str = ""


def infer_formats(
    sheet: Sheet,
    names: Iterable[str],
    options: ReadOptions,
    categorical: Collection[str] = (),
    remarks: dict[str, str] | None = None,
    readings: dict[str, Readings] | None = None,
) -> dict[str, ColumnFormat]:
    """Each named column's format.

    `readings` receives what was parsed on the way, and `remarks` the first word of each column
    that is taken for categories although it is mostly numbers.
    """
    remarks = {} if remarks is None else remarks
    readings = {} if readings is None else readings
    formats = {}
    for name in names:
        formats[name] = ColumnFormat("category")
        if name in categorical or name in sheet.origin.categorical:
            continue
        for kind in CONVENTIONS:
            found = read_entries(sheet.columns[name], kind, options, give_up=True)
            if found is None or not found.valid.any():
                continue
            unit = _unit_of(sheet, name, found)
            share = _share_of_values(sheet.columns[name], found, unit)
            if share == 1:
                formats[name], readings[name] = ColumnFormat(kind, unit=unit), found
                break
            if share > 0.5:
                stray, place = sheet.first(name, found.strays(unit))
                remarks[name] = f"{shown(stray)} on {place}"
    return settle_conventions(sheet, formats, readings, options)


def _unit_of(sheet: Sheet, name: str, found: Readings) -> str:
    """A sign that some values carry, or a word that all of them do."""
    used = [found.units[int(code)] for code in np.unique(found.unit_codes[found.valid])]
    # A few values such as 3G, 4G and 5G are names, not measurements.
    if len(used) == 1 and is_word(used[0]):
        measured = found.valid.sum() >= _MANY_VALUES or " " in sheet.first(name, found.valid)[0]
        return used[0] if measured else ""
    return next((unit for unit in used if unit and not is_word(unit)), "")


def _share_of_values(cells: Cells, found: Readings, unit: str) -> float:
    """The share of the filled rows that hold values; 1 if the others are only slips."""
    strays = found.strays(unit)
    values = ~strays & ~found.missing
    counts = cells.counts()
    word_rows, value_rows = int(counts[strays].sum()), int(counts[values].sum())
    if not value_rows:
        return 0
    share = value_rows / (value_rows + word_rows)
    is_slip = word_rows <= max(1, _STRAY_SHARE * value_rows) and share > 0.5
    is_filler = strays.sum() <= _FEW_WORDS * len(cells.pages) and values.sum() >= _MANY_VALUES
    return 1 if is_slip or (is_filler and share > 0.1) else share


def settle_conventions(
    sheet: Sheet,
    formats: Mapping[str, ColumnFormat],
    readings: Mapping[str, Readings],
    options: ReadOptions,
) -> dict[str, ColumnFormat]:
    """Decide by the flag, else the column's own cells, else the other columns, else as before."""
    settled = dict(formats)
    for kind, given in (("number", options.decimal), ("date", options.date_order)):
        own = {
            name: given or _shown_by(sheet, name, found)
            for name, found in readings.items()
            if found.kind == kind
        }
        shared = set(own.values()) - {""}
        usual = shared.pop() if len(shared) == 1 else ""
        for name, convention in own.items():
            convention = convention or usual or formats[name].convention
            settled[name] = replace(formats[name], convention=convention)
    return settled


def _shown_by(sheet: Sheet, name: str, found: Readings) -> str:
    """The convention that most of a column's telling cells follow."""
    counts = sheet.columns[name].counts()
    first, second = (counts[found.only(convention)].sum() for convention in (0, 1))
    return CONVENTIONS[found.kind][int(second > first)] if first or second else ""


def describe_formats(
    formats: Mapping[str, ColumnFormat], readings: Mapping[str, Readings], options: ReadOptions
) -> list[str]:
    """What was assumed about numbers and dates, where it is not the plainest way to write them."""

    def having(kind: Quantity, convention: str) -> list[str]:
        return [
            shown(name)
            for name, found in readings.items()
            if (formats[name].kind, formats[name].convention) == (kind, convention)
            and not np.array_equal(found.values[0], found.values[1], equal_nan=True)
        ]

    notices = []
    if not options.decimal and (names := having("number", ",")):
        notices.append(f"The comma is the decimal mark in {listed(names)} (--decimal).")
    for order, first in (("dmy", "day"), ("mdy", "month")):
        if not options.date_order and (names := having("date", order)):
            notices.append(f"Dates have the {first} first in {listed(names)} (--date-order).")
    if units := [f"{shown(n)} in {formats[n].unit}" for n in readings if formats[n].unit]:
        notices.append(f"Read {counted(len(units), 'column')} with a unit: {listed(units)}.")
    return notices
