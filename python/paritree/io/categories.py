"""Turning a column into categories, with the spellings of one value brought together."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.data import Coded, describe_value
from paritree.io.options import ReadOptions
from paritree.io.sheet import Cells
from paritree.io.text import clean_text, shown, value_key

_BOOLEANS = {"true": True, "false": False}
# Among numbers these can only be gaps. Among words they may be categories.
_GAPS_AMONG_NUMBERS = frozenset(["?", "na", "n/a", "#n/a", "nan", "null"])


def _texts(cells: Cells, options: ReadOptions, gaps: Iterable[str] = ()) -> list[str]:
    """Each entry tidied, and "" if it is a gap."""
    missing = {token.strip().casefold() for token in (*options.missing, *gaps)}
    texts = [clean_text(entry, no_escape=options.no_escape) for entry in cells.entries()]
    return ["" if text.casefold() in missing else text for text in texts] if missing else texts


def _coded(cells: Cells, values: Sequence[Any], categorical: bool = True) -> Coded:
    """From each entry's category, or None for a gap."""
    index = {
        value: code for code, value in enumerate(dict.fromkeys(v for v in values if v is not None))
    }
    dtype = np.int16 if len(index) < 2**15 else np.int32
    table: NDArray[Any] = np.array([index.get(value, -1) for value in values], dtype=dtype)
    return Coded(table.take(cells.codes), list(index), categorical)


def to_categories(
    cells: Cells, options: ReadOptions, *, labels: bool = False
) -> tuple[Coded, list[str]]:
    """The categories, each under its commonest spelling, and the other spellings for a notice.

    A column of numerals gives numbers. One of true and false gives booleans, unless it holds
    `labels`, which are written out again as they came.
    """
    texts = _texts(cells, options, ["?"] if labels else [])
    if options.exact_text:
        return _coded(cells, [text or None for text in texts]), []
    rows: Counter[str] = Counter()
    for text, count in zip(texts, cells.counts().tolist(), strict=True):
        rows[text] += count
    del rows[""]
    keys = {text: value_key(text) for text in rows}
    meant = set(keys.values()) - _GAPS_AMONG_NUMBERS
    if meant and not any(isinstance(key, str) for key in meant):
        numbers = [keys[text] if keys.get(text) in meant else None for text in texts]
        # Left to be typed, so that a continuous target is still seen for what it is.
        return _coded(cells, numbers, categorical=not labels), []
    if meant and not labels and set(keys.values()) <= _BOOLEANS.keys():
        return _coded(cells, [_BOOLEANS.get(str(keys.get(text))) for text in texts]), []
    spelling: dict[Hashable, str] = {}
    for text, _ in rows.most_common():
        spelling.setdefault(keys[text], text)
    merged = [
        f"{shown(text)} as {shown(spelling[key])}"
        for text, key in keys.items()
        if spelling[key] != text
    ]
    return _coded(cells, [spelling[keys[text]] if text else None for text in texts]), merged


def to_known_categories(
    cells: Cells, known: Iterable[Any], options: ReadOptions, *, labels: bool = False
) -> Coded:
    """Each cell as the known category that it spells, or as its own text if there is none."""
    exact = {describe_value(category): category for category in known if category is not None}
    alike: dict[Hashable, list[Any]] = {}
    for text, category in exact.items():
        alike.setdefault(value_key(clean_text(text)), []).append(category)
        if isinstance(category, bool):
            alike[int(category)] = [category]
    numeric = not any(isinstance(category, str) for category in exact.values())

    def category_of(text: str) -> Any:
        if text in exact:
            return exact[text]
        if not text or (options.exact_text and not numeric):
            return text or None
        key = value_key(clean_text(text))
        if len(alike.get(key, ())) == 1:  # a spelling that could be either of two is neither
            return alike[key][0]
        if numeric and key in _GAPS_AMONG_NUMBERS:
            return None
        return key if numeric and not isinstance(key, str) else text

    texts = _texts(cells, options, ["?"] if labels and "?" not in exact else [])
    return _coded(cells, [category_of(text) for text in texts])
