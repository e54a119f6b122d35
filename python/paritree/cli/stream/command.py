"""`paritree stream`: decide and learn the rows of a file or a pipe of any length."""

import errno
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from filelock import FileLock, Timeout

from paritree.cli.columns import base_of
from paritree.cli.console import LiveLine, notice
from paritree.cli.outputs import check_outputs
from paritree.cli.stream.course import Course
from paritree.cli.stream.flags import Command, check_against, given_settings, role_flags
from paritree.cli.stream.input import with_reading_of
from paritree.cli.stream.output import report
from paritree.cli.stream.state import RunState, read_run
from paritree.io import open_rows
from paritree.stream.checkpoint import is_checkpoint
from paritree.stream.learner import Stream
from paritree.stream.reading import Reading
from paritree.stream.settings import StreamSettings


def run(flags: Command) -> int:
    if flags.output == "-" and flags.json:
        raise ValueError("--output - and --json both take standard output.\nGive --output a file.")
    if flags.id == "prediction":
        raise ValueError("--id prediction is a column of the output.\nRename it in the file.")
    outputs = {"--checkpoint": flags.checkpoint, "--plot": flags.plot}
    check_outputs(outputs | {"--output": None if flags.output == "-" else flags.output}, flags.data)
    options, expected = flags.read_options, [flags.target, *flags.sensitive]
    if flags.id or flags.output:
        options, expected = replace(options, every_row=True), [flags.id or flags.sensitive[0]]
    with _alone_on(flags.checkpoint):
        stream, state = _start(flags)
        options = with_reading_of(stream, options)
        reading = Reading(tuple(options.missing), options.exact_text)
        stream.adopt(replace(stream.columns, reading=reading), stream.classes, stream.groups)
        with (
            open_rows(flags.data, options, expected=[*map(base_of, expected)]) as rows,
            LiveLine() as live,
        ):
            course = Course(flags, rows, stream, state, live)
            status = course.follow()
    if not course.has_begun:
        return status
    verdict = report(flags, course.stream, state)
    return status or verdict


@contextmanager
def _alone_on(checkpoint: str | None) -> Iterator[None]:
    """The system frees the lock when the process ends, however it ends."""
    if checkpoint is None:
        yield
        return
    if _has_content(checkpoint) and not is_checkpoint(checkpoint):
        read_run(checkpoint)  # refuses it, before a lock is left beside it
    folder, name = os.path.split(os.path.realpath(checkpoint))
    with ExitStack() as held:
        try:
            lock = FileLock(os.path.join(folder, f".{name}.lock"))
            held.enter_context(lock.acquire(blocking=False))
        except Timeout:
            raise ValueError(
                f"Another run is using the checkpoint {checkpoint}.\n"
                "Wait for it to end, or give another --checkpoint."
            ) from None
        except OSError as error:
            if error.errno not in (errno.ENOLCK, errno.EOPNOTSUPP):
                raise
            notice(f"The file system has no locks, so start no other run on {checkpoint}.")
        yield


def _has_content(path: str) -> bool:
    return os.path.isfile(path) and os.path.getsize(path) > 0


def _start(flags: Command) -> tuple[Stream, RunState]:
    if flags.checkpoint and _has_content(flags.checkpoint):
        stream, state = read_run(flags.checkpoint)
        if stream.settings.window is not None:
            raise ValueError(
                f"{flags.checkpoint} holds a FairWindowEnsemble, and this trains one tree.\n"
                "Open it with paritree.load, or give another --checkpoint."
            )
        check_against(flags, stream.settings, state.flags)
    else:
        given = given_settings(flags)
        given["split_on_sensitive"] = bool(flags.split_on_sensitive)
        stream, state = Stream(StreamSettings(**given)), RunState()
    state.flags = role_flags(flags)
    return stream, state
