"""Parquet and Arrow files, through pyarrow."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

from paritree.data import Coded, describe_value, factorize, read_column
from paritree.data.times import is_duration, to_seconds
from paritree.io.formats.header import name_columns
from paritree.io.options import Origin
from paritree.io.sheet import Cells, Sheet
from paritree.io.source import Source
from paritree.io.text import shown, unmistakable

_KINDS = {
    "single": "float",
    "number": "u?int|halffloat|double|decimal",
    "date": r"date|timestamp\[\w+\]",
    "zoned": "timestamp",
    "duration": "duration|time",
    "ordered": "dictionary.*(ordered=1|ENUM)",
    "category": "dictionary|bool",
    "text": "",
}
_PERIOD = re.compile(r"\d*([YAQMWDhs]|m(?=in)|[mun]s)(?:in|E)?(?:-([A-Z]{3}))?")
_MONTHS, _DAYS = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC", "SUN MON TUE WED THU FRI SAT"


def read_arrow(source: Source) -> Iterator[Sheet]:
    origin = source.origin
    origin.unit = "row"
    with source.guarded():
        schema, batches, unordered = _open(source)
        saved = schema.pandas_metadata or {}
        index = saved.get("index_columns", [])
        # Arrow restores a Parquet dictionary only for text.
        categorical = [
            column["field_name"]
            for column in saved.get("columns", [])
            if column["pandas_type"] == "categorical" and not column["metadata"]["ordered"]
        ]
    name_columns(source, schema.names)
    for name, field in zip(origin.names, schema, strict=True):
        declared = f"{field.type} {field.metadata}"
        kind = next(kind for kind, start in _KINDS.items() if re.match(start, declared))
        if kind == "ordered" and field.name in unordered:
            origin.tell(f"{shown(name)} was saved without a dictionary, and so without its order.")
            kind = "category"
        kind = "category" if field.name in categorical else kind
        kind = "date" if "freq" in _of_pandas(field) else kind
        origin.kinds[name] = "row labels" if field.name in index else kind

    def sheets(first: int) -> Iterator[Sheet]:
        with source.guarded():
            for batch in filter(len, batches):
                parts = zip(origin.names, schema, batch.columns, strict=True)
                columns = {part[0]: _cells(origin, *part) for part in parts}
                yield Sheet(columns, np.arange(first, first := first + len(batch)), origin)

    return sheets(1)


def _open(source: Source) -> tuple[Any, Iterator[Any], set[str]]:
    """The schema, the batches, and the columns whose categories come in order of appearance."""
    from pyarrow.parquet import ParquetFile

    if source.head.startswith(b"\xff"):
        stream = pa.ipc.open_stream(source.stream)
        return stream.schema, iter(stream), set()
    if source.head.startswith(b"ARROW1"):
        file = pa.ipc.open_file(source.open_seekable())
        return file.schema, map(file.get_batch, range(file.num_record_batches)), set()
    # In nanoseconds, the times of Spark and Hive wrap round after 2262.
    file = ParquetFile(source.open_seekable(), coerce_int96_timestamp_unit="us")
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    chunks = (group.column(at) for group in groups for at in range(group.num_columns))
    plain = {c.path_in_schema for c in chunks if c.num_values and "DICT" not in str(c.encodings)}
    return file.schema_arrow, file.iter_batches(2**13 if source.live else 2**18), plain


def _of_pandas(field: Any) -> dict[str, str]:
    """The `freq` of a column of periods, or where one of intervals is `closed`."""
    stored = (field.metadata or {}).get(b"ARROW:extension:metadata", b"").decode(errors="replace")
    known = {
        key: getattr(field.type, key) for key in ("freq", "closed") if hasattr(field.type, key)
    }
    return known or dict(re.findall(r'"(freq|closed)": ?"([\w-]+)"', stored))


def _starts(periods: Any, freq: str) -> Any:
    """When each period begins. pandas counts them from 1970, and names a year by its last month."""
    if (found := _PERIOD.fullmatch(freq)) is None:
        raise ValueError(f"periods of {freq} must be saved as dates")
    unit, end, counts = found[1], found[2], periods.fill_null(0).to_numpy()
    if unit == "W":
        counts, unit = 7 * counts + _DAYS.split().index(end) - 10, "D"
    elif unit in "YAQ":
        counts, unit = (3 if unit == "Q" else 12) * counts + _MONTHS.split().index(end) - 11, "M"
    gaps = periods.is_null().to_numpy(zero_copy_only=False)
    return np.where(gaps, np.iinfo(np.int64).min, counts).view(f"M8[{unit}]")


def _cells(origin: Origin, name: str, field: Any, array: Any) -> Cells:
    details, is_coded = _of_pandas(field), pa.types.is_dictionary(array.type)
    array = getattr(array, "storage", array) if details else array
    if "freq" in details:
        raw: Any = _starts(array.dictionary_decode() if is_coded else array, details["freq"])
    elif closed := details.get("closed"):
        raw = (
            read_column(array, name)
            if is_coded
            else Coded(np.arange(len(array)), array.to_pylist())
        )
        form = (
            "(["[closed in ("left", "both")] + "{left}, {right}" + ")]"[closed in ("right", "both")]
        )
        raw = replace(raw, categories=[ends and form.format(**ends) for ends in raw.categories])
    elif pa.types.is_nested((array.dictionary if is_coded else array).type):
        return Cells.of(["" if value is None else str(value) for value in array.to_pylist()])
    else:
        raw = read_column(array, name)
    if isinstance(raw, Coded) and is_coded:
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
