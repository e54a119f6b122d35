"""Every host decides as `predict` does, whatever the split and however the column was read."""

import datetime
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import paritree
from hosts import NAMES, PMML, as_arrow
from paritree.data.times import to_nanoseconds
from random_trees import AWKWARD, awkward_table, random_tree

pytestmark = pytest.mark.filterwarnings("ignore::paritree.ParitreeWarning")

NEVER = datetime.date(9999, 12, 31)
DAYS = [datetime.date(2024, 3, day) for day in (3, 4, 5, 6)]


def as_text(decisions):
    return list(map(str, decisions.tolist()))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("host", NAMES)
def test_gaps_sets_unseen_categories_and_values_on_a_threshold(hosts, host, seed):
    known, table = awkward_table(300, 0), awkward_table(150, seed, unseen=True)
    if host == "pmml":
        del known["account"]
    classes = [("no", "it's <ok> \\ é??/"), (-1, 1), tuple(range(40)), ("a", "b")][seed]
    tree = random_tree(known, (6, 6, 5, 0)[seed], seed, classes=classes)
    assert hosts.decide(host, tree, as_arrow(table)) == as_text(tree.predict(table))


def read_tree(seed):
    """A tree over columns that need their reading, and raw rows that it has not all seen."""
    rng = np.random.default_rng(seed)

    def draw(*values):
        return [values[at] for at in rng.integers(len(values), size=150)]

    start = datetime.datetime(2024, 3, 3, 20, tzinfo=datetime.UTC)
    times = [start + datetime.timedelta(hours=3 * step) for step in range(5)]
    known = {
        "late": draw(0.0, 1.0, 2.0, 200.0),
        "ratio": np.array(draw(0.35, 0.36, 0.37, 0.1), np.float32),
        "result": draw("won", "Lost", "Émile", "x y", None),
        "grade": pd.Categorical(draw(*AWKWARD[:4]), AWKWARD[:4], ordered=True),
        "years": draw(0.5, 2.0, 17.0, 35.5),
        "opened": draw(*DAYS),
        "seen": draw(*times),
    }
    reading = {
        "late": {"gap_codes": (99, -1, 1.5)},
        "ratio": {"gap_codes": (9.9, -0.1)},
        "result": {"gap_codes": (99, "n/a"), "spellings": (("ÉMILE", "Émile"),), "folds": True},
        "grade": {"gap_codes": ("?",), "spellings": (("ONeil", "O'Neil"),), "folds": seed % 2},
        "years": {"gap_codes": (99, "?"), "spellings": (("<1", 0.5), (">35", 35.5)), "folds": True},
        "opened": {"gap_codes": tuple(map(to_nanoseconds, (datetime.date(1900, 1, 1), NEVER)))},
    }
    raw = {
        "late": draw(0.0, 1.0, 1.5, 2.0, 99.0, -1.0, 200.0, None, np.nan),
        "ratio": pa.array(draw(0.35, 0.36, 0.37, 0.1, 9.9, -0.1, None), pa.float32()),
        "result": draw(
            *("won", " WON ", "Lost", "lost", "Émile", "ÉMILE", "X Y", "xy", "99", "N/A", "", None),
            "émile",
        ),
        "grade": draw(*AWKWARD[:4], "ONeil", "o'neil", "?", "unseen", None),
        "years": draw("<1", "2", "17", "17.5", ">35", " >35", "99", "99.00", "?", "", None),
        "opened": draw(*DAYS, datetime.date(1900, 1, 1), None),
        "seen": draw(*times, None),
    }
    return random_tree(known, 7, seed, classes=range(99), reading=reading), pa.table(raw)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("host", NAMES)
def test_gap_codes_spellings_bands_single_precision_and_zones(hosts, host, seed):
    tree, raw = read_tree(seed)
    assert hosts.decide(host, tree, raw) == as_text(tree.predict(raw))


@pytest.mark.parametrize("database", ["sqlite", "duckdb", "postgres"])
def test_the_sql_for_no_dialect_runs_on_three_databases(hosts, database):
    awkward = awkward_table(150, 1, unseen=True)
    for tree, raw in read_tree(3), (random_tree(awkward_table(300, 0), 6, 5), as_arrow(awkward)):
        if database == "sqlite":  # whose columns here ignore letter case
            sql = tree.export("sql").replace('"prediction"', '"prediction" COLLATE BINARY')
        found = getattr(hosts, database)(sql if database == "sqlite" else tree.export("sql"), raw)
        assert list(map(str, found)) == as_text(tree.predict(raw))


@pytest.mark.parametrize("host", ["onnx", "c", PMML, "sqlite"])
def test_scores_are_those_of_predict_proba(hosts, host):
    X = as_arrow({k: v for k, v in awkward_table(300, 0).items() if k in ("select", "it's a\\")})
    y = np.random.default_rng(0).random(300) < 0.5 + 0.12 * X["select"].to_numpy()
    tree = paritree.PreparedTable(X, y).fit(max_depth=1, score_depth=4, n_jobs=1).tree
    wanted = tree.predict_proba(X)
    assert len(np.unique(wanted[:, 1])) > tree.n_leaves
    if host == "sqlite":
        scores = hosts.sqlite(tree.export("sql", proba=True), X)
    else:
        decisions, scores, *leaves = getattr(hosts, host)(tree, X)
        assert list(map(str, decisions)) == as_text(tree.predict(X))
        assert leaves in ([], [tree.apply(X).tolist()])
    assert np.array(scores) == pytest.approx(wanted if np.ndim(scores) == 2 else wanted[:, 1])


@pytest.mark.parametrize("host", NAMES)
def test_booleans_that_a_monotone_rule_put_in_order(hosts, host):
    table = paritree.PreparedTable({"owner": [False, True]}, [0, 1])
    tree = table.fit(max_depth=1, pos_label=1, monotonic_cst={"owner": 1}).tree
    raw = pa.table({"owner": [False, True, None]})
    assert hosts.decide(host, tree, raw) == ["0", "1", *as_text(tree.predict(raw))[2:]]


def test_a_score_names_its_label_which_stays_text(hosts):
    table = {"x": np.arange(9.0)}
    tree = random_tree(table, 1, 0, classes=("hired", "not hired */ ?"))
    sql = tree.export("sql", proba=True)
    assert "the probability of not hired" in sql
    assert hosts.sqlite(sql, as_arrow(table)) == pytest.approx(tree.predict_proba(table)[:, 1])
    assert 'tree_scored_label[] = "not hired */ \\077";' in tree.export("c")


@pytest.mark.parametrize("format", ["text", "dot", "svg", "sql", "onnx", "c", "pmml"])
def test_a_long_set_is_not_cut_short(format):
    if format == "onnx":
        pytest.importorskip("onnx")
    jobs = [f"Job{number:04}" for number in range(1500)]
    tree = random_tree({"job": jobs}, 1, 0)
    root = replace(tree.nodes[0], categories=tuple(jobs[::2]))
    exported = str(replace(tree, nodes=(root, *tree.nodes[1:])).export(format))
    assert [job for job in jobs if job in exported] == jobs[::2]


@pytest.mark.parametrize(
    ("format", "table", "message"),
    [
        ("sql", {"a\0b": np.arange(3.0)}, "NUL"),
        ("sql", {"Age": np.arange(3.0), "age": np.arange(3.0)}, "letter case"),
        ("c", {"a\0b": np.arange(3.0)}, "C cannot hold the character NUL"),
        ("c", {"id": [2**70 + at for at in range(50)]}, "'id' lies outside the 64-bit"),
        ("onnx", {"id": [2**70 + at for at in range(50)]}, "'id' lies outside the 64-bit"),
        ("pmml", {"id": [2**60 + at for at in range(50)]}, "'id' lies outside the 64-bit"),
        ("pmml", {"a\x1bb": np.arange(3.0)}, "cannot hold the character"),
    ],
)
def test_what_a_host_would_misread_is_refused(format, table, message):
    if format == "onnx":
        pytest.importorskip("onnx")
    with pytest.raises(ValueError, match=message):
        random_tree(table, 2, 0).export(format)
