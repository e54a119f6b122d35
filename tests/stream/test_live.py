"""Deciding and learning apart: late labels, one-sided labels, and many groups."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest

import paritree
from paritree import FairHoeffdingTreeClassifier, FairWindowEnsemble, prequential
from paritree.stream.scores import Counts
from streams import applications

Tree = partial(FairHoeffdingTreeClassifier, pos_label=1, grace_period=50, tie_threshold=0.15)
LEARNERS = {
    "faht": Tree,
    "by leaf": partial(Tree, "info_gain", "logistic", 0.05, selection_rate=(0.2, 0.3)),
    "by group": partial(Tree, "kamiran", "majority", 0.02, "group", drift=True, horizon=500),
    "ensemble": partial(FairWindowEnsemble, 300, 2, pos_label=1),
}
DATA = applications(1200, messy=True)
DATA.group[700:][DATA.X["debt"][700:] > 12] = "other"
ROWS = DATA.rows()
each_learner = pytest.mark.parametrize("make", LEARNERS.values(), ids=LEARNERS)


def run_of(model, **options):
    return prequential(model, DATA.X, DATA.y, sensitive_features=DATA.group, **options)


@pytest.mark.slow
@each_learner
@pytest.mark.parametrize("labels", ["all", "selected"])
@pytest.mark.parametrize("delay", [0, 1, 250, 5000])
def test_prequential_is_decide_and_later_observe(make, delay, labels):
    model, whole, decisions = make(), make(), []
    for step in range(len(ROWS) + delay):
        if step < len(ROWS):
            decisions.append(model.decide_one(ROWS[step][0], ROWS[step][2]))
        if step >= delay and (labels == "all" or decisions[step - delay]):
            model.observe_one(*ROWS[step - delay])
    run = run_of(whole, delay=delay, labels=labels)
    assert run.predictions.tolist() == decisions
    assert run.accuracy == np.mean(decisions == DATA.y)
    assert (model._stream.score(DATA.X) == whole._stream.score(DATA.X)).all()


@each_learner
def test_batches_rows_and_a_resumed_run_decide_alike(make, tmp_path):
    by_batch, by_row = make(), make()
    for start in range(0, len(DATA), 170):
        part, rows = DATA.part(start, start + 170), ROWS[start : start + 170]
        decided = by_batch.decide(part.X, part.group).tolist()
        assert decided == [by_row.decide_one(row, group) for row, _, group in rows]
        by_batch.save(tmp_path / "saved")
        by_batch = paritree.load(tmp_path / "saved").observe(part.X, part.y, part.group)
        for row in rows:
            by_row.observe_one(*row)


def test_observing_counts_no_decision_and_deciding_learns_nothing():
    model = Tree(max_disparity=0.02, control="group").observe(DATA.X, DATA.y, DATA.group)
    probabilities = model.predict_proba(DATA.X)
    assert (model.predict(DATA.X, DATA.group) == probabilities.argmax(axis=1)).all()
    assert (model.decide(DATA.X, DATA.group) != probabilities.argmax(axis=1)).any()
    assert (model.predict_proba(DATA.X) == probabilities).all()
    assert model.tree_.n_rows == len(DATA)


def test_a_row_that_changes_between_deciding_and_learning_is_read_again():
    model, fresh = Tree().fit(DATA.X, DATA.y), Tree().fit(DATA.X, DATA.y)
    row = dict(ROWS[-1][0])
    for income in range(20, 90):
        model.predict_one(row)
        row["income"] = float(income)
        model.learn_one(row, income % 2)
        fresh.partial_fit([row], [income % 2])
    assert pickle.dumps(model._stream.kernel) == pickle.dumps(fresh._stream.kernel)


def hostile_stream(rng, groups, rows=1500):
    """Groups of any sizes, mixed, sorted or in bursts, whose labels and features differ widely."""
    group = rng.choice(groups, rows, p=rng.dirichlet(np.full(groups, rng.choice([0.3, 5]))))
    if burst := rng.choice([0, 20, 200, rows]):
        group = group[np.lexsort([group, np.arange(rows) // burst])]
    y = rng.random(rows) < rng.choice([0.02, 0.5, 0.98], groups)[group]
    return {"x": rng.normal(group, 0.2), "z": rng.normal(y)}, y, group


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(120))
def test_by_group_the_guarantee_holds_after_every_row(seed):
    rng = np.random.default_rng(seed)
    groups, bound = rng.choice([2, 2, 3, 5, 12]), rng.choice([0, 0.01, 0.05, 0.3])
    X, y, group = hostile_stream(rng, groups)
    rate = [None, None, (0.15, 0.3), (0.9, 0.9)][rng.integers(4)]
    model = Tree(leaf="logistic", max_disparity=bound, control="group", selection_rate=rate)
    feedback = {"delay": rng.choice([0, 7, 400, 10**6]), "labels": rng.choice(["all", "selected"])}
    run = prequential(model, X, y, sensitive_features=group, **feedback)
    members = group == np.arange(groups)[:, None]
    sizes = np.where(members.cumsum(axis=1), members.cumsum(axis=1), np.nan)  # [group, row]
    rates = (members & run.predictions).cumsum(axis=1) / sizes
    room = np.maximum(bound, 1 / sizes) / 2
    assert (np.nanmax(rates - room, axis=0) <= np.nanmin(rates + room, axis=0) + 1e-12).all()
    gap = np.nanmax(rates, axis=0) - np.nanmin(rates, axis=0)
    pair = np.isfinite(sizes).sum(axis=0) == 2
    assert (gap <= np.maximum(bound, 0.5 / np.nanmin(sizes, axis=0)) + 1e-12)[pair].all()
    assert run.disparity in (None, pytest.approx(gap[-1]))


@pytest.mark.parametrize("seed", range(30))
def test_the_share_selected_is_never_more_than_half_a_row_out_of_range(seed):
    rng = np.random.default_rng(seed)
    X, y, group = hostile_stream(rng, 3)
    low, high = sorted(rng.choice([0, 0.1, 0.15, 0.5, 0.97, 1], 2))
    model = Tree(max_disparity=[None, 0.02][seed % 2], selection_rate=(low, high))
    run = prequential(model, X, y, sensitive_features=group, delay=rng.choice([0, 300]))
    selected, rows = run.predictions.cumsum(), np.arange(1, len(y) + 1)
    assert (abs(selected - np.clip(selected, low * rows, high * rows)) <= 0.5 + 1e-9).all()


def test_with_labels_for_the_selected_only_the_low_end_keeps_it_learning():
    data = applications(8000)
    locked, exploring = (
        prequential(Tree(leaf="logistic", selection_rate=rate), data.X, data.y, labels="selected")
        for rate in (None, (0.15, 0.6))
    )
    assert not locked.predictions.any()
    assert exploring.accuracy > 0.8


@pytest.mark.parametrize(
    ("pos_label", "classes", "expected"),
    [
        (1, None, [0, 1]),
        (True, None, [False, True]),
        (0, None, [1, 0]),
        ("yes", None, [None, "yes"]),
        ("yes", ["no", "yes"], ["no", "yes"]),
    ],
)
def test_decisions_before_any_label_is_known(pos_label, classes, expected):
    model = Tree(pos_label=pos_label, selection_rate=(0.5, 0.5))
    assert repr(model.decide({"x": [1, 2]}, classes=classes).tolist()) == repr(expected)
    assert repr([model.decide_one({"x": 1}) for _ in range(2)][::-1]) == repr(expected)


def test_intersections_are_the_same_in_a_frame_a_tuple_and_a_dict():
    people = pd.DataFrame({"sex": DATA.group, "old": np.arange(len(DATA)) % 3 == 0})
    make = partial(Tree, max_disparity=0.05, control="group")
    run = prequential(make(), DATA.X, DATA.y, sensitive_features=people)
    assert len(run.selection_rates) == 6
    assert run.disparity == np.ptp(
        pd.Series(run.predictions).groupby([people.sex, people.old]).mean()
    )
    for spell in (tuple, lambda person: person._asdict()):
        model, decisions = make(), []
        for (row, label, _), person in zip(ROWS, people.itertuples(index=False), strict=True):
            decisions.append(model.decide_one(row, spell(person)))
            model.observe_one(row, label, spell(person))
        assert decisions == run.predictions.tolist()


def test_sensitive_columns_are_matched_by_name_in_any_order():
    people = pd.DataFrame({"old": np.arange(len(DATA)) % 3 == 0, "rich": DATA.X["income"] > 55})
    run = prequential(Tree(), DATA.X, DATA.y, sensitive_features=people)
    model = Tree().fit(DATA.part(0, 20).X, DATA.y[:20], sensitive_features=people[:20])
    swapped = people[["rich", "old"]]
    model.partial_fit(DATA.part(20, 900).X, DATA.y[20:900], sensitive_features=swapped[20:900])
    for (row, label, _), person in zip(ROWS[900:], swapped[900:].to_dict("records"), strict=True):
        model.learn_one(row, label, person)
    stream = model._stream
    assert Counts.of(stream).scores(stream.groups.names).selection_rates == run.selection_rates


@pytest.mark.parametrize("make", [FairHoeffdingTreeClassifier, FairWindowEnsemble])
def test_labels_for_the_selected_need_the_favourable_one_named(make):
    model = make().fit(DATA.X, DATA.y, sensitive_features=DATA.group)
    assert "of 1," in repr(run_of(model))
    with pytest.raises(ValueError, match=r"pos_label: the labels are 0.* 1"):
        run_of(model, labels="selected")
    with pytest.raises(ValueError, match="pos_label has changed"):
        run_of(model.set_params(pos_label=0), labels="selected")
    assert run_of(model.set_params(pos_label=1), labels="selected").pos_label == 1


def test_a_selection_rate_needs_the_favourable_label_named():
    model = FairHoeffdingTreeClassifier(selection_rate=(0.1, 0.3))
    with pytest.raises(ValueError, match=r"selection_rate .* pos_label: the labels are 0.* 1"):
        run_of(model)
    with pytest.raises(ValueError, match="pos_label"):
        model.decide_one({"x": 1})


def test_the_deprived_one_of_many_groups():
    group = np.arange(900) % 3
    run = prequential(Tree(), {"x": group}, group != 1, sensitive_features=group)
    assert (run.deprived_group, run.correlations.group_label) == ("1", -1)
    assert run.mcnemar(run).neither + run.mcnemar(run).both == 300


def test_a_group_past_the_limit_is_refused_and_the_memory_limit_holds_up_to_it():
    model = Tree("info_gain", max_disparity=0.1, memory_limit=1)
    data = applications(6000)
    run = prequential(model, data.X, data.y, sensitive_features=np.arange(6000) % 256)
    assert len(run.selection_rates) == 256
    assert model.tree_.memory_bytes <= 2**20
    with pytest.raises(ValueError, match="one group more than the 256"):
        model.decide_one({"income": 1.0}, sensitive=256)


@pytest.mark.parametrize("option", [{"delay": -1}, {"delay": 0.5}, {"labels": "some"}])
def test_a_bad_option_is_named(option):
    with pytest.raises((ValueError, TypeError), match=next(iter(option))):
        run_of(Tree(), **option)
