"""Solving a master problem, a skeleton or a neighbourhood."""

from dataclasses import replace

import highspy
import numpy as np

from paritree.solvers.milp.highs.jobs import Answer, Small
from paritree.solvers.milp.highs.model import new_highs, pass_model
from paritree.solvers.milp.program.rows import stack

Status = highspy.HighsModelStatus

# These programs are solved by the hundred, and their trees are too small to repay a heuristic.
OPTIONS: dict[str, bool | float | str] = {
    "output_flag": False,
    "mip_heuristic_run_feasibility_jump": False,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_allow_restart": False,
    "mip_detect_symmetry": False,
    "mip_pscost_minreliable": 0,
}


def solve_small(job: Small, threads: int) -> Answer:
    matrix, options = job.matrix, {**OPTIONS, "threads": threads, "time_limit": job.seconds}
    if job.formulation is None:
        # A proof may rest on this one's being infeasible, and any fair solution will do.
        options |= {"presolve": "off", "mip_rel_gap": 0.02}
    else:
        from paritree.solvers.milp.program.assembly import assemble

        matrix = replace(matrix, rows=stack([assemble(job.formulation).rows, matrix.rows]))
        options |= {"mip_rel_gap": 0.0, "objective_bound": job.cutoff}
    highs = new_highs(**options)
    pass_model(highs, matrix, job.costs, 0)
    highs.run()
    if highs.getInfo().primal_solution_status == highspy.SolutionStatus.kSolutionStatusFeasible:
        return Answer(np.asarray(highs.getSolution().col_value), False)
    return Answer(
        None, highs.getModelStatus() in (Status.kInfeasible, Status.kUnboundedOrInfeasible)
    )
