import inspect
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.ensemble import BaggingClassifier
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_classifiers_train, check_estimator

from oracles.loans import loans
from paritree import FairTreeClassifier
from paritree.fitting.settings import PARAMETERS, Settings

columns, y, sex = loans()
X = pd.DataFrame(columns)


@pytest.mark.filterwarnings("ignore::paritree.ConstantDecisionWarning")
def test_check_estimator_passes():
    results = check_estimator(FairTreeClassifier(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 50


class HeldToAccuracy(FairTreeClassifier):
    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = False
        return tags


def test_without_a_bound_it_meets_the_accuracy_that_its_poor_score_tag_waives():
    check_classifiers_train("FairTreeClassifier", HeldToAccuracy())


def test_the_estimator_and_the_plain_fit_have_the_same_parameters_and_defaults():
    parameters = inspect.signature(FairTreeClassifier).parameters
    defaults = {name: parameter.default for name, parameter in parameters.items()}
    assert defaults == {name: getattr(Settings(), name) for name in PARAMETERS}


def pipeline():
    return make_pipeline(FunctionTransformer(), FairTreeClassifier(2, max_disparity=0.05))


def test_routing_carries_the_groups_through_a_pipeline_in_a_grid_search():
    with sklearn.config_context(enable_metadata_routing=True):
        grid = {"fairtreeclassifier__max_depth": [1, 2]}
        search = GridSearchCV(pipeline(), grid, cv=2, error_score="raise")
        search.fit(X, y, sensitive_features=sex)
    assert search.best_estimator_[-1].result_.disparity <= 0.05


def test_routing_gives_each_fold_its_own_rows_of_the_groups():
    with sklearn.config_context(enable_metadata_routing=True):
        params = {"sensitive_features": sex}
        folds = cross_validate(
            pipeline(), X, y, cv=2, params=params, return_estimator=True, return_indices=True
        )
    for fitted, rows in zip(folds["estimator"], folds["indices"]["train"], strict=True):
        direct = pipeline()[-1].fit(X.iloc[rows], y[rows], sensitive_features=sex[rows])
        assert fitted[-1].tree_ == direct.tree_


def test_an_explicit_fit_request_is_honoured():
    with sklearn.config_context(enable_metadata_routing=True):
        model = FairTreeClassifier(2, min_ratio=0.8, pos_label=1)
        model.set_fit_request(sensitive_features="sex")
        fitted = clone(make_pipeline(model)).fit(X, y, sex=sex)
    assert fitted[-1].result_.ratio >= 0.8


def test_a_bare_grid_search_passes_the_groups_without_routing():
    search = GridSearchCV(
        FairTreeClassifier(2), {"max_disparity": [0.02, 0.1]}, error_score="raise"
    )
    assert search.fit(X, y, sensitive_features=sex).best_estimator_.result_.disparity <= 0.1


def test_clones_share_the_executor_and_pickles_drop_it():
    with ThreadPoolExecutor(1) as executor:
        model = FairTreeClassifier(2).fit(X, y).set_params(executor=executor)
        twin, unpickled = clone(model), pickle.loads(pickle.dumps(model))
    assert twin.executor is model.executor is executor
    assert not hasattr(twin, "tree_")
    assert unpickled.executor is None
    assert (unpickled.tree_, unpickled.result_) == (model.tree_, model.result_)
    np.testing.assert_array_equal(unpickled.predict(X), model.predict(X))


def test_a_refit_on_an_array_forgets_the_old_names_and_a_refused_one_changes_nothing():
    model = FairTreeClassifier(1).fit(X, y)
    with pytest.raises(ValueError, match="lengths differ"):
        model.fit(X[["age"]], y[1:])
    assert model.feature_names_in_.tolist() == list(X)
    assert not hasattr(model.fit(X.to_numpy(), y), "feature_names_in_")


@pytest.mark.filterwarnings("ignore::paritree.ConstantDecisionWarning")
def test_bagging_works_when_a_bootstrap_misses_a_class():
    X, y = np.arange(30.0)[:, None], ["yes"] + ["no"] * 29
    bag = BaggingClassifier(FairTreeClassifier(max_depth=1, n_jobs=1), random_state=0).fit(X, y)
    assert bag.predict(X).tolist()[1:] == y[1:]
