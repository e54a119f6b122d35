import itertools
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from paritree import FairTreeClassifier, SelectedTotal
from paritree.fitting.settings import Settings
from paritree.problem.cases import Cases
from paritree.validation.alternative import find_alternative
from paritree.validation.folds import assign_folds, cross_validate

pytestmark = pytest.mark.filterwarnings("ignore::paritree.ParitreeWarning")


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    sex = rng.random(240) < 0.3
    X = (rng.normal(size=(240, 3)) + sex[:, None]).round(1)
    return X, X.sum(axis=1) + 2 * rng.normal(size=240) > 1, sex, rng.integers(1, 4, 240)


def test_each_folds_figures_are_those_of_a_fit_that_never_saw_it(rows):
    X, y, sex, weights = rows
    params = {"max_depth": 1, "max_disparity": 0.2, "class_weight": {True: 2}, "score_depth": 3}
    settings = Settings(**params)
    task = settings.read_task(Cases(X, y, weights, sex))
    folds = assign_folds(task, 3, 0)
    assert all(np.ptp(np.bincount(folds[2 * sex + y == cell])) <= 1 for cell in range(4))
    found = cross_validate(task, settings, folds)
    decisions = []
    for fold in range(3):
        seen, new = folds != fold, folds == fold
        model = FairTreeClassifier(**params)
        model.fit(X[seen], y[seen], weights[seen], sensitive_features=sex[seen])
        decisions.append(decided := model.predict(X))
        rates = [np.average(decided, weights=weights * new * (sex == g)) for g in (0, 1)]
        scores = model.predict_proba(X[new])[:, 1]
        expected = {
            "objective": np.average((decided != y) * (1 + y), weights=weights * new),
            "accuracy": np.average(decided == y, weights=weights * new),
            "auc": roc_auc_score(y[new], scores, sample_weight=weights[new]),
            "disparity": np.ptp(rates),
        }
        ours = {name: found.figures["paritree"][name][fold] for name in expected}
        assert ours == pytest.approx(expected)
    alike = [np.average(a == b, weights=weights) for a, b in itertools.combinations(decisions, 2)]
    assert found.agreement == pytest.approx(np.mean(alike))
    assert all(0.6 < auc < 0.95 for auc in found.figures["boosting"]["auc"])


@pytest.mark.slow
def test_the_folds_and_a_challenge_run_on_the_executor(rows, only_workers):
    X, y, sex, _ = (column[:80] for column in rows)

    class Counting(ThreadPoolExecutor):
        tasks = 0

        def submit(self, *call, **named):
            self.tasks += 1
            return super().submit(*call, **named)

    alone = Settings(max_depth=2, max_disparity=0.2)
    task = alone.read_task(Cases(X, y, None, sex))
    folds, cases = assign_folds(task, 2, 0), Cases(X, y, None, sex, incumbent=X[:, 0] > 0.5)
    with Counting(1) as executor:
        shared = replace(alone, executor=executor)
        assert cross_validate(task, shared, folds) == cross_validate(task, alone, folds)
        for_folds = executor.tasks
        assert find_alternative(cases, shared).disparity == find_alternative(cases, alone).disparity
    assert 0 < for_folds < executor.tasks


def test_a_bound_on_a_total_shrinks_with_a_folds_rows(rows):
    X, y, _, _ = rows
    settings = Settings(
        max_depth=1, constraints=[SelectedTotal("one", at_least=200)], pos_label=True
    )
    task = settings.read_task(Cases(X, y, quantities={"one": np.ones(240)}))
    found = cross_validate(task, settings, assign_folds(task, 2, 0))
    assert found.statuses == ["optimal"] * 2
    assert all(0.7 < rate < 1 for rate in found.figures["paritree"]["selection_rate"])


def test_a_fold_with_no_tree_is_counted_and_the_peers_still_run():
    X, y = np.arange(12)[:, None] // 6, np.arange(12) // 6
    settings = Settings(max_depth=1, selection_rate=(0.2, 0.3), pos_label=1)
    task = settings.read_task(Cases(X, y))
    found = cross_validate(task, settings, assign_folds(task, 2, 0))
    assert (found.statuses, found.agreement) == (["infeasible"] * 2, None)
    assert found.figures["CART"]["accuracy"] == [1, 1]
    assert "In 2 of the folds the fit ended as infeasible" in str(found)
