"""`paritree stream`: test, then train, on a file or a pipe of any length."""

import argparse
import math
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from paritree.cli.columns import base_of
from paritree.cli.console import DONE, INTERRUPTED, LiveLine, notice
from paritree.cli.flags import read_options
from paritree.cli.outputs import check_outputs
from paritree.cli.stream.flags import check_against, given_settings, role_flags
from paritree.cli.stream.input import Batch, Typist
from paritree.cli.stream.output import describe_progress, report
from paritree.cli.stream.state import Point, RunState, read_run
from paritree.data import describe_value
from paritree.io import RowReader, open_rows
from paritree.io.sheet import Row
from paritree.io.text import counted, shown
from paritree.stream.checkpoint import write_checkpoint
from paritree.stream.columns import BadRow
from paritree.stream.learner import Stream
from paritree.stream.scores import count_outcomes, outcome_cells
from paritree.stream.settings import StreamSettings

_SECONDS_BETWEEN_CHECKPOINTS = 1
_SECONDS_BETWEEN_LOG_LINES = 10


def run(args: argparse.Namespace) -> int:
    check_outputs({"--checkpoint": args.checkpoint, "--plot": args.plot}, args.data)
    if args.checkpoint and os.path.isfile(args.checkpoint) and os.path.getsize(args.checkpoint):
        stream, state = read_run(args.checkpoint)
        check_against(args, stream.settings, state.flags)
    else:
        stream, state = Stream(StreamSettings(**given_settings(args))), RunState()
    state.flags = role_flags(args)
    expected = [base_of(args.target), base_of(args.sensitive)]
    with open_rows(args.data, read_options(args), expected=expected) as rows, LiveLine() as live:
        course = _Course(args, rows, stream, state, live)
        status = course.follow()
    if course.rows_learnt:
        report(args, course.stream, state, course.outcomes)
    return status


class _Course:
    """One pass over the rows. The learner and the state agree between any two windows."""

    def __init__(
        self,
        args: argparse.Namespace,
        rows: RowReader,
        stream: Stream,
        state: RunState,
        live: LiveLine,
    ) -> None:
        self.args, self.rows, self.stream, self.state, self.live = args, rows, stream, state, live
        self.typist = Typist(args, rows, state.formats)
        self.outcomes = [
            n for group in stream.kernel.describe()[0][0].outcomes for n in group.scored
        ]
        self._notices_told = 0
        self._save_at = self._log_at = -math.inf

    @property
    def rows_learnt(self) -> int:
        return sum(self.outcomes)

    def follow(self) -> int:
        status = DONE
        self._resume()
        try:
            while taken := self.rows.take(self.args.window):
                with _interrupt_deferred():
                    self._step(taken)
        except KeyboardInterrupt:
            notice(f"Interrupted after {counted(self.rows_learnt, 'row')}.")
            status = INTERRUPTED
        finally:
            self._tell_notices()
        if self.typist.incomplete_rows:
            notice(
                f"Left out {counted(self.typist.incomplete_rows, 'row')} with no label or group."
            )
        if self.rows_learnt:
            self._save()
        elif status == DONE:
            raise ValueError(
                f"{self.rows.origin.name} has no rows to learn from.\nCheck the input."
            )
        return status

    def _resume(self) -> None:
        if not self.rows_learnt:
            return
        positive, known = self.args.positive, self.stream.classes.pos_label
        if positive is not None and self.typist.label(positive, [known]) != known:
            raise ValueError(
                f"{self.args.checkpoint} was made with --positive {describe_value(known)!r}.\n"
                "Give the same flags to resume it, or another --checkpoint to start afresh."
            )
        if self.state.position is None or self._is_pipe:
            notice(f"Adding these rows to the checkpoint's {self.rows_learnt:,}.")
            return
        notice(f"Resuming after {counted(self.state.position[0], 'row')}.")
        try:
            self.rows.resume(*self.state.position)
        except ValueError as error:
            raise ValueError(f"{error} To add a new file's rows, pipe it in as -.") from None

    @property
    def _is_pipe(self) -> bool:
        return self.args.data == "-" or self.rows.source.is_pipe

    def _step(self, taken: list[Row]) -> None:
        if not self.state.windows:
            self.typist.check_flags()
        batch = self.typist.type(taken, self.stream)
        self._tell_notices()
        if len(batch.sheet):
            self._learn(batch)
        self.state.position = None if self._is_pipe else [self.rows.count, self.rows.checksum]
        if self.rows_learnt and time.monotonic() >= self._save_at:
            self._save()

    def _learn(self, batch: Batch) -> None:
        is_first = not self.rows_learnt
        if is_first and self.args.positive is not None:
            positive = self.typist.label(self.args.positive, batch.labels.categories)
            self.stream = Stream(replace(self.stream.settings, pos_label=positive))
        if is_first and all(self.state.formats.get(n, n) is None for n in batch.sheet.columns):
            raise ValueError("No column is left to learn from.\nCheck --drop, or give --keep.")
        try:
            learnt = self.stream.learn(
                batch.frame, batch.labels, batch.groups, window=len(batch.sheet), sparse=True
            )
        except BadRow as error:
            raise ValueError(f"On {batch.sheet.place(error.row)}, {error.problem}") from None
        if is_first and self.args.positive is None:
            label = shown(describe_value(self.stream.classes.pos_label))
            notice(f"The favourable label is {label} (--positive names another).")
        own = count_outcomes(outcome_cells(learnt), max(2, len(self.stream.groups.names or ())))
        self.outcomes += [0] * (len(own) - len(self.outcomes))
        self.outcomes = [before + added for before, added in zip(self.outcomes, own, strict=True)]
        point = Point(self.outcomes, own, learnt.nodes[-1])
        self.state.add(point)
        if self.live.enabled:
            self.live.update(describe_progress(point))
        elif time.monotonic() >= self._log_at:
            self._log_at = time.monotonic() + _SECONDS_BETWEEN_LOG_LINES
            notice(describe_progress(point))

    def _save(self) -> None:
        if self.args.checkpoint is None:
            return
        started = time.monotonic()
        write_checkpoint(self.args.checkpoint, self.stream, self.state.to_json())
        # However large the tree, saving takes at most a tenth of the time.
        took = time.monotonic() - started
        self._save_at = started + max(_SECONDS_BETWEEN_CHECKPOINTS, 10 * took)

    def _tell_notices(self) -> None:
        for text in list(self.rows.origin.notices.values())[self._notices_told :]:
            notice(text)
            self._notices_told += 1


@contextmanager
def _interrupt_deferred() -> Iterator[None]:
    """Hold Ctrl-C back to the end of the block, so that no window is half learnt."""
    usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not usual or threading.current_thread() is not threading.main_thread():
        yield
        return
    heard: list[int] = []
    signal.signal(signal.SIGINT, lambda number, _: heard.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if heard:
        raise KeyboardInterrupt
