"""Rows on `uses`, by logic-based Benders decomposition.

HiGHS picks a set of columns that meets the rows and the cuts, and the search solves the task on
those columns. Every tree on a subset of them was open to that search, so its bound holds for all
the subsets: once it reaches the best objective, the cut asks for a column outside the set.
"""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from paritree.budget import Budget
from paritree.problem.task import Task
from paritree.solvers.milp.highs.jobs import Small
from paritree.solvers.milp.program.rows import (
    SAFE_COEFFICIENT,
    Matrix,
    Rows,
    stack,
    uniform_rows,
)
from paritree.solvers.milp.program.verdict import Verdict
from paritree.solvers.milp.state import Solve

LEAST_SECONDS = 2.0  # for one search; a set that needs more than it gets waits for a later pass
GROWTH = 4  # of a search's time from one pass to the next

Columns = frozenset[int]


class Decomposition:
    """Finds the best tree whose columns lie within a set that meets the rows.

    A cut is the stronger the more columns it covers, but their search costs more. So half of the
    time goes to the master's sets as they are, and half to the widest sets around them that hold
    no *witness*: a tree known to beat the best one by breaking a row.
    """

    def __init__(self, solve: Solve, task: Task, rows: Rows, guide: Verdict) -> None:
        self.solve, self.task = solve, task
        self.uses = solve.formulation.blocks["uses"]
        self.rows = replace(rows, index=rows.index - self.uses.first)
        self.master_rows = self.rows.in_whole_numbers(SAFE_COEFFICIENT)
        self.everything = frozenset(range(solve.formulation.n_features))
        self.best, self.objective = solve.best, solve.objective
        self.bounds: dict[Columns, float] = {}
        self.waiting: set[Columns] = set()
        self.witnesses = {self._columns_of(guide): guide.objective}

    @property
    def cutoff(self) -> float:
        return min(self.solve.objective, self.objective)

    def run(self, budget: Budget) -> Verdict | None:
        """Gives the best tree, which need not meet the rows: it may use only some of its set."""
        seconds = max(LEAST_SECONDS, budget.elapsed())  # no less than all the columns have had
        spent = {"narrow": 0.0, "wide": 0.0}
        chosen = None
        while self.solve.running and not budget.reached():
            began, kind = budget.elapsed(), "narrow"
            if chosen is None or any(chosen <= columns for columns in self._cuts()):
                answer = self.solve.ask(self._master())
                if answer is not None and answer.solution is not None:
                    chosen = self._read(answer.solution)
                elif answer is not None and answer.infeasible and self._end_pass():
                    chosen, seconds = None, seconds * GROWTH
                else:
                    break
            elif spent["wide"] < spent["narrow"] and (wide := self._widen(chosen)) is not None:
                self._search(wide, budget.within(max(LEAST_SECONDS, spent["narrow"])), False)
                kind = "wide"
            elif self._search(chosen, budget.within(seconds), True) == "memory_limit":
                break
            else:
                self.waiting.add(chosen)
            spent[kind] += budget.elapsed() - began
        return self.best

    def _end_pass(self) -> bool:
        """Every set that the rows allow now has a bound. True if some are still too low."""
        bound = min([self.cutoff, *(self.bounds[columns] for columns in self.waiting)])
        self.solve.raise_bound(bound, "both")
        self.waiting = set()
        return bound < self.cutoff

    def _cuts(self) -> list[Columns]:
        cutoff = self.cutoff
        return [
            columns
            for columns, bound in self.bounds.items()
            if bound >= cutoff or columns in self.waiting
        ]

    def _better(self) -> list[Columns]:
        return [columns for columns, cost in self.witnesses.items() if cost < self.cutoff]

    def _master(self) -> Small:
        """A large set that meets the rows and the cuts, with the columns of good trees first."""
        n, cuts = len(self.everything), self._cuts()
        outside = np.ones((len(cuts), n))
        for row, columns in zip(outside, cuts, strict=True):
            row[list(columns)] = 0
        everyone = np.broadcast_to(np.arange(n), outside.shape)
        rows = stack([self.master_rows, uniform_rows((everyone, outside), lower=1)])
        worth = np.ones(n)
        for columns in self._better():
            worth[list(columns)] += 1
        return Small(Matrix(rows, np.zeros(n), np.ones(n), np.ones(n, np.int32)), -worth)

    def _read(self, solution: NDArray[np.float64]) -> Columns | None:
        """The master's set. One that only its rounded rows admit is cut off, alone."""
        chosen = np.rint(solution)
        if self.rows.hold(chosen):
            return frozenset(np.flatnonzero(chosen).tolist())
        other = uniform_rows(([np.arange(len(chosen))], 1 - 2 * chosen), lower=1 - chosen.sum())
        self.master_rows = stack([self.master_rows, other])
        return None

    def _widen(self, chosen: Columns) -> Columns | None:
        """All columns but one of each witness, if that leaves more than the chosen ones."""
        spare = [columns - chosen for columns in self._better()]
        if not all(spare):
            return None
        wide = self.everything
        while spare:
            ((column, _),) = Counter(each for columns in spare for each in columns).most_common(1)
            wide -= {column}
            spare = [columns for columns in spare if column not in columns]
        return None if wide == chosen else wide

    def _search(self, columns: Columns, budget: Budget, allowed: bool) -> str:
        """Bound the trees on these columns. Unless the rows allow them, one witness is enough."""
        cutoff = self.cutoff
        found = self.solve.search(
            self.task,
            budget,
            enough=lambda standing: not allowed and standing.objective is not None,
            columns=sorted(columns),
            cutoff=None if cutoff == math.inf else int(cutoff),
        )
        bound = cutoff if found.finished and found.nodes is None else found.lower_bound
        self.bounds[columns] = max(bound, self.bounds.get(columns, 0))
        if found.nodes is not None and found.objective is not None:
            verdict = self.solve.offer_nodes(found.nodes)
            if allowed or self.rows.hold(self.uses.of(verdict.solution)):
                self.best, self.objective = verdict, found.objective
            else:
                self.witnesses[self._columns_of(verdict)] = found.objective
        return found.status

    def _columns_of(self, verdict: Verdict) -> Columns:
        return frozenset(np.flatnonzero(self.uses.of(verdict.solution)).tolist())
