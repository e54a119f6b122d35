"""The program's size, worked out before it is built."""

from dataclasses import dataclass

import numpy as np

from paritree.solvers.milp.program.formulation import Formulation
from paritree.solvers.milp.program.rows import n_digits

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

    def obstacle(self, memory_limit: int | None) -> str | None:
        """Why HiGHS could not hold the program, if it could not."""
        if max(self.nonzeros, self.columns) > MAX_NONZEROS:
            return f"HiGHS takes at most {MAX_NONZEROS:,} nonzeros"
        if memory_limit is not None and self.memory > memory_limit:
            return (
                f"HiGHS would need about {self.memory / 2**20:,.0f} MB for it, "
                f"over the memory limit of {memory_limit / 2**20:,.0f} MB"
            )
        return None

    def __str__(self) -> str:
        return f"{self.rows:,} rows, {self.columns:,} columns and {self.nonzeros:,} nonzeros"


def size_of(formulation: Formulation) -> Size:
    n = len(formulation.observations)
    n_nodes, n_leaves = formulation.n_nodes, formulation.n_leaves
    n_features = formulation.n_features

    columns = formulation.n_columns
    rows = n * formulation.rows_per_observation + n_features
    rows += n_nodes * (5 + n_features) + n_leaves * (2 + formulation.n_classes)
    nonzeros = int(formulation.nonzeros_per_observation().sum(dtype=float)) + n_features
    nonzeros += n_nodes * (5 * len(formulation.attributes) + 2 * n_features + 7)
    nonzeros += n_leaves * (2 * formulation.n_classes + (n + 1) * ("member" in formulation.blocks))

    if "decision" in formulation.blocks:
        each = n_leaves * formulation.n_classes
        rows += n * (each + 2)
        nonzeros += n * (each * (formulation.depth + 2) + formulation.n_classes + 2)

    amounts = formulation.amounts
    inequalities = [(cap.coefficients, 1, len(cap.coefficients)) for cap in formulation.caps]
    if formulation.limits:
        heaviest = int(np.bincount(amounts.observation, np.abs(amounts.amount)).max(initial=0)) + 1
        entries = np.diff(amounts.first)
        inequalities += [
            (limit.coefficients, heaviest, min(n, int(entries[limit.cells].sum())))
            for limit in formulation.limits
        ]
    for coefficients, factor, length in inequalities:
        digits = n_digits(factor * max(map(abs, coefficients), default=0))
        columns += digits - 1
        rows += digits
        nonzeros += digits * (length + 2)
    rows += len(formulation.added)
    nonzeros += len(formulation.added.index)
    return Size(columns, rows, nonzeros)


def check_size(formulation: Formulation, memory_limit: int | None) -> None:
    """Refuse a program that HiGHS could not hold. `memory_limit` is in bytes."""
    size = size_of(formulation)
    if (obstacle := size.obstacle(memory_limit)) is not None:
        raise ValueError(
            f"At depth {formulation.depth} the integer program has {size}, and {obstacle}. "
            "Use the search (solver='search'), which needs no such matrix, or a smaller depth."
        )
