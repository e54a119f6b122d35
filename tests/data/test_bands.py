"""Bands of numbers keep their order, in Python and in files."""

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
    report,
    run,
    stump,
    table,
)
from paritree.data import encode_training
from paritree.io import read_table

ASCENDING = [
    "Under 18|18 to 24|25 to 44|65 and over",
    "Less than $10,000|$10,000-$19,999|$20,000 to under $100,000|$100,000 or more",
    "<20%|20%-<30%|30%-<36%|36|37|49|50%-60%|>60%",
    "<25|25-34|65-74|>74|8888",
    "< 1 year|1 year|2 years|10+ years",
    "0\u20134|5\u20139|10\u201314|\u226585",
    "x<100|100<=X<500|500<=X<1000|>=1000",
    "... < 100 DM|100 <= ... < 500 DM|.. >= 1000 DM",
    "£5k-£10k|10-20k|£500K-£1M|£1M+",
    "-20--11|-10--1|0-9|10-19",
    "0|1|2|3 or more",
    "<0.01|0.02|1.234|3.5|>10",
    "5|10|1,200|>2,000",
    "Age 5 to 9|Age 25 thru 29|Age 80 or older",
    "under_5|5_9|10_to_14|65_plus",
    "=<5|6-10|11-20|=>21",
    "a) 0-5|b) 6-10|C: 11-20|04. 21+",
    "lt 5|5~9|10-14|15-plus",
    "(-inf, 0.0]|(0.0, 5.0]|(5.0, 10.0]|(10.0, inf]",
    "[1e+03,2e+03)|[2e+03,1e+04)|[1e+04,2e+04)",
    "Less than 6 months|6 months to 1 year|1-2 years|10+ yrs",
    "1-4 weeks|6-11 months|1-2 years|3 or more years",
]


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def by_rank(values):
    return [values[rank * len(values) // 12] for rank in RANK]


@pytest.mark.parametrize("from_file", [False, True])
@pytest.mark.parametrize("line", ASCENDING)
def test_bands_are_encoded_in_their_order(line, from_file):
    X = pd.DataFrame({"x": line.split("|")[::-1], "y": 1})
    X.to_csv("t.csv", index=False)
    encoded = encode_training(read_table("t.csv").features(["x"]) if from_file else X)
    assert encoded.schema.columns[0].kind == "number"
    assert (np.diff(encoded.columns[0]) < 0).all()


@pytest.mark.parametrize("line", ASCENDING[1::4] + ASCENDING[-2:])
def test_a_saved_tree_cuts_the_bands_for_the_command_and_for_python(line):
    cells = by_rank(bands := line.split("|"))
    labels = ["yes" if bands.index(cell) >= 2 else "no" for cell in cells]
    assert_perfect(fit(data := table(x=cells, approved=labels)))
    assert decisions(predict(data)) == labels
    assert list(paritree.load("tree.json").predict(pd.read_csv(data))) == labels


@pytest.mark.parametrize("cells", [["555-1234", "556-1200", "557-9000"], ["1-2 kg", "3-4 lb"]])
def test_texts_on_no_one_scale_stay_categories_with_a_warning(cells):
    encoded, remarks = remarks_of(lambda: encode_training({"x": cells}))
    assert encoded.schema.columns[0].kind == "category"
    assert "'x' holds numbers or dates as text" in remarks
    assert "look like numbers or dates: 'x'" in fit(table(x=by_rank(cells))).stderr


def test_one_word_among_bands_may_go_to_either_side():
    for cells in (["none", "0-1", "2-3", "4-5", "6-7", "8+"], ["<2", "2-3", "4-5", "6+", "none"]):
        labels = ["yes" if cells.index(cell) >= 3 else "no" for cell in by_rank(cells)]
        assert_perfect(fit(table(x=by_rank(cells), approved=labels)))


def test_a_word_among_bands_and_numbers_is_refused_with_a_remedy_that_works():
    data = table(x=by_rank(["Exempt", "<20%", "20%-<30%", "36", "50%-60%", ">60%"]))
    assert refused(fit(data), "line 2 has 'Exempt'(?s:.*)--missing 'x=Exempt'")
    assert_perfect(fit(data, "--missing", "x=Exempt"))


def test_a_sensitive_column_is_cut_between_its_bands_but_not_inside_one():
    data = table(income=INCOME, age=["18-29", "30-44", "45-59", "60+"] * 15)
    report(fit(data, roles=("--target", "approved", "--sensitive", "age>=45")))
    assert paritree.load("tree.json").tree_.groups == ("<45", ">=45")
    assert refused(fit(data, roles=("--target", "approved", "--sensitive", "age>=40")), "'30-44'")


def test_a_stream_reads_bands_as_numbers():
    bands = [f"{500 + 20 * at}-{519 + 20 * at}" for at in range(12)]
    pd.concat([pd.read_csv(table(score=by_rank(bands)))] * 40).to_csv("long.csv", index=False)
    done = run("stream", "long.csv", "--target", "approved", "--sensitive", "sex", "--json")
    assert report(done)["accuracy"] > 0.9


def test_new_bins_match_by_their_edges_and_others_are_refused():
    model = stump(pd.DataFrame({"band": pd.cut(INCOME, [0, 1250, 1550, 9000])}))
    alike = pd.DataFrame({"band": pd.cut(INCOME, [0.0, 1250.0, 1550.0, 9000.0])})
    assert list(model.predict(alike)) == LABEL
    assert list(model.predict({"band": [1300, 1600]})) == ["no", "yes"]
    with pytest.raises(ValueError, match="cuts across"):
        model.predict(pd.DataFrame({"band": pd.cut(INCOME, [0, 1400, 9000])}))


def test_a_new_band_in_another_unit_is_not_placed_by_its_numbers():
    model = stump({"x": by_rank(["0-2 years", "3-5 years", "6-8 years", "9+ years"])})
    assert "knows no value" in remarks_of(lambda: model.predict({"x": ["6-8 months"]}))[1]
