import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import pytest
from benchmarks import datasets
from sklearn.base import clone

import paritree
from oracles.brute_force import BruteForce
from oracles.cases import RULES, random_case
from paritree import FitInterrupted, InfeasibleError, LimitWarning, frontier
from paritree.fitting.frontier import trace_frontier
from paritree.fitting.settings import Settings
from paritree.problem.cases import Cases

pytestmark = pytest.mark.filterwarnings(
    "ignore::paritree.TinyGroupWarning", "ignore::paritree.ConstantDecisionWarning"
)


def biased_table(rows, columns=3, seed=0):
    draw = np.random.default_rng(seed)
    sensitive = draw.integers(2, size=rows)
    X = draw.normal(size=(rows, columns)).round(2) + sensitive[:, None] * (np.arange(columns) == 0)
    return X, (X[:, :3].sum(axis=1) + draw.normal(size=rows) > 1).astype(int), sensitive


@pytest.fixture(scope="module")
def table():
    return biased_table(150)


@pytest.fixture(scope="module")
def front(table):
    X, y, sensitive = table
    return frontier(X, y, sensitive_features=sensitive)


def trace(case, **more):
    return frontier(
        case.X, case.y, case.weights, sensitive_features=case.groups, **case.params, **more
    )


@pytest.mark.slow
@pytest.mark.parametrize("depth", [1, 2, 3])
@pytest.mark.parametrize("seed", range(40))
def test_the_front_matches_brute_force(seed, depth):
    case = random_case(seed, depth, [] if seed % 2 else None)
    oracle = BruteForce(case)
    expected = oracle.frontier()
    if not expected:
        with pytest.raises(InfeasibleError):
            trace(case)
        return
    models = trace(case)
    predictions = [model.predict(case.X).tolist() for model in models]
    assert [
        (oracle.objective(decided, model.tree_.n_leaves - 1), oracle.disparity(decided))
        for model, decided in zip(models, predictions, strict=True)
    ] == expected
    assert {model.result_.status for model in models} == {"optimal"}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The frontier has no tree")
@pytest.mark.parametrize("seed", range(40))
def test_a_list_of_bounds_matches_brute_force(seed):
    case = random_case(seed, 2, RULES[1:][seed % 8 :][:2])
    points, bounds = BruteForce(case).frontier(), [0.125, 0.5, 0, 1, 0.25]
    costs = {bound: [cost for cost, gap in points if gap <= bound] for bound in bounds}
    if not points:
        with pytest.raises(InfeasibleError):
            trace(case, disparities=bounds)
        return
    models = trace(case, disparities=bounds)
    assert [(model.max_disparity, model.result_.objective) for model in models] == [
        (bound, pytest.approx(float(min(found)))) for bound, found in costs.items() if found
    ]


@pytest.mark.parametrize("name", ["credit", "heart", "titanic"])
def test_the_known_optima_lie_on_the_front(shared_data, name):
    X, y, sensitive = datasets.load(name)
    known = [row for row in datasets.optima() if (row.table, row.depth) == (name, 2)]
    bounds = [1 if row.max_disparity is None else row.max_disparity for row in known]
    given = {"sensitive_features": sensitive, "split_on_sensitive": True}
    results = [model.result_ for model in frontier(X, y, **given)]
    on_front = [min(r.errors for r in results if r.disparity <= bound) for bound in bounds]
    listed = frontier(X, y, disparities=bounds, **given)
    assert len(known) >= 10
    assert on_front == [model.result_.errors for model in listed] == [row.errors for row in known]


@pytest.mark.slow
def test_each_model_is_what_its_own_parameters_fit(table, front):
    X, y, sensitive = table
    listed = frontier(X, y, sensitive_features=sensitive, disparities=np.linspace(0, 0.5, 11))
    assert len(front) > 5
    for model in front:
        refit = clone(model).fit(X, y, sensitive_features=sensitive)
        assert refit.result_.errors == model.result_.errors
    for model in listed:
        assert clone(model).fit(X, y, sensitive_features=sensitive).tree_ == model.tree_


def test_pick_takes_the_least_disparate_tree_within_the_loss(front):
    assert front.pick(0) is front[0]
    assert front.pick(1) is front[-1]
    for point, model in enumerate(front):
        loss = (model.result_.errors - front[0].result_.errors) / 150
        assert front.pick(loss) is model
        assert point == 0 or front.pick(loss - 1e-6) is front[point - 1]
    with pytest.raises(ValueError, match=r"For 2%, use 0\.02"):
        front.pick(2)


def test_a_frontier_prints_pickles_and_saves(table, front, tmp_path):
    assert len(str(front).splitlines()) == len(front) + 1
    assert str(pickle.loads(pickle.dumps(front))) == str(front)
    front[1].save(tmp_path / "tree.json")
    assert paritree.load(tmp_path / "tree.json").tree_ == front[1].tree_


def test_a_bound_with_no_tree_is_named_and_the_others_are_kept():
    X, y = {"x": np.repeat([0.0, 1.0], 40)}, np.repeat([0, 1], 40)
    options = {"sensitive_features": y, "selection_rate": (0.4, 0.6), "pos_label": 1}
    options["split_on_sensitive"] = True
    with pytest.warns(paritree.ParitreeWarning, match=r"no tree for 0\.5, 0\.1\. .*proved"):
        (model,) = frontier(X, y, disparities=[0.1, 1, 0.5], **options)
    assert model.max_disparity == 1


@pytest.mark.slow
@pytest.mark.parametrize("disparities", [None, [0.1, 0.02, 0.05]])
def test_a_limit_leaves_feasible_trees_and_warns_once(disparities):
    X, y, sensitive = biased_table(3000, columns=12)
    with pytest.warns(LimitWarning) as caught:
        models = frontier(
            X, y, sensitive_features=sensitive, max_depth=5, time_limit=0.4, disparities=disparities
        )
    assert len(caught) == 1
    results = sorted((model.result_ for model in models), key=lambda result: result.max_disparity)
    assert "time_limit" in {result.status for result in results}
    assert all(r.disparity <= r.max_disparity and r.lower_bound <= r.objective for r in results)
    assert [r.objective for r in results] == sorted((r.objective for r in results), reverse=True)


@pytest.mark.parametrize("disparities", [None, [0.1, 0.02]])
def test_a_stop_keeps_the_models_so_far(disparities):
    X, y, sensitive = biased_table(3000, columns=12)
    with pytest.raises(FitInterrupted) as stop:
        trace_frontier(
            Cases(X, y, sensitive_features=sensitive),
            Settings(max_depth=5),
            disparities=disparities,
            progress=lambda progress: progress.objective is not None,
        )
    assert "interrupted" in {model.result.status for model in stop.value.model}


@pytest.mark.usefixtures("only_workers")
def test_a_list_of_bounds_is_fitted_on_the_executor(monkeypatch):
    X, y, sensitive = biased_table(300)
    options = {"sensitive_features": sensitive, "disparities": [0.02, 0.2], "max_depth": 3}
    with ThreadPoolExecutor(1) as executor:
        monkeypatch.setattr(executor, "submit", submit := Mock(wraps=executor.submit))
        assert str(frontier(X, y, executor=executor, **options)) == str(frontier(X, y, **options))
    assert submit.called


def test_a_list_of_bounds_takes_confidence():
    X, y, sensitive = biased_table(3000)
    options = {"sensitive_features": sensitive, "disparities": [0.1, 0.2], "max_depth": 1}
    for model in frontier(X, y, confidence=0.9, **options):
        assert model.tree_ == clone(model).fit(X, y, sensitive_features=sensitive).tree_
        assert model.result_.confidence == 0.9


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"sensitive_features": None}, ValueError, "Pass sensitive_features"),
        ({"sensitive_features": [0] * 150}, ValueError, "no groups to compare"),
        ({"disparities": 0.05}, TypeError, "must list bounds"),
        ({"disparities": []}, ValueError, "is empty"),
        ({"disparities": [0.1, 5]}, ValueError, "between 0 and 1"),
        ({"disparities": [0.2], "max_disparity": 0.1}, ValueError, "above max_disparity"),
        ({"solver": "highs"}, ValueError, "Leave solver out"),
        ({"confidence": 0.9}, ValueError, "Leave confidence out"),
        ({"timelimit": 3}, TypeError, "Did you mean 'time_limit'"),
    ],
)
def test_bad_requests_are_refused(table, options, error, message):
    X, y, sensitive = table
    with pytest.raises(error, match=message):
        frontier(X, y, **{"sensitive_features": sensitive, **options})


def test_tracing_loads_neither_scikit_learn_nor_pandas():
    code = (
        "import sys, paritree.fitting.frontier; "
        "assert not {'sklearn', 'pandas', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
