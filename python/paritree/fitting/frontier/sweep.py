"""The best trees for a list of bounds on the disparity, each building on the one before."""

from collections.abc import Sequence
from itertools import pairwise

from paritree.budget import Budget
from paritree.errors import (
    FitInterrupted,
    InfeasibleError,
    Message,
    NoTreeFoundError,
    ParitreeWarning,
    warn,
)
from paritree.fitting.fit import finish, solve
from paritree.fitting.settings import Settings
from paritree.model import Model
from paritree.problem.task import Task
from paritree.solvers.interface import COLD, WarmStart
from paritree.solvers.recount import recount
from paritree.solvers.run import Solution


def fit_bounds(
    task: Task, settings: Settings, budget: Budget, bounds: Sequence[float]
) -> list[Model]:
    """A model for each bound, in their order. A bound with no tree is left out, with a warning."""
    sweep = _Sweep(task, settings)
    descending = sorted(set(bounds), reverse=True)
    failure: InfeasibleError | NoTreeFoundError | None = None
    try:
        for done, bound in enumerate(descending):
            try:
                sweep.fit(bound, budget.share(1 / (len(descending) - done)))
            except NoTreeFoundError as error:
                failure = failure or error
            except InfeasibleError as error:  # and so is every tighter bound
                failure = failure or error
                break
    except KeyboardInterrupt:
        if models := sweep.models(bounds):
            raise FitInterrupted(models) from None
        raise
    models = sweep.models(bounds)
    if failure is not None:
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

    def fit(self, bound: float, budget: Budget) -> None:
        task = self.task.under(max_disparity=bound)
        found = self._reuse(task, bound, budget) or solve(task, self.settings, budget, self.start)
        self.found[bound] = found
        if found.stopped:
            raise KeyboardInterrupt
        last = found.outcome
        self.start = WarmStart([*self.start.trees, found.nodes], last.prices, last.lower_bound)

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
