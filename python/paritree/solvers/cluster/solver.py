"""One search spread over the workers of an executor.

A short local search finds a tree, a bound and prices. The root splits then go out in parts, each
with the best tree so far. The engine's tie rule picks among the parts' trees, so a finished search
returns the tree that one process would.
"""

from __future__ import annotations

from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

from paritree.budget import Budget
from paritree.problem.task import Task
from paritree.solvers.cluster.dispatch import RETURN_SECONDS, Dispatcher
from paritree.solvers.cluster.ledger import Ledger
from paritree.solvers.cluster.parts import Shipment
from paritree.solvers.cluster.workers import Workers
from paritree.solvers.interface import COLD, Outcome, WarmStart, report
from paritree.solvers.search import search

OPENING_SECONDS = 1.0
"""The least time of the local search. A problem that it proves never reaches the executor."""

_PATIENCE = 2  # the opening ends once it has run this many times as long as its best tree took
_LONGEST_OPENING = 30  # times the shortest
_OPENING_SHARE = 0.25  # of the time limit, at most
_PACE_SHARE = 0.1  # of the time left, before the parts' pace is judged
_PROGRESS_SECONDS = 0.1


def search_on(executor: Executor, task: Task, budget: Budget, start: WarmStart = COLD) -> Outcome:
    """If the workers are lost, the status is "interrupted" and `lost` says why.

    The budget's threads are for the local searches; each part runs on one thread.
    """
    opening = open_search(task, budget, start)
    if opening.finished or opening.status == "interrupted" or budget.remaining() == 0:
        return opening

    workers = _connect(executor, Shipment(task))
    dispatcher = Dispatcher(workers, Ledger(opening), budget)
    watch = _Watch(dispatcher, task)
    try:
        dispatcher.start()
        watch.wait()
    except KeyboardInterrupt:
        watch.stopped = True
    finally:
        dispatcher.stop.set()
    try:
        dispatcher.join(RETURN_SECONDS + _PROGRESS_SECONDS)
    except KeyboardInterrupt:
        watch.stopped = True
    return watch.conclude()


def open_search(task: Task, budget: Budget, start: WarmStart = COLD) -> Outcome:
    """Search here for as long as the tree keeps improving, since every part prunes by it."""
    best, improved_at, stalled = None, 0.0, False

    def watch(outcome: Outcome) -> bool:
        nonlocal best, improved_at, stalled
        if report(task, budget, outcome):
            return True
        if outcome.objective != best or not outcome.prices_tried:  # or it has no prices yet
            best, improved_at = outcome.objective, outcome.seconds
        stalled = outcome.seconds >= max(OPENING_SECONDS, _PATIENCE * improved_at)
        return stalled

    opening_budget = budget.share(_OPENING_SHARE).within(_LONGEST_OPENING * OPENING_SECONDS)
    opening = search(task, opening_budget, start, watch)
    return replace(opening, status="time_limit") if stalled else opening


def _connect(executor: Any, shipment: Shipment) -> Workers:
    if not any(kind.__module__.startswith("distributed.") for kind in type(executor).__mro__):
        return Workers(executor, shipment)
    from paritree.solvers.cluster.dask import DaskWorkers

    is_client = hasattr(executor, "get_executor")
    return DaskWorkers(executor.get_executor() if is_client else executor, shipment)


class _Watch:
    """The calling thread's side: progress, the deadline, and the news of a lost cluster."""

    def __init__(self, dispatcher: Dispatcher, task: Task) -> None:
        self.dispatcher, self.task = dispatcher, task
        self.ledger, self.budget = dispatcher.ledger, dispatcher.budget
        self.stopped = False  # by the caller
        self.lost: str | None = None
        self._over = False

    def wait(self) -> None:
        began, helped = self.budget.elapsed(), False
        while not self._is_over():
            if not helped and self._is_behind(began):
                helped = True
                self._help()
            else:
                self.dispatcher.stop.wait(_PROGRESS_SECONDS)

    def conclude(self) -> Outcome:
        if self.stopped:  # the caller must hear of it even if the last part finished meanwhile
            standing = self.ledger.standing("interrupted", self.budget.elapsed())
            return replace(standing, status="interrupted")
        out_of_memory = self.budget.remaining() != 0 and self.ledger.ran_out_of_memory()
        limit = "memory_limit" if out_of_memory else "time_limit"
        status = "interrupted" if self.lost else limit
        return self.ledger.standing(status, self.budget.elapsed(), self.lost)

    def _is_over(self) -> bool:
        dispatcher = self.dispatcher
        ended = dispatcher.stop.is_set()  # read first: a failure is stored before it is set
        self.lost = self.lost or dispatcher.workers.trouble() or dispatcher.failure
        standing = self.ledger.standing("running", self.budget.elapsed())
        self.stopped = self.stopped or report(self.task, self.budget, standing)
        self._over |= ended or standing.finished
        self._over |= self.stopped or bool(self.lost) or self.budget.remaining() == 0
        return self._over

    def _is_behind(self, began: float) -> bool:
        """Whether the parts, at their pace so far, will not finish in time."""
        spent, left = self.budget.elapsed() - began, self.budget.remaining()
        if left is None or spent < _PACE_SHARE * left:
            return False
        return self.ledger.share_done() < spent / (spent + left)

    def _help(self) -> None:
        """Parts only prove. Where they will not finish, the whole search finds better trees."""

        def watch(outcome: Outcome) -> bool:
            self.ledger.record_whole(outcome)
            return self._is_over()

        best = self.ledger.standing("running", 0).nodes
        found = search(self.task, self.budget, WarmStart([] if best is None else [best]), watch)
        self.ledger.record_whole(found)
        self.stopped |= found.status == "interrupted" and not self._over
