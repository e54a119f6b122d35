"""Held-out accuracy and disparity beside fairlearn's ExponentiatedGradient over CART.

python -m benchmarks.held_out [TABLE ...] [--splits N] [--depth N] [--bound E]
"""

import argparse
import time
import warnings

import numpy as np
import pandas as pd
from fairlearn.reductions import DemographicParity, ExponentiatedGradient
from sklearn.model_selection import ShuffleSplit
from sklearn.tree import DecisionTreeClassifier

import paritree
from benchmarks import datasets

# With no bound, bank-full's gap is already under 0.05.
BOUNDS = {"adult": 0.05, "bank-full": 0.01}


def fit_ours(data, train, test, bound, **params):
    """Each held-out row's chance of being selected, and whether the tree was proved optimal."""
    model = paritree.FairTreeClassifier(max_disparity=bound, n_jobs=1, **params)
    model.fit(data.X.iloc[train], data.y.iloc[train], sensitive_features=data.sensitive.iloc[train])
    selected = model.predict(data.X.iloc[test]) == model.classes_[-1]
    return selected.astype(float), model.result_.status == "optimal"


def fit_fairlearn(data, train, test, bound, max_depth):
    """Likewise. Its model is a random mix of trees, scored by its expectation."""
    X = pd.get_dummies(data.X).to_numpy(np.float32)
    y, groups = (data.y == data.y.max()).to_numpy(int), data.sensitive.to_numpy()
    # Its bound is on each group's distance from the overall rate. With two groups the smaller is
    # the further away, by the disparity times the larger one's share.
    larger_share = data.sensitive.iloc[train].value_counts(normalize=True).max()
    model = ExponentiatedGradient(
        DecisionTreeClassifier(max_depth=max_depth, random_state=0),
        DemographicParity(difference_bound=bound * larger_share),
    ).fit(X[train], y[train], sensitive_features=groups[train])
    mix = model.weights_[model.weights_ > 0]
    return sum(share * model.predictors_[i].predict(X[test]) for i, share in mix.items()), False


def score(data, splits, bound, learner, **params):
    for train, test in ShuffleSplit(splits, test_size=0.3, random_state=0).split(data.X):
        began = time.process_time()
        chance, proved = learner(data, train, test, bound, **params)
        seconds = time.process_time() - began
        favourable = (data.y == data.y.max()).to_numpy()[test]
        rates = pd.Series(chance).groupby(data.sensitive.to_numpy()[test]).mean()
        yield {
            "accuracy": np.where(favourable, chance, 1 - chance).mean(),
            "disparity": rates.max() - rates.min(),
            "proved": proved,
            "seconds": seconds,
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", default=list(BOUNDS))
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--depth", type=int, default=3)
    parser.add_argument("--bound", type=float)
    parser.add_argument("--time-limit", type=float, default=60)
    args = parser.parse_args()
    warnings.simplefilter("ignore", paritree.ParitreeWarning)
    limit = {"time_limit": args.time_limit}
    learners = {
        "ExponentiatedGradient": (fit_fairlearn, {}),
        "paritree": (fit_ours, limit),
        "paritree, `confidence=0.95`": (fit_ours, {"confidence": 0.95, **limit}),
    }
    print("| table | bound | learner | accuracy | disparity | over the bound | proved | CPU s |")
    print("| --- " * 8 + "|")
    for table in args.tables:
        data = datasets.load(table)
        bound = BOUNDS.get(table, 0.05) if args.bound is None else args.bound
        for name, (learner, params) in learners.items():
            found = pd.DataFrame(
                score(data, args.splits, bound, learner, max_depth=args.depth, **params)
            )
            mean, spread = found.mean(), found.std()
            print(
                f"| {table} | {bound} | {name} | {mean.accuracy:.4f} ± {spread.accuracy:.4f} "
                f"| {mean.disparity:.4f} ± {spread.disparity:.4f} "
                f"| {(found.disparity > bound).sum()} of {args.splits} | {found.proved.sum()} "
                f"| {mean.seconds:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
