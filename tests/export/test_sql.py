import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import paritree
from random_trees import awkward_table, random_tree


def run_duckdb(expression, table):
    rows = pa.table({name: pa.array(values, from_pandas=True) for name, values in table.items()})
    return [value for (value,) in duckdb.from_arrow(rows).select(f"({expression})").fetchall()]


def run_sqlite(expression, table):
    frame = pd.DataFrame({name: pd.Series(v, dtype=v.dtype) for name, v in table.items()})
    if "account" in frame:
        frame["account"] = frame["account"].astype("Int64")
    with sqlite3.connect(":memory:") as database:
        frame.to_sql("t", database, index=False)
        return [value for (value,) in database.execute(f"SELECT {expression} FROM t")]


ENGINES = pytest.mark.parametrize("run", [run_sqlite, run_duckdb])


@ENGINES
@pytest.mark.parametrize("seed", range(24))
def test_sql_decides_as_predict_on_gaps_unseen_categories_and_thresholds(run, seed):
    classes = [("no", "it's <ok>"), (False, True), (-1, 1), tuple(range(40))][seed % 4]
    tree = random_tree(awkward_table(300, 0), seed % 7, seed, classes=classes)
    table = awkward_table(400, seed, unseen=True)
    assert run(tree.export("sql"), table) == tree.predict(table).tolist()


@ENGINES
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
