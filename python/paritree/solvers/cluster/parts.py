"""What travels between a search and its workers, and what a worker does with it."""

from __future__ import annotations

import math
import threading
import time
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree import _core
from paritree.problem.task import Task

_GROWTH = 4


@dataclass(frozen=True)
class Standing:
    """The fields of `_core.Outcome` as plain data, which can be pickled."""

    status: str
    nodes: _core.Nodes | None = None
    objective: int | None = None
    lower_bound: int = 0
    seconds: float = 0.0
    prices: Sequence[float] = ()
    tie_key: Sequence[int] = ()
    subproblems: int = 0
    prices_tried: int = 0
    lost: str | None = None  # why the workers could not finish

    @classmethod
    def of(cls, outcome: _core.Outcome) -> Standing:
        names = cls.__dataclass_fields__.keys() - {"lost"}
        return cls(**{name: getattr(outcome, name) for name in names})

    @property
    def finished(self) -> bool:
        return self.status in ("optimal", "infeasible")


@dataclass(frozen=True)
class Order:
    """One part of the root splits, with what was known when it went out."""

    part: int
    n_parts: int
    max_depth: int
    starts: list[_core.Nodes]
    prices: Sequence[float]
    lower_bound: int
    pause_above: int | None  # a bound past which other parts should have their turn
    seconds_spent: float  # on earlier visits to this part
    seconds: float | None
    memory_bytes: int | None


@dataclass(eq=False)
class Shipment:
    """A problem as arrays. The engine's objects do not pickle, so each process rebuilds them."""

    columns: Sequence[NDArray[Any]]
    labels: NDArray[np.int32]
    n_classes: int
    options: Mapping[str, Any]  # the keyword arguments of `_core.Problem`
    built: _core.Problem | None = None
    name: str = field(default_factory=lambda: f"paritree-{uuid.uuid4().hex}")
    withdrawn: bool = False  # set in a process to stop the parts that are running there
    _building: threading.Lock = field(default_factory=threading.Lock, repr=False)

    @classmethod
    def of(cls, task: Task) -> Shipment:
        columns, labels = task.dataset.encoded.columns, task.dataset.labels.codes
        return cls(columns, labels, task.n_classes, task.problem_options(), task.problem)

    def __reduce__(self) -> tuple[Any, ...]:
        arrays = (list(self.columns), self.labels, self.n_classes, dict(self.options))
        return Shipment, (*arrays, None, self.name)

    def problem(self) -> _core.Problem:
        with self._building:
            if self.built is None:
                table = _core.Table(self.columns, len(self.labels))
                self.built = _core.Problem(table, self.labels, self.n_classes, **self.options)
            return self.built


def search_part(shipment: Shipment, order: Order) -> Standing:
    """Search one part on one thread."""
    began = time.monotonic()
    problem = shipment.problem()
    spent = time.monotonic() - began
    pause = _Pause(order)
    outcome = _core.search(
        problem,
        order.max_depth,
        time_limit=None if order.seconds is None else max(0.0, order.seconds - spent),
        memory_limit=order.memory_bytes,
        progress=lambda outcome: shipment.withdrawn or pause.is_due(outcome),
        starts=order.starts,
        prices=order.prices,
        known_lower_bound=order.lower_bound,
        part=order.part,
        n_parts=order.n_parts,
    )
    standing = Standing.of(outcome)
    return replace(standing, status="paused") if pause.taken else standing


class _Pause:
    """When a visit to a part ends early. Visits grow, so the work they repeat stays in bounds."""

    def __init__(self, order: Order) -> None:
        self.order = order
        self.taken = False
        self._passed_at = math.inf

    def is_due(self, outcome: _core.Outcome) -> bool:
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
