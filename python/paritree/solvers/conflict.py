"""Narrowing a proved infeasibility down to the constraints that cause it."""

from dataclasses import replace
from typing import Any

from paritree.budget import Budget
from paritree.problem.constraints import SelectedQuantity
from paritree.problem.task import Task
from paritree.solvers.interface import Outcome
from paritree.solvers.search import search

_LEAST_SECONDS = 5.0


def find_conflict(task: Task, budget: Budget) -> dict[str, Any]:
    """Constraints of an infeasible task that no tree meets together.

    Each is left out in turn, and stays out if the rest are still proved infeasible. So none of
    those returned can be spared, unless time ran out: a better message is worth a few seconds, or
    as long again as the fit has taken.
    """
    budget = budget.within(max(_LEAST_SECONDS, budget.elapsed()))
    rules = task.rules
    needed = []  # without these there is no problem to solve, or it is plainly feasible
    if rules.max_depth is None and not rules.leaf_penalty:
        needed.append("max_leaf_nodes")
    if not rules.listed(SelectedQuantity):  # selecting everyone meets all the other rules
        needed.append("selection_rate")
    if task.space.listed_sets:  # leaving them out would also take splits away
        needed.append("thresholds")
    suspects = [name for name in rules.restrictions() if name not in needed]
    for done, name in enumerate(suspects):
        relaxed = replace(task, rules=task.rules.without(name))
        if _is_proved_infeasible(relaxed, budget.share(1 / (len(suspects) - done))):
            task = relaxed
    return task.rules.restrictions()


def _is_proved_infeasible(task: Task, budget: Budget) -> bool:
    found = False

    def stop_at_any_tree(standing: Outcome) -> bool:
        nonlocal found
        found = standing.objective is not None
        return found

    status = search(task, budget, watch=stop_at_any_tree).status
    if status == "interrupted" and not found:
        raise KeyboardInterrupt
    return status == "infeasible"
