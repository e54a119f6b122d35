"""Sets of categories on Census's workers, beside single categories and greedy trees.

python -m benchmarks.sets [--depths D ...] [--splits N]
"""

import argparse
import time

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.tree import DecisionTreeClassifier

from benchmarks import datasets
from paritree import FairTreeClassifier

NUMBERS = ["age", "weeks worked in year"]
CATEGORIES = [
    "education",
    "class of worker",
    "detailed occupation recode",
    "detailed industry recode",
]


def workers():
    table = pd.read_csv(datasets.DATA / "census.csv.gz", usecols=[*NUMBERS, *CATEGORIES, "income"])
    table = table[table["detailed occupation recode"] != 0]
    y = (table.pop("income") == "50000+.").astype(int)
    return table.astype(dict.fromkeys(CATEGORIES, "category")), y


def learners(depth):
    usual = {"max_depth": depth, "class_weight": "balanced"}
    return {
        "greedy, sets": HistGradientBoostingClassifier(
            max_iter=1, learning_rate=1, early_stopping=False, **usual
        ),
        "CART, categories by outcome": make_pipeline(
            make_column_transformer((TargetEncoder(), CATEGORIES), remainder="passthrough"),
            DecisionTreeClassifier(random_state=0, **usual),
        ),
        "single categories": FairTreeClassifier(n_jobs=1, **usual),
        "category_sets": FairTreeClassifier(n_jobs=1, category_sets=True, **usual),
    }


def scores(model, X, y, splits):
    for train, test in ShuffleSplit(splits, test_size=0.3, random_state=0).split(X):
        began = time.process_time()
        model.fit(X.iloc[train], y.iloc[train])
        yield {
            "seconds": time.process_time() - began,
            "proved": hasattr(model, "result_") and model.result_.status == "optimal",
            "training": balanced_accuracy_score(y.iloc[train], model.predict(X.iloc[train])),
            "held_out": balanced_accuracy_score(y.iloc[test], model.predict(X.iloc[test])),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--depths", type=int, nargs="+", default=[2, 3])
    parser.add_argument("--splits", type=int, default=5)
    args = parser.parse_args()
    X, y = workers()
    print(f"{len(y):,} workers, 30% held out. Balanced accuracy, and the slowest fit's CPU time.")
    print("| depth | learner | training | held out | worst | proved | seconds |")
    print("| --- " * 7 + "|")
    for depth in args.depths:
        for name, model in learners(depth).items():
            found = pd.DataFrame(scores(model, X, y, args.splits))
            print(
                f"| {depth} | {name} | {found.training.mean():.4f} | {found.held_out.mean():.4f} "
                f"| {found.held_out.min():.4f} | {found.proved.sum()} of {args.splits} "
                f"| {found.seconds.max():.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
