"""What travels between a search and its workers."""

from __future__ import annotations

import pickle
import uuid
import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

import paritree
from paritree.problem.task import Task
from paritree.solvers.interface import Outcome

Bounds = NDArray[np.int64]
"""For each of some root splits, a lower bound on the feasible trees that start with it."""


@dataclass(frozen=True, eq=False)
class Shipment:
    """The task, which each worker needs once. It stays pickled until the versions are compared."""

    task: Task | bytes
    multipliers: Sequence[float]
    name: str = field(default_factory=lambda: uuid.uuid4().hex)
    version: str = field(default_factory=lambda: paritree.__version__)

    def __reduce__(self) -> tuple[Any, ...]:
        return Shipment, (self._pickled, self.multipliers, self.name, self.version)

    @cached_property
    def _pickled(self) -> bytes:
        task = self.task
        return task if isinstance(task, bytes) else zlib.compress(pickle.dumps(task, -1), 1)

    def unpack(self) -> Task:
        if self.version != paritree.__version__:
            raise RuntimeError(f"a worker {other_version(paritree.__version__, self.version)}")
        task = self.task
        return pickle.loads(zlib.decompress(task)) if isinstance(task, bytes) else task


def other_version(theirs: str, ours: str) -> str:
    return f"has paritree {theirs}, not {ours}"


@dataclass(frozen=True)
class Share:
    """A range of root splits for one searcher. Under the same number it only loses its end."""

    number: int
    first: int
    end: int
    bounds: Bounds | None = None  # until the searcher has reported on it


@dataclass(frozen=True)
class Order:
    """The news for whichever searcher takes it, since an executor may not let us choose."""

    serial: int
    best: Outcome
    shares: Mapping[str, Share]  # by searcher
    idle: Collection[str]  # the searchers for which no share is left
    turn_seconds: float  # until it reports
    seconds_left: float | None
    memory_bytes: int | None


@dataclass(frozen=True)
class Report:
    """Where a searcher stands after its turn."""

    searcher: str
    outcome: Outcome
    share: Share | None  # with its bounds as they are now
    finished: bool  # it will do no more on that share
    seconds: float  # of CPU time, in this turn
