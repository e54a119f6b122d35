"""Keeping the workers supplied with parts."""

import threading
import time
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress

from paritree.budget import Budget
from paritree.solvers.cluster.ledger import Ledger
from paritree.solvers.cluster.workers import Workers
from paritree.solvers.interface import Outcome

RETURN_SECONDS = 0.25
"""The time that a stopped part is given to send its tree back."""

_FEWEST_PARTS = 32
_PARTS_PER_SLOT = 4
_ATTEMPTS = 3
_POLL_SECONDS = 0.05


def count_parts(slots: int) -> int:
    """Enough parts that no worker waits long for the last one."""
    return max(_FEWEST_PARTS, _PARTS_PER_SLOT * slots)


class Dispatcher(threading.Thread):
    """Makes every call to the executor, since a call to a dying cluster can block for minutes.

    A part goes out only when a worker is free for it, so that it carries the best tree so far.
    """

    def __init__(self, workers: Workers, ledger: Ledger, budget: Budget) -> None:
        super().__init__(name="paritree-dispatcher", daemon=True)
        self.workers, self.ledger, self.budget = workers, ledger, budget
        self.stop = threading.Event()
        self.failure: str | None = None
        self._running: dict[Future[Outcome], int] = {}
        self._failures: Counter[int] = Counter()

    def run(self) -> None:
        try:
            self.workers.open()
            self.ledger.n_parts = count_parts(self.workers.slots())
            while not self.stop.is_set() and self._submit():
                self._collect(wait(self._running, _POLL_SECONDS, FIRST_COMPLETED).done)
        except Exception as error:  # executors differ in what they raise
            self.failure = _describe(error)
        finally:
            self._wind_up()

    def _submit(self) -> bool:
        """Fill the free workers. False once there is nothing to wait for."""
        slots = self.workers.slots()
        while len(self._running) < slots and self.budget.remaining() != 0:
            order = self.ledger.next_order(set(self._running.values()), self.budget)
            if order is None:
                break
            self._running[self.workers.submit(order)] = order.part
        return bool(self._running)

    def _collect(self, done: set[Future[Outcome]]) -> None:
        for future in done:
            part = self._running.pop(future)
            if future.cancelled():
                cause = "the task was cancelled"
            elif (error := future.exception()) is not None:
                cause = _describe(error)
            else:
                self.ledger.record(part, future.result())
                if future.result().status != "interrupted":
                    continue
                cause = "its worker stopped it"
            self._failures[part] += 1
            if self._failures[part] >= _ATTEMPTS and not self.stop.is_set():
                self.failure = f"a part failed {_ATTEMPTS} times: {cause}"
                self.stop.set()

    def _wind_up(self) -> None:
        self.stop.set()
        with suppress(Exception):  # a lost cluster has nothing left to stop
            self.workers.withdraw(self._running)
        deadline = time.monotonic() + RETURN_SECONDS
        while self._running and time.monotonic() < deadline:
            time.sleep(0.01)
            self._collect({future for future in self._running if future.done()})
        for future in self._running:
            future.cancel()


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ").rstrip(".")
