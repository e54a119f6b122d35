"""The least disparity within a ceiling on the objective.

The best objective can only rise as the bound on the disparity falls, so the least bound that
keeps it within a ceiling is found by bisection. Disparities are fractions with known
denominators, so a last solve just below the best tree's own makes the proof exact.
"""

import math
from dataclasses import replace
from fractions import Fraction
from itertools import combinations

from paritree.budget import Budget, Progress
from paritree.fitting.frontier import at_its_own_disparity
from paritree.fitting.settings import Settings
from paritree.model import Model
from paritree.problem.rates import COMPARED_RATES, exact_bound
from paritree.problem.task import Task
from paritree.solvers.interface import WarmStart
from paritree.solvers.recount import recount
from paritree.solvers.run import Attempt, Solution, attempt
from paritree.solvers.search import search

_ROUNDED_STEP = Fraction(1, 10**9)  # between disparities, under weights that have no exact sum
_MOST_UNDECIDED = 4  # solves that a limit may cut short, before the best tree so far is given
# Below this a disparity prints as 0. Lowering it further is a subset sum, which can take any time.
_NEGLIGIBLE = Fraction(5, 10**5)
_NEGLIGIBLE_SHARE = 0.1  # of the limits that are left


def _shortened(bound: Fraction) -> Fraction:
    return Fraction(math.floor(bound * 10**12), 10**12)


class Bisection:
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
        except KeyboardInterrupt:  # between two solves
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
        best = self.best.stating(seconds=self.budget.elapsed())
        if best.result.status == "interrupted" and not self.stopped:  # by `watch`, and for good
            best = replace(best.stating(status="time_limit"), stopped=False)
        return at_its_own_disparity(best, self.settings)

    def _a_leaf_will_do(self) -> bool:
        """Deciding everyone alike has no disparity, and spares the many solves on the way to 0."""
        leaf = (ended := attempt(search, self.task.under(max_depth=0), Budget())).solution
        self.stopped = ended.stopped
        if leaf is None or leaf.result.objective > self.ceiling:
            return False
        self.start = WarmStart([leaf.nodes])
        return True

    def _narrow(self, incumbent: Fraction) -> None:
        tried, missed = self.ruled_out, False  # no tree is known up to `tried`
        budget = self.budget
        while tried < (below := self._just_below(self.least)):
            budget = self._worth_spending() if budget is self.budget else budget
            if 0 < incumbent <= self.least and tried < self._just_below(incumbent):
                bound = self._just_below(incumbent)  # whether any tree improves comes first
            elif missed:  # the best tree may be the answer, which this alone can prove
                bound = below
            else:
                middle = exact_bound(float(tried * (tried > 0) + below) / 2)
                bound = middle if tried < middle < below else below
            missed = not self._probe(bound, budget.share(0.5))
            tried = bound if missed else tried
            if self.stopped or len(self.cut_short) >= _MOST_UNDECIDED:
                break
        if self.ruled_out < (below := self._just_below(self.least)):
            self._probe(below, budget)  # with all the time that is left
            if self.ruled_out < self._just_below(self.least) and not self.cut_short:
                self.cut_short.append(budget.reached() or "time_limit")

    def _worth_spending(self) -> Budget:
        return self.budget.share(_NEGLIGIBLE_SHARE) if self.least < _NEGLIGIBLE else self.budget

    def _best_of_its_disparity(self) -> None:
        assert self.best is not None
        if self.best.result.status != "optimal":
            own = _shortened(self.least + self.doubt / 2) if self.doubt else self.least
            met = exact_bound(self.best.task.rules.max_disparity or 0)
            self._probe(min(own, met), self._worth_spending(), to_the_end=True)

    def _probe(self, bound: Fraction, budget: Budget, to_the_end: bool = False) -> bool:
        """Whether a tree within the ceiling was found to meet this bound."""
        if self.stopped:
            return False
        task, settled = self.task.under(max_disparity=bound), False

        def watch(standing: Progress) -> bool:
            nonlocal settled
            if self.budget.progress is not None and self.budget.progress(standing):
                return True
            within = standing.objective is not None and standing.objective <= self.ceiling
            settled = standing.lower_bound > self.ceiling or (within and not to_the_end)
            return settled

        self.solves += 1
        ended = attempt(self.solver, task, replace(budget, progress=watch), self.start)
        outcome, found = ended.outcome, self._keep(ended)
        beyond = task.objective_value(outcome.lower_bound) > self.ceiling
        if not found and (outcome.finished or beyond):
            self.ruled_out = max(self.ruled_out, bound)
        elif not found:
            self.cut_short.append(outcome.status)
        self.stopped = ended.stopped and not (settled and outcome.stopped)
        return found

    def _keep(self, ended: Attempt) -> bool:
        if (solution := ended.solution) is None:
            return False
        task, outcome = ended.task, ended.outcome
        trees = [*self.start.trees, solution.nodes]
        if solution.result.objective > self.ceiling:
            self.start = replace(self.start, trees=trees)
            return False
        self.best = solution
        self.least = recount(task, solution.nodes).gaps[0][0] or Fraction(0)
        # Every later bound is tighter than this one, so its lower bound holds for them.
        self.start = WarmStart(trees, outcome.multipliers, outcome.lower_bound)
        return True

    def _just_below(self, disparity: Fraction) -> Fraction:
        """The highest disparity under this one that any decisions could have, or -1 below 0."""
        if disparity <= self.doubt:
            return Fraction(-1)
        if self.doubt:
            return _shortened(disparity - self.doubt)
        comparison = self.task.comparisons[0]
        tallies = comparison.tally(self.task.nobody).values()
        grids = {
            first.parts(rate)[1] * second.parts(rate)[1]
            for rate in COMPARED_RATES[comparison.rule.fairness]
            for first, second in combinations(tallies, 2)
        }
        return max(Fraction(math.ceil(disparity * grid) - 1, grid) for grid in grids)
