"""JSON Lines: one object on each line. A JSON array of objects is read too."""

import json
import reprlib
from collections.abc import Iterator
from typing import Any

from paritree.io.sheet import Row, check_width
from paritree.io.source import Source
from paritree.io.text import clean_text, counted, unmistakable

# Numbers stay text, so that they are typed by the same rules as those of any other format.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=unmistakable, parse_constant=str)
# A list is text. Its depth is cut, so that writing it cannot exhaust the stack.
_LISTS = reprlib.Repr()
_LISTS.maxlevel, _LISTS.maxlist, _LISTS.maxdict, _LISTS.maxstring = 32, 2**24, 2**24, 2**24
COMMENTS = ("//", "#", "```")


def read_json(source: Source, lines: Iterator[str], array: bool) -> Iterator[Row]:
    origin = source.origin
    origin.unit = "record" if array else "line"
    positions: dict[str, int] = {}
    for line, record in _objects(source, lines, array):
        if not isinstance(record, dict):
            raise ValueError(
                f"{origin.unit.capitalize()} {line} is not a JSON object.\n"
                'Write each row as {"column": value, ...}.'
            )
        cells = [""] * len(positions)
        for key, value in _flattened(record):
            name = key if key in positions else clean_text(key) or "column"
            if name not in positions:
                check_width(len(positions) + 1)
                positions[name] = len(positions)
                origin.names.append(name)
                cells.append("")
            cells[positions[name]] = value
        yield line, cells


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


def _objects(source: Source, lines: Iterator[str], array: bool) -> Iterator[tuple[int, Any]]:
    if array:
        text = "".join("\n" if line.lstrip().startswith(COMMENTS) else line for line in lines)
        yield from enumerate(_decode(text, 1), start=1)
    comments = 0
    for line, text in enumerate(map(str.strip, lines), start=1):
        if text.startswith(COMMENTS):
            comments += 1
        elif text:
            yield line, _decode(text, line)
    if comments:
        source.origin.tell(f"Skipped {counted(comments, 'comment line')}.")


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
