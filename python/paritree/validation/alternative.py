"""The least disparate tree that is as good as another model, or the proof that there is none.

The best objective can only rise as the bound on the disparity falls, so the least bound that
keeps it within a ceiling is found by bisection. Disparities are fractions with known
denominators, so a last solve just below the best tree's own makes the proof exact.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.budget import Budget, Progress, ProgressCallback
from paritree.checks import check_share
from paritree.errors import FitInterrupted, LimitWarning, Message, parameter, warn
from paritree.fitting.fit import finish, warn_of_task
from paritree.fitting.frontier.trace import bound_at_least
from paritree.fitting.settings import Settings
from paritree.model import Model
from paritree.problem.cases import Cases, positions_in
from paritree.problem.objective import objective_range, row_costs, total_cost
from paritree.problem.rates import COMPARED_RATES, Decided, exact_bound
from paritree.problem.task import Task, tidy_number
from paritree.solvers.interface import Outcome, WarmStart
from paritree.solvers.reasons import LIMITS
from paritree.solvers.recount import recount
from paritree.solvers.run import Solution, conclude
from paritree.solvers.search import search
from paritree.text import describe_figure, describe_weight, tabulate

_NOISE = 1e-12  # of the objective's span, so that a loss of exactly the stated size is allowed
_ROUNDED_STEP = Fraction(1, 10**9)  # between disparities, under weights that have no exact sum
_MOST_UNDECIDED = 4  # solves that a limit may cut short, before the best tree so far is given


@dataclass(frozen=True, kw_only=True, repr=False)
class Alternative:
    """The answer to whether a tree is as good as the incumbent and less disparate.

    `model` is the least disparate tree found whose objective is at most `max_objective`, or None.
    `lower_bound` is proved: no such tree has a smaller disparity. `status` is "optimal" if it
    equals `disparity`, "infeasible" if there is no such tree (`lower_bound` is then infinite), and
    otherwise says what came before the proof. `improves` is whether `model` is less disparate
    than the incumbent. `columns` are the sensitive ones that were compared, if they have names.
    Printing it gives the comparison.
    """

    model: Any
    status: str
    disparity: float | None
    lower_bound: float
    improves: bool
    max_objective: float
    incumbent_objective: float
    incumbent_accuracy: float
    incumbent_disparity: float
    incumbent_ratio: float | None
    incumbent_selection_rate: float
    columns: tuple[str, ...]
    solves: int
    seconds: float
    settings: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        """The fields but `model` and `settings`, as JSON can hold them."""
        fields = {k: value for k, value in vars(self).items() if k not in ("model", "settings")}
        return fields | {"lower_bound": None if self.lower_bound == math.inf else self.lower_bound}

    def finding(self) -> str:
        """What is proved, in words."""
        good = f"allowed tree with an objective of at most {describe_weight(self.max_objective)}"
        incumbent = f"the incumbent's {self.incumbent_disparity:.4f}"
        if self.status == "infeasible":
            return f"It is proved that there is no {good}."
        if self.status == "optimal":
            least = f"It is proved that the least disparity of any {good} is {self.disparity:.4f}"
            if self.improves:
                return f"A less disparate alternative exists. {least}, against {incumbent}."
            return f"{least}, so none improves on {incumbent}."
        if self.disparity is None:
            found = f"No {good} was found"
        else:
            found = f"The least disparate {good} that was found has {self.disparity:.4f}"
        return (
            f"{'A less disparate alternative exists. ' * self.improves}{found}, against "
            f"{incumbent}. None has a disparity below {math.floor(self.lower_bound * 1e4) / 1e4}; "
            f"the rest is not proved ({self.status.replace('_', ' ')})."
        )

    def table(self) -> list[tuple[str, ...]]:
        """The incumbent beside the tree, on the rows that were solved. Headings come first."""
        names = ("objective", "accuracy", "disparity", "ratio", "selection_rate")
        figures = {"incumbent": [getattr(self, f"incumbent_{name}") for name in names]}
        if self.model is not None:
            result = self.model.result if isinstance(self.model, Model) else self.model.result_
            figures["tree"] = [getattr(result, name) for name in names]
        return [
            ("", *names[:-1], "selected"),
            *(
                (who, describe_weight(objective), *map(describe_figure, rest))
                for who, (objective, *rest) in figures.items()
            ),
        ]

    def __str__(self) -> str:
        return "\n".join([*tabulate(self.table()), "", self.finding()])

    def __repr__(self) -> str:
        shown = ("status", "improves", "disparity", "lower_bound", "incumbent_disparity")
        return f"Alternative({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"


def find_alternative(
    cases: Cases,
    settings: Settings,
    progress: ProgressCallback | None = None,
    max_accuracy_loss: float = 0,
) -> Alternative:
    """The time limit covers the whole call. Ctrl-C raises FitInterrupted with the answer so far."""
    budget = settings.start_budget(progress)
    check_share("max_accuracy_loss", max_accuracy_loss)
    if cases.sensitive_features is None:
        raise ValueError(Message("Disparity compares groups. Pass {sensitive_features}."))
    if settings.confidence is not None:
        words = "The least disparity is proved on the training rows. Leave {confidence} out."
        raise ValueError(Message(words))
    widest = 1.0 if settings.max_disparity is None else settings.max_disparity
    task = replace(settings, max_disparity=widest).read_task(cases)
    decisions = _read_incumbent(cases.incumbent, task)
    warn_of_task(task)

    decided = task.decided(np.isin(decisions, task.positive), task.amounts)
    disparity, ratio = _gaps(task, decided)
    objective = total_cost(task, row_costs(task, decisions))
    _, span = objective_range(task)
    ceiling = objective + float(max_accuracy_loss) * span
    bisection = _Bisection(task, settings, budget, ceiling + _NOISE * (span + abs(objective)))
    status = bisection.run(exact_bound(widest), disparity)

    found = None if bisection.best is None else float(bisection.least)
    correct = decisions == task.dataset.labels.codes
    alternative = Alternative(
        model=bisection.model(),
        status=status,
        disparity=found,
        lower_bound=bisection.lower_bound(status),
        improves=found is not None and bisection.least < disparity - bisection.doubt,
        max_objective=tidy_number(ceiling),
        incumbent_objective=tidy_number(objective),
        incumbent_accuracy=float(np.average(correct, weights=task.weights)),
        incumbent_disparity=float(disparity),
        incumbent_ratio=None if ratio is None else float(ratio),
        incumbent_selection_rate=float(decided.everyone().rate("selection_rate") or 0),
        columns=task.comparisons[0].groups.columns,
        solves=bisection.solves,
        seconds=budget.elapsed(),
        settings=settings.saved(),
    )
    if bisection.stopped:
        raise FitInterrupted(alternative)
    if status in LIMITS:
        words = "{} Raise {}, or lower {max_depth}, to settle it."
        warn(Message(words, alternative.finding(), parameter(status)), LimitWarning)
    return alternative


def _read_incumbent(incumbent: Any, task: Task) -> NDArray[np.intp]:
    """Each kept row's decision, as a position in the classes."""
    if incumbent is None or hasattr(incumbent, "predict"):
        raise TypeError("incumbent must hold a decision for each row. Pass model.predict(X).")
    dataset, kept = task.dataset, task.dataset.kept
    n_rows = dataset.encoded.n_rows if kept is None else len(kept)
    return positions_in(dataset.labels.classes.tolist(), incumbent, "incumbent", n_rows, kept)


def _gaps(task: Task, decided: Decided) -> tuple[Fraction, Fraction | None]:
    comparison = task.comparisons[0]
    disparity, ratio = comparison.gaps(comparison.tally(decided))
    assert disparity is not None  # the task has checked its groups
    return disparity, ratio


def _shortened(bound: Fraction) -> Fraction:
    return Fraction(math.floor(bound * 10**12), 10**12)


class _Bisection:
    """`best` is within the ceiling, with the disparity `least`. No tree up to `ruled_out` is."""

    def __init__(self, task: Task, settings: Settings, budget: Budget, ceiling: float) -> None:
        self.task, self.settings, self.budget, self.ceiling = task, settings, budget, ceiling
        self.solver = settings.choose_solver()
        self.best: Solution | None = None
        self.least: Fraction = Fraction(2)
        self.ruled_out = Fraction(-1)
        self.doubt = Fraction(0) if task.amounts is None or task.amounts.exact else _ROUNDED_STEP
        self.start = WarmStart()
        self.solves, self.stopped = 0, False
        self.cut_short: list[str] = []  # what ended each solve that settled nothing

    def run(self, widest: Fraction, incumbent: Fraction) -> str:
        """The status."""
        try:
            self._probe(Fraction(0) if self._a_leaf_will_do() else widest, self.budget)
            if self.best is not None:
                self._narrow(incumbent)
                self._best_of_its_disparity()
        except KeyboardInterrupt:
            self.stopped = True
        if self.best is None and self.ruled_out >= widest:
            return "infeasible"
        if self.best is not None and self.ruled_out >= self._just_below(self.least):
            return "optimal"
        return "interrupted" if self.stopped else self.cut_short[-1]

    def lower_bound(self, status: str) -> float:
        if status == "infeasible":
            return math.inf
        return float(self.least if status == "optimal" else max(self.ruled_out, Fraction(0)))

    def model(self) -> Model | None:
        if self.best is None:
            return None
        best = self.best.under_bound(float(self.least)).stating(seconds=self.budget.elapsed())
        if best.result.status == "interrupted" and not self.stopped:  # by `watch`, and for good
            best = replace(best.stating(status="time_limit"), stopped=False)
        refit = replace(self.settings, max_disparity=bound_at_least(float(self.least)))
        return finish(best, refit).model(refit.saved())

    def _a_leaf_will_do(self) -> bool:
        """Deciding everyone alike has no disparity, and spares the many solves on the way to 0."""
        leaf = search(self.task.under(max_depth=0), Budget())
        if leaf.nodes is None or self.task.objective_value(leaf.objective or 0) > self.ceiling:
            return False
        self.start = WarmStart([leaf.nodes])
        return True

    def _narrow(self, incumbent: Fraction) -> None:
        tried, missed = self.ruled_out, False  # no tree is known up to `tried`
        while tried < (below := self._just_below(self.least)):
            if 0 < incumbent <= self.least and tried < self._just_below(incumbent):
                bound = self._just_below(incumbent)  # whether any tree improves comes first
            elif missed:  # the best tree may be the answer, which this alone can prove
                bound = below
            else:
                middle = exact_bound(float(tried * (tried > 0) + below) / 2)
                bound = middle if tried < middle < below else below
            missed = not self._probe(bound, self.budget.share(0.5))
            tried = bound if missed else tried
            if len(self.cut_short) >= _MOST_UNDECIDED:
                break
        if self.ruled_out < (below := self._just_below(self.least)):
            self._probe(below, self.budget)  # with all the time that is left
            if self.ruled_out < self._just_below(self.least) and not self.cut_short:
                self.cut_short.append("time_limit")

    def _best_of_its_disparity(self) -> None:
        assert self.best is not None
        if self.best.result.status != "optimal":
            own = _shortened(self.least + self.doubt / 2) if self.doubt else self.least
            met = exact_bound(self.best.task.rules.max_disparity or 0)
            self._probe(min(own, met), self.budget, to_the_end=True)

    def _probe(self, bound: Fraction, budget: Budget, to_the_end: bool = False) -> bool:
        """Whether a tree within the ceiling was found to meet this bound."""
        task, settled = self.task.under(max_disparity=bound), False

        def watch(standing: Progress) -> bool:
            nonlocal settled
            if self.budget.progress is not None and self.budget.progress(standing):
                return True
            within = standing.objective is not None and standing.objective <= self.ceiling
            settled = standing.lower_bound > self.ceiling or (within and not to_the_end)
            return settled

        self.solves += 1
        outcome = self.solver(task, replace(budget, progress=watch), self.start)
        found = self._keep(task, outcome)
        beyond = task.objective_value(outcome.lower_bound) > self.ceiling
        if not found and (outcome.finished or beyond):
            self.ruled_out = max(self.ruled_out, bound)
        elif not found:
            self.cut_short.append(outcome.status)
        if outcome.stopped and not settled:
            raise KeyboardInterrupt
        return found

    def _keep(self, task: Task, outcome: Outcome) -> bool:
        if outcome.nodes is None:
            return False
        solution = conclude(task, outcome, self.budget.elapsed())
        trees = [*self.start.trees, solution.nodes]
        if solution.result.objective > self.ceiling:
            self.start = replace(self.start, trees=trees)
            return False
        self.best = solution
        self.least, _ = _gaps(task, recount(task, solution.nodes).decided)
        # Every later bound is tighter than this one, so its lower bound holds for them.
        self.start = WarmStart(trees, outcome.prices, outcome.lower_bound)
        return True

    def _just_below(self, disparity: Fraction) -> Fraction:
        """The highest disparity under this one that any decisions could have, or -1 below 0."""
        if disparity <= self.doubt:
            return Fraction(-1)
        if self.doubt:
            return _shortened(disparity - self.doubt)
        comparison = self.task.comparisons[0]
        nobody = np.zeros(self.task.dataset.encoded.n_rows, dtype=np.bool_)
        tallies = comparison.tally(self.task.decided(nobody, self.task.amounts)).values()
        grids = {
            first.parts(rate)[1] * second.parts(rate)[1]
            for rate in COMPARED_RATES[comparison.rule.fairness]
            for first, second in combinations(tallies, 2)
        }
        return max(Fraction(math.ceil(disparity * grid) - 1, grid) for grid in grids)
