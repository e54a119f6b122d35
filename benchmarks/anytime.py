"""Large tables under a time limit, beside scikit-learn's CART.

python -m benchmarks.anytime [SECTION ...] [--tables ROWSxCOLUMNS:DEPTH ...] [--scale 0.2]

cart      paritree gets the time that CART took: with no bound, a slack bound and a tight one
early     the tree after 1 and 3 seconds
rows      the time and memory that reach CART's errors, at a tenth of the rows and at all
memory    the process's growth under a memory_limit
monotone  Adult with three rising columns, beside CART under the same rule
"""

import argparse
import math
import time
import warnings
from functools import cache
from typing import NamedTuple

import numpy as np

import paritree
from benchmarks.peers.child import run_capped

TABLES = ["1000000x10:8", "200000x20:20", "5000x1000:2"]
BOUND = 0.02
RISING = ["education-num", "hours-per-week", "capital-gain"]


class Case(NamedTuple):
    rows: int
    columns: int
    depth: int

    @classmethod
    def named(cls, name, scale):
        shape, depth = name.split(":")
        rows, columns = map(int, shape.split("x"))
        return cls(round(rows * scale), columns, int(depth))

    def __str__(self):
        return f"{self.rows:,} x {self.columns:,}, depth {self.depth}"

    @property
    def input_bytes(self):
        return 8 * self.rows * self.columns

    def table(self):
        """Normal columns, of which two lean with the group, and a noisy, curved boundary."""
        random = np.random.default_rng(0)
        X = random.normal(size=(self.rows, self.columns))
        groups = random.random(self.rows) < 0.4
        X[:, 0] += 0.5 * groups
        X[:, 4] -= 0.5 * groups
        score = X[:, 0] + X[:, 1] * X[:, 2] + np.sin(2 * X[:, 3]) - 0.3 * X[:, 4] + 0.3 * groups
        return X, score + 0.7 * random.normal(size=self.rows) > 0.4, groups


class Cart(NamedTuple):
    seconds: float
    errors: int
    disparity: float
    relabelled: int  # no labels for its leaves meet BOUND with fewer errors


@cache
def cart(case):
    from scipy.optimize import linprog
    from sklearn.tree import DecisionTreeClassifier

    X, y, groups = case.table()
    start = time.process_time()
    tree = DecisionTreeClassifier(max_depth=case.depth, random_state=0).fit(X, y)
    seconds = time.process_time() - start
    leaves, decisions = tree.apply(X), tree.predict(X)
    shares = np.where(groups, 1 / groups.sum(), -1 / (~groups).sum())
    gaps = np.bincount(leaves, shares) * case.rows
    losses = np.bincount(leaves, np.where(y, -1, 1))
    # Labels may be fractions here, which can only flatter CART.
    best = linprog(losses, [gaps, -gaps], [BOUND * case.rows] * 2, bounds=(0, 1)).fun + y.sum()
    errors = int((decisions != y).sum())
    return Cart(seconds, errors, abs(shares @ decisions), math.ceil(best - 1e-6))


def prepare(case, params, enough):
    X, y, groups = case.table()
    model = paritree.FairTreeClassifier(case.depth, **params)

    def work():
        if enough is None:
            return model.fit(X, y, sensitive_features=groups).result_
        table = paritree.PreparedTable(X, y, sensitive_features=groups)

        def suffices(standing):
            return standing.objective is not None and standing.objective <= enough

        return table.fit(max_depth=case.depth, progress=suffices, **params).result

    return work, lambda result: {"result": result}


def fit(case, label, enough=None, **params):
    """Fit in a process of its own, stopping at `enough` errors if given, and print the outcome."""
    timing = run_capped(prepare, case, params, enough, cap=600, repeat_seconds=0)
    result = timing.facts["result"]
    print(
        f"  {label:28}{result.errors:10,} errors{timing.seconds:7.1f} s  {result.status:13}"
        f"grew {timing.added_bytes / 2**20:5.0f} MB, "
        f"{timing.added_bytes / case.input_bytes:.1f} times the input; "
        f"peak {timing.peak_bytes / 2**20:.0f} MB",
        flush=True,
    )
    return timing


def beside_cart(case, threads):
    peer = cart(case)
    print(f"  {'CART':28}{peer.errors:10,} errors{peer.seconds:7.1f} s")
    limits = {"time_limit": peer.seconds, "n_jobs": threads}
    free = fit(case, "no bound", **limits).facts["result"]
    slack = round(max(free.disparity, peer.disparity) + 0.05, 2)
    fit(case, f"slack bound {slack}", max_disparity=slack, **limits)
    print(f"  {f'CART relabelled to {BOUND}':28}{peer.relabelled:10,} errors")
    fit(case, f"bound {BOUND}", max_disparity=BOUND, **limits)


def early(case, threads):
    for seconds in (1, 3):
        fit(
            case,
            f"bound {BOUND}, {seconds} s",
            max_disparity=BOUND,
            time_limit=seconds,
            n_jobs=threads,
        )


def rows(case, threads):
    few, many = (
        fit(own, f"{own.rows:,} rows", cart(own).relabelled, max_disparity=BOUND, n_jobs=threads)
        for own in (case._replace(rows=case.rows // 10), case)
    )
    print(
        f"  {many.seconds / few.seconds:.1f} times the time, "
        f"{many.added_bytes / few.added_bytes:.1f} times the memory"
    )


def memory(case, threads):
    for times in (4, 8, 16):
        megabytes = times * case.input_bytes / 2**20
        limits = {"memory_limit": megabytes, "time_limit": None if times == 16 else 5}
        fit(case, f"limit {megabytes:.0f} MB", max_disparity=BOUND, n_jobs=threads, **limits)


def monotone(threads):
    import pandas as pd
    from sklearn.tree import DecisionTreeClassifier

    X, y, _ = paritree.load_adult()
    X = pd.DataFrame(X).drop(columns="fnlwgt")
    matrix = pd.get_dummies(X)
    rising = [int(name in RISING) for name in matrix]
    for depth in range(2, 7):
        peer = DecisionTreeClassifier(max_depth=depth, monotonic_cst=rising, random_state=0)
        errors = (peer.fit(matrix, y).predict(matrix) != y).sum()
        model = paritree.FairTreeClassifier(
            depth,
            monotonic_cst=dict.fromkeys(RISING, 1),
            pos_label=">50K",
            time_limit=10,
            n_jobs=threads,
        )
        result = model.fit(X, y).result_
        print(
            f"  depth {depth}: {result.errors:,} errors in {result.seconds:.1f} s, {result.status};"
            f" CART {errors:,}",
            flush=True,
        )


def main():
    by_table = {"cart": beside_cart, "early": early, "rows": rows, "memory": memory}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sections", nargs="*", default=["cart"])
    parser.add_argument("--tables", nargs="+", default=TABLES)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the rows")
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    warnings.simplefilter("ignore", paritree.LimitWarning)
    for section in args.sections:
        if section == "monotone":
            monotone(args.threads)
            continue
        for case in (Case.named(name, args.scale) for name in args.tables):
            print(f"{section}: {case}", flush=True)
            by_table[section](case, args.threads)


if __name__ == "__main__":
    main()
