"""Sixty applicants whom one right reading of a column decides, and commands to run on them."""

import csv
import json
import re
import warnings
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from types import SimpleNamespace

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from paritree import FairTreeClassifier
from paritree.cli import main

ROLES = ("--target", "approved", "--sensitive", "sex")
UNNAMED_ROLES = ("--no-header", "--target", "column_3", "--sensitive", "column_2")
N = 60
SEX = ["F", "M"] * (N // 2)
RANK = [i * 7 % 12 for i in range(N)]  # 0 to 11, five times each, in no order
LABEL = ["yes" if rank >= 6 else "no" for rank in RANK]
INCOME = [1000 + 100 * rank for rank in RANK]  # approved from 1600 up
NOISE = [i * 3 % 5 for i in range(N)]  # says nothing of the label


def run(*args):
    """Runs a command in this process, in the current folder."""
    with redirect_stdout(StringIO()) as out, redirect_stderr(StringIO()) as err:
        status = main(list(args))
    return SimpleNamespace(returncode=status, stdout=out.getvalue(), stderr=err.getvalue())


def write(name, *lines):
    Path(name).write_text("\n".join(lines) + "\n")
    return name


def rows(*columns, separator=","):
    return [separator.join(map(str, row)) for row in zip(*columns, strict=True)]


def frame(**columns):
    return pd.DataFrame({"sex": SEX, "approved": LABEL} | columns)


def table(**columns):
    frame(**columns).to_csv("train.csv", index=False)
    return "train.csv"


def arff(attribute, data):
    header = [f"@attribute {a}" for a in (attribute, "sex {F,M}", "approved {no,yes}")]
    return write("train.arff", "@relation loans", *header, "@data", *data)


def fit(name, *flags, roles=ROLES):
    return run("fit", name, *roles, "--depth", "1", "--json", "--output", "tree.json", *flags)


def report(done):
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def assert_perfect(done):
    """One split on the right reading of the column decides every row rightly."""
    assert (report(done)["rows"], report(done)["errors"]) == (N, 0), done.stderr


def predict(name, *flags):
    return run("predict", "tree.json", name, *flags)


def decisions(done):
    assert done.returncode == 0, done.stderr
    return [row["prediction"] for row in csv.DictReader(done.stdout.splitlines())]


def refused(done, cause):
    return done.returncode == 2 and re.search(cause, done.stderr, re.IGNORECASE)


def stump(X, y=LABEL, **given):
    return FairTreeClassifier(max_depth=1, n_jobs=1).fit(X, y, **given)


def remarks_of(action):
    """What `action` returns (None if it refuses), and the text of its warnings or refusal."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            return action(), " ".join(str(warning.message) for warning in caught)
        except (ValueError, TypeError) as error:
            return None, str(error)


def in_duckdb(sql, people, zone="UTC"):
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        database.execute(f"SET TimeZone = '{zone}'")
        database.register("people", people)
        return [row[0] for row in database.execute(f"SELECT {sql}\nFROM people").fetchall()]


def parquet(**columns):
    pq.write_table(pa.table({"sex": SEX, "approved": LABEL} | columns), "train.parquet")
    return "train.parquet"
