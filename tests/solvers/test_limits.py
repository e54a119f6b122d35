"""Under a limit on work, runs repeat, and more work or more freedom never gives a worse tree."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from benchmarks.suites.tables import numeric_table

from paritree import ColumnBudget, FairTreeClassifier, SelectedMean

pytestmark = pytest.mark.filterwarnings("ignore::paritree.ParitreeWarning")


def applicants(seed, n):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame((rng.normal(size=(n, 8)) * 100).round()).add_prefix("x")
    group = np.digitize(X.x0 + X.x1 + rng.normal(size=n) * 150, [-120, 0, 120])
    y = (X.x0 + X.x2 + X.x3 / 2 + X.x4 / 2 + rng.normal(size=n) * 100 > 60).to_numpy() * 1
    return X, y, group


def under_policy(table, depth, **params):
    X, y, group = table
    model = FairTreeClassifier(
        depth, class_weight="balanced", min_ratio=0.98, pos_label=1, time_limit=None, n_jobs=1
    ).set_params(**params)
    return model.fit(X, y, sensitive_features=group, quantities={"bad": 1 - y}).result_


def under_bound(rows, depth, **params):
    X, y, groups = numeric_table(rows, 6)
    model = FairTreeClassifier(depth, max_disparity=0.02, time_limit=None, n_jobs=1, **params)
    return model.fit(X, y, sensitive_features=groups)


@pytest.mark.slow
def test_depth_four_is_no_worse_than_depth_two_under_a_column_budget():
    table = applicants(0, 20_000)
    rules = {
        "selection_rate": (0.5, 0.55),
        "constraints": [SelectedMean("bad", at_most=0.471), ColumnBudget(2)],
    }
    shallow = under_policy(table, 2, **rules)
    deep = under_policy(table, 4, work_limit=5 * shallow.work, **rules)
    assert deep.objective <= shallow.objective + 1e-6


@pytest.mark.slow
def test_depth_three_finds_a_tree_where_depth_two_has_one():
    table = applicants(35, 8_000)
    rules = {
        "selection_rate": (0.3, 0.31),
        "max_leaf_nodes": 4,
        "constraints": [SelectedMean("bad", at_most=0.56), ColumnBudget(2)],
    }
    shallow = under_policy(table, 2, **rules)
    deep = under_policy(table, 3, work_limit=5 * shallow.work, **rules)
    assert deep.objective <= shallow.objective + 1e-6


def test_thirty_monotone_rows_are_proved_at_any_depth():
    rng = np.random.default_rng(4)
    X = pd.DataFrame(rng.integers(0, 4, (30, 3))).add_prefix("x")
    y = (X.x0 + rng.integers(0, 4, 30) > 3) * 1
    model = FairTreeClassifier(
        None, leaf_penalty=0.005, monotonic_cst={"x0": -1, "x1": 1}, max_disparity=0.1, pos_label=1
    ).set_params(time_limit=None, work_limit=1e9, n_jobs=1)
    assert model.fit(X, y, sensitive_features=np.arange(30) % 2).result_.status == "optimal"


def test_all_thresholds_are_no_worse_than_seven():
    X, _, _ = table = applicants(1, 2_000)
    grid = {name: X[name].quantile(np.arange(1, 8) / 8).tolist() for name in X}
    coarse = under_policy(table, 3, min_ratio=0.9, thresholds=grid)
    fine = under_policy(table, 3, min_ratio=0.9, work_limit=5 * coarse.work)
    assert fine.objective <= coarse.objective + 1e-6


@pytest.mark.slow
@pytest.mark.parametrize("depth", [3, 7])
def test_one_limit_gives_one_result_however_busy_the_machine(depth):
    def run(_):
        model = under_bound(3000, depth, work_limit=6e7)
        result = model.result_
        return result.status, result.work, result.lower_bound, str(model.tree_)

    with ThreadPoolExecutor(3) as crowd:
        assert set(crowd.map(run, range(3))) == {alone := run(0)}
    assert alone[0] == "work_limit"


@pytest.mark.slow
@pytest.mark.parametrize("depth", [3, 6])
def test_more_work_never_gives_a_worse_tree_or_bound(depth):
    results = [under_bound(2000, depth, work_limit=3**k * 1e6).result_ for k in range(5)]
    objectives, bounds = [r.objective for r in results], [r.lower_bound for r in results]
    assert objectives == sorted(objectives, reverse=True)
    assert bounds == sorted(bounds)
    assert objectives[-1] < objectives[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "depth", "rules"),
    [
        (2000, 2, {}),
        (400, 3, {}),
        (300, 3, {"constraints": [ColumnBudget(2)]}),
        (60, 4, {"min_samples_leaf": 3}),
        (100, None, {"leaf_penalty": 0.04}),
    ],
)
def test_twice_the_work_of_a_proof_keeps_it(rows, depth, rules):
    free = under_bound(rows, depth, **rules)
    limited = under_bound(rows, depth, work_limit=2 * free.result_.work, **rules)
    assert (limited.result_.status, limited.result_.work) == ("optimal", free.result_.work)
    assert limited.tree_ == free.tree_


def test_verbose_accounts_for_each_subsolver(capsys):
    result = under_bound(3000, 3, work_limit=5e7, verbose=True).result_
    lines = capsys.readouterr().err.splitlines()
    table = [line.strip().rsplit(maxsplit=3) for line in lines if " s  " not in line][1:]
    work = {name: int(units.replace(",", "")) for name, _, units, _ in table}
    assert {"proof", "lower depths", "coarse grids"} <= work.keys()
    assert 0.9 * result.work < sum(work.values()) <= result.work
