import itertools
import json
import pickle
import sqlite3
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

import paritree
from paritree import FairTreeClassifier, Model
from paritree.model.writing import checksum
from paritree.problem.rules import Rules
from paritree.problem.task import read_task
from paritree.scoring.scores import with_scores
from random_trees import awkward_table

pytestmark = pytest.mark.filterwarnings("ignore::paritree.ParitreeWarning")


def applicants(rows, seed, n_classes=2):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        rng.integers(0, 12, (rows, 3)).astype(float), columns=["income", "debt", "age"]
    )
    X["job"] = rng.choice(["a", "b", "c"], rows)
    merit = X.income / 3 - X.debt / 4 + np.sin(X.income * X.age) + (X.job == "a")
    y = np.digitize(merit + rng.logistic(size=rows), [1.5, 3][: n_classes - 1])
    X.loc[rng.random(rows) < 0.1, "debt"] = np.nan
    return X, y


@pytest.fixture(scope="module")
def fitted():
    X, y = applicants(3000, 0)
    return X, y, FairTreeClassifier(1).fit(X, y), FairTreeClassifier(1, score_depth=5).fit(X, y)


def scores_under(X, y, **rules):
    """The scores of a stump, under rules that the stump itself need not meet."""
    tree = paritree.PreparedTable(X, y).fit(max_depth=1, pos_label=rules.get("pos_label")).tree
    return with_scores(tree, read_task(X, y, rules=Rules(**rules)), 6)


def test_scores_rank_better_and_change_no_decision(fitted):
    X, y, plain, scored = fitted
    new, truth = applicants(3000, 1)
    assert str(scored.tree_) == str(plain.tree_)
    assert scored.result_.objective == plain.result_.objective
    np.testing.assert_array_equal(scored.predict(new), plain.predict(new))
    np.testing.assert_array_equal(scored.tree_.scores.predict(new), plain.predict(new))
    shares = scored.predict_proba(new)
    assert ((shares > 0) & (shares < 1)).all()
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    assert scored.tree_.scores.depth == 5
    cart = DecisionTreeClassifier(max_depth=4).fit(pd.get_dummies(X), y)
    rival = roc_auc_score(truth, cart.predict_proba(pd.get_dummies(new))[:, 1])
    assert roc_auc_score(truth, shares[:, 1]) > rival - 0.005
    assert scored.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=0.005)


@pytest.mark.parametrize("seed", range(3))
def test_the_grown_leaves_hold_the_rows_that_they_were_grown_on(seed):
    table = awkward_table(1500, seed)
    hints = [pd.factorize(column)[0] % 2 for column in table.values()]
    y = sum(hints) + np.random.default_rng(seed).normal(size=1500) > 4
    model = FairTreeClassifier(1, score_depth=7, categorical_features=["zone"]).fit(table, y)
    scores = model.tree_.scores
    assert len(scores.used_columns) > 4
    rows = [node.rows * node.is_leaf for node in scores.nodes]
    assert np.bincount(scores.apply(table), minlength=len(rows)).tolist() == rows


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(24))
def test_scores_follow_the_monotone_columns_across_the_whole_tree(seed):
    """The tree need not keep the rules itself, and the labels go against some of them."""
    draw = np.random.default_rng(seed)
    n_classes, depth = 2 + seed % 2, [None, 3, 6, 8][seed // 2 % 4]
    X, y = applicants(1500, seed, n_classes)
    X["flag"] = draw.choice(["0-1", "2-3", "4+", None], len(X))
    signs = dict(
        zip(["income", "debt", "age", "flag"], [-1, *draw.choice([1, 0, -1], 3)], strict=True)
    )
    favourable, weights = list(range(1, n_classes)), draw.choice([1, 1, 5], len(X))
    tree = paritree.PreparedTable(X, y).fit(max_depth=2, pos_label=favourable, n_jobs=1).tree
    steps = np.arange(-1, 13)
    values = {"income": steps, "debt": [*steps, None], "age": [*steps, None]}
    values |= {"job": [*"abc", "unseen"], "flag": ["0-1", "2-3", "4+", None]}
    grid = pd.DataFrame(itertools.product(*values.values()), columns=list(values))

    def worst_fall(**rules):
        task = read_task(X, y, weights, rules=Rules(pos_label=favourable, **rules))
        shares = with_scores(tree, task, depth).predict_proba(grid)
        np.testing.assert_allclose(shares.sum(axis=1), 1)
        scores = shares[:, 1:].sum(axis=1).reshape([len(known) for known in values.values()])
        falls = []
        for at, (name, known) in enumerate(values.items()):
            present = scores.take(range(len(known) - (known[-1] is None)), axis=at)
            falls.append((-signs.get(name, 0) * np.diff(present, axis=at)).max())
        return max(falls)

    assert worst_fall() > 0.01
    assert worst_fall(monotonic_cst=signs) <= 1e-15 * (n_classes > 2)


def test_leaves_out_of_order_are_pooled_by_their_weight():
    X, y = {"x": [0] * 10 + [1] * 30 + [2] * 10}, [1] * 8 + [0] * 32 + [1] * 10
    tree = paritree.PreparedTable(X, y).fit(max_depth=2).tree
    task = read_task(X, y, rules=Rules(pos_label=1, monotonic_cst={"x": 1}))
    shares = with_scores(tree, task, None).predict_proba({"x": [0, 1, 2]})
    np.testing.assert_allclose(shares[:, 1], [0.2, 0.2, 1])
    assert with_scores(tree, read_task(X, y, rules=Rules()), None) is tree


def test_monotone_scores_rank_about_as_well_where_the_rules_are_true():
    (X, y), (new, truth) = applicants(3000, 0), applicants(3000, 1)
    free, ruled = (
        roc_auc_score(truth, scores_under(X, y, pos_label=1, **rules).predict_proba(new)[:, 1])
        for rules in ({}, {"monotonic_cst": {"debt": -1}})
    )
    assert ruled > free - 0.005


def test_scores_keep_to_the_thresholds_the_leaf_size_and_a_column_budget():
    X, y = applicants(3000, 0)
    tree = scores_under(X, y, thresholds={"debt": 2.5, "age": [4, 7]}, min_samples_leaf=0.04)
    cuts = [{n.threshold for n in tree.scores.nodes if n.column == column} for column in (1, 2)]
    assert set() < cuts[0] <= {0, 2.5, 5, 7.5, 10, np.inf}
    assert cuts[1] <= {4, 7}
    assert min(node.rows for node in tree.scores.nodes) >= 120
    tree = scores_under(X, y, constraints=[paritree.ColumnBudget(1, {"income": 1, "debt": 1})])
    assert {0, 3} <= set(tree.scores.used_columns) <= {0, 2, 3}


def test_weights_count_in_the_scores_whatever_their_scale():
    X, y = applicants(2000, 0)
    light, heavy = (
        FairTreeClassifier(0, score_depth=3).fit(X, y, scale * (1 + 3 * y)).predict_proba(X)[:, 1]
        for scale in (1, 1024)
    )
    np.testing.assert_allclose(light, heavy)
    assert np.average(light, weights=1 + 3 * y) == pytest.approx(
        np.average(y, weights=1 + 3 * y), abs=0.01
    )


def test_scores_are_saved_pickled_and_exported(fitted, tmp_path):
    X, _, plain, scored = fitted
    expected = scored.predict_proba(X)
    scored.save(tmp_path / "scored")
    for twin in (paritree.load(tmp_path / "scored"), pickle.loads(pickle.dumps(scored))):
        np.testing.assert_array_equal(twin.predict_proba(X), expected)

    database = sqlite3.connect(":memory:")
    X.to_sql("t", database)
    in_sql = database.execute(f"SELECT {scored.tree_.export('sql', proba=True)} FROM t").fetchall()
    database.close()
    np.testing.assert_allclose(np.ravel(in_sql), expected[:, 1], rtol=1e-14)
    assert scored.tree_.export("sql") == plain.tree_.export("sql")
    with pytest.raises(ValueError, match="proba is for SQL"):
        scored.tree_.export("svg", proba=True)

    session = pytest.importorskip("onnxruntime").InferenceSession(scored.tree_.export("onnx"))
    decisions, shares = session.run(None, {name: X[name].to_numpy() for name in X})
    np.testing.assert_array_equal(decisions, plain.predict(X))
    np.testing.assert_array_equal(shares, expected)


def test_saved_scores_that_would_decide_otherwise_are_refused(golden, tmp_path):
    document = json.loads((golden / "tree-v2.json").read_text())
    document["scores"][-1]["decision"] ^= 1
    (tmp_path / "tree").write_text(json.dumps(document | {"checksum": checksum(document)}))
    with pytest.raises(ValueError, match="scores decide otherwise"):
        Model.load(tmp_path / "tree")


def test_each_point_of_a_frontier_has_scores():
    X, y = applicants(300, 0)
    for bounds in (None, [0.1, 0.3]):
        models = paritree.frontier(
            X, y, sensitive_features=X.job, max_depth=1, score_depth=3, disparities=bounds
        )
        assert all(model.tree_.scores.n_leaves > model.tree_.n_leaves for model in models)


def test_importances_are_the_shares_of_the_fall_in_gini_impurity():
    grid = np.array(list(itertools.product(range(4), repeat=3)) * 5)
    y = (grid[:, 0] > 0) & (grid[:, 2] > 1)
    weights = 1 + grid[:, 1]
    ours = FairTreeClassifier(2).fit(grid, y, weights)
    root = ours.tree_.nodes[0].column
    # Of the impurity 15/32, a first split on x2 removes 9/32, and one on x0 3/32.
    expected = {2: [0.4, 0, 0.6], 0: [0.2, 0, 0.8]}[root]
    np.testing.assert_allclose(ours.feature_importances_, expected)
    assert FairTreeClassifier(0).fit(grid, y).feature_importances_.tolist() == [0, 0, 0]
    assert not hasattr(FairTreeClassifier(), "feature_importances_")


def test_probabilities_that_contradict_the_decisions_warn_once(fitted):
    X, y, plain, _ = fitted
    bounded = FairTreeClassifier(1, selection_rate=(0.9, 1), pos_label=1).fit(X, y)
    with warnings.catch_warnings(record=True, action="always") as caught:
        for model in (plain, bounded, bounded):
            model.predict_proba(X)
    assert [warning.category for warning in caught] == [paritree.ProbabilityWarning]


def jobs():
    """Odd jobs do better, but by too little to change a decision. Job 40 is one person's."""
    draw = np.random.default_rng(0)
    job = np.append(draw.integers(40, size=3999), 40)
    X = pd.DataFrame({"job": [f"j{each}" for each in job], "age": draw.integers(9, size=4000)})
    return X, draw.random(4000) < 0.05 + 0.3 * (job % 2) + X.age / 100, job % 2


@pytest.mark.parametrize("signs", [None, {"age": 1}])
def test_scores_may_test_sets_but_name_no_rare_category(signs, tmp_path):
    X, y, odd = jobs()
    model = FairTreeClassifier(0, score_depth=2, monotonic_cst=signs, pos_label=True)
    assert roc_auc_score(odd, model.fit(X, y).predict_proba(X)[:, 1]) < 0.7
    shares = model.set_params(category_sets=True).fit(X, y).predict_proba(X)
    assert roc_auc_score(odd, shares[:, 1]) > 0.99
    rows = [node.rows * node.is_leaf for node in model.tree_.scores.nodes]
    assert np.bincount(model.tree_.scores.apply(X), minlength=len(rows)).tolist() == rows
    model.save(path := tmp_path / "tree.json")
    np.testing.assert_array_equal(paritree.load(path).predict_proba(X), shares)
    assert "j40" not in path.read_text()


def test_scores_test_only_the_listed_sets():
    X, y, _ = jobs()
    listed = [("j1", "j3", "j5"), ("j2", "j4")]
    scores = scores_under(X, y, thresholds={"job": listed}).scores
    assert {node.members for node in scores.nodes if node.column == 0} == set(listed)
