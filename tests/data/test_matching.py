"""New rows are read as those at fit were, whether they come from a file or from Python."""

from collections import namedtuple
from dataclasses import make_dataclass

import numpy as np
import pandas as pd
import pytest

import paritree
from applicants import (
    INCOME,
    LABEL,
    RANK,
    assert_perfect,
    decisions,
    fit,
    predict,
    refused,
    remarks_of,
    stump,
    table,
)
from paritree import FairTreeClassifier
from paritree.data import encode_training


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def in_python(rows):
    return list(paritree.load("tree.json").predict(rows))


def test_a_gap_code_matches_its_number_however_it_is_written():
    assert_perfect(fit(table(months=[-5 if rank == 11 else rank for rank in RANK]), "--missing=-5"))
    assert decisions(predict(table(months=[-5, None, 2] * 20)))[:3] == ["yes", "yes", "no"]
    for code in (-5, -5.0, np.float32(-5), "-5.00"):
        assert in_python({"months": [code, 2]}) == ["yes", "no"]


def test_a_list_of_gap_codes_is_applied_or_refused():
    assert_perfect(fit(table(months=[r if r < 10 else 9 - r for r in RANK]), "--missing=-1,-2"))
    data = table(months=[rank if rank > 1 else 98 + rank for rank in RANK])
    assert refused(fit(data, "--missing=98,99"), "once for each code")


def test_merged_spellings_are_merged_in_python():
    cells = [["none", "other", "won", "WON"][rank // 3] for rank in RANK]
    assert_perfect(fit(table(result=cells)))
    assert in_python({"result": [*cells, " Won."]}) == [*LABEL, "yes"]


def test_a_files_dates_may_come_to_python_as_iso_text():
    assert_perfect(fit(data := table(opened=[f"2021-03-{rank + 1:02}" for rank in RANK])))
    assert in_python(pd.read_csv(data)) == LABEL
    with pytest.raises(ValueError, match="held dates at fit, but now holds '03/04/2021'"):
        in_python({"opened": ["03/04/2021"]})


@pytest.mark.parametrize(
    "row",
    [
        pd.Series({"debt": 1, "income": 10}),
        {"id": 7, "income": 10},
        namedtuple("Row", "debt income")(1, 10),
        make_dataclass("Row", ["debt", "income"])(1, 10),
        pd.DataFrame({"debt": [1], "income": [10]}).to_records()[0],
    ],
    ids=["series", "dict", "named tuple", "dataclass", "record"],
)
def test_rows_are_matched_by_name_and_need_only_the_columns_in_use(row):
    model = stump(pd.DataFrame({"income": RANK, "debt": 0}))
    assert list(model.predict([row])) == ["yes"]


def test_a_float32_threshold_is_true_of_the_values_as_written():
    ratio = np.round(0.3 + 0.01 * np.array(RANK), 2)
    model = stump({"ratio": ratio.astype("f4")})
    assert list(model.predict({"ratio": ratio})) == LABEL
    assert list(model.predict({"ratio": ratio.astype("f4")})) == LABEL


def test_float32_values_are_encoded_as_numpy_prints_them():
    values = np.random.default_rng(0).integers(2**31 - 2**23, size=20_000, dtype="u4").view("f4")
    (encoded,) = encode_training({"x": values}).columns
    np.testing.assert_array_equal(encoded, values.astype(str).astype(float))


@pytest.mark.parametrize("new", [["c", "d"], [None, None]])
def test_a_column_with_no_known_value_gets_a_warning(new):
    model = stump({"x": ["ab"[rank >= 6] for rank in RANK]})
    assert "no value in column 'x'" in remarks_of(lambda: model.predict({"x": new}))[1]


@pytest.mark.parametrize(
    "cells",
    [
        ["Waived", *(f"{rank / 4:.2f}" for rank in RANK[1:])],
        [f"${income:,}" for income in INCOME],
        [f"{rank % 3}.5" for rank in RANK],
        [f"2021-03-{rank + 1:02}" for rank in RANK],
        [f"Dec-{rank + 10}" for rank in RANK],
    ],
)
def test_numbers_and_dates_held_as_text_get_a_warning(cells):
    assert "'x' holds numbers or dates as text" in remarks_of(lambda: stump({"x": cells}))[1]
    assert remarks_of(lambda: encode_training({"x": cells}, categorical=["x"]))[1] == ""


@pytest.mark.parametrize("cells", [["1", "2", "3"], ["3G", "4G"], [f"A{at}" for at in range(9)]])
def test_codes_get_no_warning(cells):
    assert remarks_of(lambda: encode_training({"x": cells}))[1] == ""


@pytest.mark.parametrize("no", [False, 0])
def test_booleans_are_ordered_and_may_be_monotone(no):
    X = pd.DataFrame({"owns": [rank >= 6 or no for rank in RANK]})
    for sign, errors in ((1, 0), (-1, 30)):
        model = FairTreeClassifier(1, monotonic_cst={"owns": sign}, pos_label="yes", n_jobs=1)
        assert remarks_of(lambda: model.fit(X, LABEL))[0].result_.errors == errors  # noqa: B023


def test_an_arrays_columns_go_by_their_names_unless_those_count_from_one():
    stump(np.column_stack([np.zeros(len(RANK)), RANK])).save("tree.json")
    for row in ({"x1": 11, "x0": 0}, {"x1": 11}, {"x1": 0, "x2": 11}, {"b": 0, "a": 11}):
        assert in_python([row]) == ["yes"]
        pd.DataFrame([row]).to_csv("new.csv", index=False)
        assert decisions(predict("new.csv")) == ["yes"]


def test_codes_that_lost_their_leading_zeros_are_refused():
    data = table(zip=["02134" if rank > 5 else ("10001", "94110")[rank % 2] for rank in RANK])
    assert_perfect(fit(data, "--categorical=zip"))
    assert in_python(pd.read_csv(data, dtype=str)) == LABEL
    with pytest.raises(ValueError, match="lost their leading zeros"):
        in_python(pd.read_csv(data))


def test_codes_that_are_one_number_get_a_notice():
    data = table(branch=["01234" if rank > 5 else "1234" for rank in RANK])
    assert "read '01234' and '1234' as one number" in fit(data).stderr
    assert_perfect(fit(data, "--categorical=branch"))


@pytest.mark.parametrize("form", ["%Y%b", "%Y-%b-%d", "%Y%b%d"])
def test_a_year_may_come_before_the_months_name(form):
    days = pd.date_range("1999-03-04", periods=12, freq="45D")
    assert_perfect(fit(table(opened=[days[rank].strftime(form).upper() for rank in RANK])))


def test_a_row_that_iterates_as_pydantics_do_is_matched_by_name():
    class Row:
        __fields__ = ("age", "job")
        model_dump = None

        def __iter__(self):
            return iter([("age", 30), ("job", "yes")])

    assert list(stump(pd.DataFrame({"job": LABEL})).predict([Row()])) == ["yes"]
