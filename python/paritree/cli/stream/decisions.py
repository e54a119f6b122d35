"""The CSV of decisions that `--output` names. Each is flushed as soon as its window is done."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import BinaryIO

from paritree.cli.console import printable
from paritree.data import describe_value
from paritree.io.escaping import csv_cell
from paritree.stream.targets import Classes


class DecisionFile:
    """`written` is the path and the size that a checkpoint's run left, if this is a resumed one.

    That file is added to. With `rewind`, what it gained after the checkpoint is first cut off,
    since those rows are about to be decided again.
    """

    def __init__(
        self,
        path: str,
        id: str | None,
        written: tuple[str, int] | None,
        *,
        rewind: bool,
        no_escape: bool,
    ) -> None:
        self._path, self._id, self._rewind, self._no_escape = path, id, rewind, no_escape
        self.written = written if written and written[0] == os.path.abspath(path) else None
        self._file: BinaryIO | None = None

    def write(self, decisions: Iterable[tuple[str, int]], classes: Classes) -> None:
        """Takes each row's id and its decision."""
        rejection, selection = classes.by_live_decision
        granted = describe_value(selection)
        refused = f"not {granted}" if rejection is None else describe_value(rejection)
        words = [self._cell(refused), self._cell(granted)]
        text = "".join(
            f"{self._cell(id)},{words[decision]}\n" if self._id else f"{words[decision]}\n"
            for id, decision in decisions
        )
        try:
            file = self._file or self._open()
            file.write((printable(text) if file.isatty() else text).encode(errors="replace"))
            file.flush()
        except OSError as error:
            error.filename = "standard output" if self._path == "-" else self._path
            raise
        if self._path != "-" and os.path.isfile(self._path):
            self.written = os.path.abspath(self._path), file.tell()

    def close(self) -> None:
        if self._file is not None and self._path != "-":
            with suppress(OSError):  # what is left to flush has failed before
                self._file.close()

    def _open(self) -> BinaryIO:
        """Only once there is something to write, so that a refused run harms no file."""
        size = os.path.getsize(self._path) if self.written and os.path.isfile(self._path) else 0
        if self.written and self._rewind and size > self.written[1]:
            os.truncate(self._path, self.written[1])
        if self._path == "-":
            self._file = sys.stdout.buffer
        else:
            self._file = open(self._path, "ab") if size else open(self._path, "wb")  # noqa: SIM115
        if not size:
            first = f"{self._cell(self._id)}," if self._id else ""
            self._file.write(f"{first}prediction\n".encode())
        return self._file

    def _cell(self, text: str) -> str:
        return csv_cell(text, no_escape=self._no_escape)
