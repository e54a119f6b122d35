"""From a path to bytes, and from bytes to lines of text."""

import bz2
import codecs
import gzip
import hashlib
import io
import lzma
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, BinaryIO, cast

from paritree import limits

STANDARD_INPUT = "-"
DAMAGE = (EOFError, zlib.error, lzma.LZMAError, OSError)

_HEAD_BYTES = 4096
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class _Hashing(io.RawIOBase):
    """Hashes bytes as they pass, since a pipe cannot be read a second time."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self.digest = hashlib.sha256()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read1(len(buffer))
        self.digest.update(data)
        buffer[: len(data)] = data
        return len(data)


class Source:
    """An open file or standard input, decompressed, with its first bytes in `head`."""

    def __init__(self, path: str, stack: ExitStack) -> None:
        self.path = path
        self.name = "standard input" if path == STANDARD_INPUT else path
        raw = sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(open(path, "rb"))  # noqa: SIM115
        self.is_pipe = not raw.seekable()
        self._hashing = _Hashing(raw)
        stored = io.BufferedReader(self._hashing, 1 << 16)
        unpacked = _decompressed(stored)
        self.is_plain_file = unpacked is stored and not self.is_pipe and path != "-"
        try:
            self.head: bytes = unpacked.peek(_HEAD_BYTES)[:_HEAD_BYTES]
        except DAMAGE as error:
            raise self.damaged(error) from None
        self.stream = cast(BinaryIO, unpacked)

    def damaged(self, error: BaseException) -> ValueError:
        reason = str(error).partition("\n")[0]
        return ValueError(
            f"{self.name} is damaged or cut short ({reason}).\nCopy or export it again."
        )

    def read(self) -> bytes:
        try:
            return self.stream.read()
        except DAMAGE as error:
            raise self.damaged(error) from None

    def sha256(self) -> str:
        """The hash of the file as stored. Reads whatever is left of it."""
        while self._hashing.readinto(bytearray(1 << 16)):
            pass
        return self._hashing.digest.hexdigest()


def _decompressed(stream: Any) -> Any:
    magic = stream.peek(10)
    if magic.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=stream)
    if magic.startswith(b"BZh") and magic[4:10] == b"1AY&SY":
        return bz2.BZ2File(stream)
    if magic.startswith(b"\xfd7zXZ\0"):
        return lzma.LZMAFile(stream)
    return stream


def _wide_encoding(head: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if head.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero half of every digit and separator.
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 8 and min(even, odd) <= max(even, odd) / 10:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _is_binary(head: bytes) -> bool:
    controls = sum(0 < byte < 32 and byte not in b"\t\n\r\x0c\x1b\x1f" for byte in head)
    return controls > max(4, len(head) / 25)


def lines_of(source: Source, encoding: str | None, notices: list[str]) -> Iterator[str]:
    """Each line with its line end, of whichever kind."""
    encoding = encoding or _wide_encoding(source.head)
    if encoding is None and _is_binary(source.head):
        raise ValueError(
            f"{source.name} is not a table that paritree reads.\n"
            "Save it as CSV, TSV, Parquet, Excel, JSON Lines or ARFF."
        )
    try:
        # Latin-1 keeps the bytes as they are, to be decoded line by line.
        text = io.TextIOWrapper(source.stream, encoding or "latin-1", newline="")
    except LookupError:
        raise ValueError(
            f"There is no text encoding called {encoding!r}.\n"
            "Give --encoding a name such as utf-8, cp1252 or shift_jis."
        ) from None
    number = 0
    told = False
    try:
        while line := text.readline(limits.MAX_LINE_LENGTH + 1):
            number += 1
            if len(line) > limits.MAX_LINE_LENGTH:
                raise ValueError(
                    f"Line {number} of {source.name} is longer than the limit of "
                    f"{limits.MAX_LINE_LENGTH:,} characters.\n"
                    "Check that the file is a table with one row on each line."
                )
            if not line.isascii():
                if encoding is None:
                    stored = line.encode("latin-1")
                    try:
                        line = stored.decode()
                    except UnicodeDecodeError:
                        line = _from_windows_1252(stored)
                        if not told:
                            told = True
                            notices.append(
                                f"Read the text as cp1252, since line {number} is not UTF-8 "
                                "(--encoding names another)."
                            )
                line = line.removeprefix("\ufeff")
            yield line
    except UnicodeError:
        raise ValueError(
            f"{source.name} is not {encoding} text, from line {number + 1} or soon after.\n"
            "Name its encoding with --encoding."
        ) from None
    except DAMAGE as error:
        raise source.damaged(error) from None


# Windows maps the five bytes that cp1252 leaves out to themselves; Python refuses them.
_WINDOWS_1252 = {
    byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(0x80, 0xA0)
}


def _from_windows_1252(stored: bytes) -> str:
    return stored.decode("latin-1").translate(_WINDOWS_1252)
