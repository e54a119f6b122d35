"""Types that Parquet, Arrow and OpenDocument store in unexpected ways."""

import datetime
import subprocess
import sys
import zipfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import paritree
from applicants import (
    INCOME,
    LABEL,
    RANK,
    ROLES,
    assert_perfect,
    decisions,
    fit,
    frame,
    predict,
    stump,
)


def test_int96_times_past_2262_do_not_wrap():
    ends = pa.table({"ends": [datetime.datetime(2020 + 700 * rank, 1, 1) for rank in RANK]})
    pq.write_table(ends, "t", use_deprecated_int96_timestamps=True, store_schema=False)
    stump(ends).save("tree.json")
    assert decisions(predict("t")) == LABEL


def test_an_order_is_not_made_up_from_the_order_of_rows():
    grades = pd.Categorical.from_codes([rank // 6 for rank in RANK], ["high", "low"], True)
    frame(grade=grades[::-1]).to_parquet("t", use_dictionary=False)
    assert "without its order" in fit("t").stderr
    assert paritree.load("tree.json").tree_.schema.columns[0].order == ()


@pytest.mark.parametrize("write", [pd.DataFrame.to_parquet, pd.DataFrame.to_feather])
def test_categories_that_are_numbers_stay_categories(write):
    codes = [60601 if rank >= 6 else (10001, 94110)[rank % 2] for rank in RANK]
    write(frame(zip=pd.Categorical(codes)), "t")
    assert_perfect(fit("t"))


@pytest.mark.slow
def test_bins_from_pandas_keep_their_order_in_feather():
    """In a process of its own, since once pandas has given Arrow its types it cannot read this."""
    frame(band=pd.cut(INCOME, [0, 1250, 1550, 1850, 9000])).to_feather("t")
    words = [sys.executable, "-m", "paritree", "fit", "t", *ROLES, "--depth", "1", "--json"]
    assert_perfect(subprocess.run(words, capture_output=True, text=True, check=False))


@pytest.mark.parametrize("freq", ["D", "W", "W-WED", "M", "Q-MAR", "Y"])
def test_periods_are_the_dates_on_which_they_start(read, freq):
    periods = pd.period_range("2020-01-01", periods=4, freq=freq)
    columns, _ = read(pd.DataFrame({"when": periods}).to_parquet())
    assert columns["when"] == [period.start_time.isoformat() for period in periods]


def test_an_arrow_stream_is_read():
    table = pa.table(frame(income=INCOME))
    with pa.ipc.new_stream("t", table.schema) as writer:
        writer.write_table(table)
    assert_perfect(fit("t"))


def test_ods_durations_of_a_day_or_more_are_durations():
    cells = ['office:value-type="string"><text:p>wait</text:p></table:table-cell']
    cells += [f'office:value-type="time" office:time-value="PT{4 * r:02}H00M00S"/' for r in RANK]
    rows = "".join(f"<table:table-row><table:table-cell {c}></table:table-row>" for c in cells)
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "manifest")
    )
    with zipfile.ZipFile("t.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", f"<manifest:manifest {spaces}/>")
        book.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="S">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    stump({"wait": pd.to_timedelta([4 * rank for rank in RANK], "h")}).save("tree.json")
    assert decisions(predict("t.ods")) == LABEL
