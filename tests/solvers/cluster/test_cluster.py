"""The search on the standard library's executors."""

import multiprocessing
import signal
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from benchmarks.suites.tables import numeric_table

from oracles.cases import random_case
from paritree import ClusterWarning, FairTreeClassifier, InfeasibleError, LimitWarning
from paritree.budget import Budget
from paritree.solvers.cluster import solver as cluster
from paritree.solvers.cluster.ledger import Ledger
from paritree.solvers.interface import Outcome

pytestmark = pytest.mark.filterwarnings(
    "ignore::paritree.TinyGroupWarning", "ignore::paritree.ConstantDecisionWarning"
)


@pytest.fixture(autouse=True)
def no_opening(monkeypatch):
    """Leaves even a small problem to the workers."""
    monkeypatch.setattr(cluster, "OPENING_SECONDS", 0)


class Inline(Executor):
    """Runs each task as it is submitted, unless `fails(count so far)`."""

    def __init__(self, fails=lambda count: False):
        self.fails, self.orders = fails, []

    def submit(self, function, shipment, order):
        future = Future()
        if self.fails(len(self.orders)):
            future.set_exception(ConnectionError("the worker went away"))
        else:
            future.set_result(function(shipment, order))
        self.orders.append(order)
        return future


class Recording(ThreadPoolExecutor):
    """Calls `submitted` after each submission."""

    def __init__(self, submitted=lambda: None):
        super().__init__(2)
        self.submitted, self.futures = submitted, []

    def submit(self, *arguments):
        self.futures.append(super().submit(*arguments))
        self.submitted()
        return self.futures[-1]


def fit(executor, rows=200, model=None, **params):
    X, y, groups = numeric_table(rows, 5)
    model = FairTreeClassifier() if model is None else model
    model.set_params(**{"max_disparity": 0.02, "n_jobs": 1, "executor": executor, **params})
    return model.fit(X, y, sensitive_features=groups)


@pytest.fixture(scope="module")
def alone():
    return fit(None)


@pytest.mark.parametrize("seed", range(60))
def test_any_problem_gives_the_tree_of_one_process(seed):
    case = random_case(seed, depth=seed % 4)
    try:
        expected = case.fit(FairTreeClassifier)
    except InfeasibleError:
        with pytest.raises(InfeasibleError):
            case.fit(FairTreeClassifier, executor=Inline())
        return
    found = case.fit(FairTreeClassifier, executor=Inline())
    assert found.tree_ == expected.tree_
    assert (found.result_.status, found.result_.lower_bound) == ("optimal", found.result_.objective)


def test_parts_go_out_with_the_best_tree_so_far(alone):
    executor = Inline()
    assert fit(executor).tree_ == alone.tree_
    assert {order.part for order in executor.orders} == set(range(executor.orders[0].n_parts))
    assert len(executor.orders[-1].starts[0]["feature"]) > 1


def test_threads_and_processes(alone):
    with ThreadPoolExecutor(2) as threads:
        assert fit(threads).tree_ == alone.tree_
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as processes:
        assert fit(processes).tree_ == alone.tree_
        assert fit(processes, rows=150).tree_ == fit(None, rows=150).tree_


def test_a_failed_part_is_sent_again(alone):
    found = fit(Inline(fails=lambda count: count in (0, 1, 7)))
    assert (found.tree_, found.result_.status) == (alone.tree_, "optimal")


@pytest.mark.parametrize("parts_done", [0, 10])
def test_lost_workers_leave_the_best_tree_and_an_honest_bound(alone, parts_done):
    with pytest.warns(ClusterWarning, match="the worker went away"):
        result = fit(Inline(fails=lambda count: count >= parts_done)).result_
    assert result.status == "interrupted"
    assert result.lower_bound <= alone.result_.objective <= result.objective
    assert result.disparity <= 0.02


def test_an_executor_that_was_shut_down_is_reported():
    with ThreadPoolExecutor(1) as executor:
        pass
    with pytest.warns(ClusterWarning, match="after shutdown"):
        fit(executor)


def test_the_time_limit_leaves_no_task_behind():
    with Recording() as executor, pytest.warns(LimitWarning):
        result = fit(executor, rows=5000, max_depth=6, time_limit=1).result_
    assert result.status == "time_limit"
    assert result.lower_bound < result.objective
    assert executor.futures


def test_ctrl_c_keeps_the_tree_and_stops_the_tasks():
    model = FairTreeClassifier()
    executor = Recording(lambda: len(executor.futures) == 2 and signal.raise_signal(signal.SIGINT))
    with executor, pytest.raises(KeyboardInterrupt):  # leaving the executor waits for its tasks
        fit(executor, rows=5000, model=model, max_depth=6, time_limit=None)
    assert model.result_.status == "interrupted"
    assert all(f.cancelled() or f.result().status == "interrupted" for f in executor.futures)


def test_the_parts_raise_the_bound_only_when_all_have_reported():
    ledger = Ledger(Outcome("time_limit", {}, 100, lower_bound=50))
    ledger.n_parts = 2
    ledger.record(0, Outcome("optimal", {}, 90, lower_bound=90))
    standing = ledger.standing("time_limit", 1)
    assert (standing.status, standing.objective, standing.lower_bound) == ("time_limit", 90, 50)
    ledger.record(1, Outcome("memory_limit", {}, 95, lower_bound=70))
    standing = ledger.standing("memory_limit", 1)
    assert (standing.status, standing.objective, standing.lower_bound) == ("memory_limit", 90, 70)


def test_the_open_part_with_the_least_bound_goes_next():
    ledger = Ledger(Outcome("time_limit", {}, 100, prices=[1.0]))
    ledger.n_parts = 3
    for part, bound in enumerate([60, 40, 95]):
        ledger.record(part, Outcome("paused", {}, 100, lower_bound=bound))
    order = ledger.next_order((), Budget())
    assert (order.part, order.lower_bound, order.pause_above) == (1, 40, 70)
    ledger.record(1, Outcome("optimal", {}, 90, lower_bound=90))
    assert ledger.next_order((), Budget()).part == 0
    assert ledger.next_order({0}, Budget()) is None  # the third cannot reach 90


def test_a_stalled_cluster_leaves_the_local_search_to_improve_the_tree(alone):
    class Stalled(Executor):
        def submit(self, *_):
            return Future()

    found = fit(Stalled(), time_limit=10)
    assert found.result_.leaves > 1
    assert found.result_.lower_bound <= alone.result_.objective <= found.result_.objective
