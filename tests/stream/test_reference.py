import pytest

from oracles.hoeffding import ReferenceTree
from paritree import FairHoeffdingTreeClassifier, prequential
from streams import applications

EAGER = {"grace_period": 50, "delta": 0.01, "tie_threshold": 0.1}


def check_against_reference(data, **settings):
    reference = ReferenceTree(**settings)
    expected = [reference.step(row, y, int(group == "male")) for row, y, group in data.rows()]
    model = FairHoeffdingTreeClassifier(**settings)
    run = prequential(model, data.X, data.y, sensitive_features=data.group)
    assert run.predictions.tolist() == expected
    assert run.nodes == reference.root.size() > 1
    assert model.tree_.n_replacements == reference.replacements
    return model


@pytest.mark.parametrize("criterion", ["fig", "info_gain", "kamiran"])
@pytest.mark.parametrize("leaf", ["majority", "adaptive_bayes", "logistic"])
def test_the_kernel_decides_as_the_reference(criterion, leaf):
    check_against_reference(
        applications(1200, 1, messy=True), criterion=criterion, leaf=leaf, **EAGER
    )


def test_with_the_default_settings():
    check_against_reference(applications(3400, 2))


@pytest.mark.parametrize("control", ["leaf", "group"])
@pytest.mark.parametrize("leaf", ["majority", "logistic"])
def test_under_a_bound(control, leaf):
    data = applications(1500, 3, messy=True)
    check_against_reference(data, leaf=leaf, max_disparity=0.05, control=control, **EAGER)


def test_with_drift():
    settings = {"criterion": "info_gain", "max_disparity": 0.05, "drift": True, "horizon": 500}
    model = check_against_reference(applications(3000, 4, flip=True), **settings, **EAGER)
    assert model.tree_.n_replacements > 0
