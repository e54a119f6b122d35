import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from oracles.loans import loans
from paritree import FairTreeClassifier, PreparedTable

X, y, sex = loans()


@pytest.fixture(scope="module")
def table():
    return PreparedTable(X, y, sensitive_features=sex)


def fresh_fit(rows=slice(None), weights=None, **params):
    part = {name: column[rows] for name, column in X.items()}
    return FairTreeClassifier(**params).fit(part, y[rows], weights, sensitive_features=sex[rows])


def test_each_fit_equals_a_fresh_one(table):
    weights = 1 + np.arange(len(y)) % 3
    for depth, bound, weight in [(1, None, None), (2, 0.05, None), (2, 0.2, weights)]:
        model = table.fit(max_depth=depth, max_disparity=bound, sample_weight=weight)
        assert model.tree == fresh_fit(max_depth=depth, max_disparity=bound, weights=weight).tree_


@pytest.mark.parametrize("rows", [X["age"] > 30, np.random.default_rng(0).integers(0, 400, 400)])
def test_a_mask_or_a_bootstrap_sample_equals_a_fit_on_those_rows(table, rows):
    params = {"max_depth": 2, "max_disparity": 0.05, "class_weight": "balanced"}
    model, expected = table.fit(rows=rows, **params), fresh_fit(rows, **params)
    assert str(model.tree) == str(expected.tree_)
    assert model.result.objective == pytest.approx(expected.result_.objective)


def test_a_group_outside_the_rows_is_not_compared():
    groups = np.where(X["age"] < 25, "young", sex)
    table = PreparedTable(X, y, sensitive_features=groups)
    model = table.fit(rows=groups != "young", max_depth=2, max_disparity=0.05)
    assert model.tree.groups == tuple(group.name for group in model.result.groups)
    assert model.tree.groups == ("female", "male")
    with pytest.raises(ValueError, match=r"one value \('male'\)"):
        table.fit(rows=groups == "male", max_disparity=0.05)


def test_later_changes_to_the_callers_arrays_do_not_reach_it():
    matrix, labels = np.arange(10.0).reshape(-1, 1), (np.arange(10) > 6).astype(np.int32)
    table = PreparedTable(matrix, labels)
    before = table.fit().tree
    matrix[:], labels[:] = 0, 0
    assert table.fit().tree == before


def test_fits_in_several_threads_do_not_disturb_each_other(table):
    def fit(seed):
        rows = np.random.default_rng(seed).random(len(y)) < 0.7
        return table.fit(rows=rows, max_depth=2 + seed % 2, max_disparity=0.02 * seed).tree

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fit, range(1, 9))) == list(map(fit, range(1, 9)))


def test_fitting_saving_and_loading_import_no_large_library(tmp_path):
    script = """if True:
        import sys, paritree
        assert "numpy" not in sys.modules
        table = paritree.PreparedTable({"x": [1, 2], "c": ["a", "b"]}, [0, 1])
        table.fit().save(sys.argv[1])
        assert paritree.Model.load(sys.argv[1]).predict({"x": [2], "c": ["b"]}) == 1
        print(*{name.partition(".")[0] for name in sys.modules})
    """
    command = [sys.executable, "-c", script, tmp_path / "tree.json"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "paritree" in loaded
    assert not {"sklearn", "pandas", "scipy", "numba", "highspy", "pyarrow"} & set(loaded)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"depth": 2}, TypeError, "Did you mean 'max_depth'"),
        ({"categorical_features": ["age"]}, TypeError, "pass it to PreparedTable"),
        ({"rows": [0, 400]}, ValueError, "names row 400"),
        ({"rows": [True, False]}, ValueError, "lengths differ"),
        ({"rows": [0.5]}, TypeError, "boolean mask or"),
        ({"rows": []}, ValueError, "selects no row"),
        ({"sample_weight": [1, 2]}, ValueError, "lengths differ"),
    ],
)
def test_bad_arguments_are_refused(table, arguments, error, message):
    with pytest.raises(error, match=message):
        table.fit(**arguments)
