"""Dates and times in their usual spellings, as microseconds since 1970 in UTC."""

import math
import re
from datetime import UTC, datetime, timedelta

USUAL_FIRST_YEAR = 1969  # of the century that two-digit years lie in, as POSIX has it
SHORT_YEAR = "yy"

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
# Spelt out, because the C library's month names follow the machine's locale.
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), start=1)
    for spelling in (name, name[:3], name[:4])
}
_YEAR = r"(?P<year>\d{4}|\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_NAME = r"(?P<month>[a-z]{3,9})\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
_TIME = (
    r"(?:(?:,? |[t:])(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:\.\d+)?))?"
    r" ?(?P<half>am|pm)? ?(?:z|utc|gmt|(?P<offset>[+-]\d\d(?::?\d\d)?))?)?"
)
_SPELLINGS = [
    re.compile(date + _TIME, re.ASCII)
    for date in (
        r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?",
        r"(?P<year>(?:19|20)\d\d)(?:[-/年m](?P<month>\d\d?)月?|[- ]?q(?P<quarter>[1-4]))",
        rf"q(?P<quarter>[1-4])[-/ ]'?{_YEAR}",
        rf"(?P<day>\d\d?)/(?P<either>\d\d?)/{_YEAR}",
        r"(?P<day>\d\d?)[-.] ?(?P<either>\d\d?)[-.] ?(?P<year>\d{4})",
        # With a short year, only padding tells a date from a version number.
        r"(?P<day>\d\d)[-.](?P<either>\d\d)[-.](?P<year>\d\d)",
        rf"{_WEEKDAY}{_DAY}\.?[-/ ]?{_NAME},?[-/ ]?'?{_YEAR}",
        rf"{_WEEKDAY}{_NAME}[-/ ]{_DAY},?[-/ ]{_YEAR}",
        r"(?P<month>\d\d?)[-/](?P<year>(?:19|20)\d\d)",
        rf"{_NAME}(?:[-/ ]|,? '|, )?{_YEAR}",
        rf"(?P<year>\d{{4}})[-/ ]?{_NAME}(?:[-/ ]?{_DAY})?",
    )
]


def read_date(cell: str, first_year: int = USUAL_FIRST_YEAR) -> tuple[float, float, str]:
    """The cell's time with the day first, its time with the month first, and `SHORT_YEAR` or "".

    A reading that is impossible is NaN. Where the spelling leaves no choice, the two are equal.
    """
    text = cell.strip()
    if (text[4:5] == "-" or text[8:9] == "T") and not math.isnan(value := _since_epoch(text)):
        return value, value, ""
    text = " ".join(text.lower().split()) if 5 <= len(text) <= 60 else ""
    match = next(filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)), None)
    if match is None:
        return math.nan, math.nan, ""
    parts = match.groupdict()
    short = SHORT_YEAR if len(parts["year"]) == 2 else ""
    year = first_year + (int(parts["year"]) - first_year) % 100 if short else int(parts["year"])
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"] == "pm" else 0)
    clock = f"{hour:02}:{parts['minute'] or '00'}:{parts['second'] or '00'}{parts['offset'] or ''}"
    name = parts.get("either") or parts.get("month") or str(3 * int(parts["quarter"]) - 2)
    day, month = int(parts.get("day") or 1), int(name) if name.isdigit() else _MONTHS.get(name, 0)
    day_first = _since_epoch(f"{year:04}-{month:02}-{day:02}T{clock}")
    # Where dates are written with dots, the day comes first.
    if "either" not in parts or ("." in text[:3] and not math.isnan(day_first)):
        return day_first, day_first, short
    return day_first, _since_epoch(f"{year:04}-{day:02}-{month:02}T{clock}"), short


def likeliest_first_year(years: list[int]) -> int:
    """The century for ascending two-digit years. 55 is 2055 only in a run from before 36."""
    steps = {year: (year - years[at - 1] - 1) % 100 for at, year in enumerate(years)}
    first = max(steps, key=steps.__getitem__)  # the run starts after the longest break
    if first >= 69 or not any(35 < year < 69 for year in years) or (first < 36 and years[-1] < 69):
        return USUAL_FIRST_YEAR
    return 1900 + min(first, max(30, first - steps[first]))


def _since_epoch(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return math.nan
    return float((moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // _MICROSECOND)
