"""The one way in for every file: bytes, then rows of text, then typed columns."""

from paritree.io.options import ReadOptions
from paritree.io.quantities import ColumnFormat
from paritree.io.rows import RowReader, open_rows
from paritree.io.sheet import Sheet, find_column
from paritree.io.tables import Table, read_table

__all__ = [
    "ColumnFormat",
    "ReadOptions",
    "RowReader",
    "Sheet",
    "Table",
    "find_column",
    "open_rows",
    "read_table",
]
