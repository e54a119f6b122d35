"""The true gap of a tree that was bounded on probabilities of the groups, beside the workarounds.

python -m benchmarks.estimated [TABLE ...] [--depth N] [--seeds N] [--separation D]

Each row's probability is the exact posterior of its group, given a normal signal whose mean differs
by `separation` between the two groups. So it is calibrated, and its noise ignores the features.
"""

import argparse
import time

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import paritree
from benchmarks import datasets
from paritree import FairTreeClassifier, Parity

BOUND = 0.05


def adult():
    X, y, sex = datasets.load("adult")
    return X, y, (sex == "Female").to_numpy(), {"pos_label": ">50K"}


def hmda():
    table = pd.read_csv(datasets.DATA / "hmda.csv.gz")
    table = table[(table["black"] == 1) | (table["white"] == 1)]
    y, params = table.pop("high_priced"), {"pos_label": 0, "class_weight": "balanced"}
    return table.loc[:, "term_360":], y, (table["black"] == 1).to_numpy(), params


TABLES = {"adult": adult, "hmda": hmda}


def probabilities(inside, separation, seed):
    signal = np.random.default_rng(seed).normal(separation * (inside - 0.5))
    chance = expit(logit(inside.mean()) + separation * signal)
    return {"inside": chance, "outside": 1 - chance}


def runs(table, args):
    X, y, inside, params = TABLES[table]()
    rule = Parity(["inside", "outside"], probabilities=True, max_disparity=BOUND)
    for seed in range(args.seeds):
        chances = probabilities(inside, args.separation, seed)
        ways = {
            "no bound": ({}, None),
            "cut at 0.5": ({"max_disparity": BOUND}, chances["inside"] > 0.5),
            "probabilities=True": ({"constraints": [rule]}, chances),
        }
        for way, (rules, groups) in ways.items():
            model = FairTreeClassifier(args.depth, n_jobs=1, **params, **rules)
            began = time.process_time()
            model.fit(X, y, sensitive_features=groups)
            seconds, decisions = time.process_time() - began, model.predict(X)
            selected = decisions == model.pos_label
            terms = {"constraints": [rule], "pos_label": model.pos_label}
            audit = paritree.audit(None, decisions, sensitive_features=chances, **terms)
            yield {
                "way": way,
                "gap": abs(selected[inside].mean() - selected[~inside].mean()),
                "failed": audit.verdict == "fail",
                "proved": model.result_.status == "optimal",
                "seconds": seconds,
            }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", default=list(TABLES))
    parser.add_argument("--depth", type=int, default=2)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--separation", type=float, default=2)
    args = parser.parse_args()
    print("| table | groups | mean true gap | worst | audits failed | proved | slowest, CPU s |")
    print("| --- " * 7 + "|")
    for table in args.tables:
        for way, found in pd.DataFrame(runs(table, args)).groupby("way", sort=False):
            print(
                f"| {table} | {way} | {found.gap.mean():.4f} | {found.gap.max():.4f} "
                f"| {found.failed.sum()} of {args.seeds} | {found.proved.sum()} "
                f"| {found.seconds.max():.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
