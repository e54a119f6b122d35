"""The integer program: `python -m benchmarks.milp [assembly] [scaling] [proofs] [deadline]`.

Everything runs on one thread. The exit status is 1 if a check that is not about speed fails.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time
import tracemalloc
import warnings

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from benchmarks.datasets import DATA, load, optima
from paritree import FairTreeClassifier, milp
from paritree.problem.rules import Rules
from paritree.problem.task import read_task
from paritree.solvers.milp.assembly import assemble
from paritree.solvers.milp.child import child_environment
from paritree.solvers.milp.formulation import Formulation
from paritree.solvers.milp.highs import new_highs, pass_model


def task_of(name, bound=None, share=1.0):
    X, y, sensitive = load(name)
    rows = slice(round(share * len(y)))
    rules = Rules(max_disparity=bound)
    return read_task(X[rows], y[rows], rules=rules, sensitive_features=sensitive[rows])


def cpu_seconds(work, repeats=1):
    """The least CPU time of the repeats, and the last value."""
    times = []
    for _ in range(repeats):
        value = None  # frees the last one first
        started = time.process_time()
        value = work()
        times.append(time.process_time() - started)
    return min(times), value


def with_kernels(task, depth):
    formulation = Formulation(task, depth, printed=True)
    highs = new_highs(output_flag=False)
    pass_model(highs, assemble(formulation), formulation.costs().astype(float), 0)
    return highs


def with_expressions(formulation):
    """Equations (2) to (9) through highspy's expressions, given the transform and the big-Ms."""
    attributes, observations, k = (
        formulation.attributes,
        formulation.observations,
        formulation.depth,
    )
    lf, uf = int(attributes.lowest.min()), int(attributes.highest.max())
    nodes, leaves, classes = map(range, (2**k - 1, 2**k, formulation.n_classes))
    highs = new_highs(output_flag=False)
    f = [[highs.addBinary() for _ in range(len(attributes))] for _ in nodes]
    c = [highs.addIntegral(lf, uf) for _ in nodes]
    p = [[highs.addBinary() for _ in classes] for _ in leaves]

    def path(x, node):
        turns = bin(node + 1)[3:]
        return len(turns), highs.qsum(1 - x[h] if t == "1" else x[h] for h, t in enumerate(turns))

    for r, label in enumerate(observations.labels.tolist()):
        x = [highs.addBinary() for _ in range(k)]
        e = highs.addBinary(obj=int(observations.counts[r]))
        slots = attributes.offsets[:-1] + observations.levels[:, r]
        numbers, values = attributes.entry_attribute[slots], attributes.entry_value[slots]
        nonzeros = list(
            zip(numbers[values != 0].tolist(), values[values != 0].tolist(), strict=True)
        )
        m, m_prime = int(formulation.big_m_left[r]), int(formulation.big_m_right[r])
        for j in nodes:
            d, above = path(x, j)
            value = highs.qsum(v * f[j][i] for i, v in nonzeros)
            highs.addConstr(m * above + m * x[d] + value <= m * (d + 1) + c[j])
            highs.addConstr(m_prime * above - m_prime * x[d] - value <= m_prime * d - c[j] - 1)
        for leaf in leaves:
            wrong = highs.qsum(p[leaf][t] for t in classes if t != label)
            highs.addConstr(path(x, len(nodes) + leaf)[1] + wrong <= e + k)
    for j in nodes:
        highs.addConstr(highs.qsum(f[j]) == 1)
        highs.addConstr(lf * highs.qsum(f[j]) <= c[j])
        highs.addConstr(c[j] <= uf * highs.qsum(f[j]))
    for leaf in leaves:
        highs.addConstr(highs.qsum(p[leaf]) == 1)
    for leaf in leaves[::2]:
        for t in classes:
            highs.addConstr(p[leaf][t] + p[leaf + 1][t] <= 1)
    return highs


def assembly(_):
    """Both ways in one process that is set up as HiGHS's is. glibc reads its settings at start."""
    script = "from benchmarks.milp import race_assembly; raise SystemExit(not race_assembly())"
    return subprocess.run([sys.executable, "-c", script], env=child_environment()).returncode == 0


def race_assembly():
    print("Building Bank at depth 3, as printed, and passing it to HiGHS (CPU seconds)")
    task = task_of("bank")
    with_kernels(task, 1)  # compiles or loads the kernel
    ours, model = cpu_seconds(lambda: with_kernels(task, 3), 5)
    formulation = Formulation(task, 3, printed=True)
    theirs, peer = cpu_seconds(lambda: with_expressions(formulation), 5)
    print(f"  kernels      {ours:8.3f}  {model.getNumNz():,} nonzeros")
    print(f"  expressions  {theirs:8.3f}  {peer.getNumNz():,} nonzeros")
    print(f"  ratio        {theirs / ours:8.0f}")
    return abs(model.getNumNz() - peer.getNumNz()) < 0.01 * peer.getNumNz()


def scaling(_):
    print("table        depth     rows     nonzeros  seconds  ns/nonzero  arrays MB  peak/arrays")
    assemble(Formulation(task_of("bank"), 1))
    peaks = []
    for name, share, depth in (
        ("bank", 1, 3),
        ("bank-full", 1, 3),
        ("census", 0.1, 2),
        ("census", 1, 2),
    ):
        task = task_of(name, 0.01, share)

        def work(task=task, depth=depth):
            return assemble(Formulation(task, depth))

        seconds = cpu_seconds(work, 5)[0]
        tracemalloc.start()
        matrix = work()
        peaks.append(tracemalloc.get_traced_memory()[1] / matrix.nbytes)
        tracemalloc.stop()
        nonzeros = len(matrix.rows.index)
        print(
            f"{name:12} {depth:5} {task.dataset.encoded.n_rows:8,} {nonzeros:12,} {seconds:8.3f} "
            f"{1e9 * seconds / nonzeros:11.1f} {matrix.nbytes / 2**20:10.0f} {peaks[-1]:12.2f}"
        )
    return max(peaks) < 1.5


def proofs(_):
    print("Cold proofs (CPU seconds of the solving process)")
    print("problem          known  search  formulation  status   errors  seconds")
    agreed = True
    for known in optima():
        if str(known) not in ("iris:2", "credit:1:0.05", "heart:1:0.05"):
            continue
        X, y, sensitive = load(known.table)
        rules = {"max_depth": known.depth, "max_disparity": known.max_disparity}
        searched = FairTreeClassifier(**rules, n_jobs=1).fit(X, y, sensitive_features=sensitive)
        for formulation in ("tight", "printed"):
            program = milp.build(
                X, y, sensitive_features=sensitive, formulation=formulation, **rules
            )
            before = os.times().children_user
            _, result = program.solve(warm_start_mip=False, time_limit=600, n_jobs=1)
            seconds = os.times().children_user - before
            agreed &= result.status == "optimal"
            agreed &= result.errors == searched.result_.errors == known.errors
            print(
                f"{known!s:16} {known.errors:5} {searched.result_.errors:7}  {formulation:12} "
                f"{result.status:8} {result.errors:6} {seconds:8.1f}"
            )
    return agreed


def cart_errors(name, depth):
    X, y, _ = load(name)
    X = pd.get_dummies(X)
    cart = DecisionTreeClassifier(max_depth=depth, random_state=0).fit(X, y)
    return int(np.sum(cart.predict(X) != y))


def deadline(options):
    print(f"paritree fit --solver highs --time-limit {options.time_limit:g}")
    print("table   depth  fit s  command s  model received  start accepted  errors  bound   CART")
    bank = [DATA / "bank.csv", "--target", "y"]
    census = [DATA / "census.csv.gz", "--target", "income", "--drop", "instance weight"]
    census += ["--sensitive", "sex", "--max-disparity", "0.01"]
    passed = True
    for name, depth, arguments in (("bank", 4, bank), ("bank", 5, bank), ("census", 2, census)):
        if options.table not in (None, name):
            continue
        command = [sys.executable, "-m", "paritree", "fit", *arguments, "--depth", depth]
        command += ["--solver", "highs", "--time-limit", options.time_limit, "--threads", 1]
        started = time.monotonic()
        run = subprocess.run(
            [*map(str, command), "--verbose", "--json"], capture_output=True, text=True, check=True
        )
        wall = time.monotonic() - started
        fit = json.loads(run.stdout)
        received = re.search(r"MIP has .* (\d+) nonzeros", run.stderr)
        accepted = re.search(r"feasibility of MIP solution .*: feasible", run.stderr)
        start = re.search(r"Starting HiGHS from a tree with the objective ([\d,]+)", run.stderr)
        start = int(start[1].replace(",", "")) if start and accepted else None
        cart = cart_errors(name, depth) if name == "bank" else None
        passed &= bool(received and start and fit["errors"] <= min(start, cart or start))
        passed &= fit["seconds"] <= options.time_limit + 2
        print(
            f"{name:7} {depth:5} {fit['seconds']:6.1f} {wall:10.1f} "
            f"{received[1] if received else 'no':>15} {start or 'no':>15} {fit['errors']:7} "
            f"{fit['lower_bound']:6} {cart or '':>6}"
        )
    return passed


PARTS = {part.__name__: part for part in (assembly, scaling, proofs, deadline)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help="by default, all")
    parser.add_argument("--time-limit", type=float, default=60, help="of each deadline run")
    parser.add_argument("--table", choices=["bank", "census"], help="only these deadline runs")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no part is called {unknown.pop()}; choose from {', '.join(PARTS)}")
    warnings.simplefilter("ignore")
    failed = [name for name in options.parts or PARTS if not PARTS[name](options)]
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
