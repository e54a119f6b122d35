import pandas as pd
import pytest
import sklearn
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from paritree import FairHoeffdingTreeClassifier, FairWindowEnsemble
from streams import applications

Tree = FairHoeffdingTreeClassifier
DATA = applications(1000)


@pytest.mark.slow
@parametrize_with_checks(
    [Tree(), FairWindowEnsemble(window=10)],
    expected_failed_checks=lambda _: {"check_supervised_y_2d": "takes a column without a warning"},
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_groups_are_routed_through_a_pipeline():
    X, groups = pd.DataFrame(DATA.X), {"sensitive_features": DATA.group}
    model = Tree(max_disparity=0.05, control="group")
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(FunctionTransformer(), sklearn.clone(model))
        routed = pipeline.fit(X, DATA.y, **groups).predict(X, **groups)
    assert (routed == model.fit(X, DATA.y, **groups).predict(X, **groups)).all()


def test_score_takes_the_groups():
    groups = {"sensitive_features": DATA.group}
    model = Tree(max_disparity=0.05, control="group").fit(DATA.X, DATA.y, **groups)
    assert (
        model.score(DATA.X, DATA.y, **groups) == (model.predict(DATA.X, **groups) == DATA.y).mean()
    )


def test_labels_whose_index_is_in_another_order_are_refused():
    with pytest.raises(ValueError, match="order"):
        Tree().fit(pd.DataFrame(DATA.X), pd.Series(DATA.y)[::-1])


def test_before_learning():
    model = Tree()
    assert (model.predict_one({"x": 1}), model.predict_proba_one({"x": 1})) == (None, {})
    with pytest.raises(NotFittedError):
        model.predict(DATA.X)
    model.partial_fit({"x": []}, [], classes=["no", "yes"])
    assert model.predict({"x": [1]}).tolist() == ["no"]


@pytest.mark.parametrize(
    ("make", "name", "value"),
    [
        (Tree, "criterion", "gini"),
        (Tree, "leaf", "bayes"),
        (Tree, "control", None),
        (Tree, "max_disparity", 5),
        (Tree, "max_disparity", float("nan")),
        (Tree, "pos_label", [1]),
        (Tree, "pos_label", "yes"),
        (Tree, "selection_rate", 0.2),
        (Tree, "selection_rate", (0.3, 0.2)),
        (Tree, "drift", "no"),
        (Tree, "horizon", 1),
        (Tree, "memory_limit", 0),
        (Tree, "grace_period", 0.5),
        (Tree, "delta", 0),
        (Tree, "categorical_features", ["jobs"]),
        (FairWindowEnsemble, "window", None),
        (FairWindowEnsemble, "n_trees", 0),
        (FairWindowEnsemble, "memory_limit", 0.05),
    ],
)
def test_a_bad_parameter_is_named(make, name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        make(**{name: value}).fit(DATA.X, DATA.y, sensitive_features=DATA.group)


@pytest.mark.parametrize("chosen", [["code"], "code", [0], [True]])
def test_numbers_can_be_categories(chosen):
    model = Tree(categorical_features=chosen).fit({"code": [1, 2, 3] * 100}, [0, 1, 0] * 100)
    assert "code = 2: 100.0%" in str(model.tree_)


def test_a_parameter_cannot_change_midstream():
    model = Tree().fit(DATA.X, DATA.y).set_params(leaf="logistic")
    with pytest.raises(ValueError, match="leaf has changed"):
        model.partial_fit(DATA.X, DATA.y)
    assert model.fit(DATA.X, DATA.y).tree_.n_rows == len(DATA)
