"""What a fit may spend, and how it reports its progress."""

import math
import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache

from paritree.checks import about, check_number, check_whole


@dataclass(frozen=True)
class Progress:
    """Where a fit stands. `objective` is the best tree's, or None before the first one."""

    objective: float | None
    lower_bound: float
    seconds: float
    solver: str


ProgressCallback = Callable[[Progress], bool | None]


@dataclass(frozen=True)
class Budget:
    """The time, memory and threads of one fit. Its clock starts when it is made."""

    time_limit: float | None = None
    memory_bytes: int | None = None
    threads: int = 1
    progress: ProgressCallback | None = None
    started: float = field(default_factory=time.monotonic)

    def elapsed(self) -> float:
        return time.monotonic() - self.started

    def remaining(self) -> float | None:
        """The seconds left, never negative, or None without a limit."""
        return None if self.time_limit is None else max(0.0, self.time_limit - self.elapsed())

    def share(self, fraction: float) -> "Budget":
        """A budget on the same clock that ends after this fraction of the time left."""
        remaining = self.remaining()
        return self if remaining is None else self.within(fraction * remaining)

    def within(self, seconds: float) -> "Budget":
        """A budget on the same clock that ends this many seconds from now, if not before."""
        end = self.elapsed() + seconds
        return replace(
            self, time_limit=end if self.time_limit is None else min(end, self.time_limit)
        )

    def less(self, seconds: float) -> "Budget":
        """A budget on the same clock that ends this much sooner."""
        limit = self.time_limit
        return self if limit is None else replace(self, time_limit=limit - seconds)


def start_budget(
    time_limit: float | None,
    memory_limit: float | None,
    n_jobs: int | None,
    progress: ProgressCallback | None = None,
) -> Budget:
    """Start a fit's clock. As in scikit-learn, `n_jobs=-2` means all cores but one."""
    check_budget(time_limit, memory_limit, n_jobs)
    jobs = 1 if n_jobs is None else int(n_jobs)
    memory = machine_memory() // 2 if memory_limit is None else float(memory_limit) * 2**20
    return Budget(
        time_limit=None if time_limit is None or time_limit == math.inf else float(time_limit),
        memory_bytes=max(1, int(min(memory, 2**62))),
        threads=jobs if jobs > 0 else max(1, usable_cores() + 1 + jobs),
        progress=progress,
    )


def check_budget(time_limit: float | None, memory_limit: float | None, n_jobs: int | None) -> None:
    for name, limit, unit in (
        ("time_limit", time_limit, "seconds"),
        ("memory_limit", memory_limit, "megabytes"),
    ):
        if limit is not None:
            check_number(name, limit)
            if not limit > 0:
                raise ValueError(about(name, f"must be above 0 {unit}, or None, not {limit}."))
    if n_jobs is not None:
        check_whole("n_jobs", n_jobs, -1024, 1024)
        if n_jobs == 0:
            raise ValueError(
                about("n_jobs", "cannot be 0. Give a number of threads, or -1 for all.")
            )


def usable_cores() -> int:
    """Those that this process may run on, within any CPU quota of its container."""
    import proclimits

    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, math.ceil(proclimits.get_cpu_limit() or cores))


@cache
def machine_memory() -> int:
    """The bytes of physical memory, or the tightest limit on this process where that is less."""
    import proclimits

    physical = proclimits.get_machine_memory_bytes() or 8 * 2**30  # some systems do not say
    allowance = proclimits.get_memory_budget()
    return physical if allowance is None else min(physical, allowance.limit)
