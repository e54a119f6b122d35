"""Telling when two spellings mean the same name, category or gap."""

import re
import string
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from paritree.data.coded import Category

_NA = ("na", "n/a", "n.a", "#n/a", "<na>")
COMMON_GAP_WORDS = ("", "?", "-", ".", *_NA, "nan", "nat", "null", "none", "\\n")
# With SAS's and Stata's .a to .z.
GAP_WORDS = frozenset([*COMMON_GAP_WORDS, *(f".{c}" for c in "_" + string.ascii_lowercase)])
"""Among numbers, dates and bands these can only be gaps, in any letter case."""

_DEBRIS = re.compile("\x1b\\[[0-9;]*m|[\0\u200b\ufeff\ud800-\udfff]")
_PLAIN_PUNCTUATION = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014\u2212", "''\"\"---")
_NOT_RAISED = re.compile("[^\xb2\xb3\xb9\u2070-\u2089]+")  # NFKC would make 102 of 10²
# A leading zero marks a code, such as a postcode, which is not the number that it resembles.
_NUMERAL = re.compile(r"[+-]?(?:0|[1-9]\d{0,29})(?:\.\d{1,30}(?:[eE][+-]\d\d)?|,\d\d?)?", re.ASCII)
_NUMBER_LIST = re.compile(r"[+-]?[\d.]+(?: *[,;] *[+-]?[\d.]+)+")


def trim(text: str) -> str:
    """Text without surrounding space or invisible debris, in NFC."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _DEBRIS.sub("", text)).replace("\xa0", " ")
    return text.strip()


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
    text = fold(trim(str(value)))
    number = numeral(text)
    return text if number is None else number


@lru_cache(maxsize=2**15)  # a wide table's names are compared with each of a model's
def name_key(name: str) -> str:
    """Equal for `Passenger Id`, `passenger_id` and `PassengerId`."""
    return re.sub(r"[\s_.-]", "", fold(name)) or name


def gap_texts(name: str, missing: Iterable[str]) -> list[str]:
    """Those of the values of --missing, each TEXT or COLUMN=TEXT, that apply to a column."""
    texts: list[str] = []
    for entry in missing:
        column, equals, text = entry.partition("=")
        if not equals or name_key(column) == name_key(name):
            text = (text if equals else entry).strip()
            # -1,-2 can only be a list, whereas 98,99 and 9,999 are numbers too.
            is_list = _NUMBER_LIST.fullmatch(text) and re.search(r"[,;][ +-]|;", text)
            texts += map(str.strip, re.split("[,;]", text)) if is_list else [text]
        elif column[-1:] in "<>!":  # the sign belongs to the text, as in >=99
            texts.append(entry.strip())
    return texts


def gap_codes(name: str, missing: Iterable[str]) -> tuple[Category, ...]:
    """The same, with each numeral as its number."""
    pairs = ((text, numeral(text)) for text in gap_texts(name, missing))
    return tuple(dict.fromkeys(text if number is None else number for text, number in pairs))
