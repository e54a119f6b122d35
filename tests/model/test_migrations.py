"""What earlier releases saved still opens, and decides as it did."""

import json
import pickle
import sqlite3

import numpy as np

import paritree
from paritree import Model
from paritree.cli import main

ROWS = {
    "income": [12.5, 80.0, None, 80.0, 80.0, 80.0],
    "job": ["cook", "cook", "cook", "nurse", "judge", None],
    "account": [2**60, 2**60 + 1, 2**60, 2**60, 2**60, 2**60],
    "opened": np.array(["2020-01-01"] * 4 + ["2024-01-01", "NaT"], dtype="M8[D]"),
}


def test_version_1_decides_as_it_did_and_keeps_what_it_was_fitted_with(golden):
    model = Model.load(golden / "tree-v1.json")
    assert (model.predict(ROWS) == "approve").tolist() == [0, 0, 0, 1, 0, 1]
    kinds = {model.tree.schema.columns[c].kind for c in model.tree.used_columns}
    assert kinds == {"number", "integer", "datetime", "category"}
    assert (model.result.status, model.metadata) == ("optimal", {"source": "made-up rows"})
    assert [grouping.groups for grouping in model.tree.groupings] == [("F", "M")]
    estimator = paritree.load(golden / "tree-v1.json")
    assert (estimator.max_disparity, estimator.weight_kind) == (0.5, "count")


def test_version_2_scores_and_gives_reasons_as_it_did(golden):
    model = Model.load(golden / "tree-v2.json")
    rows = {"income": [10, 45, 90], "job": ["cook", "nurse", None]}
    assert model.predict(rows).tolist() == ["no", "no", "yes"]
    assert model.predict_proba(rows)[:, 1].round(4).tolist() == [0.1623, 0.3761, 0.8185]
    assert model.settings["pos_label"] is None
    assert model.reasons(rows)[0][0].needs == "income > 61"


def test_saved_again_it_is_the_same_model_in_the_latest_version(golden, tmp_path):
    paritree.load(golden / "tree-v1.json").save(tmp_path / "copy.json")
    assert json.loads((tmp_path / "copy.json").read_text())["format_version"] == 3
    assert Model.load(tmp_path / "copy.json") == Model.load(golden / "tree-v1.json")


def test_the_command_lines_gap_codes_and_spellings_move_into_the_schema(golden, tmp_path, capsys):
    """It was fitted with --missing late=99 --skip-rows 1, from a file with both won and WON."""
    rows = [(99, "won"), (5, "won"), (0, "WON"), (0, "lost"), (None, " Won")]
    wanted = ["yes", "no", "yes", "no", "yes"]
    model = Model.load(golden / "tree-v1-read.json")
    assert model.predict([{"late": a, "result": b} for a, b in rows]).tolist() == wanted
    query = f"SELECT {model.tree.export('sql')} FROM (SELECT ? AS late, ? AS result)"
    database = sqlite3.connect(":memory:")
    assert [database.execute(query, row).fetchone()[0] for row in rows] == wanted
    database.close()
    lines = ["Secret note,", "late,result", *(f"{'' if a is None else a},{b}" for a, b in rows)]
    (tmp_path / "new.csv").write_text("\n".join(lines).replace("note,", "note,1"))
    assert main(["predict", str(golden / "tree-v1-read.json"), str(tmp_path / "new.csv")]) == 0
    assert capsys.readouterr().out.split()[1:] == wanted


def test_saved_again_it_forgets_the_people(golden, tmp_path):
    assert (golden / "tree-v1-read.json").read_text().count("Secret") == 4
    model = Model.load(golden / "tree-v1-read.json")
    model.save(tmp_path / "copy.json")
    assert b"Secret" not in (tmp_path / "copy.json").read_bytes() + pickle.dumps(model)
    assert Model.load(tmp_path / "copy.json") == model
