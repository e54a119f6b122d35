"""What any decisions cost on a task's rows, in the user's terms."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.problem.sums import Amounts
from paritree.problem.task import Task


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


def with_capped_costs(task: Task, objective: float) -> Task | None:
    """The task with no cost far dearer than a tree of this objective, or None if it has none.

    A tree that pays a capped cost is still worse than that one, so the optimum is the same.
    """
    costs, weights = task.dataset.costs, 1.0 if task.weights is None else task.weights[:, None]
    assert costs is not None
    with np.errstate(divide="ignore", invalid="ignore"):
        room = np.divide(2 * (objective - objective_range(task)[0]), weights)
    capped = np.fmin(costs, costs.min(axis=1, keepdims=True) + room)
    if np.array_equal(capped, costs):
        return None
    return replace(task, dataset=replace(task.dataset, costs=capped), given_sets=task.sets)
