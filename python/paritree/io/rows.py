"""Any supported file as numbered rows of text, in constant memory where the format allows."""

import os
import queue
import re
import threading
import time
import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, islice

from paritree.data.spelling import name_key
from paritree.io.formats.arff import read_arff
from paritree.io.formats.excel import read_workbook
from paritree.io.formats.json_lines import COMMENTS, read_json
from paritree.io.formats.layout import SAMPLE_ROWS
from paritree.io.options import ReadOptions
from paritree.io.sheet import Row, Sheet
from paritree.io.source import Source, lines_of

_FOREIGN = {".dta": "Stata", ".sav": "SPSS", ".sas7bdat": "SAS", ".xpt": "SAS", ".rds": "R"}
_LONGEST_PREAMBLE = 10_000
_MOMENT = 0.05  # seconds for rows that are already in a pipe to be parsed


class RowReader:
    """A file's data rows, with a count and a checksum of those taken so far."""

    def __init__(self, source: Source, items: Iterator[Row | Sheet]) -> None:
        self.source, self.origin, self.names = source, source.origin, source.origin.names
        self.items = items  # single rows, and blocks of them
        self.count = self.checksum = 0
        self.ended = False
        self._rows = self._until_error()
        self._arrived: queue.Queue[Row | Exception | None] | None = None
        self._last: Row | Exception | None = (0, [])

    def _until_error(self) -> Iterator[Row | Exception | None]:
        try:
            for item in self.items:
                yield from item.rows() if isinstance(item, Sheet) else [item]
            yield None
        except Exception as error:
            yield error

    def take(self, most: int, wait: float | None = None) -> list[Row]:
        """The next rows, or those that a pipe brings in `wait` seconds; with 0, those it holds.

        A bad row is raised once those before it are taken.
        """
        if self.source.is_pipe and wait is not None and self._arrived is None:
            self._arrived = queue.Queue(4096)
            listen = map(self._arrived.put, self._rows)
            threading.Thread(target=deque, args=[listen, 0], daemon=True).start()
        rows: list[Row] = []
        deadline = time.monotonic() + (wait or 0)
        with suppress(queue.Empty):
            while len(rows) < most and isinstance(self._last, tuple):
                left = wait and max(deadline - time.monotonic(), 0) if wait != 0 else _MOMENT
                self._last = self._arrived.get(timeout=left) if self._arrived else next(self._rows)
                if isinstance(self._last, tuple):
                    rows.append(self._last)
        if isinstance(self._last, Exception) and not rows:
            raise self._last
        self.ended = self._last is None
        # Trailing gaps are left out, since a later JSON key may lengthen the rows before it.
        text = "".join(["\0".join(cells).rstrip("\0") + "\n" for _, cells in rows])
        self.checksum = zlib.crc32(
            text.replace("NA\u200b", "NA").encode(errors="replace"), self.checksum
        )
        self.count += len(rows)
        return rows

    def resume(self, count: int, checksum: int) -> None:
        """Pass over the rows that an earlier run took, and check that they are the same."""
        while self.count < count and self.take(min(count - self.count, 1024)):
            pass
        if (self.count, self.checksum) != (count, checksum):
            raise ValueError(
                f"The first {count:,} rows of {self.origin.name} are not those that the "
                "checkpoint was made from.\nGive the same file, or another checkpoint."
            )


@contextmanager
def open_rows(
    path: str | os.PathLike[str],
    options: ReadOptions | None = None,
    *,
    expected: Sequence[str] = (),
    live: bool = True,
) -> Iterator[RowReader]:
    """Open a file, or standard input for `-`. `expected` names help to find the header."""
    with ExitStack() as stack:
        source = Source(os.fspath(path), options or ReadOptions(), expected, live, stack)
        items = _read(source)
        first = [] if source.origin.names else list(islice(items, 1))
        if not source.origin.names:
            raise ValueError(
                f"{source.origin.name} is empty.\nGive a table with a header and at least one row."
            )
        yield RowReader(source, chain(first, items))


def _read(source: Source) -> Iterator[Row | Sheet]:
    """The format is told from the content, so a wrong extension does no harm."""
    if source.head.startswith((b"PAR1\x15", b"ARROW1\0", b"\xff\xff\xff\xff")):
        from paritree.io.formats.arrow import read_arrow

        return read_arrow(source)
    if source.head.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        return read_workbook(source)
    if program := _FOREIGN.get(os.path.splitext(source.origin.name)[1].lower()):
        raise ValueError(f"paritree does not read {program} files.\nExport it as CSV or Parquet.")
    blocks = source.blocks()
    head: list[str] = []
    first, is_json = "", False
    for block in blocks:
        head += lines_of(block)
        content = (t for t in map(str.strip, head) if t and not t.startswith(("%", *COMMENTS)))
        first = next(content, "") if source.options.separator is None else ","
        is_json = bool(re.match(r'\{\s*("|\}?$)|\[\s*(\{|\]?$)', first))
        rows = len(head) - (source.options.skip_rows or 0)
        if is_json or rows >= (SAMPLE_ROWS if first else _LONGEST_PREAMBLE):
            break
        if source.live and source.is_pipe and rows > 0 and first and _has_a_row(source, head):
            break
    blocks = blocks if source.live or source.is_pipe else _ahead(blocks)
    lines = chain(head, chain.from_iterable(map(lines_of, blocks)))
    if first[:9].lower() == "@relation":
        return read_arff(source, lines)
    if is_json:
        return read_json(source, lines, array=first.startswith("["))
    from paritree.io.formats.delimited import read_delimited  # Arrow is slow to import

    return read_delimited(source, head, blocks)


def _ahead(blocks: Iterator[str]) -> Iterator[str]:
    """Each block is unpacked, hashed and decoded while the one before it is parsed."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, blocks, None)
        while (block := coming.result()) is not None:
            coming = pool.submit(next, blocks, None)
            yield block


def _has_a_row(source: Source, lines: list[str]) -> bool:
    """A live pipe's client may wait for the answer to its first row before it sends another."""
    keys = [name_key(name) for name in source.expected]
    named = (all(key in name_key(line) for key in keys) for line in lines[:-1])
    return source.options.no_header or len(lines) > 16 or any(named)
