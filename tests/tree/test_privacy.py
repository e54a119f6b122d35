"""A tree that leaves the process takes no person's value with it."""

import pickle

import numpy as np
import pandas as pd
import pytest

import paritree
from paritree import FairTreeClassifier, Model
from paritree.cli import main
from paritree.export import FORMATS

pytestmark = pytest.mark.filterwarnings("ignore::paritree.ParitreeWarning")

JOBS = ["cook"] * 20 + ["nurse"] * 11 + ["pilot"] * 5 + ["Secret-job"] * 4
Y = [1] * 20 + [0] * 20


def everything_written(model, folder):
    model.save(folder / "tree.json")
    exports = [model.tree_.export(f) for f in FORMATS if f != "onnx" or pytest.importorskip("onnx")]
    return str([(folder / "tree.json").read_bytes(), pickle.dumps(model), *exports])


@pytest.mark.parametrize("score_depth", [None, 1])
def test_no_unused_value_and_no_rare_category_is_written(tmp_path, score_depth):
    names = [f"Secret-{row}" for row in range(40)]
    X = pd.DataFrame({"job": JOBS, "name": names, "town": ["Secret-town", "Secret-city"] * 20})
    X["grade"] = pd.Categorical(X.town, ordered=True)
    model = FairTreeClassifier(1, pos_label=1, score_depth=score_depth).fit(X, Y)
    written = everything_written(model, tmp_path)
    assert "Secret" not in written
    assert "pilot" in written
    for copy in (paritree.load(tmp_path / "tree.json"), pickle.loads(pickle.dumps(model))):
        assert copy.tree_ == model.tree_
        assert copy.predict(X).tolist() == Y
        assert copy.reasons(X) == model.reasons(X)
        assert "pilot" in everything_written(copy, tmp_path)


def test_a_rare_category_stays_if_the_tree_tests_it(tmp_path):
    X, y = {"job": ["judge", "a", "b", "c"]}, [0, 1, 1, 1]
    FairTreeClassifier(1, pos_label=1).fit(X, y).save(tmp_path / "tree.json")
    loaded = Model.load(tmp_path / "tree.json")
    assert loaded.tree.schema.columns[0].categories == ("judge",)
    assert loaded.predict(X).tolist() == y
    (reason,) = loaded.reasons(X)[0]
    assert loaded.predict({"job": [reason.example]}) == 1


@pytest.mark.parametrize("values", [[None] * 5 + list("abcde"), [7] * 5 + list("abcde")])
def test_a_column_of_text_is_still_one_without_its_rare_categories(values):
    X, y = {"x": np.array(values, dtype=object)}, [0] * 5 + [1] * 5
    tree = FairTreeClassifier(1, categorical_features=["x"]).fit(X, y).tree_
    copy = pickle.loads(pickle.dumps(tree))
    assert copy.schema.columns[0].holds_text
    assert copy.predict({"x": ["a"]}) == 1


def test_the_command_line_saves_no_skipped_row_and_no_spelling_that_decides_nothing(tmp_path):
    jobs = [*JOBS[:30], "NuRsE", *JOBS[31:]]
    rows = [
        f"{job},{'Secret-town' if at else 'SECRET-TOWN'},{y}"
        for at, (job, y) in enumerate(zip(jobs, Y, strict=True))
    ]
    (tmp_path / "t.csv").write_text("\n".join(["Secret-note,,", "job,town,y", *rows]))
    flags = ["--target=y", "--depth=1", "--skip-rows=1", f"--output={tmp_path / 'tree.json'}"]
    assert main(["fit", str(tmp_path / "t.csv"), *flags]) == 0
    saved = (tmp_path / "tree.json").read_text()
    assert "secret" not in saved.lower()
    assert "NuRsE" not in saved
