"""One solve's best tree and bounds, and its way to the search and to HiGHS."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

from paritree import _core
from paritree.budget import Budget
from paritree.errors import LimitWarning, Message, warn
from paritree.problem.task import Task
from paritree.solvers.interface import COLD, Outcome, WarmStart, report
from paritree.solvers.milp.finishing import simplify
from paritree.solvers.milp.highs.child import Child
from paritree.solvers.milp.highs.jobs import Small, Whole
from paritree.solvers.milp.program.formulation import Formulation
from paritree.solvers.milp.program.full_tree import FullTree, from_nodes
from paritree.solvers.milp.program.verdict import Verdict, judge
from paritree.solvers.recount import recount
from paritree.solvers.search import search

POLL_SECONDS = 0.1


class Solve:
    """Every stage hands in its trees and bounds here, and goes on only while `running`.

    As a context it ends HiGHS's process, and turns Ctrl-C into the status "interrupted".
    """

    def __init__(
        self,
        task: Task,
        formulation: Formulation,
        budget: Budget,
        log: Callable[[str], None] | None,
    ) -> None:
        self.task, self.formulation, self.budget = task, formulation, budget
        self.say = log or (lambda line: None)
        self.best: Verdict | None = None
        self._found_by_highs = False
        self._bounds: dict[str, float] = {}  # by who proved it; infinite if there is no tree
        self._outcome = Outcome(solver="highs")
        self._child: Child | None = None
        self._next_report = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        if self._child is not None:
            self._child.stop()
            while (message := self._child.receive(0)) is not None:
                self._take(message)
        if kind is KeyboardInterrupt:
            self.note(status="interrupted", lost=None)
        return kind is KeyboardInterrupt

    @property
    def objective(self) -> float:
        return math.inf if self.best is None else self.best.objective

    @property
    def bound(self) -> float:
        """The best bound that no tree has shown to be wrong."""
        return max((each for each in self._bounds.values() if each <= self.objective), default=0)

    @property
    def running(self) -> bool:
        in_budget = self.budget.reached() is None
        return self._outcome.status == "running" and in_budget and self.bound < self.objective

    def note(self, **news: Any) -> None:
        self._outcome = replace(self._outcome, **news)

    def raise_bound(self, bound: float, proved_by: str) -> None:
        self._bounds[proved_by] = max(bound, self._bounds.get(proved_by, 0))

    def offer(self, tree: FullTree, *, from_highs: bool = True, ties_win: bool = False) -> Verdict:
        """Judge a tree, and keep it if it is the best that meets every row."""
        verdict = judge(self.formulation, tree)
        splits = self.formulation.split_cost * int(tree.split.sum())
        to_beat = self.objective + ties_win
        if verdict.broken is None and verdict.objective - splits < to_beat:
            simple, nodes = simplify(self.task.problem, self.formulation, verdict)
            # Where the user's numbers were rounded, the program's constraints are a little wider.
            if simple.objective < to_beat and not recount(self.task, nodes).broken_rules():
                self.note(nodes=nodes, objective=simple.objective)
                self.best, self._found_by_highs = simple, from_highs
        return verdict

    def offer_nodes(self, nodes: "_core.Nodes", *, ties_win: bool = False) -> Verdict:
        return self.offer(from_nodes(self.formulation, nodes), from_highs=False, ties_win=ties_win)

    def search(
        self,
        task: Task,
        budget: Budget,
        start: WarmStart = COLD,
        enough: Callable[[Outcome], bool] = lambda standing: False,
        **options: Any,
    ) -> Outcome:
        """Run the search on a related task, until it ends or its standing is `enough`."""
        had_enough = False

        def watch(standing: Outcome) -> bool:
            nonlocal had_enough
            had_enough = enough(standing)
            self._report("search")
            return had_enough or self._outcome.stopped

        found = search(task, budget, start, watch, **options)
        if found.stopped and not had_enough:
            self.note(status="interrupted")
        self._report("search")
        self.note(
            subproblems=self._outcome.subproblems + found.subproblems,
            prices_tried=self._outcome.prices_tried + found.prices_tried,
            kernels=found.kernels,
        )
        return found

    def ask(self, job: Small | Whole) -> Any:
        """HiGHS's answer, or None if the solve has stopped running meanwhile."""
        if not self.running:
            return None
        self._child = child = self._child or Child()
        child.send(job, self.budget.threads)
        while self.running:
            left = self.budget.remaining()
            message = child.receive(POLL_SECONDS if left is None else min(POLL_SECONDS, left))
            self._report("highs")
            if message is None:
                pass
            elif message[0] == "done":
                return message[1]
            elif message[0] == "closed" and self.running:
                self.note(status="interrupted", lost=child.cause_of_death())
            elif message[0] == "memory_limit" and self.running:
                self.note(status="memory_limit")
            else:
                self._take(message)
        return None

    def conclude(self) -> Outcome:
        outcome = self._standing()
        if outcome.stopped:  # Ctrl-C must stay visible, so that the caller raises it
            return outcome
        if self.bound == self.objective:
            if self.best is None:
                return replace(outcome, status="infeasible", lost=None)
            prover = "both" if self._found_by_highs else "search"
            if self._bounds.get("search") != self.objective:
                prover = "highs"
            return replace(outcome, status="optimal", lost=None, proved_by=prover)
        if outcome.status == "unproved":
            reason = (
                self.formulation.doubt or "its answer did not pass the check in exact arithmetic"
            )
            words = "HiGHS finished without a proof, since {}. The search has no such limit."
            warn(Message(words, reason), LimitWarning)
        if outcome.status == "running":
            return replace(outcome, status=self.budget.reached() or "time_limit")
        return outcome

    def _standing(self) -> Outcome:
        return replace(self._outcome, lower_bound=int(self.bound) if self.bound < math.inf else 0)

    def _report(self, solver: str) -> None:
        if self.budget.elapsed() >= self._next_report and self._outcome.status == "running":
            self._next_report = self.budget.elapsed() + POLL_SECONDS / 2
            if report(self.task, self.budget, replace(self._standing(), solver=solver)):
                self.note(status="interrupted")

    def _take(self, message: tuple[Any, ...]) -> None:
        kind, *content = message
        if kind == "tree":
            self.offer(content[0])
        elif kind == "bound" and self.formulation.doubt is None:
            self.raise_bound(content[0], "highs")
        elif kind == "log":
            self.say(content[0].rstrip("\n"))
