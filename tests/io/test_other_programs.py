"""Files as other programs write them, read alike by every command."""

import zipfile

import pytest

import paritree
from applicants import (
    INCOME,
    LABEL,
    NOISE,
    RANK,
    ROLES,
    SEX,
    UNNAMED_ROLES,
    N,
    arff,
    assert_perfect,
    decisions,
    fit,
    frame,
    predict,
    refused,
    report,
    rows,
    run,
    table,
    write,
)


def test_stream_says_what_it_assumed():
    """A file has decimal commas, day-first dates and 'Yes' for 'yes': stream says so, like fit."""
    amounts, days = [f"{income},50" for income in INCOME], [f"{r + 9}/03/2021" for r in RANK]
    data = rows(amounts, days, SEX, ["No", "Yes", *LABEL[2:]], separator=";")
    name = write("train.csv", "income;opened;sex;approved", *data)
    flags = ("--decimal", "--date-order", "--exact-text")
    by_fit, by_stream = fit(name).stderr, run("stream", name, *ROLES).stderr
    assert [f for f in flags if f in by_stream] == [f for f in flags if f in by_fit] != []


def test_stream_leaves_out_a_second_target_column():
    """A join left the target in the file twice: stream must not learn the label from its copy."""
    data = write("train.csv", "debts,sex,approved,approved", *rows(NOISE, SEX, LABEL, LABEL) * 10)
    done = run("stream", data, *ROLES, "--json")
    assert refused(done, "approved") or report(done)["accuracy"] < 0.8


def test_na_from_r_is_a_missing_label():
    """R wrote a bare NA among quoted labels: those rows lack a label, and NA is no third class."""
    labels = ["NA"] * 3 + [f'"{label}"' for label in LABEL[3:]]
    data = write("train.csv", '"income","sex","approved"', *rows(INCOME, SEX, labels))
    done = fit(data, "--drop-incomplete")
    assert report(done)["rows"] == N - 3, done.stderr


def test_arff_declared_values_stay_apart():
    """An ARFF header declares 1 and 1.0 as different values: they are not merged."""
    plans = ["1.0" if label == "yes" else "1" for label in LABEL]
    assert_perfect(fit(arff("plan {1,1.0}", rows(plans, SEX, LABEL))))


@pytest.mark.parametrize(
    "row",
    ["{},{},{},", "{} {} {}", "{},{},{} % checked"],
    ids=["trailing comma as MOA writes", "spaces between values", "comment after the data"],
)
def test_arff_row_forms(row):
    """Some ARFF rows are written in another form that Weka takes: they read as plain rows do."""
    data = [*map(row.format, INCOME[:9], SEX, LABEL), *rows(INCOME, SEX, LABEL)[9:]]
    assert_perfect(fit(arff("income numeric", data)))


def test_arff_declared_date_format():
    """An ARFF header declares MM/dd/yyyy: the dates are read so, with no flag."""
    days = [f"{rank + 1:02}/{12 - rank:02}/2021" for rank in RANK]
    assert_perfect(fit(arff('opened date "MM/dd/yyyy"', rows(days, SEX, LABEL))))


def test_arff_instance_weights():
    """ARFF rows end in a weight, {2}: read them, or refuse and say that weights are the cause."""
    done = fit(arff("income numeric", rows(INCOME, SEX, LABEL, ["{2}"] * N)))
    assert refused(done, "weight") or report(done)["errors"] == 0


def test_zip_of_one_csv():
    """A download is a .zip that holds one CSV file: it is read, as a .gz is."""
    with zipfile.ZipFile("download.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(table(income=INCOME))
    assert_perfect(fit("download.zip"))


def test_stata_file():
    """A Stata file is given: read it, or refuse it by the name of its format."""
    frame(income=INCOME).to_stata("survey.dta", write_index=False, version=118)
    done = fit("survey.dta")
    if not refused(done, r"\bStata\b"):
        assert_perfect(done)


def test_comment_above_a_file_with_no_header():
    """A file with no header starts with a comment: it is skipped, as it is above a header."""
    data = write("train.csv", "# second extract", *rows(INCOME, SEX, LABEL))
    assert_perfect(fit(data, roles=UNNAMED_ROLES))


def test_second_header_row():
    """A file has a row of codes, then one of names, and the flags give codes: names are no data."""
    data = write("train.csv", "X1,X2,Y", "INCOME,GENDER,OUTCOME", *rows(INCOME, SEX, LABEL))
    done = fit(data, roles=("--target", "Y", "--sensitive", "X2"))
    if not refused(done, "header|--skip-rows"):
        assert_perfect(done)


def test_na_from_r_is_a_gap_only_without_quotes_and_row_names_need_no_heading():
    places = ['"NA"' if rank >= 6 else ("NA", '"ZA"')[rank % 2] for rank in RANK]
    names = [f'"{i}"' for i in range(N)]
    data = write("train.csv", '"place","sex","approved"', *rows(names, places, SEX, LABEL))
    assert_perfect(fit(data))
    (column,) = paritree.load("tree.json").tree_.schema.columns
    assert (column.name, column.categories) == ("place", ("NA", "ZA", None))


def test_arff_weights_count_and_a_row_without_one_has_1():
    data = rows(INCOME, SEX, LABEL)
    found = report(fit(arff("income numeric", [*data[:-1], data[-1] + ", {0}"])))
    assert (found["rows"], found["errors"]) == (N - 1, 0)


def test_an_arff_relation_inside_a_row_is_refused_by_name():
    assert refused(fit(arff("bag relational", [])), "relational")


def test_a_zip_of_several_files_needs_a_choice():
    with zipfile.ZipFile("download.zip", "w") as archive:
        archive.write(table(income=INCOME))
        archive.writestr("README.txt", "Loans")
        archive.writestr("__MACOSX/._train.csv", "")
    assert refused(fit("download.zip"), r"'train.csv', 'README.txt'\.[\s\S]*--sheet")
    assert_perfect(fit("download.zip", "--sheet", "train.csv"))


def test_missing_may_name_its_column():
    data = table(income=[99 if rank == 0 else 100 + rank for rank in RANK], debts=[99, 0] * 30)
    report(fit(data, "--missing", "Income=99"))
    columns = paritree.load("tree.json").tree_.schema.columns
    assert [(c.name, c.has_missing) for c in columns] == [("income", True), ("debts", False)]


CUTS = ("--target", "grade", "--positive", ">=6", "--sensitive", "age >= 25")


def graded():
    ages = [20 + 10 * (i % 2) + noise for i, noise in enumerate(NOISE)]
    return write("train.csv", "income,age,grade", *rows(INCOME, ages, RANK))


def test_a_numeric_target_and_a_sensitive_column_are_cut_and_the_model_remembers():
    assert_perfect(fit(graded(), roles=CUTS))
    tree = paritree.load("tree.json").tree_
    assert (tree.schema.names, tree.groups) == (("income",), ("<25", ">=25"))
    assert decisions(predict(graded())) == [">=6" if rank >= 6 else "<6" for rank in RANK]
    assert report(run("audit", "tree.json", graded(), "--json"))["accuracy"] == 1


def test_stream_takes_the_same_cuts():
    assert report(run("stream", graded(), *CUTS, "--json", "--checkpoint", "c"))["rows"] == N
    model = paritree.load("c")
    assert (list(model.feature_names_in_), list(model.classes_)) == (["income"], ["<6", ">=6"])


def test_a_label_that_looks_like_a_cut_is_a_label():
    data = table(income=INCOME, approved=[">=2" if rank >= 6 else rank % 2 for rank in RANK])
    assert report(fit(data, "--positive", ">=2"))["positive"] == [">=2"]
