"""One applicant gets one decision: from the command line, from Python and from every export."""

import csv
import datetime
import os

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest

import paritree
from hosts import NAMES
from paritree.cli import main

SEEDS = range(int(os.environ.get("PARITREE_EXPORT_SEEDS", "4")))
ROWS = 240
START = datetime.datetime(2024, 3, 3, 12, tzinfo=datetime.UTC)
WON = ("won it", "won it", "WON IT", " won  it", "won\xa0it")

# Each column's values from low to high. Those in one tuple mean the same.
LADDERS = {
    "late": [(99, None, -1), *((months,) for months in range(5))],
    "ratio": [(0.33,), (0.34,), (0.35,), (0.36,), (0.37,), (9.9, None)],
    "result": [("lost", "Lost"), ("unknown", "UNKNOWN.", None), WON, ("Émile", "E\u0301MILE")],
    "job": [("cook",), ("O'Neil's",), ("nurse", "Nurse"), ("a,b",), ("pilot",), ("zoo",)],
    "score": [("<600",), ("600-649",), ("650-699",), ("700-749",), ("750+",), (None,)],
    "years": [("<1",), ("1",), ("2",), ("17",), ("30",), (">35",), ("99", None)],
    "opened": [(datetime.date(2024, 2, day),) for day in (26, 27, 28, 29)],
    "seen": [(START + datetime.timedelta(hours=5 * step),) for step in range(5)],
}
GAP_CODES = ["late=99", "late=-1", "ratio=9.9", "result=unknown", "years=99"]


def raw_rows(seed):
    """A table, and its label, which follows from four of the columns in turn."""
    rng = np.random.default_rng(seed)
    steps = {name: rng.integers(len(ladder), size=ROWS) for name, ladder in LADDERS.items()}
    table = {
        name: [same[rng.integers(len(same))] for same in (ladder[step] for step in steps[name])]
        for name, ladder in LADDERS.items()
    }
    table["ratio"] = pa.array(table["ratio"], pa.float32())
    chosen = list(LADDERS)[seed % 2 :: 2]
    one, two, three, four = (
        steps[name] >= rng.integers(2, len(LADDERS[name]) - 1) for name in rng.permutation(chosen)
    )
    label = np.where(one, np.where(two, "a", "b"), np.where(three, "c", np.where(four, "d", "e")))
    return pa.table(table), label, chosen


@pytest.fixture(scope="module", params=SEEDS)
def fitted(request, tmp_path_factory):
    """A model of a raw file, the file's rows, and what `paritree predict` decides for them."""
    seed, folder = request.param, tmp_path_factory.mktemp("raw")
    table, label, chosen = raw_rows(seed)
    as_text = seed % 4 > 1
    data, saved, out = folder / ("t.csv" if as_text else "t.parquet"), folder / "m", folder / "out"
    write = pyarrow.csv.write_csv if as_text else pyarrow.parquet.write_table
    write(table.append_column("label", pa.array(label)), data)
    flags = ["--target=label", "--depth=3", "--threads=1", "--category-sets=job", "--score-depth=4"]
    flags += [f"--missing={code}" for code in GAP_CODES]
    assert main(["fit", str(data), *flags, "--output", str(saved)]) == 0
    assert main(["predict", str(saved), str(data), "--output", str(out)]) == 0
    with open(out, newline="") as file:
        decisions = [row["prediction"] for row in csv.DictReader(file)]
    model = paritree.Model.load(saved)
    assert {model.tree.schema.names[at] for at in model.tree.used_columns} >= set(chosen)
    if as_text:  # whose numbers are the doubles that they spell
        written = table["ratio"].cast(pa.string()).cast(pa.float64())
        table = table.set_column(table.column_names.index("ratio"), "ratio", written)
    return model, table, decisions, label


def test_python_decides_as_the_command_line_does(fitted):
    model, table, decisions, label = fitted
    assert model.predict(table).tolist() == decisions
    assert model.predict(table.to_pylist()).tolist() == decisions
    assert np.count_nonzero(label != decisions) == model.result.errors


@pytest.mark.slow
@pytest.mark.parametrize("host", NAMES)
def test_each_export_decides_as_the_command_line_does(fitted, hosts, host):
    model, table, decisions, _ = fitted
    assert hosts.decide(host, model.tree, table) == decisions
