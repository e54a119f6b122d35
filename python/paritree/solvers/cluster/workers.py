"""The workers behind any `concurrent.futures.Executor`."""

from collections.abc import Collection
from concurrent.futures import Executor, Future
from dataclasses import replace

from paritree.budget import usable_cores
from paritree.solvers.cluster.parts import Order, Shipment, search_part
from paritree.solvers.interface import Outcome

# An executor gives a worker no place to keep things, so the process keeps its last problem here.
_last_received: Shipment | None = None


class Workers:
    """Sends the table with every part. Only `trouble` is sure not to block."""

    def __init__(self, executor: Executor, shipment: Shipment) -> None:
        self.executor, self.shipment = executor, shipment

    def open(self) -> None:
        """Prepare the workers for parts."""

    def slots(self) -> int:
        """How many parts can run at once."""
        # The standard pools, and those modelled on them, have no public way to ask.
        return int(getattr(self.executor, "_max_workers", None) or usable_cores())

    def trouble(self) -> str | None:
        """Why no more results can be expected, if that is known."""
        return None

    def submit(self, order: Order) -> Future[Outcome]:
        if order.memory_bytes is not None:  # a pool's workers share one machine
            order = replace(order, memory_bytes=max(1, order.memory_bytes // self.slots()))
        return self.executor.submit(_search_shipped, self.shipment, order)

    def withdraw(self, unfinished: Collection[Future[Outcome]]) -> None:
        """Stop what can be stopped. Parts that stop return their best tree."""
        for future in unfinished:
            future.cancel()
        self.shipment.withdrawn = True


def _search_shipped(shipment: Shipment, order: Order) -> Outcome:
    global _last_received
    if shipment.received:
        kept = _last_received
        if kept is not None and kept.name == shipment.name:
            shipment = kept
        _last_received = shipment
    return search_part(shipment, order)
