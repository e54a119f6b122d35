"""Narrowing a proved infeasibility down to the constraints that cause it."""

from dataclasses import replace
from typing import Any

from paritree.budget import Budget, Progress
from paritree.problem.rules import Rules
from paritree.problem.task import Task
from paritree.solvers.search import search

_LEAST_SECONDS = 5.0


def find_conflict(task: Task, max_depth: int, budget: Budget) -> dict[str, Any]:
    """Constraints of an infeasible task that no tree meets together.

    Each is left out in turn, and stays out if the rest are still proved infeasible. So none of
    those returned can be spared, unless time ran out: a better message is worth a few seconds, or
    as long again as the fit has taken.
    """
    end = budget.elapsed() + max(_LEAST_SECONDS, budget.elapsed())
    budget = replace(budget, time_limit=min(end, budget.time_limit or end))
    # selection_rate is always involved, since selecting everyone meets all the other rules.
    suspects = [name for name in task.rules.constraints() if name != "selection_rate"]
    for done, name in enumerate(suspects):
        relaxed = replace(task, rules=replace(task.rules, **{name: getattr(Rules(), name)}))
        if _is_proved_infeasible(relaxed, max_depth, budget.share(1 / (len(suspects) - done))):
            task = relaxed
    return task.rules.constraints()


def _is_proved_infeasible(task: Task, max_depth: int, budget: Budget) -> bool:
    found = False

    def stop_at_any_tree(standing: Progress) -> bool:
        nonlocal found
        found = standing.objective is not None
        return found

    status = search(task, max_depth, replace(budget, progress=stop_at_any_tree)).status
    if status == "interrupted" and not found:
        raise KeyboardInterrupt
    return status == "infeasible"
