"""What any decisions cost on a task's rows, in the user's terms."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.problem.sums import Amounts
from paritree.problem.task import Task

_FAR = 1000  # times: a difference of scale that ordinary costs do not have


def row_costs(task: Task, decisions: Any) -> NDArray[np.float64]:
    """The cost of each row's decision, a position in the classes, before the row's weight."""
    labels, costs = task.dataset.labels.codes, task.dataset.costs
    if costs is None:
        return np.where(labels == decisions, 0.0, np.take(task.class_costs, labels))
    return np.asarray(costs[np.arange(len(costs)), decisions])


def total_cost(task: Task, costs: NDArray[np.float64]) -> float:
    return float(Amounts.of(costs).times(task.amounts).total())


def objective_range(task: Task) -> tuple[float, float]:
    """The objective of deciding every row at its least cost, and what the worst would add.

    Where each error costs 1 they are 0 and the total weight, so a share of that span stands to
    any objective as a loss of accuracy stands to the errors.
    """
    if (costs := task.dataset.costs) is None:
        return 0.0, float(task.class_totals @ task.class_costs)
    least = costs.min(axis=1)
    return total_cost(task, least), total_cost(task, costs.max(axis=1) - least)


def is_coarse(task: Task, regret: float, units: int) -> bool:
    """Whether prohibitive costs or weights may have rounded away what tells good trees apart.

    `regret` is a tree's objective above the least, and `units` the solver's figure for it.
    """
    span, unit = objective_range(task)[1], task.problem.cost_unit
    if abs(regret - units * unit) > regret / _FAR:
        return True
    if not 0 < regret * _FAR < span:
        return False
    paid = _regrets(task) * _weights(task)
    is_exact = np.allclose(paid / unit, np.rint(paid / unit), rtol=1e-12, atol=0)
    return not is_exact and np.fmin(paid.max(axis=1), 2 * regret).sum() * _FAR < span


def with_capped_costs(task: Task, regret: float) -> Task | None:
    """The task in costs above each row's least, with none over twice a known tree's `regret`.

    A tree that pays a capped cost is still worse than that one, so the optimum is the same. None
    if nothing is capped.
    """
    regrets = _regrets(task)
    with np.errstate(divide="ignore", invalid="ignore"):
        capped = np.fmin(regrets, 2 * regret / _weights(task))
    if np.array_equal(capped, regrets):
        return None
    rules, dataset = replace(task.rules, class_weight=None), replace(task.dataset, costs=capped)
    return replace(task, dataset=dataset, rules=rules, given_sets=task.sets)


def _regrets(task: Task) -> NDArray[np.float64]:
    costs = np.column_stack([row_costs(task, decision) for decision in range(task.n_classes)])
    return np.asarray(costs - costs.min(axis=1, keepdims=True))


def _weights(task: Task) -> NDArray[np.float64]:
    return np.ones((1, 1)) if task.weights is None else task.weights[:, None]
