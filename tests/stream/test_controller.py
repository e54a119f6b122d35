from functools import partial

import numpy as np
import pandas as pd
import pytest

from paritree import FairHoeffdingTreeClassifier, load_adult, prequential
from streams import applications

Tree = FairHoeffdingTreeClassifier


def running_gap(selected, group):
    """The disparity after each row, and the size of the smaller group by then."""
    sizes = np.cumsum([group, ~group], axis=1)
    rates = np.cumsum([selected & group, selected & ~group], axis=1) / np.maximum(sizes, 1)
    return np.abs(rates[0] - rates[1]), sizes.min(axis=0)


@pytest.mark.parametrize("bound", [0, 0.01, 0.2])
@pytest.mark.parametrize("order", ["mixed", "rare group", "by group", "in bursts"])
@pytest.mark.parametrize("leaf", ["majority", "logistic"])
def test_by_group_the_bound_holds_after_every_row(bound, order, leaf):
    rng, rows = np.random.default_rng(0), np.arange(6000)
    group = {
        "mixed": rng.random(6000) < 0.5,
        "rare group": rng.random(6000) < 0.02,
        "by group": rows > 4000,
        "in bursts": rows // 500 % 2 == 0,
    }[order]
    # The label is all but the group, and the tree can see it.
    y = group ^ (rng.random(6000) < 0.05)
    model = Tree(leaf=leaf, max_disparity=bound, control="group")
    run = prequential(model, {"x": rng.normal(group, 0.2)}, y, sensitive_features=group)
    gap, smaller = running_gap(run.predictions, group)
    both = smaller > 0
    assert (gap[both] <= np.maximum(bound, 0.5 / smaller[both] + 1e-12)).all()


@pytest.mark.parametrize("leaf", ["majority", "adaptive_bayes", "logistic"])
@pytest.mark.parametrize("seed", range(3))
def test_by_leaf_the_bound_is_reached_and_kept(leaf, seed):
    data = applications(20_000, seed)
    free, bounded = (
        prequential(Tree("info_gain", leaf, bound), data.X, data.y, sensitive_features=data.group)
        for bound in (None, 0.03)
    )
    gap, _ = running_gap(bounded.predictions == 1, data.group == "male")
    assert gap[5000:].max() <= 0.03 < 0.2 < free.disparity
    assert bounded.accuracy > max(data.y.mean(), 1 - data.y.mean()) + 0.01


def test_by_leaf_no_decision_reads_the_group():
    data = applications(3000)
    model = Tree(max_disparity=0.02).fit(data.X, data.y, sensitive_features=data.group)
    decided = model.predict(data.X)
    assert (decided != model.predict_proba(data.X).argmax(axis=1)).any()
    assert (decided == model.predict(data.X, sensitive_features=data.group[::-1])).all()


def test_by_group_a_decision_needs_the_group():
    data = applications(100)
    model = Tree(max_disparity=0.02, control="group")
    with pytest.raises(ValueError, match="sensitive_features"):
        model.fit(data.X, data.y)
    model.fit(data.X, data.y, sensitive_features=data.group)
    with pytest.raises(ValueError, match="control='group'"):
        model.predict(data.X)
    with pytest.raises(ValueError, match="control='group'"):
        model.predict_one({"income": 50})
    assert model.predict_one({"income": 50}, sensitive="other") in (0, 1)


@pytest.mark.parametrize("control", ["leaf", "group"])
def test_a_bound_that_is_far_off_changes_no_decision(control):
    data = applications(5000)
    free, bounded = (
        prequential(model, data.X, data.y, sensitive_features=data.group).predictions[100:]
        for model in (Tree(), Tree(max_disparity=0.8, control=control))
    )
    assert (free == bounded).all()


@pytest.mark.parametrize("control", ["leaf", "group"])
def test_the_drift_option_recovers_from_a_flip_and_the_plain_tree_does_not(control):
    data = applications(100_000, flip=True)

    def course(**settings):
        model = Tree("info_gain", max_disparity=0.05, control=control, **settings)
        run = prequential(model, data.X, data.y, sensitive_features=data.group, window=5000)
        return run.windows[9], run.windows[11:]

    before, after = course(drift=True)
    assert min(window.accuracy for window in after) > before.accuracy - 0.03
    assert max(window.disparity for window in after) < 0.07
    before, after = course()
    assert min(window.accuracy for window in after) < before.accuracy - 0.15
    assert max(window.disparity for window in after) > 0.1


def test_the_drift_option_leaves_a_steady_stream_alone():
    data = applications(100_000)
    plain, watched = (prequential(Tree(drift=drift), data.X, data.y) for drift in (False, True))
    assert watched.accuracy > plain.accuracy - 0.002


def check_five_shuffles(X, y, sex, bound, control, accuracy):
    X, y, sex = pd.DataFrame(X), pd.Series(y, dtype="category"), pd.Series(sex, dtype="category")
    X = X.astype({name: "category" for name in X if X[name].dtype.kind not in "if"})
    runs = []
    for seed in range(5):
        order = np.random.default_rng(seed).permutation(len(y))
        model = Tree("info_gain", "logistic", bound, control)
        runs.append(prequential(model, X.iloc[order], y[order], sensitive_features=sex[order]))
    assert max(run.disparity for run in runs) <= bound
    assert np.mean([run.accuracy for run in runs]) >= accuracy


@pytest.mark.slow
@pytest.mark.parametrize(
    ("bound", "control", "accuracy"),
    [(0.11, "leaf", 0.830), (0.02, "leaf", 0.810), (0.02, "group", 0.828)],
)
def test_adult_ends_within_its_bound_at_little_cost(bound, control, accuracy):
    X, y, sex = load_adult()
    X.pop("fnlwgt", None)
    check_five_shuffles(X, y, sex, bound, control, accuracy)


@pytest.mark.slow
def test_census_ends_within_its_bound_at_little_cost(shared_data):
    X = pd.read_csv(shared_data / "census.csv.gz", keep_default_na=False)
    del X["instance weight"]
    check_five_shuffles(X, X.pop("income"), X.pop("sex"), 0.02, "group", 0.944)


@pytest.mark.slow
def test_by_leaf_adults_five_races_end_within_the_bound():
    X, y, _ = load_adult()
    X.pop("fnlwgt", None)
    check_five_shuffles(X, y, X.pop("race"), 0.05, "leaf", 0.80)


@pytest.mark.parametrize("favourable", [0, 1])
def test_by_leaf_the_bound_comes_first_where_the_features_hardly_tell_the_groups(favourable):
    rng = np.random.default_rng(0)
    group = rng.choice(3, 30_000, p=[0.8, 0.17, 0.03])
    X = rng.normal(size=(30_000, 2)) - 0.2 * group[:, None]
    y = (X.sum(axis=1) + 0.3 * rng.logistic(size=30_000) > 1).astype(int)
    make = partial(Tree, "info_gain", "logistic", pos_label=favourable)
    free, bounded = (
        prequential(make(max_disparity=bound), X, y, sensitive_features=group)
        for bound in (None, 0.05)
    )
    assert bounded.disparity <= 0.05 < 0.1 < free.disparity
    assert bounded.accuracy > 1 - y.mean() + 0.02


def test_by_leaf_one_stray_row_does_not_cost_the_others_their_accuracy():
    data = applications(10_000)
    group = data.group.astype(object)
    group[1000 + data.X["income"][1000:2000].argmax()] = "stray"
    plain, with_stray = (
        prequential(Tree("info_gain", "logistic", 0.2), data.X, data.y, sensitive_features=each)
        for each in (data.group, group)
    )
    assert with_stray.selection_rates["stray"] == 1
    assert with_stray.accuracy > plain.accuracy - 0.02
