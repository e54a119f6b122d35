"""Gaps, latecomers, ids, bad batches and little memory."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from paritree import FairHoeffdingTreeClassifier, FairWindowEnsemble, ParitreeWarning, prequential
from streams import applications

Tree = FairHoeffdingTreeClassifier
DATA = applications(20_000)


def run(X, data=DATA, **settings):
    model = Tree(**settings)
    return model, prequential(model, X, data.y, sensitive_features=data.group)


@pytest.mark.parametrize("gaps", [np.full(len(DATA), np.nan), np.full(len(DATA), None)])
@pytest.mark.parametrize("leaf", ["adaptive_bayes", "logistic"])
def test_an_empty_column_changes_no_decision(gaps, leaf):
    _, with_gaps = run({"empty": gaps, **DATA.X}, leaf=leaf)
    assert (with_gaps.predictions == run(DATA.X, leaf=leaf)[1].predictions).all()


@pytest.mark.slow
@pytest.mark.parametrize("distinct", [300, 10**9])
def test_an_id_column_is_not_split_on_and_takes_bounded_memory(distinct):
    ids = np.random.default_rng(0).integers(0, distinct, len(DATA))
    ids = np.char.add("n", ids.astype(str))
    model, with_ids = run({"id": ids, **DATA.X}, criterion="info_gain", leaf="logistic")
    assert "id" not in model.tree_.split_columns
    assert (
        with_ids.accuracy > run(DATA.X, criterion="info_gain", leaf="logistic")[1].accuracy - 0.01
    )
    assert model.tree_.memory_bytes < 50_000 * model.tree_.n_leaves


def test_ids_past_the_most_categories_are_alike_in_rows_and_batches():
    data = applications(1100)
    data.X["id"] = np.char.add("n", np.arange(len(data)).astype(str))
    model = Tree().fit(data.part(0, 990).X, data.y[:990])
    for row, label, _ in data.part(990).rows():
        model.learn_one(row, label)
    assert (model.predict_proba(data.X) == Tree().fit(data.X, data.y).predict_proba(data.X)).all()


@pytest.mark.parametrize("container", [list, np.array, pd.Series])
def test_numbers_held_as_text_are_noticed_once(container):
    X = {"debt": container([f"{debt:.2f}" for debt in DATA.X["debt"][:100]])}
    with pytest.warns(ParitreeWarning, match="'debt' holds numbers"):
        model = Tree().fit(X, DATA.y[:100])
    model.partial_fit(X, DATA.y[:100])
    Tree(categorical_features=["debt"]).fit(X, DATA.y[:100])
    model = Tree()
    with pytest.warns(ParitreeWarning, match="'debt' holds numbers"):
        [model.learn_one({"debt": str(debt)}, 1) for debt in X["debt"]]


def test_a_column_in_which_no_value_is_known_is_noticed():
    model = Tree().fit(DATA.X, DATA.y)
    with pytest.warns(ParitreeWarning, match="knows no value .* 'job'"):
        model.predict(DATA.X | {"job": np.char.upper(DATA.X["job"].astype(str))})


def test_named_rows_are_matched_by_name_and_other_columns_are_passed_over():
    table = pd.DataFrame(DATA.part(0, 500).X)
    model = Tree().fit(table, DATA.y[:500])
    turned = table.iloc[:, ::-1].assign(note="new")
    assert (model.predict(list(turned.itertuples(index=False))) == model.predict(table)).all()
    with pytest.raises(ValueError, match="'job'"):
        model.predict(table.drop(columns="job"))


def test_a_gap_that_tells_the_label_is_split_on():
    model = Tree().fit({"x": np.where(DATA.y, np.nan, DATA.X["debt"])}, DATA.y)
    assert model.predict({"x": [np.nan, 3]}).tolist() == [1, 0]
    assert "x is missing: 100.0%" in str(model.tree_)


def test_a_late_category_is_learnt_below_a_split_on_its_column():
    model = Tree(leaf="majority").fit({"job": ["a", "a", "b"] * 200}, [0, 0, 1] * 200)
    assert model.predict_one({"job": "c"}) == 0
    model.partial_fit({"job": ["a", "c"] * 400}, [0, 1] * 400)
    assert model.predict({"job": ["a", "b", "c", "unseen"]}).tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize("first", ["no", "yes"])
def test_a_label_and_a_group_may_come_late(first):
    model = Tree(pos_label="yes", max_disparity=0.1, control="group")
    early = prequential(model, {"x": [1.0] * 5}, [first] * 5, sensitive_features=["a"] * 5)
    assert early.predictions.tolist() == [first] * 5
    assert early.disparity is None
    assert model.predict_one({"x": 1}, sensitive="b") == first
    assert model.predict_proba({"x": [1]}).tolist() == [[1]]
    model.partial_fit({"x": [1, 2]}, ["no", "yes"], sensitive_features=["b", "b"])
    assert model.classes_.tolist() == ["no", "yes"]


@pytest.mark.parametrize(
    ("labels", "classes", "favourable"),
    [
        ([0], None, 1),
        ([1, -1], None, 1),
        ([False], None, True),
        ([2, 1], None, 2),
        (["yes", "no"], None, "yes"),
        (["no"], ["no", "yes"], "yes"),
    ],
)
def test_the_default_favourable_label(labels, classes, favourable):
    model = Tree().partial_fit({"x": [0] * len(labels)}, labels, classes=classes)
    assert prequential(model, {"x": [0] * 9}, [favourable] * 9).recall > 0.5


def test_one_text_label_does_not_tell_which_is_favourable():
    model = Tree()
    with pytest.raises(ValueError, match="pos_label"):
        model.learn_one({"x": 1}, "no")
    assert model.predict_one({"x": 1}) is None


GOOD = {"X": {"x": [1.0, 2.0], "c": ["new", "a"]}, "y": [0, 1], "sensitive_features": ["f", "m"]}
BAD = {
    "third class": {"y": [0, 2]},
    "missing value": {"y": [0, None]},
    "missing value .* group": {"sensitive_features": ["f", None]},
    "lengths differ": {"y": [0]},
    "continuous": {"y": [0, 0.5]},
    "groups": {"sensitive_features": None},
    "Row 1 .* 'x' .* infinite": {"X": {"c": ["new", "a"], "x": [1, np.inf]}},
    "Row 0 .* 'x' .* beyond": {"X": {"c": ["new", "a"], "x": np.array([-1e200, 1])}},
    "'x' began with numbers.* 'tall'": {"X": {"c": ["new", "a"], "x": [1, "tall"]}},
    "'c' began with text.* 7": {"X": {"x": [1, 2], "c": ["new", 7]}},
    "differ .* 'c'": {"X": {"x": [1, 2]}},
    "differ .* 'z'": {"X": {**GOOD["X"], "z": [1, 2]}},
    "3 features": {"X": np.zeros((2, 3))},
    "binary": {"classes": [0, 1, 2]},
}


@pytest.mark.parametrize("make", [Tree, FairWindowEnsemble])
@pytest.mark.parametrize("message", BAD)
def test_a_refused_batch_leaves_the_model_unchanged(make, message):
    model = make().partial_fit(**GOOD | {"X": {"x": [0, 1], "c": ["a", "b"]}})
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=message):
        model.partial_fit(**GOOD | BAD[message])
    assert pickle.dumps(model) == before


@pytest.mark.parametrize(
    ("row", "label", "group", "message"),
    [
        ({"x": 1, "c": "new"}, 2, "f", "third class"),
        ({"x": 1, "z": 1}, 2, "x", "third class"),
        ({"x": np.inf}, 1, "f", "infinite"),
        ({"x": 10**400}, 1, "f", "infinite"),
        ({"x": "tall"}, 1, "f", "began with numbers"),
        ({"c": 1}, 1, "f", "began with text"),
        ({"x": [1]}, 1, "f", "nested"),
        ({"x": 1}, None, "f", "missing"),
        ({"x": 1}, 1, None, "groups"),
        ([1, "a"], 1, "f", "must be a dict"),
    ],
)
def test_a_refused_row_leaves_the_model_unchanged(row, label, group, message):
    model = Tree().partial_fit(**GOOD)
    before = pickle.dumps(model)
    with pytest.raises((ValueError, TypeError), match=message):
        model.learn_one(row, label, sensitive=group)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("leaf", ["adaptive_bayes", "logistic"])
def test_extreme_numbers_and_many_columns_give_finite_probabilities(leaf):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 600)
    X = {f"c{at}": np.where(y, "a", "b") for at in range(200)}
    X |= {f"x{at}": y * rng.normal(size=600) * 10.0 ** (at - 100) for at in range(199)}
    model = Tree(leaf=leaf, grace_period=10**6).fit(X, y)
    assert (model.predict(X) == y).all()
    X |= {f"x{at}": np.full(600, 1e100 * (-1) ** at) for at in range(199)}
    assert np.isfinite(model.predict_proba(X)).all()


@pytest.mark.parametrize("drift", [False, True])
def test_the_memory_limit_holds_after_every_batch(drift):
    data = applications(140_000, messy=True, flip=True)
    model = Tree("info_gain", drift=drift, memory_limit=0.1, grace_period=20, tie_threshold=0.5)
    for start in range(0, len(data), 5000):
        part = data.part(start, start + 5000)
        model.partial_fit(part.X, part.y)
        assert model.tree_.memory_bytes <= 0.1 * 2**20
    assert 0 < model.tree_.n_resting_leaves < model.tree_.n_leaves
    if drift:
        assert model.score(part.X, part.y) > 0.8


def run_alone(script):
    done = subprocess.run(
        [sys.executable, "-c", script],
        capture_output=True,
        text=True,
        cwd=Path(__file__).parents[1],
    )
    assert done.returncode == 0, done.stderr
    return [int(word) for word in done.stdout.split()]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_process_grows_by_no_more_than_the_limit():
    unlimited, limited = run_alone("""
import numpy as np
from paritree.stream.learner import Stream
from paritree.stream.settings import StreamSettings
rng = np.random.default_rng(0)
X, y = rng.random((20_000, 20)), rng.integers(0, 2, 20_000)
resident = lambda: int(open("/proc/self/statm").read().split()[1]) * 4096
Stream(StreamSettings()).learn(X, y, None)
growth, streams = [], []
for limit in (2, 256):
    streams.append(Stream(StreamSettings(memory_limit=limit, grace_period=20, tie_threshold=1)))
    before = resident()
    for _ in range(6):
        streams[-1].learn(X, rng.permutation(y), None)
    growth.append(resident() - before)
print(*reversed(growth))
""")
    assert limited < 2.5 * 2**20 < unlimited / 4


@pytest.mark.slow
def test_a_very_deep_tree_needs_no_deep_stack():
    # Each stretch of rows lies beyond the last, so the tree grows into a chain.
    (depth,) = run_alone("""
import pickle, threading
import numpy as np
from paritree.stream.learner import Stream
from paritree.stream.settings import StreamSettings
from paritree.stream.tree import trees_of
def work(stretches):
    x = np.repeat(np.arange(stretches), 2)
    stream = Stream(StreamSettings(grace_period=4, tie_threshold=1, delta=0.1))
    stream.learn({"x": x}, x % 2, None)
    (tree,) = trees_of(pickle.loads(pickle.dumps(stream)))
    return tree.depth
work(20.0)  # imports need more stack than the work does
threading.stack_size(384 * 1024)  # room for Python itself, but under 44 bytes for each level
threading.Thread(target=lambda: print(work(20000.0))).start()
""")
    assert depth > 9000
