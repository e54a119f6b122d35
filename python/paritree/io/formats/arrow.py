"""Parquet and Arrow files, and the regular parts of a large CSV file, through pyarrow."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from paritree.data import Coded, describe_value, factorize, read_column
from paritree.data.times import is_duration, to_seconds
from paritree.io.formats.header import name_columns
from paritree.io.options import Origin
from paritree.io.sheet import Cells, Sheet
from paritree.io.source import Source
from paritree.io.text import mark_quoted_na, unmistakable

_KINDS = {
    "number": "u?int|(half)?float|double|decimal",
    "date": r"date|timestamp\[\w+\]",
    "zoned": "timestamp",
    "duration": "duration|time",
    "ordered": "dictionary.*(ordered=1|ENUM)",
    "category": "dictionary|bool",
    "text": "",
}
_PERIODS = {"M": "M", "Y": "Y", "A": "Y", "Q": "3M", "D": "D", "h": "h", "min": "m", "s": "s"}


def parse_csv(text: str, line: int, origin: Origin) -> Sheet | None:
    """The lines as a block of data rows, or None if any of them needs a closer look."""
    separator, has_quotes = origin.separator, '"' in text
    if separator == " " or (has_quotes and (text.count('"') % 2 or f'{separator} "' in text)):
        return None
    text = mark_quoted_na(text) if origin.bare_na else text
    types = dict.fromkeys(origin.names, pa.dictionary(pa.int32(), pa.string()))
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(text.encode()),
            pyarrow.csv.ReadOptions(column_names=origin.names, block_size=2**20),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(check_utf8=False, column_types=types),
        )
    except ValueError:
        return None
    if has_quotes and len(table) != text.count("\n"):
        return None
    columns = {}
    blank = repeat = np.ones(len(table), dtype=bool)
    for name, heading, column in zip(origin.names, origin.header, table.columns, strict=True):
        array = pa.concat_arrays(column.chunks)
        codes = np.frombuffer(array.buffers()[1], "i4", len(array))  # to_numpy would import pandas
        entries = array.dictionary.to_pylist()
        if blank.any() or repeat.any():
            blank = blank & np.array([not entry.strip() for entry in entries])[codes]
            repeat = repeat & np.array([entry == heading for entry in entries])[codes]
        columns[name] = Cells(codes.astype(np.min_scalar_type(len(entries))), "\0".join(entries))
    lines = np.arange(line, line + len(table))
    return None if blank.any() or repeat.any() else Sheet(columns, lines, origin)


def read_arrow(source: Source) -> Iterator[Sheet]:
    from pyarrow.parquet import ParquetFile

    origin = source.origin
    origin.unit = "row"
    with source.guarded():
        content = source.open_seekable()
        if source.head.startswith(b"PAR1"):
            file = ParquetFile(content)
            schema, batches = file.schema_arrow, file.iter_batches(2**13 if source.live else 2**18)
        else:
            file = pa.ipc.open_file(content)
            schema, batches = file.schema, map(file.get_batch, range(file.num_record_batches))
        index = (schema.pandas_metadata or {}).get("index_columns", [])
    name_columns(source, schema.names)
    for name, field in zip(origin.names, schema, strict=True):
        declared = f"{field.type} {field.metadata}"
        kind = next(kind for kind, start in _KINDS.items() if re.match(start, declared))
        kind = "date" if _period(field) else kind
        origin.kinds[name] = "row labels" if field.name in index else kind

    def sheets(first: int) -> Iterator[Sheet]:
        with source.guarded():
            for batch in filter(len, batches):
                parts = zip(origin.names, schema, batch.columns, strict=True)
                columns = {part[0]: _cells(origin, *part) for part in parts}
                yield Sheet(columns, np.arange(first, first := first + len(batch)), origin)

    return sheets(1)


def _period(field: Any) -> str | None:
    """numpy's unit for a column of pandas periods, which both count from 1970."""
    stored = (field.metadata or {}).get(b"ARROW:extension:metadata", b"").decode()
    step = getattr(field.type, "freq", "") or "".join(re.findall(r'"freq": ?"(.*?)"', stored))
    return _PERIODS.get(step.removesuffix("-DEC"))


def _cells(origin: Origin, name: str, field: Any, array: Any) -> Cells:
    array = getattr(array, "storage", array) if hasattr(field.type, "freq") else array
    if step := _period(field):
        raw: Any = array.fill_null(-(2**63)).to_numpy().view(f"M8[{step}]").astype("M8[s]")
    elif pa.types.is_nested(array.type):
        return Cells.of(["" if value is None else str(value) for value in array.to_pylist()])
    else:
        raw = read_column(array, name)
    if isinstance(raw, Coded) and pa.types.is_dictionary(array.type):
        levels = [*origin.levels.get(name, ()), *map(_text, raw.categories)]
        origin.levels[name] = list(dict.fromkeys(levels))
    coded = factorize(raw)
    gaps = coded.codes < 0
    texts = [*map(_text, coded.categories), *[""] * bool(gaps.any())]
    return Cells(np.where(gaps, len(texts) - 1, coded.codes), "\0".join(texts))


def _text(value: Any) -> str:
    if isinstance(value, float) or is_duration(value):
        return unmistakable(repr(value if isinstance(value, float) else to_seconds(value)))
    if isinstance(value, Decimal | bool):
        return unmistakable(str(value).lower())
    return "" if value is None else describe_value(value).replace("\0", "")
