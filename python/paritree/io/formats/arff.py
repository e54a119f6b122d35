"""Weka's ARFF, dense or sparse. scipy's reader takes neither text attributes nor sparse rows."""

import re
from collections.abc import Iterator
from datetime import datetime

from paritree.io.formats.header import name_columns
from paritree.io.options import Origin
from paritree.io.sheet import Row, check_width
from paritree.io.source import Source
from paritree.io.text import counted, shown, unmistakable

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]++)\s*(\w*)\s*(.*)", re.IGNORECASE)
_COMMENT = re.compile(rf"({_QUOTED})|(?:(?<![\w.])%|% ).*")
_WEIGHT = re.compile(r"(.+?)[\s,]*\{\s*([\d.eE+-]+)\s*\}")
# Weka ends a value at a space, but many files have spaces inside values that commas separate.
_BY_COMMAS = re.compile(rf"""\s*+((?:\d+\s+)?(?:{_QUOTED})|(?!['"])[^,]*+)\s*+(?:,|$)""")
_BY_SPACES = re.compile(rf"{_QUOTED}|[^\s,]+")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_KINDS = {"numeric": "number", "real": "number", "integer": "number", "string": "text"}
_KINDS |= {"date": "date", "": "category"}
# Java's letters for the parts of a date, by their first letter unless the whole run is listed.
_DATE_PARTS = {"yy": "%y", "MMM": "%b", "MMMM": "%B", "EEEE": "%A", "y": "%Y", "M": "%m"}
_DATE_PARTS |= dict(zip("dDEHhmsSaZXz", ["%" + code for code in "djaHIMSfpzzZ"], strict=True))


def read_arff(source: Source, lines: Iterator[str]) -> Iterator[Row]:
    content = (
        (line, text)
        for line, raw in enumerate(lines, start=1)
        if (text := (_COMMENT.sub(r"\1", raw) if "%" in raw else raw).strip())
    )
    attributes = []
    for line, text in content:
        if text.lower().startswith("@data"):
            break
        if (found := _ATTRIBUTE.fullmatch(text)) and found[2].lower() in _KINDS:
            attributes.append((_unquoted(found[1]), _KINDS[found[2].lower()], found[3]))
            check_width(len(attributes))
        elif not text.lower().startswith("@relation"):
            raise ValueError(
                f"Line {line} of the ARFF header is not @relation, @data or an @attribute of one "
                "value.\nCorrect it, flatten a relational attribute, or start a comment with %."
            )
    origin = source.origin
    name_columns(source, [name for name, _, _ in attributes])
    patterns = {}
    for at, (name, (_, kind, rest)) in enumerate(zip(origin.names, attributes, strict=True)):
        origin.kinds[name] = kind
        if kind == "category":
            listed = re.sub(r"^\{|\}\s*(\{[^{}]*\})?$", "", rest)
            values = _split(listed) if "," in listed else _BY_SPACES.findall(listed)
            origin.levels[name] = [_unquoted(value) for value in values]
        elif kind == "date" and rest.strip("'\"") not in ("", "yyyy-MM-dd"):
            patterns[at] = re.sub(r"'([^']*)'|([a-zA-Z])\2*", _date_part, _unquoted(rest))
    return _rows(content, origin, patterns)


def _date_part(run: re.Match[str]) -> str:
    return run[1] or _DATE_PARTS.get(run[0]) or _DATE_PARTS.get(run[0][0], run[0])


def _rows(
    content: Iterator[tuple[int, str]], origin: Origin, dates: dict[int, str]
) -> Iterator[Row]:
    zeros = [(origin.levels.get(name) or ["0"])[0] for name in origin.names]
    for line, text in content:
        if weighted := text.endswith("}") and _WEIGHT.fullmatch(text):
            text = weighted[1]
            if "weights" not in origin.kinds.values():
                origin.names.append(name := "weight" + "_" * ("weight" in origin.names))
                origin.kinds[name] = "weights"
        if text.startswith("{"):
            cells = zeros[:]
            for entry in filter(None, _split(text.strip("{}"))):
                parts = re.fullmatch(r"([0-9]{1,9})\s+(.+)", entry)
                if parts is None or int(parts[1]) >= len(cells):
                    raise ValueError(
                        f"Line {line} has a sparse entry that names no attribute.\n"
                        f"Write each as an index from 0 to {len(cells) - 1}, a space and the value."
                    )
                cells[int(parts[1])] = _unquoted(parts[2])
        else:
            values = _split(text)
            if len(values) != len(zeros) and len(values := _split(text.rstrip(", "))) != len(zeros):
                values = _BY_SPACES.findall(text)
            if len(cells := [_unquoted(value) for value in values]) != len(zeros):
                raise ValueError(
                    f"Line {line} has {counted(len(cells), 'value')}, but the header declares "
                    f"{counted(len(zeros), 'attribute')}.\n"
                    "Write ? for a missing value, and quote any value that holds a comma."
                )
        for at, pattern in dates.items():
            try:
                cells[at] = cells[at] and str(datetime.strptime(cells[at], pattern))
            except (ValueError, re.error):
                if "%Y-%m-%d" not in pattern:  # which is read anyway, to any precision
                    raise ValueError(
                        f"Line {line} has {shown(cells[at])}, which is not in the date format of "
                        f"{shown(origin.names[at])}.\nCorrect the value or the header."
                    ) from None
        yield line, [*cells, unmistakable(weighted[2])] if weighted else cells


def _split(text: str) -> list[str]:
    if "'" not in text and '"' not in text:
        return [value.strip() for value in text.split("," if "," in text else "\t")]
    values, position = [], 0
    while position < len(text) and (match := _BY_COMMAS.match(text, position)):
        values.append(match[1].strip())
        position = match.end()
    return values if position == len(text) else [text]


def _unquoted(value: str) -> str:
    if value[:1] in ("'", '"') and value[0] == value[-1]:
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), value[1:-1])
    return "" if value == "?" else value
