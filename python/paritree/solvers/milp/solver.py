"""Solving the program in a child process, under a deadline that holds."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from paritree import _core
from paritree.budget import Budget
from paritree.errors import LimitWarning, Message, warn
from paritree.problem.task import Task
from paritree.solvers.interface import COLD, Outcome, WarmStart, report
from paritree.solvers.milp.child import Child
from paritree.solvers.milp.formulation import Formulation
from paritree.solvers.milp.full_tree import FullTree, exact_objective, from_nodes, to_nodes
from paritree.solvers.milp.size import check_size
from paritree.solvers.search import search

START_SHARE = 0.25  # of the time limit
START_SECONDS = 15.0  # without one
POLL_SECONDS = 0.1
FREED_BYTES_PER_SECOND = 8e9  # by a killed process


def solve_highs(
    task: Task,
    budget: Budget,
    start: WarmStart = COLD,
    *,
    formulation: Formulation | None = None,
    given: "_core.Nodes | None" = None,
    warm: bool = True,
    log: Callable[[str], None] | None = None,
) -> Outcome:
    """HiGHS begins with the `given` tree, or if `warm` with the one that the search finds."""
    formulation = formulation or Formulation(task, task.max_depth)
    size = check_size(formulation, budget.memory_bytes)
    ending = min(size.memory / FREED_BYTES_PER_SECOND, (budget.remaining() or 0) / 10)
    solve = _Solve(task, formulation, budget.less(ending), log)
    return solve.run(given, start if warm and given is None else None)


class _Solve:
    """Keeps the best tree and the bound as the child reports them."""

    def __init__(
        self,
        task: Task,
        formulation: Formulation,
        budget: Budget,
        log: Callable[[str], None] | None,
    ) -> None:
        self.task, self.formulation, self.budget, self.log = task, formulation, budget, log
        self.outcome = Outcome(solver="highs")

    def run(self, nodes: "_core.Nodes | None", start: WarmStart | None) -> Outcome:
        for constant in self._constant_trees():
            self._offer(constant)
        with Child() as child:
            try:
                # It is assembled during the search.
                child.send(self.formulation, self.budget.threads, self.budget.memory_bytes)
                if start is not None:
                    nodes = self._search(start)
                child.send(self._prepare_start(nodes), self._deadline_for_highs())
                self._listen(child)
            except KeyboardInterrupt:
                self._note(status="interrupted")
            child.stop()
            while (message := child.receive(0)) is not None:
                self._take(message)
        return self._conclude()

    def _note(self, **news: Any) -> None:
        self.outcome = replace(self.outcome, **news)

    def _deadline_for_highs(self) -> float | None:
        """A little early, so that HiGHS can report its last bound before it is killed."""
        limit = self.budget.time_limit
        return None if limit is None else self.budget.started + limit - min(0.2, limit / 20)

    def _search(self, start: WarmStart) -> "_core.Nodes | None":
        budget = self.budget.share(START_SHARE)
        if budget.time_limit is None:
            budget = budget.within(START_SECONDS)
        found = search(self.task, budget, start)
        if found.stopped:
            self._note(status="interrupted")
        return found.nodes

    def _prepare_start(self, nodes: "_core.Nodes | None") -> FullTree | None:
        if nodes is None:
            return None
        tree, units = self._offer(nodes)
        if units is None:
            self._say("The start breaks a constraint, so HiGHS starts without it.")
            return None
        objective = self.task.objective_value(units)
        self._say(f"Starting HiGHS from a tree with the objective {objective:,}.")
        return tree

    def _say(self, line: str) -> None:
        if self.log is not None:
            self.log(line)

    def _constant_trees(self) -> Iterator["_core.Nodes"]:
        """The best one-leaf tree that selects everyone and the best that selects no one."""
        costs, positive = self.formulation.class_costs, self.formulation.positive
        candidates = (np.flatnonzero(side) for side in (positive, ~positive))
        for decision in sorted(classes[costs[classes].argmax()] for classes in candidates):
            none = np.zeros(self.formulation.n_nodes, np.int64)
            decisions = np.full(self.formulation.n_leaves, decision)
            yield to_nodes(self.formulation, FullTree(none.astype(bool), none, none, decisions))

    def _offer(self, nodes: "_core.Nodes") -> tuple[FullTree, int | None]:
        """A tree from outside in the program's form, and its objective. It is kept if feasible."""
        tree = from_nodes(self.formulation, _core.polish(self.task.problem, nodes))
        objective = exact_objective(self.formulation, tree)
        if objective is not None:
            self._keep(tree, objective)
        return tree, objective

    def _keep(self, tree: FullTree, objective: int) -> None:
        nodes = _core.polish(self.task.problem, to_nodes(self.formulation, tree))
        idle_splits = int(tree.split.sum()) - int((nodes["feature"] >= 0).sum())
        objective -= idle_splits * self.formulation.split_cost
        if self.outcome.objective is None or objective < self.outcome.objective:
            self._note(nodes=nodes, objective=objective)

    def _take(self, message: tuple[Any, ...]) -> None:
        kind, *content = message
        if kind == "tree":
            self._keep(*content)
        elif kind == "bound" and self.formulation.doubt is None:
            self._note(lower_bound=max(self.outcome.lower_bound, content[0]))
        elif kind == "log":
            self._say(content[0].rstrip("\n"))

    def _listen(self, child: Child) -> None:
        next_report = 0.0
        while self.outcome.status == "running":
            left = self.budget.remaining()
            message = child.receive(POLL_SECONDS if left is None else min(POLL_SECONDS, left))
            if left == 0:
                self._note(status="time_limit")
            if message is None:
                pass
            elif message[0] == "done":
                self._note(status=message[1])
            elif message[0] == "closed":
                self._note(status="interrupted", lost=child.cause_of_death())
            else:
                self._take(message)
            if self.outcome.status == "running" and self.budget.elapsed() >= next_report:
                next_report = self.budget.elapsed() + POLL_SECONDS
                if report(self.task, self.budget, self.outcome):
                    self._note(status="interrupted")

    def _conclude(self) -> Outcome:
        outcome, doubt = self.outcome, self.formulation.doubt
        if outcome.objective is not None and self.formulation.user_rows:
            # A row can force a split that changes no decision, which polishing then removes.
            outcome = replace(outcome, lower_bound=min(outcome.lower_bound, outcome.objective))
        contradicted = outcome.objective is not None and (
            outcome.status == "infeasible" or outcome.lower_bound > outcome.objective
        )
        if contradicted:
            outcome = replace(outcome, lower_bound=0)
        if outcome.stopped:  # Ctrl-C must stay visible, so that the caller raises it
            return outcome
        if outcome.lower_bound == outcome.objective:
            return replace(outcome, status="optimal", lost=None)
        doubted = outcome.status == "infeasible" and (doubt is not None or contradicted)
        if doubted or outcome.status in ("finished", "unproved"):
            reason = doubt or "its answer did not pass the check in exact arithmetic"
            words = "HiGHS finished without a proof, since {}. The search has no such limit."
            warn(Message(words, reason), LimitWarning)
            return replace(outcome, status="unproved")
        return outcome
