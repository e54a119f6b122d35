"""Telling a stream's checkpoint from a fitted model, for the commands that take either."""

from typing import TYPE_CHECKING

from paritree.stream.checkpoint import is_checkpoint

if TYPE_CHECKING:
    from paritree.cli.stream.saved import SavedStream


def open_checkpoint(path: str) -> "SavedStream | None":
    if not is_checkpoint(path):
        return None
    # Only now, so that a command on a fitted model starts no slower.
    from paritree.cli.stream.saved import SavedStream

    return SavedStream(path)
