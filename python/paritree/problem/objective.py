"""What any decisions cost on a task's rows, in the user's terms."""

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
