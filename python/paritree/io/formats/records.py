"""Delimited text as cells. Arrow's is the one parser, whatever the size of the file."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from paritree.io.sheet import Cells, as_rows, check_width

_CHUNK = 2**20  # bytes for each of Arrow's threads
_STAND_IN = "\x1f"  # for a separator that is not ASCII
_QUOTED = r'"(?:[^"]|"")*+'

# Arrow's handlers would turn a Ctrl-C, which a stream answers in its own time, into an error.
pa.enable_signal_handlers(False)


def parse_columns(
    text: str, separator: str, width: int, on_other: Callable[[Any], object] | None = None
) -> list[Cells]:
    """The records of `width` cells. Any other goes to `on_other`, or else raises ValueError."""
    mark = separator if separator.isascii() else _STAND_IN
    text = text.replace(separator, mark)
    if separator == " " or ('"' in text and ' "' in text):
        # Spaces may stand before a quote, and as separators they may run on.
        spaces = " *+" if separator == " " else ' *+(?=")'
        text = re.sub(rf"(?<![^{re.escape(mark)}\r\n]){spaces}({_QUOTED}\"?)?", r"\1", text)
    # In Arrow's own memory, which its threads can release while Python is ending.
    data = text.encode(errors="replace")
    buffer = pa.allocate_buffer(len(data), pa.system_memory_pool())  # which reuses its pages
    memoryview(buffer).cast("B")[:] = data
    in_chunks = on_other is None and len(data) > 2 * _CHUNK
    types = {str(at): pa.dictionary(pa.int32(), pa.string()) for at in range(width)}
    table = pyarrow.csv.read_csv(
        buffer,
        pyarrow.csv.ReadOptions(
            column_names=list(types),
            use_threads=in_chunks,
            block_size=_CHUNK if in_chunks else len(data) + 1,
        ),
        pyarrow.csv.ParseOptions(
            delimiter=mark,
            ignore_empty_lines=False,
            newlines_in_values='"' in text,
            invalid_row_handler=on_other and (lambda row: on_other(row) or "skip"),
        ),
        pyarrow.csv.ConvertOptions(check_utf8=False, column_types=types),
    )
    return [_cells(column, mark, separator) for column in table.columns] if len(table) else []


def _cells(column: Any, mark: str, separator: str) -> Cells:
    array = pa.concat_arrays(column.chunks)
    codes = np.frombuffer(array.buffers()[1], "i4", len(array))  # to_numpy would import pandas
    packed = "\0".join(array.dictionary.to_pylist()).replace(mark, separator)
    return Cells(codes.astype(np.min_scalar_type(len(array.dictionary))), packed)


def parse_records(text: str, separator: str, usual_width: int) -> list[list[str]]:
    """Records of any widths. Arrow takes one width at a time."""
    others: list[Any] = []
    usual = as_rows(parse_columns(text, separator, usual_width, others.append))
    by_width: dict[int, dict[int, str]] = {}
    for other in others:
        by_width.setdefault(other.actual_columns, {})[other.number] = other.text
    placed: dict[int, list[str]] = {}
    for width, texts in by_width.items():
        check_width(width, padding=2**14)  # a spreadsheet may write all its columns
        columns = parse_columns("\n".join([*texts.values(), ""]), separator, width, others.append)
        placed.update(zip(texts, as_rows(columns), strict=True))
    rest = iter(usual)
    return [placed.get(n) or next(rest) for n in range(1, len(usual) + len(placed) + 1)]


def widths_of(text: str, separator: str) -> list[int]:
    """The number of cells in each record that has several."""
    others: list[Any] = []
    parse_columns(text, separator, 1, others.append)
    return [other.actual_columns for other in others]


def is_well_quoted(record: str, separator: str) -> bool:
    """Whether each closing quote ends its cell, as one that closes a stray quote seldom does."""
    mark = re.escape(separator)
    cell = rf'(?: *+{_QUOTED}"|(?! *")[^{mark}\r\n]*+)'
    return bool(re.fullmatch(rf"{cell}(?:{mark}{cell})*+[\r\n]*", record))
