import copy
import datetime
import json
import random
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import paritree
from oracles.loans import loans
from paritree import FairTreeClassifier, Model, limits
from paritree.model.writing import checksum

GOLDEN_ROWS = {
    "job": ["cook", "COOK", "nurse", "nurse", "judge", None],
    "late": [0, 99, 5, None, 0, 0],
    "ratio": [0.35, 0.5, 0.36, 0.2, 0.35, 0.36],
    "town": ["a"] * 6,
}


@pytest.fixture
def document(golden):
    return json.loads((golden / "tree-v3.json").read_text())


@pytest.fixture
def load(tmp_path):
    """Loads bytes, or a document with its checksum mended so that the later checks are reached."""

    def load(content):
        if isinstance(content, dict):
            content = json.dumps({**content, "checksum": checksum(content)}).encode()
        (tmp_path / "model.json").write_bytes(content)
        return Model.load(tmp_path / "model.json")

    return load


def test_a_saved_model_comes_back_whole(tmp_path):
    X, y, sex = loans()
    model = FairTreeClassifier(
        2,
        max_disparity=0.1,
        selection_rate=(0.2, 0.6),
        class_weight={0: 1, 1: 2.5},
        pos_label=1,
        categorical_features=["age"],
    )
    weights = np.linspace(0.1, 2, len(y))
    model.fit(X, pd.Series(y, name="loan"), weights, sensitive_features={"sex": sex})
    model.save(tmp_path / "tree.json")
    loaded = paritree.load(tmp_path / "tree.json")
    assert (loaded.tree_, loaded.result_) == (model.tree_, model.result_)
    assert loaded.get_params() == model.get_params()
    assert loaded.feature_names_in_.tolist() == list(X)
    np.testing.assert_array_equal(loaded.tree_.predict_proba(X), model.tree_.predict_proba(X))
    plain = Model.load(tmp_path / "tree.json")
    assert (plain.target, plain.sensitive) == ("loan", ("sex",))
    assert next(iter(json.loads((tmp_path / "tree.json").read_text()))) == "format_version"


@pytest.mark.parametrize(
    "labels",
    [
        np.array([False, True]),
        np.array([-1, 1], dtype=np.int8),
        np.array([0, 1], dtype=np.float32),
        np.array(["né", "\U0001f642"]),
        np.array([b"a", b"\xff"]),
        np.array(["2020-01-01", "2021-01-01"], dtype="M8[ns]"),
        [datetime.date(2020, 1, 1), datetime.date(2021, 1, 1)],
        [Decimal(1), Decimal(2)],
        [1, "other"],
    ],
)
def test_labels_keep_their_type(labels, tmp_path):
    model = FairTreeClassifier(1, pos_label=labels[0]).fit([[0], [1]], labels)
    model.save(tmp_path / "tree.json")
    loaded = paritree.load(tmp_path / "tree.json")
    assert loaded.classes_.dtype == model.classes_.dtype
    assert list(loaded.predict([[0], [1]])) == list(labels)
    assert loaded.pos_label == labels[0]


def test_unusual_parameters_can_be_saved(tmp_path):
    X, y, sex = loans()
    model = FairTreeClassifier(
        np.int64(1),
        max_disparity=Fraction(1, 4),
        time_limit=np.inf,
        random_state=np.random.RandomState(0),
        categorical_features=np.array([False, True, False]),
    )
    model.fit(X, y, sensitive_features=sex).save(tmp_path / "tree.json")
    refitted = paritree.load(tmp_path / "tree.json").fit(X, y, sensitive_features=sex)
    assert refitted.tree_ == model.tree_


def test_labels_that_json_cannot_hold_are_refused_and_the_old_file_stays(tmp_path):
    (tmp_path / "tree.json").write_text("old")
    model = FairTreeClassifier(1).fit([[0], [1]], pd.cut([1, 9], 2))
    with pytest.raises(TypeError, match="Convert the labels to text"):
        model.save(tmp_path / "tree.json")
    assert (tmp_path / "tree.json").read_text() == "old"


def test_the_golden_file_has_sets_gap_codes_scores_and_two_groupings(golden, tmp_path):
    model = Model.load(golden / "tree-v3.json")
    assert model.tree.branches(0)[0] == "job in {cook, nurse}"
    assert (model.predict(GOLDEN_ROWS) == "yes").tolist() == [1, 1, 0, 1, 0, 0]
    assert model.predict_proba(GOLDEN_ROWS)[1:3, 1].round(4).tolist() == [0.8126, 0.0363]
    sizes = [(g.name, g.counts[0].sum(axis=1).tolist()) for g in model.tree.groupings]
    assert sizes == [("sex", [217, 183]), ("age", [274, 126])]
    assert [rates.rows for rates in model.result.constraints[1].groups] == [274, 126]
    paritree.load(golden / "tree-v3.json").save(tmp_path / "copy.json")
    assert json.loads((tmp_path / "copy.json").read_text())["groupings"][1]["counts"]
    assert Model.load(tmp_path / "copy.json") == model


def test_a_value_of_the_wrong_type_is_named_by_its_path(document, load):
    document["nodes"][1]["rows"] = "many"
    with pytest.raises(ValueError, match=r"damaged.*nodes\[1\]\.rows"):
        load(document)


def test_reformatting_the_json_does_no_harm(document, load):
    assert load(json.dumps(document, indent=4, sort_keys=True).encode()) == load(document)


def test_a_changed_value_is_noticed(document, load):
    document["nodes"][-1]["decision"] ^= 1
    with pytest.raises(ValueError, match=r"damaged.*checksum"):
        load(json.dumps(document).encode())


def test_a_newer_format_asks_for_an_upgrade(document, load):
    with pytest.raises(ValueError, match=r"version 4.*Upgrade"):
        load({**document, "format_version": 4, "nodes": "anything"})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not valid JSON"),
        (b"\x80\x04pickle", "not valid JSON"),
        (b"paritree-stream 1", "is a stream checkpoint"),
        (b"[1, 2]", '"format" is not'),
        (b'{"a": NaN}', "not a finite number"),
        (b'{"a": 1e999}', "not a finite number"),
        (b"[" * 1_000_000, "nested deeper"),
    ],
    ids=range(7),
)
def test_a_file_that_is_no_model_is_refused(content, message, load):
    with pytest.raises(ValueError, match=message):
        load(content)


def test_nesting_past_the_limit_is_refused(document, load):
    document["metadata"] = {"a": json.loads("[" * 100 + "]" * 100)}
    with pytest.raises(ValueError, match="nested deeper"):
        load(json.dumps(document).encode())


def test_what_could_not_be_loaded_is_not_saved(golden, tmp_path):
    nested = json.loads("[" * limits.MAX_MODEL_NESTING + "]" * limits.MAX_MODEL_NESTING)
    with pytest.raises(ValueError, match="nested deeper"):
        replace(Model.load(golden / "tree-v3.json"), metadata={"a": nested}).save(tmp_path / "m")


def test_a_huge_file_is_refused_unread(tmp_path):
    with open(tmp_path / "huge.json", "wb") as file:
        file.truncate(limits.MAX_MODEL_BYTES + 1)
    with pytest.raises(ValueError, match="larger than"):
        Model.load(tmp_path / "huge.json")


@pytest.mark.parametrize("link", [{"left": 0}, {"right": 1}, {"left": 2}])
def test_nodes_that_are_no_tree_are_refused(link, document, load):
    document["nodes"][0].update(link)
    with pytest.raises(ValueError, match="do not form a tree"):
        load(document)


@pytest.mark.parametrize(
    ("at", "change"),
    [(4, {"decision": 1}), (1, {"at_most": 3}), (0, {"one_of": ["cook", "pilot"]})],
)
def test_scores_that_would_decide_otherwise_are_refused(at, change, document, load):
    document["scores"][at].update(change)
    with pytest.raises(ValueError, match="scores decide otherwise"):
        load(document)


def test_a_tree_past_the_depth_limit_is_refused(document, load):
    split, leaf, nodes = document["nodes"][0], document["nodes"][-1], []
    for index in range(0, 2 * limits.DEEPEST_TREE + 2, 2):
        nodes += [{**split, "left": index + 1, "right": index + 2}, leaf]
    with pytest.raises(ValueError, match="deeper than"):
        load({**document, "nodes": [*nodes, leaf]})


@pytest.mark.slow
def test_fuzzed_bytes_are_refused_or_give_the_same_model(golden, load):
    original = (golden / "tree-v3.json").read_bytes()
    expected, draw, refused = load(original), random.Random(0), 0
    for _ in range(600):
        start = draw.randrange(len(original))
        noise = bytes(draw.choices(b'0123456789[]{}",:\\ -.e\x00\xff', k=draw.randrange(3)))
        rest = original[start + draw.choice([0, 1, 1, 5, len(original)]) :]
        try:
            assert load(original[:start] + noise + rest) == expected
        except ValueError:
            refused += 1
    assert 400 < refused < 600


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::paritree.ParitreeWarning")
def test_fuzzed_documents_are_refused_or_give_a_model_that_works(document, load, tmp_path):
    def places(value):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            if isinstance(value[key], dict | list):
                yield from places(value[key])

    junk = [None, True, -1, 0, 1, 2, 7, 2**31, 10**400, 0.5, 1e308, "", "number", "category"]
    junk += ["int8", "datetime64[x]", [], [[]], [0, 0], {}, {"date": "x"}, {"decimal": "sNaN"}]
    junk += [{"pairs": [[{"decimal": "sNaN"}, 1]]}, {"pairs": [1]}, {"datetime64": "NaT"}, "\ud800"]
    draw, loaded = random.Random(0), 0
    for _ in range(1000):
        damaged = copy.deepcopy(document)
        for _ in range(draw.randint(1, 2)):
            holder, key = draw.choice(list(places(damaged)))
            if draw.random() < 0.2:
                del holder[key]
            else:
                holder[key] = copy.deepcopy(draw.choice(junk))
        try:
            model, estimator = load(damaged), paritree.load(tmp_path / "model.json")
            rows = dict(zip(model.tree.schema.names, GOLDEN_ROWS.values(), strict=False))
            assert len(model.predict(rows)) == len(model.tree.explain(rows)) == 6
            shares = model.predict_proba(rows)
        except ValueError:
            continue
        assert np.isfinite(shares).all()
        assert str(model.tree)
        assert repr(estimator.result_)
        loaded += 1
    assert 50 < loaded < 700
