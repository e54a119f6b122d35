"""The problems that paritree's speed is measured on, written TABLE:DEPTH or TABLE:DEPTH:BOUND.

`python -m benchmarks.problems heart:4 BOUNDED` fits problems, or whole lists of them, with
paritree alone, and prints the time and the work of each.
"""

import argparse
import time
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks import datasets
from benchmarks.suites.tables import account_table, categorical_table, flag_table, numeric_table


class Problem(NamedTuple):
    table: str
    depth: int
    bound: float | None = None

    @property
    def name(self):
        return f"{self.table}:{self.depth}" + ("" if self.bound is None else f":{self.bound:g}")

    @classmethod
    def named(cls, name):
        table, depth, *bound = name.split(":")
        return cls(table, int(depth), *map(float, bound))


class Penalised(NamedTuple):
    """A table and a `leaf_penalty`, at any depth."""

    table: str
    penalty: float

    @property
    def name(self):
        return f"{self.table}@{self.penalty:g}"


class Table(NamedTuple):
    """Labels and groups are codes from 0 up."""

    X: pd.DataFrame
    y: np.ndarray
    groups: np.ndarray | None


def _listed(names):
    return [Problem.named(name) for name in names.split()]


# The real tables that pycontree or pystreed finishes within about a minute.
REFERENCE = _listed(
    "diabetes:3 titanic:4 heart:4 bank:3 titanic:2:0.05 credit:3:0.05 heart:2:0.05 adult:2:0.01"
)
CATEGORIES_ONLY = _listed("adult_categories:3 categories-2000x8:4")
UNBOUNDED = [
    *(problem for problem in REFERENCE if problem.bound is None),
    *_listed("breast_cancer:3 numbers-600x10:3 numbers-30000x16:2 bank-full:2"),
    *CATEGORIES_ONLY,
]
BOUNDED = [
    *(problem for problem in REFERENCE if problem.bound is not None),
    *_listed("numbers-150x5:2:0.05 categories-600x6:3:0.02 adult_categories:2:0.02"),
]
# Each with the peer and the easier problem whose time it may take a multiple of, and its gigabytes.
LARGE = {
    Problem("adult", 3, 0.05): ("pycontree", Problem("heart", 4), 1, None),
    Problem("adult", 3, 0.01): ("pycontree", Problem("heart", 4), 1, None),
    Problem("census", 2, 0.01): ("CART", Problem("census", 5), 1, 2),
    Problem("bank-full", 3, 0.01): ("pycontree", Problem("bank", 3), 10, 4),
    Problem("census", 3, 0.01): ("pycontree", Problem("bank", 3), 10, 4),
}
THREADS = _listed("adult:3:0.01 bank:4 heart:5:0.05 bank-full:3:0.01")
ANYTIME = _listed("diabetes:5 bank:4 bank:5 adult:4")
PREDICT = _listed("numbers-1000000x16:3 numbers-1000000x16:8")
SCALE = _listed("census:2:0.01 numbers-200000x8:2:0.05 categories-500000x12:3:0.05")
PROOFS = _listed("diabetes:5 bank:4 bank:5")

# The suites on which the field's solvers are compared.
_BINARY_TABLES = [
    "anneal",
    "australian-credit",
    "diabetes",
    "german-credit",
    "heart-cleveland",
    "hypothyroid",
    "kr-vs-kp",
    "tic-tac-toe",
    "vehicle",
    "yeast",
]
BINARY = [
    *(Problem(f"binary/{table}", 4) for table in [*_BINARY_TABLES, "ionosphere", "splice-1"]),
    *(Problem(f"binary/{table}", 5) for table in _BINARY_TABLES),
]
NUMERIC = [
    Problem(f"numeric/{table}", 3)
    for table in ("avila", "banknote", "bidding", "fault", "htru", "page", "raisin", "rice", "wilt")
] + [Problem("segment", 3)]
MANY_ROWS = _listed("numeric/avila:2 numeric/htru:2")

SPARSE = [
    *(Penalised(f"flags-{shape}", 0.02) for shape in ("150x20", "500x15", "2000x12")),
    Penalised("flags-200x10", 0.01),
    Penalised("flags-1000x12", 0.005),
    Penalised("flags-7000x12", 0.001),
    Penalised("iris", 0.01),
    Penalised("wine", 0.02),
    Penalised("binary/hypothyroid", 0.005),
    *(Penalised(f"binary/{table}", 0.01) for table in ("kr-vs-kp", "tic-tac-toe")),
    *(Penalised(f"binary/{table}", 0.02) for table in ("anneal", "australian-credit")),
    *(
        Penalised(f"binary/{table}", 0.03)
        for table in ("diabetes", "heart-cleveland", "ionosphere", "splice-1", "yeast")
    ),
]
HARD_SPARSE = [
    Penalised("binary/heart-cleveland", 0.02),
    Penalised("binary/hypothyroid", 0.002),
    Penalised("numeric/banknote", 0.005),
    Penalised("numeric/raisin", 0.02),
    Penalised("diabetes", 0.02),
]

_SYNTHETIC = {
    "numbers": numeric_table,
    "categories": categorical_table,
    "flags": flag_table,
    "accounts": account_table,
}


@cache
def load_table(name):
    """A public table, one from scikit-learn or River, or a seeded KIND-ROWSxCOLUMNS."""
    kind, _, shape = name.partition("-")
    if kind in _SYNTHETIC:
        X, y, groups = _SYNTHETIC[kind](*map(int, shape.split("x")))
    elif name in ("breast_cancer", "digits", "wine"):
        import sklearn.datasets

        X, y = getattr(sklearn.datasets, f"load_{name}")(return_X_y=True, as_frame=True)
        groups = None
    elif name == "segment":
        from river.datasets import ImageSegments

        # As many rows as the suite's training part has.
        X = pd.read_csv(ImageSegments().path).sample(frac=0.8, random_state=0)
        y, groups = X.pop("category"), None
    elif name == "taiwan":
        X = pd.read_csv(datasets.DATA / "taiwan.csv.gz").drop(columns="ID")
        y, groups = X.pop("default payment next month"), X.pop("SEX")
    else:
        X, y, groups = datasets.load(name.removesuffix("_categories"))
        if name.endswith("_categories"):
            X = X.select_dtypes(exclude="number")
    return Table(pd.DataFrame(X), _codes(y), None if groups is None else _codes(groups))


def _codes(values):
    return pd.factorize(values, sort=True)[0]


def main():
    from paritree import FairTreeClassifier

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["UNBOUNDED", "BOUNDED"])
    parser.add_argument("--threads", type=int, nargs="+", default=[1])
    parser.add_argument("--time-limit", type=float, default=60)
    args = parser.parse_args()
    print(
        f"{'':30}{'threads':>7} {'status':12}{'errors':>8}{'bound':>8}{'wall':>9}{'CPU':>9}"
        f"{'subproblems':>13}"
    )
    for name in args.names:
        for problem in globals()[name] if name.isupper() else [Problem.named(name)]:
            X, y, groups = load_table(problem.table)
            model = FairTreeClassifier(
                max_depth=problem.depth,
                max_disparity=problem.bound,
                split_on_sensitive=True,  # as the peers and the thesis do
                time_limit=args.time_limit,
            )
            proved = set()
            for threads in args.threads:
                start = time.process_time()
                model.set_params(n_jobs=threads).fit(X, y, sensitive_features=groups)
                result, cpu = model.result_, time.process_time() - start
                print(
                    f"{problem.name:30}{threads:7} {result.status:12}{result.errors:8}"
                    f"{result.lower_bound:8}{result.seconds:9.3f}{cpu:9.3f}{result.subproblems:13,}",
                    flush=True,
                )
                if result.status == "optimal":
                    proved.add(str(model.tree_))
            if len(proved) > 1:
                raise SystemExit("The threads changed the tree.")


if __name__ == "__main__":
    main()
