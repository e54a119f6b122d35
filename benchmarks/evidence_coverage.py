"""How often the 95% intervals of money, paired differences and estimated groups hold the truth.

python -m benchmarks.evidence_coverage [money | book | paired | estimated | scores] [--runs N]

Each scenario makes a population, and each run audits a sample drawn from it.
"""

import argparse

import numpy as np

import paritree
from paritree.auditing.decisions import Terms, read_decisions
from paritree.auditing.paired import compare_paired
from paritree.problem.cases import Cases
from paritree.problem.rules import Rules

POPULATION = 200_000


def samples(rng, rows, runs):
    return (rng.integers(POPULATION, size=rows) for _ in range(runs))


def holds(estimate, truth):
    return estimate.low <= truth <= estimate.high


def loans(rng, bad_rate):
    """A loan gains a tenth of its lognormal amount, or loses half of it."""
    good = (rng.random(POPULATION) >= bad_rate).astype(int)
    cost = rng.lognormal(9, 0.8, POPULATION) * np.where(good, -0.1, 0.5)
    return good, np.column_stack([np.zeros(POPULATION), cost])


def money(rows, bad_rate, spread, runs):
    """The cost per row where all are approved, as in a leaf with no other rows beside it."""
    rng = np.random.default_rng(0)
    (good, costs), terms = loans(rng, bad_rate), Terms(Rules(pos_label=1), [0, 1])
    weights = rng.lognormal(0, spread, POPULATION)
    truth = np.average(costs[:, 1], weights=weights)
    for at in samples(rng, rows, runs):
        cases = Cases(None, good[at], weights[at], costs=costs[at])
        cost = read_decisions(cases, np.ones(rows, int), terms).cost()
        yield {"cost": holds(cost.per_row, truth)}


def book(rows, unknown, runs):
    """The cost per row where half are refused, and a share of the loans have yet to end."""
    rng = np.random.default_rng(0)
    (good, costs), terms = loans(rng, 0.1), Terms(Rules(pos_label=1), [0, 1])
    approved = (good + rng.normal(size=POPULATION) > 0.9).astype(int)
    truth = np.mean(approved * costs[:, 1])
    known = np.where(approved & (rng.random(POPULATION) >= unknown), 1, np.nan)
    for at in samples(rng, rows, runs):
        own = np.column_stack([costs[at, 0], costs[at, 1] * known[at]])
        cost = read_decisions(
            Cases(None, good[at] * known[at], costs=own), approved[at], terms
        ).cost()
        yield {"cost": holds(cost.per_row, truth)}


def paired(rows, n_groups, leads, noise, spread, runs):
    """Two models that share a score. In each, a group leads the next by so many deviations."""
    rng = np.random.default_rng(0)
    (good, costs), terms = loans(rng, 0.2), Terms(Rules(pos_label=1), [0, 1])
    groups, weights = rng.integers(n_groups, size=POPULATION), rng.lognormal(0, spread, POPULATION)
    merit = good + rng.normal(size=POPULATION)
    models = [
        (merit + lead * groups + noise * rng.normal(size=POPULATION) > 0.5).astype(int)
        for lead in leads
    ]

    def figures(decided):
        return [
            np.ptp(np.bincount(groups, weights * decided) / np.bincount(groups, weights)),
            np.average(decided == good, weights=weights),
            np.average(decided * costs[:, 1], weights=weights),
        ]

    truths = np.subtract(*map(figures, models))
    for at in samples(rng, rows, runs):
        cases = Cases(None, good[at], weights[at], groups[at], costs=costs[at])
        tree, incumbent = (read_decisions(cases, model[at], terms) for model in models)
        found = compare_paired(tree, incumbent)
        names = ("disparity", "accuracy", "objective")
        yield {n: holds(getattr(found, n), t) for n, t in zip(names, truths, strict=True)}


def estimated(rows, rates, shares, sharpness, runs):
    """Calibrated probabilities: the lower the Dirichlet's total, the sharper they are."""
    rng, rates = np.random.default_rng(0), np.array(rates)
    chances = rng.dirichlet(np.array(shares) / sharpness, POPULATION)
    weighted = (chances @ rates) @ chances / chances.sum(axis=0)
    rule = paritree.Parity(range(len(rates)), probabilities=True, max_disparity=1, min_ratio=0)
    for at in samples(rng, rows, runs):
        decided = (rng.random(rows) < chances[at] @ rates).astype(int)
        found = paritree.audit(
            None, decided, sensitive_features=chances[at], constraints=[rule], pos_label=1
        )
        gap, ratio = found.constraints
        yield {
            "rates": all(map(holds, (g.selection_rate for g in found.groups), rates)),
            "disparity": holds(gap.estimate, np.ptp(rates)),
            "ratio": holds(ratio.estimate, rates.min() / rates.max()),
            "weighted disparity": holds(gap.probability_weighted, np.ptp(weighted)),
            "weighted ratio": holds(ratio.probability_weighted, weighted.min() / weighted.max()),
        }


def scores(rows, runs):
    """Calibrated scores, of which a band holds one value."""
    rng = np.random.default_rng(0)
    for _ in range(runs):
        score = rng.choice([0.1, 0.9], rows)
        good = (rng.random(rows) < score).astype(int)
        given = {"sensitive_features": np.arange(rows) % 2, "scores": score, "pos_label": 1}
        groups = paritree.audit(good, (score > 0.5).astype(int), **given).groups
        yield {
            "precision": all(holds(group.precision, 0.9) for group in groups),
            "calibration": all(holds(group.calibration[0].favourable, 0.1) for group in groups),
        }


SCENARIOS = {
    money: {
        "100 loans, 5% bad": (100, 0.05, 0),
        "100 loans, 20% bad": (100, 0.2, 0),
        "500 loans, 2% bad": (500, 0.02, 0),
        "5,000 loans, 20% bad": (5000, 0.2, 0),
        "500 weighted loans, 10% bad": (500, 0.1, 1),
    },
    book: {
        "300 applicants, every loan ended": (300, 0),
        "300 applicants, half of the loans open": (300, 0.5),
        "5,000 applicants, nine loans in ten open": (5000, 0.9),
    },
    paired: {
        "5,000 rows, two groups, both with a gap": (5000, 2, (0.2, 0.4), 0.3, 0),
        "1,000 rows, two groups, the tree with none": (1000, 2, (0, 0.3), 0.3, 0),
        "1,000 rows, five groups, neither with a gap": (1000, 5, (0, 0), 0.5, 0),
        "100 rows, two groups, nearly the same model": (100, 2, (0.8, 0.9), 0.05, 0),
        "1,000 weighted rows, three groups": (1000, 3, (0.2, 0.4), 0.3, 1),
    },
    estimated: {
        "5,000 rows, two groups": (5000, (0.5, 0.35), (0.7, 0.3), 1),
        "2,000 rows, four equal rates": (2000, (0.3,) * 4, (0.6, 0.2, 0.15, 0.05), 1),
        "300 rows, vague probabilities": (300, (0.6, 0.3), (0.5, 0.5), 0.2),
        "300 rows, a small group seldom selected": (300, (0.2, 0.05), (0.85, 0.15), 10),
    },
    scores: {"1,000 rows, two groups": (1000,)},
}


def coverage(simulate, scenario, runs):
    """For each interval, the share of the runs in which it held the truth."""
    found = list(simulate(*scenario, runs))
    return {name: np.mean([run[name] for run in found]) for name in found[0]}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", nargs="?", choices=[each.__name__ for each in SCENARIOS])
    parser.add_argument("--runs", type=int, default=2000)
    args = parser.parse_args()
    for simulate, scenarios in SCENARIOS.items():
        for name, scenario in scenarios.items() if args.part in (None, simulate.__name__) else ():
            shares = coverage(simulate, scenario, args.runs).items()
            figures = ", ".join(f"{interval} {share:.1%}" for interval, share in shares)
            print(f"{simulate.__name__}, {name}: {figures}", flush=True)


if __name__ == "__main__":
    main()
