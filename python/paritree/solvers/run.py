"""The one way through any solver: its limits, Ctrl-C, the recount, the errors and the warnings."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from paritree import _core
from paritree.budget import Budget
from paritree.errors import FitInterrupted
from paritree.limits import MAX_DEPTH
from paritree.model import Model, Result, Tree
from paritree.problem.objective import is_coarse, objective_range, with_capped_costs
from paritree.problem.task import Task, tidy_number
from paritree.solvers import reasons
from paritree.solvers.conflict import find_conflict
from paritree.solvers.interface import COLD, Outcome, Solver, WarmStart
from paritree.solvers.recount import recount
from paritree.tree.nodes import to_engine

_RECOUNT_SECONDS_PER_ROW_AND_LEVEL = 3e-8  # kept back from the solver's time


@dataclass(frozen=True, eq=False)
class Solution:
    """A tree that has passed the recount on its task, with the solver's last word on it."""

    task: Task
    tree: Tree
    result: Result
    outcome: Outcome
    stopped: bool  # by the caller, who must hear of it once the tree is safe
    regret: float  # the objective above the least that any decisions give
    is_coarse: bool  # the solver's rounding was too rough for a proof

    @cached_property
    def nodes(self) -> _core.Nodes:
        """The tree for the engine. Rows that the task left out go as `predict` sends them."""
        return to_engine(self.tree.nodes, self.tree.schema, self.task.dataset.encoded.levels)

    def stating(self, **figures: Any) -> Solution:
        """The same tree with some fields of its result changed."""
        if figures.get("status", "optimal") != "optimal":
            figures["proved_by"] = None
        return replace(self, result=replace(self.result, **figures))

    def under_bound(self, bound: float) -> Solution:
        """The same tree, stated for another `max_disparity` that it meets."""
        constraints = tuple(
            replace(rule, bound=bound, slack=max(0.0, bound - (rule.value or 0)))
            if rule.rule == "max_disparity"
            else rule
            for rule in self.result.constraints
        )
        return self.stating(max_disparity=bound, constraints=constraints)

    def model(self, settings: dict[str, Any]) -> Model:
        dataset, sensitive = self.task.dataset, tuple[str, ...]()
        if self.task.rules.compared:
            sensitive = self.task.comparisons[0].groups.columns
        elif dataset.sensitive is not None and dataset.sensitive.frame.named:
            sensitive = dataset.sensitive.names
        return Model(self.tree, self.result, settings, dataset.labels.name, sensitive)


@dataclass(frozen=True, eq=False)
class Attempt:
    """How one solve ended. `solution` is None if it found no tree."""

    task: Task
    outcome: Outcome
    solution: Solution | None = None
    error: Exception | None = None  # why there is no tree, where the outcome does not tell

    @property
    def stopped(self) -> bool:
        """Whether the caller stopped it, by Ctrl-C or through the progress callback."""
        return self.outcome.stopped if self.solution is None else self.solution.stopped

    def failure(self, budget: Budget) -> BaseException:
        """What a public function raises for lack of a tree. Naming a conflict takes more solves."""
        if self.stopped:
            return KeyboardInterrupt()
        if self.outcome.status == "infeasible":
            return reasons.infeasible(self.task, find_conflict(self.task, budget))
        return self.error or reasons.no_tree_found(self.task, self.outcome)

    def require(self, budget: Budget) -> Solution:
        if self.solution is None:
            raise self.failure(budget)
        return self.solution


def attempt(solver: Solver, task: Task, budget: Budget, start: WarmStart = COLD) -> Attempt:
    """Solve a task and recount its tree. No limit, conflict or Ctrl-C raises: the answer tells."""
    (ended,) = attempt_all(lambda task, budget: [solver(task, budget, start)], task, budget)
    found = ended.solution
    if found is None or not found.is_coarse or found.stopped:
        return ended
    # Prohibitive costs have rounded the others away. Once they are capped, the grid is finer.
    capped = with_capped_costs(task, found.regret)
    finer = capped and attempt(solver, capped, budget, WarmStart([found.nodes])).solution
    if not finer or finer.regret > 1.5 * found.regret:  # it pays a capped cost
        return ended
    least, span = objective_range(task)
    finer = finer.stating(
        objective=tidy_number(least + finer.result.objective),
        lower_bound=tidy_number(least + finer.result.lower_bound),
        relative_objective=finer.regret / span,
    )
    outcome = replace(found.outcome, status=finer.outcome.status)  # in the task's own units
    return Attempt(task, outcome, replace(finer, task=task, outcome=outcome))


def attempt_all(
    solver: Callable[[Task, Budget], Sequence[Outcome]], task: Task, budget: Budget
) -> list[Attempt]:
    """As `attempt`, for a solver that gives several trees at once."""
    depth = task.rules.max_depth
    cells = task.dataset.encoded.n_rows * (MAX_DEPTH if depth is None else depth + 1)
    outcomes: Sequence[Outcome] = [Outcome("interrupted")]

    def recounted(outcome: Outcome, stopped: bool) -> Attempt:
        if outcome.nodes is None:
            return Attempt(task, Outcome("interrupted") if stopped else outcome)
        solution = conclude(task, outcome, budget.elapsed(), stopped)
        return Attempt(task, outcome, solution.stating(work=budget.meter.work))

    try:
        outcomes = solver(task, budget.less(_RECOUNT_SECONDS_PER_ROW_AND_LEVEL * cells))
        return [recounted(outcome, False) for outcome in outcomes]
    except KeyboardInterrupt:  # one that lands in the recount must not lose the trees
        return [recounted(outcome, True) for outcome in outcomes]


def conclude(task: Task, outcome: Outcome, seconds: float, stopped: bool = False) -> Solution:
    """Recount an outcome's tree."""
    assert outcome.nodes is not None
    counted = recount(task, outcome.nodes)
    result = counted.result(outcome, seconds)
    if coarse := is_coarse(task, counted.regret, outcome.objective or 0):
        result = replace(
            result,
            status="unproved" if result.status == "optimal" else result.status,
            objective=tidy_number(counted.objective),
            lower_bound=objective_range(task)[0],
            proved_by=None,
        )
    reasons.warn_of_loss(outcome, result)
    return Solution(
        task, counted.tree, result, outcome, stopped or outcome.stopped, counted.regret, coarse
    )


def deliver(solution: Solution, settings: dict[str, Any]) -> Model:
    """The model of a fit's last solution, with its warnings. A stop raises FitInterrupted."""
    model = solution.model(settings)
    if solution.stopped:
        raise FitInterrupted(model)
    if solution.result.status in reasons.LIMITS:
        reasons.warn_of_limit(solution.result, solution.outcome.remark)
    elif solution.is_coarse:
        reasons.warn_of_rounding(solution.result)
    else:
        reasons.warn_of_constant_decision(solution.task, solution.tree)
    return model
