"""The trade-off between errors and disparity, without scikit-learn or any frame library."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import Any

from paritree.budget import Budget, ProgressCallback
from paritree.checks import check_share
from paritree.errors import FitInterrupted, LimitWarning, Message, ParitreeWarning, parameter, warn
from paritree.fitting.fit import attempt_fit, finish, warn_of_task
from paritree.fitting.settings import Settings
from paritree.model import Model, Result
from paritree.problem.cases import Cases
from paritree.problem.rates import as_float, exact_bound
from paritree.problem.task import Task
from paritree.solvers.interface import COLD, WarmStart
from paritree.solvers.reasons import LIMITS
from paritree.solvers.recount import recount
from paritree.solvers.run import Attempt, Solution, attempt_all
from paritree.solvers.search import search_frontier
from paritree.text import describe_figure, describe_weight


def trace_frontier(
    cases: Cases,
    settings: Settings,
    progress: ProgressCallback | None = None,
    disparities: Iterable[float] | None = None,
) -> list[Model]:
    """Every non-dominated tree, the most accurate first, or the best tree for each bound.

    The time limit covers the whole call. Ctrl-C raises FitInterrupted, whose `model` is the list
    of the models so far.
    """
    budget = settings.start_budget(progress)
    bounds = _check_request(settings, cases.sensitive_features, disparities)
    widest = 1.0 if settings.max_disparity is None else settings.max_disparity
    task = replace(settings, max_disparity=widest).read_task(cases)
    warn_of_task(task)
    if bounds is None:
        models = _whole_front(task, settings, budget)
    else:
        models = _fit_bounds(task, settings, budget, bounds)
    _warn_of_limit([model.result for model in models], whole=bounds is None)
    return models


def pick(results: Sequence[Result], max_accuracy_loss: float) -> int:
    """The position of the least disparate result whose objective is this near to the best."""
    check_share("max_accuracy_loss", max_accuracy_loss)
    # The allowance keeps a loss of exactly the stated size inside, whatever the rounding.
    most = min(result.relative_objective for result in results) + float(max_accuracy_loss) + 1e-12
    within = [index for index, result in enumerate(results) if result.relative_objective <= most]
    return min(within, key=lambda at: (results[at].disparity, results[at].relative_objective))


def table_of(results: Sequence[Result]) -> dict[str, list[str]]:
    """The points' figures, by heading."""
    shares = ("disparity", "ratio", "accuracy")
    return {
        "point": [str(at) for at in range(len(results))],
        **{name: [describe_figure(getattr(r, name)) for r in results] for name in shares},
        "errors": [describe_weight(result.errors) for result in results],
        "leaves": [str(result.leaves) for result in results],
        "status": [result.status for result in results],
    }


def _check_request(settings: Settings, sensitive: Any, disparities: Any) -> list[float] | None:
    if sensitive is None:
        raise ValueError("A frontier compares groups. Pass sensitive_features.")
    if disparities is None:
        for name in ("confidence", "executor", "solver"):
            if getattr(settings, name) not in (None, "search"):
                raise ValueError(
                    f"The whole frontier is traced by the search, on this machine and for the "
                    f"training rows. Leave {name} out, or list the bounds to fit in disparities."
                )
        return None
    if isinstance(disparities, str) or not isinstance(disparities, Iterable):
        raise TypeError(
            f"disparities must list bounds, such as [0.01, 0.05], not be {disparities!r}."
        )
    bounds = list(disparities)
    if not bounds:
        raise ValueError("disparities is empty. List some bounds, or leave it out for them all.")
    for bound in bounds:
        check_share("Each of disparities", bound)
        if settings.max_disparity is not None and bound > settings.max_disparity:
            words = "{disparities} holds {}, which is above {max_disparity} ({}). Leave one out."
            raise ValueError(Message(words, bound, settings.max_disparity))
    return [float(bound) for bound in bounds]


def _whole_front(task: Task, settings: Settings, budget: Budget) -> list[Model]:
    points = [each.require(budget) for each in attempt_all(search_frontier, task, budget)]
    models = [at_its_own_disparity(point, settings) for point in points]
    if any(point.stopped for point in points):
        raise FitInterrupted(models)
    return models


def at_its_own_disparity(found: Solution, settings: Settings) -> Model:
    """A model that is proved, and refits, at the disparity it has. That is no rule for an audit."""
    bound = disparity = found.result.disparity or 0.0
    if float(exact_bound(bound)) < disparity:  # a bound is read as a short fraction
        bound = math.ceil(Fraction(disparity) * 10**6) / 10**6
    refit = settings.saved() | {"max_disparity": bound}
    model = finish(found.under_bound(disparity), settings).model(refit)
    return replace(model, metadata={"stated": {"max_disparity": as_float(settings.max_disparity)}})


def _warn_of_limit(results: Sequence[Result], whole: bool) -> None:
    stopped = [r.status for r in results if r.status in LIMITS]
    if stopped:
        missing = ", and points may be missing" if whole else ""
        remedy = Message("list a few bounds in {disparities}") if whole else "list fewer bounds"
        message = Message(
            "{} Each tree meets its constraints and has its own status and lower bound. Raise {}, "
            "lower {max_depth} or {}.",
            f"The {stopped[0].replace('_', ' ')} came before the proof at {len(stopped):,} of the "
            f"{len(results):,} points{missing}.",
            parameter(stopped[0]),
            remedy,
        )
        warn(message, LimitWarning)


def _fit_bounds(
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
        saved = self.settings.saved()
        return [
            finish(self.found[bound], self.settings).model(saved | {"max_disparity": bound})
            for bound in bounds
            if bound in self.found
        ]

    def _reuse(self, task: Task, bound: float, budget: Budget) -> Solution | None:
        """A tree that is optimal under a looser bound, and meets this one, is optimal here too."""
        if not self.found or self.settings.confidence is not None:
            return None
        last = self.found[min(self.found)]
        if last.result.status != "optimal" or recount(task, last.nodes).broken_rules():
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
