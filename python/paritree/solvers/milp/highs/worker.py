"""The child process that assembles programs and runs HiGHS.

It reads pickled jobs from standard input, and writes pickled messages to standard output: for each
job any news, then ("done", answer). It ends when its input closes, so it cannot outlive its parent.
"""

import os
import pickle
import queue
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from paritree.solvers.milp.highs.child import GREETING
from paritree.solvers.milp.highs.jobs import Small, Whole


def resident_bytes() -> int:
    """The memory that this process holds, or 0 where that cannot be asked."""
    if sys.platform == "linux":  # ru_maxrss would start at the parent's
        with open("/proc/self/statm", "rb") as pages:
            return int(pages.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return 0


def _read_messages(inbox: "queue.Queue[Any]") -> None:
    try:
        with open(os.dup(0), "rb") as channel:
            while True:
                inbox.put(pickle.load(channel))
    except (EOFError, pickle.UnpicklingError):
        os._exit(0)
    except BaseException:
        sys.excepthook(*sys.exc_info())
        os._exit(1)


def _watch_memory(ceiling: int, send: Callable[..., None]) -> None:
    while resident_bytes() <= ceiling:
        time.sleep(0.05)
    send("memory_limit")
    os._exit(0)


def work(job: Small | Whole, threads: int, send: Callable[..., None]) -> Any:
    # HiGHS and Numba are slow to import, so that waits for a job that needs them.
    if isinstance(job, Small):
        from paritree.solvers.milp.highs.model import solve_small

        return solve_small(job, threads)
    from paritree.solvers.milp.highs.rounds import Rounds

    rounds = Rounds(job.formulation, threads, send)
    if job.memory_bytes is not None:
        # The interpreter and the libraries are not charged to the model.
        ceiling = resident_bytes() - rounds.model_bytes + job.memory_bytes
        threading.Thread(target=_watch_memory, args=(ceiling, send), daemon=True).start()
    return rounds.solve(job.start, job.deadline)


def main() -> None:
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints stays out of the messages
    channel.write(GREETING)
    lock = threading.Lock()

    def send(*message: object) -> None:
        with lock:
            pickle.dump(message, channel)
            channel.flush()

    inbox: queue.Queue[Any] = queue.Queue()
    threading.Thread(target=_read_messages, args=(inbox,), daemon=True).start()
    try:
        while True:
            job, threads = inbox.get()
            send("done", work(job, threads, send))
    except MemoryError:
        send("memory_limit")
    os._exit(0)


if __name__ == "__main__":
    main()
