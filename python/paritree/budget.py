"""What a fit may spend, and how it reports its progress."""

import math
import os
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Literal

from paritree.checks import about, check_number, check_whole


@dataclass(frozen=True)
class Progress:
    """Where a fit stands. `objective` is the best tree's, or None before the first one."""

    objective: float | None
    lower_bound: float
    seconds: float
    solver: str


ProgressCallback = Callable[[Progress], bool | None]

Effort = tuple[str, int, int, int]
"""A subsolver's name, its turns, its work, and its turns that gave a better tree."""


@dataclass
class Meter:
    """The work of all of a fit's searches so far."""

    work: int = 0
    efforts: list[Effort] = field(default_factory=list)

    def charge(self, work: int, efforts: Iterable[Effort] = ()) -> None:
        self.work += work
        self.efforts += efforts


@dataclass(frozen=True)
class Budget:
    """The time, work, memory and threads of one fit. Its clock starts when it is made.

    The budgets made from it share its clock and its meter, which each search charges.
    """

    time_limit: float | None = None
    memory_bytes: int | None = None
    threads: int = 1
    progress: ProgressCallback | None = None
    started: float = field(default_factory=time.monotonic)
    work_limit: int | None = None
    meter: Meter = field(default_factory=Meter)

    def elapsed(self) -> float:
        return time.monotonic() - self.started

    def remaining(self) -> float | None:
        """The seconds left, never negative, or None without a limit."""
        return None if self.time_limit is None else max(0.0, self.time_limit - self.elapsed())

    def remaining_work(self) -> int | None:
        return None if self.work_limit is None else max(0, self.work_limit - self.meter.work)

    def reached(self) -> Literal["time_limit", "work_limit"] | None:
        """The limit that leaves nothing to spend, as a status."""
        if self.remaining_work() == 0:
            return "work_limit"
        return "time_limit" if self.remaining() == 0 else None

    def share(self, fraction: float) -> "Budget":
        """A budget that ends after this fraction of the time left, or of the work left."""
        seconds, work = self.remaining(), self.remaining_work()
        timed = self if seconds is None else self.within(fraction * seconds)
        if work is None:
            return timed
        return replace(timed, work_limit=self.meter.work + math.ceil(fraction * work))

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
    work_limit: float | None = None,
) -> Budget:
    """Start a fit's clock. As in scikit-learn, `n_jobs=-2` means all cores but one."""
    check_budget(time_limit, memory_limit, n_jobs, work_limit)
    jobs = 1 if n_jobs is None else int(n_jobs)
    memory = machine_memory() // 2 if memory_limit is None else float(memory_limit) * 2**20
    return Budget(
        time_limit=None if time_limit is None or time_limit == math.inf else float(time_limit),
        memory_bytes=max(1, int(min(memory, 2**62))),
        threads=jobs if jobs > 0 else max(1, usable_cores() + 1 + jobs),
        progress=progress,
        work_limit=None if work_limit is None or work_limit >= 2**62 else math.ceil(work_limit),
    )


def check_budget(
    time_limit: float | None,
    memory_limit: float | None,
    n_jobs: int | None,
    work_limit: float | None = None,
) -> None:
    for name, limit, unit in (
        ("time_limit", time_limit, "seconds"),
        ("work_limit", work_limit, "units of work"),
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
