"""Parquet, through DuckDB."""

import glob
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from paritree.io.header import column_names
from paritree.io.options import ReadOptions
from paritree.io.records import Origin, Records, Row
from paritree.io.source import Source

_BLOCK_ROWS = 2048
_OFFLINE: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}


def read_parquet(
    source: Source, options: ReadOptions, notices: list[str], stack: ExitStack
) -> Records:
    import duckdb

    path = source.path
    if not source.is_plain_file:  # Parquet is read from its end
        path = os.path.join(stack.enter_context(tempfile.TemporaryDirectory()), "table")
        with open(path, "wb") as copy:
            copy.write(source.read())
    connection = stack.enter_context(duckdb.connect(config=_OFFLINE))
    failures = (duckdb.Error, UnicodeError)
    table = "read_parquet(?, hive_partitioning = false)"
    pattern = [glob.escape(os.path.abspath(path))]
    try:
        connection.execute("SET enable_progress_bar = false")
        columns = connection.execute(f"DESCRIBE FROM {table}", pattern).fetchall()
        names = column_names([name for name, *_ in columns], options, notices)
        texts = ", ".join(_as_text(at, column[1]) for at, column in enumerate(columns, start=1))
        cursor = connection.execute(f"SELECT {texts} FROM {table}", pattern)
    except failures as error:
        raise source.damaged(error) from None

    def rows() -> Iterator[Row]:
        number = 1
        try:
            while block := cursor.fetchmany(_BLOCK_ROWS):
                yield from enumerate(map(list, block), start=number)
                number += len(block)
        except failures as error:
            raise source.damaged(error) from None

    return Records(names, rows(), Origin(unit="row"))


def _as_text(position: int, kind: str) -> str:
    """SQL for a column's exact text. Its position stands in for a name that would need quoting."""
    if kind in ("FLOAT", "DOUBLE") or (kind.startswith("DECIMAL") and kind.endswith(")")):
        # The extra zero keeps 1.234 from passing for a number with a thousands separator.
        text = rf"regexp_replace(#{position}::DOUBLE::VARCHAR, '\.\d{{3}}$', '\00')"
    else:
        text = f"#{position}::VARCHAR"
    return f"coalesce({text}, '')"
