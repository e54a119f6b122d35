"""What the worker can be asked. Importing this module loads neither HiGHS nor Numba."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paritree.solvers.milp.program.formulation import Formulation
from paritree.solvers.milp.program.full_tree import FullTree
from paritree.solvers.milp.program.rows import Matrix


@dataclass(frozen=True, eq=False)
class Whole:
    """The whole program. The answer is how `Rounds.solve` ended."""

    formulation: Formulation
    start: FullTree | None
    deadline: float | None  # by time.monotonic()
    memory_bytes: int | None


@dataclass(frozen=True, eq=False)
class Small:
    """A small program, to be minimised. The answer is an `Answer`."""

    matrix: Matrix
    costs: NDArray[np.float64]
    seconds: float = np.inf  # without a limit, a solution need not be the best


class Answer(NamedTuple):
    solution: NDArray[np.float64] | None
    infeasible: bool
