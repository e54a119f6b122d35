import ast
import sys

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

import paritree
from random_trees import awkward_table, random_tree


def run(exported, feed):
    onnx.checker.check_model(exported, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(exported, options).run(None, feed)


def as_feed(exported, table):
    """Each column in its input's type, with gaps marked as the input's doc string says."""
    feed = {}
    for entry in onnx.load_from_string(exported).graph.input:
        marker = entry.doc_string.removeprefix("missing: ")
        marker = np.nan if marker == "nan" else ast.literal_eval(marker)
        values = table[entry.name]
        if values.dtype.kind == "M":
            values = values.astype("M8[ns]").view(np.int64)
        dtype = onnx.helper.tensor_dtype_to_np_dtype(entry.type.tensor_type.elem_type)
        feed[entry.name] = np.array([marker if v is None else v for v in values.tolist()], dtype)
    return feed


@pytest.mark.parametrize("seed", range(28))
def test_onnx_decides_as_predict_on_gaps_unseen_categories_and_thresholds(seed):
    classes = [("no", "it's <ok>"), (False, True), (-1, 1), tuple(range(40))][seed % 4]
    tree = random_tree(awkward_table(300, 0), seed % 7, seed, classes=classes)
    table = awkward_table(400, seed, unseen=True)
    exported = tree.export("onnx")
    decisions, probabilities = run(exported, as_feed(exported, table))
    assert decisions.tolist() == tree.predict(table).tolist()
    assert np.array_equal(probabilities, tree.predict_proba(table))


def test_onnx_decides_as_a_fitted_model_does():
    X, y, sex = paritree.load_adult()
    del X["fnlwgt"]  # its thousands of values would only slow the fit
    model = paritree.FairTreeClassifier(max_depth=2, max_disparity=0.05, n_jobs=1)
    exported = model.fit(X, y, sensitive_features=sex).tree_.export("onnx")
    assert run(exported, as_feed(exported, X))[0].tolist() == model.predict(X).tolist()


@pytest.mark.parametrize("depth", [0, 4])
def test_a_tree_fitted_on_a_matrix_takes_one(depth):
    matrix = np.random.default_rng(0).choice([0.1, 0.2, 0.3, np.nan], (200, 3))
    tree = random_tree(matrix, depth, 0, classes=(0, 1))
    assert np.array_equal(run(tree.export("onnx"), {"X": matrix})[0], tree.predict(matrix))


def test_a_split_beyond_64_bits_is_refused():
    table = {"id": np.array([2**70 + index for index in range(50)], dtype=object)}
    with pytest.raises(ValueError, match="'id' lies outside the 64-bit"):
        random_tree(table, 2, 0).export("onnx")


def test_without_onnx_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    monkeypatch.delitem(sys.modules, "paritree.export.onnx", raising=False)
    with pytest.raises(ImportError, match="pip install onnx"):
        random_tree(awkward_table(50, 0), 1, 0).export("onnx")


@pytest.mark.parametrize("seed", range(3))
def test_ordered_categories_are_given_as_text(seed):
    grades = np.resize(np.array(["low", "mid", "high", "top", None]), 50)
    tree = random_tree({"x": pd.Categorical(grades, grades[:4], ordered=True)}, 2, seed)
    session = onnxruntime.InferenceSession(tree.export("onnx"))
    found, _ = session.run(None, {"x": np.array([*grades[:4], "", "unseen"], dtype=object)})
    assert list(found) == list(tree.predict({"x": [*grades[:5], "unseen"]}))
