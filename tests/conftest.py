import math
import signal
from dataclasses import replace
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets beside the checkout. A test that needs it skips without."""
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the public data sets in ../shared/data")
    return SHARED / "data"


@pytest.fixture(scope="session")
def golden():
    """The folder with one saved file of each format version."""
    return Path(__file__).parent / "golden"


@pytest.fixture(autouse=True, scope="session")
def ctrl_c_is_heard():
    """A shell starts its background jobs with SIGINT ignored, and their children inherit that."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.fixture
def only_workers(monkeypatch):
    """Leaves even a small problem to the executor: the local search only prepares its rows."""
    from paritree.solvers.cluster import solver
    from paritree.solvers.interface import Outcome

    def prepare(session, task, budget):
        opening = Outcome.of(session.search(splits=(0, 0)))
        has_splits = len(session.bounds()) > 0
        return replace(opening, status="running") if has_splits else Outcome.of(session.search())

    monkeypatch.setattr(solver, "open_search", prepare)
    monkeypatch.setattr(solver, "HELP_AFTER_SECONDS", math.inf)
