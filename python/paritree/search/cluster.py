"""One search spread over the workers of an executor.

A short local search finds a tree, a bound and prices. The root splits then go out in parts, each
with the best tree so far. The engine's tie rule picks among the parts' trees, so a finished search
returns the tree that one process would.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

from paritree import _core
from paritree.budget import Budget
from paritree.fairness.task import Task
from paritree.search.cluster_dispatch import RETURN_SECONDS, Dispatcher
from paritree.search.cluster_ledger import Ledger
from paritree.search.cluster_parts import Shipment, Standing
from paritree.search.cluster_workers import Workers

OPENING_SECONDS = 1.0
"""The local search's time. A problem that it proves never reaches the executor."""

_OPENING_SHARE = 0.25  # of a time limit too short for that
_PROGRESS_SECONDS = 0.1


def search_on(
    executor: Executor,
    task: Task,
    max_depth: int,
    *,
    time_limit: float | None = None,
    memory_limit: int | None = None,
    threads: int = 1,
    progress: Callable[[Any], bool | None] | None = None,
    starts: Sequence[_core.Nodes] = (),
) -> Standing:
    """As `_core.search`. If the workers are lost, the status is "interrupted" and `lost` says why.

    `threads` is for the local search; each part runs on one thread.
    """
    budget = Budget(time_limit, memory_limit)
    problem = task.problem
    allowed = budget.share(_OPENING_SHARE).remaining()
    opening = Standing.of(
        _core.search(
            problem,
            max_depth,
            time_limit=OPENING_SECONDS if allowed is None else min(OPENING_SECONDS, allowed),
            memory_limit=memory_limit,
            threads=threads,
            progress=progress,
            starts=starts,
        )
    )
    if opening.finished or opening.status == "interrupted" or budget.remaining() == 0:
        return opening

    workers = _connect(executor, Shipment.of(task))
    dispatcher = Dispatcher(workers, Ledger(opening), max_depth, budget)
    try:
        dispatcher.start()
        status, lost = _watch(dispatcher, progress)
    except KeyboardInterrupt:
        status, lost = "interrupted", None
    finally:
        dispatcher.stop.set()
    try:
        dispatcher.join(RETURN_SECONDS + _PROGRESS_SECONDS)
    except KeyboardInterrupt:
        status, lost = "interrupted", None
    standing = dispatcher.ledger.standing(status, budget.elapsed(), lost)
    # Ctrl-C must reach the caller even if the last part finished meanwhile.
    return replace(standing, status=status) if status == "interrupted" and not lost else standing


def _connect(executor: Any, shipment: Shipment) -> Workers:
    if not any(kind.__module__.startswith("distributed.") for kind in type(executor).__mro__):
        return Workers(executor, shipment)
    from paritree.search.cluster_dask import DaskWorkers

    is_client = hasattr(executor, "get_executor")
    return DaskWorkers(executor.get_executor() if is_client else executor, shipment)


def _watch(
    dispatcher: Dispatcher, progress: Callable[[Any], bool | None] | None
) -> tuple[str, str | None]:
    """Wait for the end. Gives the status of a search that is unfinished then, and what was lost."""
    ledger, budget = dispatcher.ledger, dispatcher.budget
    while True:
        ended = dispatcher.stop.wait(_PROGRESS_SECONDS)
        if lost := dispatcher.workers.trouble() or dispatcher.failure:
            return "interrupted", lost
        if budget.remaining() == 0:
            return "time_limit", None
        if ended:
            return "memory_limit" if ledger.ran_out_of_memory() else "time_limit", None
        if progress is not None and progress(ledger.standing("running", budget.elapsed())):
            return "interrupted", None
