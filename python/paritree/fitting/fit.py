"""The whole batch fit, without scikit-learn or any frame library."""

from dataclasses import replace

from paritree.budget import Budget, ProgressCallback
from paritree.fitting.settings import Settings
from paritree.fitting.verbose import ProgressPrinter
from paritree.model import Model
from paritree.problem.cases import Cases
from paritree.problem.task import Task
from paritree.solvers.interface import COLD, WarmStart
from paritree.solvers.reasons import warn_of_tiny_groups
from paritree.solvers.run import Attempt, Solution, attempt, deliver

_SCORE_SECONDS_PER_CELL_AND_LEVEL = 2e-8  # kept back from the solver's time


def fit(
    cases: Cases,
    settings: Settings,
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
    return fit_task(settings.read_task(cases), settings, budget)


def fit_task(task: Task, settings: Settings, budget: Budget) -> Model:
    """Fit a tree to an encoded task, with the warnings that it calls for."""
    warn_of_task(task)
    found = attempt_fit(task, settings, _before_scores(task, settings, budget))
    solution = finish(found.require(budget), settings)
    solution = solution.stating(seconds=budget.elapsed(), work=budget.meter.work)
    if isinstance(budget.progress, ProgressPrinter):
        budget.progress.finish(solution.result, budget.meter.efforts)
    return deliver(solution, settings.saved())


def _before_scores(task: Task, settings: Settings, budget: Budget) -> Budget:
    if settings.score_depth is None or (left := budget.remaining()) is None:
        return budget
    cells = task.dataset.encoded.n_rows * len(task.dataset.encoded.columns)
    return budget.less(
        min(_SCORE_SECONDS_PER_CELL_AND_LEVEL * cells * settings.score_depth, left / 2)
    )


def warn_of_task(task: Task) -> None:
    """The warnings that need no tree."""
    warn_of_tiny_groups(task)


def finish(solution: Solution, settings: Settings) -> Solution:
    """Add the scores that `score_depth` or a monotone column asks for.

    A stop leaves out the deeper ones, which take time.
    """
    depth = None if settings.score_depth is None or solution.stopped else int(settings.score_depth)
    if depth is None and not solution.task.space.monotone:
        return solution
    from paritree.scoring.scores import with_scores

    try:
        tree = with_scores(solution.tree, solution.task, depth)
    except KeyboardInterrupt:
        return finish(replace(solution, stopped=True), settings)
    return replace(solution, tree=tree)


def attempt_fit(task: Task, settings: Settings, budget: Budget, start: WarmStart = COLD) -> Attempt:
    """The best tree by the chosen solver, or under `confidence` the best that can be certified."""
    if settings.confidence is None:
        return attempt(settings.choose_solver(), task, budget, start)
    from paritree.fitting.confidence.certify import certify

    return certify(task, settings, budget)
