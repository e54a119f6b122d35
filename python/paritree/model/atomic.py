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
    real = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(real), f".paritree-{os.urandom(6).hex()}.tmp")
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device
            with open(path, "wb") as file:
                yield file
            return
        with open(draft, "xb") as file:
            with suppress(FileNotFoundError):
                os.chmod(draft, stat.S_IMODE(os.stat(path).st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, real)
    except OSError as error:
        # A failed write, as on a full disk, names no file, and the draft's name means nothing.
        if error.errno is None or error.filename not in (None, draft):
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with suppress(OSError):
            os.unlink(draft)


def write_atomically(path: PathLike, content: str | bytes) -> None:
    """Replace `path` with `content`. Text is written as UTF-8, with its line ends as they are."""
    with open_atomically(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)
