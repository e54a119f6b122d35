"""What every solver takes and gives. Objectives and bounds are in the problem's whole units."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from paritree import _core
from paritree.budget import Budget, Effort, Progress
from paritree.problem.task import Task


@dataclass(frozen=True)
class Outcome:
    """Where a solver stands: the fields of `_core.Outcome` as plain data, which can be pickled."""

    status: str = "running"
    nodes: _core.Nodes | None = None
    objective: int | None = None
    lower_bound: int = 0
    seconds: float = 0.0
    multipliers: Sequence[float] = ()
    tie_key: Sequence[int] = ()
    work: int = 0
    kernels: str | None = None
    efforts: Sequence[Effort] = ()
    subproblems: int = 0
    prices_tried: int = 0
    solver: str = "search"
    proved_by: str = "search"  # if it ends in a proof
    remark: str = ""  # a sentence for the user, if it does not
    lost: str | None = None  # how the workers or the child process failed, if they did

    @classmethod
    def of(cls, outcome: _core.Outcome) -> Outcome:
        names = cls.__dataclass_fields__.keys() - {"solver", "proved_by", "remark", "lost"}
        return cls(**{name: getattr(outcome, name) for name in names})

    @property
    def finished(self) -> bool:
        return self.status in ("optimal", "infeasible")

    @property
    def rank(self) -> tuple[bool, int, tuple[int, ...]]:
        """Lower for a better tree, and for the equal one that the tie rule prefers."""
        return self.objective is None, self.objective or 0, tuple(self.tie_key)

    @property
    def stopped(self) -> bool:
        """Whether the caller stopped it, by Ctrl-C or through the progress callback."""
        return self.status == "interrupted" and self.lost is None


@dataclass(frozen=True)
class WarmStart:
    """What is known beforehand. The trees need not be feasible, but the bound must hold."""

    trees: Sequence[_core.Nodes] = ()
    multipliers: Sequence[float] = ()
    lower_bound: int = 0


COLD = WarmStart()

Solver = Callable[[Task, Budget, WarmStart], Outcome]
"""Keeps to the budget, and does not raise Ctrl-C: that gives the status "interrupted"."""


def report(task: Task, budget: Budget, outcome: Outcome) -> bool:
    """Tell the budget's callback where a solver stands. True asks the solver to stop."""
    if budget.progress is None:
        return False
    try:
        best = None if outcome.objective is None else task.objective_value(outcome.objective)
        bound = task.objective_value(outcome.lower_bound)
        return bool(budget.progress(Progress(best, bound, budget.elapsed(), outcome.solver)))
    except KeyboardInterrupt:  # raised through the solver, it would lose the tree
        return True
