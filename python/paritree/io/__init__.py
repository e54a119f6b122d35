"""The one way in for every file: bytes, then rows of text, then typed columns."""

from paritree.io.formats import ColumnFormat, infer_formats
from paritree.io.options import ReadOptions
from paritree.io.rows import RowReader, open_rows
from paritree.io.sheet import Sheet, find_column
from paritree.io.tables import Table, convert, read_table
from paritree.io.text import clean_text, value_key

__all__ = [
    "ColumnFormat",
    "ReadOptions",
    "RowReader",
    "Sheet",
    "Table",
    "clean_text",
    "convert",
    "find_column",
    "infer_formats",
    "open_rows",
    "read_table",
    "value_key",
]
