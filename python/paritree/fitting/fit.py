"""The whole batch fit, without scikit-learn or any frame library."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from paritree.budget import Budget, ProgressCallback
from paritree.errors import ClusterWarning, FitInterrupted, LimitWarning, warn
from paritree.fitting.settings import Settings
from paritree.fitting.verbose import ProgressPrinter, print_line
from paritree.model import Model, Result, Tree
from paritree.problem.task import Task, read_task
from paritree.solvers import outcomes
from paritree.solvers.conflict import find_conflict
from paritree.solvers.search import relay_progress, search

if TYPE_CHECKING:
    from paritree._core import Nodes

_RECOUNT_SECONDS_PER_ROW_AND_LEVEL = 1e-8  # kept back from the solver's time


def fit(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    settings: Settings,
    sensitive_features: Any = None,
    progress: ProgressCallback | None = None,
    seconds_spent: float = 0.0,
) -> Model:
    """Fit a tree to a caller's data. The time limit covers the encoding too.

    `seconds_spent`, such as on reading a file, come off the limit but leave at least half of it.

    Ctrl-C, or `progress` returning True, raises FitInterrupted with the best model so far, or a
    plain KeyboardInterrupt if there is none yet.
    """
    budget = settings.start_budget(progress)
    if (limit := budget.time_limit) is not None:
        budget = replace(budget, time_limit=max(limit - seconds_spent, limit / 2))
    task = read_task(
        X,
        y,
        sample_weight,
        rules=settings.rules,
        sensitive_features=sensitive_features,
        categorical_features=settings.categorical_features,
    )
    return fit_task(task, settings, budget)


def fit_task(task: Task, settings: Settings, budget: Budget) -> Model:
    """Fit a tree to an encoded task, with the warnings that it calls for."""
    outcomes.warn_of_tiny_groups(task)
    printer = ProgressPrinter() if settings.verbose and budget.progress is None else None
    if printer is not None:
        budget = replace(budget, progress=printer)
    if settings.confidence is None:
        tree, result = solve(task, settings, budget)
    else:
        from paritree.fitting.confidence.certify import certify

        tree, result = certify(task, settings, budget)
    model = make_model(task, settings, tree, replace(result, seconds=budget.elapsed()))
    if printer is not None:
        printer.finish(model.result)
    if result.status in outcomes.LIMITS:
        outcomes.warn_of_limit(result)
    else:
        outcomes.warn_of_constant_decision(task, tree, settings.max_depth)
    return model


def solve(
    task: Task, settings: Settings, budget: Budget, starts: Sequence["Nodes"] = ()
) -> tuple[Tree, Result]:
    """Run the chosen solver once, under the task's rules, and recount its tree.

    Raises InfeasibleError, NoTreeFoundError, or on a stop FitInterrupted or KeyboardInterrupt.
    """
    depth = int(settings.max_depth)
    if budget.time_limit is not None:
        recounting = _RECOUNT_SECONDS_PER_ROW_AND_LEVEL * task.dataset.encoded.n_rows * (depth + 1)
        budget = replace(budget, time_limit=budget.time_limit - recounting)
    outcome = _run_solver(task, settings, budget, starts)
    if outcome.status == "infeasible":
        raise outcomes.infeasible(task, depth, find_conflict(task, depth, budget))
    lost = outcomes.why_lost(outcome)
    stopped = outcome.status == "interrupted" and not lost
    try:
        tree, result = outcomes.conclude(task, outcome, depth, budget.elapsed(), settings.solver)
    except KeyboardInterrupt:  # one that lands in the recount must not lose the tree
        tree, result = outcomes.conclude(task, outcome, depth, budget.elapsed(), settings.solver)
        stopped = True
    if stopped:
        raise FitInterrupted(make_model(task, settings, tree, result))
    if lost:
        warn(
            f"{lost} The tree is unproved, but it meets every constraint and "
            f"has the objective {result.objective:,}; no tree has less than "
            f"{result.lower_bound:,}.",
            LimitWarning if settings.executor is None else ClusterWarning,
        )
    return tree, result


def make_model(task: Task, settings: Settings, tree: Tree, result: Result) -> Model:
    groups = task.dataset.groups
    sensitive = () if groups is None else groups.columns
    return Model(tree, result, settings.saved(), task.dataset.labels.name, sensitive)


def _run_solver(
    task: Task, settings: Settings, budget: Budget, starts: Sequence["Nodes"]
) -> outcomes.Outcome:
    depth = int(settings.max_depth)
    if settings.solver == "highs":
        from paritree.solvers.milp.solver import solve_highs

        def find_start(seconds: float) -> Any:
            return search(
                task, depth, replace(budget, time_limit=budget.elapsed() + seconds), starts
            )

        return solve_highs(
            task,
            depth,
            find_start=find_start if settings.warm_start_mip else None,
            time_limit=budget.remaining(),
            memory_limit=budget.memory_bytes,
            threads=budget.threads,
            progress=relay_progress(task, budget, "highs"),
            log=print_line if settings.verbose else None,
        )
    if settings.executor is not None:
        from paritree.solvers.cluster.solver import search_on

        return search_on(
            settings.executor,
            task,
            depth,
            time_limit=budget.remaining(),
            memory_limit=budget.memory_bytes,
            threads=budget.threads,
            progress=relay_progress(task, budget, "search"),
            starts=starts,
        )
    return search(task, depth, budget, starts)
