"""The native search, as a solver."""

from collections.abc import Callable
from functools import partial
from typing import Any

from paritree import _core
from paritree.budget import Budget
from paritree.problem.task import Task
from paritree.solvers.interface import COLD, Outcome, WarmStart, report

Watch = Callable[[Outcome], bool]


def search(
    task: Task,
    budget: Budget,
    start: WarmStart = COLD,
    watch: Watch | None = None,
    **only: Any,
) -> Outcome:
    """The best tree within the budget. `watch` takes the place of the budget's callback.

    `only` narrows the search, by the `columns` and the `cutoff` of `_core.search`.
    """
    problem = task.problem  # built before the time left is read
    limits = _limits(task, budget, watch)
    found = _core.search(problem, _depth(task), **_warm(task, start), **only, **limits)
    budget.meter.charge(found.work, found.efforts)
    return Outcome.of(found)


def open_session(task: Task, budget: Budget, start: WarmStart = COLD) -> _core.Session:
    """A search within the budget's memory and threads that can stop and resume."""
    return _core.Session(
        task.problem,
        _depth(task),
        work_limit=budget.remaining_work(),
        memory_limit=budget.memory_bytes,
        threads=budget.threads,
        **_warm(task, start),
    )


def search_frontier(task: Task, budget: Budget) -> list[Outcome]:
    """Each non-dominated pair of objective and disparity, the most accurate first."""
    points = _core.frontier(task.problem, _depth(task), **_limits(task, budget, None))
    last = max(points, key=lambda point: point.work)
    budget.meter.charge(last.work, last.efforts)
    return [Outcome.of(point) for point in points]


def _depth(task: Task) -> Any:
    return None if task.rules.max_depth is None else task.max_depth


def _warm(task: Task, start: WarmStart) -> dict[str, Any]:
    fits = start.multipliers and len(start.multipliers) == len(task.problem.constraints)
    return {
        "starts": start.trees,
        "multipliers": start.multipliers if fits else (),
        "known_lower_bound": start.lower_bound,
    }


def _limits(task: Task, budget: Budget, watch: Watch | None) -> dict[str, Any]:
    if watch is None and budget.progress is not None:
        watch = partial(report, task, budget)
    return {
        "time_limit": budget.remaining(),
        "work_limit": budget.remaining_work(),
        "memory_limit": budget.memory_bytes,
        "threads": budget.threads,
        "progress": None if watch is None else lambda outcome: watch(Outcome.of(outcome)),
    }
