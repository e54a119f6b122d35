"""What the searchers have established, and which root splits each of them holds."""

import itertools
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from paritree import _core
from paritree.budget import Budget
from paritree.solvers.cluster.messages import Bounds, Order, Report, Share
from paritree.solvers.interface import Outcome

TURN_SECONDS = 0.15
"""The shortest turn. The search looks up every 0.1 s, so it lasts 0.2 s."""

_TURN_SECONDS_PER_SLOT = 0.005  # a task's cost to a scheduler and to this process
_TURN_SHARE = 0.01  # of the time so far: a long search has less news
_LONGEST_TURN = 2.0
_SILENT_TURNS = 10  # after these, a searcher's share goes to the others
_MEMORY = 0.7  # the weight that a searcher's earlier turns keep in its pace


@dataclass
class _Seat:
    """A searcher, and the work that it closed in its last seconds."""

    heard_at: float
    share: Share | None = None
    seconds: float = 0.0
    work: float = 0.0

    @property
    def pace(self) -> float:
        return (self.seconds + TURN_SECONDS) / (self.work + 1)


class Ledger:
    """Starts from where a session stands. Any thread may use it."""

    def __init__(
        self, session: _core.Session, best: Outcome, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.best = best
        self._work = session.split_work()
        self._bounds = session.bounds()
        self._done = np.zeros(len(self._work), bool)  # as far as a searcher can take them
        self._depth = session.max_depth
        self._seats: dict[str, _Seat] = {}
        self._efforts: dict[str, Outcome] = {}  # by searcher
        self._numbers = itertools.count()
        self._clock, self._began = clock, clock()
        self._turn_seconds = TURN_SECONDS
        self._lock = threading.RLock()

    def learn(self, outcome: Outcome, first: int, bounds: Bounds) -> None:
        with self._lock:
            self.best = min(self.best, outcome, key=lambda each: each.rank)
            known = self._bounds[first : first + len(bounds)]
            np.maximum(known, bounds, out=known)

    def record(self, report: Report) -> None:
        with self._lock:
            seat = self._seats.setdefault(report.searcher, _Seat(0))
            seat.heard_at = self._clock()
            self._efforts[report.searcher] = report.outcome
            if (share := report.share) is None or share.bounds is None:
                return
            splits = slice(share.first, share.end)
            before = self._open_work()[splits].sum()
            self.learn(report.outcome, share.first, share.bounds)
            self._done[splits] |= report.finished
            if seat.share is not None and seat.share.number == share.number:
                seat.share = replace(seat.share, bounds=None)
                seat.seconds = _MEMORY * seat.seconds + report.seconds
                seat.work = _MEMORY * seat.work + before - self._open_work()[splits].sum()

    def next_order(self, slots: int, budget: Budget) -> Order:
        """Gives each searcher without work a share, if `slots` of them are expected in all."""
        with self._lock:
            patient = min(_LONGEST_TURN, _TURN_SHARE * (self._clock() - self._began))
            self._turn_seconds = max(TURN_SECONDS, _TURN_SECONDS_PER_SLOT * slots, patient)
            self._seats = {name: seat for name, seat in self._seats.items() if self._is_live(seat)}
            work = self._open_work()
            for seat in self._seats.values():
                if seat.share and not work[seat.share.first : seat.share.end].any():
                    seat.share = None
            for seat in self._seats.values():
                if not (seat.share or self._deal(seat, work, slots) or self._steal(seat, work)):
                    break
            return Order(
                serial=next(self._numbers),
                best=self.best,
                shares={name: seat.share for name, seat in self._seats.items() if seat.share},
                idle={name for name, seat in self._seats.items() if not seat.share},
                turn_seconds=self._turn_seconds,
                seconds_left=budget.remaining(),
                memory_bytes=budget.memory_bytes,
            )

    def bounds(self) -> Bounds:
        with self._lock:
            return self._bounds.copy()

    def standing(self) -> Outcome:
        """The best tree. The optimum has one of the root splits, so the least bound holds."""
        with self._lock:
            best, bound = self.best, int(self._bounds.min())
        bound = bound if best.objective is None else min(bound, best.objective)
        return replace(best, status="running", lower_bound=bound)

    def with_efforts(self, own: Outcome) -> Outcome:
        """The outcome, with the searchers' counts of work added."""
        with self._lock:
            searches = [own, *self._efforts.values()]
        return replace(
            own,
            work=sum(search.work for search in searches),
            efforts=[effort for search in searches for effort in search.efforts],
            subproblems=sum(search.subproblems for search in searches),
            prices_tried=sum(search.prices_tried for search in searches),
        )

    def work_left(self) -> float:
        with self._lock:
            return float(self._open_work().sum())

    def n_searchers(self) -> int:
        with self._lock:
            return sum(map(self._is_live, self._seats.values()))

    def _is_live(self, seat: _Seat) -> bool:
        return self._clock() - seat.heard_at < _SILENT_TURNS * self._turn_seconds

    def _open_work(self) -> NDArray[np.float64]:
        """It is 0 at a split that holds no better tree, nor an equal that the tie rule prefers."""
        is_open = self._bounds < _core.NO_COST
        if (objective := self.best.objective) is not None:
            is_open = self._bounds < objective
            depth, root = self.best.tie_key
            if depth == self._depth:
                is_open[:root] = self._bounds[:root] <= objective
        return np.where(is_open & ~self._done, self._work, 0.0)

    def _deal(self, seat: _Seat, work: NDArray[np.float64], slots: int) -> bool:
        """Give it an even part of the splits that nobody holds."""
        held = sorted((s.share.first, s.share.end) for s in self._seats.values() if s.share)
        edges = [0, *itertools.chain(*held), len(work)]
        gaps = {(a, b): work[a:b].sum() for a, b in zip(edges[::2], edges[1::2], strict=True)}
        (first, end), most = max(gaps.items(), key=lambda gap: gap[1])
        if most == 0:
            return False
        fraction = sum(gaps.values()) / max(1, slots - len(held)) / most
        self._assign(seat, first, first + _cut(work[first:end], fraction))
        return True

    def _steal(self, thief: _Seat, work: NDArray[np.float64]) -> bool:
        """Give it the later half of the share that will last longest at its searcher's pace."""
        lasting = [
            (seat.pace * left.sum(), seat, seat.share)
            for seat in self._seats.values()
            if seat.share and np.count_nonzero(left := work[seat.share.first : seat.share.end]) > 1
        ]
        if not lasting:
            return False
        _, victim, share = max(lasting, key=lambda each: each[0])
        kept = _cut(work[share.first : share.end], 0.5)
        bounds = None if share.bounds is None else share.bounds[:kept]
        victim.share = replace(share, end=share.first + kept, bounds=bounds)
        thief.seconds, thief.work = victim.seconds, victim.work
        self._assign(thief, share.first + kept, share.end)
        return True

    def _assign(self, seat: _Seat, first: int, end: int) -> None:
        seat.share = Share(next(self._numbers), first, end, self._bounds[first:end].copy())


def _cut(work: NDArray[np.float64], fraction: float) -> int:
    """How many splits hold about this fraction of the work. Below 1, each side keeps some.

    Neighbouring thresholds bound each other, so a cut goes between runs of them where it can.
    """
    splits = np.flatnonzero(work)
    if fraction >= 1 or len(splits) < 2:
        return len(work)
    misses = np.abs(np.cumsum(work[splits])[:-1] / work.sum() - fraction)
    misses += (np.diff(splits) == 1) * min(fraction, 1 - fraction) / 3
    return int(splits[1 + misses.argmin()])
