"""Bands of numbers, such as `735-739`, `<1`, `48+`, `20%-<30%` and `(0, 1250]`."""

import math
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from paritree.data.spelling import fold, trim

_RESPELT = {
    "\u2264|=<": "<=",
    "\u2265|=>": ">=",
    r"(?<=\d)_(?=\d)": "-",  # 18_24 and 65_plus, as names in a program
    "_": " ",
    r"^(?:[a-z]|\d\d?)[.:)] ": "",  # as in "b) 6-10", which is labelled to sort as text
}
_SIGN = r"(?:[a-z]{0,2}\$|[\xa2-\xa5\u20a0-\u20c0]|%)"
_AMOUNT = re.compile(
    rf"((?:(?<![\w%+])(?<![\w%+] )-|(?<=to )-)?){_SIGN}? ?"
    rf"(\.?\d+(?:[.,]\d+|[ ']\d{{3}}(?!\d))*(?:e[+-]?\d+)?|inf\b)(k\b|m\b)?(?: ?{_SIGN})?"
)
# Once each amount is a #, these are left. A unit may follow an amount.
_NAME = r"(?!(?:or|and|to|plus|than|thru|through)\b)[a-z]"
_UNIT = rf"(?: ?{_NAME}{{1,10}}(?: old)?)?"
_FORMS = [
    re.compile(rf"(?:(?:age[ds]?|x|\.+) ?)?(?:{form.replace('#', '#' + _UNIT)}){_UNIT}")
    for form in (
        r"(?:\[|(?P<above>[(\]]))#[,;-] ?#(?:\]|(?P<below>[)\[]))",
        r"(?:from|between|>=|(?P<above>>|over))? ?# ?(?:[-~]|to|and|thru|through|\.\.) ?"
        r"(?:<=|(?P<below><|under|less than))? ?#",
        r"# ?(?:<=|(?P<above><)) ?(?:[a-z]+|\.+) ?(?:<=|(?P<below><)) ?#",
        r"(?P<first>)(?:<=|le|up ?to|at most|(?P<below><|lt|under|below|(?:less|fewer) than)) ?#",
        r"(?P<first>)# (?:or|and|&) (?:less|fewer|under|below|lower|younger)",
        r"(?P<last>)(?:>=|ge|at least|(?P<above>>|gt|over|above|(?:more|greater) than)) ?#",
        r"(?P<last>)#[- ]?(?:\+|plus|(?:or|and|&) (?:more|over|above|up|higher|older|greater))",
        r"(?P<point>)#",
    )
]
_WORD = re.compile(rf"(?:#\+?|more|less) ?({_NAME}+?)s?\b")
_DAYS = {"day": 1, "week": 7, "month": 30, "mo": 30, "year": 360, "yr": 360}
_TIMES = {"": 1, "k": 10**3, "m": 10**6}


class Band(NamedTuple):
    """The numbers from `low` to `high`. An end that is left out is moved in by the least step."""

    low: float
    high: float
    unit: str = ""

    @property
    def value(self) -> float:
        """The number that stands for the band among plain numbers.

        It is near the lower end, so that a threshold below it is true of the whole band.
        """
        end = self.high if self.low == -math.inf else self.low
        named = float(f"{end:.14g}") if abs(end) > 1e-300 else 0.0
        places = len(f"{named:.10f}".rstrip("0").partition(".")[2])
        step = math.copysign(0.5 * 10**-places, end - named)
        return end if end == named else min(round(named + step, places + 1), self.high)


def _amount(digits: str) -> float:
    """Three digits after a mark are thousands, unless the whole part is 0."""
    if re.fullmatch(
        r"[1-9]\d{0,2}([.,' ])\d{2,3}(?:\1\d{2,3})*(?<=\d{3})(?:(?!\1)[.,]\d+)?", digits
    ):
        digits = digits.replace(digits.lstrip("0123456789")[0], "")
    return float(digits.replace(",", "."))


@lru_cache(maxsize=2**12)
def read_band(text: str) -> Band | None:
    """The band that a text spells, if any. An amount such as `2 years` is a band of one number."""
    if len(text) > 80 or not any(map(str.isdigit, text)):
        return None
    text, is_name = fold(trim(text)), "_" in text
    for pattern, plain in _RESPELT.items():
        text = re.sub(pattern, plain, text)
    amount: Callable[[str], float] = _amount
    if text[:1] in "([]" and text.count(",") == 1 and ";" not in text:  # from pandas or R
        text, amount = re.sub(", ?", "; ", text), float
    shape, found = _AMOUNT.sub("#", text), _AMOUNT.findall(text)
    form = next(filter(None, (form.fullmatch(shape) for form in _FORMS)), None)
    if form is None or "#" in text or (is_name and "point" in form.groupdict()):  # 1_low
        return None
    try:
        ends = [
            amount(digits) * _TIMES[times] * (-1 if sign else 1) for sign, digits, times in found
        ]
    except ValueError:
        return None
    if not found[0][2] and ends[0] * _TIMES[found[-1][2]] < ends[-1]:  # 10-20k
        ends[0] *= _TIMES[found[-1][2]]
    parts, units = form.groupdict(), _WORD.findall(shape) or [""]
    if units[0] in _DAYS and units[-1] in _DAYS:  # 6 months to 1 year
        ends[0] *= _DAYS[units[0]] / _DAYS[units[-1]]
    low = -math.inf if "first" in parts else ends[0]
    high = math.inf if "last" in parts else ends[-1]
    if not (low < high or "point" in parts) or (math.isinf(low) and math.isinf(high)):
        return None
    low = math.nextafter(low, high) if parts.get("above") and low != -math.inf else low
    high = math.nextafter(high, low) if parts.get("below") and high != math.inf else high
    return Band(low, high, units[-1])


def read_bands(texts: Iterable[str], *, any_time: bool = False) -> dict[str, Band]:
    """The texts with their bands in ascending order, or nothing unless all lie on one scale.

    With `any_time`, bands in months and in years are on one scale, of days.
    """
    bands = {}
    for text in texts:
        if (band := read_band(text)) is None:
            return {}
        days = _DAYS.get(band.unit) if any_time else None
        bands[text] = Band(band.low * days, band.high * days, "day") if days else band
    closed = sorted({band[:2] for band in bands.values() if math.isfinite(band.high - band.low)})
    if (
        all(band.low == band.high for band in bands.values())
        or len({band.unit for band in bands.values()} - {""}) > 1
        or any(high > low for (_, high), (low, _) in pairwise(closed))  # as codes like 555-1234 do
    ):
        return {}
    return dict(sorted(bands.items(), key=lambda item: item[1]))
