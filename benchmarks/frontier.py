"""One call to `frontier` beside separate fits at its points, checked against the known optima.

python -m benchmarks.frontier [TABLE ...] [--depth N]
"""

import argparse
import time
import warnings

import paritree
from benchmarks import datasets


def timed(call, repeats):
    """The call's value and its least CPU time."""
    seconds = []
    for _ in range(repeats):
        began = time.process_time()
        value = call()
        seconds.append(time.process_time() - began)
    return value, min(seconds)


def compare(table, depth, repeats):
    X, y, sensitive = datasets.load(table)
    params = {"max_depth": depth, "n_jobs": 1, "time_limit": None, "split_on_sensitive": True}

    def trace(bounds=None):
        return paritree.frontier(X, y, sensitive_features=sensitive, disparities=bounds, **params)

    def fit(bound):
        model = paritree.FairTreeClassifier(max_disparity=bound, **params)
        return model.fit(X, y, sensitive_features=sensitive)

    front, whole = timed(trace, repeats)
    bounds = [model.max_disparity for model in front]
    listed, shared = timed(lambda: trace(bounds), repeats)
    fits, separate = timed(lambda: [fit(bound) for bound in bounds], repeats)
    errors = [[model.result_.errors for model in models] for models in (listed, fits)]
    if errors[0] != errors[1]:
        raise SystemExit(f"{table}: the list of bounds and the separate fits disagree: {errors}")

    known = [row for row in datasets.optima() if (row.table, row.depth) == (table, depth)]
    for row in known:
        bound = 1 if row.max_disparity is None else row.max_disparity
        found = min(model.result_.errors for model in front if model.result_.disparity <= bound)
        if found != row.errors:
            raise SystemExit(f"{row}: the frontier has {found} errors, not {row.errors}")
    print(
        f"| {table} | {len(front)} | {len(known)} | {separate:.3f} s "
        f"| {whole:.3f} s ({separate / whole:.1f} times) "
        f"| {shared:.3f} s ({separate / shared:.1f} times) |",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", default=["credit", "heart", "titanic"])
    parser.add_argument("--depth", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    warnings.simplefilter("ignore", paritree.ParitreeWarning)
    print("| table | points | known optima matched | separate fits | whole front | as a list |")
    print("| --- " * 6 + "|")
    for table in args.tables:
        compare(table, args.depth, args.repeats)


if __name__ == "__main__":
    main()
