"""Tidying names and text values, and telling when two spellings mean the same."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from paritree.io.escaping import unescape

_DEBRIS = re.compile("\x1b\\[[0-9;]*m|[\0\u200b\ufeff\ud800-\udfff]")
_PLAIN_PUNCTUATION = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014\u2212", "''\"\"---")
_NOT_RAISED = re.compile("[^\xb2\xb3\xb9\u2070-\u2089]+")  # NFKC would make 102 of 10²
# A leading zero marks a code, such as a postcode, which is not the number that it resembles.
_NUMERAL = re.compile(r"[+-]?(?:0|[1-9]\d{0,29})(?:\.\d{1,30}(?:[eE][+-]\d\d)?|,\d\d?)?", re.ASCII)


def clean_text(cell: str, *, no_escape: bool = False) -> str:
    """A cell without surrounding space, invisible debris or a formula escape, in NFC."""
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", _DEBRIS.sub("", cell)).replace("\xa0", " ")
    cell = cell.strip()
    return cell if no_escape else unescape(cell)


def plain_characters(text: str) -> str:
    """Full-width letters, odd spaces and typographic quotes and dashes as their ASCII forms."""
    text = _NOT_RAISED.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
    return text.translate(_PLAIN_PUNCTUATION)


def fold(text: str) -> str:
    """What is left of a value without its letter case, spacing and a final full stop."""
    if not text.isascii():
        text = plain_characters(text)
    text = " ".join(text.casefold().split())
    return text.removesuffix(".") or text


def numeral(text: str) -> int | float | None:
    """The number that a label or a category spells, such that `1` and `1.0` are one."""
    if not _NUMERAL.fullmatch(text):
        return None
    whole, _, fraction = text.replace(",", ".").partition(".")
    if not fraction.strip("0"):
        return int(whole)
    number = float(f"{whole}.{fraction}")
    return int(number) if number.is_integer() else number


@lru_cache(maxsize=2**15, typed=True)  # a stream asks again in every window
def value_key(value: object) -> str | int | float:
    """Equal for two labels or categories that mean the same, whether text or not."""
    text = fold(str(value))
    number = numeral(text)
    return text if number is None else number


@lru_cache(maxsize=2**15)  # a wide table's names are compared with each of a model's
def name_key(name: str) -> str:
    """Equal for `Passenger Id`, `passenger_id` and `PassengerId`."""
    return re.sub(r"[\s_.-]", "", fold(name)) or name


def match_name(wanted: str, names: Sequence[str]) -> list[str]:
    """The names that `wanted` can mean: itself if it is there, else its nearest spellings."""
    if wanted in names:
        return [wanted]
    sought = name_key(wanted)
    found = [name for name in names if name_key(name) == sought]
    return [name for name in found if fold(name) == fold(wanted)] or found


def unmistakable(number: str) -> str:
    """A typed number's text, such that 1.234 cannot pass for a thousands separator."""
    return number + "0" if number[-4:-3] == "." and number[-3:].isdigit() else number


def mark_quoted_na(lines: str) -> str:
    """An invisible mark, which `clean_text` removes, tells the text "NA" from R's bare gap."""
    return lines.replace('"NA"', '"NA\u200b"')


def shown(text: str, width: int = 40) -> str:
    """A user's text, quoted and cut to fit in a message."""
    return repr(text if len(text) <= width else text[: width - 3] + "...")


def listed(items: Iterable[str], most: int = 6) -> str:
    items = list(items)
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
