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
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        mode = None
    if mode is not None and not stat.S_ISREG(mode):  # a pipe or a device cannot be replaced
        with open(path, "wb") as file:
            yield file
        return
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".paritree-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            if mode is not None:
                os.chmod(draft, stat.S_IMODE(mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except BaseException as error:
        with suppress(OSError):
            os.unlink(draft)
        if isinstance(error, OSError) and error.filename == draft:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise


def write_atomically(path: PathLike, content: str | bytes) -> None:
    """Replace `path` with `content`. Text is written as UTF-8, with its line ends as they are."""
    with open_atomically(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)
