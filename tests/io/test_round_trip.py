"""Any table, written in each format and read back by `predict`, gets Python's decisions."""

import gzip
import os
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from applicants import decisions, predict
from paritree import FairTreeClassifier

WORDS = ["NA", "?", "null", "Total", "007", "7", "a,b", 'say "x"', "it's", "São Paulo", "東京"]
WORDS += ["-", "1.5", "=sum", "two\nlines", "Source: x", "5%", "a;b", "True", "{x}"]


def draw_column(random, n):
    kind = random.integers(10)
    ticks = random.integers(-50, 50, n)
    start = pd.Timestamp("2021-03-01")
    column = pd.Series(
        [
            lambda: ticks / 8,
            lambda: np.round(random.normal(size=n) * 10.0 ** random.integers(-3, 6), 6),
            lambda: pd.array(ticks + 2**60, "Int64"),
            lambda: random.choice(random.choice(WORDS, 4), n),
            lambda: pd.array(ticks > 0, "boolean"),
            lambda: start + pd.to_timedelta(ticks, "D"),
            lambda: (start + pd.to_timedelta(ticks, "h")).tz_localize("Asia/Kolkata"),
            lambda: start + pd.to_timedelta(ticks, "ns"),
            lambda: pd.to_timedelta(ticks * 1234, "s"),
            lambda: pd.Categorical.from_codes(ticks % 5, random.permutation(WORDS)[:5], True),
        ][kind]()
    )
    return column.mask(random.random(n) < random.choice([0, 0.1, 0.6]))


def as_text(X):
    """For formats that lack a type, or would round its values."""
    plain = {name: str(X[name].dtype) in ("float64", "boolean") for name in X}
    return pd.DataFrame(
        {n: X[n] if plain[n] else X[n].astype(object).map(str).mask(X[n].isna()) for n in X}
    )


def write_arff(X, path):
    def cell(value):
        escaped = str(value).replace("'", "\\'").replace("\n", "\\n")
        return "?" if pd.isna(value) else f"'{escaped}'"

    lines = ["@relation r", *(f"@attribute '{name}' string" for name in X), "@data"]
    lines += [",".join(map(cell, row)) for row in X.astype(object).itertuples(index=False)]
    Path(path).write_text("\n".join(lines), encoding="utf-8")


def write_zip(X, path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("table.csv", X.to_csv(index=False))


FORMATS = {
    "csv": lambda X, path: X.to_csv(path, index=False),
    "csv with an index": lambda X, path: X.to_csv(path),
    "tsv in UTF-16": lambda X, path: X.to_csv(path, sep="\t", index=False, encoding="utf-16"),
    "gzip": lambda X, path: Path(path).write_bytes(gzip.compress(X.to_csv(index=False).encode())),
    "zip": write_zip,
    "parquet": lambda X, path: X.to_parquet(path),
    "parquet from polars": lambda X, path: pl.from_pandas(X).write_parquet(path),
    "arrow": lambda X, path: X.to_feather(path),
    "json lines": lambda X, path: as_text(X).to_json(path, orient="records", lines=True),
    "json": lambda X, path: as_text(X).to_json(path, orient="records"),
    "xlsx": lambda X, path: as_text(X).replace("=sum", "'=sum").to_excel(path),
    "arff": write_arff,
}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("ROUND_TRIPS", "12"))))
def test_predict_decides_every_row_as_python_does(seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame({f"c{at}": draw_column(random, 60) for at in range(random.integers(1, 5))})
    model = FairTreeClassifier(max_depth=2, n_jobs=1).fit(X, random.choice(["no", "yes"], 60))
    model.save("tree.json")
    X = X.sample(random.integers(1, 60), random_state=seed).reset_index(drop=True)
    for name, write in FORMATS.items():
        write(X, path := "table.xlsx" if name == "xlsx" else "table")
        assert decisions(predict(path)) == list(model.predict(X)), name
