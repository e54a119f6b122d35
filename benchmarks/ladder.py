"""Whether more freedom ever gives a worse tree, over seeded random policies on the public tables.

python -m benchmarks.ladder [--seeds FIRST END] [--most WORK] [--least WORK]

Each easier problem that is proved within --most units of work sets a test. Depths 3 and 4 over all
thresholds must match it within five times its work, or within --least if that is more.
"""

import argparse
import warnings
from collections import Counter
from functools import cache

import numpy as np
import pandas as pd

import paritree
from benchmarks import datasets
from benchmarks.problems import load_table

TABLES = ["adult", "bank", "bank-full", "credit", "heart", "titanic", "taiwan", "hmda"]
EASIER = [(1, False), (2, False), (3, True), (3, False), (4, True)]  # a depth, and if on the grid


@cache
def prepared(name):
    """The table, the favourable label's share, and seven quantiles of each numeric column."""
    if name == "taiwan":
        X = pd.read_csv(datasets.DATA / "taiwan.csv.gz").drop(columns="ID")
        y, groups = 1 - X.pop("default payment next month"), X.pop("SEX")
    elif name == "hmda":
        X = pd.read_csv(datasets.DATA / "hmda.csv.gz").dropna(subset="female")
        X, y, groups = X.loc[:, "term_360":], 1 - X["high_priced"], X["female"]
        X = X.drop(columns="high_priced", errors="ignore")
    else:
        X, y, groups = load_table(name)
        X = X.drop(columns=["sex", "Sex"], errors="ignore")
    numbers = X.select_dtypes("number")
    grid = {c: np.unique(numbers[c].quantile(np.arange(1, 8) / 8)).tolist() for c in numbers}
    table = paritree.PreparedTable(X, y, sensitive_features=groups, quantities={"bad": 1 - y})
    return table, y.mean(), grid, numbers.corrwith(pd.Series(np.asarray(y), numbers.index))


def policy(random, share, trends):
    """A tight rule on parity, and each other kind of rule half of the time."""
    rules = {"pos_label": 1, "class_weight": "balanced", "constraints": []}
    if random.random() < 0.5:
        rules["max_disparity"] = random.choice([0.005, 0.01, 0.02, 0.05])
    else:
        rules["min_ratio"] = random.choice([0.8, 0.9, 0.95, 0.98])
    has_rate, has_mean, has_budget, has_leaves, has_size, is_monotone = random.random(6) < 0.5
    if has_rate:
        low = round(random.uniform(0.2, 0.7), 2)
        rules["selection_rate"] = (low, round(low + random.choice([0.01, 0.05, 0.2]), 2))
    if has_mean:
        most = round((1 - share) * random.uniform(0.85, 0.98), 3)
        rules["constraints"].append(paritree.SelectedMean("bad", at_most=most))
    if has_budget:
        rules["constraints"].append(paritree.ColumnBudget(int(random.integers(2, 5))))
    if has_leaves:
        rules["max_leaf_nodes"] = int(random.integers(4, 9))
    if has_size:
        rules["min_samples_leaf"] = float(random.choice([0.01, 0.05]))
    if is_monotone:
        chosen = [column for column in trends.index if random.random() < 0.5]
        rules["monotonic_cst"] = {column: 1 if trends[column] > 0 else -1 for column in chosen}
    return rules


def fit(table, depth, work, enough=None, **rules):
    """The result, or None without a tree. It stops once its objective is `enough`."""

    def suffices(standing):
        return None not in (enough, standing.objective) and standing.objective <= enough

    limits = {"work_limit": work, "time_limit": None, "n_jobs": 1, "progress": suffices}
    try:
        return table.fit(max_depth=depth, **limits, **rules).result
    except (paritree.InfeasibleError, paritree.NoTreeFoundError):
        return None


def check(seed, most, least):
    """Yields each comparison's verdict, and prints those that are lost."""
    name = TABLES[seed % len(TABLES)]
    table, share, grid, trends = prepared(name)
    rules = policy(np.random.default_rng(seed), share, trends)
    reached = {}  # by depth: an objective, and the work that sufficed for it
    for depth, on_grid in EASIER:
        easier = fit(table, depth, most, thresholds=grid if on_grid else None, **rules)
        if easier is None or easier.status != "optimal":
            if easier is not None and on_grid:
                break  # the rest are harder still
            continue
        limit, enough = max(least, 5 * easier.work), easier.objective + 1e-6
        for harder in range(max(3, depth + (not on_grid)), 5):
            objective, work = reached.get(harder, (np.inf, 0))
            if objective > enough or work > limit:
                found = fit(table, harder, limit, enough, **rules)
                objective, _ = reached[harder] = (
                    (found.objective, found.work) if found else (np.inf, 0)
                )
            verdict = "no worse" if objective <= enough else "worse" if found else "no tree"
            if verdict != "no worse":
                print(
                    f"seed {seed}, {name}: depth {harder} has {objective:.1f} at {limit:.2g}; "
                    f"depth {depth}{' on the grid' * on_grid} has {easier.objective:.1f}",
                    flush=True,
                )
            yield verdict


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, nargs=2, default=[0, 100])
    parser.add_argument("--most", type=float, default=2e8)
    parser.add_argument("--least", type=float, default=2e8)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    verdicts = Counter(v for seed in range(*args.seeds) for v in check(seed, args.most, args.least))
    print(", ".join(f"{verdicts[v]} {v}" for v in ("no worse", "worse", "no tree")))
    raise SystemExit(verdicts.total() > verdicts["no worse"])


if __name__ == "__main__":
    main()
