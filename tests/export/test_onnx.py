import sys

import numpy as np
import pytest

import paritree
from random_trees import awkward_table, random_tree

onnxruntime = pytest.importorskip("onnxruntime")
pytest.importorskip("onnx")


@pytest.mark.parametrize("depth", [0, 4])
def test_a_tree_fitted_on_a_matrix_takes_one(depth):
    matrix = np.random.default_rng(0).choice([0.1, 0.2, 0.3, np.nan], (200, 3))
    tree = random_tree(matrix, depth, 0, classes=(0, 1))
    session = onnxruntime.InferenceSession(tree.export("onnx"))
    decisions, probabilities = session.run(None, {"X": matrix})
    assert np.array_equal(decisions, tree.predict(matrix))
    assert np.array_equal(probabilities, tree.predict_proba(matrix))


def test_only_the_used_columns_are_inputs_and_labels_keep_their_type():
    X = {"id": list("abcd"), "income": [1, 2, 3, 4]}
    tree = paritree.PreparedTable(X, [False, False, True, True]).fit(max_depth=1).tree
    session = onnxruntime.InferenceSession(tree.export("onnx"))
    decisions, _ = session.run(None, {"income": np.array([1.0, 4.0])})
    assert (decisions.dtype, decisions.tolist()) == (bool, [False, True])


def test_without_onnx_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    monkeypatch.delitem(sys.modules, "paritree.export.onnx", raising=False)
    with pytest.raises(ImportError, match="pip install onnx"):
        random_tree(awkward_table(50, 0), 1, 0).export("onnx")
