"""A saved tree reads a file as it read its own, and decides every row."""

import numpy as np
import pandas as pd
import pytest

from applicants import (
    INCOME,
    LABEL,
    NOISE,
    RANK,
    SEX,
    UNNAMED_ROLES,
    N,
    assert_perfect,
    decisions,
    fit,
    frame,
    predict,
    refused,
    report,
    rows,
    run,
    stump,
    table,
    write,
)
from paritree.model import Model


def test_predict_keeps_a_first_row_that_looks_like_units():
    """The first applicant has dashes for unknown numbers: they still get a decision."""
    report(fit(table(income=INCOME, debts=NOISE)))
    new = write("new.csv", "name,income,debts", "Ann,-,-", "Bo,2100,1", "Cy,1000,2", "Di,2000,0")
    done = predict(new)
    assert refused(done, "line 2") or decisions(done)[1:] == ["yes", "no", "yes"], done.stderr


def test_predict_keeps_a_last_row_that_looks_like_a_footer():
    """The last applicant gave only a name: they get a decision, as they would higher up."""
    report(fit(table(income=INCOME, debts=NOISE)))
    new = write("new.csv", "name,income,debts", "Bo Elm,2100,1", "Cy Oak,1000,2", "Di Ash,,")
    done = predict(new)
    assert refused(done, "line 4") or len(decisions(done)) == 3, done.stderr


def test_predict_keeps_an_empty_row_in_the_middle():
    """A row of bare commas lies between applicants: later decisions must not move up a line."""
    report(fit(table(income=INCOME, debts=NOISE)))
    done = predict(write("new.csv", "desk,income,debts", "a,2100,1", ",,", "b,1000,2", "a,2000,0"))
    assert refused(done, "line 3") or decisions(done)[2:] == ["no", "yes"], done.stderr


def test_predict_needs_only_the_columns_that_the_tree_uses():
    """The new file lacks a column on which the tree never splits: it is decided all the same."""
    assert "debts" not in report(fit(table(income=INCOME, debts=NOISE)))["tree"]
    assert decisions(predict(write("new.csv", "income", "2100", "1000"))) == ["yes", "no"]


def test_audit_takes_a_label_unseen_in_training():
    """A later file has a new outcome, 'withdrawn': audit it, or name a flag that lets it go on."""
    report(fit(table(income=INCOME)))
    done = run("audit", "tree.json", table(income=INCOME, approved=["withdrawn", *LABEL[1:]]))
    assert done.returncode == 0 or refused(done, r"withdrawn[\s\S]*--\w"), done.stderr


def test_model_remembers_no_header():
    """A tree was fitted with --no-header: predict reads that same file without the flag."""
    data = write("train.csv", *rows(INCOME, SEX, LABEL))
    report(fit(data, roles=UNNAMED_ROLES))
    assert decisions(predict(data)) == LABEL


def test_model_remembers_the_separator():
    """A tree was fitted with --separator '~': predict reads that same file without the flag."""
    data = write("train.txt", "income~sex~approved", *rows(INCOME, SEX, LABEL, separator="~"))
    report(fit(data, "--separator", "~"))
    assert decisions(predict(data)) == LABEL


@pytest.fixture
def tree():
    report(fit(table(income=INCOME, debts=NOISE)))


@pytest.mark.parametrize(
    ("lines", "count"),
    [
        (["Ann,-,-", "Bo,2100,1", "Cy,1000,2"], 3),
        (["Bo,2100,1", "Total Care Ltd,2000,1"], 2),
        (["Bo,2100,1", "Di Ash,,", "Ed Yew,,"], 3),
        ([",,", "Bo,2100,1", ",,", ",,", "Cy,1000,2"], 5),
        (["Bo,2100,1", "", "Cy,1000,2", ",,", "Source: the loan book,,", "(2 rows)"], 2),
    ],
)
def test_predict_gives_a_line_to_each_row_that_may_be_data(tree, lines, count):
    assert len(decisions(predict(write("new.csv", "name,income,debts", *lines)))) == count


@pytest.mark.parametrize(
    ("lines", "flag", "skip"),
    [
        ([",EUR,-", "Bo,2100,1", "Cy,1000,2"], "--header-rows", "2"),
        (["Ann,unknown,unknown", "Bo,2100,1", "Cy,1000,2"], "--header-rows", "2"),
        (["Bo,2100,1", "Cy,1000,2", "Total,3100,3"], "--skip-footer", "1"),
        (["Bo,2100,1", "Cy,1000,2", "Di Ash"], "--skip-footer", "1"),
    ],
)
def test_predict_asks_about_a_row_that_may_not_be_data(tree, lines, flag, skip):
    name = write("new.csv", "name,income,debts", *lines)
    assert refused(predict(name), rf"line [24][\s\S]*{flag}")
    assert decisions(predict(name, flag, skip)) == ["yes", "no"]


def test_an_empty_line_in_one_column_is_a_gap(tree):
    found = decisions(predict(write("new.csv", "income", "2100", "", "1000", "")))
    assert (len(found), found[::2]) == (3, ["yes", "no"])


def test_model_remembers_the_rows_that_were_not_data_but_not_their_number():
    body = rows([f"P {i}" for i in range(N)], INCOME, NOISE, SEX, LABEL)
    header = "name,income,debts,sex,approved"
    data = write("train.csv", "Loans", header, ",EUR,count,,", *body, "Total,93000,120,,")
    report(fit(data, "--skip-rows", "1", "--header-rows", "2", "--skip-footer", "1"))
    assert decisions(predict(data)) == LABEL
    assert decisions(predict(write("new.csv", header, *body))) == LABEL


def test_model_remembers_the_sheet_but_not_the_encoding():
    data = frame(town=["Омск" if label == "yes" else "Тула" for label in LABEL])
    data.to_csv("train.csv", index=False, encoding="cp1251")
    report(fit("train.csv", "--encoding", "Windows-1251"))
    data.to_csv("new.csv", index=False)
    assert decisions(predict("new.csv")) == LABEL
    assert refused(predict("train.csv"), "--encoding")
    assert decisions(predict("train.csv", "--encoding", "cp1251")) == LABEL
    with pd.ExcelWriter("book.xlsx") as book:
        data[:9].to_excel(book, sheet_name="old", index=False)
        data.to_excel(book, sheet_name="new", index=False)
    report(fit("book.xlsx", "--sheet", "new"))
    assert decisions(predict("book.xlsx")) == LABEL


def test_columns_without_names_are_not_shifted_when_the_label_is_absent():
    roles = ("--no-header", "--target", "column_1", "--sensitive", "column_4")
    report(fit(write("train.csv", *rows(LABEL, INCOME, NOISE, SEX)), roles=roles))
    assert decisions(predict(write("new.csv", *rows(INCOME, NOISE, SEX)))) == LABEL
    assert decisions(predict(write("new.csv", *rows(INCOME, NOISE)))) == LABEL
    assert refused(predict(write("new.csv", *rows(INCOME))), "4 columns")


def test_a_model_decides_the_kinds_and_the_spellings():
    for known, cells in [
        (["01234", "1234"], ["01234", "1234"]),
        ([1, 2], ["1.0", "2"]),
        ([False, True], ["0", "TRUE"]),
        (["N1", "N2"], ["n1", " N2"]),
    ]:
        X = pd.DataFrame({"Zip Code": pd.Categorical(known)})
        stump(X, ["no", "yes"]).save("tree.json")
        assert decisions(predict(write("new.csv", "zip_code", *cells))) == ["no", "yes"]


@pytest.mark.parametrize("cell", ["low", "5%", "5k", "10:30"])
def test_a_cell_that_does_not_fit_the_model_is_refused_only_where_the_tree_looks(tree, cell):
    assert refused(predict(write("new.csv", "income,debts", f"{cell},1")), "line 2")
    assert decisions(predict(write("new.csv", "income,debts", f"2100,{cell}"))) == ["yes"]


def test_a_model_of_the_first_release_keeps_its_century():
    report(fit(table(due=[f"15/02/{55 + 3 * rank}" for rank in RANK])))
    new = write("new.csv", "due", "15/02/56")
    assert decisions(predict(new)) == ["no"]
    model = Model.load("tree.json")
    del model.metadata["reading"]["version"]
    model.save("tree.json")
    assert decisions(predict(new)) == ["yes"]  # 2056


def test_the_named_flags_let_an_audit_go_on_past_a_new_label(tree):
    later = table(income=INCOME, approved=["withdrawn", *LABEL[1:]])
    flags = ("--missing", "approved=withdrawn", "--json")
    found = report(run("audit", "tree.json", later, *flags))
    assert (found["rows"], found["accuracy"]) == (N, 1)


def test_a_first_row_of_numbers_is_not_taken_for_the_names_of_an_array():
    stump(np.array([INCOME, NOISE]).T).save("tree.json")
    data = write("new.csv", *rows(INCOME, NOISE))
    assert refused(predict(data), "--no-header")
    assert decisions(predict(data, "--no-header")) == LABEL
    assert decisions(predict(write("new.csv", "0,1", *rows(INCOME, NOISE)))) == LABEL


def test_a_row_that_training_took_for_a_footer_still_gets_its_decision():
    body = rows([f"P {i}" for i in range(N)], INCOME, SEX, LABEL)
    data = write("train.csv", "name,income,sex,approved", *body, "Di Ash,,,")
    assert_perfect(fit(data))
    assert len(decisions(predict(data))) == N + 1
