"""Turning a column of a known format into numbers or dates, or saying which cell is at fault."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.data import Coded
from paritree.data.encoding import FLOAT_EXACT
from paritree.io.formats import ColumnFormat
from paritree.io.numbers import is_number
from paritree.io.options import ReadOptions
from paritree.io.readings import CONVENTIONS, Readings
from paritree.io.sheet import Cells, Sheet
from paritree.io.text import shown

_WRITTEN = {
    ".": "a decimal point",
    ",": "a decimal comma",
    "dmy": "the day first",
    "mdy": "the month first",
}
_FLAGS = {"number": "--decimal", "date": "--date-order"}


def to_quantities(
    sheet: Sheet,
    name: str,
    format: ColumnFormat,
    found: Readings,
    options: ReadOptions,
    *,
    fitted: bool = False,
) -> NDArray[Any] | Coded:
    """Each row's value. With `fitted`, the format is a model's and cannot be changed."""
    cells = sheet.columns[name]
    _refuse_strays(sheet, name, format, found, fitted)
    values = _chosen_reading(sheet, name, format, found)
    if (infinite := np.isinf(values)).any():
        text, place = sheet.first(name, infinite)
        raise ValueError(
            f"Column {shown(name)} is infinite on {place} ({shown(text)}).\n"
            f"Correct it, or read it as a gap with --missing={shown(text)}."
        )
    if found.kind == "date":
        ticks = np.where(found.missing, 0, values).astype("datetime64[us]")
        ticks[found.missing] = np.datetime64("NaT")
        return ticks.take(cells.codes)
    values = _in_one_unit(sheet, name, format, found, values, options)
    present = values[~found.missing]
    if (np.abs(present) >= FLOAT_EXACT).any() and (present == np.floor(present)).all():
        return _exact_integers(cells, values)
    return np.asarray(values.take(cells.codes))


def _refuse_strays(
    sheet: Sheet, name: str, format: ColumnFormat, found: Readings, fitted: bool
) -> None:
    strays = found.strays(format.unit)
    if not strays.any():
        return
    text, place = sheet.first(name, strays)
    others = int(sheet.columns[name].counts()[strays].sum()) - 1
    holds = f"held {found.kind}s when the model was made" if fitted else f"holds {found.kind}s"
    remedy = f"Correct it, or read it as a gap with --missing={shown(text)}"
    if found.kind == "date" and is_number(text):
        remedy = "Write dates as 2024-01-31; in a spreadsheet, format the cells as dates"
    if not fitted:
        remedy += f", or read the column as text with --categorical {shown(name)}"
    more = f", and {others:,} more of its cells are not {found.kind}s" if others else ""
    raise ValueError(
        f"Column {shown(name)} {holds}, but {place} has {shown(text)}{more}.\n{remedy}."
    )


def _chosen_reading(
    sheet: Sheet, name: str, format: ColumnFormat, found: Readings
) -> NDArray[np.float64]:
    flag = _FLAGS[found.kind]
    first, second = CONVENTIONS[found.kind]
    if format.convention:
        index = int(format.convention == second)
        if (against := found.only(1 - index)).any():
            text, place = sheet.first(name, against)
            raise ValueError(
                f"Column {shown(name)} is read with {_WRITTEN[format.convention]}, but {place} "
                f"has {shown(text)}.\nWrite the whole column one way; {flag} says which."
            )
        return np.asarray(found.values[index])
    doubtful = found.ambiguous
    if found.kind == "number":
        # The comma is no decimal mark where it separates values, nor is the point
        # a thousands mark outside the semicolon files of the countries that write it so.
        if sheet.origin.separator in ("", ","):
            doubtful = np.zeros_like(doubtful)
        elif sheet.origin.separator != ";":
            doubtful = doubtful & (np.abs(found.values[0]) > np.abs(found.values[1]))
    if doubtful.any():
        text, place = sheet.first(name, doubtful)
        raise ValueError(
            f"Column {shown(name)} has {shown(text)} on {place}, which can be read with "
            f"{_WRITTEN[first]} or with {_WRITTEN[second]}, and no other cell tells.\n"
            f"Give {flag} {first} or {flag} {second}"
        )
    return np.asarray(np.where(np.isnan(found.values[0]), found.values[1], found.values[0]))


def _in_one_unit(
    sheet: Sheet,
    name: str,
    format: ColumnFormat,
    found: Readings,
    values: NDArray[np.float64],
    options: ReadOptions,
) -> NDArray[np.float64]:
    def having(wanted: list[bool]) -> NDArray[np.bool_]:
        return np.asarray(np.array(wanted)[found.unit_codes] & ~found.missing)

    percents = having([unit == "%" for unit in found.units])
    if options.percent is None:
        # 25% beside a bare 0.25 or 25 could be the same value as either.
        bare = having([not unit for unit in found.units]) & (values != 0)
        if (odd := bare if format.unit == "%" else percents).any():
            text, place = sheet.first(name, odd)
            raise ValueError(
                f"Column {shown(name)} has {shown(text)} on {place}, where its numbers otherwise "
                f"have {'a' if format.unit == '%' else 'no'} percent sign.\n"
                "Give --percent number if 25% is 25, or --percent fraction if it is 0.25."
            )
    if format.unit and (odd := having([u not in ("", format.unit) for u in found.units])).any():
        text, place = sheet.first(name, odd)
        raise ValueError(
            f"Column {shown(name)} is in {format.unit}, but {place} has {shown(text)}.\n"
            "Convert the column to one unit, or leave it out with --drop."
        )
    if options.percent == "fraction":
        # Shifting the digits gives the same float as 0.007 typed, which dividing does not.
        values = values.copy()
        values[percents] = [float(f"{value / 100:.15g}") for value in values[percents].tolist()]
    return values


def _exact_integers(cells: Cells, values: NDArray[np.float64]) -> Coded:
    """Whole numbers too large for a float, as they were written."""
    integers: list[int | None] = []
    for text, value in zip(cells.entries(), values.tolist(), strict=True):
        if value != value:
            integers.append(None)
        else:
            text = text.strip()
            plain = text.lstrip("+-").isdecimal() and len(text) < 400
            integers.append(int(text if plain else value))
    return Coded(cells.codes.astype(np.int32), integers, categorical=False)
