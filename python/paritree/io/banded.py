"""A file's column of bands, such as `<1`, `2`, `3-5` and `6+`."""

import numpy as np
from numpy.typing import NDArray

from paritree.data.bands import read_band
from paritree.data.coded import Coded, RawColumn
from paritree.data.numerals import FEW, bands_among, order_bands, plain_number
from paritree.io.categories import to_categories
from paritree.io.numbers import read_number
from paritree.io.options import ReadOptions
from paritree.io.quantities import ColumnFormat
from paritree.io.sheet import Sheet
from paritree.io.text import shown

BANDS = "bands"  # the unit of such a column


def read_banded(
    sheet: Sheet, name: str, options: ReadOptions
) -> tuple[RawColumn, ColumnFormat] | None:
    """The column in the order of its bands, if it has any. Words among them are refused."""
    start = sheet.columns[name].packed.split("\0", 100)[:100]
    if sheet.origin.kinds.get(name) == "ordered" or len(bands_among(start)[1]) > FEW:
        return None
    coded, _ = to_categories(sheet, name, options)
    if options.decimal == "," or sheet.origin.separator == ";":  # where 1.234 may be thousands
        readings = (read_number(str(value)) for value in coded.categories)
        if any(abs(with_point - with_comma) > 0 for with_point, with_comma, _ in readings):
            return None
    bands, words = bands_among(coded.categories)
    if (found := order_bands(coded)) is not coded:
        # A stream reads each band as a number, which a word or a second unit would not have.
        is_numeric = bands and not words
        return found, ColumnFormat("number", unit=BANDS) if is_numeric else ColumnFormat("category")
    if words and sum(band.low < band.high for band in bands.values()) > 2 * len(words):
        raise _word(sheet, name, coded, words[0], f", or give --categorical {shown(name)}")
    return None


def band_numbers(sheet: Sheet, name: str, coded: Coded) -> NDArray[np.float64]:
    """Each row's number, or the one that stands for its band."""
    table = []
    for value in coded.categories:
        if (number := plain_number(value)) is None and not (band := read_band(str(value))):
            raise _word(sheet, name, coded, value)
        table.append(band.value if number is None and band else number)
    return coded.lookup(table, np.nan, np.float64)


def _word(sheet: Sheet, name: str, coded: Coded, word: object, otherwise: str = "") -> ValueError:
    place = sheet.place(coded.first_row(list(coded.categories).index(word)))
    return ValueError(
        f"Column {shown(name)} holds bands of numbers, but {place} has {shown(str(word))}.\n"
        f"Correct it, or read it as a gap with --missing {shown(f'{name}={word}', 100)}{otherwise}."
    )
