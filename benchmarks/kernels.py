"""Each table of kernels on the standard suites: `python -m benchmarks.kernels [TABLE:DEPTH ...]`.

The times are CPU seconds on one thread, the least of a few fits where they are short. Every table
of kernels must give the same tree.
"""

import os
import sys
import time

import paritree
from benchmarks import datasets

KERNELS = ("avx2", "portable", "avx512", "neon")
DEPTHS = {"numeric": 3, "binary": 4}
_ENOUGH_SECONDS = 0.2


def _fit(data, depth, kernels):
    """The seconds and the tree, or None if the processor lacks these kernels."""
    os.environ["PARITREE_KERNELS"] = kernels
    model, times = paritree.FairTreeClassifier(depth, time_limit=None, n_jobs=1), []
    while sum(times) < _ENOUGH_SECONDS:
        start = time.process_time()
        try:
            model.fit(data.X.to_numpy(), data.y)
        except ValueError as error:
            if "PARITREE_KERNELS" not in str(error):
                raise
            return None
        times.append(time.process_time() - start)
    return min(times), model.tree_.nodes


def main(problems):
    problems = problems or [
        f"{suite}/{path.name.removesuffix('.txt.gz')}:{depth}"
        for suite, depth in DEPTHS.items()
        for path in sorted((datasets.DATA / suite).glob("*.txt.gz"))
    ]
    for problem in problems:
        table, depth = problem.split(":")
        fits = {k: fit for k in KERNELS if (fit := _fit(datasets.load(table), int(depth), k))}
        first, tree = next(iter(fits.values()))
        if any(other != tree for _, other in fits.values()):
            raise RuntimeError(f"The kernels give different trees for {problem}.")
        cells = (f"{name} {s:7.3f} s ({s / first:.2f})" for name, (s, _) in fits.items())
        print(f"{problem:30}", *cells, sep="  ", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
