"""The workers of a Dask client: all those that have our version."""

import math
import pkgutil
import time
from collections import Counter
from dataclasses import replace
from typing import Any

from paritree.errors import list_some
from paritree.solvers.cluster import host
from paritree.solvers.cluster.messages import Order, Shipment, other_version
from paritree.solvers.cluster.workers import Turn, Workers

PATIENCE_SECONDS = 30.0
"""How long a cluster may have no worker before it counts as lost."""

_RECOUNT_SECONDS = 1.0


class DaskWorkers(Workers):
    """Each worker is sent the table directly, and each task is tied to a worker that has it."""

    def __init__(self, client: Any, shipment: Shipment) -> None:
        super().__init__(client.get_executor(pure=False), shipment)
        self._client = client
        self._threads: Counter[str] = Counter()  # by the address of each worker in use
        self._identities: dict[str, Any] = {}
        self._refused: dict[str, str] = {}
        self._placed: dict[Turn, str] = {}
        self._counted_at = -math.inf
        self._empty_since: float | None = None

    def slots(self, n_searchers: int) -> int:
        if time.monotonic() - self._counted_at > _RECOUNT_SECONDS:
            self._recount()
            self._counted_at = time.monotonic()
            self._empty_since = None if self._threads else self._empty_since or self._counted_at
        return max(1, self._threads.total())  # an adaptive cluster grows only if a task is waiting

    def trouble(self) -> str | None:
        if self._client.status != "running":
            return "the connection to the Dask scheduler closed"
        if (since := self._empty_since) and self._refused:
            return f"no Dask worker can be used: {self.refusals()}"
        if since and time.monotonic() - since > PATIENCE_SECONDS:
            return f"the Dask cluster had no worker for {PATIENCE_SECONDS:g} s"
        return None

    def refusals(self) -> str | None:
        causes = [f"{address} {cause}" for address, cause in self._refused.items()]
        return list_some(causes) if causes else None

    def submit(self, order: Order) -> Turn:
        submit: Any = self.executor.submit  # the keywords are for Dask, not for the function
        address, options = "", {}
        if free := self._threads - Counter(self._placed.values()):
            address = max(free, key=free.__getitem__)
            options = {"workers": [address]}
            worker = self._identities[address]
            memory = (worker["memory_limit"] or 2**62) // (2 * worker["nthreads"])
            order = replace(order, memory_bytes=min(memory, order.memory_bytes or memory))
        turn: Turn = submit(host.take_turn, self.shipment.name, order, **options)
        self._placed[turn] = address
        return turn

    def note_end(self, turn: Turn, lacks_table: bool) -> None:
        address = self._placed.pop(turn)
        if lacks_table:
            del self._threads[address]
            self._counted_at = -math.inf

    def release(self) -> None:
        if self._client.status == "running":
            self._run(host.release, self.shipment.name, list(self._threads))

    def _recount(self) -> None:
        self._identities = workers = self._client.scheduler_info(n_workers=-1)["workers"]
        new = [at for at in workers if at not in self._threads and at not in self._refused]
        supplied = {*self._threads, *self._supply(new)}
        self._threads = Counter({at: workers[at]["nthreads"] for at in workers if at in supplied})
        for turn, address in self._placed.items():
            if address and address not in self._threads:  # it would wait for that worker for ever
                turn.cancel()

    def _supply(self, addresses: list[str]) -> list[str]:
        """Those that took the table."""
        # Only the standard library is asked first, since another paritree may lack our functions.
        ours, refused = self.shipment.version, {}
        versions = self._run(pkgutil.resolve_name, "paritree:__version__", addresses)
        alike = [address for address, version in versions.items() if version == ours]
        answers = versions | self._run(host.receive, self.shipment, alike)
        for address, answer in answers.items():
            if isinstance(answer, str):
                refused[address] = other_version(answer, ours)
            elif not isinstance(answer, OSError | None):  # which only says that the worker has gone
                refused[address] = f"cannot load paritree {ours} ({answer})"
        self._refused = self._refused | refused  # a new dictionary, as another thread reads it
        return [address for address, answer in answers.items() if answer is None]

    def _run(self, function: Any, argument: Any, addresses: list[str]) -> dict[str, Any]:
        """Each worker's answer, or its exception."""
        if not addresses:
            return {}
        return dict(self._client.run(function, argument, workers=addresses, on_error="return"))
