"""The flags that say how to read a file, and the kinds of value that flags take."""

import argparse
import math
from collections.abc import Callable
from dataclasses import fields
from fractions import Fraction
from typing import Any

from paritree.io import ReadOptions

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def whole(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.lstrip("-").isdecimal() or not least <= int(text) < 2**32:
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


def _separator(text: str) -> str:
    separator = _SEPARATOR_NAMES.get(text.lower(), text)
    if len(separator) != 1 or separator in '"\r\n':
        raise argparse.ArgumentTypeError(f"give one character, 'tab' or 'space', not {text!r}")
    return separator


def add_feature_flags(group: Any) -> None:
    add = group.add_argument
    for flag, words in (
        ("--drop", "a column that the tree may not use"),
        ("--keep", "an id-like or free-text column that the tree may use"),
        ("--categorical", "a column to read as categories, though it holds numbers"),
    ):
        add(flag, action="append", default=[], metavar="COL", help=words)
    add("--split-on-sensitive", action="store_true", help="let the tree use the sensitive columns")


def add_selection_flag(group: Any, span: str) -> None:
    words = f"the range for the share selected {span}"
    group.add_argument("--selection-rate", type=share, nargs=2, metavar=("LOW", "HIGH"), help=words)


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "reading the file (needed only when a message says so)"
    ).add_argument
    add("--encoding", metavar="NAME", help="the text encoding, such as cp1251")
    add("--separator", type=_separator, metavar="CHAR", help="one character, 'tab' or 'space'")
    add("--sheet", metavar="NAME", help="the sheet of a workbook, or the file in a zip archive")
    add("--skip-rows", type=whole(0), metavar="N", help="lines above the header")
    add("--skip-footer", type=whole(0), metavar="N", help="rows at the end that are not data")
    add("--header-rows", type=whole(1), metavar="N", help="2 skips a row of units below the names")
    add("--no-header", action="store_true", help="call the columns column_1, column_2, ...")
    add("--pad-rows", action="store_true", help="read a short row's absent values as missing")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark: . or ,")
    add("--percent", choices=("number", "fraction"), help="whether 25%% is 25 or 0.25")
    add("--date-order", choices=("dmy", "mdy"), help="whether the day or the month comes first")
    add("--first-year", type=whole(1000), metavar="YEAR", help="where two-digit years start")
    add("--missing", action="append", default=[], metavar="[COL=]TEXT", help="text for a gap")
    add("--exact-text", action="store_true", help="keep 'Male' and 'male' apart")
    add(
        "--no-escape",
        action="store_true",
        help="neither write nor remove the ' that keeps CSV text from being a formula",
    )


def read_options(args: argparse.Namespace) -> ReadOptions:
    given = {f.name: getattr(args, f.name) for f in fields(ReadOptions) if f.name in args}
    given["missing"] = tuple(args.missing)
    return ReadOptions(**given)
