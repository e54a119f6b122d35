"""The kinds of value that flags take."""

import argparse
import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

_DIRECTIONS = {"1": 1, "+1": 1, "0": 0, "-1": -1}
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def whole(least: int, end: int = 2**32) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.lstrip("-").isdecimal() or not least <= int(text) < end:
            raise argparse.ArgumentTypeError(f"give a whole number from {least}, not {text!r}")
        return int(text)

    return parse


def number(text: str) -> float:
    """A number from 0 up, which may be written 0.05, 5% or 1/20."""
    try:
        if text.endswith("%"):
            value = float(f"{text[:-1]}e-2")
        else:
            value = float(Fraction(*map(int, text.split("/", 1))) if "/" in text else text)
    except (ValueError, ArithmeticError):
        value = math.nan
    if not 0 <= value < math.inf:
        raise argparse.ArgumentTypeError(f"give a number from 0 up, such as 0.05, not {text!r}")
    return value


def share(text: str) -> float:
    if (value := number(text)) > 1:
        raise argparse.ArgumentTypeError(
            f"give a share between 0 and 1, such as 0.05 or 5%, not {text!r}"
        )
    return value


def open_share(text: str) -> float:
    if (value := share(text)) in (0, 1):
        raise argparse.ArgumentTypeError(f"give a share above 0 and below 1, not {text!r}")
    return value


def separator(text: str) -> str:
    character = _SEPARATOR_NAMES.get(text.lower(), text)
    if len(character) != 1 or character in '"\r\n':
        raise argparse.ArgumentTypeError(f"give one character, 'tab' or 'space', not {text!r}")
    return character


def encoding(text: str) -> str:
    try:
        "".encode(text)
    except (LookupError, ValueError):
        raise argparse.ArgumentTypeError(f"give a name such as cp1251, not {text!r}") from None
    return text


def identifier(text: str) -> str:
    return text.replace("-", "_")


def or_none(parse: Callable[[str], float]) -> Callable[[str], float]:
    """A limit that 'none' lifts, which gives infinity."""
    return lambda text: math.inf if text.lower() in ("none", "inf") else parse(text)


def leaf_size(text: str) -> float:
    return whole(1)(text) if text.isdecimal() else open_share(text)


def pair(form: str, parse: Callable[[str], Any]) -> Callable[[str], tuple[str, Any]]:
    def read(text: str) -> tuple[str, Any]:
        name, _, value = text.rpartition("=")
        try:
            if name and value:
                return name, parse(value)
        except (KeyError, ValueError):
            pass
        raise argparse.ArgumentTypeError(f"write {form}, not {text!r}")

    return read


def direction(text: str) -> int:
    return _DIRECTIONS[text.strip()]


def thresholds(text: str) -> float | list[float] | list[list[str]]:
    """A number is a step, and a list of one ends in a comma. A bar joins a set's categories."""
    parts = [part for part in text.split(",") if part]
    if "|" in text:
        return [[name.strip() for name in part.split("|") if name.strip()] for part in parts]
    return [float(part) for part in parts] if "," in text else float(text)
