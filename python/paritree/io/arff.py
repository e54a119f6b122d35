"""Weka's ARFF, dense or sparse. scipy's reader takes neither text attributes nor sparse rows."""

import re
from collections.abc import Iterator

from paritree.io.header import column_names
from paritree.io.options import ReadOptions
from paritree.io.records import Origin, Records, Row, check_width
from paritree.io.text import counted

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]++)\s*(\S.*)", re.IGNORECASE)
_VALUE = re.compile(rf"""\s*+((?:\d+\s+)?(?:{_QUOTED})|(?!['"])[^,]*+)\s*+(,|$)""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}

_Lines = Iterator[tuple[int, str]]


def read_arff(lines: Iterator[str], options: ReadOptions, notices: list[str]) -> Records:
    content = (
        (line, text)
        for line, raw in enumerate(lines, start=1)
        if (text := raw.strip()) and not text.startswith("%")
    )
    given: list[str] = []
    levels: list[str | None] = []  # a nominal attribute's first value, which sparse rows omit
    for line, text in content:
        if text.lower().startswith("@data"):
            break
        if attribute := _ATTRIBUTE.fullmatch(text):
            name, kind = attribute.groups()
            check_width(len(given) + 1)
            given.append(_unquoted(name))
            nominal = kind.startswith("{")
            levels.append(_unquoted(_split(kind.strip("{}"), line)[0]) if nominal else None)
        elif not text.lower().startswith("@relation"):
            raise ValueError(
                f"Line {line} of the ARFF header is not @relation, @attribute or @data.\n"
                "Correct it, or start it with % to make it a comment."
            )
    names = column_names(given, options, notices)
    declared = frozenset(n for n, level in zip(names, levels, strict=True) if level is not None)
    return Records(names, _rows(content, levels), Origin(categorical=declared))


def _rows(content: _Lines, levels: list[str | None]) -> Iterator[Row]:
    for line, text in content:
        if text.startswith("{"):
            cells = _sparse(text, line, levels)
        else:
            cells = [_unquoted(value) for value in _split(text, line)]
        if len(cells) != len(levels):
            raise ValueError(
                f"Line {line} has {counted(len(cells), 'value')}, but the header declares "
                f"{counted(len(levels), 'attribute')}.\n"
                "Write ? for a missing value, and quote any value that holds a comma."
            )

        yield line, cells


def _sparse(text: str, line: int, levels: list[str | None]) -> list[str]:
    cells = ["0" if level is None else level for level in levels]
    for entry in filter(None, _split(text.strip("{}"), line)):
        parts = re.fullmatch(r"([0-9]{1,9})\s+(.+)", entry)
        if parts is None or int(parts[1]) >= len(cells):
            raise ValueError(
                f"Line {line} has a sparse entry that names no attribute.\n"
                f"Write each as an index from 0 to {len(cells) - 1}, a space and the value."
            )
        cells[int(parts[1])] = _unquoted(parts[2])
    return cells


def _split(text: str, line: int) -> list[str]:
    if "'" not in text and '"' not in text:
        return [value.strip() for value in text.split("," if "," in text else "\t")]
    values: list[str] = []
    position = 0
    while match := _VALUE.match(text, position):
        values.append(match[1].strip())
        if not match[2]:
            return values
        position = match.end()
    raise ValueError(
        f"Line {line} opens a quoted value that is not closed properly.\n"
        "Close it, and put a backslash before a quote inside a value."
    )


def _unquoted(value: str) -> str:
    if value[:1] in ("'", '"'):
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), value[1:-1])
    return "" if value == "?" else value
