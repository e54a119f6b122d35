"""From a path to bytes, and from bytes to blocks of text."""

import codecs
import hashlib
import io
import os
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from charset_normalizer import from_bytes
from charset_normalizer.utils import iana_name
from xopen import xopen

from paritree import limits
from paritree.io.options import Origin, ReadOptions
from paritree.io.text import listed, shown

_FIRST_BLOCK, _SHORT_FILE_BLOCK, _BLOCK = 2**16, 2**19, 2**22  # bytes
LARGE = 2**19  # characters; a block of fewer may hold a title or a footer
_LONG_FILE = 2**23  # bytes; a shorter one does not repay the 60 MB that importing Arrow takes


class _Hashing(io.RawIOBase):
    """Hashes bytes as they pass, since a pipe cannot be read a second time."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self.digest = hashlib.sha256()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = self._stream.readinto(buffer)
        self.digest.update(memoryview(buffer)[:size])
        return size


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
        self.is_long = os.fstat(raw.fileno()).st_size > _LONG_FILE
        self._stored = _Hashing(raw)
        with self.guarded():
            self.stream = xopen(io.BufferedReader(self._stored, _FIRST_BLOCK), "rb", threads=0)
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
        self.origin.encoding = self.options.encoding or ""
        encoding, decoder, rest, size = self.options.encoding, None, "", _FIRST_BLOCK
        read = self.stream.read1 if self.live else self.stream.read
        unpacked = 0  # the stored size says too little of a pipe or a compressed file
        while True:
            with self.guarded():
                data = read(size)
                while not decoder and data[-1:] > b"\x7f" and len(data) < 2 * size:
                    data += (more := read(2))  # to the end of a character
                    if not more:
                        break
            unpacked += len(data)
            self.is_long |= unpacked > _LONG_FILE
            try:
                # Text that begins as plain ASCII shows its encoding at its first other letter.
                if not decoder and (encoding or not data.isascii() or b"\0" in data[:4]):
                    decoder = codecs.getincrementaldecoder(encoding or self._encoding_of(data))()
                text = rest + (decoder.decode(data, not data) if decoder else data.decode())
            except (ValueError, LookupError, TypeError):
                raise ValueError(
                    f"{self.origin.name} is not a table in {encoding or 'one known encoding'}.\n"
                    "Name its encoding with --encoding, such as cp1251 or shift_jis, or save it "
                    "as CSV, Parquet, Excel, JSON Lines or ARFF."
                ) from None
            # The last lines of a large block wait for the next, since they may be a footer.
            cut = len(text) - (LARGE // 2 if len(text) > LARGE else 0)
            end = text.rfind("\n", 0, cut) + 1 or text.rfind("\r", 0, cut - 1) + 1
            if (text.find("\n") + 1 or len(text) - end) > limits.MAX_LINE_LENGTH:
                raise ValueError(
                    f"The line that starts with {shown(text)} is longer than the limit of "
                    f"{limits.MAX_LINE_LENGTH:,} characters.\nCheck that each row has its own line."
                )
            if block := (text[:end] if data else text):
                yield block.replace("\ufeff", "").replace("\0", "")
            if not data:
                return
            rest = text[end:]
            if not self.live:
                size = _BLOCK if self.is_long else _SHORT_FILE_BLOCK

    def _encoding_of(self, data: bytes) -> str:
        trained = iana_name(self.options.training.encoding or "cp1252", strict=False)
        names = ["utf_8", "utf_16", "utf_32", trained, "cp1252", "utf_16_le", "utf_16_be"]
        # A table is not prose, so the matches are not ranked by how much they look like it.
        matches = from_bytes(data, cp_isolation=names, threshold=99, preemptive_behaviour=False)
        fits = {name: str(m)[:999] for m in matches for name in m.could_be_from_charset}
        usable = [n for n in names if n in fits and 8 * fits[n].count("\0") <= len(fits[n])]
        found = max(usable, key=lambda name: "\n" in fits[name], default="")
        if found and not found.startswith("utf"):
            self.origin.encoding = found
            self.origin.tell(
                f"Read all the text as {found}, since some is not UTF-8 (--encoding names "
                "another). If the file mixes the two, its UTF-8 letters are garbled."
            )
        return found
