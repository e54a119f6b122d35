"""Keeping the workers supplied with turns."""

import math
import threading
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import suppress

from paritree.budget import Budget
from paritree.solvers.cluster.ledger import Ledger
from paritree.solvers.cluster.workers import Turn, Workers

_ATTEMPTS = 3  # for each slot, while no root split is closed
_POLL_SECONDS = 0.05


class Dispatcher(threading.Thread):
    """Makes every call to the executor, since a call to a dying cluster can block for minutes.

    A task goes out only when a worker is free for it, so that it carries the latest news.
    """

    def __init__(self, workers: Workers, ledger: Ledger, budget: Budget) -> None:
        super().__init__(name="paritree-dispatcher", daemon=True)
        self.workers, self.ledger, self.budget = workers, ledger, budget
        self.stop = threading.Event()
        self.failure: str | None = None
        self._running: set[Turn] = set()
        self._failures = 0
        self._work_at_failure = math.inf

    def run(self) -> None:
        try:
            while not self.stop.is_set():
                slots = self.workers.slots(self.ledger.n_searchers())
                for turn in [turn for turn in self._running if turn.done()]:
                    self._collect(turn, slots)
                if self.failure or not self.ledger.work_left():
                    break
                if len(self._running) < slots:
                    self._running.add(
                        self.workers.submit(self.ledger.next_order(slots, self.budget))
                    )
                else:
                    wait(self._running, _POLL_SECONDS, FIRST_COMPLETED)
        except Exception as error:  # executors differ in what they raise
            self.failure = _describe(error)
        finally:
            self.stop.set()
            with suppress(Exception):  # a lost cluster has nothing left to stop
                self.workers.release()
                # Those that run end at once. Dask logs an error if one ends as it is cancelled.
                for turn in wait(self._running, _POLL_SECONDS * 10).not_done:
                    turn.cancel()

    def _collect(self, turn: Turn, slots: int) -> None:
        self._running.remove(turn)
        error = None if turn.cancelled() else turn.exception()
        if turn.cancelled() or error is not None:
            self.workers.note_end(turn, lacks_table=False)
            self._count_failure(_describe(error) if error else "it was cancelled", slots)
        else:
            self.workers.note_end(turn, lacks_table=(report := turn.result()) is None)
            if report is not None:
                self.ledger.record(report)

    def _count_failure(self, cause: str, slots: int) -> None:
        work = self.ledger.work_left()
        self._failures = 1 if work < self._work_at_failure else self._failures + 1
        self._work_at_failure = work
        if self._failures >= _ATTEMPTS * slots:
            self.failure = f"{self._failures} tasks failed, the last with: {cause}"


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ").rstrip(".")
