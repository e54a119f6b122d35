"""The trade-off between errors and disparity, without scikit-learn or any frame library."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from paritree import _core
from paritree.budget import Budget, ProgressCallback
from paritree.checks import check_share
from paritree.errors import FitInterrupted, LimitWarning, warn
from paritree.fitting.fit import make_model
from paritree.fitting.frontier.sweep import fit_bounds
from paritree.fitting.settings import Settings
from paritree.fitting.verbose import ProgressPrinter
from paritree.model import Model, Result
from paritree.problem.rules import exact_bound
from paritree.problem.task import Task, read_task
from paritree.solvers import outcomes
from paritree.solvers.conflict import find_conflict
from paritree.solvers.search import relay_progress


def trace_frontier(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    settings: Settings,
    sensitive_features: Any,
    disparities: Iterable[float] | None = None,
    progress: ProgressCallback | None = None,
) -> list[Model]:
    """Every non-dominated tree, the most accurate first, or the best tree for each bound.

    The time limit covers the whole call. Ctrl-C raises FitInterrupted, whose `model` is the list
    of the models so far.
    """
    if progress is None and settings.verbose:
        progress = ProgressPrinter()
    budget = settings.start_budget(progress)
    bounds = _check_request(settings, sensitive_features, disparities)
    widest = 1.0 if settings.max_disparity is None else settings.max_disparity
    task = read_task(
        X,
        y,
        sample_weight,
        rules=replace(settings.rules, max_disparity=widest),
        sensitive_features=sensitive_features,
        categorical_features=settings.categorical_features,
    )
    outcomes.warn_of_tiny_groups(task)
    if bounds is None:
        models = _whole_front(task, settings, budget)
    else:
        models = fit_bounds(task, settings, budget, bounds)
    _warn_of_limit([model.result for model in models], whole=bounds is None)
    return models


def least_disparate(results: Sequence[Result], max_accuracy_loss: float) -> int:
    """The position of the least disparate result within this much accuracy of the best."""
    check_share("max_accuracy_loss", max_accuracy_loss)
    # The allowance keeps a loss of exactly the stated size inside, whatever the rounding.
    least = max(result.accuracy for result in results) - float(max_accuracy_loss) - 1e-12
    within = [index for index, result in enumerate(results) if result.accuracy >= least]
    return min(within, key=lambda index: (results[index].disparity, -results[index].accuracy))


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
            raise ValueError(
                f"disparities holds {bound}, which is above max_disparity "
                f"({settings.max_disparity}). Leave one of the two out."
            )
    return [float(bound) for bound in bounds]


def _whole_front(task: Task, settings: Settings, budget: Budget) -> list[Model]:
    depth, problem = int(settings.max_depth), task.problem
    points = _core.frontier(
        problem,
        depth,
        time_limit=budget.remaining(),
        memory_limit=budget.memory_bytes,
        threads=budget.threads,
        progress=relay_progress(task, budget, "search"),
    )
    if points[0].status == "infeasible":
        raise outcomes.infeasible(task, depth, find_conflict(task, depth, budget))
    seconds, models = budget.elapsed(), []
    for point in points:
        tree, result = outcomes.conclude(task, point, depth, seconds)
        assert result.disparity is not None
        refit = replace(settings, max_disparity=_bound_at_least(result.disparity))
        result = replace(result, max_disparity=result.disparity)  # what its proof is for
        models.append(make_model(task, refit, tree, result))
    if any(point.status == "interrupted" for point in points):
        raise FitInterrupted(models)
    return models


def _bound_at_least(disparity: float) -> float:
    """A `max_disparity` that admits this disparity, once it is read as a short fraction."""
    if float(exact_bound(disparity)) >= disparity:
        return disparity
    return math.ceil(Fraction(disparity) * 10**6) / 10**6


def _warn_of_limit(results: Sequence[Result], whole: bool) -> None:
    stopped = [r.status for r in results if r.status in ("time_limit", "memory_limit")]
    if stopped:
        missing = ", and points may be missing" if whole else ""
        remedy = "list a few bounds in disparities" if whole else "list fewer bounds"
        warn(
            f"The {stopped[0].replace('_', ' ')} came before the proof at {len(stopped):,} of the "
            f"{len(results):,} points{missing}. Each tree meets its constraints and has its own "
            f"status and lower bound. Raise {stopped[0]}, lower max_depth or {remedy}.",
            LimitWarning,
        )
