import datetime

import numpy as np
import pandas as pd
import pytest

from oracles.loans import loans
from paritree import FairTreeClassifier, Model


def fit(X, y, depth=1, **arguments):
    return FairTreeClassifier(depth).fit(X, y, **arguments)


def test_the_printed_tree_has_names_round_thresholds_and_counts_by_label_and_group():
    X = {"income": [18_250, 27_900, 31_400, 52_000, 48_000], "job": list("aaaab")}
    labels, sex = ["no", "no", "yes", "yes", "no"], list("FMFFM")
    assert str(fit(X, labels, 2, sensitive_features=sex).tree_).splitlines() == [
        "                 decision       F       M",
        "income <= 30000  no         1 / 0   1 / 0",
        "income > 30000",
        "|   job = a      yes        0 / 2   0 / 0",
        "|   job != a     no         0 / 0   1 / 0",
        "Counts are by true label: no / yes",
    ]


def test_a_lone_leaf_prints_and_explains():
    model = fit([[1], [2], [3]], [0, 1, 1], depth=0)
    assert str(model.tree_).splitlines()[1].split() == ["every", "row", "1", "1", "/", "2"]
    assert model.explain([[5]]) == [()]


def test_control_characters_in_names_are_not_printed_raw():
    assert "\x1b" not in str(fit({"a\x1b[2J": ["x\x1b", "y"]}, ["no\x1b", "yes"]).tree_)


@pytest.mark.parametrize(
    ("values", "labels", "branches"),
    [
        ([1, 9, None], [0, 1, 0], ("x <= 5 or missing", "x > 5")),
        ([1, 9, None], [0, 1, 1], ("x <= 5", "x > 5 or missing")),
        ([1, 9, None], [0, 0, 1], ("x is not missing", "x is missing")),
        (["a", "b", None], [0, 0, 1], ("x is missing", "x is not missing")),
        (["missing", "b", None], [1, 0, 0], ("x = 'missing'", "x != 'missing'")),
        ([0.123, 0.137], [0, 1], ("x <= 0.13", "x > 0.13")),
        ([-3, 2], [0, 1], ("x <= 0", "x > 0")),
    ],
)
def test_branches_in_words(values, labels, branches):
    model = fit({"x": values}, labels)
    assert model.tree_.branches(0) == branches
    assert model.predict({"x": values}).tolist() == labels


def test_an_unseen_category_takes_the_not_equal_branch_and_so_does_an_unseen_missing_one():
    model = fit({"job": ["cook"] * 5 + ["nurse", "pilot"]}, [1] * 5 + [0, 0])
    assert model.predict({"job": ["cook", "judge", None]}).tolist() == [1, 0, 0]


@pytest.mark.parametrize("labels", [[0, 0, 1], [1, 0, 0]])
def test_a_gap_unseen_in_training_takes_the_larger_branch(labels):
    model = fit(np.array([[1.0], [2.0], [3.0]]), labels)
    assert model.predict(np.array([[np.nan]])) == model.predict([[None]]) == 0


@pytest.mark.parametrize(
    "values",
    [
        np.array([1, 1 + 1e-12, 1 + 2e-12]),
        np.array([0.1, np.nextafter(0.1, 1), 1]),
        np.array([-1.7e308, 1.6e308, 1.7e308]),
        np.array([0, 5e-324, 1]),
        np.array([0.1, np.nextafter(np.float32(0.1), np.float32(1)), 1], dtype=np.float32),
        np.array([2**53, 2**53 + 1, 2**53 + 2]),
        np.array([-(2**63), -(2**63) + 1, 0]),
        np.array([2**64 - 3, 2**64 - 2, 2**64 - 1], dtype=np.uint64),
        np.array([10**30, 10**30 + 1, 10**31], dtype=object),
        np.array([0.25, 0.5, 2**60], dtype=object),
        np.array([1_700_000_000 * 10**9 + n for n in range(3)], dtype="M8[ns]"),
    ],
)
def test_values_that_barely_differ_are_routed_alike_in_fit_and_predict(values, tmp_path):
    model = fit(values[:, None], [0, 1, 1])
    model.save(tmp_path / "tree.json")
    for tree in (model.tree_, Model.load(tmp_path / "tree.json").tree):
        assert tree.predict(values[:, None]).tolist() == [0, 1, 1]
        assert [tree.predict({"x": [value]})[0] for value in values] == [0, 1, 1]


def test_a_wide_integer_threshold_is_round_and_exact_for_new_values():
    model = fit({"id": [2**62 + 17, 2**62 + 170]}, [0, 1])
    threshold = model.tree_.nodes[0].threshold
    assert threshold == 4_611_686_018_427_388_000
    assert model.predict({"id": [threshold + 1, threshold, 3]}).tolist() == [1, 0, 0]


def test_dates_print_as_dates_and_predict_in_any_unit():
    days = pd.to_datetime(["2021-03-01 09:30", "2021-03-02 08:00"])
    model = fit({"opened": days}, [0, 1])
    assert model.tree_.branches(0) == ("opened <= 2021-03-02", "opened > 2021-03-02")
    assert model.predict({"opened": [datetime.date(2021, 3, 2)]}) == 0
    assert model.predict({"opened": np.array(["2021-03-02T00:00:01"], dtype="M8[ms]")}) == 1


def test_explain_merges_conditions_by_column_and_says_when_a_value_is_missing():
    model = fit({"age": [20, 20, 40, 40, 60, 60, None]}, [0, 0, 1, 1, 0, 0, 1], depth=2)
    assert model.explain({"age": [45, None, 70]})[:2] == [("30 < age <= 50",), ("age is missing",)]
    model = fit({"job": list("abcde")}, [1, 1, 0, 0, 0], depth=2)
    assert model.explain({"job": list("bz")}) == [("job = b",), ("job not in {a, b}",)]


def test_every_reason_holds_for_its_row():
    X, y, _ = loans()
    model = fit(X, y, depth=3)
    for row, reasons in zip(pd.DataFrame(X).to_dict("records"), model.explain(X), strict=True):
        assert reasons
        for reason in reasons:
            if reason.endswith("missing") and " is " in reason:
                assert pd.isna(row[reason.split()[0]]) == ("not" not in reason)
            else:
                words = {job: job for job in ("clerk", "cook", "nurse")} | {"missing": None}
                values = {name: None if pd.isna(value) else value for name, value in row.items()}
                assert eval(reason.replace(" = ", " == "), words | values), reason


def test_predict_proba_is_the_leafs_training_frequencies_even_against_the_decision():
    X, y, _ = loans()
    model = FairTreeClassifier(2, selection_rate=(0.95, 1), pos_label=1).fit(X, y)
    leaves, probabilities = model.apply(X), model.tree_.predict_proba(X)
    assert probabilities[:, 1] == pytest.approx([y[leaves == leaf].mean() for leaf in leaves])
    assert (probabilities.argmax(axis=1) != model.predict(X)).any()


def test_a_matrix_of_any_layout_predicts_as_its_columns_do():
    X = np.random.default_rng(0).integers(0, 9, (60, 3)).astype(float)
    model = fit(X, X[:, 0] + X[:, 2] > 8, depth=2)
    expected = model.predict(pd.DataFrame(X))
    wide = np.repeat(X, 2, axis=1)[:, ::2]
    for matrix in (X, X.astype("f4"), X.astype(">f8"), X.astype(int), np.asfortranarray(X), wide):
        np.testing.assert_array_equal(model.predict(matrix), expected)
    np.testing.assert_array_equal(model.predict(X[::-1]), expected[::-1])
    np.testing.assert_array_equal(model.predict(np.tile(X, (2000, 1))), np.tile(expected, 2000))
    assert len(model.predict(X[:0])) == 0
    with pytest.raises(ValueError, match="'x1' holds an infinite value"):
        model.predict(np.array([[0, np.inf, 0]]))


def test_the_tree_exports_and_draws_itself():
    tree = fit({"age": [20, 40]}, [0, 1]).tree_
    assert "CASE" in tree.export("sql")
    assert "<svg" in tree._repr_svg_()
