"""How often a bound fitted on a sample of Adult breaks on the whole table.

python -m benchmarks.confidence [--samples N] [--rows N] [--depth N] [--min-ratio R] ...
"""

import argparse
import warnings

import numpy as np
import pandas as pd

import paritree


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--samples", type=int, default=100)
    parser.add_argument("--rows", type=int, default=5000)
    parser.add_argument("--depth", type=int, default=3)
    parser.add_argument("--fairness", default="demographic_parity")
    parser.add_argument("--confidence", type=float, default=0.95)
    parser.add_argument("--time-limit", type=float, default=60)
    parser.add_argument("--threads", type=int, default=1)
    bound = parser.add_mutually_exclusive_group()
    bound.add_argument("--max-disparity", type=float, default=0.05)
    bound.add_argument("--min-ratio", type=float)
    return parser.parse_args()


def run(args, confidence):
    """One row for each sample: how its tree does on the whole table."""
    X, y, sex = paritree.load_adult()
    X = pd.DataFrame(X).drop(columns="fnlwgt")
    model = paritree.FairTreeClassifier(
        max_depth=args.depth,
        fairness=args.fairness,
        max_disparity=args.max_disparity if args.min_ratio is None else None,
        min_ratio=args.min_ratio,
        pos_label=">50K",
        confidence=confidence,
        time_limit=args.time_limit,
        n_jobs=args.threads,
    )
    for seed in range(args.samples):
        rows = np.random.default_rng(seed).integers(len(y), size=args.rows)
        model.fit(X.iloc[rows], y[rows], sensitive_features=sex[rows])
        terms = {"sensitive_features": sex, "fairness": args.fairness, "pos_label": ">50K"}
        whole = paritree.audit(y, model.predict(X), **terms)
        yield {
            "broken": whole.disparity.value > args.max_disparity
            if args.min_ratio is None
            else whole.ratio.value < args.min_ratio,
            "constant": model.tree_.n_leaves == 1,
            "proved": model.result_.status == "optimal",
            "accuracy": whole.accuracy,
            "disparity": whole.disparity.value,
            "seconds": model.result_.seconds,
        }


def main():
    args = parse_arguments()
    warnings.simplefilter("ignore", paritree.ParitreeWarning)
    _, y, _ = paritree.load_adult()
    print(f"The constant tree has accuracy {pd.Series(y).value_counts(normalize=True).max():.4f}.")
    print("| confidence | broken | constant | proved | accuracy | disparity | seconds |")
    print("| --- " * 7 + "|")
    for confidence in (None, args.confidence):
        found = pd.DataFrame(run(args, confidence))
        counts, means = found.sum(), found.mean()
        print(
            f"| {confidence} | {counts.broken:.0f} of {args.samples} | {counts.constant:.0f} "
            f"| {counts.proved:.0f} | {means.accuracy:.4f} | {means.disparity:.4f} "
            f"| {means.seconds:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
