"""However the rows arrive, the learner is the same."""

import copy
import datetime
import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import paritree
from paritree import FairHoeffdingTreeClassifier, FairWindowEnsemble, prequential
from streams import applications

Tree = partial(FairHoeffdingTreeClassifier, grace_period=50, tie_threshold=0.15)
LEARNERS = {
    "faht": Tree,
    "by leaf": partial(Tree, "info_gain", "logistic", 0.05),
    "by group": partial(Tree, "kamiran", "majority", 0.02, "group"),
    "drift": partial(Tree, "info_gain", max_disparity=0.05, drift=True, horizon=500),
    "little memory": partial(Tree, "info_gain", "logistic", drift=True, memory_limit=0.04),
    "ensemble": partial(FairWindowEnsemble, 700, 3),
}
DATA = applications(5000, messy=True, flip=True)


@pytest.fixture(params=LEARNERS.values(), ids=LEARNERS)
def make(request):
    return request.param


def decisions(model, data, X=None):
    X = data.X if X is None else X
    run = prequential(model, X, data.y, sensitive_features=data.group, classes=[0, 1])
    return run.predictions.tolist()


@pytest.mark.slow
@pytest.mark.parametrize("size", [37, 4097])
def test_any_batch_size_gives_the_same_decisions(make, size):
    model = make()
    parts = [decisions(model, DATA.part(at, at + size)) for at in range(0, len(DATA), size)]
    assert np.concatenate(parts).tolist() == decisions(make(), DATA)


def test_row_by_row_gives_the_same_decisions(make):
    model, found = make(), []
    for row, label, group in DATA.rows():
        row = {name: value for name, value in row.items() if value is not None}
        found.append(model.predict_one(row, sensitive=group))
        model.learn_one(row, label, sensitive=group)
    assert found[0] is None
    both_known = max(DATA.y.argmin(), DATA.y.argmax()) + 1
    assert found[both_known:] == decisions(make(), DATA)[both_known:]


@pytest.mark.slow
def test_a_resumed_learner_goes_on_as_an_unbroken_one(make, tmp_path):
    model, found = make(), []
    for at in range(0, len(DATA), 333):
        found += decisions(model, DATA.part(at, at + 333))
        model.save(tmp_path / "resumed")
        model = paritree.load(tmp_path / "resumed")
    unbroken = make()
    assert found == decisions(unbroken, DATA)
    assert model.get_params() == unbroken.get_params()
    unbroken.save(tmp_path / "unbroken")
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "unbroken").read_bytes()


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
def test_a_copy_goes_on_alike_and_apart(make, duplicate):
    model = make()
    decisions(model, DATA.part(0, 2600))
    assert decisions(duplicate(model), DATA.part(2600)) == decisions(model, DATA.part(2600))


def test_predicting_changes_nothing_and_agrees_with_predict_one(make):
    model, rest = make(), DATA.part(4700)
    decisions(model, DATA.part(0, 1500))
    before = pickle.dumps(model)
    predicted = model.predict(rest.X, sensitive_features=rest.group).tolist()
    assert predicted == [model.predict_one(row, sensitive=g) for row, _, g in rest.rows()]
    by_row = [list(model.predict_proba_one(row).values()) for row, _, _ in rest.rows()]
    assert model.predict_proba(rest.X).tolist() == by_row
    assert pickle.dumps(model) == before


CONTAINERS = {
    "pandas": pd.DataFrame,
    "categories": lambda rows: pd.DataFrame(rows).astype({"job": "category", "town": "category"}),
    "objects": lambda rows: pd.DataFrame(rows).to_numpy(),
    "polars": partial(pl.DataFrame, infer_schema_length=None),
    "arrow": pa.Table.from_pylist,
    "dicts": list,
}


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
def test_every_container_gives_the_same_decisions(container):
    X = container([row for row, _, _ in DATA.rows()])
    assert decisions(Tree(), DATA, X) == decisions(Tree(), DATA)


@pytest.mark.parametrize("row_type", [dict, pd.Series])
def test_numpy_values_dates_and_integer_keys_in_rows(row_type):
    data = applications(300)
    days = np.datetime64("2020-01-01") + (data.X["income"] * 10).astype("m8[D]")
    X = {0: data.X["debt"].astype(np.float32), "day": days, "flag": data.X["debt"] > 5, "n": data.y}
    model = Tree()
    for at in range(len(data)):
        row = {name: column[at] for name, column in X.items()}
        row["day"] = row["day"].astype(datetime.date) if at % 2 else row["day"]
        model.learn_one(row_type(row), data.y[at], sensitive=data.group[at])
    batch = Tree().fit(X, data.y, sensitive_features=data.group)
    assert model.predict_proba(X).tolist() == batch.predict_proba(X).tolist()


def test_rows_of_a_matrix_are_keyed_by_position():
    X = np.column_stack([DATA.X["income"], DATA.X["debt"]])[::-1]
    model = Tree().fit(X, DATA.y[::-1])
    assert [model.predict_one(dict(enumerate(row))) for row in X] == model.predict(X).tolist()
    with pytest.raises(ValueError, match="by position"):
        model.learn_one({"income": 1.0}, 1)


def test_the_columns_of_a_later_batch_may_come_in_another_order():
    model = Tree().fit(DATA.X, DATA.y)
    assert (model.predict(dict(reversed(DATA.X.items()))) == model.predict(DATA.X)).all()


def test_threads_may_predict_while_one_learns():
    data = applications(40_000)
    model, alone = Tree(drift=True), Tree(drift=True)
    assert decisions(model, data.part(0, 100)) == decisions(alone, data.part(0, 100))
    with ThreadPoolExecutor(2) as pool:
        learning = pool.submit(decisions, model, data)
        for row, _, _ in data.part(0, 500).rows():
            assert model.predict_one(row) in (0, 1)
        assert learning.result() == decisions(alone, data)
