"""Solving the program without its observations."""

import highspy
import numpy as np

from paritree.solvers.milp.highs.jobs import Answer, Small
from paritree.solvers.milp.highs.model import new_highs, pass_model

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
    "presolve": "off",  # a proof may rest on there being no solution
    "mip_rel_gap": 0.02,  # any fair one will do
}


def solve_small(job: Small, threads: int) -> Answer:
    highs = new_highs(**OPTIONS, threads=threads, time_limit=job.seconds)
    pass_model(highs, job.matrix, job.costs, 0)
    highs.run()
    if highs.getInfo().primal_solution_status == highspy.SolutionStatus.kSolutionStatusFeasible:
        return Answer(np.asarray(highs.getSolution().col_value), False)
    return Answer(
        None, highs.getModelStatus() in (Status.kInfeasible, Status.kUnboundedOrInfeasible)
    )
