"""Bands of numbers, such as `735-739`, `<1`, `48+`, `20%-<30%` and `(0, 1250]`."""

import math
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from paritree.data.spelling import fold, trim

_SIGN = r"(?:[a-z]{0,2}\$|[\xa2-\xa5\u20a0-\u20c0]|%)"
_AMOUNT = re.compile(
    rf"((?:(?<![\w%+])(?<![\w%+] )-|(?<=to )-)?){_SIGN}? ?"
    rf"(\.?\d+(?:[.,]\d+|[ ']\d{{3}}(?!\d))*(?:e[+-]?\d+)?|inf\b)(k\b|m\b)?(?: ?{_SIGN})?"
)
# Once each amount is a #, these are left. A unit may follow an amount.
_UNIT = r"(?: ?(?!or\b|and\b|to\b)[a-z]{1,10}(?: old)?)?"
_FORMS = [
    re.compile(rf"(?:aged? )?(?:{form.replace('#', '#' + _UNIT)}){_UNIT}")
    for form in (
        r"(?:\[|(?P<above>[(\]]))#[,;-] ?#(?:\]|(?P<below>[)\[]))",
        r"(?:from |between |>= ?|(?P<above>> ?|over ))?# ?(?:-|to|and|\.\.) ?"
        r"(?:<= ?|(?P<below>< ?|under |less than ))?#",
        r"# ?(?:<=|(?P<above><)) ?(?:[a-z]+|\.+) ?(?:<=|(?P<below><)) ?#",
        r"(?P<first>)(?:<=|up to|at most|(?P<below><|under|below|(?:less|fewer) than)) ?#",
        r"(?P<first>)# (?:or|and|&) (?:less|fewer|under|below|lower|younger)",
        r"(?P<last>)(?:>=|at least|(?P<above>>|over|above|(?:more|greater) than)) ?#",
        r"(?P<last>)#(?: ?\+| plus| (?:or|and|&) (?:more|over|above|up|higher|older|greater))",
        r"(?P<point>)#",
    )
]
_WORD = re.compile(r"# ?(?!or\b|and\b|to\b|plus\b)([a-z]+?)s?\b")
_TIMES = {"": 1, "k": 10**3, "m": 10**6}


class Band(NamedTuple):
    """The numbers from `low` to `high`. An end that is left out is moved in by the least step."""

    low: float
    high: float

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
    text = fold(trim(text)).replace("\u2264", "<=").replace("\u2265", ">=")
    amount: Callable[[str], float] = _amount
    if text[:1] in "([]" and text.count(",") == 1 and ";" not in text:  # from pandas or R
        text, amount = re.sub(", ?", "; ", text), float
    shape, found = _AMOUNT.sub("#", text), _AMOUNT.findall(text)
    form = next(filter(None, (form.fullmatch(shape) for form in _FORMS)), None)
    if form is None or "#" in text:
        return None
    try:
        ends = [
            amount(digits) * _TIMES[times] * (-1 if sign else 1) for sign, digits, times in found
        ]
    except ValueError:
        return None
    if not found[0][2] and ends[0] * _TIMES[found[-1][2]] < ends[-1]:  # 10-20k
        ends[0] *= _TIMES[found[-1][2]]
    parts = form.groupdict()
    low, high = (
        -math.inf if "first" in parts else ends[0],
        math.inf if "last" in parts else ends[-1],
    )
    if not (low < high or "point" in parts) or (math.isinf(low) and math.isinf(high)):
        return None
    low = math.nextafter(low, high) if parts.get("above") and low != -math.inf else low
    return Band(low, math.nextafter(high, low) if parts.get("below") and high != math.inf else high)


def read_bands(texts: Iterable[str]) -> dict[str, Band]:
    """The texts with their bands in ascending order, or nothing unless all lie on one scale.

    Codes such as 555-1234 look like bands, but overlap.
    """
    bands, units = {}, set[str]()
    for text in texts:
        if (band := read_band(text)) is None:
            return {}
        bands[text] = band
        units.update(_WORD.findall(_AMOUNT.sub("#", fold(text))))
    closed = sorted({band for band in bands.values() if math.isfinite(band.high - band.low)})
    # In 6-11 months and 1-2 years the numbers alone give the wrong order.
    is_wide = any(band.low < band.high for band in bands.values())
    if (
        not is_wide
        or len(units) > 1
        or any(one.high > other.low for one, other in pairwise(closed))
    ):
        return {}
    return dict(sorted(bands.items(), key=lambda item: item[1]))
