"""What travels between a search and its workers, and what a worker does with it."""

from __future__ import annotations

import math
import threading
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from paritree import _core
from paritree.budget import Budget
from paritree.problem.task import Task
from paritree.solvers.interface import Outcome, WarmStart
from paritree.solvers.search import search

_GROWTH = 4


@dataclass(frozen=True)
class Order:
    """One part of the root splits, with what was known when it went out."""

    part: int
    n_parts: int
    starts: list[_core.Nodes]
    prices: Sequence[float]
    lower_bound: int
    pause_above: int | None  # a bound past which other parts should have their turn
    seconds_spent: float  # on earlier visits to this part
    seconds: float | None
    memory_bytes: int | None


@dataclass(eq=False)
class Shipment:
    """A task on its way to the workers, each of which builds the engine's problem once."""

    task: Task
    name: str = field(default_factory=lambda: f"paritree-{uuid.uuid4().hex}")
    received: bool = False  # from another process
    withdrawn: bool = False  # set in a process to stop the parts that are running there
    building: threading.Lock = field(default_factory=threading.Lock, repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Shipment, (self.task, self.name, True)


def search_part(shipment: Shipment, order: Order) -> Outcome:
    """Search one part on one thread."""
    budget, pause = Budget(order.seconds, order.memory_bytes), _Pause(order)
    with shipment.building:
        _ = shipment.task.problem
    outcome = search(
        shipment.task,
        budget,
        WarmStart(order.starts, order.prices, order.lower_bound),
        lambda outcome: shipment.withdrawn or pause.is_due(outcome),
        order.part,
        order.n_parts,
    )
    return replace(outcome, status="paused") if pause.taken else outcome


class _Pause:
    """When a visit to a part ends early. Visits grow, so the work they repeat stays in bounds."""

    def __init__(self, order: Order) -> None:
        self.order = order
        self.taken = False
        self._passed_at = math.inf

    def is_due(self, outcome: Outcome) -> bool:
        order, seconds = self.order, outcome.seconds
        if order.pause_above is None:
            return False
        if outcome.lower_bound > order.pause_above:
            self._passed_at = min(self._passed_at, seconds)
            # A pass at one set of prices proves most when it is let finish.
            between_passes = outcome.prices_tried > 1 or seconds >= _GROWTH * self._passed_at
            self.taken |= between_passes and seconds >= order.seconds_spent
        self.taken |= 0 < order.seconds_spent < seconds / _GROWTH
        return self.taken
