"""Handing the program to HiGHS. Importing this module loads highspy."""

from typing import Any

import highspy
import numpy as np
from numpy.typing import NDArray

from paritree.solvers.milp.program.rows import Matrix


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
