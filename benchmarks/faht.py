"""The stream learner's results: `python -m benchmarks.faht [SECTION]...`.

Sex is the sensitive column and not a feature. Figures are percentages.
"""

import argparse
import os
from pathlib import Path

import numpy as np

from benchmarks import datasets
from benchmarks.stream_peers import as_categories
from paritree import FairHoeffdingTreeClassifier as Tree
from paritree import FairWindowEnsemble, prequential

SHUFFLES = 5
# The table, the bound, the control, and the mean accuracy to reach.
BOUNDS = (
    ("adult", 0.11, "leaf", 0.830),
    ("adult", 0.02, "leaf", 0.810),
    ("adult", 0.02, "group", 0.828),
    ("census", 0.02, "leaf", None),
    ("census", 0.02, "group", 0.944),
)


def _row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def _table(title, *header):
    print(f"\n{title}\n")
    _row(*header)
    _row(*["---"] * len(header))


def _percent(share):
    return "" if share is None else f"{100 * share:.2f}"


def _mean(runs, figure):
    return np.mean([getattr(run, figure) for run in runs])


def _shuffles(name):
    X, y, sex = as_categories(datasets.load(name))
    orders = (np.random.default_rng(seed).permutation(len(y)) for seed in range(SHUFFLES))
    return [(X.iloc[order], y.iloc[order], sex.iloc[order]) for order in orders]


def _runs(model, shuffles):
    fresh = (type(model)(**model.get_params()) for _ in shuffles)
    return [
        prequential(each, X, y, sensitive_features=sex)
        for each, (X, y, sex) in zip(fresh, shuffles, strict=True)
    ]


def comparison():
    """HT, Kamiran's criterion and FAHT, alone and in window ensembles"""
    learners = {
        "HT": Tree("info_gain"),
        "Kamiran": Tree("kamiran"),
        "FAHT": Tree("fig"),
        "HT, window ensemble": FairWindowEnsemble(criterion="info_gain"),
        "FAHT, window ensemble": FairWindowEnsemble(criterion="fig"),
    }
    runs = {}
    _table(
        f"Means of {SHUFFLES} shuffles; r is Pearson's correlation",
        *("table", "learner", "accuracy", "recall", "disparity", "nodes"),
        *("r(female, decision)", "r(decision, label)"),
    )
    for table in ("adult", "census"):
        shuffles = _shuffles(table)
        for name, model in learners.items():
            found = runs[table, name] = _runs(model, shuffles)
            correlations = [run.correlations for run in found]
            _row(
                table,
                name,
                *(_percent(_mean(found, figure)) for figure in ("accuracy", "recall", "disparity")),
                f"{_mean(found, 'nodes'):.0f}",
                *(
                    f"{_mean(correlations, r):.2f}"
                    for r in ("group_prediction", "prediction_label")
                ),
            )
    _table(
        "McNemar's test on the deprived group's selections, first shuffle",
        *("table", "group", "both", "HT only", "FAHT only", "neither", "chi-squared", "p"),
    )
    for table in ("adult", "census"):
        test = runs[table, "HT"][0].mcnemar(runs[table, "FAHT"][0])
        _row(table, *vars(test).values(), f"{test.statistic:.1f}", f"{test.p_value:.1g}")


def bounds():
    """the controller, with information gain and logistic leaves"""
    _table(
        f"Over {SHUFFLES} shuffles",
        *("table", "bound", "control", "accuracy", "target", "recall", "largest final disparity"),
    )
    for table in ("adult", "census"):
        shuffles = _shuffles(table)
        for name, bound, control, target in [(table, None, "leaf", None), *BOUNDS]:
            if name != table:
                continue
            runs = _runs(Tree("info_gain", "logistic", bound, control), shuffles)
            figures = (_mean(runs, "accuracy"), target, _mean(runs, "recall"))
            largest = max(run.disparity for run in runs)
            _row(
                table,
                _percent(bound),
                control if bound else "",
                *map(_percent, (*figures, largest)),
            )


def applications(rng, rows, sign=1):
    """Men earn more and are approved more often. A sign of -1 turns concept and bias round."""
    male = rng.random(rows) < 0.6
    income, debt, tenure = rng.normal(size=(3, rows))
    income += male - 0.6
    X = {"income": income, "debt": debt, "tenure": tenure}
    merit = sign * (income - debt) + tenure * np.sign(debt) / 2
    return X, merit + 0.3 * rng.logistic(size=rows) > 0, male


def drift():
    """a stream whose concept and bias flip after 50,000 rows"""
    rng = np.random.default_rng(0)
    halves = [applications(rng, 50_000, sign) for sign in (1, -1)]
    courses = {}
    for control in ("leaf", "group"):
        for name, watched in (("plain", False), ("drift", True)):
            model = Tree("info_gain", max_disparity=0.05, control=control, drift=watched)
            courses[f"{name}, by {control}"] = [
                window
                for X, y, male in halves
                for window in prequential(
                    model, X, y, sensitive_features=male, window=10_000
                ).windows
            ]
    _table("Accuracy / disparity in each 10,000 rows, at a bound of 5", "up to row", *courses)
    for at, windows in enumerate(zip(*courses.values(), strict=True), start=1):
        if at >= 4:
            figures = (f"{100 * w.accuracy:.1f} / {100 * w.disparity:.1f}" for w in windows)
            _row(f"{at * 10_000:,}", *figures)


def _resident_megabytes():
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def memory():
    """ten million rows under a limit of 2 MB (Linux only)"""
    rng, batch = np.random.default_rng(0), 20_000
    model = Tree("info_gain", max_disparity=0.05, memory_limit=2)
    _table("Megabytes", "rows", "nodes", "resting leaves", "the tree's", "the process's")
    for start in range(0, 10_000_000, batch):
        X, y, male = applications(rng, batch)
        model.partial_fit(X, y, sensitive_features=male)
        if start == 0 or (start + batch) % 2_000_000 == 0:
            tree = model.tree_
            sizes = (f"{tree.memory_bytes / 2**20:.1f}", f"{_resident_megabytes():.1f}")
            _row(f"{start + batch:,}", tree.n_nodes, tree.n_resting_leaves, *sizes)


# Memory comes first, while the process has no freed memory to hide growth in.
SECTIONS = {section.__name__: section for section in (memory, comparison, bounds, drift)}


def main():
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.faht",
        epilog="\n".join(f"{name}: {section.__doc__}" for name, section in SECTIONS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help="(default: all)")
    chosen = parser.parse_args().sections or SECTIONS
    if unknown := set(chosen) - set(SECTIONS):
        parser.error(f"there is no section {min(unknown)}; choose from {', '.join(SECTIONS)}")
    for name in chosen:
        SECTIONS[name]()


if __name__ == "__main__":
    main()
