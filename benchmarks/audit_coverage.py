"""How often the audit's 95% intervals hold the truth, by simulation.

python -m benchmarks.audit_coverage [counts | importance] [--runs N]
"""

import argparse
from functools import partial
from statistics import NormalDist

import numpy as np

import paritree

# Each group's rows and its true selection rate.
SCENARIOS = {
    "two equal groups of 1,000": [(1000, 0.2)] * 2,
    "five equal groups of 1,000": [(1000, 0.2)] * 5,
    "two groups of 5,000, 0.05 apart": [(5000, 0.2), (5000, 0.25)],
    "a group of 20 beside 2,000, equal": [(20, 0.2), (2000, 0.2)],
    "a group of 20 beside 2,000, 0.15 apart": [(20, 0.05), (2000, 0.2)],
    "a group of 20 among five, 0.3 apart": [(20, 0.5), *[(1000, 0.2)] * 4],
}
# The rows in each of two groups, the deviation of the weights' logarithm, how strongly selection
# leans on it, and about what share of the rows is selected.
WEIGHTED = {
    "importance: 150 rows a group, log-deviation 0.5": (150, 0.5, 0, 0.3),
    "importance: 150 rows, log-deviation 1": (150, 1, 0, 0.3),
    "importance: 2,000 rows, 1, heavier rows selected more": (2000, 1, 0.4, 0.3),
    "importance: 30 rows, 1, heavier rows selected more": (30, 1, 0.4, 0.3),
    "importance: 150 rows, 2, the few selected are the heaviest": (150, 2, 1, 0.08),
}


def coverage(groups, runs, seed=0):
    """The share of runs in which all the groups' rates, the disparity and the ratio are covered."""
    sizes, rates = map(np.array, zip(*groups, strict=True))
    y_pred, sensitive = np.tile([1, 0], len(sizes)), np.repeat(np.arange(len(sizes)), 2)
    covered = []
    for selected in np.random.default_rng(seed).binomial(sizes, rates, (runs, len(sizes))):
        weights = np.column_stack([selected, sizes - selected]).ravel()
        found = paritree.audit(
            None, y_pred, sensitive_features=sensitive, sample_weight=weights, weight_kind="count"
        )
        covered.append(covers(found, rates))
    return np.mean(covered, axis=0)


def weighted_coverage(rows, spread, lean, rate, runs, seed=0):
    """Likewise under lognormal importance weights. The truth is the population's weighted rate."""
    rng, normal, scale = np.random.default_rng(seed), NormalDist(), np.hypot(1, lean)
    offsets = scale * np.array([normal.inv_cdf(rate), normal.inv_cdf(rate + 0.05)])
    # Weighting a normal variable by exp(spread * z) moves its mean to `spread`.
    rates = np.array([normal.cdf((offset + lean * spread) / scale) for offset in offsets])
    groups, covered = np.repeat([0, 1], rows), []
    for size, noise in rng.normal(size=(runs, 2, 2 * rows)):
        found = paritree.audit(
            None,
            (noise < offsets[groups] + lean * size).astype(int),
            sensitive_features=groups,
            sample_weight=np.exp(spread * size),
        )
        covered.append(covers(found, rates))
    return np.mean(covered, axis=0)


def covers(found, rates):
    estimates = zip((group.selection_rate for group in found.groups), rates, strict=True)
    return [
        all(estimate.low <= rate <= estimate.high for estimate, rate in estimates),
        found.disparity.low <= rates.max() - rates.min() <= found.disparity.high,
        found.ratio.low <= rates.min() / rates.max() <= found.ratio.high,
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", nargs="?", choices=("counts", "importance"))
    parser.add_argument("--runs", type=int, help="(default: 10,000, or 4,000 for importance)")
    args = parser.parse_args()
    parts = {
        "counts": {name: partial(coverage, groups) for name, groups in SCENARIOS.items()},
        "importance": {name: partial(weighted_coverage, *how) for name, how in WEIGHTED.items()},
    }
    print("| groups | all the rates at once | disparity | ratio |\n| --- | --- | --- | --- |")
    for part in [args.part] if args.part else parts:
        runs = args.runs or (10_000 if part == "counts" else 4000)
        for name, simulate in parts[part].items():
            shares = " | ".join(f"{share:.1%}" for share in simulate(runs))
            print(f"| {name} | {shares} |", flush=True)


if __name__ == "__main__":
    main()
