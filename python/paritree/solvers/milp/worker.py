"""The child process that assembles the program and runs HiGHS.

It reads two pickled messages from standard input, the job and then the start, and writes pickled
messages to standard output. It ends when its input closes, so it cannot outlive its parent.
"""

import os
import pickle
import queue
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from paritree.solvers.milp.child import GREETING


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
    send("done", "memory_limit")
    os._exit(0)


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
    formulation, threads, memory_limit = inbox.get()
    from paritree.solvers.milp.rounds import (
        Rounds,  # slow to import, so after the reader has started
    )

    try:
        rounds = Rounds(formulation, threads, send)
        if memory_limit is not None:
            # The interpreter and the libraries are not charged to the model.
            ceiling = resident_bytes() - rounds.model_bytes + memory_limit
            threading.Thread(target=_watch_memory, args=(ceiling, send), daemon=True).start()
        send("done", rounds.solve(*inbox.get()))
    except MemoryError:
        send("done", "memory_limit")
    os._exit(0)


if __name__ == "__main__":
    main()
