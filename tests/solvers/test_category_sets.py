"""Splits on sets of categories, against brute force over every set."""

from itertools import combinations

import numpy as np
import pytest

from oracles.comparing import check, seeds
from oracles.policy import PolicyCase, random_policy_with_sets
from paritree import FairTreeClassifier, InfeasibleError, PreparedTable
from paritree.budget import Budget
from paritree.errors import RecountError
from paritree.problem.rules import Rules
from paritree.problem.task import read_task
from paritree.solvers.run import conclude
from paritree.solvers.search import search

pytestmark = pytest.mark.filterwarnings(
    "ignore::paritree.TinyGroupWarning", "ignore::paritree.ConstantDecisionWarning"
)


@pytest.mark.slow
@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize(("depth", "count"), [(1, 50), (2, 20)])
def test_any_policy(depth, count, listed):
    cases = (random_policy_with_sets(seed, depth, listed=listed) for seed in seeds(count))
    assert {check(case) for case in cases} == {True, False}


@pytest.mark.slow
@pytest.mark.parametrize(("depth", "listed", "count"), [(2, False, 8), (2, True, 20), (3, True, 4)])
def test_monotone_trees(depth, listed, count):
    for seed in seeds(count):
        assert check(random_policy_with_sets(seed, depth, ["monotonic_cst", "costs"], listed))


def test_a_subtree_need_not_be_monotone_for_a_category_that_cannot_reach_it():
    # The perfect tree tests {p, q, r}, then x, then {p, s} and {q, s}. It never sends s there.
    selected = {"p": (1, 1), "q": (0, 0), "r": (0, 1), "s": (0, 0), "t": (0, 0)}
    job = np.array([name for name in selected for _ in range(2)], object)
    X = {"x": np.tile([0.0, 1.0], 5), "job": job}
    sets = [["p", "q", "r"], ["p", "s"], ["q", "s"]]
    params = {"max_depth": 3, "monotonic_cst": {"x": 1}, "thresholds": {"job": sets}}
    y = np.ravel(list(selected.values()))
    assert check(PolicyCase(X, y, {"one": np.zeros(10)}, None, params=params | {"pos_label": [1]}))


def jobs(n_classes=2, n_rows=3000):
    """Twenty jobs, each of which nearly decides the label, in no order of their names."""
    draw = np.random.default_rng(n_classes)
    job, x = draw.integers(20, size=n_rows), draw.integers(5, size=n_rows)
    label_of = draw.permutation(20) % 7 % n_classes
    y = np.where(draw.random(n_rows) < 0.1 + x / 20, 0, label_of[job])
    return {"job": np.array([f"job {at}" for at in job]), "x": x}, y, label_of


@pytest.mark.parametrize("rules", [{}, {"monotonic_cst": {"x": 1}, "pos_label": 1}])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_many_categories_are_cut_in_the_order_of_their_gain(n_classes, rules):
    X, y, label_of = jobs(n_classes)
    model = FairTreeClassifier(n_classes - 1, category_sets=["job"], **rules).fit(X, y)
    everyone = {"job": [f"job {at}" for at in range(20)], "x": [0] * 20}
    assert model.result_.status == "optimal"
    assert model.predict(everyone).tolist() == label_of.tolist()


def test_the_shorter_side_is_the_set_and_an_unseen_category_is_outside_it():
    for inside in (set(some) for size in (1, 2) for some in combinations("abcde", size)):
        X, y = {"job": list("abcde")}, [job in inside for job in "abcde"]
        model = FairTreeClassifier(1, category_sets=True).fit(X, y)
        assert set(model.tree_.nodes[0].members) == inside
        assert model.predict({"job": [min(inside), "new"]}).tolist() == [True, False]


def test_rows_of_weight_zero_do_not_shape_the_sets():
    X, y, _ = jobs()
    rows = np.flatnonzero(X["job"] != "job 3")[::2]
    rules = {"max_depth": 2, "category_sets": True}
    part = FairTreeClassifier(**rules).fit({k: v[rows] for k, v in X.items()}, y[rows])
    assert PreparedTable(X, y).fit(rows=rows, **rules).tree.nodes == part.tree_.nodes


def test_a_conflict_keeps_the_listed_sets_that_it_was_proved_with():
    X, y = {"job": list("aabbccdd")}, [1, 1, 1, 1, 0, 0, 0, 0]
    rules = {"selection_rate": (0.5, 0.5), "max_disparity": 0.5, "pos_label": 1}
    model = FairTreeClassifier(1, thresholds={"job": [["a", "b"]]}, **rules)
    with pytest.raises(InfeasibleError) as caught:
        model.fit(X, y, sensitive_features=y)
    assert set(caught.value.constraints) == {"selection_rate", "max_disparity", "thresholds"}


def test_confidence_certifies_a_tree_with_sets():
    X, y, _ = jobs()
    model = FairTreeClassifier(1, category_sets=True, max_disparity=0.2, confidence=0.9)
    assert model.fit(X, y, sensitive_features=np.arange(len(y)) % 2).tree_.nodes[0].categories


@pytest.mark.parametrize(
    ("rules", "broken"),
    [
        ({"category_sets": False}, "category_sets"),
        ({"thresholds": {"job": [["job 1", "job 2"]]}}, "thresholds"),
    ],
)
def test_the_recount_catches_a_set_that_is_not_allowed(rules, broken):
    task = read_task(*jobs()[:2], rules=Rules(max_depth=1, category_sets=True))
    outcome, strict = search(task, Budget()), task.under(**rules)
    vars(strict)["problem"] = task.problem
    with pytest.raises(RecountError, match=f"breaks {broken}"):
        conclude(strict, outcome, 0.0)
