"""Handing the program to HiGHS. Importing this module loads highspy."""

from typing import Any

import highspy
import numpy as np
from numpy.typing import NDArray

from paritree.solvers.milp.highs.jobs import Answer, Small
from paritree.solvers.milp.program.rows import Matrix

Status = highspy.HighsModelStatus

# Small programs are solved by the hundred, and their trees are too small to repay a heuristic.
SMALL_OPTIONS: dict[str, bool | float | str] = {
    "output_flag": False,
    "mip_heuristic_run_feasibility_jump": False,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_allow_restart": False,
    "mip_detect_symmetry": False,
    "mip_pscost_minreliable": 0,
    "presolve": "off",  # a proof may rest on there being no solution
    "mip_rel_gap": 0.02,  # any fair one will do
}


def check(status: Any, action: str) -> None:
    """HiGHS reports a failure only in the value that it returns."""
    if status == highspy.HighsStatus.kError:
        raise RuntimeError(f"HiGHS could not {action}.")


def new_highs(**options: bool | float | str) -> Any:
    """A HiGHS that prints nothing."""
    highs = highspy.Highs()  # type: ignore[no-untyped-call, unused-ignore]
    for name, value in {"log_to_console": False, **options}.items():
        check(highs.setOptionValue(name, value), f"set its option {name}")
    return highs


def pass_model(highs: Any, matrix: Matrix, costs: NDArray[np.float64], offset: float) -> None:
    """Give HiGHS the whole program in one call. Columns beyond `costs` cost nothing."""
    rows, n_columns = matrix.rows, len(matrix.lower)
    status = highs.passModel(
        n_columns,
        len(rows),
        len(rows.index),
        int(highspy.MatrixFormat.kRowwise),
        int(highspy.ObjSense.kMinimize),
        offset,
        np.pad(costs, (0, n_columns - len(costs))),
        matrix.lower,
        matrix.upper,
        rows.lower,
        rows.upper,
        rows.start,
        rows.index,
        rows.value,
        matrix.integrality,
    )
    check(status, "take the model")


def solve_small(job: Small, threads: int) -> Answer:
    highs = new_highs(**SMALL_OPTIONS, threads=threads, time_limit=job.seconds)
    pass_model(highs, job.matrix, job.costs, 0)
    highs.run()
    return Answer(solution_of(highs), status_of(highs) == Status.kInfeasible)


def solution_of(highs: Any) -> NDArray[np.float64] | None:
    found = highs.getInfo().primal_solution_status == highspy.SolutionStatus.kSolutionStatusFeasible
    return np.asarray(highs.getSolution().col_value) if found else None


def status_of(highs: Any) -> Any:
    """Every column is bounded, or costs more as it grows, so no program here is unbounded."""
    status = highs.getModelStatus()
    return Status.kInfeasible if status == Status.kUnboundedOrInfeasible else status
