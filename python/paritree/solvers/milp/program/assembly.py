"""The whole program as the arrays that HiGHS takes."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from numpy.typing import NDArray

from paritree.solvers.milp.program.formulation import Formulation
from paritree.solvers.milp.program.kernels import write_observation_rows
from paritree.solvers.milp.program.rows import Matrix, Rows, stack
from paritree.solvers.milp.program.size import check_size
from paritree.solvers.milp.program.tree_rows import (
    column_domains,
    decision_rows,
    exact_inequalities,
    leaf_rows,
    node_rows,
)

KERNEL_BLOCKS = ("feature", "threshold", "prediction", "path", "error", "selected", "member")


def assemble(formulation: Formulation, threads: int = 1) -> Matrix:
    """Rows: each observation's, the nodes', the leaves', the constraints', then the user's.

    Columns: the formulation's blocks, then the carries of the constraints.
    """
    check_size(formulation, None)
    inequalities = exact_inequalities(formulation)
    parts = [
        *node_rows(formulation),
        *leaf_rows(formulation),
        *decision_rows(formulation),
        *(row for inequality in inequalities for row in inequality.rows),
        formulation.added_for_highs,
    ]
    first_nonzero = np.append(0, np.cumsum(formulation.nonzeros_per_observation()))
    others = stack(parts)
    row, at = len(formulation.observations) * formulation.rows_per_observation, first_nonzero[-1]
    n_rows, n_nonzeros = row + len(others), at + len(others.index)
    rows = Rows(
        np.empty(n_rows + 1, np.int32),
        np.empty(n_nonzeros, np.int32),
        np.empty(n_nonzeros),
        np.empty(n_rows),
        np.empty(n_rows),
    )

    _write_observations(formulation, first_nonzero, rows, threads)
    rows.start[row:] = at + others.start
    rows.lower[row:], rows.upper[row:] = others.lower, others.upper
    rows.index[at:], rows.value[at:] = others.index, others.value
    return Matrix(rows, *column_domains(formulation, inequalities), inequalities)


def _write_observations(
    formulation: Formulation, first_nonzero: NDArray[np.int64], rows: Rows, threads: int
) -> None:
    attributes, blocks = formulation.attributes, formulation.blocks
    write = partial(
        write_observation_rows,
        first_nonzero,
        formulation.extents.big_m_left,
        formulation.extents.big_m_right,
        formulation.observations.labels,
        formulation.observations.levels,
        attributes.offsets,
        attributes.entry_attribute,
        attributes.entry_value,
        formulation.positive,
        formulation.depth,
        len(attributes),
        formulation.rows_per_observation,
        tuple(blocks[name].first if name in blocks else -1 for name in KERNEL_BLOCKS),
        rows.start,
        rows.index,
        rows.value,
        rows.lower,
        rows.upper,
    )
    edges = [len(formulation.observations) * part // threads for part in range(threads + 1)]
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(write, edges[:-1], edges[1:]))
