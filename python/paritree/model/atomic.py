"""Writing a file so that a reader, or a crash, sees the old one or the new one and never a part."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

PathLike = str | os.PathLike[str]


@contextmanager
def open_atomically(path: PathLike) -> Iterator[BinaryIO]:
    """A binary file that replaces `path` if the block ends without an error."""
    draft = os.path.join(
        os.path.dirname(os.path.realpath(path)), f".paritree-{os.urandom(6).hex()}.tmp"
    )
    try:
        yield from _replacing(path, draft)
    except OSError as error:
        # A failed write, as on a full disk, names no file, and the draft's name means nothing.
        if error.errno is None or error.filename not in (None, draft):
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def _replacing(path: PathLike, draft: str) -> Iterator[BinaryIO]:
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        mode = None
    if mode is not None and not stat.S_ISREG(mode):  # a pipe or a device cannot be replaced
        with open(path, "wb") as file:
            yield file
        return
    try:
        with open(draft, "xb") as file:
            if mode is not None:
                os.chmod(draft, stat.S_IMODE(mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, os.path.realpath(path))
    except BaseException:
        with suppress(OSError):
            os.unlink(draft)
        raise


def write_atomically(path: PathLike, content: str | bytes) -> None:
    """Replace `path` with `content`. Text is written as UTF-8, with its line ends as they are."""
    with open_atomically(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)
