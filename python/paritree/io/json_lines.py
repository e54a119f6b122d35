"""JSON Lines: one object on each line. A JSON array of objects is read too."""

import json
import reprlib
from collections.abc import Iterator
from itertools import chain
from typing import Any

from paritree.io.records import Origin, Records, Row, check_width, look_ahead, unmistakable
from paritree.io.text import clean_text, counted

# Numbers stay text, so that they are typed by the same rules as those of any other format.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=unmistakable, parse_constant=str)
# A list is text. Its depth is cut, so that writing it cannot exhaust the stack.
_LISTS = reprlib.Repr()
_LISTS.maxlevel, _LISTS.maxlist, _LISTS.maxdict, _LISTS.maxstring = 32, 2**24, 2**24, 2**24
COMMENTS = ("//", "#", "```")

_Objects = Iterator[tuple[int, Any]]


def read_json(lines: Iterator[str], notices: list[str], sample_rows: int, array: bool) -> Records:
    origin = Origin(unit="record" if array else "line")
    names: list[str] = []
    rows = _rows(_array(lines) if array else _objects(lines, notices), names, origin.unit)
    head, rows = look_ahead(rows, sample_rows)
    padded = ((line, cells + [""] * (len(names) - len(cells))) for line, cells in head)
    return Records(names, chain(padded, rows), origin)


def _decode(text: str, line: int) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        line += error.lineno - 1
        reason = f"{error.msg}, at character {error.colno}"
    except RecursionError:
        reason = "nested too deeply"
    raise ValueError(
        f"Line {line} is not valid JSON ({reason}).\n"
        "Write one whole object on each line, with no comma after the last item."
    )


def _objects(lines: Iterator[str], notices: list[str]) -> _Objects:
    comments = 0
    for line, text in enumerate(lines, start=1):
        text = text.strip()
        if text.startswith(COMMENTS):
            comments += 1
        elif text:
            yield line, _decode(text, line)
    if comments:
        notices.append(f"Skipped {counted(comments, 'comment line')}.")


def _array(lines: Iterator[str]) -> _Objects:
    text = "".join("\n" if line.lstrip().startswith(COMMENTS) else line for line in lines)
    yield from enumerate(_decode(text, 1), start=1)


def _rows(objects: _Objects, names: list[str], unit: str) -> Iterator[Row]:
    positions: dict[str, int] = {}
    for line, record in objects:
        if not isinstance(record, dict):
            raise ValueError(
                f"{unit.capitalize()} {line} is not a JSON object.\n"
                'Write each row as {"column": value, ...}.'
            )
        cells = [""] * len(names)
        for key, value in _flattened(record):
            name = key if key in positions else clean_text(key) or "column"
            if name not in positions:
                check_width(len(names) + 1)
                positions[name] = len(names)
                names.append(name)
                cells.append("")
            cells[positions[name]] = value
        yield line, cells


def _flattened(record: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each value as text, with an inner object's keys as `outer.inner`."""
    waiting = list(reversed(record.items()))
    while waiting:
        key, value = waiting.pop()
        if isinstance(value, str):
            yield key, value
        elif isinstance(value, dict):
            waiting.extend((f"{key}.{inner}", item) for inner, item in reversed(value.items()))
        elif isinstance(value, list):
            yield key, _LISTS.repr(value)
        else:
            yield key, "" if value is None else str(value).lower()
