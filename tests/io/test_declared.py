"""What a frame or a file declares is believed."""

import csv
import datetime as dt
import re
import subprocess
import sys
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import paritree
from applicants import (
    INCOME,
    LABEL,
    NOISE,
    RANK,
    SEX,
    N,
    assert_perfect,
    decisions,
    fit,
    frame,
    in_duckdb,
    parquet,
    predict,
    refused,
    remarks_of,
    report,
    stump,
    table,
    write,
)
from paritree.io import read_table


@pytest.mark.parametrize("moved", ["y", "sensitive_features"])
def test_series_with_the_same_index_in_another_order(moved):
    """One Series was sorted and X was not: match the rows by index, or refuse and say so."""
    data = frame(income=INCOME, sex=["F" if rank < 6 else "M" for rank in RANK])
    given = {"y": data["approved"], "sensitive_features": data["sex"]}
    right = stump(data[["income"]], **given).result_
    given[moved] = given[moved].sort_values()
    model, said = remarks_of(lambda: stump(data[["income"]], **given))
    if model is None:
        assert "index" in said.lower()
    else:
        assert (model.result_.errors, model.result_.disparity) == (right.errors, right.disparity)


@pytest.mark.parametrize("form", ["pandas csv", "parquet", "R csv"])
def test_saved_row_labels_are_not_a_feature(form):
    """A filtered table, sorted by outcome, was saved with its row labels: never split on them."""
    data = frame(debts=NOISE).sort_values("approved")
    data.index = [i + i // 3 + 1 for i in range(N)]
    if form == "parquet":
        data.to_parquet("data")
    elif form == "R csv":
        data.rename(index=str).to_csv("data", quoting=csv.QUOTE_NONNUMERIC)
    else:
        data.to_csv("data")
    found = report(fit("data"))
    assert found["errors"] > 0, found["tree"]


def test_two_digit_birth_years_are_not_in_the_future():
    """Birth dates run from 15/02/55 to 15/02/88: 55 is 1955, or the century is asked for."""
    done = fit(table(born=[f"15/02/{55 + 3 * rank}" for rank in RANK]))
    if not refused(done, "century|two.digit"):
        assert_perfect(done)


def test_months_are_dates():
    """A column holds months such as 2021-03: it splits into before and after."""
    assert_perfect(fit(table(opened=[f"2021-{rank + 1:02}" for rank in RANK])))


def test_singular_and_plural_are_one_unit():
    """A column holds '1 year', '2 years' and so on: it is a number of years."""
    assert_perfect(fit(table(employed=[f"{r + 1} year{'s' * (r > 0)}" for r in RANK])))


def test_numbers_held_as_text_in_a_frame():
    """A frame was read with dtype=str: its numbers split as numbers, or the column is named."""
    model, said = remarks_of(lambda: stump(pd.DataFrame({"income": INCOME}).astype(str)))
    assert "income" in said or model.result_.errors == 0


GRADES = list("LKJIHGFEDCBA")
ORDERED = {
    "ordered Categorical": pd.DataFrame({"x": pd.Categorical.from_codes(RANK, GRADES, True)}),
    "polars Enum": pl.DataFrame({"x": [GRADES[r] for r in RANK]}, {"x": pl.Enum(GRADES)}),
    "Period": pd.DataFrame({"x": [pd.Period("2021-01", "M") + rank for rank in RANK]}),
    "time of day": pd.DataFrame({"x": [dt.time(7 + rank, 30) for rank in RANK]}),
}


@pytest.mark.parametrize("kind", ORDERED)
def test_ordered_types_keep_their_order(kind):
    """A column's type has an order: one split parts its lower half from its upper half."""
    assert list(stump(ORDERED[kind]).predict(ORDERED[kind])) == LABEL


def test_parquet_decimals_are_exact():
    """A DECIMAL(20, 0) column holds whole numbers past 2^53: they stay exact, as in CSV."""
    amounts = pa.array([Decimal(10**18 + rank) for rank in RANK], pa.decimal128(20, 0))
    assert_perfect(fit(parquet(amount=amounts)))


def test_parquet_strings_stay_text():
    """Postcodes are declared as strings, such as '01234': they are categories, not numbers."""
    codes = ["01234" if rank >= 6 else ("00501", "90001")[rank % 2] for rank in RANK]
    assert_perfect(fit(parquet(postcode=codes)))


def test_parquet_nanoseconds():
    """A tree fitted in Python parts times by nanoseconds: predict decides their Parquet alike."""
    X = pd.DataFrame({"seen": pd.to_datetime([1_600_000_000 * 10**9 + rank for rank in RANK])})
    stump(X).save("tree.json")
    X.to_parquet("new.parquet")
    assert decisions(predict("new.parquet")) == LABEL


WAITS = pd.DataFrame({"wait": pd.to_timedelta([rank + 1 for rank in RANK], unit="h")})


def test_durations_from_pandas_to_parquet():
    """A tree was fitted on pandas durations: predict decides the same frame, as Parquet, alike."""
    stump(WAITS).save("tree.json")
    WAITS.to_parquet("new.parquet")
    assert decisions(predict("new.parquet")) == LABEL


def test_durations_in_sql():
    """A tree was fitted on durations: its SQL decides that frame alike, or the unit is told."""
    sql, said = remarks_of(lambda: stump(WAITS).tree_.export("sql"))
    told = re.search("second|duration", said) or re.search(r"(--|/\*).*second", sql)
    assert told or in_duckdb(sql, WAITS) == LABEL, sql


def test_sql_times_have_a_zone():
    """A tree was fitted on times with a zone: its SQL decides alike in any database zone."""
    X = pd.DataFrame({"seen": pd.Timestamp("2021-03-01", tz="UTC") + WAITS["wait"]})
    assert in_duckdb(stump(X).tree_.export("sql"), X, zone="Asia/Tokyo") == LABEL


def test_arrow_chunks_with_different_dictionaries():
    """An Arrow column has two chunks, each with its own dictionary and a gap: fit takes it."""
    towns = [None if rank == 0 else "Elm" if rank >= 6 else "Oak" for rank in RANK]
    parts = [pa.array(part).dictionary_encode("encode") for part in (towns[:7], towns[7:])]
    assert stump(pa.table({"town": pa.chunked_array(parts)})).result_.errors == 0


@pytest.mark.parametrize("kind", ORDERED)
def test_ordered_types_keep_their_order_in_parquet_and_in_the_saved_model(kind):
    X = ORDERED[kind]
    if isinstance(X, pl.DataFrame):
        X.with_columns(sex=pl.Series(SEX), approved=pl.Series(LABEL)).write_parquet("data")
    else:
        frame(x=X["x"]).to_parquet("data", row_group_size=7)
    assert_perfect(fit("data"))
    assert decisions(predict("data")) == list(paritree.load("tree.json").predict(X)) == LABEL


def test_an_ordered_split_is_shown_and_exported_by_its_categories():
    X = ORDERED["ordered Categorical"]
    tree = stump(X).tree_
    assert tree.branches(0) == ("x <= G", "x > G")
    new = pd.DataFrame({"x": [*GRADES, "unseen", None]})
    assert in_duckdb(tree.export("sql"), new) == list(tree.predict(new))
    assert stump(X.astype(str)).result_.errors > 0


def test_a_named_index_in_parquet_and_an_index_in_arrow_are_not_features():
    data = frame(debts=NOISE, rank=RANK).set_index("rank")
    data.to_parquet("data")
    assert report(fit("data"))["errors"] > 0
    assert_perfect(fit("data", "--keep", "rank"))
    X = pa.Table.from_pandas(data[["debts"]].rename_axis(None))
    assert stump(X).tree_.schema.names == ("debts",)
    assert len(stump(X).predict(X)) == N


@pytest.mark.parametrize("codes", [("90001", "10001", "50001"), ("1.10", "1.0", "1.1")])
def test_declared_text_is_not_read_as_numbers(codes):
    assert_perfect(fit(parquet(code=[codes[2 if rank >= 6 else rank % 2] for rank in RANK])))


def test_decimals_in_a_frame_are_exact():
    assert stump({"amount": [Decimal(10**18 + rank) for rank in RANK]}).result_.errors == 0


@pytest.mark.parametrize(
    ("years", "first", "last"),
    [
        ((55, 88), 1955, 1988),
        ((40, 52, 64), 1940, 1964),
        ((45, 60, 75, 90, 4), 1945, 2004),
        ((70, 24), 1970, 2024),
        ((26, 40, 56), 2026, 2056),
    ],
)
def test_two_digit_years_form_one_run(years, first, last):
    days = read_table(write("data", "day", *(f"15/02/{y:02}" for y in years))).features(["day"])
    assert (str(days["day"].min())[:4], str(days["day"].max())[:4]) == (str(first), str(last))


@pytest.mark.parametrize(
    "spell",
    [
        lambda rank: f"{2019 + rank // 4}Q{rank % 4 + 1}",
        lambda rank: f"{(rank + 6) % 12 + 1:02}/{2020 + (rank + 6) // 12}",
        lambda rank: f"{7 + rank}:30",
        lambda rank: f"{(6 + rank) % 12 + 1}:30 {'PM' if rank > 4 else 'AM'}",
        lambda rank: str(dt.timedelta(hours=10 * rank)),
    ],
    ids=["quarters", "months", "times of day", "am and pm", "durations"],
)
def test_periods_and_clock_times_in_text_have_an_order(spell):
    data = table(when=[spell(rank) for rank in RANK])
    assert_perfect(fit(data))
    assert decisions(predict(data)) == LABEL


@pytest.mark.slow
def test_periods_in_parquet_are_read_by_a_process_that_has_not_loaded_pandas():
    X = ORDERED["Period"]
    stump(X).save("tree.json")
    X.to_parquet("new.parquet")
    command = [sys.executable, "-m", "paritree", "predict", "tree.json", "new.parquet"]
    assert decisions(subprocess.run(command, capture_output=True, text=True)) == LABEL
