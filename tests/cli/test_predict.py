import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import loans
from paritree import FairTreeClassifier, load


def column(text, name="prediction"):
    return [row[name] for row in csv.DictReader(io.StringIO(text))]


def test_each_row_gets_the_models_decision_and_reasons_in_order(fit, run):
    fit("--output tree.json")
    X = pd.DataFrame(loans.ROWS, columns=loans.NAMES).drop(columns=["sex", "approved"])
    model = load("tree.json")
    assert run("predict tree.json loans.csv").out.split() == ["prediction", *model.predict(X)]
    done = run("predict tree.json loans.csv --explain --id salary --output out.csv")
    written = Path("out.csv").read_text(encoding="utf-8")
    assert done.out == ""
    assert column(written, "explain") == ["; ".join(reasons) for reasons in model.explain(X)]
    assert column(written, "salary") == [str(row[1]) for row in loans.ROWS]


@pytest.mark.slow
@pytest.mark.parametrize(
    "form", ["thousands points", "dollars", "month first", "excel", "parquet", "arff", "totals"]
)
def test_a_file_in_another_form_gets_the_same_decisions(fit, run, tmp_path, form):
    fit("--depth 3 --output tree.json")
    loans.write(tmp_path, loans.FORMS[form]())
    assert run("predict tree.json table").out == run("predict tree.json loans.csv").out


def test_one_row_is_read_as_the_training_file_was(run, tmp_path):
    rows = ["1.500,5;13/01/2024;A;no", "2.500;13/01/2024;07;no", "2.500;13/03/2024;07;yes"]
    rows += ["1.500;13/03/2024;07;no", "2.500;13/03/2024;A;no", "lost;13/03/2024;A;no"]
    loans.write(tmp_path, "x;day;code;y\n" + "\n".join(rows))
    assert (
        run("fit table --target y --missing lost --categorical code --output tree.json").status == 0
    )
    loans.write(tmp_path, "x;day;code\n2.500;01/04/2024;07\nlost;01/01/2024;07\n")
    assert column(run("predict tree.json table").out) == ["yes", "no"]


def test_labels_that_look_like_formulas_are_escaped_and_read_back(fit, run, tmp_path):
    spell = {"approved": {"yes": "=yes", "no": "- 50000."}.get}
    loans.write(tmp_path, loans.as_csv(spell=spell))
    errors = fit("--output tree.json --json", data="table").json["errors"]
    assert set(column(run("predict tree.json table --no-escape").out)) == {"=yes", "- 50000."}
    run("predict tree.json table --id sex --id approved --output out.csv")
    assert set(column(Path("out.csv").read_text())) == {"'=yes", "'- 50000."}
    roles = "--target approved --sensitive sex --positive==yes"
    audited = run(f"audit --predictions prediction out.csv {roles} --json")
    assert audited.json["accuracy"] == pytest.approx(1 - errors / len(loans.ROWS))


def test_negative_labels_stay_numbers(fit, run, tmp_path):
    loans.write(tmp_path, loans.as_csv(spell={"approved": {"yes": 1, "no": -1}.get}))
    assert fit("--positive -1 --output tree.json --json", data="table").json["positive"] == [-1]
    assert set(column(run("predict tree.json table").out)) == {"1", "-1"}


def test_integers_past_float_precision_are_routed_as_at_fit(run, tmp_path):
    loans.write(tmp_path, f"x,y\n{2**53},a\n{2**53 + 1},b\n")
    run("fit table --target y --output tree.json")
    assert column(run("predict tree.json table").out) == ["a", "b"]


def test_an_unseen_category_or_gap_gets_a_notice(run, tmp_path):
    loans.write(tmp_path, "x,y\nred,a\nblue,b\n")
    run("fit table --target y --output tree.json")
    loans.write(tmp_path, 'x\nRED\ngreen\n""\n')
    done = run("predict tree.json table")
    assert column(done.out)[0] == "a"
    assert "has 1 gap, and had none" in done.err
    assert "'green', unseen" in done.err


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [("salary", "salery", "Did you mean 'salery'"), (".", "_", "held numbers")],
)
def test_changed_columns_are_refused_and_the_old_output_stays(fit, run, tmp_path, old, new, words):
    fit("--output tree.json")
    loans.write(tmp_path, loans.as_csv().replace(old, new))
    Path("out.csv").write_text("old")
    done = run("predict tree.json table --output out.csv")
    assert (done.status, Path("out.csv").read_text()) == (2, "old")
    assert words in done.err


def test_a_model_fitted_on_an_array_takes_the_columns_in_order(run, tmp_path):
    FairTreeClassifier().fit(np.array([[0.0, 1], [0, 2]]), [True, False]).save("tree.json")
    loans.write(tmp_path, "a,b\n0,2\n0,1\n")
    assert column(run("predict tree.json table").out) == ["False", "True"]


@pytest.mark.parametrize("format", ["text", "dot", "svg", "sql", "onnx"])
def test_export_writes_the_trees_own_export(run, format):
    run("fit loans.csv --target approved --drop opened --depth 2 --output tree.json")
    wanted = load("tree.json").tree_.export(format)
    assert run(f"export tree.json --output tree.{format}").status == 0
    if format == "onnx":
        assert Path("tree.onnx").read_bytes() == wanted
    else:
        printed = run(f"export tree.json --format {format}").out
        assert (
            printed
            == Path(f"tree.{format}").read_text(encoding="utf-8")
            == wanted.rstrip("\n") + "\n"
        )


def test_a_row_of_gaps_gets_its_line_unless_it_is_plainly_no_record(run, tmp_path):
    loans.write(tmp_path, "a,b,y\n1,1,no\n2,1,no\n,2,yes\n")
    run("fit table --target y --depth 1 --output tree.json")
    loans.write(tmp_path, "a,b\nNaN,NaN\n1,1\n,\n\n2,1\n1,1\n")
    assert column(run("predict tree.json table").out) == ["yes", "no", "yes", "no", "no"]
    loans.write(tmp_path, "id,a,b\n7,1,1\n,,\n8,2,1\n,,\n")
    assert column(run("predict tree.json table").out) == ["no", "yes", "no"]


def test_the_columns_of_reasons_are_named_after_their_flags_and_use_the_policys_names(fit, run):
    Path("policy.toml").write_text('pos_label = "yes"\n[names]\nsalary = "pay"\n')
    fit("--policy policy.toml --output tree.json")
    written = run("predict tree.json loans.csv --principal-reasons --reasons --explain").out
    assert written.partition("\n")[0] == "prediction,explain,reasons,principal_reasons"
    for name in ("reasons", "principal_reasons"):
        assert [bool(cell) for cell in column(written, name)] == [
            decision == "no" for decision in column(written)
        ]
        assert any("pay " in cell for cell in column(written, name))


def test_reasons_need_a_tree_whose_favourable_label_was_named(fit, run):
    fit("--output tree.json")
    done = run("predict tree.json loans.csv --principal-reasons")
    assert done.status == 2
    assert "--positive" in done.err
