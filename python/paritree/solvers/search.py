"""Running the native search within a fit's budget."""

from collections.abc import Callable, Sequence

from paritree import _core
from paritree.budget import Budget
from paritree.problem.task import Task
from paritree.solvers.outcomes import Outcome


def search(
    task: Task, max_depth: int, budget: Budget, starts: Sequence["_core.Nodes"] = ()
) -> _core.Outcome:
    """The best tree within the budget. Ctrl-C is not raised: it gives the status "interrupted"."""
    problem = task.problem  # built before the time left is read
    return _core.search(
        problem,
        max_depth,
        time_limit=budget.remaining(),
        memory_limit=budget.memory_bytes,
        threads=budget.threads,
        progress=relay_progress(task, budget, "search"),
        starts=starts,
    )


def relay_progress(task: Task, budget: Budget, solver: str) -> Callable[[Outcome], bool] | None:
    """A solver's progress callback that reports to the budget's, in the user's units."""
    if budget.progress is None:
        return None

    def relay(outcome: Outcome) -> bool:
        try:
            best = None if outcome.objective is None else task.objective_value(outcome.objective)
            return budget.report(best, task.objective_value(outcome.lower_bound), solver)
        except KeyboardInterrupt:  # raised through the solver, it would lose the tree
            return True

    return relay
