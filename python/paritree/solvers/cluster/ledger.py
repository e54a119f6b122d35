"""What the parts of a search have established, and which of them should go out next."""

import threading
from collections.abc import Collection
from dataclasses import replace

from paritree.budget import Budget
from paritree.solvers.cluster.parts import Order
from paritree.solvers.interface import Outcome

_NARROW_GAP = 0.005  # of the objective; a part this near the best tree is searched to its end


class Ledger:
    """Starts from a local search of the whole problem. Any thread may read or write it."""

    def __init__(self, opening: Outcome) -> None:
        self.n_parts = 0  # until the workers have been counted
        self._wholes = [opening]
        self._parts: dict[int, Outcome] = {}
        self._lock = threading.RLock()

    def record(self, part: int, standing: Outcome) -> None:
        """Add a visit to a part to the earlier ones."""
        with self._lock:
            if (earlier := self._parts.get(part)) is not None:
                standing = replace(
                    standing if standing.finished else min(standing, earlier, key=_rank),
                    status=standing.status,
                    prices=standing.prices or earlier.prices,
                    lower_bound=max(standing.lower_bound, earlier.lower_bound),
                    seconds=standing.seconds + earlier.seconds,
                    subproblems=standing.subproblems + earlier.subproblems,
                    prices_tried=standing.prices_tried + earlier.prices_tried,
                )
            self._parts[part] = standing

    def record_whole(self, standing: Outcome) -> None:
        """Note where a second search of the whole problem stands."""
        with self._lock:
            self._wholes[1:] = [standing]

    def standing(self, unfinished: str, seconds: float, lost: str | None = None) -> Outcome:
        """The best tree and the proved bound. `unfinished` is the status without a proof."""
        with self._lock:
            searches, best = [*self._parts.values(), *self._wholes], self._best()
            proved = self._wholes[-1].finished or (self.n_parts > 0 and not self._open_parts())
            # The optimum lies in one of the parts, so only the least of their bounds holds for it.
            lower_bound = min(map(self._bound, range(self.n_parts or 1)))
        return replace(
            best,
            status=("infeasible" if best.nodes is None else "optimal") if proved else unfinished,
            lower_bound=lower_bound if best.objective is None else min(lower_bound, best.objective),
            seconds=seconds,
            subproblems=sum(search.subproblems for search in searches),
            prices_tried=sum(search.prices_tried for search in searches),
            lost=None if proved else lost,
        )

    def next_order(self, running: Collection[int], budget: Budget) -> Order | None:
        """The open part with the least bound, as the likeliest to hold a better tree."""
        with self._lock:
            waiting = [
                part
                for part in self._open_parts()
                if part not in running and self._visits(part).status != "memory_limit"
            ]
            if not waiting:
                return None
            part = min(waiting, key=lambda part: (self._bound(part), part in self._parts))
            best, bound, visits = self._best(), self._bound(part), self._visits(part)
            prices = visits.prices or self._wholes[0].prices
        # Under constraints, a part's work grows steeply with the gap that it must close, and
        # another part's tree may yet narrow it. So a wide gap is closed by halves.
        pause_above = None
        if prices and best.objective is not None and bound < (1 - _NARROW_GAP) * best.objective:
            pause_above = (bound + best.objective) // 2
        return Order(
            part=part,
            n_parts=self.n_parts,
            starts=[] if best.nodes is None else [best.nodes],
            prices=prices,
            lower_bound=bound,
            pause_above=pause_above,
            seconds_spent=visits.seconds,
            seconds=budget.remaining(),
            memory_bytes=budget.memory_bytes,
        )

    def share_done(self) -> float:
        with self._lock:
            return 1 - len(self._open_parts()) / self.n_parts if self.n_parts else 0.0

    def ran_out_of_memory(self) -> bool:
        with self._lock:
            return any(self._visits(part).status == "memory_limit" for part in self._open_parts())

    def _visits(self, part: int) -> Outcome:
        return self._parts.get(part, _UNVISITED)

    def _best(self) -> Outcome:
        return min([*self._parts.values(), *self._wholes], key=_rank)

    def _bound(self, part: int) -> int:
        return max(search.lower_bound for search in (self._visits(part), *self._wholes))

    def _open_parts(self) -> list[int]:
        """Those that may hold a better tree, or an equal one that the tie rule prefers."""
        best = self._best().objective
        return [
            part
            for part in range(self.n_parts)
            if not self._visits(part).finished and (best is None or self._bound(part) <= best)
        ]


_UNVISITED = Outcome("waiting")


def _rank(standing: Outcome) -> tuple[bool, int, bool, list[int]]:
    """Of equal trees, the one that a single process would return comes first."""
    objective = standing.objective
    return objective is None, objective or 0, not standing.finished, list(standing.tie_key)
