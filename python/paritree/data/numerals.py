"""Columns of text that hold numbers: bands are put in order, and the rest get a warning."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.data.bands import Band, read_band, read_bands
from paritree.data.coded import Coded, RawColumn, factorize, is_number, reading_of, with_reading
from paritree.data.spelling import GAP_WORDS, trim
from paritree.errors import Message, ParitreeWarning, list_some, warn

_PLAIN = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,2})?", re.ASCII)
# With a sign or separators too. A leading zero marks a code, such as a postcode.
_DRESSED = re.compile(r"[-+($\xa3\xa5€ ]*(?!0\d)\.?\d[\d.,' ]*(?:[eE][+-]?\d+)?[%€) ]*")
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATED = re.compile(
    rf"(?i)\d[- ]?{_MONTH}|\b{_MONTH}[a-z]*\W*\d|\b(?:19|20)\d\d[-/. ]?[-/.mqw]\d|\d/\d+/\d\d"
    r"|\d[-/. ](?:19|20)\d\d\b"
)
_DOTTED = re.compile(r"(?<![\d.])[1-9]\d{0,2}\.\d{3}(?!\d)")
FEW = 5  # so few numerals may be names, and so few words may be codes for gaps
_SAMPLE = 1000


def plain_number(value: Any) -> float | None:
    """A number, or the one that a text spells plainly; NaN for a usual word for a gap."""
    if not isinstance(value, str):
        return float(value) if is_number(value) else None
    if _PLAIN.fullmatch(text := trim(value)):
        return float(text)
    return math.nan if text.casefold() in GAP_WORDS else None


def bands_among(
    categories: Iterable[Any], *, any_time: bool = False
) -> tuple[dict[str, Band], list[Any]]:
    """The bands in order, if a column has any on one scale, and its words: the first few."""
    texts: list[Any] = []
    words: list[Any] = []
    for value in categories:
        if plain_number(value) is None:
            is_text = isinstance(value, str) or hasattr(value, "closed_left")  # a pandas Interval
            (texts if is_text and read_band(str(value)) else words).append(value)
            if len(words) > FEW:
                return {}, words
    return read_bands(map(str, texts), any_time=any_time), words


def order_bands(coded: Coded) -> RawColumn:
    """Bands as ordered categories, or among plain numbers as numbers. Any other column stays.

    A lone word among bands, such as `none held`, takes the place of the gaps if there are none.
    Like them it can go to either side of a split, or be split off.
    """
    bands, words = bands_among(coded.categories, any_time=True)
    numbers = {str(v): n for v in coded.categories if bands and (n := plain_number(v)) is not None}
    if len(words) == 1 < len(bands) - 1 and not numbers and coded.codes.min() >= 0:
        numbers[str(words.pop())] = math.nan
    if words or not bands or len(coded.categories) < 2:
        return coded
    gaps = [text for text, number in numbers.items() if math.isnan(number)]
    reading = dict(reading_of(coded))
    gaps += [text for text, meant in reading.get("spellings", ()) if meant in gaps]
    reading["gap_codes"] = tuple(dict.fromkeys([*reading.get("gap_codes", ()), *gaps]))
    spelt = tuple(pair for pair in reading.get("spellings", ()) if pair[1] in bands)
    if all(map(math.isnan, numbers.values())):
        position = {text: at for at, text in enumerate(bands)}
        codes = coded.lookup([position.get(str(v), -1) for v in coded.categories], -1, np.int32)
        return Coded(codes, list(bands), ordered=True, reading=reading | {"spellings": spelt})
    bands = read_bands(bands)
    if not bands or (any(map(_DOTTED.search, bands)) and any(map(_DOTTED.search, numbers))):
        return coded  # the numbers' unit, or whether that point marks thousands, cannot be told
    values = {text: band.value for text, band in bands.items()}
    reading["spellings"] = (*values.items(), *((text, values[band]) for text, band in spelt))
    table = [numbers.get(str(v), values.get(str(v))) for v in coded.categories]
    return with_reading(coded.lookup(table, np.nan, np.float64), **reading)


def bin_bands(
    column: RawColumn, edges: Sequence[float], name: str, *, upper: bool = True
) -> NDArray[np.float64] | None:
    """For a column with bands, a number for each row that lies between the same edges.

    A number at an edge counts as above it if `upper`. A band that an edge cuts is refused.
    """
    coded = factorize(column)
    bands, words = bands_among(coded.categories)
    if words or not bands:
        return None
    # An end that two bands share, as in 50-60 and 60-70, belongs to whichever suits.
    shared = {b.low for b in bands.values()} & {b.high for b in bands.values() if b.low < b.high}
    for (text, (low, high, _)), edge in product(bands.items(), edges):
        at_end = low < high and edge == (high if upper else low) and edge not in shared
        if low < edge < high or at_end:
            raise ValueError(
                f"Column {name!r} has the band {text!r}, which a cut at {edge:g} would part.\n"
                f"Cut it between two of its bands: {list_some(bands, 12)}."
            )
    inside = {
        text: math.nextafter(high, low) if low == -math.inf else math.nextafter(low, high)
        for text, (low, high, _) in bands.items()
    }
    table = [inside.get(str(value), plain_number(value)) for value in coded.categories]
    return coded.lookup(table, np.nan, np.float64)


def lost_order(categories: Sequence[Any]) -> str | None:
    """If most of a column's texts look like numbers, bands or dates, one that stands out."""
    texts = [text for text in categories[:: 1 + len(categories) // _SAMPLE] if type(text) is str]
    short = (text for text in texts if len(text) < 40)
    alike = {t for t in short if _DRESSED.fullmatch(t) or read_band(t) or _DATED.search(t)}
    are_names = len(alike) <= FEW and all(map(str.isalnum, alike))  # as 1 and 2, or 3G and 4G
    if are_names or len(alike) <= max(1, len(texts) / 2):
        return None
    return next((text for text in texts if text not in alike), texts[0])


def warn_of_numerals(name: str, categories: Sequence[Any]) -> None:
    if (example := lost_order(categories)) is not None:
        warn(
            Message(
                "Column {!r} holds numbers or dates as text, and has {!r}, so it is split as "
                "categories. Convert it, with None or NaN for gaps, or name it in "
                "{categorical_features}.",
                *(name, example),
            ),
            ParitreeWarning,
        )
