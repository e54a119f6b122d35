"""The best trees for a list of bounds on the disparity, each building on the one before."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from paritree import _core
from paritree.budget import Budget
from paritree.errors import (
    FitInterrupted,
    InfeasibleError,
    NoTreeFoundError,
    ParitreeWarning,
    warn,
)
from paritree.fitting.confidence.certify import certify
from paritree.fitting.fit import make_model, solve
from paritree.fitting.settings import Settings
from paritree.model import Model, Result, Tree
from paritree.model.nodes import to_engine
from paritree.problem.task import Task
from paritree.solvers import outcomes
from paritree.solvers.conflict import find_conflict
from paritree.solvers.recount import recount
from paritree.solvers.search import relay_progress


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
        warn(f"The frontier has no tree for {missing}. {failure}", ParitreeWarning)
    return models


class _Sweep:
    """Bounds are fitted from the loosest down, so each lower bound holds for all that follow."""

    def __init__(self, task: Task, settings: Settings) -> None:
        self.task, self.settings = task, settings
        self.found: dict[float, tuple[Tree, Result]] = {}
        self.starts: list[_core.Nodes] = []
        self.last: _core.Outcome | None = None

    def fit(self, bound: float, budget: Budget) -> None:
        task = replace(self.task, rules=replace(self.task.rules, max_disparity=bound))
        settings = replace(self.settings, max_disparity=bound)
        try:
            if settings.confidence is not None:
                self.found[bound] = certify(task, settings, budget)
            elif not self._reuse(task, bound, budget):
                if settings.solver == "search" and settings.executor is None:
                    self._search(task, bound, budget)
                else:
                    self._keep(bound, *solve(task, settings, budget, self.starts))
        except FitInterrupted as stop:
            self.found[bound] = stop.model.tree, stop.model.result
            raise

    def models(self, bounds: Sequence[float]) -> list[Model]:
        if self.settings.confidence is None:
            self._pass_back()
        return [
            make_model(self.task, replace(self.settings, max_disparity=bound), *self.found[bound])
            for bound in bounds
            if bound in self.found
        ]

    def _reuse(self, task: Task, bound: float, budget: Budget) -> bool:
        """A tree that is optimal under a looser bound, and meets this one, is optimal here too."""
        if not self.found:
            return False
        tree, result = self.found[min(self.found)]
        assert result.disparity is not None
        if result.status != "optimal" or result.disparity > bound + 1e-6:
            return False
        if recount(task, self.starts[-1]).broken_rules():  # the exact comparison
            return False
        result = replace(result, seconds=budget.elapsed(), subproblems=0, prices_tried=0)
        self.found[bound] = tree, replace(result, max_disparity=bound)
        return True

    def _search(self, task: Task, bound: float, budget: Budget) -> None:
        depth, problem, last = int(self.settings.max_depth), task.problem, self.last
        alike = last is not None and len(last.prices) == len(problem.constraints)
        self.last = _core.search(
            problem,
            depth,
            time_limit=budget.remaining(),
            memory_limit=budget.memory_bytes,
            threads=budget.threads,
            progress=relay_progress(task, budget, "search"),
            starts=self.starts,
            prices=last.prices if last is not None and alike else (),
            known_lower_bound=0 if last is None else last.lower_bound,
        )
        if self.last.status == "infeasible":
            raise outcomes.infeasible(task, depth, find_conflict(task, depth, budget))
        self._keep(bound, *outcomes.conclude(task, self.last, depth, budget.elapsed()))
        if self.last.status == "interrupted":
            raise KeyboardInterrupt

    def _keep(self, bound: float, tree: Tree, result: Result) -> None:
        self.starts.append(to_engine(tree.nodes, tree.schema, self.task.dataset.encoded.levels))
        self.found[bound] = tree, result

    def _pass_back(self) -> None:
        """After a limit, a tighter bound may have the better tree, which meets looser ones too."""
        ascending = sorted(self.found)
        for tighter, looser in pairwise(ascending):
            (tree, better), (_, worse) = self.found[tighter], self.found[looser]
            if better.objective < worse.objective:
                better = replace(better, status=worse.status, lower_bound=worse.lower_bound)
                self.found[looser] = tree, replace(better, max_disparity=looser)
