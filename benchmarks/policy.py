"""Whole policies on public tables, by default on one thread.

python -m benchmarks.policy [card] [hmda] [monotone] [cart] [columns] [--depths D ...]
    [--threads N] [--time-limit SECONDS]
"""

import argparse
import time
import warnings
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from benchmarks import datasets
from paritree import ColumnBudget, FairTreeClassifier, Parity, PreparedTable

ADULT_RISING = {"education-num": 1, "hours-per-week": 1, "capital-gain": 1}
ADULT_POLICY = {"monotonic_cst": ADULT_RISING, "pos_label": ">50K"}
LIMITS = {"n_jobs": 1}


def fit(title, X, y, metadata=None, **params):
    """Prints and returns the result and its CPU seconds."""
    began = time.process_time()
    result = FairTreeClassifier(**LIMITS | params).fit(X, y, **(metadata or {})).result_
    seconds = time.process_time() - began
    print(
        f"{title}: {result.status}, objective {result.objective:,.10g}, "
        f"lower bound {result.lower_bound:,.10g}, {result.leaves} leaves, {seconds:.2f} s of CPU"
        f" in {result.seconds:.2f} s",
        flush=True,
    )
    return result, seconds


def hmda_problem():
    """A standard-rate offer gains a unit for each unit lent, and loses six if it is underpriced."""
    X = pd.read_csv(datasets.DATA / "hmda.csv.gz")
    y = X.pop("high_priced")
    people = {
        "race": X["black"].map({1: "black"}).fillna(X["white"].map({1: "white"})),
        "sex": X["female"].map({1: "female", 0: "male"}),
        "age": X["agegte62"].map({1: "62 or over", 0: "under 62"}),
    }
    X = X.loc[:, "term_360":]
    # The amounts come standardised, so they are shifted to be positive.
    amount = (100 * (X["loan_amount_std"] - X["loan_amount_std"].min()) + 5).round()
    costs = np.column_stack([amount * np.where(y == 1, 6, -1), np.zeros(len(y))])
    params = {
        "pos_label": 0,
        "max_leaf_nodes": 6,
        "min_samples_leaf": 0.01,
        "monotonic_cst": {
            "income_std": 1,
            "debt_to_income_ratio_std": -1,
            "loan_to_value_ratio_std": -1,
        },
        "constraints": [
            Parity("race", min_ratio=0.8, reference="white"),
            Parity("sex", min_ratio=0.8),
            Parity("age", min_ratio=0.8),
        ],
    }
    return X, y, {"sensitive_features": people, "costs": costs}, params


def hmda(depths):
    X, y, metadata, params = hmda_problem()
    for depth in depths or (2, 3):
        fit(f"HMDA, depth {depth}", X, y, metadata, max_depth=depth, **params)


def card_problem(grid=None):
    """A card gains a tenth of its limit, or loses half of it on a default.

    With `grid`, each column has only that many quantiles as thresholds.
    """
    X = pd.read_csv(datasets.DATA / "taiwan.csv.gz").drop(columns="ID")
    y = X.pop("default payment next month")
    people = {"sex": X.pop("SEX"), "age": X.pop("AGE")}
    costs = np.column_stack([X["LIMIT_BAL"] * np.where(y == 1, 0.5, -0.1), np.zeros(len(y))])
    payments = {name: 1 if "AMT" in name else -1 for name in X if name.startswith("PAY_")}
    params = {
        "pos_label": 0,
        "max_leaf_nodes": 6,
        "min_samples_leaf": 0.01,
        "monotonic_cst": {"LIMIT_BAL": 1, **payments},
        "selection_rate": (0.55, 0.8),
        "constraints": [
            Parity("sex", min_ratio=0.95),
            Parity("age", min_ratio=0.8, bins=[25, 62]),
            ColumnBudget(4),
        ],
    }
    if grid:
        shares = np.arange(1, grid + 1) / (grid + 1)
        params["thresholds"] = {name: np.unique(X[name].quantile(shares)).tolist() for name in X}
    return X, y, {"sensitive_features": people, "costs": costs}, params


def card(depths):
    """Every threshold up to depth 3, and seven a column from depth 3."""
    for depth in depths or (2, 3, 4):
        for grid in [7] * (depth >= 3) + [None] * (depth <= 3):
            X, y, metadata, params = card_problem(grid)
            title = f"Card policy, depth {depth}, {grid or 'all'} thresholds"
            fit(title, X, y, metadata, max_depth=depth, **params)


def monotone(depths):
    X, y, sex = datasets.load("adult")
    for depth in depths or (3,):
        params = {"max_depth": depth, "max_disparity": 0.05, **ADULT_POLICY}
        fit(
            f"Adult, depth {depth}, bound 0.05, monotone",
            X,
            y,
            {"sensitive_features": sex},
            **params,
        )


def cart(depths):
    """Beside scikit-learn's greedy tree, which is given the categories one-hot."""
    X, y, _ = datasets.load("adult")
    wide = pd.get_dummies(X)
    directions = [ADULT_RISING.get(name, 0) for name in wide]
    for depth in depths or range(1, 7):
        greedy = DecisionTreeClassifier(max_depth=depth, monotonic_cst=directions, random_state=0)
        errors = (greedy.fit(wide, y).predict(wide) != y).sum()
        title = f"Adult, depth {depth}, monotone (CART: {errors:,} errors)"
        fit(title, X, y, max_depth=depth, time_limit=10, **ADULT_POLICY)


def columns(_):
    """Beside a loop over every pair of columns, which must find the same optimum."""
    for table, depth in ("bank", 3), ("census", 2):
        X, y, groups = datasets.load(table)
        params = {"max_depth": depth, "max_disparity": 0.01}
        title = f"{table}, depth {depth}, bound 0.01, two columns"
        metadata = {"sensitive_features": groups}
        result, seconds = fit(title, X, y, metadata, constraints=[ColumnBudget(2)], **params)
        coded = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
        coded_y, metadata = y.astype("category"), {"sensitive_features": groups.astype("category")}
        began = time.process_time()
        errors = min(
            PreparedTable(coded[list(pair)], coded_y, **metadata)
            .fit(n_jobs=1, **params)
            .result.errors
            for pair in combinations(X, 2)
        )
        loop = time.process_time() - began
        print(f"  every pair: {errors:,} errors, {loop:.2f} s, {loop / seconds:.1f} times as long")
        if result.status == "optimal" and result.errors != errors:
            raise SystemExit("The two optima differ.")


PARTS = {part.__name__: part for part in (card, hmda, monotone, cart, columns)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--depths", type=int, nargs="+")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--time-limit", type=float, default=60)
    args = parser.parse_args()
    LIMITS.update(n_jobs=args.threads, time_limit=args.time_limit)
    warnings.simplefilter("ignore")
    for name in args.parts or PARTS:
        PARTS[name](args.depths)


if __name__ == "__main__":
    main()
