"""How often the audit's 95% intervals hold the truth, by simulation.

python -m benchmarks.audit_coverage [--runs N]
"""

import argparse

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


def coverage(groups, runs, seed=0):
    """The share of runs in which all the groups' rates, the disparity and the ratio are covered."""
    sizes, rates = map(np.array, zip(*groups, strict=True))
    y_pred, sensitive = np.tile([1, 0], len(sizes)), np.repeat(np.arange(len(sizes)), 2)
    covered = []
    for selected in np.random.default_rng(seed).binomial(sizes, rates, (runs, len(sizes))):
        weights = np.column_stack([selected, sizes - selected]).ravel()
        found = paritree.audit(None, y_pred, sensitive_features=sensitive, sample_weight=weights)
        estimates = zip((group.selection_rate for group in found.groups), rates, strict=True)
        covered.append(
            [
                all(estimate.low <= rate <= estimate.high for estimate, rate in estimates),
                found.disparity.low <= rates.max() - rates.min() <= found.disparity.high,
                found.ratio.low <= rates.min() / rates.max() <= found.ratio.high,
            ]
        )
    return np.mean(covered, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=10_000)
    runs = parser.parse_args().runs
    print("| groups | all the rates at once | disparity | ratio |\n| --- | --- | --- | --- |")
    for name, groups in SCENARIOS.items():
        shares = " | ".join(f"{share:.1%}" for share in coverage(groups, runs))
        print(f"| {name} | {shares} |", flush=True)


if __name__ == "__main__":
    main()
