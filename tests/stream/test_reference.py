import pytest

from oracles.hoeffding import ReferenceTree
from paritree import FairHoeffdingTreeClassifier, prequential
from streams import applications

GROUPS = ["female", "male", "other"]
EAGER = {"grace_period": 50, "delta": 0.01, "tie_threshold": 0.1}


def check_against_reference(data, **settings):
    reference = ReferenceTree(**settings)
    expected = [reference.step(row, y, GROUPS.index(group)) for row, y, group in data.rows()]
    model = FairHoeffdingTreeClassifier(**settings)
    run = prequential(model, data.X, data.y, sensitive_features=data.group)
    assert run.predictions.tolist() == expected
    assert run.nodes == reference.root.size() > 1
    assert model.tree_.n_replacements == reference.replacements
    return model


@pytest.mark.slow
@pytest.mark.parametrize("criterion", ["fig", "info_gain", "kamiran"])
@pytest.mark.parametrize("leaf", ["majority", "adaptive_bayes", "logistic"])
def test_the_kernel_decides_as_the_reference(criterion, leaf):
    check_against_reference(
        applications(1200, 1, messy=True), criterion=criterion, leaf=leaf, **EAGER
    )


@pytest.mark.slow
def test_with_the_default_settings():
    check_against_reference(applications(3400, 2))


@pytest.mark.slow
@pytest.mark.parametrize("criterion", ["fig", "kamiran"])
def test_with_a_third_group_that_comes_late(criterion):
    data = applications(1200, 3, messy=True)
    data.group[500:][data.X["debt"][500:] > 12] = "other"
    check_against_reference(data, criterion=criterion, **EAGER)


@pytest.mark.slow
def test_with_drift():
    settings = {"criterion": "info_gain", "drift": True}
    model = check_against_reference(applications(3000, 4, flip=True), **settings, **EAGER)
    assert model.tree_.n_replacements > 0
