import pickle
import sys

import pytest

import paritree
from streams import applications

pytest.importorskip("river")

from river import compose, evaluate, metrics, preprocessing

from paritree.river import FairHoeffdingTreeClassifier

DATA = applications(3000)
SETTINGS = {"leaf": "logistic", "max_disparity": 0.05, "control": "group"}
KEYED = [({**row, "sex": group}, label) for row, label, group in DATA.rows()]
APART = [(row, label, {"sensitive": group}) for row, label, group in DATA.rows()]


def accuracy(rows, model):
    return evaluate.progressive_val_score(rows, model, metrics.Accuracy()).get()


@pytest.mark.parametrize(("rows", "key"), [(KEYED, "sex"), (APART, None)])
def test_progressive_validation_agrees_with_prequential(rows, key):
    ours = paritree.FairHoeffdingTreeClassifier(**SETTINGS)
    run = paritree.prequential(ours, DATA.X, DATA.y, sensitive_features=DATA.group)
    model = FairHoeffdingTreeClassifier(**SETTINGS, sensitive=key)
    # River does not score the first row, which has no prediction.
    assert accuracy(rows, model) == pytest.approx((run.predictions == DATA.y)[1:].mean())
    assert str(model.tree_) == str(ours.tree_)
    assert "sex" in KEYED[0][0]


@pytest.mark.parametrize(("rows", "key", "rest"), [(KEYED, "sex", ["sex"]), (APART, None, [])])
def test_it_ends_a_pipeline(rows, key, rest):
    pytest.importorskip("river", minversion="0.24" if key is None else "0")
    numbers = compose.Select("income", "debt") | preprocessing.StandardScaler()
    model = FairHoeffdingTreeClassifier(**SETTINGS, sensitive=key)
    pipeline = (numbers + compose.Select("job", *rest)) | model
    assert accuracy(rows, pipeline) > 0.75
    assert pipeline.clone().predict_one(rows[0][0], sensitive="male") is None


def test_probabilities_feed_rivers_metrics_and_survive_pickling():
    model = FairHoeffdingTreeClassifier(sensitive="sex")
    assert model.predict_proba_one(KEYED[0][0]) == {}
    assert evaluate.progressive_val_score(KEYED, model, metrics.ROCAUC()).get() > 0.85
    copy = pickle.loads(pickle.dumps(model))
    assert copy.predict_proba_one(KEYED[0][0]) == model.predict_proba_one(KEYED[0][0])


@pytest.mark.parametrize("allowed", [False, True])
@pytest.mark.parametrize("key", ["sex", None])
def test_the_group_is_a_feature_only_if_that_is_allowed(key, allowed):
    model = FairHoeffdingTreeClassifier("info_gain", sensitive=key, split_on_sensitive=allowed)
    for row, _ in KEYED[:500]:
        model.learn_one(row, row["sex"] == "male", None if key else row["sex"])
    assert ("sex" in model.tree_.split_columns) == allowed


def test_it_can_be_made_under_a_debugger():
    def trace(frame, *_):
        assert frame.f_locals is not None  # which up to Python 3.12 refills the dict of locals()
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        made = [FairHoeffdingTreeClassifier(leaf="majority"), paritree.FairWindowEnsemble(9)]
    finally:
        sys.settrace(before)
    assert (made[0]._get_params()["leaf"], made[1].window) == ("majority", 9)


def test_a_misspelt_key_is_refused():
    with pytest.raises(ValueError, match="Did you mean 'sex'"):
        FairHoeffdingTreeClassifier(sensitive="Sex").learn_one(*KEYED[0])


def test_it_has_the_estimators_parameters():
    ours = paritree.FairHoeffdingTreeClassifier().get_params()
    assert FairHoeffdingTreeClassifier()._get_params() == {**ours, "sensitive": None}


def test_late_labels_and_intersections_agree_with_prequential():
    rows = [({**row, "old": at % 3 == 0}, label) for at, (row, label) in enumerate(KEYED)]
    people = {"sex": DATA.group, "old": [row["old"] for row, _ in rows]}
    ours = paritree.FairHoeffdingTreeClassifier(**SETTINGS, pos_label=1, selection_rate=(0.1, 0.3))
    run = paritree.prequential(ours, DATA.X, DATA.y, sensitive_features=people, delay=100)
    model = FairHoeffdingTreeClassifier(**ours.get_params(), sensitive=["sex", "old"])
    for at, (row, _) in enumerate(rows):
        assert model.decide_one(row) == run.predictions[at]
        if at >= 100:
            model.observe_one(*rows[at - 100])


def test_an_evaluator_that_goes_by_overruled_probabilities_is_warned():
    model = FairHoeffdingTreeClassifier(**SETTINGS, sensitive="sex")
    with pytest.warns(UserWarning, match="predict_one"):
        evaluate.progressive_val_score(KEYED[:300], model, metrics.Accuracy() + metrics.ROCAUC())
