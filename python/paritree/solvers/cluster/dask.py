"""The workers of a Dask cluster: those that the executor allows, and that have our version."""

import math
import pkgutil
import time
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import Any

from distributed.comm.addressing import resolve_address

from paritree.budget import machine_memory
from paritree.errors import list_some
from paritree.solvers.cluster import host
from paritree.solvers.cluster.messages import Order, Shipment, other_version
from paritree.solvers.cluster.workers import Turn, Workers

PATIENCE_SECONDS = 30.0
"""How long a cluster may have no worker before it counts as lost."""

_RECOUNT_SECONDS = 1.0


class DaskWorkers(Workers):
    """Each worker is sent the table directly, and each task is tied to a worker that has it."""

    def __init__(self, executor: Any, shipment: Shipment) -> None:
        super().__init__(executor, shipment)
        # Dask's executor has no public way to its client or its options.
        self._client, self._options = executor._client, executor._kwargs
        self._threads: Counter[str] = Counter()  # by the address of each worker in use
        self._memory: dict[str, int] = {}  # for a thread of each worker that has the table
        self._refused: dict[str, str] = {}
        self._placed: dict[Turn, str] = {}
        self._counted_at = -math.inf
        self._empty_since: float | None = None

    def slots(self) -> int:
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
            allowed = " that the executor allows" if self._options.keys() - {"pure"} else ""
            return f"the Dask cluster had no worker{allowed} for {PATIENCE_SECONDS:g} s"
        return None

    def refusals(self) -> str | None:
        causes = [f"{address} {cause}" for address, cause in self._refused.items()]
        return list_some(causes) if causes else None

    def submit(self, order: Order) -> Turn:
        submit: Any = self.executor.submit  # the keywords are for Dask, not for the function
        address, options = "", {}
        if free := self._threads - Counter(self._placed.values()):
            address = max(free, key=free.__getitem__)
            options = {"workers": [address], "allow_other_workers": False}
            memory = self._memory[address]
            order = replace(order, memory_bytes=min(memory, order.memory_bytes or memory))
        turn: Turn = submit(host.take_turn, self.shipment.name, order, pure=False, **options)
        self._placed[turn] = address
        return turn

    def note_end(self, turn: Turn, lacks_table: bool) -> None:
        address = self._placed.pop(turn)
        if lacks_table:
            self._memory.pop(address, None)
            del self._threads[address]
            self._counted_at = -math.inf

    def release(self) -> None:
        if self._client.status == "running" and self._memory:
            self._run(host.release, self.shipment.name, list(self._memory))

    def _recount(self) -> None:
        threads = _allowed(_identities(self._client), self._options)
        if new := [at for at in threads if at not in self._memory and at not in self._refused]:
            self._supply(new)
        self._memory = {at: size for at, size in self._memory.items() if at in threads}
        self._threads = Counter({address: threads[address] for address in self._memory})
        for turn, address in self._placed.items():
            if address and address not in self._threads:  # it would wait for that worker for ever
                turn.cancel()

    def _supply(self, addresses: list[str]) -> None:
        # Only the standard library is asked first, since another paritree may lack our functions.
        ours, refused = self.shipment.version, {}
        versions = self._run(pkgutil.resolve_name, "paritree:__version__", addresses)
        alike = [address for address, version in versions.items() if version == ours]
        for address, answer in (versions | self._run(_receive, self.shipment, alike)).items():
            if isinstance(answer, int):
                self._memory[address] = answer
            elif isinstance(answer, str):
                refused[address] = other_version(answer, ours)
            elif not isinstance(answer, OSError):  # which only says that the worker has gone
                refused[address] = f"cannot load paritree {ours} ({answer})"
        self._refused = self._refused | refused  # a new dictionary, as another thread reads it

    def _run(self, function: Any, argument: Any, addresses: list[str]) -> dict[str, Any]:
        """Each worker's answer, or its exception."""
        if not addresses:
            return {}
        return dict(self._client.run(function, argument, workers=addresses, on_error="return"))


def _identities(client: Any) -> dict[str, Any]:
    try:
        return dict(client.scheduler_info(n_workers=-1)["workers"])
    except TypeError:  # before 2025, Dask listed them all unasked
        return dict(client.scheduler_info()["workers"])


def _allowed(workers: dict[str, Any], options: dict[str, Any]) -> dict[str, int]:
    """How many tasks each worker may run at once, under `workers=` and `resources=`."""
    names = options.get("workers")
    if names is not None:
        names = {names} if isinstance(names, str | int) else set(names)
        for name in list(names):
            with suppress(ValueError, OSError):  # a worker's name or a host is no address
                names.add(resolve_address(str(name)))
        named = {at: one for at, one in workers.items() if {at, one["name"], one["host"]} & names}
        workers = workers if not named and options.get("allow_other_workers") else named
    needs = {kind: need for kind, need in (options.get("resources") or {}).items() if need}
    threads = {
        at: min(
            [one["nthreads"], *(one["resources"].get(kind, 0) // needs[kind] for kind in needs)]
        )
        for at, one in workers.items()
    }
    return {address: int(count) for address, count in threads.items() if count}


def _receive(shipment: Shipment, dask_worker: Any) -> int:
    """Returns the memory for each of this worker's threads."""
    host.receive(shipment)
    allowance = dask_worker.memory_manager.memory_limit or machine_memory()
    return int(allowance // (2 * dask_worker.state.nthreads))
