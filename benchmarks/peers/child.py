"""Timing one piece of work in a process of its own, which is ended if it overruns."""

import contextlib
import ctypes
import multiprocessing
import os
import time
import warnings
from dataclasses import dataclass, field
from pathlib import Path

# Quick work is repeated and its best time kept, for peers as for paritree.
REPEAT_SECONDS = 1.0
MOST_REPEATS = 7
# A learner that keeps its own time limit needs a moment more to hand back its tree.
GRACE_SECONDS = 3.0


@dataclass(frozen=True)
class Timing:
    """`seconds` is a lower bound unless `finished`, and None if the work failed."""

    seconds: float | None
    finished: bool
    facts: dict = field(default_factory=dict)
    peak_bytes: int | None = None  # of the whole process, its input included
    added_bytes: int | None = None  # over what it held before the work


def run_capped(prepare, *arguments, cap, repeat_seconds=REPEAT_SECONDS):
    """Time the first of the two functions that `prepare(*arguments)` returns.

    The second turns the first's value into a dict of facts, where "finished" may be False.
    Neither preparing nor describing is timed.
    """
    # Inherited by the child, where they must be set before any library starts its threads.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"):
        os.environ[name] = "1"
    context = multiprocessing.get_context("spawn")
    inbox, outbox = context.Pipe(duplex=False)
    child = context.Process(target=_work, args=(outbox, prepare, arguments, repeat_seconds))
    child.start()
    outbox.close()
    try:
        inbox.recv()
        if not inbox.poll(cap + GRACE_SECONDS):
            return Timing(cap, finished=False)
        inbox.recv()
        return inbox.recv()
    except EOFError:
        return Timing(None, finished=False)
    finally:
        child.kill()
        child.join()


def _work(outbox, prepare, arguments, repeat_seconds):
    warnings.simplefilter("ignore")
    work, describe = prepare(*arguments)
    # Freed memory that the work could reuse would hide a small table's needs.
    with contextlib.suppress(AttributeError, OSError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)
    with contextlib.suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before = _memory("VmRSS")
    outbox.send("started")
    value, seconds = _timed(work)
    outbox.send("ended")
    peak = _memory("VmHWM")
    times = [seconds]
    facts = describe(value)
    finished = facts.pop("finished", True)
    while finished and sum(times) < repeat_seconds and len(times) < MOST_REPEATS:
        times.append(_timed(work)[1])
    outbox.send(Timing(min(times), finished, facts, peak, peak and peak - before))


def _timed(work):
    start = time.perf_counter()
    value = work()
    return value, time.perf_counter() - start


def _memory(name):
    """One of Linux's figures for this process, in bytes. None on other systems."""
    try:
        lines = Path("/proc/self/status").read_text().splitlines()
    except OSError:
        return None
    return next((1024 * int(line.split()[1]) for line in lines if line.startswith(name)), None)
