"""The search on a Dask cluster of two worker processes, held to the loopback interface."""

import os
import signal
import threading
import time

import pytest
from benchmarks.cluster import loopback_cluster
from benchmarks.suites.tables import numeric_table
from distributed import Client

from paritree import ClusterWarning, FairTreeClassifier, LimitWarning
from paritree.solvers.cluster import dask as cluster_dask
from paritree.solvers.cluster import solver as cluster
from paritree.solvers.cluster.ledger import Ledger
from paritree.solvers.cluster.parts import Shipment

pytestmark = pytest.mark.filterwarnings("ignore::paritree.ConstantDecisionWarning")


@pytest.fixture(autouse=True)
def no_opening(monkeypatch):
    monkeypatch.setattr(cluster, "OPENING_SECONDS", 0)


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


def fit_endless(client, model=None, time_limit=None):
    X, y, groups = numeric_table(5000, 10)
    model = FairTreeClassifier() if model is None else model
    model.set_params(
        max_depth=7, max_disparity=0.02, time_limit=time_limit, executor=client.get_executor()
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


def is_clean(client):
    def held(dask_scheduler):
        return [*dask_scheduler.plugins, *dask_scheduler.worker_plugins]

    names = client.run_on_scheduler(held)
    for plugins in client.run(lambda dask_worker: list(dask_worker.plugins)).values():
        names += plugins
    return not busy_workers(client) and not any(name.startswith("paritree") for name in names)


def test_two_workers_give_the_tree_of_one_process_and_the_table_leaves_once(
    client, alone, monkeypatch
):
    pickled, reduce = [], Shipment.__reduce__
    monkeypatch.setattr(Shipment, "__reduce__", lambda self: pickled.append(1) or reduce(self))
    model = fit(client.get_executor())
    assert model.result_.status == "optimal"
    assert model.tree_ == alone.tree_
    assert len(pickled) == 1
    for lines in client.get_worker_logs().values():
        assert sum("Starting Worker plugin paritree" in line for _, line in lines) == 1
    eventually(lambda: is_clean(client))


def test_a_killed_worker_costs_only_time(client, alone, monkeypatch):
    victims, record = [min(client.run(os.getpid).values())], Ledger.record

    def record_and_kill(ledger, part, standing):
        record(ledger, part, standing)
        if part >= 4 and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    monkeypatch.setattr(Ledger, "record", record_and_kill)
    model = fit(client.get_executor())
    assert not victims
    assert (model.result_.status, model.tree_) == ("optimal", alone.tree_)
    client.wait_for_workers(2)


def test_the_time_limit_stops_the_running_parts(client):
    with pytest.warns(LimitWarning):
        assert fit_endless(client, time_limit=1.5).result_.status == "time_limit"
    eventually(lambda: is_clean(client))


def test_ctrl_c_stops_the_running_parts(client):
    model = FairTreeClassifier()
    when_busy(client, lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        fit_endless(client, model)
    assert model.result_.status == "interrupted"
    eventually(lambda: is_clean(client))


def test_a_client_that_goes_away_leaves_nothing_on_the_cluster(client):
    with Client(client.scheduler.address, set_as_default=False) as second:
        closer = when_busy(client, lambda _: second.close())
        with pytest.warns(ClusterWarning):
            fit_endless(second)
        closer.join()
    eventually(lambda: is_clean(client))


def test_a_lost_cluster_leaves_the_best_tree_and_a_bound():
    with loopback_cluster(1) as local, Client(local, set_as_default=False) as client:
        closer = when_busy(client, lambda _: local.close())
        with pytest.warns(ClusterWarning):
            result = fit_endless(client).result_
        closer.join()
    assert result.status == "interrupted"
    assert result.disparity <= 0.02
    assert result.lower_bound < result.objective


def test_a_cluster_with_no_workers_is_given_up(monkeypatch):
    monkeypatch.setattr(cluster_dask, "PATIENCE_SECONDS", 0.5)
    with (
        loopback_cluster(0) as local,
        Client(local, set_as_default=False) as client,
        pytest.warns(ClusterWarning, match="had no worker"),
    ):
        fit_endless(client)
