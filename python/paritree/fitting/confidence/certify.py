"""A tree whose bounds hold on new data with a stated probability.

Half the rows are set aside at random. Candidates are fitted to the rest under ever tighter bounds
and put in order, the safest first, without a look at the rows set aside. They are then tested on
those rows until one fails. A bad candidate is certified only if the first bad one in that order
passes its test, so the whole procedure has the risk of a single test.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.auditing.decisions import whole_weights
from paritree.budget import Budget
from paritree.errors import ConfidenceWarning, Message, NoTreeFoundError, warn
from paritree.fitting.confidence.claims import Counts, gather, margin, shows_bounds_hold
from paritree.fitting.confidence.ladder import cautious_rules, tighter_rules
from paritree.fitting.settings import Settings
from paritree.problem.objective import objective_range
from paritree.problem.rates import Decided
from paritree.problem.rules import Rules
from paritree.problem.sums import Amounts
from paritree.problem.task import Task
from paritree.solvers.interface import Outcome, Solver, WarmStart
from paritree.solvers.reasons import LIMITS, describe_rules
from paritree.solvers.recount import recount
from paritree.solvers.run import Attempt, Solution, attempt
from paritree.solvers.search import search

_SET_ASIDE = 0.5  # the ladder takes the two halves to have the same standard errors
_SAFE_MARGIN = 4.0  # standard errors, at which a candidate nearly always passes
_LEAF_MARGIN = 1.5  # square roots of a leaf's rows: three standard errors of its half
_SEARCH_SHARE = 0.95  # of the time; the rest is for the tests
_LEAST_TEST_SECONDS = 1.0
_PILOT_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class _Candidate:
    solution: Solution
    cost: float  # on all the rows; it must not affect which candidates are tested, or in what order
    meets_rules: bool  # likewise
    decided: Decided  # on all the rows
    cautious: bool = False  # its selection rate was forced toward 0 or 1

    @property
    def selects(self) -> str | None:
        """Whom it selects, if it treats all rows alike."""
        return {0.0: "nobody", 1.0: "everyone"}.get(self.solution.result.selection_rate)


def certify(task: Task, settings: Settings, budget: Budget) -> Attempt:
    """The best tree found that can be certified at `settings.confidence`."""
    certification = _Certification(task, settings, budget)
    try:
        best = certification.run()
    except KeyboardInterrupt:  # between two solves
        certification.stopped = True
        best = certification.best_certified()
    if best is None:
        return certification.failure()
    found = replace(best.solution.stating(confidence=settings.confidence), task=task)
    if certification.stopped:
        found = replace(found.stating(status="interrupted"), stopped=True)
    elif certification.cut_short:
        found = found.stating(status=certification.cut_short)
    else:
        certification.warn_of_scarce_data(best)
    return Attempt(task, found.outcome, found)


class _Certification:
    def __init__(self, task: Task, settings: Settings, budget: Budget) -> None:
        self.task, self.settings, self.budget = task, settings, budget
        self.solver = settings.choose_solver()
        self.importance = settings.weight_kind == "importance"
        weights = np.ones(task.dataset.encoded.n_rows) if task.weights is None else task.weights
        repeats = None if self.importance else whole_weights(task.weights, "confidence")
        people = (weights > 0).astype(np.int64) if repeats is None else repeats
        # Not stratified: the rows set aside must be an independent sample of the population.
        aside = _generator(settings.random_state).binomial(people, _SET_ASIDE)
        self.set_aside = aside * (weights if repeats is None else 1.0)
        self.searched = weights - self.set_aside
        self.sample = f"{aside.sum():,} {'rows' if people.max() == 1 else 'people'} set aside"
        self.candidates: list[_Candidate] = []
        self.margins: list[float] = []
        self.constant: _Candidate | None = None
        self.whole: Attempt | None = None  # on all the rows, if half of them gave no tree
        self.stopped = False
        self.cut_short: str | None = None  # the limit that kept a better tree from being certified

    def run(self) -> _Candidate | None:
        self.constant = self._fit_constant()
        if not self.stopped:
            self.fit_candidates()
        best = self.best_certified()
        return self.refine_constant() if best is self.constant and not self.stopped else best

    def fit_candidates(self) -> None:
        """Climb the ladder of rules, from the user's own to the tightest that is of use."""
        if not self._can_search():
            return
        budget = self.budget.share(_SEARCH_SHARE)
        if not self._fit(self.task.rules, budget.share(_PILOT_SHARE)):
            return
        pilot = self._evidence(self.candidates[0], self.searched)
        ladder = [self.task.rules, *tighter_rules(self.task.rules, pilot)]
        n_plain = len(ladder)
        ladder += cautious_rules(ladder[-1], pilot)
        for step, rules in enumerate(ladder[1:], 1):
            last, cautious = self.candidates[-1], step >= n_plain
            if cautious and max(self.margins) >= _SAFE_MARGIN:
                return
            if last.solution.result.status == "interrupted":  # the cluster was lost
                return
            if limit := budget.reached():  # with many groups, even preparing a search takes long
                self.cut_short = limit
                return
            if recount(self._half(rules), last.solution.nodes).broken_rules():
                # The cautious steps are seldom all needed, so they count as two.
                steps_left = min(len(ladder) - step, max(0, n_plain - step) + 2)
                if not self._fit(rules, budget.share(1 / steps_left), cautious):
                    return

    def best_certified(self) -> _Candidate | None:
        assert self.settings.confidence is not None
        risk = 1 - float(self.settings.confidence)
        certified = [] if self.constant is None else [self.constant]
        left = self.budget.remaining()
        clock = Budget(None if left is None else max(left, _LEAST_TEST_SECONDS))
        for candidate in self._test_order():
            evidence = self._evidence(candidate, self.set_aside)
            if not shows_bounds_hold(evidence, self.task.rules, risk, clock):
                self.cut_short = clock.reached() or self.cut_short
                break
            if candidate.meets_rules:
                certified.append(candidate)
        return min(certified, key=lambda candidate: candidate.cost, default=None)

    def refine_constant(self) -> _Candidate | None:
        """Among several classes, a tree may select all or none and still tell the rest apart."""
        if (constant := self.constant) is None:
            return None
        favourable, others = len(self.task.positive), self.task.n_classes - len(self.task.positive)
        if (favourable if constant.selects == "everyone" else others) == 1:
            return constant
        task = constant.solution.task.under(max_depth=self.task.rules.max_depth)
        ended = self._attempt(self.solver, task, self.budget, [constant])
        if ended.solution is None:
            least, _ = objective_range(task)
            unproved = constant.solution.stating(status=ended.outcome.status, lower_bound=least)
            return replace(constant, solution=unproved)
        return self._candidate(ended.solution, cautious=True)

    def failure(self) -> Attempt:
        if self.stopped:
            return Attempt(self.task, Outcome("interrupted"))
        if self.whole is not None and self.whole.solution is None:
            return self.whole
        message = Message(
            "No tree that was found could be shown to keep {} on new data with confidence {}, "
            "from the {}, and these bounds rule out giving everyone the same "
            "decision. Add rows, widen the bounds or lower confidence.",
            describe_rules(self.task, self.task.rules.restrictions()),
            self.settings.confidence,
            self.sample,
        )
        return Attempt(self.task, Outcome("unproved"), error=NoTreeFoundError(message))

    def warn_of_scarce_data(self, best: _Candidate) -> None:
        """Warn if the guarantee forced the selection rate, or cost over half the tree's gain."""
        if self.constant is None or self.settings.max_depth == 0:
            return
        if self.candidates:
            pilot = self.candidates[0]
            if pilot.selects and self.margins[0] >= _SAFE_MARGIN:
                return  # the rows are plenty, and such a tree is simply the best
            halfway = max(pilot.cost, (pilot.cost + self.constant.cost) / 2)
            if not best.cautious and best.cost <= halfway:
                return
        tighter = "was fitted under much tighter bounds, and is less accurate for it"
        tree = f"selects {best.selects}" if best.selects else tighter
        warn(
            f"The {self.sample} were too few to certify a tree near the "
            f"bounds with confidence {self.settings.confidence}. The best one that could be "
            f"certified {tree}. Add rows, above all in the smallest group, loosen the bounds or "
            "lower confidence.",
            ConfidenceWarning,
        )

    def _test_order(self) -> list[_Candidate]:
        """The safest first. One that is no better than a safer one could only end the tests."""
        order: list[_Candidate] = []
        for index in np.argsort(np.negative(self.margins), kind="stable").tolist():
            candidate = self.candidates[index]
            to_beat = order[-1].solution.result.objective if order else math.inf
            if not candidate.selects and candidate.solution.result.objective < to_beat:
                order.append(candidate)
        return order

    def _can_search(self) -> bool:
        """Whether a sample can show the bounds, and the searched half has every compared rate."""
        task, searched = self.task, Amounts(np.sign(self.searched))
        low, high = task.rules.selection_rate or (0, 1)
        if low == high or not self.searched.any():
            return False
        for comparison in task.comparisons:
            equal = comparison.rule.max_disparity == 0 or comparison.rule.min_ratio == 1
            if equal and comparison.reference is None:
                return False
        return gather(task, task.nobody._replace(weights=searched)).has_every_rate

    def _fit(self, rules: Rules, budget: Budget, cautious: bool = False) -> bool:
        """Add the best tree under these rules to the candidates. False if that ends the ladder."""
        ended = self._attempt(self.solver, self._half(rules), budget, self.candidates)
        if ended.solution is None:
            if not self.candidates and ended.outcome.status in LIMITS:
                self.cut_short = ended.outcome.status
            if not (self.candidates or self.constant or self.stopped):
                # Half the rows prove nothing about the whole, so ask the whole for the reason.
                self.whole = self._attempt(self.solver, self.task, self.budget)
            return False
        candidate = self._candidate(ended.solution, cautious)
        safety = margin(self._evidence(candidate, self.searched), self.task.rules)
        self.candidates.append(candidate)
        self.margins.append(safety)
        return not self.stopped

    def _fit_constant(self) -> _Candidate | None:
        """The best leaf that the rules allow. Its rates are the same on any data."""
        leaf = self.task.under(max_depth=0)
        if (found := self._attempt(search, leaf, Budget()).solution) is None:
            return None
        # Its result must be for the problem that it is optimal for: selecting all, or none.
        rate = round(found.result.selection_rate)
        found = self._attempt(search, leaf.under(selection_rate=(rate, rate)), Budget()).solution
        return None if found is None else self._candidate(found, cautious=True)

    def _attempt(
        self, solver: Solver, task: Task, budget: Budget, starts: Sequence[_Candidate] = ()
    ) -> Attempt:
        ended = attempt(solver, task, budget, WarmStart([each.solution.nodes for each in starts]))
        self.stopped |= ended.stopped
        return ended

    def _half(self, rules: Rules) -> Task:
        if (share := rules.min_samples_leaf) < 1:
            # A leaf at the very limit here would be too small on all the rows half the time.
            least = self.task.space.min_leaf_rows
            safe = share * np.count_nonzero(self.searched) + _LEAF_MARGIN * math.sqrt(least)
            rules = replace(rules, min_samples_leaf=min(least, math.ceil(safe)))
        return replace(self.task, rules=rules, weights=self.searched)

    def _candidate(self, solution: Solution, cautious: bool) -> _Candidate:
        whole = recount(self.task, solution.nodes)
        meets_rules = not whole.broken_rules()
        return _Candidate(solution, whole.objective, meets_rules, whole.decided, cautious)

    def _evidence(self, candidate: _Candidate, weights: NDArray[Any]) -> Counts:
        decided = candidate.decided._replace(weights=Amounts.of(weights))
        return gather(self.task, decided._replace(importance=self.importance))


def _generator(random_state: Any) -> np.random.Generator | np.random.RandomState:
    if isinstance(random_state, np.random.RandomState):
        return random_state
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError) as error:
        raise type(error)(
            f"random_state must be a whole number from 0 up, a numpy generator or None, not "
            f"{random_state!r}."
        ) from None
