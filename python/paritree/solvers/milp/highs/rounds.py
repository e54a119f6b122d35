"""Running HiGHS until its answer is a proof in whole numbers, or cannot become one."""

import math
import time
from collections.abc import Callable
from typing import Any

import highspy
import numpy as np
from numpy.typing import NDArray

from paritree.solvers.milp.highs.model import (
    Status,
    check,
    new_highs,
    pass_model,
    solution_of,
    status_of,
)
from paritree.solvers.milp.program.assembly import assemble
from paritree.solvers.milp.program.formulation import Formulation
from paritree.solvers.milp.program.full_tree import FullTree, read_solution
from paritree.solvers.milp.program.rows import SAFE_COEFFICIENT, ExactInequality
from paritree.solvers.milp.program.verdict import judge

OPTIONS: dict[str, float | str] = {
    "mip_rel_gap": 0.0,
    "mip_abs_gap": 0.0,
    # Presolve finds little to remove here, and on a large model it can take the whole time limit.
    "presolve": "off",
    "presolve_rule_off": 1 << 14,  # Sparsify, the slowest rule, which heuristics would still run
}


class Rounds:
    """One solve. It sends ("log", text), ("tree", tree) and ("bound", bound).

    HiGHS minimises the costs divided by `unit` and rounded down, which keeps them within its
    precision and its bound valid. One round settles it when nothing was rounded away. Otherwise
    each further round asks for a tree that is strictly better in exact arithmetic, until there is
    none.
    """

    def __init__(self, formulation: Formulation, threads: int, send: Callable[..., None]) -> None:
        self.formulation = formulation
        self.send = send
        self.best: int | None = None
        self.bound = 0
        self.ceiling: int | None = None  # what this round's trees must beat
        self.failure: BaseException | None = None

        self.costs, self.offset = formulation.objective()
        self.unit = int(np.gcd.reduce(self.costs)) or 1
        largest = int(np.abs(self.costs).max())
        if largest // self.unit > SAFE_COEFFICIENT:
            self.unit = -(-largest // SAFE_COEFFICIENT)
        self.remainder = self.offset % self.unit

        self.highs = new_highs(threads=threads, **OPTIONS)
        self.highs.cbLogging.subscribe(lambda event: send("log", event.message))
        self.highs.cbMipImprovingSolution.subscribe(self._on_solution)
        self.highs.cbMipInterrupt.subscribe(self._on_bound)
        matrix = assemble(formulation, threads)
        self.inequalities = matrix.inequalities
        self.model_bytes = matrix.nbytes
        coarse = (self.costs // self.unit).astype(float)
        pass_model(self.highs, matrix, coarse, self.offset // self.unit)

    def solve(self, start: FullTree | None, deadline: float | None) -> str:
        """Returns "finished", "infeasible", "time_limit", "memory_limit" or "unproved"."""
        if start is not None:
            self._set_start(start)
        while True:
            status = self._run(deadline)
            if status == Status.kTimeLimit:
                return "time_limit"
            if status == Status.kMemoryLimit:
                return "memory_limit"
            if status == Status.kInfeasible and self.best == self.ceiling:
                if self.best is None:
                    return "infeasible"
                self.send("bound", self.best)
                return "finished"
            if status != Status.kOptimal or self.best is None or self.best == self.ceiling:
                return "unproved"  # nothing that HiGHS found this round passed the exact check
            if self.bound >= self.best or self.formulation.doubt:
                return "finished"
            self._demand_better(self.best)

    def _set_start(self, start: FullTree) -> None:
        verdict = judge(self.formulation, start)
        self.best = verdict.objective
        values = np.zeros(self.highs.getNumCol())
        values[: self.formulation.n_columns] = verdict.solution
        for inequality in self.inequalities:
            inequality.fill_carries(values)
        solution = highspy.HighsSolution()
        solution.col_value = values
        check(self.highs.setSolution(solution), "take the start")
        # This heuristic only looks for a first tree, and spends long on it in a large model.
        self.highs.setOptionValue("mip_heuristic_run_feasibility_jump", False)

    def _run(self, deadline: float | None) -> Any:
        if deadline is not None:
            self.highs.setOptionValue("time_limit", max(deadline - time.monotonic(), 0.0))
        self.highs.run()
        if self.failure is not None:
            raise self.failure
        status, info = status_of(self.highs), self.highs.getInfo()
        if (solution := solution_of(self.highs)) is not None:
            self._offer(solution)
        if status in (Status.kOptimal, Status.kTimeLimit) and info.valid:
            self._raise_bound(info.mip_dual_bound)
        return status

    def _demand_better(self, objective: int) -> None:
        self.ceiling = objective
        columns = np.flatnonzero(self.costs)
        upper = objective - 1 - self.offset
        cutoff = ExactInequality(columns, self.costs[columns], upper, self.highs.getNumCol())
        for carry in cutoff.carries:
            check(self.highs.addVar(-cutoff.carry_limit, cutoff.carry_limit), "add a column")
            self.highs.changeColIntegrality(int(carry), highspy.HighsVarType.kInteger)
        for row in cutoff.rows:
            status = self.highs.addRow(-np.inf, row.upper[0], len(row.index), row.index, row.value)
            check(status, "add a row")
        self.highs.clearSolver()

    def _offer(self, solution: NDArray[np.float64]) -> None:
        verdict = judge(self.formulation, read_solution(self.formulation, solution))
        if verdict.broken is None and (self.best is None or verdict.objective < self.best):
            self.best = verdict.objective
            self.send("tree", verdict.tree)

    def _raise_bound(self, dual_bound: float) -> None:
        if not math.isfinite(dual_bound):
            return
        # Objectives are whole, so the bound rounds up, but only from safely above the last one.
        whole = math.ceil(dual_bound - 1e-3 - 1e-9 * abs(dual_bound))
        bound = whole * self.unit + self.remainder
        if self.ceiling is not None:
            bound = min(bound, self.ceiling)
        if bound > self.bound:
            self.bound = bound
            self.send("bound", bound)

    def _on_solution(self, event: Any) -> None:
        try:
            self._offer(np.asarray(event.data_out.mip_solution))
        except Exception as error:  # raised through HiGHS, it would leave a false status behind
            self.failure = error

    def _on_bound(self, event: Any) -> None:
        self._raise_bound(event.data_out.mip_dual_bound)
        if self.failure is not None:
            event.interrupt()
