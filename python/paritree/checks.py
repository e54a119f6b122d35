"""Checks of a single parameter."""

from collections.abc import Collection
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

from paritree.errors import suggest


def check_number(name: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, Real | Decimal):
        raise TypeError(f"{name} must be a number, not {value!r}.")


def check_share(name: str, value: Any) -> None:
    check_number(name, value)
    if not 0 <= value <= 1:
        hint = f" For {value}%, use {value / 100:g}." if 1 < value <= 100 else ""
        raise ValueError(f"{name} must be between 0 and 1, not {value}.{hint}")


def check_whole(name: str, value: Any, low: int, high: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}.")
    if not low <= int(value) <= high:
        raise ValueError(f"{name} must be from {low} to {high:,}, not {value}.")


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} cannot be {value!r}. {suggest(value, choices)}")
