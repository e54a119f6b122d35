"""The program without the rows that the search cannot take.

Added rows only remove trees, so whatever is proved without some of them holds for the program.
"""

import math

import numpy as np

from paritree.problem.task import Task
from paritree.solvers.interface import Outcome, WarmStart
from paritree.solvers.milp.forms import linear_forms, with_forms, with_limits_on_shape
from paritree.solvers.milp.program.verdict import Verdict
from paritree.solvers.milp.state import Solve

# Each form is a dimension of the search's Pareto sets, so of many it gets those that matter.
FORMS_AT_ONCE = 4
MOST_FORMS = 32
SHARE = 0.25  # of the time, after which a search whose tree breaks a row makes way
SECONDS = 15.0  # the same without a time limit


def relax(solve: Solve, start: WarmStart) -> Verdict | None:
    """Raise the bound by the rows on `selected`, `split` and `uses`. Gives the last tree found."""
    formulation = solve.formulation
    on_selected = linear_forms(formulation, formulation.added)
    handed = np.full(len(on_selected), len(on_selected) <= FORMS_AT_ONCE)
    limited, guide = with_limits_on_shape(solve.task, formulation), None
    while solve.running:
        task = with_forms(limited, formulation, on_selected.where(handed))
        guide = _search(solve, task, start) or guide
        if guide is None or not solve.running:
            break
        if guide.broken is not None:
            objective = task.objective_value(guide.objective)
            remark = f"The search's tree, with the objective {objective:,}, breaks {guide.broken}."
            solve.note(remark=remark)
            solve.say(remark)
        missed = np.where(handed, 0, on_selected.excess(guide.solution))
        worst = np.argsort(-missed, kind="stable")[:FORMS_AT_ONCE]
        if not missed.any() or handed.sum() >= MOST_FORMS:
            break
        handed[worst[missed[worst] > 0]] = True
    return guide


def _search(solve: Solve, task: Task, start: WarmStart) -> Verdict | None:
    budget, last = solve.budget, None
    left = budget.remaining()
    makes_way = budget.elapsed() + (SECONDS if left is None else SHARE * left)

    def take(standing: Outcome) -> bool:
        nonlocal last
        solve.raise_bound(standing.lower_bound, "search")
        news = last is None or standing.objective != last.objective or standing.finished
        if standing.nodes is not None and news:
            last = solve.offer_nodes(standing.nodes, ties_win=standing.finished)
        return last is not None and last.broken is not None and budget.elapsed() > makes_way

    found = solve.search(task, budget, start, take)
    take(found)
    if found.status == "infeasible":
        solve.raise_bound(math.inf, "search")
    return last
