"""Dates and times in their usual spellings, as microseconds since 1970 in UTC."""

import math
import re
from datetime import UTC, datetime, timedelta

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
    r"(?:(?:,? |t)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r" ?(?P<half>am|pm)? ?(?:z|utc|gmt|(?P<offset>[+-]\d\d(?::?\d\d)?))?)?"
)
_SPELLINGS = [
    re.compile(date + _TIME, re.ASCII)
    for date in (
        r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?",
        rf"(?P<day>\d\d?)/(?P<either>\d\d?)/{_YEAR}",
        r"(?P<day>\d\d?)[-.] ?(?P<either>\d\d?)[-.] ?(?P<year>\d{4})",
        # With a short year, only padding tells a date from a version number.
        r"(?P<day>\d\d)[-.](?P<either>\d\d)[-.](?P<year>\d\d)",
        rf"{_WEEKDAY}{_DAY}\.?[-/ ]?{_NAME},?[-/ ]?{_YEAR}",
        rf"{_WEEKDAY}{_NAME}[-/ ]{_DAY},?[-/ ]{_YEAR}",
        rf"{_NAME}[- ](?P<year>\d{{4}})",
    )
]


def read_date(cell: str) -> tuple[float, float, str]:
    """The cell's time with the day first, its time with the month first, and no unit.

    A reading that is impossible is NaN. Where the spelling leaves no choice, the two are equal.
    """
    text = cell.strip()
    if text[4:5] == "-" and text[7:8] == "-":
        try:
            value = _since_epoch(datetime.fromisoformat(text))
        except ValueError:
            pass
        else:
            return value, value, ""
    if 6 <= len(text) <= 60:
        text = " ".join(text.lower().split())
        for spelling in _SPELLINGS:
            if match := spelling.fullmatch(text):
                return *_readings(match.groupdict(), text), ""
    return math.nan, math.nan, ""


def _readings(parts: dict[str, str], text: str) -> tuple[float, float]:
    day = int(parts.get("day", 1))
    if "either" not in parts:
        name = parts["month"]
        value = _moment(parts, int(name) if name.isdigit() else _MONTHS.get(name, 0), day)
        return value, value
    either = int(parts["either"])
    day_first = _moment(parts, either, day)
    # Where dates are written with dots, the day comes first.
    if "." in text[:3] and not math.isnan(day_first):
        return day_first, day_first
    return day_first, _moment(parts, day, either)


def _moment(parts: dict[str, str], month: int, day: int) -> float:
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 1900 if year >= 69 else 2000
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"] == "pm" else 0)
    clock = f"{hour:02}:{parts['minute'] or '00'}:{parts['second'] or '00'}{parts['offset'] or ''}"
    try:
        return _since_epoch(datetime.fromisoformat(f"{year:04}-{month:02}-{day:02}T{clock}"))
    except ValueError:
        return math.nan


def _since_epoch(moment: datetime) -> float:
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    return float((moment - _EPOCH) // _MICROSECOND)
