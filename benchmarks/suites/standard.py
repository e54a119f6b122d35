"""Whole fits on the field's own suites, and on a seeded table of each kind, on one thread."""

from pathlib import Path

import numpy as np

import paritree

from .tables import binary_table, class_table, flag_table

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
SEEDED = {
    "small": lambda: binary_table(300, 4),
    "bits": lambda: binary_table(2000, 12),
    "classes": lambda: class_table(1500, 8, classes=6),
    "flags": lambda: flag_table(1000, 12)[:2],
}
PROBLEMS = [
    *("small:4", "bits:4", "bits:5", "classes:3"),
    *("binary/anneal:5", "binary/german-credit:4", "binary/kr-vs-kp:4", "binary/ionosphere:4"),
    *("numeric/banknote:3", "numeric/page:3", "numeric/rice:3", "numeric/fault:3"),
    *("numeric/avila:2", "numeric/htru:2"),
]


class Standard:
    params = (PROBLEMS,)
    param_names = ("problem",)
    rounds = 1

    def setup(self, problem):
        table, depth = problem.split(":")
        self.X, self.y = _read(table)
        self.model = paritree.FairTreeClassifier(max_depth=int(depth), time_limit=None, n_jobs=1)

    def time_fit(self, _):
        self.model.fit(self.X, self.y)

    def peakmem_fit(self, _):
        self.model.fit(self.X, self.y)

    def track_objective(self, _):
        return self.model.fit(self.X, self.y).result_.objective

    def track_subproblems(self, _):
        return self.model.fit(self.X, self.y).result_.subproblems

    track_subproblems.unit = "subproblems"


class Sparse(Standard):
    """TABLE:PENALTY, with no limit on depth."""

    params = (
        [
            *("small:0.02", "flags:0.005", "binary/anneal:0.02", "binary/kr-vs-kp:0.01"),
            *("binary/tic-tac-toe:0.01", "numeric/banknote:0.01"),
        ],
    )

    def setup(self, problem):
        table, penalty = problem.split(":")
        self.X, self.y = _read(table)
        self.model = paritree.FairTreeClassifier(
            max_depth=None, leaf_penalty=float(penalty), time_limit=None, n_jobs=1
        )


def _read(table):
    if table in SEEDED:
        return SEEDED[table]()
    path = DATA / f"{table}.txt.gz"
    if not path.exists():
        raise NotImplementedError(f"{path} is absent.")  # which asv takes as a skip
    values = np.loadtxt(path)
    return values[:, 1:], values[:, 0].astype(int)
