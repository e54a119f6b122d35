import datetime
import re
import sqlite3
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sqlglot

import paritree
from hosts import DATABASES, as_arrow
from paritree.cli import main
from paritree.data import Schema
from random_trees import awkward_table, random_tree

Y = [0, 0, 1, 1]
DAYS = [datetime.date(2024, 3, day) for day in (3, 4, 5, 6)]
ZONED = pd.date_range("2024-03-03 20:00", periods=4, freq="150min", tz="UTC", unit="us")


def stump(values):
    return paritree.PreparedTable({"x": values}, Y).fit(max_depth=1, n_jobs=1).tree


@pytest.mark.slow
@pytest.mark.parametrize("database", DATABASES)
@pytest.mark.parametrize(
    "values",
    [DAYS, ZONED, ["Aa", "Aa", "AA", "z"], ["Sao", "Sao", "São", "z"], ["a", "a", "a ", "z"]],
    ids=["dates", "zones", "case", "accents", "padding"],
)
def test_a_server_keeps_apart_what_the_tree_does(hosts, database, values):
    assert hosts.decide(database, stump(values), as_arrow({"x": values})) == list("0011")


def test_sqlite_reads_a_time_in_any_zone_and_to_any_fraction(hosts):
    tree = stump(ZONED)
    assert tree.branches(0)[0] == "x <= 2024-03-04"
    earlier = ["2024-03-04T09:00:00+09:00", "2024-03-03 23:59:59.9999Z", "2024-03-04"]
    later = ["2024-03-03 19:00:00.000001-05:00", "2024-03-04 09:01+09:00"]
    assert hosts.decide("sqlite", tree, pa.table({"x": earlier + later})) == list("00011")


def test_sqlite_does_not_take_an_absent_column_for_text(hosts):
    with pytest.raises(sqlite3.OperationalError, match="no such column: x"):
        hosts.decide("sqlite", stump([1, 2, 3, 4]), pa.table({"other": [1]}))


def test_clickhouse_runs_splits_on_dates_zones_text_and_nan():
    chdb = pytest.importorskip("chdb")
    for kind, values in [
        ("Date", DAYS),
        ("DateTime('UTC')", ZONED.tz_convert(None).tolist()),
        ("String", ["a", "a", "A", "a "]),
        ("Float64", [1.0, np.nan, 2.0, 3.0]),
    ]:
        sql = stump(ZONED if "UTC" in kind else values).export("sql", dialect="clickhouse")
        rows = ", ".join(f"'{value}'" for value in values)
        query = f"SELECT {sql} FROM values($$x {kind}$$, {rows})"
        assert str(chdb.query(query, "CSV")).split() == list("0011")


@pytest.mark.parametrize("dialect", ["trino", "athena", "oracle", "tsql", "bigquery", "spark"])
@pytest.mark.parametrize("values", [DAYS, ZONED], ids=["dates", "zones"])
def test_a_time_is_no_bare_text(dialect, values):
    assert re.search(
        r"<= (TIMESTAMP |DATETIME |CAST\()'2024", stump(values).export("sql", dialect=dialect)
    )


@pytest.mark.parametrize(
    ("dialect", "values", "message"),
    [
        ("teradata", list("aabc"), "text of column 'x'"),
        ("teradata", DAYS, "times of column 'x'"),
        ("hive", ZONED, "times of column 'x'"),
        ("postgres", np.arange(1, 5).astype("M8[ns]"), "times of column 'x'"),
    ],
)
def test_what_a_dialect_cannot_compare_exactly_is_refused(dialect, values, message):
    assert stump([1, 2, 3, 4]).export("sql", dialect=dialect)
    with pytest.raises(ValueError, match=message):
        stump(values).export("sql", dialect=dialect)


@pytest.mark.parametrize(("database", "dialect"), [("sqlite", None), ("mariadb", "mariadb")])
@pytest.mark.parametrize("gaps_left", [False, True])
def test_a_word_for_a_gap_among_numbers_is_not_read_as_a_number(
    hosts, database, dialect, gaps_left
):
    tree = stump([1, 2, 30, 400])
    column = replace(tree.schema.columns[0], gap_codes=("unknown",), folds=True)
    root = replace(tree.nodes[0], missing_left=gaps_left)
    tree = replace(tree, schema=Schema((column,)), nodes=(root, *tree.nodes[1:]))
    raw = pa.table({"x": ["2", "Unknown", "100", None]})
    found = getattr(hosts, database)(tree.export("sql", dialect=dialect), raw)
    assert (
        list(map(int, found)) == tree.predict(raw).tolist() == [0, 1 - gaps_left, 1, 1 - gaps_left]
    )


def stump_of_file(cells, folder):
    rows = [f'"{cell}",{label}' for cell, label in zip(cells, "00111", strict=True)]
    (folder / "t.csv").write_text("\n".join(["x,y", *rows * 3]))
    assert main(["fit", f"{folder}/t.csv", "--target=y", "--depth=1", f"--output={folder}/m"]) == 0
    return paritree.Model.load(folder / "m").tree


@pytest.mark.slow
@pytest.mark.parametrize("database", DATABASES)
@pytest.mark.parametrize("cells", [["9", "10", "100", "?", "NA"], ["", "9", "10", "20", "100"]])
def test_numbers_with_words_for_gaps_are_decided_alike_as_text(hosts, database, cells, tmp_path):
    tree, raw = stump_of_file(cells, tmp_path), pa.table({"x": cells})
    assert hosts.decide(database, tree, raw) == list("00111")
    if database != "mariadb":
        assert list(map(str, getattr(hosts, database)(tree.export("sql"), raw))) == list("00111")


@pytest.mark.parametrize(
    ("database", "dialect"), [("sqlite", None), ("sqlite", "sqlite"), ("mariadb", "mariadb")]
)
@pytest.mark.parametrize(
    "cells",
    [["8", "9", "10", "20", "100"], ["TRUE", "true", "False", "FALSE", "false"]],
    ids=["numbers", "booleans"],
)
def test_a_file_that_was_loaded_as_text_is_decided_alike(hosts, database, dialect, cells, tmp_path):
    sql = stump_of_file(cells, tmp_path).export("sql", dialect=dialect)
    assert list(map(str, getattr(hosts, database)(sql, pa.table({"x": cells})))) == list("00111")


@pytest.mark.parametrize("dialect", [None, "sqlite"])
@pytest.mark.parametrize("gap", [0, 4])
def test_sqlite_reads_a_word_for_a_gap_among_dates(hosts, dialect, gap, tmp_path):
    cells = list(map(str, DAYS))
    cells.insert(gap, "?" if gap == 0 else "")
    sql = stump_of_file(cells, tmp_path).export("sql", dialect=dialect)
    assert list(map(str, hosts.sqlite(sql, pa.table({"x": cells})))) == list("00111")


@pytest.mark.parametrize("database", ["sqlite", "mariadb"])
@pytest.mark.parametrize(
    ("values", "cells"), [([1, 2, 30, 40], ["40", "$1,200"]), (DAYS, ["2024-03-06", "31/03/2024"])]
)
def test_text_that_a_server_would_misread_gets_no_decision(hosts, database, values, cells):
    sql = f"COALESCE({stump(values).export('sql', dialect=database)}, 'none')"
    assert list(map(str, getattr(hosts, database)(sql, pa.table({"x": cells})))) == ["1", "none"]


def test_durations_are_stated_to_be_seconds(hosts):
    tree = stump(pd.to_timedelta([1, 2, 30, 40], "h"))
    assert "/* seconds */" in tree.export("sql")
    seconds = pa.table({"x": [3600, 7200, 108_000, 144_000]})
    assert hosts.decide("sqlite", tree, seconds) == list("0011")


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "bigquery",
        "spark",
        "databricks",
        "hive",
        "mysql",
        "tsql",
        "snowflake",
        "oracle",
        "redshift",
        "trino",
    ],
)
def test_in_each_dialect_names_are_columns_and_text_is_unchanged(name):
    table = awkward_table(300, 0) | {"a`b]": np.arange(300.0)}
    tree = random_tree(table, 7, 1)
    parsed = sqlglot.parse_one(tree.export("sql", dialect=name), read=name)
    columns = {column.name for column in parsed.find_all(sqlglot.exp.Column)}
    assert columns == set(table)
    texts = {text.this for text in parsed.find_all(sqlglot.exp.Literal, sqlglot.exp.National)}
    assert {text for node in tree.nodes for text in node.members if isinstance(text, str)} <= texts


def test_a_name_that_a_dialect_would_split_is_refused():
    with pytest.raises(ValueError, match=r"'a\.b' cannot name a column"):
        random_tree({"a.b": np.arange(3.0)}, 1, 0).export("sql", dialect="bigquery")


def test_an_unknown_dialect_gets_the_nearest_name():
    with pytest.raises(ValueError, match="Did you mean 'bigquery'"):
        random_tree({"x": np.arange(3.0)}, 1, 0).export("sql", dialect="big query")


def test_a_deep_tree_is_one_case_that_sqlite_parses(hosts):
    table = {"x": np.arange(50.0)}
    sql = random_tree(table, 8, 1).export("sql")
    assert sql.count("CASE") == 1
    assert len(hosts.sqlite(sql, as_arrow(table))) == 50
