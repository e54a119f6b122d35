"""Proofs under many groups, or over many thresholds.

python -m benchmarks.hard [NAME ...] [--threads 2] [--time-limit 60]
"""

import argparse
import time
import warnings

from benchmarks import datasets
from benchmarks.problems import load_table
from paritree import FairTreeClassifier


def _adult_by(*columns):
    X, y, sex = datasets.load("adult")
    people = X.assign(sex=sex)[list(columns)]
    return X.drop(columns="race"), y, people


PROBLEMS = {
    "races": (lambda: _adult_by("race"), {"max_depth": 3, "min_ratio": 0.8, "pos_label": ">50K"}),
    "intersections": (lambda: _adult_by("sex", "race"), {"max_depth": 3, "max_disparity": 0.1}),
    "deeper": (lambda: load_table("adult"), {"max_depth": 4, "max_disparity": 0.05}),
    "accounts": (lambda: load_table("accounts-30000x22"), {"max_depth": 3, "max_disparity": 0.01}),
    "taiwan": (lambda: load_table("taiwan"), {"max_depth": 3, "max_disparity": 0.01}),
    "census": (lambda: load_table("census"), {"max_depth": 3, "max_disparity": 0.01}),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(PROBLEMS))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--time-limit", type=float, default=60)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    print(f"{'':15}{'status':12}{'errors':>8}{'bound':>8}{'wall':>9}{'CPU':>9}")
    for name in args.names or PROBLEMS:
        load, params = PROBLEMS[name]
        X, y, groups = load()
        model = FairTreeClassifier(n_jobs=args.threads, time_limit=args.time_limit, **params)
        start = time.process_time()
        result = model.fit(X, y, sensitive_features=groups).result_
        print(
            f"{name:15}{result.status:12}{result.errors:8}{result.lower_bound:8}"
            f"{result.seconds:9.2f}{time.process_time() - start:9.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
