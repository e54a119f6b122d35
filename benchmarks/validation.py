"""The figures of the validation tools: the alternative's proof, the scores' AUC, and reasons.

python -m benchmarks.validation [alternative | scores | reasons ...] [--splits N] [--time-limit S]
"""

import argparse
import time
import warnings

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import ShuffleSplit, cross_val_predict
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

import paritree
from benchmarks import datasets
from paritree.fitting.fit import fit_task
from paritree.fitting.settings import Settings
from paritree.problem.cases import Cases
from paritree.scoring.scores import with_scores


def timed(call, *arguments, **more):
    began = time.process_time()
    found = call(*arguments, **more)
    return found, time.process_time() - began


def heading(*names):
    print(f"\n| {' | '.join(names)} |\n{'| --- ' * len(names)}|")


def alternative(_):
    """Adult at depth 3, against histogram boosting with 3 points of loss allowed."""
    X, y, sex = datasets.load("adult")
    boosting, matrix = HistGradientBoostingClassifier(random_state=0), pd.get_dummies(X)
    incumbents = {
        "out of fold": cross_val_predict(boosting, matrix, y, cv=3),
        "on its training rows": boosting.fit(matrix, y).predict(matrix),
    }
    heading(
        "boosting's decisions",
        "accuracy",
        "disparity",
        "tree's accuracy",
        "tree's disparity",
        "status",
        "solves",
        "CPU s",
    )
    for name, decisions in incumbents.items():
        found, seconds = timed(
            paritree.least_disparate,
            X,
            y,
            decisions,
            sensitive_features=sex,
            max_accuracy_loss=0.03,
            n_jobs=1,
        )
        tree = found.model and f"{found.model.result_.accuracy:.4f} | {found.disparity:.4f}"
        print(
            f"| {name} | {found.incumbent_accuracy:.4f} | {found.incumbent_disparity:.4f} "
            f"| {tree or 'none | none'} | {found.status} | {found.solves} | {seconds:.1f} |",
            flush=True,
        )


def hmda():
    """The mortgages whose applicant's race is recorded, grouped as black or not."""
    table = pd.read_csv(datasets.DATA / "hmda.csv.gz").dropna(subset="black")
    X = table.loc[:, "term_360":].drop(columns="high_priced")
    return datasets.Dataset(X, 1 - table["high_priced"], table["black"])


def scores(args):
    """Depth 3, a bound of 0.05 and scores to depth 6, on random 70/30 splits."""
    heading(
        "table",
        "leaves alone",
        "`score_depth=6`",
        "CART, depth 4",
        "least lead on it",
        "CART, depth 6",
        "decisions changed",
        "most CPU s added",
    )
    tables = {name: datasets.load(name) for name in ("adult", "bank-full")} | {"hmda": hmda()}
    for name, (X, y, groups) in tables.items():
        matrix, found = pd.get_dummies(X).to_numpy(np.float32), []
        for train, test in ShuffleSplit(args.splits, test_size=0.3, random_state=0).split(X):
            rows, new, truth = (X.iloc[train], y.iloc[train]), X.iloc[test], y.iloc[test]
            settings = Settings(max_disparity=0.05, time_limit=args.time_limit, n_jobs=1)
            task = settings.read_task(Cases(*rows, sensitive_features=groups.iloc[train]))
            plain = fit_task(task, settings, settings.start_budget()).tree
            # This is all that score_depth adds to a fit, and alone it is timed without the noise.
            scored, seconds = timed(with_scores, plain, task, 6)
            shares = [tree.predict_proba(new) for tree in (plain, scored)]
            for depth in (4, 6):
                cart = DecisionTreeClassifier(max_depth=depth, random_state=0)
                shares.append(cart.fit(matrix[train], rows[1]).predict_proba(matrix[test]))
            changed = (plain.predict(new) != scored.scores.predict(new)).sum()
            aucs = [roc_auc_score(truth, both[:, 1]) for both in shares]
            found.append([*aucs, changed, seconds])
        alone, ours, shallow, deep, changed, added = np.transpose(found)
        print(
            f"| {name} | {alone.mean():.3f} | {ours.mean():.3f} | {shallow.mean():.3f} "
            f"| {(ours - shallow).min():+.3f} | {deep.mean():.3f} | {changed.sum():.0f} "
            f"| {added.max():.2f} |",
            flush=True,
        )


def reasons(_):
    """A million rows, by a tree that was fitted to a few of them."""
    X, y, _ = datasets.load("adult")
    normal = np.random.default_rng(0).normal(size=(10**6, 6))
    few = normal[:400], normal[:400, :3].sum(axis=1) > 1
    heading("rows", "depth", "`explain`, CPU s", "`reasons`, CPU s", "ratio")
    for name, rows, many, depth in (
        ("Adult, resampled", (X, y), X.sample(10**6, replace=True, random_state=0), 3),
        ("all values distinct", few, normal, 3),
        ("all values distinct", few, normal, 6),
    ):
        model = paritree.FairTreeClassifier(depth, time_limit=2, n_jobs=1).fit(*rows)
        explain, reasons = (
            min(timed(call, many)[1] for _ in range(2)) for call in (model.explain, model.reasons)
        )
        print(f"| {name} | {depth} | {explain:.2f} | {reasons:.2f} | {reasons / explain:.1f} |")


def main():
    parts = {part.__name__: part for part in (alternative, scores, reasons)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--time-limit", type=float, default=5, help="for each fit of `scores`")
    args = parser.parse_args()
    warnings.simplefilter("ignore", paritree.ParitreeWarning)
    with threadpool_limits(1):
        for name in args.parts:
            parts[name](args)


if __name__ == "__main__":
    main()
