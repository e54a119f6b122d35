"""The workers behind any `concurrent.futures.Executor`."""

from concurrent.futures import Executor, Future
from dataclasses import replace

from paritree.solvers.cluster import host
from paritree.solvers.cluster.messages import Order, Report, Shipment

Turn = Future[Report | None]


class Workers:
    """Sends the table with a task when one has come back for want of it.

    Only `trouble` and `refusals` are sure not to block.
    """

    def __init__(self, executor: Executor, shipment: Shipment) -> None:
        self.executor, self.shipment = executor, shipment
        self._wanted = 0
        # The standard pools, and those modelled on them, have no public way to ask for their size.
        self._pool_size: int | None = getattr(executor, "_max_workers", None)

    def slots(self, n_searchers: int) -> int:
        """How many tasks to keep out. Where that is unknown, a few spare ones find new workers."""
        return self._pool_size or n_searchers + 1 + n_searchers // 4

    def trouble(self) -> str | None:
        """Why no more results can be expected, if that is known."""
        return None

    def refusals(self) -> str | None:
        """Which workers are left out, and why."""
        return None

    def submit(self, order: Order) -> Turn:
        if order.memory_bytes and self._pool_size:  # a pool's workers share one machine
            order = replace(order, memory_bytes=max(1, order.memory_bytes // self._pool_size))
        shipment = self.shipment if self._wanted else None
        self._wanted = max(0, self._wanted - 1)
        return self.executor.submit(host.take_turn, self.shipment.name, order, shipment)

    def note_end(self, turn: Turn, lacks_table: bool) -> None:
        self._wanted += lacks_table

    def release(self) -> None:
        """Free the workers that can be reached. The others' leases run out."""
        host.release(self.shipment.name)
