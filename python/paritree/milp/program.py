"""The public face of the integer program."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paritree.budget import Budget, start_budget
from paritree.checks import check_choice
from paritree.errors import InfeasibleError, suggest
from paritree.fitting.settings import PARAMETERS, Settings
from paritree.fitting.verbose import print_line
from paritree.milp.user_input import read_rows, read_start
from paritree.model import Result, Tree
from paritree.model.atomic import PathLike
from paritree.problem.cases import Cases
from paritree.problem.rules import Rules
from paritree.problem.task import Task
from paritree.solvers.interface import Outcome
from paritree.solvers.milp.program.formulate import formulate
from paritree.solvers.milp.program.formulation import FORMULATIONS, Formulation
from paritree.solvers.milp.program.rows import Rows
from paritree.solvers.milp.program.size import check_size, size_of
from paritree.solvers.milp.solver import solve_highs
from paritree.solvers.reasons import warn_of_tiny_groups
from paritree.solvers.run import attempt_all, deliver

_PARAMETERS = [name for name in PARAMETERS if hasattr(Rules, name)]
_PARAMETERS += ["categorical_features", "memory_limit"]


def build(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    sensitive_features: Any = None,
    quantities: Any = None,
    costs: Any = None,
    formulation: str = "tight",
    merge_neighbours: bool = False,
    **params: Any,
) -> "Program":
    """The integer program for the problem that `FairTreeClassifier` would solve.

    `formulation="printed"` gives the equations of Nijeboer (2023) without their tightening.
    `merge_neighbours` joins neighbouring values that hold only one label; the program is smaller,
    but may no longer contain the best tree. `params` are the estimator's rules and costs,
    `categorical_features` and `memory_limit`, but `monotonic_cst` and `max_depth=None` are refused.
    """
    check_choice("formulation", formulation, FORMULATIONS)
    settings = Settings.from_params(params, _PARAMETERS)
    task = settings.read_task(Cases(X, y, sample_weight, sensitive_features, quantities, costs))
    warn_of_tiny_groups(task)
    printed = formulation == "printed"
    formulated = formulate(task, printed=printed, merge_neighbours=merge_neighbours)
    check_size(formulated, None)  # memory matters only where the whole matrix is built
    return Program(task, formulated, settings.start_budget().memory_bytes)


class Program:
    """An integer program whose solutions are trees. `build` makes one."""

    def __init__(self, task: Task, formulation: Formulation, memory_bytes: int | None) -> None:
        self._task = task
        self._formulation = formulation
        self._memory_bytes = memory_bytes
        self._added: list[Rows] = []

    @cached_property
    def blocks(self) -> Mapping[str, NDArray[np.int64]]:
        """The numbers of the program's columns, as one array for each kind of variable."""
        blocks = self._formulation.blocks
        return MappingProxyType({name: block.columns for name, block in blocks.items()})

    @property
    def attribute_columns(self) -> tuple[str, ...]:
        """The column of `X` behind each attribute, the second axis of the "feature" block."""
        names = self._task.dataset.encoded.schema.names
        return tuple(names[column] for column in self._formulation.attribute_column)

    @property
    def observation_of_row(self) -> NDArray[np.int32]:
        """The observation that each training row was merged into. Rows of weight 0 are absent."""
        return self._formulation.observations.of_row.copy()

    def uses(self, *columns: str) -> NDArray[np.int64]:
        """The binary variables that are 1 when the tree splits on these columns of `X`."""
        names = self._task.dataset.encoded.schema.names
        for column in columns:
            if column not in names:
                raise ValueError(f"X has no column {column!r}. {suggest(column, names)}")
        return self._formulation.blocks["uses"].columns[[names.index(name) for name in columns]]

    def add_rows(
        self,
        columns: ArrayLike,
        coefficients: ArrayLike = 1,
        *,
        lower: ArrayLike | None = None,
        upper: ArrayLike | None = None,
    ) -> None:
        """Require `lower <= sum(coefficients * variables) <= upper`.

        `columns` come from `blocks` or `uses`: a vector gives one row, and a matrix one for each
        of its lines. The other arguments are broadcast. A column named twice counts twice.
        """
        n_columns = self._formulation.n_columns
        self._added.append(read_rows(columns, coefficients, lower, upper, n_columns))

    def write(self, path: PathLike) -> None:
        """Write the program, added rows included, to a file named `*.mps` or `*.lp`."""
        suffix = os.path.splitext(path)[1].lower()
        if suffix not in (".mps", ".lp"):
            raise ValueError(
                f"Cannot tell the format of {os.fspath(path)!r}. End its name in .mps or .lp."
            )
        from paritree.milp.files import write_program

        formulation = self._formulation.adding(self._added)
        check_size(formulation, self._memory_bytes)
        write_program(self._task, formulation, path, suffix)

    def solve(
        self,
        *,
        start: Any = None,
        warm_start_mip: bool = True,
        time_limit: float | None = 60,
        work_limit: float | None = None,
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> tuple[Tree, Result]:
        """Solve with the search and HiGHS together, or if not `warm_start_mip` with HiGHS alone.

        `start` is a tree or a fitted model to beat; if it breaks a rule or an added row, a warning
        says which. Ctrl-C raises `FitInterrupted`, whose `model` holds the best tree so far.
        """
        task = self._task
        budget = start_budget(time_limit, None, n_jobs, work_limit=work_limit)
        budget = replace(budget, memory_bytes=self._memory_bytes)

        def solver(task: Task, budget: Budget) -> list[Outcome]:
            outcome = solve_highs(
                task,
                budget,
                formulation=self._formulation.adding(self._added),
                given=None if start is None else read_start(start, task, task.max_depth),
                warm=warm_start_mip,
                log=print_line if verbose else None,
            )
            if outcome.status == "infeasible" and self._added:
                names = [*task.rules.restrictions(), "add_rows"]
                raise InfeasibleError(
                    f"No tree of depth {task.max_depth} meets the constraints from "
                    f"{' and '.join(names)}; this is proved. Loosen them, or allow a deeper tree.",
                    names,
                )
            return [outcome]

        model = deliver(attempt_all(solver, task, budget)[0].require(budget), {})
        return model.tree, model.result

    def __repr__(self) -> str:
        return f"Program({size_of(self._formulation.adding(self._added))})"
