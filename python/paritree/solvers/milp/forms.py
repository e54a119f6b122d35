"""Parts of the program as tasks for the search."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from paritree.problem.constraints import ColumnBudget
from paritree.problem.rules import Rules
from paritree.problem.task import Form, Task
from paritree.solvers.milp.program.formulation import Formulation
from paritree.solvers.milp.program.rows import Rows

REACH = 2.0**36  # of a form's values in all, which the engine then holds without rounding


def linear_forms(formulation: Formulation, rows: Rows) -> Rows:
    """Those of the rows that are sums over `selected`."""
    rows = formulation.rows_on(rows, "selected")
    return rows.where(np.diff(rows.start) > 0)


def with_forms(task: Task, formulation: Formulation, rows: Rows) -> Task:
    """The task with rows on `selected` as linear forms, which admit whatever the rows admit."""
    if not len(rows):
        return task
    rows, forms = rows.in_whole_numbers(REACH), []
    for first, last, lower, upper in zip(
        rows.start, rows.start[1:], rows.lower, rows.upper, strict=False
    ):
        totals = np.zeros(len(formulation.observations), np.int64)
        observations = rows.index[first:last] - formulation.blocks["selected"].first
        totals[observations] = rows.value[first:last]
        least, most = int(totals.clip(max=0).sum()), int(totals.clip(0).sum())
        at_most = None if upper >= most else float(max(upper, least - 1))
        at_least = None if lower <= least else float(min(lower, most + 1))
        values = _by_row(task, formulation, formulation.observations.spread(totals))
        if at_most is not None and at_least is not None and at_least > at_most:
            forms += [Form(values, at_most=at_most), Form(values, at_least=at_least)]
        elif at_most is not None or at_least is not None:
            forms.append(Form(values, at_most, at_least))
    return replace(task, forms=(*task.forms, *forms))


def with_limits_on_shape(task: Task, formulation: Formulation) -> Task:
    """The task with the most leaves, and the column budgets, that rows on one block imply."""
    coefficients, upper = _dense(formulation, "split")
    # No k splits have a lower sum than that of the k least coefficients.
    fits = np.all(np.cumsum(np.sort(coefficients), axis=1) <= upper[:, None], axis=0)
    leaves = int((np.flatnonzero(fits) + 1).max(initial=0)) + 1
    if leaves < min(task.rules.max_leaf_nodes or np.inf, formulation.n_leaves):
        task = task.under(max_leaf_nodes=leaves)

    coefficients, upper = _dense(formulation, "uses")
    costs, usable = coefficients.clip(0), np.ones(formulation.n_features, bool)
    while True:  # A budget is what a row leaves once each column that can lower its sum is used.
        room = (upper - coefficients.clip(max=0) @ usable).clip(0)
        if not np.any(too_dear := usable & (costs > room[:, None]).any(axis=0)):
            break
        usable &= ~too_dear
    names = task.dataset.encoded.schema.names
    budgets = [
        ColumnBudget(most, dict(zip(names, own, strict=True)))
        for own, most in zip(costs, room, strict=True)
        if own.sum() > most
    ]
    return task.under(constraints=[*(task.rules.constraints or ()), *budgets]) if budgets else task


def _dense(formulation: Formulation, name: str) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The added rows on one block alone, as `coefficients @ variables <= upper`."""
    rows = formulation.rows_on(formulation.added, name).in_whole_numbers(REACH)
    block = formulation.blocks[name]
    values = np.zeros((len(rows), *block.shape))
    values[rows.row_of_entry, rows.index - block.first] = rows.value
    return np.vstack([values, -values]), np.append(rows.upper, -rows.lower)


def part_of(task: Task, formulation: Formulation, here: NDArray[np.intp], depth: int) -> Task:
    """The task of a subtree over these observations, without the rules on the whole tree."""
    inside = np.zeros(len(formulation.observations), np.int64)
    inside[here] = 1
    weights = _by_row(task, formulation, inside[formulation.observations.of_row])
    total = float(len(weights))
    if task.weights is not None:
        weights, total = weights * task.weights, float(task.weights.sum())
    class_weight = dict(zip(task.dataset.labels.classes, task.class_costs, strict=True))
    rules = Rules(
        max_depth=depth,
        pos_label=task.rules.pos_label,
        class_weight=None if task.rules.class_weight is None else class_weight,
        min_samples_leaf=formulation.min_samples_leaf,
        leaf_penalty=task.rules.leaf_penalty * total / weights.sum(),
        thresholds=task.rules.thresholds,
        category_sets=task.rules.category_sets,
    )
    return Task(task.dataset, rules, weights, given_sets=task.sets)


def _by_row(task: Task, formulation: Formulation, values: NDArray[np.int64]) -> NDArray[np.float64]:
    """Values for the formulation's rows, with a 0 for each of the task's that it left out."""
    padded = np.zeros(task.dataset.encoded.n_rows)
    padded[formulation.kept] = values
    return padded
