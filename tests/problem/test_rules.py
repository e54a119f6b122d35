import numpy as np
import pandas as pd
import polars as pl
import pytest
from fairlearn import metrics
from sklearn.utils.class_weight import compute_sample_weight

from oracles.loans import loans
from paritree import (
    ConstantDecisionWarning,
    FairTreeClassifier,
    InfeasibleError,
    TinyGroupWarning,
    limits,
)

X, y, sex = loans()
region = np.random.default_rng(1).choice(["north", "south", "west"], len(y))


def fit(sensitive=sex, labels=y, weights=None, max_depth=2, **params):
    model = FairTreeClassifier(max_depth, **params)
    return model.fit(X, labels, weights, sensitive_features=sensitive)


@pytest.mark.slow
@pytest.mark.parametrize("weights", [None, np.arange(len(y)) % 5 / 4 + 0.25])
@pytest.mark.parametrize("sensitive", [sex, pd.DataFrame({"sex": sex, "region": region})])
@pytest.mark.parametrize(
    ("fairness", "difference", "ratio"),
    [
        ("demographic_parity", "demographic_parity_difference", "demographic_parity_ratio"),
        ("equal_opportunity", "equal_opportunity_difference", "equal_opportunity_ratio"),
        ("predictive_equality", "false_positive_rate_difference", "false_positive_rate_ratio"),
        ("equalized_odds", "equalized_odds_difference", "equalized_odds_ratio"),
    ],
)
def test_disparity_and_ratio_agree_with_fairlearn(fairness, difference, ratio, sensitive, weights):
    model = fit(sensitive, weights=weights, fairness=fairness, pos_label=1)
    arguments = {"sensitive_features": sensitive, "sample_weight": weights}
    for ours, theirs in ((model.result_.disparity, difference), (model.result_.ratio, ratio)):
        assert ours == pytest.approx(getattr(metrics, theirs)(y, model.predict(X), **arguments))


def test_each_groups_rates_agree_with_fairlearn():
    model = fit(max_disparity=0.1)
    names = ["selection_rate", "true_positive_rate", "false_positive_rate"]
    theirs = metrics.MetricFrame(
        metrics={"rows": metrics.count, **{name: getattr(metrics, name) for name in names}},
        y_true=y,
        y_pred=model.predict(X),
        sensitive_features=sex,
    ).by_group
    ours = pd.DataFrame(model.result_.groups).set_index("name")
    assert ours.index.tolist() == theirs.index.tolist()
    np.testing.assert_allclose(ours[theirs.columns], theirs)


@pytest.mark.filterwarnings("ignore::paritree.TinyGroupWarning")
@pytest.mark.parametrize("container", [dict, pd.DataFrame, pl.DataFrame])
def test_several_sensitive_columns_mean_their_intersections(container):
    crossed = fit(container({"sex": sex, "region": region}), max_depth=1, max_disparity=0.2)
    joined = [f"{a} & {b}" for a, b in zip(sex, region, strict=True)]
    assert crossed.tree_ == fit(joined, max_depth=1, max_disparity=0.2).tree_
    assert len(crossed.result_.groups) == 6


@pytest.mark.slow
@pytest.mark.parametrize("groups", [(0, 1), (2, 1), (False, True), (1.0, 0.0), ("w", "m")])
@pytest.mark.parametrize("labels", [(0, 1), (-1, 1), (1, 2), (False, True), ("no", "yes")])
def test_the_coding_of_groups_and_labels_does_not_change_the_tree(groups, labels):
    expected = fit(max_disparity=0.05)
    recoded = fit(np.where(sex == "female", *groups), np.array(labels)[y], max_disparity=0.05)
    assert recoded.tree_.nodes == expected.tree_.nodes
    assert recoded.predict(X).tolist() == [labels[label] for label in expected.predict(X)]


def test_pos_label_chooses_whose_rate_is_compared():
    model = fit(pos_label=0, min_ratio=0.9)
    rates = [np.mean(model.predict(X)[sex == group] == 0) for group in ("female", "male")]
    assert model.result_.ratio == pytest.approx(min(rates) / max(rates))
    assert model.result_.ratio >= 0.9


def test_a_list_of_favourable_classes_is_selected_together():
    grade = np.array(["refuse", "approve", "fast track"])[y * (1 + (X["age"] > 50))]
    model = fit(labels=grade, pos_label=["approve", "fast track"], selection_rate=(0.6, 0.7))
    assert 0.6 <= np.mean(model.predict(X) != "refuse") == model.result_.selection_rate <= 0.7


@pytest.mark.parametrize("costs", ["balanced", {1: 3}, {0: 0.7, 1: 0.1, "absent": 2}])
def test_class_weight_changes_the_objective_and_not_the_errors_or_rates(costs):
    model = fit(class_weight=costs, max_disparity=0.1)
    predictions = model.predict(X)
    wrong = predictions != y
    assert model.result_.objective == pytest.approx(compute_sample_weight(costs, y) @ wrong, 1e-5)
    assert model.result_.errors == wrong.sum()
    assert model.result_.selection_rate == predictions.mean()


def test_a_bound_is_inclusive_and_exact():
    # The perfect tree selects 2/3 of one group and none of the other.
    table, labels, groups = [[1], [1], [0], [0]] * 30, [1, 1, 0, 0] * 30, list("aaab") * 30
    at_bound = FairTreeClassifier(1, max_disparity=2 / 3)
    assert at_bound.fit(table, labels, sensitive_features=groups).result_.errors == 0
    with pytest.warns(ConstantDecisionWarning):
        below = at_bound.set_params(max_disparity=0.66666).fit(
            table, labels, sensitive_features=groups
        )
    assert below.result_.errors == 60


def test_selecting_nobody_does_not_meet_min_ratio():
    with pytest.warns(ConstantDecisionWarning, match=r"same decision \(1\)"):
        model = FairTreeClassifier(1, min_ratio=0.8, pos_label=1).fit(
            np.zeros((80, 1)), [1, 0, 0, 0, 0] * 16, sensitive_features=["a", "b"] * 40
        )
    assert model.result_.ratio == 1


def test_an_undefined_rate_is_none_and_a_bound_on_it_is_refused_by_group():
    groups = np.where((y == 0) & (region == "west"), "all refused", sex)
    result = fit(groups, fairness="equal_opportunity", pos_label=1).result_
    assert (result.disparity, result.ratio, result.groups[0].true_positive_rate) == (None,) * 3
    with pytest.raises(ValueError, match="'all refused' has no training rows with a label of 1"):
        fit(groups, fairness="equalized_odds", max_disparity=0.1)


def test_a_tiny_group_is_named_in_a_warning_at_the_callers_line():
    groups = np.where(np.arange(len(y)) < 7, "other", sex)
    with pytest.warns(TinyGroupWarning, match="'other' is tiny.* 7 rows") as caught:
        fit(groups, max_disparity=0.3)
    assert [warning.filename for warning in caught] == [__file__]


def test_infeasibility_names_only_the_constraints_involved():
    with pytest.raises(InfeasibleError, match=r"max_disparity=0.1 .* and selection_rate") as caught:
        FairTreeClassifier(
            2, max_disparity=0.1, selection_rate=(0.4, 0.6), min_samples_leaf=2, pos_label=1
        ).fit({"male": sex == "male"}, y, sensitive_features=sex)
    assert caught.value.constraints == ("max_disparity", "selection_rate")


def test_rows_of_weight_zero_are_dropped_before_anything_is_checked():
    padded = {name: np.append(column, column[:1]) for name, column in X.items()}
    padded["income"][-1], padded["job"][-1] = np.inf, "pilot"
    model = FairTreeClassifier(2, max_disparity=0.05).fit(
        padded, [*y, None], [1] * len(y) + [0], sensitive_features=[*sex, "third"]
    )
    assert model.tree_ == fit(max_disparity=0.05).tree_


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"sensitive": None, "max_disparity": 0.1}, ValueError, "no sensitive_features"),
        (
            {"sensitive": pd.Series(["Male"] * len(y), name="sex"), "min_ratio": 0.8},
            ValueError,
            r"Column 'sex' has one value \('Male'\).*without min_ratio",
        ),
        (
            {"sensitive": {"sex": [None, *sex[1:]]}, "max_disparity": 0.1},
            ValueError,
            "'sex' has a missing value.*row 0",
        ),
        ({"sensitive": sex[1:]}, ValueError, "sensitive_features has 399"),
        ({"sensitive": "sex"}, TypeError, "not its name"),
        ({"sensitive": np.arange(len(y))}, ValueError, f"the limit is {limits.MAX_GROUPS}"),
        ({"labels": np.ones(len(y))}, ValueError, "only one class"),
        ({"max_disparity": 5}, ValueError, "between 0 and 1.*use 0.05"),
        ({"max_disparity": -0.1}, ValueError, "between 0 and 1"),
        ({"max_disparity": np.nan}, ValueError, "between 0 and 1"),
        ({"max_disparity": "0.1"}, TypeError, "must be a number"),
        ({"min_ratio": 1.25}, ValueError, "min_ratio must be between"),
        ({"fairness": "equalised_odds"}, ValueError, "Did you mean 'equalized_odds'"),
        ({"selection_rate": 0.3}, TypeError, "a pair"),
        ({"selection_rate": (0.5, 0.2)}, ValueError, "low end first"),
        ({"pos_label": "yes"}, ValueError, "not one of the labels. Choose from 0, 1"),
        ({"pos_label": [0, 1]}, ValueError, "but not all"),
        ({"class_weight": {2: 1}}, ValueError, "class_weight names 2"),
        ({"class_weight": {1: -1}}, ValueError, "from 0 up"),
        ({"class_weight": {0: 0, 1: 0}}, ValueError, "Every class_weight is 0"),
        ({"class_weight": [1, 2]}, TypeError, "Use a dict"),
        ({"min_samples_leaf": 1.5}, TypeError, "whole number"),
        ({"leaf_penalty": -1}, ValueError, "from 0 up"),
        ({"max_depth": None}, ValueError, "max_depth must be a whole number"),
        ({"max_depth": limits.MAX_DEPTH + 1}, ValueError, f"from 0 to {limits.MAX_DEPTH}"),
        ({"solver": "cplex"}, ValueError, "Choose from 'search', 'highs'"),
        ({"time_limit": 0}, ValueError, "above 0 seconds"),
        ({"memory_limit": -1}, ValueError, "above 0 megabytes"),
        ({"work_limit": 0}, ValueError, "above 0 units of work"),
        ({"split_on_sensitive": "no"}, TypeError, "True or False"),
        ({"n_jobs": 0}, ValueError, "n_jobs cannot be 0"),
        ({"confidence": 95, "max_disparity": 0.1}, ValueError, "such as 0.95"),
        ({"confidence": 0.95}, ValueError, "there is no bound"),
        ({"executor": "tcp"}, TypeError, "get_executor"),
    ],
)
def test_bad_input_names_its_cause(arguments, error, message):
    with pytest.raises(error, match=message):
        fit(**arguments)
