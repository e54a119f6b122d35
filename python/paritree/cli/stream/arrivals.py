"""Rows in windows as they arrive, until the input ends or a signal asks the run to."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from paritree.io import RowReader
from paritree.io.sheet import Row

_QUIET = 0.25  # seconds without a row after which a partial window is taken
_QUIET_WHEN_ANSWERING = 0.005
_LONGEST_WAIT = 1  # seconds, for a window that a trickle of rows is filling
# After a signal a writer may go on for ever. No pipe and its buffers hold more than this.
_DRAIN_SECONDS, _DRAIN_ROWS, _DRAIN_CHARACTERS = 2, 8192, 2**22


@contextmanager
def signals_noted() -> Iterator[list[int]]:
    """Ctrl-C, SIGTERM and SIGHUP are only added to a list, so that no window is half learnt."""
    heard: list[int] = []
    before = {}
    if threading.current_thread() is threading.main_thread():
        for number in signal.Signals:
            stops = number.name in ("SIGINT", "SIGTERM", "SIGHUP")
            if stops and signal.getsignal(number) not in (signal.SIG_IGN, None):
                before[number] = signal.signal(number, lambda number, _: heard.append(number))
    try:
        yield heard
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def windows(
    rows: RowReader, size: int, heard: list[int], *, answering: bool
) -> Iterator[list[Row]]:
    """A quiet pipe gives partial windows, and then empty ones, so that the caller can keep time."""
    while not rows.ended and not heard:
        # The first rows settle the columns' types, so they are not hurried.
        yield _window(rows, size, _QUIET_WHEN_ANSWERING if answering and rows.count else _QUIET)
    if rows.source.is_pipe:
        yield from _drain(rows, size, heard)


def _window(rows: RowReader, size: int, quiet: float) -> list[Row]:
    taken = rows.take(size, quiet)
    deadline = time.monotonic() + _LONGEST_WAIT
    while rows.source.is_pipe and 0 < len(taken) < size and time.monotonic() < deadline:
        try:
            more = rows.take(size - len(taken), quiet)
        except ValueError:
            break  # the next call raises it again, once the rows before it are learnt
        if not more:
            break
        taken += more
    return taken


def _drain(rows: RowReader, size: int, heard: list[int]) -> Iterator[list[Row]]:
    """What was sent before the signal cannot be read again. A second Ctrl-C gives it up."""
    deadline, first, characters = time.monotonic() + _DRAIN_SECONDS, rows.count, 0
    while heard.count(signal.SIGINT) < 2 and (taken := rows.take(size, _QUIET)):
        yield taken
        if rows.count > first + _DRAIN_ROWS:
            characters += sum(len(cells) + sum(map(len, cells)) for _, cells in taken)
        if characters > _DRAIN_CHARACTERS or (len(taken) < size and time.monotonic() > deadline):
            return
