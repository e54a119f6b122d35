"""One worker thread's search, which lasts from task to task."""

import math
import threading
import time
import uuid
from collections.abc import Sequence
from dataclasses import replace
from queue import SimpleQueue

from paritree import _core
from paritree.budget import Budget
from paritree.problem.task import Task
from paritree.solvers.cluster.messages import Order, Report, Share
from paritree.solvers.interface import Outcome, WarmStart
from paritree.solvers.search import open_session


class Searcher(threading.Thread):
    """Searches only during a turn, and between turns waits inside the search's progress callback.

    So a turn may end anywhere, even deep in a subproblem, and no work is lost or repeated.
    """

    clock = staticmethod(time.monotonic)

    def __init__(self, task: Task, multipliers: Sequence[float], memory_bytes: int | None) -> None:
        super().__init__(name=f"paritree-{uuid.uuid4().hex}", daemon=True)
        self._session = open_session(
            task, Budget(None, memory_bytes), WarmStart(multipliers=multipliers)
        )
        self._orders: SimpleQueue[Order | None] = SimpleQueue()
        self._reports: SimpleQueue[Report | Exception | None] = SimpleQueue()
        self._closed = False
        self._share: Share | None = None
        self._learnt = Outcome().rank
        self._turn_ends = math.inf
        self._cpu_seconds = 0.0

    def take_turn(self, order: Order) -> Report | None:
        """None if it has been closed."""
        self._orders.put(order)
        if isinstance(report := self._reports.get(), Exception):
            raise report
        return report

    def close(self) -> None:
        self._closed = True
        self._orders.put(None)

    def run(self) -> None:
        try:
            if (order := self._orders.get()) is not None:
                self._order = order
                self._search()
        except Exception as error:
            self._reports.put(error)
        finally:
            del self._session
            self._reports.put(None)

    def _search(self) -> None:
        # An empty share only prepares the rows.
        found = self._session.search(splits=(0, 0), progress=lambda _: self._closed)
        if found.status == "memory_limit":
            raise MemoryError("a worker has too little memory to prepare the rows")
        done = None
        while not self._closed:
            share = self._share
            if share is None or share.number == done:
                self._exchange(Outcome.of(found), finished=True)
                continue
            if share.bounds is not None:
                self._session.raise_bounds(share.first, share.bounds)
            found = self._session.search(
                splits=(share.first, share.end),
                time_limit=self._order.seconds_left,
                progress=self._on_progress,
            )
            done = share.number

    def _on_progress(self, found: _core.Outcome) -> bool:
        """True leaves the share."""
        share, outcome = self._share, Outcome.of(found)
        if not self._closed and (self.clock() >= self._turn_ends or outcome.rank < self._learnt):
            self._exchange(outcome, finished=False)
        if self._closed or not share or not self._share or self._share.number != share.number:
            return True
        self._session.give_up_from(self._share.end)
        return False

    def _exchange(self, outcome: Outcome, finished: bool) -> None:
        """End this turn, and wait for the next."""
        if share := self._share:
            share = replace(share, bounds=self._session.bounds()[share.first : share.end])
        before, self._cpu_seconds = self._cpu_seconds, time.thread_time()
        self._reports.put(Report(self.name, outcome, share, finished, self._cpu_seconds - before))
        if (order := self._orders.get()) is None:
            return
        self._turn_ends = self.clock() + order.turn_seconds
        self._learnt = min(self._learnt, outcome.rank)
        if order.best.nodes is not None and order.best.rank < self._learnt:
            self._learnt = order.best.rank
            self._session.offer(order.best.nodes)
        if order.serial > self._order.serial:  # tasks may overtake each other
            self._order, self._share = order, order.shares.get(self.name)
