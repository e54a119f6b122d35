"""The public tables that paritree is checked on, each prepared as for its known optima.

They are read in place from ../shared/data, beside the checkout.
"""

import csv
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pandas as pd

SHARED = Path(__file__).resolve().parents[2] / "shared"
DATA = SHARED / "data"
OPTIMA = SHARED / "reference" / "optima.csv"


class Dataset(NamedTuple):
    """Categorical columns of `X` are text. The favourable label sorts last."""

    X: pd.DataFrame
    y: pd.Series
    sensitive: pd.Series | None


class Optimum(NamedTuple):
    """The fewest training errors at a depth, under a bound on the demographic disparity."""

    table: str
    depth: int
    max_disparity: float | None
    errors: int
    confirmed_by: str

    def __str__(self):
        bound = "" if self.max_disparity is None else f":{self.max_disparity:g}"
        return f"{self.table}:{self.depth}{bound}"


def _read(file, **options):
    # Only an empty cell is a gap: "?" and "NA" are categories.
    return pd.read_csv(DATA / file, keep_default_na=False, na_values=[""], **options)


def _iris():
    X = _read("iris.csv")
    return Dataset(X, X.pop("class"), None)


def _diabetes():
    X = _read("diabetes.csv")
    return Dataset(X, X.pop("Outcome"), None)


def _bank():
    X = _read("bank.csv", sep=";")
    return Dataset(X, X.pop("y"), (X["marital"] == "married").rename("married"))


def _bank_full():
    X = _read("bank-full.csv.gz", sep=";")
    return Dataset(X, X.pop("y"), (X.pop("marital") == "married").rename("married"))


def _credit():
    X = _read("credit.csv").fillna({"numb_of_years_in_company": 1})
    return Dataset(X, X.pop("credit_screening"), X["sex"])


def _heart():
    X = pd.read_csv(DATA / "heart.csv", na_values="?").dropna().reset_index(drop=True)
    for name in ("cp", "restecg", "slope", "thal"):
        X[name] = X[name].astype(int).astype(str)
    return Dataset(X, (X.pop("num") > 0).astype(int), X["sex"])


def _titanic():
    X = _read("titanic.csv").drop(columns=["PassengerId", "Name", "Ticket", "Cabin"])
    X = X.dropna().reset_index(drop=True).astype({"Pclass": str})
    return Dataset(X, X.pop("Survived"), X["Sex"])


def _adult():
    X = _read("adult.csv.gz").drop(columns="fnlwgt")
    return Dataset(X, X.pop("income"), X.pop("sex"))


def _census():
    X = _read("census.csv.gz").drop(columns="instance weight")
    return Dataset(X, X.pop("income"), X.pop("sex"))


def _standard(name):
    """The label comes first."""
    X = pd.read_csv(DATA / f"{name}.txt.gz", sep=r"\s+", header=None, float_precision="round_trip")
    return Dataset(X, X.pop(0), None)


_LOADERS = {
    "iris": _iris,
    "diabetes": _diabetes,
    "bank": _bank,
    "credit": _credit,
    "heart": _heart,
    "titanic": _titanic,
    "bank-full": _bank_full,
    "adult": _adult,
    "census": _census,
}
NAMES = tuple(_LOADERS)


@cache
def load(name):
    """One of NAMES, or a table of a standard suite, such as binary/anneal or numeric/rice.

    Every call gives the same objects, so leave them unchanged.
    """
    return _standard(name) if "/" in name else _LOADERS[name]()


def optima():
    """Every known optimum, or none if the reference file is absent."""
    if not OPTIMA.exists():
        return []
    with OPTIMA.open(newline="") as file:
        return [
            Optimum(
                row["table"],
                int(row["depth"]),
                float(row["max_disparity"]) if row["max_disparity"] else None,
                int(row["errors"]),
                row["confirmed_by"],
            )
            for row in csv.DictReader(file)
        ]
