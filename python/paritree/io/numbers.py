"""Numbers as people write them: with separators, signs in odd places, and units."""

import math
import re
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from paritree.data.bands import read_band
from paritree.data.numerals import plain_number
from paritree.data.spelling import plain_characters

NAN = math.nan

CLOCK = "h:m:s"  # the unit of a duration or a time of day
BANDS = "bands"  # the unit of a column such as <1, 2, 3-5 and 6+

_CLOCK = re.compile(
    r"(?i)(?:(-?\d{1,6}) days?,? \+?)?(\d{1,6}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?([ap]m)?"
)
_NOT_PLAIN = re.compile(r"[^0-9.eE+\-\0]")
_PLAIN_GAPS = frozenset(["", "?", "NA", "NaN", "null"])
_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}\.[0-9]{3}")
_LONGEST = 400
_CURRENCY = (
    r"(?:[A-Z]{0,2}\$|[\xa2-\xa5\u0e3f\u20a0-\u20c0]|zł|Kč|kr\.?"
    r"|AUD|BRL|CAD|CHF|CNY|CZK|DKK|EUR|GBP|INR|JPY|MXN|NOK|NZD|PLN|SEK|USD|ZAR)"
)
_DRESSED = re.compile(
    rf"(?P<sign>[+-]?) ?(?P<before>{_CURRENCY}|%)? ?(?P<inner>[+-]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?)(?P<exponent>[eE][+-]?[0-9]+)?(?P<late>-?)"
    rf" ?(?P<after>{_CURRENCY}|%|°?[^\W\d_][^\W_]{{0,11}}(?:/[^\W_]{{1,4}})?)?"
)


def _grouped(decimal: str, thousands: str) -> re.Pattern[str]:
    group = rf"[{thousands}' ]"
    # Indian grouping (12,34,567) has pairs before the last three digits.
    whole = rf"\d*|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}"
    return re.compile(rf"({whole})(?:[{decimal}](\d+))?")


_WITH_POINT = _grouped(".", ",")
_WITH_COMMA = _grouped(",", ".")
_NO_SEPARATORS = str.maketrans("", "", ".,' ")
_IS_SIGN = re.compile(rf"{_CURRENCY}|%")


def is_word(unit: str) -> bool:
    """Whether a unit is a word such as `kg`, which may as well be a part of a code."""
    return bool(unit) and unit != CLOCK and not _IS_SIGN.fullmatch(unit)


def read_number(cell: str) -> tuple[float, float, str]:
    """The cell's value with a decimal point, its value with a decimal comma, and its unit.

    A reading that is impossible is NaN, so `1.5` has only the first and `1.234` has both.
    """
    text = cell.strip()
    if not (text[-4:-3] == "." and text[-3:].isdigit()) and "_" not in text:
        try:
            value = float(text)
        except ValueError:
            pass
        else:
            return value, NAN if "." in text else value, ""
    return _read_dressed(text) if len(text) <= _LONGEST else (NAN, NAN, "")


def read_banded(cell: str) -> tuple[float, float, str]:
    """The same among bands, each of which is the number that stands for it."""
    if (value := plain_number(cell)) is None:
        value = band.value if (band := read_band(cell)) else NAN
    return value, value, ""


def read_plain_numbers(texts: list[str]) -> NDArray[np.float64] | None:
    """Both readings of many cells at once, or None unless each is a bare number or a gap."""
    if not _PLAIN_GAPS.isdisjoint(texts):
        texts = ["nan" if text in _PLAIN_GAPS else text for text in texts]
    packed = "\0".join([*texts, ""])
    if _NOT_PLAIN.search(packed.replace("nan\0", "")):
        return None
    try:
        values = np.tile(np.array(texts, dtype=np.float64), (2, 1))
    except ValueError:
        return None
    ends, points = (np.flatnonzero(np.frombuffer(packed.encode(), "u1") == b) for b in b"\0.")
    pointed = ends.searchsorted(points)
    values[1, pointed] = NAN
    for at in pointed[ends[pointed] - points == 4].tolist():
        if _THOUSANDS.fullmatch(texts[at]):
            values[1, at] = float(texts[at].replace(".", ""))
    return values


def _read_dressed(text: str) -> tuple[float, float, str]:
    if not text.isascii():
        text = plain_characters(text)
    if clock := _CLOCK.fullmatch(text):
        days, hours, minutes, seconds = (Decimal(part or 0) for part in clock.groups()[:4])
        hours = hours % 12 + 12 * (clock[5].lower() == "pm") if clock[5] else hours
        total = float(((days * 24 + hours) * 60 + minutes) * 60 + seconds)
        return total, total, CLOCK
    bracketed = text.startswith("(") and text.endswith(")")
    match = _DRESSED.fullmatch(text[1:-1].strip() if bracketed else text)
    if match is None or (match["before"] and match["after"]):
        return NAN, NAN, ""
    sign = match["sign"] + match["inner"] + match["late"] + ("-" if bracketed else "")
    if len(sign) > 1:
        return NAN, NAN, ""

    def value(pattern: re.Pattern[str]) -> float:
        parts = pattern.fullmatch(match["digits"])
        if parts is None:
            return NAN
        whole = parts[1].translate(_NO_SEPARATORS)
        if match["exponent"] and whole != parts[1]:
            return NAN
        return float(f"{sign}{whole}.{parts[2] or 0}{match['exponent'] or ''}")

    return value(_WITH_POINT), value(_WITH_COMMA), match["before"] or match["after"] or ""


def is_number(cell: str) -> bool:
    with_point, with_comma, unit = read_number(cell)
    return (math.isfinite(with_point) or math.isfinite(with_comma)) and not is_word(unit)
