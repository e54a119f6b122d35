import queue
import warnings
from dataclasses import replace

import pytest

from paritree import ConstantDecisionWarning, TinyGroupWarning
from paritree.solvers.milp import state
from paritree.solvers.milp.highs.jobs import Whole
from paritree.solvers.milp.highs.worker import work


class InProcessChild:
    """The worker's steps without the process, whose start costs a second."""

    def __init__(self):
        self.inbox = queue.SimpleQueue()

    def send(self, job, threads):
        if isinstance(job, Whole):
            job = replace(job, memory_bytes=None)  # the watch on it would end this process
        self.inbox.put(("done", work(job, 1, lambda *news: self.inbox.put(news))))

    def receive(self, timeout):
        return None if self.inbox.empty() else self.inbox.get()

    def stop(self):
        pass


@pytest.fixture(autouse=True)
def tiny_tables_draw_no_warning():
    warnings.simplefilter("ignore", TinyGroupWarning)
    warnings.simplefilter("ignore", ConstantDecisionWarning)


@pytest.fixture
def in_process(monkeypatch):
    monkeypatch.setattr(state, "Child", InProcessChild)
