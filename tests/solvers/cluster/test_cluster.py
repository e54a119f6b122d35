"""The search on the standard library's executors."""

import multiprocessing
import signal
import threading
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from benchmarks.cluster import simulate
from benchmarks.suites.tables import numeric_table

from oracles.cases import random_case
from paritree import ClusterWarning, ColumnBudget, FairTreeClassifier, InfeasibleError, LimitWarning
from paritree.budget import Budget
from paritree.problem.rules import Rules
from paritree.problem.task import read_task
from paritree.solvers.cluster import host
from paritree.solvers.cluster import solver as cluster
from paritree.solvers.cluster.messages import Order, Share, Shipment
from paritree.solvers.interface import Outcome
from paritree.solvers.search import search

pytestmark = pytest.mark.filterwarnings(
    "ignore::paritree.TinyGroupWarning", "ignore::paritree.ConstantDecisionWarning"
)


class Inline(Executor):
    """Runs each task as it is submitted, unless `fails(count so far)`."""

    _max_workers = 2

    def __init__(self, fails=lambda count: False):
        self.fails, self.orders, self.tables = fails, [], 0

    def submit(self, function, name, order, shipment):
        future = Future()
        if self.fails(len(self.orders)):
            future.set_exception(ConnectionError("the worker went away"))
        else:
            try:
                future.set_result(function(name, order, shipment))
            except RuntimeError as error:
                future.set_exception(error)
        self.orders.append(order)
        self.tables += shipment is not None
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


def make_task(rows, depth, bound):
    X, y, groups = numeric_table(rows, 5)
    rules = Rules(max_depth=depth, max_disparity=bound)
    return read_task(X, y, rules=rules, sensitive_features=groups)


def all_searchers_end():
    for thread in threading.enumerate():
        if thread.name.startswith("paritree"):
            thread.join(60)
            assert not thread.is_alive()


@pytest.fixture(scope="module")
def alone():
    return fit(None)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(60))
def test_any_problem_gives_the_tree_of_one_process(seed, only_workers):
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


@pytest.mark.slow
@pytest.mark.parametrize(("rows", "depth", "bound"), [(400, 4, None), (1500, 3, 0.01)])
def test_workers_that_take_splits_from_each_other_give_the_same_tree(
    rows, depth, bound, only_workers
):
    task = make_task(rows, depth, bound)
    np.testing.assert_equal(simulate(task, 5)[0].nodes, search(task, Budget()).nodes)


def test_the_table_goes_out_once_and_orders_carry_the_best_tree(alone, only_workers):
    executor = Inline()
    found = fit(executor)
    assert (found.tree_, executor.tables) == (alone.tree_, 1)
    assert len(executor.orders[-1].best.nodes["feature"]) > 1
    assert found.result_.subproblems > alone.result_.subproblems / 2
    all_searchers_end()


@pytest.mark.slow
def test_a_searcher_takes_news_in_the_middle_of_its_share():
    task = make_task(3000, 5, None)
    good = search(task, Budget(time_limit=0.3))
    worker = host.Host(Shipment(task, ()))
    order = Order(0, Outcome(), {}, (), 0, None, None)
    name = worker.take_turn(order).searcher

    def turn(serial, end, best):
        shares = {name: Share(1, 10, end)}
        return worker.take_turn(replace(order, serial=serial, shares=shares, best=best))

    first = turn(1, 5000, Outcome())
    second = turn(3, 4000, good)
    assert (first.finished, second.finished, len(second.share.bounds)) == (False, False, 3990)
    assert second.outcome.objective <= good.objective
    assert turn(2, 5000, good).share.end == 4000  # a late order changes nothing
    assert turn(4, 10, good).share.end == 10
    worker.close()


def test_a_search_that_falls_silent_is_forgotten(monkeypatch):
    monkeypatch.setattr(host, "LEASE_SECONDS", 0.2)
    shipment, order = Shipment(make_task(50, 2, None), ()), Order(0, Outcome(), {}, (), 0, 1, None)
    host.take_turn(shipment.name, order, shipment)
    all_searchers_end()
    assert host.take_turn(shipment.name, order) is None


def test_a_worker_of_another_version_is_noticed(only_workers):
    class Older(Inline):
        def submit(self, function, name, order, shipment):
            shipment = shipment and replace(shipment, version="0.0.1")
            return super().submit(function, name, order, shipment)

    with pytest.warns(ClusterWarning, match=r"a worker has paritree .*, not 0\.0\.1"):
        assert fit(Older()).result_.status == "interrupted"


@pytest.mark.slow
def test_a_column_budget_is_searched_here(monkeypatch):
    monkeypatch.setattr(cluster, "OPENING_SECONDS", 0)
    executor, rules = Inline(), {"rows": 3000, "constraints": [ColumnBudget(3)]}
    assert fit(executor, **rules).tree_ == fit(None, **rules).tree_
    assert not executor.orders


@pytest.mark.slow
def test_threads_and_processes(alone, only_workers):
    with ThreadPoolExecutor(2) as threads:
        assert fit(threads).tree_ == alone.tree_
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as processes:
        assert fit(processes).tree_ == alone.tree_
        assert fit(processes, rows=150).tree_ == fit(None, rows=150).tree_


def test_a_failed_task_costs_only_time(alone, only_workers):
    found = fit(Inline(fails=lambda count: count in (0, 1, 5)))
    assert (found.tree_, found.result_.status) == (alone.tree_, "optimal")


@pytest.mark.parametrize("tasks_done", [0, 4])
def test_lost_workers_leave_the_best_tree_and_an_honest_bound(alone, tasks_done, only_workers):
    with pytest.warns(ClusterWarning, match="the worker went away"):
        result = fit(Inline(fails=lambda count: count >= tasks_done)).result_
    assert result.status == "interrupted"
    assert result.lower_bound <= alone.result_.objective <= result.objective
    assert result.disparity <= 0.02


def test_an_executor_that_was_shut_down_is_reported(only_workers):
    with ThreadPoolExecutor(1) as executor:
        pass
    with pytest.warns(ClusterWarning, match="after shutdown"):
        fit(executor)


@pytest.mark.slow
def test_the_time_limit_leaves_no_task_behind(only_workers):
    with Recording() as executor, pytest.warns(LimitWarning):
        result = fit(executor, rows=5000, max_depth=6, time_limit=1).result_
    assert result.status == "time_limit"
    assert result.lower_bound < result.objective
    assert executor.futures
    all_searchers_end()


def test_the_workers_work_counts_against_the_limit(only_workers):
    with pytest.warns(LimitWarning):
        result = fit(Inline(), rows=5000, max_depth=6, work_limit=2e8, time_limit=None).result_
    assert result.status == "work_limit"
    assert result.work >= 2e8
    all_searchers_end()


def test_ctrl_c_keeps_the_tree_and_stops_the_tasks(only_workers):
    model = FairTreeClassifier()
    executor = Recording(lambda: len(executor.futures) == 6 and signal.raise_signal(signal.SIGINT))
    with executor, pytest.raises(KeyboardInterrupt):  # leaving the executor waits for its tasks
        fit(executor, rows=5000, model=model, max_depth=6, time_limit=None)
    assert model.result_.status == "interrupted"
    all_searchers_end()


def test_a_stalled_cluster_leaves_the_local_search_to_finish(alone, only_workers, monkeypatch):
    class Stalled(Executor):
        def submit(self, *_):
            return Future()

    monkeypatch.setattr(cluster, "HELP_AFTER_SECONDS", 0)
    assert fit(Stalled()).tree_ == alone.tree_


@pytest.mark.slow
def test_the_opening_hands_over_a_proof_in_progress(monkeypatch):
    monkeypatch.setattr(cluster, "OPENING_SECONDS", 0)
    monkeypatch.setattr(cluster, "HELP_AFTER_SECONDS", 60)
    executor, bounds = Inline(), []
    budget = Budget(progress=lambda now: bounds.append(now.lower_bound) or len(executor.orders) > 3)
    outcome = cluster.search_on(executor, make_task(3000, 5, 0.02), budget)
    assert outcome.stopped
    assert bounds == sorted(bounds)
    assert bounds[-1] <= outcome.lower_bound < outcome.objective
