"""The workers of a Dask cluster: each gets the table once, and running parts can be stopped."""

import math
import time
from collections.abc import Collection
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from distributed import SchedulerPlugin, WorkerPlugin, get_worker

from paritree.solvers.cluster.parts import Order, Shipment, search_part
from paritree.solvers.cluster.workers import Workers
from paritree.solvers.interface import Outcome

PATIENCE_SECONDS = 30.0
"""How long a cluster may have no worker before it counts as lost."""

_RECOUNT_SECONDS = 0.5


class DaskWorkers(Workers):
    """The table travels as a worker plugin, which Dask hands to each present and future worker.

    Scattered data would be lost with the workers that hold it, and sent again when Dask trims
    its copies.
    """

    def __init__(self, executor: Any, shipment: Shipment) -> None:
        super().__init__(executor, shipment)
        self._client = executor._client  # Dask's executor has no public way to its client
        self._slots = 0
        self._counted_at = -math.inf
        self._empty_since: float | None = None

    def open(self) -> None:
        name = self.shipment.name
        self._client.register_plugin(_Janitor(name, self._client.id), name=name)
        try:
            self._client.register_plugin(_Holder(self.shipment), name=name)
        except OSError:  # a worker died while it was being sent the table
            self._client.register_plugin(_Holder(self.shipment), name=name)

    def slots(self) -> int:
        if time.monotonic() - self._counted_at > _RECOUNT_SECONDS:
            self._slots = sum(self._client.nthreads().values())
            self._counted_at = time.monotonic()
            self._empty_since = None if self._slots else self._empty_since or self._counted_at
        return max(1, self._slots)  # an adaptive cluster grows only if a task is waiting

    def trouble(self) -> str | None:
        if self._client.status != "running":
            return "the connection to the Dask scheduler closed"
        if (since := self._empty_since) and time.monotonic() - since > PATIENCE_SECONDS:
            return f"the Dask cluster had no worker for {PATIENCE_SECONDS:g} s"
        return None

    def submit(self, order: Order) -> Future[Outcome]:
        submit: Any = self.executor.submit  # `pure` is for Dask, not for the function
        future: Future[Outcome] = submit(_search_held, self.shipment.name, order, pure=False)
        return future

    def withdraw(self, unfinished: Collection[Future[Outcome]]) -> None:
        # Cancelling here would throw away the trees that the running parts are about to return.
        if self._client.status == "running":
            try:
                self._client.unregister_worker_plugin(self.shipment.name)
            finally:
                self._client.unregister_scheduler_plugin(self.shipment.name)


class _Holder(WorkerPlugin):
    def __init__(self, shipment: Shipment) -> None:
        self.shipment = shipment

    def teardown(self, worker: Any) -> None:
        self.shipment.withdrawn = True


class _Janitor(SchedulerPlugin):
    """Stops the parts and frees the table if the client dies before it can."""

    def __init__(self, name: str, client: str) -> None:
        self.name, self.client = name, client

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self.client:
            scheduler.remove_plugin(self.name)
            if self.name in scheduler.worker_plugins:
                scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, self.name)


def _search_held(name: str, order: Order) -> Outcome:
    worker: Any = get_worker()
    holder = worker.plugins.get(name)
    if holder is None:  # the search ended while this part waited
        return Outcome("interrupted")
    if allowance := worker.memory_manager.memory_limit:
        share = int(allowance) // (2 * worker.state.nthreads)
        order = replace(order, memory_bytes=min(share, order.memory_bytes or share))
    return search_part(holder.shipment, order)
