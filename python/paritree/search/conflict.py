"""Narrowing a proved infeasibility down to the constraints that cause it."""

from dataclasses import replace
from typing import Any

from paritree import _core
from paritree.budget import Budget
from paritree.fairness.rules import Rules
from paritree.fairness.task import Task


def find_conflict(task: Task, max_depth: int, budget: Budget) -> dict[str, Any]:
    """Constraints of an infeasible task that no tree meets together.

    Each is left out in turn, and stays out if the rest are still proved infeasible. So none of
    those returned can be spared, unless the budget ran out.
    """
    names = list(task.rules.constraints())
    for done, name in enumerate(names):
        if len(task.rules.constraints()) == 1:
            break
        relaxed = replace(task, rules=replace(task.rules, **{name: getattr(Rules(), name)}))
        outcome = _core.search(
            relaxed.problem,
            max_depth,
            time_limit=budget.share(1 / (len(names) - done)).remaining(),
            memory_limit=budget.memory_bytes,
            threads=budget.threads,
            progress=lambda standing: standing.objective is not None,  # any tree settles it
        )
        if outcome.status == "infeasible":
            task = relaxed
        elif outcome.status == "interrupted" and outcome.objective is None:
            raise KeyboardInterrupt
    return task.rules.constraints()
