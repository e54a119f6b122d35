"""Turning a column into categories, with the spellings of one value brought together."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from paritree.data import Coded, describe_value
from paritree.data.spelling import gap_codes
from paritree.io.options import ReadOptions
from paritree.io.sheet import Sheet
from paritree.io.text import clean_text, shown, value_key

_BOOLEANS: dict[Hashable, bool] = {"true": True, "false": False}
# Among numbers these can only be gaps. Among words they may be categories.
_GAPS_AMONG_NUMBERS = frozenset(["?", "na", "n/a", "#n/a", "nan", "null"])


def to_categories(
    sheet: Sheet, name: str, options: ReadOptions, known: Iterable[Any] = (), labels: bool = False
) -> tuple[Coded, list[str]]:
    """Each cell as the `known` category that it spells, or else under its commonest spelling.

    A column of numerals gives numbers. One of true and false gives booleans, unless it holds
    `labels`, which are written out again as they came. The other spellings are for a notice.
    """
    cells, origin = sheet.columns[name], sheet.origin
    values = {describe_value(category): category for category in known if category is not None}
    given = gap_codes(name, options.missing)
    gaps = {*map(value_key, given), *["?"] * (labels and "?" not in values)}
    entries, texts = cells.entries(), []
    for entry in entries:
        text = entry if entry in values else clean_text(entry, no_escape=options.no_escape)
        is_gap = (gaps and value_key(text) in gaps) or (origin.bare_na and entry == "NA")
        texts.append("" if is_gap else text)
    levels = origin.levels.get(name, [])
    # Values that the file declares as different stay so, and declared text is not numbers.
    exact = options.exact_text or len(set(map(value_key, levels))) < len(set(levels))
    is_text = origin.kinds.get(name) in ("text", "ordered") and not labels
    rows: Counter[str] = Counter()
    for text, count in zip(texts, cells.counts.tolist(), strict=True):
        rows[text] += count
    keys = {text: value_key(text) for text, _ in rows.most_common() if text and text not in values}
    meant = list(values.values()) or list(set(keys.values()) - _GAPS_AMONG_NUMBERS)
    plain = bool(values) or not (exact or is_text)
    numeric = plain and bool(meant) and not any(isinstance(value, str) for value in meant)
    boolean = {*map(type, meant)} == {bool} or (
        not (values or exact or labels) and _BOOLEANS.keys() >= set(keys.values())
    )
    alike: dict[Hashable, list[Any]] = {}
    for text, category in values.items() if keys else ():
        alike.setdefault(value_key(clean_text(text)), []).append(category)
        if isinstance(category, bool):
            alike[int(category)] = [category]
    labels_are_numbers, merged = labels and numeric and not values, []
    for text, key in keys.items():
        is_code = is_text and not isinstance(key, str) and key not in alike
        if (exact or is_code) and not numeric:
            values[text] = text
        elif numeric and key in _GAPS_AMONG_NUMBERS:
            values[text] = None
        else:
            new = _BOOLEANS.get(key, text) if boolean else text
            same = alike.setdefault(key, [key if numeric and not isinstance(key, str) else new])
            values[text] = same[0] if len(same) == 1 else text  # what could be either is neither
            if isinstance(values[text], str) and values[text] != text:
                merged.append(f"{shown(text)} as {shown(values[text])}")
    ordered = origin.kinds.get(name) == "ordered"
    found = [values.get(text) for text in texts]
    first = [values.get(level, level) for level in levels if level and ordered]
    used = [value for value in dict.fromkeys(first + found) if value is not None]
    index = {value: code for code, value in enumerate(used)}
    codes = np.array([index.get(value, -1) for value in found], "i2" if len(used) < 2**15 else "i4")
    # How each cell was read, so that Python and the exports can read it alike.
    raw = {entry.replace("NA\u200b", "NA"): v for entry, v in zip(entries, found, strict=True)}
    raw = {text: value for text, value in raw.items() if text not in index}
    reading = {
        "gap_codes": tuple(dict.fromkeys([*given, *(t for t, v in raw.items() if v is None)])),
        "spellings": tuple((text, v) for text, v in raw.items() if isinstance(v, str)),
        "folds": not exact,
    }
    # Numeric labels are left to be typed, so that a continuous target is seen for what it is.
    return Coded(codes.take(cells.codes), used, not labels_are_numbers, ordered, reading), merged
