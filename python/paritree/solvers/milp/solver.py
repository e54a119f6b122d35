"""Solving the program in a child process, under a deadline that holds."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from paritree import _core
from paritree.errors import LimitWarning, warn
from paritree.problem.task import Task
from paritree.solvers.milp.child import Child
from paritree.solvers.milp.formulation import Formulation
from paritree.solvers.milp.full_tree import FullTree, exact_objective, from_nodes, to_nodes
from paritree.solvers.milp.size import check_size

START_SHARE = 0.25  # of the time limit
START_SECONDS = 15.0  # without one
POLL_SECONDS = 0.1
FREED_BYTES_PER_SECOND = 8e9  # by a killed process


@dataclass
class HighsOutcome:
    """Where a solve stands, in the terms of `_core.Outcome`."""

    status: str = "running"
    nodes: "_core.Nodes | None" = None
    objective: int | None = None
    lower_bound: int = 0
    seconds: float = 0.0
    lost: str | None = None  # how the child died, if it did


def solve_highs(
    task: Task,
    max_depth: int,
    *,
    find_start: Callable[[float], _core.Outcome] | None = None,
    time_limit: float | None = None,
    memory_limit: int | None = None,
    threads: int = 1,
    progress: Callable[[HighsOutcome], bool | None] | None = None,
    log: Callable[[str], None] | None = None,
) -> HighsOutcome:
    """The counterpart of `_core.search`. `find_start` is given the seconds that it may take."""
    solve = Solve(task, time_limit, progress, log)
    return solve.run(Formulation(task, max_depth), memory_limit, threads, find_start=find_start)


class Solve:
    """Keeps the best tree and the bound as the child reports them. Its clock starts when made."""

    def __init__(
        self,
        task: Task,
        time_limit: float | None,
        progress: Callable[[HighsOutcome], bool | None] | None,
        log: Callable[[str], None] | None,
    ) -> None:
        self.task = task
        self.started = time.monotonic()
        self.time_limit = time_limit
        self.progress = progress
        self.log = log
        self.outcome = HighsOutcome()

    def run(
        self,
        formulation: Formulation,
        memory_limit: int | None,
        threads: int,
        *,
        start: "_core.Nodes | None" = None,
        find_start: Callable[[float], _core.Outcome] | None = None,
    ) -> HighsOutcome:
        """Ctrl-C is not raised: as in the search, it gives the status "interrupted"."""
        size = check_size(formulation, memory_limit)
        if self.time_limit is not None:  # ending the child is part of the time
            self.time_limit -= min(size.memory / FREED_BYTES_PER_SECOND, self.time_limit / 10)
        self.formulation = formulation
        for constant in self._constant_trees():
            self._offer(constant)
        with Child() as child:
            try:
                child.send(formulation, threads, memory_limit)  # assembled during the search
                if find_start is not None:
                    start = self._search(find_start)
                child.send(self._prepare_start(start), self._deadline_for_highs())
                self._listen(child)
            except KeyboardInterrupt:
                self.outcome.status = "interrupted"
            child.stop()
            while (message := child.receive(0)) is not None:
                self._take(message)
        return self._conclude()

    def _elapsed(self) -> float:
        return time.monotonic() - self.started

    def _deadline_for_highs(self) -> float | None:
        """A little early, so that HiGHS can report its last bound before it is killed."""
        if self.time_limit is None:
            return None
        return self.started + self.time_limit - min(0.2, self.time_limit / 20)

    def _search(self, find_start: Callable[[float], _core.Outcome]) -> "_core.Nodes | None":
        seconds = START_SECONDS
        if self.time_limit is not None:
            seconds = START_SHARE * max(self.time_limit - self._elapsed(), 0.0)
        found = find_start(seconds)
        if found.status == "interrupted":
            self.outcome.status = "interrupted"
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
            self.outcome = replace(self.outcome, nodes=nodes, objective=objective)

    def _take(self, message: tuple[Any, ...]) -> None:
        kind, *content = message
        if kind == "tree":
            self._keep(*content)
        elif kind == "bound" and self.formulation.doubt is None:
            self.outcome.lower_bound = max(self.outcome.lower_bound, content[0])
        elif kind == "log":
            self._say(content[0].rstrip("\n"))

    def _listen(self, child: Child) -> None:
        next_report = 0.0
        while self.outcome.status == "running":
            left = np.inf if self.time_limit is None else self.time_limit - self._elapsed()
            message = child.receive(min(POLL_SECONDS, max(left, 0.0)))
            if left <= 0:
                self.outcome.status = "time_limit"
            if message is None:
                pass
            elif message[0] == "done":
                self.outcome.status = message[1]
            elif message[0] == "closed":
                self.outcome.status, self.outcome.lost = "interrupted", child.cause_of_death()
            else:
                self._take(message)
            running = self.outcome.status == "running"
            if running and self.progress is not None and self._elapsed() >= next_report:
                next_report = self._elapsed() + POLL_SECONDS
                if self.progress(replace(self.outcome, seconds=self._elapsed())):
                    self.outcome.status = "interrupted"

    def _conclude(self) -> HighsOutcome:
        outcome = replace(self.outcome, seconds=self._elapsed())
        doubt = self.formulation.doubt
        if outcome.objective is not None and self.formulation.user_rows:
            # A row can force a split that changes no decision, which polishing then removes.
            outcome.lower_bound = min(outcome.lower_bound, outcome.objective)
        contradicted = outcome.objective is not None and (
            outcome.status == "infeasible" or outcome.lower_bound > outcome.objective
        )
        if contradicted:
            outcome.lower_bound = 0
        # Ctrl-C must stay visible, so that the caller raises it.
        if outcome.status == "interrupted" and outcome.lost is None:
            return outcome
        if outcome.lower_bound == outcome.objective:
            return replace(outcome, status="optimal", lost=None)
        doubted = outcome.status == "infeasible" and (doubt is not None or contradicted)
        if doubted or outcome.status in ("finished", "unproved"):
            reason = doubt or "its answer did not pass the check in exact arithmetic"
            warn(
                f"HiGHS finished without a proof, since {reason}. The search has no such limit.",
                LimitWarning,
            )
            outcome.status = "unproved"
        return outcome
