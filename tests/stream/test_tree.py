import numpy as np

from paritree import FairHoeffdingTreeClassifier

Tree = FairHoeffdingTreeClassifier


def test_a_clear_winner_splits_at_the_first_attempt():
    model = Tree().fit({"job": ["a", "b"] * 99 + ["a"]}, [0, 1] * 99 + [0])
    assert model.tree_.n_nodes == 1
    model.learn_one({"job": "b"}, 1)
    assert model.tree_.n_nodes == 3


def test_equal_columns_wait_until_the_bound_is_under_the_tie_threshold():
    X, y = {"first": ["a", "b"] * 100, "copy": ["a", "b"] * 100}, [0, 1] * 100
    model = Tree()
    sizes = [model.partial_fit(X, y).tree_.n_nodes for _ in range(17)]
    assert sizes == [1] * 16 + [3]  # the bound passes 0.05 at 3,224 rows
    assert model.tree_.split_columns == ["first"]


def test_the_null_split_wins_against_a_split_that_adds_discrimination():
    counts = {("a", 0): (1, 2), ("a", 1): (3, 2), ("b", 0): (3, 2), ("b", 1): (1, 2)}
    rows = [(x, y, g) for (x, y), sizes in counts.items() for g in (0, 1) for _ in range(sizes[g])]
    x, y, group = map(list, zip(*rows * 500, strict=True))
    assert Tree("fig").fit({"x": x}, y, sensitive_features=group).tree_.n_nodes == 1
    assert Tree("info_gain").fit({"x": x}, y, sensitive_features=group).tree_.n_nodes == 3


def test_a_branch_of_one_percent_is_too_small():
    y = np.arange(8000) % 200 == 0
    assert Tree().fit({"x": y}, y).tree_.n_nodes == 1


def test_the_tree_prints_in_the_columns_names():
    jobs, labels = ["cook", "cook", "pi\x1blot", None] * 25, ["no", "yes", "no", "yes"] * 25
    model = Tree(leaf="majority", tie_threshold=1, grace_period=100)
    model.fit({"job": jobs, "age": [None] * 100}, labels)
    model.partial_fit({"job": ["cook"] * 100, "age": [20, 42] * 50}, ["no", "yes"] * 50)
    assert str(model.tree_).splitlines() == [
        "job is missing: 100.0% of 25 rows",
        "job = cook or any other",
        "|   age <= 22 or missing: 0.0% of 50 rows",
        "|   age > 22: 100.0% of 50 rows",
        "job = pi\\x1blot: 0.0% of 25 rows",
        "Shares are of the label yes.",
    ]
    assert (model.tree_.depth, model.tree_.n_leaves) == (2, 4)


def test_a_date_prints_as_a_date():
    days = np.array(["2024-01-01", "2024-01-12"] * 100, "M8[D]")
    assert str(Tree().fit({"day": days}, [0, 1] * 100).tree_).startswith("day <= 2024-01-02 or")
