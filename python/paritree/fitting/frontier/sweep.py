"""The best trees for a list of bounds on the disparity, each building on the one before."""

from collections.abc import Sequence
from itertools import pairwise

from paritree.budget import Budget
from paritree.errors import FitInterrupted, Message, ParitreeWarning, warn
from paritree.fitting.fit import attempt_fit, finish
from paritree.fitting.settings import Settings
from paritree.model import Model
from paritree.problem.task import Task
from paritree.solvers.interface import COLD, WarmStart
from paritree.solvers.recount import recount
from paritree.solvers.run import Attempt, Solution


def fit_bounds(
    task: Task, settings: Settings, budget: Budget, bounds: Sequence[float]
) -> list[Model]:
    """A model for each bound, in their order. A bound with no tree is left out, with a warning."""
    sweep = _Sweep(task, settings)
    descending = sorted(set(bounds), reverse=True)
    failed: Attempt | None = None
    try:
        for done, bound in enumerate(descending):
            last = sweep.fit(bound, budget.share(1 / (len(descending) - done)))
            failed = failed or (None if last.solution else last)
            if last.stopped or last.outcome.status == "infeasible":  # as is every tighter bound
                break
        stopped = last.stopped
    except KeyboardInterrupt:  # between two solves
        stopped = True
    models = sweep.models(bounds)
    if stopped:
        raise FitInterrupted(models) if models else KeyboardInterrupt
    if failed is not None:
        failure = failed.failure(budget)
        if not models:
            raise failure
        missing = ", ".join(str(bound) for bound in descending if bound not in sweep.found)
        message = Message("The frontier has no tree for {}. {}", missing, failure.args[0])
        warn(message, ParitreeWarning)
    return models


class _Sweep:
    """Bounds are fitted from the loosest down, so each lower bound holds for all that follow."""

    def __init__(self, task: Task, settings: Settings) -> None:
        self.task, self.settings = task, settings
        self.found: dict[float, Solution] = {}
        self.start = COLD

    def fit(self, bound: float, budget: Budget) -> Attempt:
        task = self.task.under(max_disparity=bound)
        if reused := self._reuse(task, bound, budget):
            ended = Attempt(task, reused.outcome, reused)
        else:
            ended = attempt_fit(task, self.settings, budget, self.start)
        if (found := ended.solution) is not None:
            self.found[bound], last = found, found.outcome
            trees = [*self.start.trees, found.nodes]
            self.start = WarmStart(trees, last.multipliers, last.lower_bound)
        return ended

    def models(self, bounds: Sequence[float]) -> list[Model]:
        if self.settings.confidence is None:
            self._pass_back()
        return [
            finish(self.found[bound], self.settings).model(
                self.settings.saved() | {"max_disparity": bound}
            )
            for bound in bounds
            if bound in self.found
        ]

    def _reuse(self, task: Task, bound: float, budget: Budget) -> Solution | None:
        """A tree that is optimal under a looser bound, and meets this one, is optimal here too."""
        if not self.found or self.settings.confidence is not None:
            return None
        last = self.found[min(self.found)]
        assert last.result.disparity is not None
        if last.result.status != "optimal" or last.result.disparity > bound + 1e-6:
            return None
        if recount(task, last.nodes).broken_rules():  # the exact comparison
            return None
        spent = {"seconds": budget.elapsed(), "subproblems": 0, "prices_tried": 0}
        return last.under_bound(bound).stating(**spent)

    def _pass_back(self) -> None:
        """After a limit, a tighter bound may have the better tree, which meets looser ones too."""
        for tighter, looser in pairwise(sorted(self.found)):
            better, worse = self.found[tighter], self.found[looser].result
            if better.result.objective < worse.objective:
                self.found[looser] = better.under_bound(looser).stating(
                    status=worse.status, lower_bound=worse.lower_bound
                )
