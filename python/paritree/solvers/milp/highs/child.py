"""The parent's side of the process in which HiGHS runs."""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections import deque
from typing import Any

GREETING = b"paritree worker\n"
"""Ends whatever a start-up hook printed before the worker could claim its standard output."""


class Child:
    """A worker process that no call waits on for longer than asked, and that `stop` always ends.

    It is a plain subprocess, since multiprocessing refuses to start one from a daemon such as a
    Dask worker, and a session of its own, so that Ctrl-C reaches only the parent.
    """

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "paritree.solvers.milp.highs.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,
        )
        self._outbox: queue.Queue[object] = queue.Queue()
        self._inbox: queue.Queue[tuple[Any, ...]] = queue.Queue()
        self._last_words: deque[bytes] = deque(maxlen=1)
        self._threads = [
            threading.Thread(target=target, daemon=True)
            for target in (self._write, self._read, self._read_errors)
        ]
        for thread in self._threads:
            thread.start()

    def send(self, *message: object) -> None:
        self._outbox.put(message)

    def receive(self, timeout: float) -> tuple[Any, ...] | None:
        """The next message, or None if there is none in time. The last is always ("closed",)."""
        try:
            return self._inbox.get(timeout=timeout)
        except queue.Empty:
            return None

    def stop(self) -> None:
        """End the process. The messages that it had sent can still be received."""
        self._process.kill()
        self._outbox.put(None)
        self._process.wait()
        for thread in self._threads:
            thread.join(1)

    def cause_of_death(self) -> str:
        """For a process that closed its output before it was done."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(0.5)
        self.stop()
        code = self._process.returncode
        if code < 0:
            return f"HiGHS's process was ended by signal {-code}, perhaps for lack of memory."
        said = b"".join(self._last_words).decode(errors="replace").strip()
        return f"HiGHS's process ended with status {code}. {said}".strip()

    def _write(self) -> None:
        assert self._process.stdin is not None
        with contextlib.suppress(OSError), self._process.stdin as channel:
            while (message := self._outbox.get()) is not None:
                pickle.dump(message, channel, pickle.HIGHEST_PROTOCOL)
                channel.flush()

    def _read(self) -> None:
        assert self._process.stdout is not None
        try:
            with self._process.stdout as channel:
                for line in channel:
                    if line.endswith(GREETING):
                        break
                while True:
                    self._inbox.put(pickle.load(channel))
        except (EOFError, pickle.UnpicklingError):
            pass
        finally:
            self._inbox.put(("closed",))

    def _read_errors(self) -> None:
        assert self._process.stderr is not None
        with self._process.stderr as channel:
            self._last_words.extend(channel)
