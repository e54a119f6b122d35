"""Any supported file as numbered rows of text, in constant memory where the format allows."""

import os
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, islice

from paritree.io.arff import read_arff
from paritree.io.delimited import read_delimited
from paritree.io.excel import read_workbook
from paritree.io.json_lines import COMMENTS, read_json
from paritree.io.layout import PIPE_SAMPLE_ROWS, SAMPLE_ROWS
from paritree.io.options import ReadOptions
from paritree.io.parquet import read_parquet
from paritree.io.records import Records, Row
from paritree.io.source import Source, lines_of

_LONGEST_PREAMBLE = 10_000


class RowReader:
    """A file's data rows, with a count and a checksum of those taken so far."""

    def __init__(self, source: Source, records: Records, notices: list[str]) -> None:
        self.source = source
        self.names = records.names
        self.origin = records.origin
        self.notices = notices
        self.count = 0
        self.checksum = 0
        self._rows = records.rows
        self._error: ValueError | None = None

    def __iter__(self) -> Iterator[Row]:
        """The rows that are left, without the count and the checksum."""
        return self._rows

    def take(self, most: int) -> list[Row]:
        """The next rows; none at the end. A bad row is raised once those before it are taken."""
        rows: list[Row] = []
        if self._error is None:
            try:
                rows.extend(islice(self._rows, most))
            except ValueError as error:
                self._error = error
        if self._error is not None and not rows:
            raise self._error
        # Trailing gaps are left out, since a later JSON key may lengthen the rows before it.
        text = "".join(["\0".join(cells).rstrip("\0") + "\n" for _, cells in rows])
        self.checksum = zlib.crc32(text.encode(errors="replace"), self.checksum)
        self.count += len(rows)
        return rows

    def resume(self, count: int, checksum: int) -> None:
        """Pass over the rows that an earlier run took, and check that they are the same."""
        while self.count < count and self.take(min(count - self.count, 1024)):
            pass
        if (self.count, self.checksum) != (count, checksum):
            raise ValueError(
                f"The first {count:,} rows of {self.source.name} are not those that the "
                "checkpoint was made from.\nGive the same file, or another checkpoint."
            )


@contextmanager
def open_rows(
    path: str | os.PathLike[str],
    options: ReadOptions | None = None,
    *,
    expected: Sequence[str] = (),
) -> Iterator[RowReader]:
    """Open a file, or standard input for `-`. `expected` names help to find the header.

    The format is told from the content, so a wrong extension does no harm.
    """
    options = options or ReadOptions()
    notices: list[str] = []
    with ExitStack() as stack:
        source = Source(os.fspath(path), stack)
        if source.head.startswith(b"PAR1\x15"):
            records = read_parquet(source, options, notices, stack)
        elif source.head.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
            records = read_workbook(source, options, expected, notices)
        else:
            records = _read_text(source, options, expected, notices)
        if not records.names:
            raise ValueError(
                f"{source.name} is empty.\nGive a table with a header and at least one row."
            )
        yield RowReader(source, records, notices)


def _read_text(
    source: Source, options: ReadOptions, expected: Sequence[str], notices: list[str]
) -> Records:
    lines = lines_of(source, options.encoding, notices)
    head: list[str] = []
    first = ""
    for line in islice(lines, _LONGEST_PREAMBLE):
        head.append(line)
        first = line.strip()
        if first and not first.startswith(("%", *COMMENTS)):
            break
    lines = chain(head, lines)
    sample_rows = PIPE_SAMPLE_ROWS if source.is_pipe else SAMPLE_ROWS
    if options.separator is None:
        if first[:9].lower() == "@relation":
            return read_arff(lines, options, notices)
        if re.match(r'\{\s*("|\}?$)|\[\s*(\{|\]?$)', first):
            return read_json(lines, notices, sample_rows, array=first.startswith("["))
    return read_delimited(lines, options, expected, notices, sample_rows)
