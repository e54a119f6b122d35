"""What a worker process keeps for a search. An executor gives it no place, so this module does."""

import atexit
import threading
import time
from collections import deque

from paritree.budget import machine_memory
from paritree.problem.task import Task
from paritree.solvers.cluster.messages import Order, Report, Shipment
from paritree.solvers.cluster.searcher import Searcher

LEASE_SECONDS = 15.0
"""A search that sends no task for this long is forgotten, so a dead client leaves nothing."""


class Host:
    """The task, and a searcher for each of its turns that have run here at once."""

    def __init__(self, shipment: Shipment) -> None:
        self.closed = threading.Event()
        self._shipment: Shipment | None = shipment
        self._multipliers = shipment.multipliers
        self._task: Task
        self._searchers: set[Searcher] = set()
        self._waiting: deque[Searcher] = deque()
        self._used_at = time.monotonic()
        self._lock = threading.Lock()

    def take_turn(self, order: Order) -> Report | None:
        with self._lock:
            if self.closed.is_set():
                return None
            searcher = self._waiting.popleft() if self._waiting else self._start(order)
        try:
            report = searcher.take_turn(order)
        except Exception:
            self._searchers.remove(searcher)
            raise
        self._used_at = time.monotonic()
        self._waiting.append(searcher)
        return report

    def is_abandoned(self) -> bool:
        with self._lock:
            is_idle = len(self._waiting) == len(self._searchers)
            return is_idle and time.monotonic() - self._used_at > LEASE_SECONDS

    def close(self) -> None:
        """Returns once the searchers have ended."""
        self.closed.set()
        with self._lock:
            searchers = list(self._searchers)
        for searcher in searchers:
            searcher.close()
        for searcher in searchers:
            searcher.join()

    def _start(self, order: Order) -> Searcher:
        if self._shipment is not None:
            self._task, self._shipment = self._shipment.unpack(), None
        memory = min(order.memory_bytes or 2**62, machine_memory() // 2)
        searcher = Searcher(self._task, self._multipliers, memory)
        searcher.start()
        self._searchers.add(searcher)
        return searcher


_hosts: dict[str, Host] = {}


def receive(shipment: Shipment) -> None:
    host = Host(shipment)
    if _hosts.setdefault(shipment.name, host) is host:
        threading.Thread(
            target=_keep, args=(shipment.name, host), name="paritree-host", daemon=True
        ).start()


def take_turn(name: str, order: Order, shipment: Shipment | None = None) -> Report | None:
    """An executor's task. None means that this process lacks the shipment."""
    if shipment is not None:
        receive(shipment)
    if (host := _hosts.get(name)) is None:
        return None
    report = host.take_turn(order)
    # With nothing to share out, an answer at once would only bring the same order again.
    if report is not None and report.searcher in order.idle:
        host.closed.wait(order.turn_seconds)
    return report


def release(name: str) -> None:
    """End a search in this process, without waiting."""
    if (host := _hosts.get(name)) is not None:
        host.closed.set()


def _keep(name: str, host: Host) -> None:
    while not (host.closed.wait(LEASE_SECONDS / 10) or host.is_abandoned()):
        pass
    host.close()
    del _hosts[name]


@atexit.register
def _close_all() -> None:
    """A thread that is still in the engine when Python ends would abort the process."""
    for host in list(_hosts.values()):
        host.close()
