"""A task as a formulation."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from paritree.errors import Message
from paritree.problem.task import Task
from paritree.solvers.milp.program.attributes import Attributes, code_column
from paritree.solvers.milp.program.formulation import Cap, CellAmounts, Formulation, Limit
from paritree.solvers.milp.program.observations import Observations, merge_rows
from paritree.solvers.milp.program.rows import uniform_rows


def check_rules(task: Task) -> None:
    """Refuse what the program has no rows for."""
    if task.space.monotone:
        words = "The integer program cannot state {monotonic_cst}. Leave it out, or use the search."
        raise ValueError(Message(words))
    if task.rules.max_depth is None:
        words = "The integer program needs a whole {max_depth}. Set one, or use the search."
        raise ValueError(Message(words))


def formulate(task: Task, *, printed: bool = False, merge_neighbours: bool = False) -> Formulation:
    check_rules(task)
    problem, dataset = task.problem, task.dataset
    kept = slice(None) if task.weights is None else np.flatnonzero(problem.weights)
    labels = dataset.labels.codes[kept]
    table = problem.table if task.space.thresholds else dataset.table
    merge_by, columns, sets = labels if merge_neighbours else None, [], task.sets
    for at, column in enumerate(dataset.encoded.schema.columns):
        ranks = table.ranks(at)[kept]
        if at in sets and sets[at].listed:  # no category may be tested alone
            ranks = np.zeros_like(ranks)
        columns.append(code_column(table.values(at), ranks, column.kind == "category", merge_by))
    for at, own in sets.items():
        codes = dataset.encoded.columns[at][kept]
        columns += [code_column(np.arange(c.max() + 1.0), c[codes], False) for c in own.chains]
    # A sensitive column has no attribute, unless the program would then have none at all.
    for at in dataset.withheld if len(dataset.withheld) < len(columns) else ():
        columns[at] = replace(columns[at][0], zeros=np.zeros(0, np.int32)), columns[at][1]
    codings, levels = zip(*columns, strict=True)
    attributes = Attributes(codings, sets)
    has_errors = printed or task.n_classes > 2  # with two classes, z says all that e does
    observations = merge_rows(levels, labels, by_label=has_errors)

    partitions = [(cells[kept], amounts[kept]) for cells, amounts in problem.partitions]
    cell_costs = np.vstack([problem.cell_costs, np.zeros(task.n_classes, np.int64)])  # cell -1
    costs = observations.total(
        np.sum([cell_costs[cells] * amounts[:, None] for cells, amounts in partitions], axis=0)
    )
    limits = [
        Limit(each.cells, each.coefficients, each.upper)
        for each in problem.constraints
        if problem.split_cell not in each.cells
    ]
    present = {
        "error": has_errors,
        "selected": not has_errors or bool(limits),
        "decision": has_errors and not _only_errors_cost(costs, observations.labels),
    }
    return Formulation(
        depth=task.max_depth,
        attributes=attributes,
        attribute_column=np.array(attributes.sources)[attributes.column, 0],
        n_features=len(dataset.encoded.columns),
        observations=observations,
        kept=kept,
        decision_costs=costs,
        split_cost=problem.split_cost,
        positive=np.isin(np.arange(task.n_classes), task.positive),
        outcomes=tuple(name for name in present if present[name]),
        min_samples_leaf=task.space.min_leaf_rows if task.max_depth else 1,
        amounts=_amounts(partitions, observations, limits, len(cell_costs)),
        limits=limits,
        caps=list(_caps(task)),
        printed=printed,
        merged_neighbours=merge_neighbours,
    )


def _only_errors_cost(costs: NDArray[np.int64], labels: NDArray[np.int32]) -> bool:
    """Whether each observation's label is its cheapest decision, and the others cost the same."""
    wrong = labels[:, None] != np.arange(costs.shape[1])
    return bool(np.all((costs == costs.max(axis=1, keepdims=True)) | ~wrong))


def _amounts(
    partitions: list[tuple[NDArray[np.int32], NDArray[np.int64]]],
    observations: Observations,
    limits: list[Limit],
    n_cells: int,
) -> CellAmounts:
    limited = np.zeros(n_cells, bool)
    limited[[cell for limit in limits for cell in limit.cells]] = True
    cells, amounts = (np.concatenate(each) for each in zip(*partitions, strict=True))
    entries = np.flatnonzero(limited[cells])
    entries = entries[np.argsort(cells[entries], kind="stable")]
    first = np.searchsorted(cells[entries], np.arange(n_cells + 1))
    of_row = observations.of_row
    return CellAmounts(first, of_row[entries % len(of_row)], amounts[entries])


def _caps(task: Task) -> Iterator[Cap]:
    if task.rules.max_leaf_nodes is not None:
        yield Cap("split", [1] * (2**task.max_depth - 1), int(task.rules.max_leaf_nodes) - 1)
    for budget, costs in task.space.budgets:
        row = uniform_rows(([range(len(costs))], costs), upper=min(budget.at_most, 2 * sum(costs)))
        row = row.in_whole_numbers(2.0**40)
        whole = np.bincount(row.index, row.value, len(costs)).astype(np.int64)
        yield Cap("uses", whole.tolist(), int(row.upper[0]))
