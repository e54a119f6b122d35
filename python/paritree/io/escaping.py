"""CSV that a spreadsheet can open without running any of it."""

import re

# Text that is escaped already gets one more apostrophe, so that undoing is exact.
_FORMULA = re.compile("'*(?:[\t\r]|\\s*[=+\\-@\uff1d\uff0b\uff0d\uff20])")
_PLAIN_NUMBER = re.compile(r"[+-](?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?", re.ASCII)
# Spreadsheets in many locales split on semicolons and tabs too, which would start a new cell.
_NEEDS_QUOTES = re.compile('[",;\t\r\n]')


def escape(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return "'" + text if _FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text) else text


def unescape(text: str) -> str:
    return text[1:] if text.startswith("'") and escape(text[1:]) == text else text


def csv_cell(value: object, *, no_escape: bool = False) -> str:
    text = str(value) if no_escape else escape(str(value))
    if not text or _NEEDS_QUOTES.search(text):
        return '"' + text.replace('"', '""') + '"'
    return text
