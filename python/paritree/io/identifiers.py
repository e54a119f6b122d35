"""Columns that name or describe single rows, on which a split could only memorise them."""

import re

import numpy as np

from paritree.data.coded import Coded, RawColumn, factorize

# In fewer rows than this, any column may well have no repeats.
_ENOUGH_ROWS = 20
_WORDS_OF_PROSE = 6
_ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid|key|index|row|rowid|rownames?|unnamed: 0)$|^id[\W_])"
    r"|[a-z](?:Id|ID)$"
)
# These words also end the names of counts, so they need stronger evidence.
_SERIAL_NAME = re.compile(r"(?i:(?:^|[\W_])(?:no|nr|num|number)\.?$|#)|[a-z](?:No|Nr|Number)$")


def why_left_out(name: str, column: RawColumn, declared: str | None = None) -> str | None:
    """The reason for keeping a column from the tree, if there is one."""
    if declared in ("row labels", "weights"):
        return declared
    if declared == "unnamed" and len(factorize(column).categories) > max(2, len(column) / 4):
        return "row labels"
    if isinstance(column, Coded):
        if not (distinct := len(column.categories)):
            return "empty"
        if column.categorical:
            return None if column.ordered else _why_text(name, column, distinct)
        return "id-like" if _ID_NAME.search(name) and distinct > len(column) / 2 else None
    if column.dtype.kind != "f" or (column != np.floor(column)).any():
        return None
    rows = len(column)
    if rows >= _ENOUGH_ROWS and (np.diff(column) == 1).all():
        return "row numbers"
    if _ID_NAME.search(name):
        return "id-like" if len(np.unique(column)) > max(2, rows / 2) else None
    if _SERIAL_NAME.search(name) and rows >= _ENOUGH_ROWS and len(np.unique(column)) == rows:
        return "id-like"
    return None


def _why_text(name: str, column: Coded, distinct: int) -> str | None:
    if distinct < _ENOUGH_ROWS:
        return "id-like" if _ID_NAME.search(name) and distinct == len(column) > 2 else None
    counts = np.bincount(column.codes + 1)[1:]
    sample = column.categories[:1000]
    is_prose = sum(len(str(text).split()) for text in sample) >= _WORDS_OF_PROSE * len(sample)
    if is_prose and np.count_nonzero(counts == 1) > distinct / 2:
        return "free text"
    # Mostly distinct, and mostly seen once: sixty jobs among a hundred people are not ids.
    return "id-like" if distinct > counts.sum() * 2 / 3 else None
