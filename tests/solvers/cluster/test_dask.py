"""The search on a Dask cluster of two worker processes, held to the loopback interface."""

import os
import signal
import threading
import time

import pytest
from benchmarks.cluster import loopback_cluster
from benchmarks.suites.tables import numeric_table
from distributed import Client

import paritree
from paritree import ClusterWarning, FairTreeClassifier, LimitWarning
from paritree.solvers.cluster import dask as cluster_dask
from paritree.solvers.cluster import host
from paritree.solvers.cluster.ledger import Ledger
from paritree.solvers.cluster.messages import Shipment

pytestmark = [
    pytest.mark.filterwarnings("ignore::paritree.ConstantDecisionWarning"),
    pytest.mark.usefixtures("only_workers"),
]


@pytest.fixture(scope="module")
def client():
    with loopback_cluster(2) as local, Client(local) as connected:
        yield connected


def fit(executor):
    X, y, groups = numeric_table(200, 5)
    model = FairTreeClassifier(max_disparity=0.02, time_limit=None, executor=executor)
    return model.fit(X, y, sensitive_features=groups)


@pytest.fixture(scope="module")
def alone():
    return fit(None)


def fit_endless(executor, model=None, time_limit=None):
    X, y, groups = numeric_table(5000, 10)
    model = FairTreeClassifier() if model is None else model
    model.set_params(
        max_depth=7,
        max_disparity=0.02,
        time_limit=time_limit,
        executor=executor,
    )
    return model.fit(X, y, sensitive_features=groups)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def busy_workers(client):
    """The process ids of the workers that are running a task, even a cancelled one."""
    states = client.run(lambda dask_worker: dask_worker.state.executing_count and os.getpid())
    return [pid for pid in states.values() if pid]


def when_busy(client, action):
    thread = threading.Thread(target=lambda: action(eventually(lambda: busy_workers(client))))
    thread.start()
    return thread


def holders(client):
    """The addresses of the workers that hold a table."""
    return {address for address, held in client.run(lambda: len(host._hosts)).items() if held}


def is_clean(client):
    return not busy_workers(client) and not holders(client)


def watch_holders(client, monkeypatch):
    """A set that gathers the holders whenever a searcher reports."""
    seen, record = set(), Ledger.record
    monkeypatch.setattr(
        Ledger, "record", lambda *both: seen.update(holders(client)) or record(*both)
    )
    return seen


def test_two_workers_give_the_tree_of_one_process_and_the_table_leaves_once(
    client, alone, monkeypatch
):
    pickled, reduce = [], Shipment.__reduce__
    monkeypatch.setattr(Shipment, "__reduce__", lambda self: pickled.append(1) or reduce(self))
    seen = watch_holders(client, monkeypatch)
    model = fit(client)
    assert model.result_.status == "optimal"
    assert model.tree_ == alone.tree_
    assert (len(pickled), len(seen)) == (1, 2)
    eventually(lambda: is_clean(client))


@pytest.mark.slow
def test_an_executor_finds_its_workers_and_only_those_see_the_table(client, alone, monkeypatch):
    client.run(lambda: setattr(host, "LEASE_SECONDS", 1))
    address, info = max(client.scheduler_info()["workers"].items())
    seen = watch_holders(client, monkeypatch)
    assert fit(client.get_executor(workers=[info["name"]])).tree_ == alone.tree_
    assert seen == {address}
    eventually(lambda: is_clean(client))

    model = FairTreeClassifier()
    thread = threading.Thread(
        target=lambda: eventually(lambda: len(seen) == 2) and signal.raise_signal(signal.SIGINT)
    )
    thread.start()
    with pytest.raises(KeyboardInterrupt):
        fit_endless(client.get_executor(), model, time_limit=60)
    eventually(lambda: is_clean(client))
    client.run(lambda: setattr(host, "LEASE_SECONDS", 15))


def test_workers_of_another_version_are_named_and_left_out(client, alone, monkeypatch):
    def set_version(version):
        paritree.__version__ = version

    other, older = client.nthreads()
    client.run(set_version, "0.0.1", workers=[older])
    try:
        seen = watch_holders(client, monkeypatch)
        with pytest.warns(ClusterWarning, match=f"left out: .*{older} has paritree 0.0.1"):
            assert fit(client).tree_ == alone.tree_
        assert seen == {other}
        client.run(set_version, "0.0.1")
        with pytest.warns(ClusterWarning, match="no Dask worker can be used"):
            assert fit(client).result_.status == "interrupted"
    finally:
        client.run(set_version, paritree.__version__)


@pytest.mark.slow
def test_a_killed_worker_costs_only_time(client, alone, monkeypatch):
    """It dies with a share in hand, and what it has just found is lost."""
    killed, record = [], Ledger.record

    def searching(name):
        return any(thread.name == name for thread in threading.enumerate()) and os.getpid()

    def kill_or_record(ledger, report):
        if report.share is None or killed:
            return record(ledger, report)
        killed.append(max(client.run(searching, report.searcher).values()))
        assert killed[0]
        os.kill(killed[0], signal.SIGKILL)

    monkeypatch.setattr(Ledger, "record", kill_or_record)
    model = fit(client)
    assert killed
    assert (model.result_.status, model.tree_) == ("optimal", alone.tree_)
    client.wait_for_workers(2)


def test_the_time_limit_stops_the_searchers(client):
    with pytest.warns(LimitWarning):
        assert fit_endless(client, time_limit=1.5).result_.status == "time_limit"
    eventually(lambda: is_clean(client))


def test_ctrl_c_stops_the_searchers(client):
    model = FairTreeClassifier()
    when_busy(client, lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        fit_endless(client, model)
    assert model.result_.status == "interrupted"
    eventually(lambda: is_clean(client))


@pytest.mark.slow
def test_a_client_that_goes_away_leaves_nothing_on_the_cluster(client):
    client.run(lambda: setattr(host, "LEASE_SECONDS", 2))
    with Client(client.scheduler.address, set_as_default=False) as second:
        closer = when_busy(client, lambda _: second.close())
        with pytest.warns(ClusterWarning):
            fit_endless(second)
        closer.join()
    eventually(lambda: is_clean(client))


@pytest.mark.slow
def test_a_lost_cluster_leaves_the_best_tree_and_a_bound():
    with loopback_cluster(1) as local, Client(local, set_as_default=False) as client:
        closer = when_busy(client, lambda _: local.close())
        with pytest.warns(ClusterWarning):
            result = fit_endless(client).result_
        closer.join()
    assert result.status == "interrupted"
    assert result.disparity <= 0.02
    assert result.lower_bound < result.objective


@pytest.mark.slow
def test_a_cluster_with_no_workers_is_given_up(monkeypatch):
    monkeypatch.setattr(cluster_dask, "PATIENCE_SECONDS", 0.5)
    with (
        loopback_cluster(0) as local,
        Client(local, set_as_default=False) as client,
        pytest.warns(ClusterWarning, match="had no worker"),
    ):
        fit_endless(client)
