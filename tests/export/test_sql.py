import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sqlglot

import paritree
import postgres
from random_trees import AWKWARD, awkward_table, random_tree

ZONE = "Asia/Tokyo"


def run_duckdb(expression, table):
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        database.execute(f"SET TimeZone = '{ZONE}'")
        database.register("t", as_arrow(table))
        return [value for (value,) in database.execute(f"SELECT {expression} FROM t").fetchall()]


def as_arrow(table):
    return pa.table({name: pa.array(values, from_pandas=True) for name, values in table.items()})


def run_sqlite(expression, table):
    frame = pd.DataFrame({name: pd.Series(v, dtype=v.dtype) for name, v in table.items()})
    if "account" in frame:
        frame["account"] = frame["account"].astype("Int64")
    with sqlite3.connect(":memory:") as database:
        frame.to_sql("t", database, index=False)
        return [value for (value,) in database.execute(f"SELECT {expression} FROM t")]


@pytest.fixture(scope="module")
def server():
    with postgres.started() as folder:
        yield folder


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def dialect(request):
    return request.param


@pytest.fixture
def run(dialect, request):
    if dialect == "postgres":
        folder = request.getfixturevalue("server")
        return lambda expression, table: postgres.select(folder, expression, as_arrow(table), ZONE)
    return run_sqlite if dialect == "sqlite" else run_duckdb


@pytest.mark.parametrize("seed", range(14))
def test_sql_decides_as_predict_on_gaps_unseen_categories_and_thresholds(run, dialect, seed):
    classes = [("no", "it's <ok>"), (False, True), (-1, 1), tuple(range(40))][seed % 4]
    tree = random_tree(awkward_table(300, 0), seed % 7, seed, classes=classes)
    table = awkward_table(400, seed, unseen=True)
    for sql in {tree.export("sql"), tree.export("sql", dialect=dialect)}:
        assert run(sql, table) == tree.predict(table).tolist()


@pytest.mark.parametrize("seed", range(3))
def test_sql_keeps_zones_and_the_order_of_categories_and_states_seconds(run, seed):
    hours = pd.to_timedelta(pd.Series(np.random.default_rng(seed).integers(24, size=200)), "h")
    grades = pd.Series(np.resize([*AWKWARD, None], 200))
    table = {
        "seen": pd.Timestamp("2021-03-01", tz="UTC") + hours,
        "grade": grades.astype(pd.CategoricalDtype(AWKWARD, ordered=True)),
        "wait": hours[::-1].reset_index(drop=True),
    }
    tree = random_tree(table, 5, seed)
    table["grade"] = grades.replace("NA", "unseen")
    sql, wanted = tree.export("sql"), tree.predict(table).tolist()
    assert "/* seconds */" in sql
    assert run(sql, table | {"wait": table["wait"].dt.total_seconds()}) == wanted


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
    assert {node.category for node in tree.nodes if isinstance(node.category, str)} <= texts


def test_a_name_that_a_dialect_would_split_is_refused():
    with pytest.raises(ValueError, match=r"'a\.b' cannot name a column"):
        random_tree({"a.b": np.arange(3.0)}, 1, 0).export("sql", dialect="bigquery")


def test_an_unknown_dialect_gets_the_nearest_name():
    with pytest.raises(ValueError, match="Did you mean 'bigquery'"):
        random_tree({"x": np.arange(3.0)}, 1, 0).export("sql", dialect="big query")


def test_sql_decides_as_a_fitted_model_does(run):
    X, y, sex = paritree.load_adult()
    del X["fnlwgt"]  # its thousands of values would only slow the fit
    model = paritree.FairTreeClassifier(max_depth=2, max_disparity=0.05, n_jobs=1)
    model.fit(X, y, sensitive_features=sex)
    table = {name: X[name] for name in X if f'"{name}"' in model.tree_.export("sql")}
    assert run(model.tree_.export("sql"), table) == model.predict(X).tolist()


def test_a_deep_tree_is_one_case_that_sqlite_parses():
    table = {"x": np.arange(50.0)}
    sql = random_tree(table, 8, 1).export("sql")
    assert sql.count("CASE") == 1
    assert len(run_sqlite(sql, table)) == 50


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"a\0b": np.arange(3.0)}, "NUL"),
        ({"Age": np.arange(3.0), "age": np.arange(3.0)}, "letter case"),
    ],
)
def test_what_sql_would_misread_is_refused(table, message):
    with pytest.raises(ValueError, match=message):
        random_tree(table, 1, 0).export("sql")
