"""From a path to bytes, and from bytes to blocks of text."""

import bz2
import codecs
import gzip
import hashlib
import io
import lzma
import os
import re
import select
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from typing import Any

import webencodings
from xopen import xopen

from paritree import limits
from paritree.io.options import Origin, ReadOptions
from paritree.io.text import listed, shown

_FIRST_BLOCK, _BLOCK = 2**16, 2**22  # bytes
_ZSTD = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")  # or a frame to be skipped


def _without_marks(text: str) -> str:
    text = text.replace("\ufeff", "")
    return text.replace("\0", "") if "\0" in text else text  # looking is far quicker than counting


def lines_of(block: str) -> list[str]:
    return list(io.StringIO(block, newline=""))


class _Hashing(io.RawIOBase):
    """Hashes bytes as they pass, since a pipe cannot be read a second time."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self.digest = hashlib.sha256()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while (size := self._stream.readinto(buffer)) is None:  # a pause on a non-blocking pipe
            select.select([self._stream], [], [])
        self.digest.update(memoryview(buffer)[:size])
        return int(size)


class _EveryStream(io.RawIOBase):
    """A bzip2 or xz file. Python's readers take a damaged or padded later stream for the end."""

    def __init__(self, file: io.BufferedReader, start: Callable[[], Any]) -> None:
        self._file, self._start, self._stream = file, start, start()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = b""
        while not data:
            packed = self._stream.unused_data
            if self._stream.eof:
                while not (packed := packed.lstrip(b"\0")):
                    if not (packed := self._file.read1()):
                        return 0
                self._stream = self._start()
            elif self._stream.needs_input and not (packed := self._file.read1()):
                raise EOFError("it ends inside a stream")
            data = self._stream.decompress(packed, len(buffer))
        buffer[: len(data)] = data
        return len(data)


def _unpacked(file: io.BufferedReader, live: bool) -> Any:
    head = file.peek(6)
    if head.startswith((b"BZh", b"\xfd7zXZ\0")):
        start = bz2.BZ2Decompressor if head.startswith(b"B") else lzma.LZMADecompressor
        return io.BufferedReader(_EveryStream(file, start))
    if live and head.startswith(b"\x1f\x8b"):  # the faster readers wait until their buffer is full
        at_hand: Any = SimpleNamespace(read=file.read1)
        return gzip.GzipFile(fileobj=at_hand, mode="rb")
    return xopen(file, "rb", threads=0, format="zst" if _ZSTD.match(head) else None)


class Source:
    """A file or standard input, unpacked. A `live` one is read in small blocks, as they come."""

    stream: Any

    def __init__(
        self, path: str, options: ReadOptions, expected: Sequence[str], live: bool, stack: ExitStack
    ) -> None:
        self.options, self.expected, self.live, self._stack = options, expected, live, stack
        self.origin = Origin(name="standard input" if path == "-" else path)
        # Unbuffered, so that a thread that waits on a pipe holds no lock when the process ends.
        file = sys.stdin.fileno() if path == "-" else path
        raw = stack.enter_context(open(file, "rb", buffering=0, closefd=path != "-"))  # noqa: SIM115
        self.is_pipe = not raw.seekable()
        self._stored = _Hashing(raw)
        with self.guarded():
            self.stream = _unpacked(io.BufferedReader(self._stored, _FIRST_BLOCK), live)
            self.head: bytes = self.stream.peek(16)
        if self.head.startswith(b"PK\3\4"):
            self._unzip()

    def open_seekable(self) -> Any:
        """All that is left of the bytes, in a temporary file if they are many."""
        copy = self._stack.enter_context(tempfile.SpooledTemporaryFile(_BLOCK))  # noqa: SIM115
        shutil.copyfileobj(self.stream, copy)
        copy.seek(0)
        return copy

    def _unzip(self) -> None:
        with self.guarded():
            archive = zipfile.ZipFile(content := self.open_seekable())
            names = [n for n in archive.namelist() if os.path.basename(n)[:1] not in ("", ".")]
            if {"[Content_Types].xml", "mimetype"} & set(names):  # a workbook
                self.stream = content
                content.seek(0)
                return
            if chosen := [name for name in names if len(names) == 1 or name == self.options.sheet]:
                self.stream = archive.open(chosen[0])
                self.head = self.stream.peek(16)
                return
        raise ValueError(
            f"The archive {self.origin.name} holds {listed(map(shown, names)) or 'nothing'}.\n"
            "Name the table with --sheet."
        )

    @contextmanager
    def guarded(self, kind: type[BaseException] = Exception) -> Iterator[None]:
        """Report a library's errors as damage to the file."""
        try:
            yield
        except (KeyboardInterrupt, MemoryError):
            raise
        except kind as error:
            reason = str(error).partition("\n")[0][:100]
            raise ValueError(
                f"{self.origin.name} is damaged or cut short ({reason}).\n"
                "Copy or export it again, without a password."
            ) from None

    def sha256(self) -> str:
        """The hash of the file as stored. Reads whatever is left of it."""
        while self._stored.read(_FIRST_BLOCK):
            pass
        return self._stored.digest.hexdigest()

    def blocks(self) -> Iterator[str]:
        """The text, cut after line ends of any kind."""
        rest, is_first = "", True
        for text in self._texts():
            text = rest + text
            end = text.rfind("\n") + 1 or text.rfind("\r", 0, -1) + 1
            first = text.find("\n") + 1
            if (first or len(text) - end) > limits.MAX_LINE_LENGTH:
                raise ValueError(
                    f"The line that starts with {shown(text)} is longer than the limit of "
                    f"{limits.MAX_LINE_LENGTH:,} characters.\nCheck that each row has its own line."
                )
            if is_first and "\0" in text[: first + 1 if first else None]:  # no header has one
                raise self._not_text()
            if end:
                yield _without_marks(text[:end])
            rest, is_first = text[end:], is_first and not end
        if rest := _without_marks(rest):
            yield rest

    def _texts(self) -> Iterator[str]:
        """In the named encoding; else in UTF-8, or in UTF-16 after its byte-order mark."""
        try:
            if name := self.options.encoding:
                yield from codecs.iterdecode(self._chunks(), name)
            else:
                yield from webencodings.iter_decode(self._chunks(), "utf-8", "strict")[0]
        except (UnicodeError, LookupError):
            raise self._not_text() from None

    def _chunks(self) -> Iterator[bytes]:
        read, size = self.stream.read1 if self.live else self.stream.read, _FIRST_BLOCK
        with self.guarded():
            while data := read(size):
                yield data
                size = _FIRST_BLOCK if self.live else _BLOCK

    def _not_text(self) -> ValueError:
        return ValueError(
            f"{self.origin.name} is not a table in {self.options.encoding or 'UTF-8'}.\n"
            "Save all of it as UTF-8, or if it has one other encoding name that with --encoding: "
            "cp1252 for Western Windows, cp1251, shift_jis, utf-16-le and so on."
        )
