"""Columns of text that hold numbers: bands are put in order, and the rest get a warning."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from paritree.data.bands import read_band, read_bands
from paritree.data.coded import Coded, RawColumn, is_number, with_reading
from paritree.data.spelling import GAP_WORDS, trim
from paritree.errors import Message, ParitreeWarning, warn

_PLAIN = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,2})?", re.ASCII)
# With a sign or separators too. A leading zero marks a code, such as a postcode.
_DRESSED = re.compile(r"[-+($\xa3\xa5€ ]*(?!0\d)\.?\d[\d.,' ]*(?:[eE][+-]?\d+)?[%€) ]*")
_FEW_NUMERALS = 5  # so few may as well be names
_SAMPLE = 1000


def plain_number(value: Any) -> float | None:
    """A number, or the one that a text spells plainly; NaN for a usual word for a gap."""
    if not isinstance(value, str):
        return float(value) if is_number(value) else None
    if _PLAIN.fullmatch(text := trim(value)):
        return float(text)
    return math.nan if text.casefold() in GAP_WORDS else None


def order_bands(coded: Coded) -> RawColumn:
    """Bands as ordered categories, or among plain numbers as numbers. Any other column stays."""
    values: list[Any] = []
    for value in coded.categories:
        number = plain_number(value)
        if number is None and not (isinstance(value, str) or hasattr(value, "closed_left")):
            return coded
        if number is None and read_band(str(value)) is None:
            return coded
        values.append(str(value) if number is None else number)
    bands = read_bands(value for value in values if isinstance(value, str))
    if not bands or len(values) < 2:
        return coded
    gaps = tuple(
        text for text, value in zip(coded.categories, values, strict=True) if value != value
    )
    if len(bands) + len(gaps) == len(values):
        position = {text: at for at, text in enumerate(bands)}
        codes = coded.lookup([position.get(value, -1) for value in values], -1, np.int32)
        return Coded(codes, list(bands), ordered=True, reading={"gap_codes": gaps})
    spellings = {text: band.value for text, band in bands.items()}
    numbers = coded.lookup([spellings.get(value, value) for value in values], np.nan, np.float64)
    return with_reading(numbers, gap_codes=gaps, spellings=tuple(spellings.items()))


def warn_of_numerals(name: str, categories: Sequence[Any]) -> None:
    """Warn if most of the distinct values of a column of text are numbers or bands."""
    texts = [text for text in categories[:: 1 + len(categories) // _SAMPLE] if type(text) is str]
    words = [text for text in texts if not (_DRESSED.fullmatch(text) or read_band(text))]
    numerals = len(texts) - len(words)
    if numerals > len(words) and (numerals > _FEW_NUMERALS or any(map(read_band, texts))):
        beside = f", beside {words[0]!r}" if words else ""
        warn(
            Message(
                "Column {!r} holds numbers as text{}, so it is split as categories. Convert it to "
                "numbers, with None or NaN for gaps, or name it in {categorical_features}.",
                *(name, beside),
            ),
            ParitreeWarning,
        )
