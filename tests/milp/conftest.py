import queue
import warnings

import pytest

from paritree import ConstantDecisionWarning, TinyGroupWarning
from paritree.solvers.milp import solver
from paritree.solvers.milp.rounds import Rounds


class InProcessChild:
    """The worker's steps without the process, whose start costs a second."""

    def __init__(self):
        self.inbox = queue.SimpleQueue()
        self.rounds = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def send(self, *message):
        if self.rounds is None:
            self.rounds = Rounds(message[0], 1, lambda *reply: self.inbox.put(reply))
        else:
            self.inbox.put(("done", self.rounds.solve(*message)))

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
    monkeypatch.setattr(solver, "Child", InProcessChild)
