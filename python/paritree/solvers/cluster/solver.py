"""One search spread over the workers of an executor.

The search begins and ends here. In between, the workers supply it with trees, and with a bound for
each root split. So its answer, ties included, is the one that it would have reached alone.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

from paritree import _core
from paritree.budget import Budget
from paritree.errors import ClusterWarning, warn
from paritree.problem.task import Task
from paritree.solvers.cluster.dispatch import Dispatcher
from paritree.solvers.cluster.ledger import Ledger
from paritree.solvers.cluster.messages import Shipment
from paritree.solvers.cluster.workers import Workers
from paritree.solvers.interface import COLD, Outcome, WarmStart, report
from paritree.solvers.search import open_session

OPENING_SECONDS = 0.5
"""The least time of the local search. A problem that it proves never reaches the executor."""

HELP_AFTER_SECONDS = 0.1
"""From then on, the local search goes on whenever no worker does."""

_PROGRESS_SECONDS = 0.1
_RELEASE_SECONDS = 0.25


def search_on(executor: Executor, task: Task, budget: Budget, start: WarmStart = COLD) -> Outcome:
    """If the workers are lost, the status is "interrupted" and `lost` says why.

    The budget's threads are for the local search; each task runs on one thread.
    """
    session = open_session(task, budget, start)
    outcome = open_search(session, task, budget)
    if outcome.status == "running":
        workers = _connect(executor, Shipment(task, outcome.multipliers))
        dispatcher = Dispatcher(workers, Ledger(session, outcome), budget)
        outcome = _Lead(session, task, dispatcher, outcome).search()
        if not outcome.lost and (refusals := workers.refusals()):
            warn(f"Some workers were left out: {refusals}.", ClusterWarning)
    budget.meter.charge(outcome.work, outcome.efforts)
    return outcome


def open_search(session: _core.Session, task: Task, budget: Budget) -> Outcome:
    """Search here until the proof is under way. The status is "running" if it can be shared."""
    is_ready = False

    def watch(found: _core.Outcome) -> bool:
        nonlocal is_ready
        if report(task, budget, Outcome.of(found)):
            return True
        is_ready = found.seconds >= OPENING_SECONDS and session.is_divisible
        return is_ready

    opening = Outcome.of(session.search(time_limit=budget.remaining(), progress=watch))
    return replace(opening, status="running") if is_ready else opening


def finish_search(
    session: _core.Session, ledger: Ledger, budget: Budget, watch: Callable[[Any], bool] | None
) -> Outcome:
    """Do what the workers have left, which is usually only to choose among equal trees."""
    best, bounds = ledger.best, ledger.bounds()
    if best.nodes is not None:
        # That choice needs the relaxations of the best root split, so it is proved again.
        root = best.tie_key[1]
        bounds[root] = 0
        session.offer(best.nodes)
        session.raise_bounds(0, bounds)
        found = session.search(
            splits=(root, root + 1), time_limit=budget.remaining(), progress=watch
        )
        if found.status == "interrupted":
            return replace(_resume(session, ledger, 0), status="interrupted")
    return _resume(session, ledger, budget.remaining(), watch)


def _resume(
    session: _core.Session,
    ledger: Ledger,
    seconds: float | None,
    watch: Callable[[Any], bool] | None = None,
) -> Outcome:
    bounds = ledger.bounds()  # read first: a bound may rest on a tree that came with it
    if (nodes := ledger.best.nodes) is not None:
        session.offer(nodes)
    session.raise_bounds(0, bounds)
    return Outcome.of(session.search(time_limit=seconds, progress=watch))


def _connect(executor: Any, shipment: Shipment) -> Workers:
    if not hasattr(executor, "get_executor"):
        return Workers(executor, shipment)
    from paritree.solvers.cluster.dask import DaskWorkers

    return DaskWorkers(executor, shipment)


class _Lead:
    """The calling thread's side: progress, the deadline, and the news of a lost cluster."""

    def __init__(
        self, session: _core.Session, task: Task, dispatcher: Dispatcher, opening: Outcome
    ) -> None:
        self.session, self.task, self.dispatcher = session, task, dispatcher
        self.ledger, self.budget = dispatcher.ledger, dispatcher.budget
        self.own = opening  # the local search's last word
        self.stopped = False  # by the caller
        self.lost: str | None = None

    def search(self) -> Outcome:
        outcome = None
        try:
            self.dispatcher.start()
            outcome = self._wait()
            self.dispatcher.stop.set()
            if outcome is None and not (self.stopped or self.lost or self._is_spent()):
                outcome = finish_search(self.session, self.ledger, self.budget, self._tell)
            self.dispatcher.join(_RELEASE_SECONDS)
        except KeyboardInterrupt:
            self.stopped = True
        finally:
            self.dispatcher.stop.set()
        outcome = self.ledger.with_efforts(outcome or _resume(self.session, self.ledger, 0))
        if self.stopped:
            return replace(outcome, status="interrupted")
        if self.lost and not outcome.finished:
            return replace(outcome, status="interrupted", lost=self.lost)
        if self._is_spent() and not outcome.finished:
            return replace(outcome, status="work_limit")
        return outcome

    def _wait(self) -> Outcome | None:
        """The answer, if the local search comes to it."""
        helps_from = self.budget.elapsed() + HELP_AFTER_SECONDS
        while not self._is_over():
            if self.budget.elapsed() < helps_from or self.ledger.n_searchers():
                self.dispatcher.stop.wait(_PROGRESS_SECONDS)
            elif (outcome := self._help()).finished or outcome.status == "work_limit":
                return outcome
            elif outcome.status == "memory_limit":
                helps_from = math.inf
        return None

    def _help(self) -> Outcome:
        is_relieved = False

        def watch(found: _core.Outcome) -> bool:
            nonlocal is_relieved
            self._learn(found)
            is_relieved = self._is_over() or self.ledger.n_searchers() > 0
            return is_relieved

        outcome = _resume(self.session, self.ledger, self.budget.remaining(), watch)
        self.stopped |= outcome.status == "interrupted" and not is_relieved
        return outcome

    def _learn(self, found: _core.Outcome) -> None:
        self.own = Outcome.of(found)
        self.ledger.learn(self.own, 0, self.session.bounds())

    def _tell(self, found: _core.Outcome | None = None) -> bool:
        """Report progress. True if the caller has asked to stop."""
        if found is not None:
            self._learn(found)
        self.stopped = self.stopped or report(self.task, self.budget, self.ledger.standing())
        return self.stopped

    def _is_over(self) -> bool:
        dispatcher = self.dispatcher
        ended = dispatcher.stop.is_set()  # read first: a failure is stored before it is set
        self.lost = self.lost or dispatcher.workers.trouble() or dispatcher.failure
        is_out = self.budget.remaining() == 0 or self._is_spent()
        return self._tell() or ended or bool(self.lost) or is_out

    def _is_spent(self) -> bool:
        """Whether the work here and on the workers has reached the limit."""
        left = self.budget.remaining_work()
        return left is not None and self.ledger.with_efforts(self.own).work >= left
