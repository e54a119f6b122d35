"""The stream learner's results: `python -m benchmarks.faht [SECTION]...`.

The sensitive column is sex, or in bank-full being married, and is not a feature.
Figures are percentages.
"""

import argparse
import os
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import datasets
from benchmarks.stream_peers import as_categories
from paritree import FairHoeffdingTreeClassifier as Tree
from paritree import FairWindowEnsemble, prequential

SHUFFLES = 5
MANY_SHUFFLES = 300
LIVE_SHUFFLES = 30
RACE_SHUFFLES = 100
Bounded = partial(Tree, "info_gain", "logistic")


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


def _table_of(name):
    return as_categories(datasets.load(name))


def _shuffles(data, count=SHUFFLES):
    for seed in range(count):
        order = np.random.default_rng(seed).permutation(len(data.y))
        yield datasets.Dataset(*(part.iloc[order] for part in data))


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
        shuffles = list(_shuffles(_table_of(table)))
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


def near_the_bound(rows=20_000):
    """The best rule's gap is about 2 points, and the features say little about the groups."""
    rng = np.random.default_rng(0)
    group = rng.random(rows) < 0.6
    X = pd.DataFrame(rng.normal(size=(rows, 4)), columns=["income", "debt", "tenure", "noise"])
    X["income"] += 0.11 * group
    y = X["income"] - X["debt"] + X["tenure"] / 2 + 0.6 * rng.logistic(size=rows) > 1.5
    return datasets.Dataset(X, y, pd.Series(group))


def _skewed(shuffles):
    """Moves 200 favourable rows of one group to the front, of each group in turn."""
    for at, (X, y, group) in enumerate(shuffles):
        chosen = (y.cat.codes == 1) & (group.cat.codes == at % 2)
        order = np.argsort(~(chosen & (chosen.cumsum() <= 200)).to_numpy(), kind="stable")
        yield datasets.Dataset(X.iloc[order], y.iloc[order], group.iloc[order])


def _spread_table(title):
    _table(
        f"{title}. The lag is a window's behind the unbounded learner's, after the first window",
        *("stream", "control", "mean accuracy", "deviation", "worst run", "mean recall"),
        *("worst window", "worst lag", "largest final gap", "runs outside"),
    )


def _spread_rows(name, shuffles, controls, bound=0.02, selection_rate=None, **feedback):
    figures = {control: [] for control in ("none", *controls)}
    for X, y, group in shuffles:
        for control, found in figures.items():
            limits = () if control == "none" else (bound, control)
            model = Bounded(*limits, pos_label=max(y.unique()), selection_rate=selection_rate)
            run = prequential(model, X, y, sensitive_features=group, **feedback)
            windows = np.array([window.accuracy for window in run.windows])
            if control == "none":
                free = windows
            lag = (free - windows)[1:].max()
            found.append((run.accuracy, run.recall, windows.min(), lag, run.disparity))
    for control, found in figures.items():
        accuracy, recall, window, lag, gap = np.transpose(found)
        spread = accuracy.mean(), accuracy.std(), accuracy.min()
        worst = window.min(), None if control == "none" else lag.max(), gap.max()
        outside = "" if control == "none" else (gap > bound).sum()
        _row(name, control, *map(_percent, (*spread, recall.mean(), *worst)), outside)


def bounds():
    """the controller's spread over many shuffles, with information gain and logistic leaves"""
    _spread_table(f"{MANY_SHUFFLES} shuffles at a bound of 2")
    tables = {name: _table_of(name) for name in ("adult", "bank-full")}
    for name, data in (tables | {"near the bound": near_the_bound()}).items():
        _spread_rows(name, _shuffles(data, MANY_SHUFFLES), ("leaf", "group"))


def live():
    """a skewed start, late labels, labels for the selected only, and Census"""
    _spread_table(f"{LIVE_SHUFFLES} shuffles at a bound of 2")
    both, adult = ("leaf", "group"), _table_of("adult")
    shuffles = partial(_shuffles, count=LIVE_SHUFFLES)
    _spread_rows("bank-full, skewed start", _skewed(shuffles(_table_of("bank-full"))), both)
    _spread_rows("adult, labels 5,000 rows late", shuffles(adult), both, delay=5000)
    lending = {"selection_rate": (0.15, 0.3), "labels": "selected"}
    _spread_rows("adult, labels for the selected", shuffles(adult), both, **lending)
    _spread_rows("census", shuffles(_table_of("census")), both)


def races():
    """Adult's five races, of which two have under 500 rows"""
    _spread_table(f"{RACE_SHUFFLES} shuffles at a bound of 5")
    X, y, sex = _table_of("adult")
    by_race = datasets.Dataset(X.drop(columns="race").assign(sex=sex), y, X["race"])
    _spread_rows("adult, five races", _shuffles(by_race, RACE_SHUFFLES), ("leaf", "group"), 0.05)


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
SECTIONS = {each.__name__: each for each in (memory, comparison, bounds, live, races, drift)}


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
