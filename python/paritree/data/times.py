"""Dates and times as Python integers: nanoseconds since 1970, in UTC where they have a zone."""

import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

SECOND = 10**9
DAY = 86_400 * SECOND
_NANOSECONDS = {
    "D": DAY,
    "h": 3600 * SECOND,
    "m": 60 * SECOND,
    "s": SECOND,
    "ms": 10**6,
    "us": 10**3,
    "ns": 1,
}
TIME_STEPS = tuple(_NANOSECONDS.values())
"""The units that make a time round, longest first."""


def is_time(value: Any) -> bool:
    return isinstance(value, datetime.date | np.datetime64)


def is_duration(value: Any) -> bool:
    """A time of day counts, as the time since midnight."""
    return isinstance(value, datetime.timedelta | np.timedelta64 | datetime.time)


def to_seconds(value: Any) -> float:
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value, None) - datetime.datetime.min
    exact = value.to_timedelta64() if hasattr(value, "to_timedelta64") else np.timedelta64(value)
    return float(exact / np.timedelta64(1, "s"))


def to_nanoseconds(value: Any) -> int:
    value = getattr(value, "start_time", value)  # a pandas Period
    if hasattr(value, "to_datetime64"):  # a pandas Timestamp, which may hold nanoseconds
        value = value.to_datetime64()
    elif getattr(value, "tzinfo", None) is not None:
        value = value.astimezone(datetime.UTC).replace(tzinfo=None)
    return times_to_nanoseconds(np.array([np.datetime64(value)]))[0]


def times_to_nanoseconds(times: NDArray[np.datetime64]) -> list[int]:
    unit, _ = np.datetime_data(times.dtype)
    if unit not in _NANOSECONDS:
        unit = "D" if unit in ("Y", "M", "W") else "ns"
    step = _NANOSECONDS[unit]
    return [ticks * step for ticks in times.astype(f"M8[{unit}]").astype(np.int64).tolist()]


def describe_time(nanoseconds: int) -> str:
    """ISO 8601, with the time of day only where there is one."""
    seconds, fraction = divmod(nanoseconds, SECOND)
    text = str(np.datetime64(seconds, "s")).replace("T", " ")
    if fraction:
        return f"{text}.{fraction:09d}".rstrip("0")
    return text.removesuffix(" 00:00:00")
