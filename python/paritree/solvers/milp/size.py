"""The program's size, worked out before it is built."""

from dataclasses import dataclass

import numpy as np

from paritree.solvers.milp.formulation import Formulation
from paritree.solvers.milp.rows import n_digits

MAX_NONZEROS = 2**31 - 1  # HiGHS indexes with 32 bits

# What the solving process needs to take the model in and set up its search, as measured.
BYTES_PER_NONZERO = 100
BYTES_PER_ROW = 300


@dataclass(frozen=True)
class Size:
    """Upper estimates, exact but for a few rows at the nodes and the constraints."""

    columns: int
    rows: int
    nonzeros: int

    @property
    def memory(self) -> int:
        """The bytes that HiGHS needs before it can begin."""
        return BYTES_PER_NONZERO * self.nonzeros + BYTES_PER_ROW * (self.rows + self.columns)

    def __str__(self) -> str:
        return f"{self.rows:,} rows, {self.columns:,} columns and {self.nonzeros:,} nonzeros"


def size_of(formulation: Formulation) -> Size:
    n = len(formulation.observations)
    n_nodes, n_leaves = formulation.n_nodes, formulation.n_leaves
    n_features = len(formulation.attributes.codings)

    columns = formulation.n_columns
    rows = n * formulation.rows_per_observation + n_features
    rows += n_nodes * (5 + n_features) + n_leaves * (2 + formulation.n_classes)
    nonzeros = int(formulation.nonzeros_per_observation().sum(dtype=float)) + n_features
    nonzeros += n_nodes * (5 * len(formulation.attributes) + 2 * n_features + 7)
    nonzeros += n_leaves * (2 * formulation.n_classes + (n + 1) * ("member" in formulation.blocks))

    cell_rows = np.bincount(formulation.row_cells).tolist()
    heaviest = int(formulation.observations.total(formulation.row_weights).max())
    for limit in formulation.limits:
        digits = n_digits(heaviest * max(map(abs, limit.coefficients), default=0))
        involved = sum(cell_rows[cell] for cell in limit.cells if cell < len(cell_rows))
        columns += digits - 1
        rows += digits
        nonzeros += digits * (min(n, involved) + 2)
    rows += sum(len(added) for added in formulation.user_rows)
    nonzeros += sum(len(added.index) for added in formulation.user_rows)
    return Size(columns, rows, nonzeros)


def check_size(formulation: Formulation, memory_limit: int | None) -> Size:
    """Refuse a program that HiGHS could not hold. `memory_limit` is in bytes."""
    size = size_of(formulation)
    if max(size.nonzeros, size.columns) > MAX_NONZEROS:
        problem = f"HiGHS takes at most {MAX_NONZEROS:,} nonzeros"
    elif memory_limit is not None and size.memory > memory_limit:
        problem = (
            f"HiGHS would need about {size.memory / 2**20:,.0f} MB for it, "
            f"over the memory limit of {memory_limit / 2**20:,.0f} MB"
        )
    else:
        return size
    raise ValueError(
        f"At depth {formulation.depth} the integer program has {size}, and {problem}. "
        "Use the search (solver='search'), which needs no such matrix, or a smaller depth."
    )
