"""What the parts of a search have established, taken together."""

import threading

from paritree.budget import Budget
from paritree.search.cluster_parts import Order, Standing


class Ledger:
    """Starts from a local search of the whole problem. Any thread may read or write it."""

    def __init__(self, opening: Standing) -> None:
        self.opening = opening
        self.n_parts = 0  # until the workers have been counted
        self._parts: dict[int, Standing] = {}
        self._lock = threading.Lock()

    def record(self, part: int, standing: Standing) -> None:
        with self._lock:
            earlier = self._parts.get(part)
            if earlier is None or _rank(standing) <= _rank(earlier) or standing.finished:
                self._parts[part] = standing

    def standing(self, unfinished: str, seconds: float, lost: str | None = None) -> Standing:
        """The best tree and the proved bound. `unfinished` is the status if a part is left."""
        with self._lock:
            parts = list(self._parts.values())
        searches = [*parts, self.opening]
        best = min(searches, key=_rank)
        heard_from_all = 0 < self.n_parts == len(parts)
        lower_bound = self.opening.lower_bound
        # The optimum lies in one of the parts, so only the least of their bounds holds for it.
        if heard_from_all:
            lower_bound = max(lower_bound, min(part.lower_bound for part in parts))
        status = unfinished
        if heard_from_all and all(part.finished for part in parts):
            status, lost = "infeasible" if best.nodes is None else "optimal", None
        return Standing(
            status,
            best.nodes,
            best.objective,
            lower_bound if best.objective is None else min(lower_bound, best.objective),
            seconds,
            self.opening.prices,
            best.tie_key,
            sum(search.subproblems for search in searches),
            sum(search.prices_tried for search in searches),
            lost,
        )

    def order(self, part: int, max_depth: int, budget: Budget) -> Order:
        """A part to send out now."""
        known = self.standing("running", budget.elapsed())
        return Order(
            part=part,
            n_parts=self.n_parts,
            max_depth=max_depth,
            starts=[] if known.nodes is None else [known.nodes],
            prices=known.prices,
            lower_bound=known.lower_bound,
            seconds=budget.remaining(),
            memory_bytes=budget.memory_bytes,
        )

    def ran_out_of_memory(self) -> bool:
        with self._lock:
            return any(part.status == "memory_limit" for part in self._parts.values())


def _rank(standing: Standing) -> tuple[bool, int, bool, list[int]]:
    """Of equal trees, the one that a single process would return comes first."""
    objective = standing.objective
    return objective is None, objective or 0, not standing.finished, list(standing.tie_key)
