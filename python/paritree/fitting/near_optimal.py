"""The best sets of columns, each with its best tree.

A set counts if each of its proper subsets is strictly worse. The sets are found best first, so no
later one contains an earlier one: it lacks one of its columns, and the search branches on which.
"""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from paritree.budget import Budget, ProgressCallback
from paritree.checks import check_share, check_whole
from paritree.errors import FitInterrupted, LimitWarning, Message, warn
from paritree.fitting.fit import finish, warn_of_task
from paritree.fitting.settings import Settings
from paritree.fitting.shortlist import Shortlist
from paritree.problem.cases import Cases
from paritree.problem.constraints import ColumnBudget
from paritree.problem.objective import objective_range
from paritree.problem.task import Task
from paritree.solvers.interface import COLD, Outcome, Solver, WarmStart
from paritree.solvers.run import Attempt, Solution, attempt_all
from paritree.solvers.search import search

Columns = frozenset[int]
USUAL_LOSS = 0.01


def find_near_optimal(
    cases: Cases,
    settings: Settings,
    progress: ProgressCallback | None = None,
    k: int = 10,
    max_accuracy_loss: float = USUAL_LOSS,
) -> Shortlist:
    """The limits cover the whole call. Ctrl-C raises FitInterrupted with the list so far."""
    check_whole("k", k, 1, 10_000)
    check_share("max_accuracy_loss", max_accuracy_loss)
    if settings.confidence is not None:
        words = (
            "{confidence} certifies one tree, and a choice among several would void that. List "
            "them without it, and then fit the chosen columns with it."
        )
        raise ValueError(Message(words))
    budget = settings.start_budget(progress)
    task = settings.read_task(cases)
    warn_of_task(task)
    ranking = _Ranking(task, settings, budget, int(k))
    ranking.run(float(max_accuracy_loss))
    solutions = [finish(solution, settings) for solution in ranking.solutions()]
    models = tuple(
        each.model(replace(settings, constraints=each.task.rules.constraints).saved())
        for each in solutions
    )
    weighed = slice(None) if task.dataset.kept is None else task.dataset.kept
    decisions = [model.tree.predict(cases.X)[weighed] for model in models]
    differing = tuple(int(np.count_nonzero(each != decisions[0])) for each in decisions)
    found = Shortlist(models, differing, complete=ranking.cut_short is None)
    if any(each.stopped for each in (*solutions, ranking.cut_short) if each):
        raise FitInterrupted(found)
    if ranking.cut_short is not None:
        words = (
            "The search ended as {!r} before the list was proved, so trees may be missing. Each "
            "meets the rules. Raise the limit, lower {max_depth} or ask for fewer trees."
        )
        warn(Message(words, ranking.cut_short.outcome.status), LimitWarning)
    return found


@dataclass(frozen=True, order=True)
class _Branch:
    """The sets that have all of `kept` and none of `barred`. None is better than `bound`."""

    bound: float
    unsolved: bool  # of two with one bound, that which has its tree comes first
    barred: tuple[int, ...]
    kept: Columns = field(compare=False)


@dataclass
class _Ranking:
    task: Task
    settings: Settings
    budget: Budget
    k: int
    cutoff: float = math.inf  # in the problem's whole units, as is each objective here
    listed: list[Solution] = field(default_factory=list)
    solved: dict[Columns, Solution | None] = field(default_factory=dict)  # by the columns barred
    cut_short: Attempt | None = None

    def run(self, max_accuracy_loss: float) -> None:
        first = self._attempt(self.settings.choose_solver(), self.task)
        best = self.solved[frozenset()] = first.require(self.budget)
        loss = max_accuracy_loss * objective_range(self.task)[1] / self.task.problem.cost_unit
        # The allowance keeps a loss of exactly the stated size inside, whatever the rounding.
        self.cutoff = _units(best) + math.floor(loss * (1 + 1e-12)) + 1
        queue = [_Branch(_units(best), False, (), frozenset())]
        while queue and len(self.listed) < self.k and self.cut_short is None:
            for branch in self._advance(heapq.heappop(queue)):
                heapq.heappush(queue, branch)

    def solutions(self) -> list[Solution]:
        """After a limit, the trees that were found and not yet ranked follow the others."""
        kept = list(self.listed)
        for each in sorted(filter(None, self.solved.values()), key=_units):
            is_new = not any(_columns(other) <= _columns(each) for other in kept)
            if self.cut_short and is_new and _units(each) < self.cutoff:
                kept.append(each)
        return kept[: self.k]

    def _advance(self, branch: _Branch) -> Iterator[_Branch]:
        barred = frozenset(branch.barred)
        inside = [_columns(each) for each in self.listed if not _columns(each) & barred]
        if inside:
            kept = branch.kept
            fewest: Columns = min((columns - kept for columns in inside), key=len)
            for column in sorted(fewest):
                yield _Branch(branch.bound, True, tuple(sorted({*barred, column})), kept)
                kept |= {column}
            return
        # Barring more columns never gives a better tree.
        wider = [found for fewer, found in self.solved.items() if fewer <= barred]
        bound = max(math.inf if found is None else _units(found) for found in wider)
        if bound >= self.cutoff:
            return
        if bound > branch.bound or barred not in self.solved:
            if bound <= branch.bound:
                self.solved[barred] = self._best(barred, barred, self._worth_finding())
            yield replace(branch, bound=bound, unsolved=barred not in self.solved)
        elif best := self.solved[barred]:
            self.listed.append(self._fewest_columns(best, barred))
            yield branch

    def _worth_finding(self) -> float:
        """Trees of different objectives have different sets, so `k` of them set a cutoff."""
        taken = [_units(each) for each in self.listed]
        waiting = {_units(each) for each in self.solved.values() if each}
        objectives = taken + sorted(each for each in waiting if each > max(taken, default=-1))
        return min([self.cutoff, *(each + 1 for each in objectives[self.k - 1 :])])

    def _fewest_columns(self, best: Solution, barred: Columns) -> Solution:
        """An equally good tree, none of whose columns can be spared."""
        for column in sorted(_columns(best), reverse=True):
            if column in _columns(best) and self.cut_short is None:
                others = self._all - _columns(best) | {column}
                found = self._best(others, barred, _units(best) + 1)
                best = found if found and self.cut_short is None else best
        return best

    def _best(self, barred: Columns, stated: Columns, cutoff: float) -> Solution | None:
        """The best tree below the cutoff without the `barred` columns, as one without `stated`."""
        solver = self.settings.choose_solver()

        def solve(_: Task, budget: Budget, start: WarmStart) -> Outcome:
            if solver is not search:
                return solver(self._without(barred), budget, start)
            allowed = sorted(self._all - barred)
            return search(self.task, budget, start, columns=allowed, cutoff=int(cutoff))

        found = self._attempt(solve, self._without(stated)).solution
        return found if found and _units(found) < cutoff else None

    def _attempt(self, solver: Solver, task: Task) -> Attempt:
        (tried,) = attempt_all(lambda task, budget: [solver(task, budget, COLD)], task, self.budget)
        if tried.solution and tried.solution.is_coarse:
            words = (
                "A few prohibitive costs or weights make up nearly all of the range that "
                "{max_accuracy_loss} is a share of, so trees cannot be ranked. Lower them."
            )
            raise ValueError(Message(words))
        if tried.stopped or not tried.outcome.finished:
            self.cut_short = tried
        return tried

    def _without(self, barred: Columns) -> Task:
        """The rule is saved with the tree, since its proof holds only under it."""
        schema = self.task.dataset.encoded.schema
        costs = {schema.names[at] if schema.named else at: 1 for at in sorted(barred)}
        rules = [*(self.task.rules.constraints or ()), ColumnBudget(0, costs)]
        return self.task.under(constraints=rules) if barred else self.task

    @property
    def _all(self) -> Columns:
        return frozenset(range(len(self.task.dataset.encoded.columns)))


def _units(solution: Solution) -> int:
    assert solution.outcome.objective is not None
    return solution.outcome.objective


def _columns(solution: Solution) -> Columns:
    return frozenset(solution.tree.used_columns)
