"""What a fit may spend, and how it reports its progress."""

import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace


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
        if remaining is None:
            return self
        return replace(self, time_limit=self.elapsed() + fraction * remaining)

    def report(self, objective: float | None, lower_bound: float, solver: str) -> bool:
        """Pass on a solver's standing, in the user's units. True asks the solver to stop."""
        if self.progress is None:
            return False
        return bool(self.progress(Progress(objective, lower_bound, self.elapsed(), solver)))


def usable_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def machine_memory() -> int:
    """The bytes of physical memory, or the container's allowance where that is less."""
    if sys.platform == "win32":
        import ctypes

        kilobytes = ctypes.c_ulonglong()
        ctypes.windll.kernel32.GetPhysicallyInstalledSystemMemory(ctypes.byref(kilobytes))
        return kilobytes.value * 1024 or 8 * 2**30  # some virtual machines report nothing
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    for path in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):
        try:
            with open(path, "rb") as allowance:
                return min(physical, int(allowance.read()))
        except (OSError, ValueError):  # no such controller, or "max"
            continue
    return physical
