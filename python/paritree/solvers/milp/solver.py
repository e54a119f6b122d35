"""Which stages a program goes through. Each runs only if those before it left a gap."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from paritree import _core
from paritree.budget import Budget
from paritree.errors import ParitreeWarning, warn
from paritree.problem.task import Task
from paritree.solvers.interface import COLD, Outcome, WarmStart
from paritree.solvers.milp.highs.jobs import Whole
from paritree.solvers.milp.neighbourhoods.driver import improve
from paritree.solvers.milp.program.formulate import check_rules, formulate
from paritree.solvers.milp.program.formulation import Formulation
from paritree.solvers.milp.program.size import check_size, size_of
from paritree.solvers.milp.program.verdict import A_RULE, Verdict
from paritree.solvers.milp.relaxation import relax
from paritree.solvers.milp.state import Solve
from paritree.solvers.recount import recount
from paritree.solvers.search import search
from paritree.tree.nodes import NO_TEST, flatten

HOPEFUL_NONZEROS = 200_000  # within a time limit, HiGHS gets nowhere on a larger program
FREED_BYTES_PER_SECOND = 8e9  # by a killed process


def solve_highs(
    task: Task,
    budget: Budget,
    start: WarmStart = COLD,
    *,
    formulation: Formulation | None = None,
    given: "_core.Nodes | None" = None,
    warm: bool = True,
    log: Callable[[str], None] | None = None,
) -> Outcome:
    """Solve the program, from the `given` tree if it is feasible. Unless `warm`, by HiGHS alone."""
    check_rules(task)
    if warm and formulation is None:  # with no added rows, the search's proof is the program's
        return replace(search(task, budget, start), solver="highs")
    formulation = formulation or formulate(task)
    if not warm:
        check_size(formulation, budget.memory_bytes)

    solve = Solve(task, formulation, budget, log)
    with solve:
        _offer_constant(solve)
        if given is not None:
            start = replace(start, trees=[*start.trees, given])
            _offer_start(solve, given)
        if warm:
            solve.raise_bound(start.lower_bound, "search")
            guide = relax(solve, start)
            if solve.running:
                _close_gap(solve, guide)
        else:
            _solve_whole(solve)
    return solve.conclude()


def _offer_constant(solve: Solve) -> None:
    """The best tree of one leaf that meets the rows, if there is one."""
    for decision in np.argsort(solve.formulation.decision_costs.sum(axis=0), kind="stable"):
        if solve.best is None:
            solve.offer_nodes(flatten([NO_TEST], [[-1, -1, decision]]))


def _offer_start(solve: Solve, nodes: "_core.Nodes") -> None:
    """As it stands, since a row may need its idle splits, or else without them."""
    broken = solve.offer_nodes(nodes).broken
    if broken and solve.offer_nodes(_core.polish(solve.task.problem, nodes)).broken:
        if broken == A_RULE:
            broken = " and ".join(recount(solve.task, nodes).broken_rules()) or broken
        warn(f"The start is discarded, since it breaks {broken}.", ParitreeWarning)


def _close_gap(solve: Solve, guide: Verdict | None) -> None:
    formulation, budget = solve.formulation, solve.budget
    size = size_of(formulation)
    fits = size.obstacle(budget.memory_bytes) is None
    hopeful = fits and (size.nonzeros <= HOPEFUL_NONZEROS or not formulation.depth)
    if budget.time_limit is not None and not hopeful:
        improve(solve, guide, budget, patience=math.inf)
        return
    # The more trees there are, the longer the neighbourhoods stay the better use of the time.
    patience = min(formulation.n_nodes * len(formulation.observations) / 20, 300)
    improve(solve, guide, budget.share(0.5), patience)
    if fits:
        _solve_whole(solve)
    elif solve.running:
        solve.note(status="memory_limit")


def _solve_whole(solve: Solve) -> None:
    if not solve.running:
        return
    formulation, budget, best = solve.formulation, solve.budget, solve.best
    ending = min(
        size_of(formulation).memory / FREED_BYTES_PER_SECOND, (budget.remaining() or 0) / 10
    )
    solve.budget = budget = budget.less(ending)
    # A little early, so that HiGHS can report its last bound before it is killed.
    limit = budget.time_limit
    deadline = None if limit is None else budget.started + limit - min(0.2, limit / 20)
    start = best.tree if best is not None and best.tree.split.any() else None
    if start is not None:
        objective = solve.task.objective_value(int(solve.objective))
        solve.say(f"Starting HiGHS from a tree with the objective {objective:,}.")
    status = solve.ask(Whole(formulation, start, deadline, budget.memory_bytes))
    if status == "infeasible" and formulation.doubt is None:
        solve.raise_bound(math.inf, "highs")
    if status is not None and solve.running:
        solve.note(status=status if status in ("time_limit", "memory_limit") else "unproved")
