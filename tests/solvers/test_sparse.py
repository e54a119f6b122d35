"""Trees that a penalty or a number of leaves keeps small, with no limit on depth."""

import pickle

import numpy as np
import pytest

import paritree
from paritree import FairTreeClassifier, limits


def noisy_rules(rows, columns):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, size=(rows, columns))
    a, b, c, d, e = X.T[:5]
    return X, (a & b | (c ^ d) & e) ^ (rng.random(rows) < 0.15)


def spiral(side):
    """A grid of strips that wind inwards, which the smallest exact tree peels off in turn."""
    y = rest = np.zeros((side, side), dtype=int)
    for turn in range(2 * side - 1):
        rest[0] = (turn + turn // 4) % 2
        rest = np.rot90(rest[1:])
    return np.indices(y.shape).reshape(2, -1).T, y.ravel()


@pytest.mark.parametrize("size", [{"leaf_penalty": 0.01}, {"max_leaf_nodes": 6}])
def test_a_depth_that_does_not_bind_and_more_threads_change_nothing(size):
    X, y = noisy_rules(400, 10)
    fits = [
        FairTreeClassifier(max_depth=depth, n_jobs=threads, **size).fit(X, y)
        for depth, threads in [(None, 1), (None, 3), (12, 1), (5, 1)]
    ]
    assert {fit.result_.status for fit in fits} == {"optimal"}
    assert len({str(fit.tree_) for fit in fits}) == 1


@pytest.mark.slow
def test_the_best_tree_may_be_deeper_than_any_max_depth(tmp_path):
    X, y = spiral(limits.MAX_DEPTH + 2)
    model = FairTreeClassifier(max_depth=None, leaf_penalty=0.001).fit(X, y)
    assert model.result_.status == "optimal"
    assert model.tree_.depth > limits.MAX_DEPTH
    model.save(tmp_path / "deep.json")
    for copy in (paritree.load(tmp_path / "deep.json"), pickle.loads(pickle.dumps(model))):
        assert (copy.predict(X) == y).all()


def test_a_cache_that_overflows_changes_nothing():
    X, y = noisy_rules(500, 12)
    free, tight = (
        FairTreeClassifier(max_depth=None, leaf_penalty=0.004, memory_limit=limit, n_jobs=1).fit(
            X, y
        )
        for limit in (None, 1)
    )
    assert tight.result_.status == "optimal"
    assert tight.result_.subproblems > free.result_.subproblems
    assert str(tight.tree_) == str(free.tree_)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::paritree.TinyGroupWarning")
@pytest.mark.parametrize("seed", [0, 3, 4, 5])
def test_thirty_rows_are_proved_at_any_depth_against_a_monotone_rule(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 4, (30, 3))
    y = (X[:, 0] + rng.integers(0, 4, 30) > 3) * 1
    rules = {"leaf_penalty": 0.005, "monotonic_cst": [-1, 1, 0], "max_disparity": 0.1}
    unlimited, listed = (
        FairTreeClassifier(depth, pos_label=1, n_jobs=1, work_limit=10**9, **rules)
        .fit(X, y, sensitive_features=np.arange(30) % 2)
        .result_
        for depth in (None, 4)
    )
    assert (unlimited.status, unlimited.objective) == ("optimal", listed.objective)
