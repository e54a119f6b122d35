"""One pass of `paritree stream` over its rows."""

import math
import time
from contextlib import suppress
from itertools import compress

from paritree.cli.console import DONE, LiveLine, notice
from paritree.cli.stream.arrivals import signals_noted, windows
from paritree.cli.stream.decisions import DecisionFile
from paritree.cli.stream.flags import Command
from paritree.cli.stream.input import Batch, Typist
from paritree.cli.stream.output import describe_progress
from paritree.cli.stream.state import Point, RunState
from paritree.cli.stream.waiting import Plan, RepeatedId, Step
from paritree.cli.stream.window import take_rows
from paritree.data import describe_value
from paritree.io import RowReader
from paritree.io.sheet import Row
from paritree.io.text import counted, shown
from paritree.stream.checkpoint import write_checkpoint
from paritree.stream.learner import Stream
from paritree.stream.scores import Counts
from paritree.stream.targets import UnknownFavourable

_SECONDS_BETWEEN_CHECKPOINTS = 1
_SECONDS_BETWEEN_LOG_LINES = 10


class Course:
    """The learner, the state and the file of decisions agree between any two windows."""

    def __init__(
        self,
        flags: Command,
        rows: RowReader,
        stream: Stream,
        state: RunState,
        live: LiveLine,
    ) -> None:
        self.flags, self.rows, self.stream, self.state, self.live = flags, rows, stream, state, live
        self._is_pipe = flags.data == "-" or rows.source.is_pipe
        self._typist = Typist(flags, rows, state.formats)
        self._typist.expect(state.waiting.layouts(), resumed=self.has_begun)
        self._output = None
        if flags.output is not None:
            way = {"rewind": self._goes_on_in_file, "no_escape": flags.no_escape}
            self._output = DecisionFile(flags.output, flags.id, state.written, **way)
        self._at_last_point = Counts.of(stream)
        self._lines_since_point = self._incomplete = self._strays = self._notices_told = 0
        self._unsaved = False
        self._save_at = self._log_at = -math.inf

    @property
    def has_begun(self) -> bool:
        return bool(self.stream.columns.items)

    @property
    def _goes_on_in_file(self) -> bool:
        return self.state.position is not None and not self._is_pipe

    def follow(self) -> int:
        self._resume()
        given_up = self.state.waiting.given_up
        with signals_noted() as heard:
            try:
                self._take_all(heard)
            finally:
                # Before any notice, since after SIGHUP there may be no terminal to take one.
                self._save()
                if self._output:
                    self._output.close()
                self._tell_notices()
        if heard:
            notice(f"Interrupted after {counted(Counts.of(self.stream).scores().rows, 'row')}.")
        for count, words in (
            (self._incomplete, "Left out {} with no label or group."),
            (self._strays, "Left out {} with only a label, for which no row was waiting."),
            (self.state.waiting.given_up - given_up, "Gave up waiting for {} (--max-waiting)."),
        ):
            if count:
                notice(words.format(counted(count, "row")))
        if not self.has_begun and not heard:
            raise ValueError(
                f"{self.rows.origin.name} has no rows to learn from.\nCheck the input."
            )
        return 128 + heard[0] if heard else DONE

    def _resume(self) -> None:
        if not self.has_begun:
            return
        positive, known = self.flags.positive, self.stream.classes.pos_label
        if positive and known is not None and self._typist.label(positive, [known]) != known:
            raise ValueError(
                f"{self.flags.checkpoint} was made with --positive {describe_value(known)!r}.\n"
                "Give the same flags to resume it, or another --checkpoint to start afresh."
            )
        if self.state.position is None or self._is_pipe:
            notice(f"Adding these rows to the checkpoint's {self._at_last_point.scores().rows:,}.")
            return
        notice(f"Resuming after {counted(self.state.position[0], 'row')}.")
        try:
            self.rows.resume(*self.state.position)
        except ValueError as error:
            raise ValueError(f"{error} To add a new file's rows, pipe it in as -.") from None

    def _take_all(self, heard: list[int]) -> None:
        held: list[Row] = []
        for taken in windows(self.rows, self.flags.window, heard, answering=bool(self._output)):
            if taken:
                held += taken
                try:
                    self._take_up_to_error(held)
                    held = []
                except UnknownFavourable:
                    # A quiet pipe's first rows may show one label, where a whole window has both.
                    if len(held) >= self.flags.window or self._output:
                        raise
            if time.monotonic() >= self._save_at:
                self._save()
        if held:
            self._take_up_to_error(held)
        if self._lines_since_point:
            self._add_point()

    def _take_up_to_error(self, taken: list[Row]) -> None:
        """A pipe cannot be read again, so the good rows before a bad one are found by halving."""
        try:
            self._take(taken)
        except ValueError as error:
            if not self._is_pipe or len(taken) == 1 or isinstance(error, UnknownFavourable):
                raise
            try:
                self._take_up_to_error(taken[: len(taken) // 2])
                self._take_up_to_error(taken[len(taken) // 2 :])
            except ValueError:
                raise error from None

    def _take(self, taken: list[Row]) -> None:
        names = self._typist.refresh_names()
        if not self.has_begun:
            self._typist.check_flags()
        plan = self._plan(taken, names)
        if plan.rows:
            batch = self._typist.type(plan.rows, self.stream)
            if len(batch.sheet):
                self._learn(batch, plan)
            self._incomplete += len(plan.rows) - len(batch.sheet)
        self._strays += len(plan.strays)
        self.state.position = None if self._is_pipe else (self.rows.count, self.rows.checksum)
        self._unsaved = self.has_begun
        with suppress(OSError):  # after SIGHUP there may be no terminal, and rows still to take
            self._tell_notices()
            self._show_progress()
        self._lines_since_point += len(taken)
        if self._lines_since_point >= self.flags.window:
            self._add_point()

    def _plan(self, taken: list[Row], names: tuple[str, ...]) -> Plan:
        if self.flags.id is None:
            return Plan(taken, [Step.LEARN] * len(taken), [""] * len(taken), [None] * len(taken))
        ids, labelled, target, key = self._typist.keys(taken)
        unit, waiting = self.rows.origin.unit, self.state.waiting
        try:
            plan = waiting.plan(taken, ids, labelled, names, target, key)
        except RepeatedId as error:
            line, id = error.args
            problem = f"the id {shown(id)}, which is already waiting for one" if id else "no id"
            raise ValueError(
                f"The row on {unit} {line} has no label, and {problem}.\n"
                "Give each new row an id of its own."
            ) from None
        # Once rows have been given up, their labels are no mistake.
        if plan.strays and not (self.flags.drop_incomplete or waiting.given_up):
            line, id = plan.strays[0]
            raise ValueError(
                f"On {unit} {line} is a label for the id {shown(id)}, but no such row waits.\n"
                "Check the id, or leave such lines out with --drop-incomplete."
            )
        return plan

    def _learn(self, batch: Batch, plan: Plan) -> None:
        if not self.has_begun and all(
            self.state.formats.get(n, n) is None for n in batch.sheet.columns
        ):
            raise ValueError("No column is left to learn from.\nCheck --drop, or give --keep.")
        if self.stream.classes.pos_label is None and self.flags.positive is not None:
            self.stream.favour(self._typist.label(self.flags.positive, batch.labels.categories))
        known, kept = self.stream.classes.pos_label, batch.kept.tolist()
        labelled = (batch.labels.codes >= 0).tolist()
        steps = [
            s if has else Step.DECIDE
            for s, has in zip(compress(plan.steps, kept), labelled, strict=True)
        ]
        decisions = take_rows(self.stream, batch, steps, list(compress(plan.decided, kept)))
        self.state.waiting.settle(plan, self.flags.max_waiting)
        if self._output:
            # If the write fails, a file is better read again from the last checkpoint.
            self._unsaved = self._is_pipe
            pairs = zip(compress(plan.ids, kept), decisions.tolist(), strict=True)
            self._output.write(
                compress(pairs, (s is not Step.OBSERVE for s in steps)), self.stream.classes
            )
            self.state.written = self._output.written
        if known is None and self.stream.classes.pos_label is not None:
            label = shown(describe_value(self.stream.classes.pos_label))
            self.rows.origin.tell(f"The favourable label is {label} (--positive names another).")

    def _add_point(self) -> None:
        counts = Counts.of(self.stream)
        if self.has_begun and counts != self._at_last_point:
            self.state.add(Point.of(counts.scores(), counts.since(self._at_last_point).scores()))
            self._unsaved = True
        self._at_last_point, self._lines_since_point = counts, 0

    def _show_progress(self) -> None:
        if self.live.enabled:
            self.live.update(describe_progress(Counts.of(self.stream).scores()))
        elif self.has_begun and time.monotonic() >= self._log_at:
            self._log_at = time.monotonic() + _SECONDS_BETWEEN_LOG_LINES
            notice(describe_progress(Counts.of(self.stream).scores()))

    def _save(self) -> None:
        if self.flags.checkpoint is None or not self._unsaved:
            return
        started, self._unsaved = time.monotonic(), False
        write_checkpoint(self.flags.checkpoint, self.stream, self.state.to_json())
        # However large the tree, saving takes at most a tenth of the time.
        took = time.monotonic() - started
        self._save_at = started + max(_SECONDS_BETWEEN_CHECKPOINTS, 10 * took)

    def _tell_notices(self) -> None:
        for text in list(self.rows.origin.notices.values())[self._notices_told :]:
            notice(text)
            self._notices_told += 1
