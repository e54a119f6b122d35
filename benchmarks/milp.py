"""The integer program: `python -m benchmarks.milp [together] [rows] [assembly] [scaling] [cold]`.

Everything runs on one thread. The exit status is 1 if a check that is not about speed fails.
"""

import argparse
import os
import resource
import sys
import time
import tracemalloc
import warnings

import numpy as np

from benchmarks.datasets import load, optima
from paritree import FairTreeClassifier, milp
from paritree.problem.rules import Rules
from paritree.problem.task import read_task
from paritree.solvers.milp.highs.model import new_highs, pass_model
from paritree.solvers.milp.program.assembly import assemble
from paritree.solvers.milp.program.formulate import formulate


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
    formulation = formulate(task.under(max_depth=depth), printed=True)
    highs = new_highs(output_flag=False)
    pass_model(highs, assemble(formulation), formulation.objective()[0].astype(float), 0)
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
        m, m_prime = (int(each[r]) for each in formulation.extents[:2])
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
    print("Building Bank at depth 3, as printed, and passing it to HiGHS (CPU seconds)")
    task = task_of("bank")
    with_kernels(task, 1)  # compiles or loads the kernel
    ours, model = cpu_seconds(lambda: with_kernels(task, 3), 5)
    formulation = formulate(task.under(max_depth=3), printed=True)
    theirs, peer = cpu_seconds(lambda: with_expressions(formulation), 5)
    print(f"  kernels      {ours:8.3f}  {model.getNumNz():,} nonzeros")
    print(f"  expressions  {theirs:8.3f}  {peer.getNumNz():,} nonzeros")
    print(f"  ratio        {theirs / ours:8.0f}")
    return abs(model.getNumNz() - peer.getNumNz()) < 0.01 * peer.getNumNz()


def scaling(_):
    print("table        depth     rows     nonzeros  seconds  ns/nonzero  arrays MB  peak/arrays")
    assemble(formulate(task_of("bank").under(max_depth=1)))
    peaks = []
    for name, share, depth in (
        ("bank", 1, 3),
        ("bank-full", 1, 3),
        ("census", 0.1, 2),
        ("census", 1, 2),
    ):
        task = task_of(name, 0.01, share)

        def work(task=task, depth=depth):
            return assemble(formulate(task.under(max_depth=depth)))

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


def cold(_):
    print("Cold proofs (CPU seconds of the solving process)")
    print("problem          known  search  formulation  status   errors  seconds")
    agreed = True
    for known in optima():
        if str(known) not in ("iris:2", "credit:1:0.05", "heart:1:0.05"):
            continue
        X, y, sensitive = load(known.table)
        rules = {"max_depth": known.depth, "max_disparity": known.max_disparity}
        rules["split_on_sensitive"] = True  # as in the thesis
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


def together(options):
    print('solver="highs" beside the search (seconds)')
    print("table   depth  bound  search   highs  status   proved_by  errors")
    agreed = True
    for name, depth, bound in (("bank", 3, None), ("bank", 4, None), ("census", 2, 0.01)):
        if options.table in (None, name):
            X, y, sensitive = load(name)
            params = {"max_disparity": bound, "time_limit": options.time_limit, "n_jobs": 1}
            searched, solved = (
                FairTreeClassifier(depth, solver=solver, **params)
                .fit(X, y, sensitive_features=sensitive)
                .result_
                for solver in ("search", "highs")
            )
            agreed &= (solved.status, solved.errors) == ("optimal", searched.errors)
            print(
                f"{name:7} {depth:5} {bound or 'none':>6} {searched.seconds:7.2f} "
                f"{solved.seconds:7.2f}  {solved.status:8} {solved.proved_by!s:10}"
                f"{solved.errors:7}"
            )
    return agreed


def two_columns(program):
    program.add_rows(program.blocks["uses"], upper=2)


def thousand_selected(program):
    program.add_rows(program.blocks["selected"][program.observation_of_row], upper=1000)


def root_on_contact(program):
    contact = np.array(program.attribute_columns) == "contact"
    program.add_rows(program.blocks["feature"][0, contact], lower=1)


# The fewest errors are from loops over plain fits.
OWN_ROWS = (
    ("bank", 3, 0.01, two_columns, 432),
    ("census", 2, 0.01, two_columns, 16_666),
    ("bank-full", 2, 0.01, thousand_selected, 4_768),
    ("bank", 3, None, root_on_contact, 425),
)


def rows(options):
    print("Rows of one's own, from milp.build to the tree")
    print("table      depth  rows               fewest  errors   bound  proved_by  seconds")
    passed = True
    for name, depth, bound, add, fewest in OWN_ROWS:
        if options.table in (None, name):
            X, y, sensitive = load(name)
            started = time.monotonic()
            rules = {"max_depth": depth, "max_disparity": bound}
            program = milp.build(X, y, sensitive_features=sensitive, **rules)
            add(program)
            _, result = program.solve(time_limit=options.time_limit, n_jobs=1)
            passed &= result.lower_bound <= fewest <= result.errors <= 1.01 * fewest
            passed &= result.status == "optimal" or add is root_on_contact
            print(
                f"{name:10} {depth:5}  {add.__name__:18} {fewest:6} {result.errors:7} "
                f"{result.lower_bound:7}  {result.proved_by!s:9} {time.monotonic() - started:8.1f}",
                flush=True,
            )
    own, children = (
        resource.getrusage(whose).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 2**20
        for whose in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    print(f"Peak memory: {own:,.0f} MB with the tables, and at most {children:,.0f} MB in HiGHS")
    return passed


PARTS = {part.__name__: part for part in (together, rows, assembly, scaling, cold)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help="by default, all but cold")
    parser.add_argument("--time-limit", type=float, default=30, help="of each large solve")
    parser.add_argument("--table", choices=["bank", "bank-full", "census"], help="only its solves")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no part is called {unknown.pop()}; choose from {', '.join(PARTS)}")
    warnings.simplefilter("ignore")
    failed = [name for name in options.parts or list(PARTS)[:-1] if not PARTS[name](options)]
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
