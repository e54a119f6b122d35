"""Tidying names and text values, and quoting them in messages."""

import hashlib
from collections.abc import Iterable, Sequence

from paritree.data.spelling import fold, name_key, trim
from paritree.data.spelling import value_key as value_key
from paritree.io.escaping import unescape


def clean_text(cell: str, *, no_escape: bool = False) -> str:
    """A cell without surrounding space, invisible debris or a formula escape, in NFC."""
    return trim(cell) if no_escape else unescape(trim(cell))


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


def digest(text: str) -> str:
    """What a model keeps of a row that was skipped, which may have been someone's."""
    return hashlib.sha256(text[:200].encode(errors="replace")).hexdigest()


def shown(text: str, width: int = 40) -> str:
    """A user's text, quoted and cut to fit in a message."""
    return repr(text if len(text) <= width else text[: width - 3] + "...")


def listed(items: Iterable[str], most: int = 6) -> str:
    items = list(items)
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
