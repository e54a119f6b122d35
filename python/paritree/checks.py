"""Checks of a single parameter."""

import sys
from collections.abc import Collection
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from paritree.errors import Message, parameter, suggest


def about(name: str, complaint: str) -> Message:
    return Message("{} {}", parameter(name), complaint)


def check_number(name: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, Real | Decimal):
        raise TypeError(about(name, f"must be a number, not {value!r}."))


def check_finite(name: str, value: Any) -> None:
    check_number(name, value)
    if value != value or abs(value) > sys.float_info.max:
        raise ValueError(about(name, f"must be a finite number, not {value!s:.40}."))


def check_share(name: str, value: Any) -> None:
    check_number(name, value)
    if not 0 <= value <= 1:
        hint = f" For {value}%, use {value / 100:g}." if 1 < value <= 100 else ""
        raise ValueError(about(name, f"must be between 0 and 1, not {value}.{hint}"))


def check_confidence(value: Any) -> None:
    check_number("confidence", value)
    if not 0 < value < 1:
        raise ValueError(f"confidence must lie between 0 and 1, such as 0.95, not {value}.")


def check_whole(name: str, value: Any, low: int, high: int) -> None:
    span = f"from {low} to {high:,}"
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(about(name, f"must be a whole number {span}, not {value!r}."))
    if not low <= int(value) <= high:
        raise ValueError(about(name, f"must be {span}, not {value}."))


def check_flag(name: str, value: Any) -> None:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(about(name, f"must be True or False, not {value!r}."))


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(about(name, f"cannot be {value!r}. {suggest(value, choices)}"))


def check_range(name: str, value: Any) -> None:
    if not isinstance(value, list | tuple | np.ndarray) or len(value) != 2:
        raise TypeError(about(name, f"must be a pair (low, high), like (0.2, 0.3), not {value!r}."))
    low, high = value
    check_share(f"The low end of {name}", low)
    check_share(f"The high end of {name}", high)
    if low > high:
        raise ValueError(about(name, f"is ({low}, {high}). Put the low end first."))
