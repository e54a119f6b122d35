"""A proof on one-thread Dask workers beside one plain process, and a projection for more.

python -m benchmarks.cluster [TABLE:DEPTH[:BOUND]...] [--workers N...] [--project N...]

By default it runs 1, 2, 4, 8 and 16 workers, as far as there are cores. Projections count CPU time.
"""

import argparse
import heapq
import importlib
import os
import signal
import threading
import time

import numpy as np

import paritree
from benchmarks.problems import Problem, load_table
from paritree.budget import Budget, usable_cores
from paritree.problem.rules import Rules
from paritree.problem.task import read_task
from paritree.solvers.cluster import solver
from paritree.solvers.cluster.host import Host
from paritree.solvers.cluster.ledger import Ledger
from paritree.solvers.cluster.messages import Shipment
from paritree.solvers.search import open_session, search

ROUND_TRIP_SECONDS = 0.02
"""What a projection adds to each task."""


def loopback_cluster(n_workers, **options):
    """One-thread worker processes that no other machine can reach."""
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        **options,
    )


def simulate(task, n_workers):
    """Run each worker's turns here, one at a time, and lay their CPU time on a simulated clock.

    Gives the outcome, the simulated seconds, and those of them that passed outside the workers.
    """
    began, budget = time.process_time(), Budget()
    session = open_session(task, budget)
    outcome = solver.open_search(session, task, budget)
    now = alone = time.process_time() - began
    if outcome.status != "running":
        return outcome, now, alone
    ledger = Ledger(session, outcome, lambda: now)
    hosts = [Host(Shipment(task, outcome.multipliers)) for _ in range(n_workers)]
    turns = [(now, worker, None) for worker in range(n_workers)]
    try:
        while True:
            now, worker, report = heapq.heappop(turns)
            if report is not None:
                ledger.record(report)
            if not ledger.work_left():
                break
            order = ledger.next_order(n_workers, budget)
            report = hosts[worker].take_turn(order)
            seconds = order.turn_seconds if report.searcher in order.idle else report.seconds
            heapq.heappush(turns, (now + seconds + ROUND_TRIP_SECONDS, worker, report))
    finally:
        for host in hosts:
            host.close()
    began = time.process_time()
    outcome = solver.finish_search(session, ledger, budget, None)
    finishing = time.process_time() - began
    return outcome, now + finishing, alone + finishing


def fit(problem, executor=None):
    X, y, groups = load_table(problem.table)
    model = paritree.FairTreeClassifier(
        max_depth=problem.depth,
        max_disparity=problem.bound,
        time_limit=None,
        n_jobs=1,
        executor=executor,
    )
    model.fit(X, y, sensitive_features=groups)
    if model.result_.status != "optimal":
        raise SystemExit(f"The search ended with the status {model.result_.status}.")
    return model


def fit_on_workers(problem, n_workers, kill_after):
    """The model, and the CPU seconds of the workers and of this process with its scheduler."""
    from distributed import Client

    with loopback_cluster(n_workers) as cluster, Client(cluster) as client:
        client.run(lambda: bool(importlib.import_module(Host.__module__)))
        if kill_after is not None:
            victim = min(client.run(os.getpid).values())
            killer = threading.Timer(kill_after, os.kill, (victim, signal.SIGKILL))
            killer.start()
        before, began = client.run(time.process_time), time.process_time()
        model = fit(problem, client)
        own, after = time.process_time() - began, client.run(time.process_time)
        if kill_after is not None and killer.is_alive():
            killer.cancel()
            raise SystemExit("The search ended before the worker was killed.")
    return model, sum(seconds - before.get(worker, 0) for worker, seconds in after.items()), own


def measure(problem, counts, kill_after):
    load_table(problem.table)
    began = time.process_time()
    alone = fit(problem)
    wall, cpu = alone.result_.seconds, time.process_time() - began
    print(f"  one process: {alone.result_.errors:,} errors in {wall:.1f} s (CPU {cpu:.1f} s)")
    for n_workers in counts:
        model, theirs, own = fit_on_workers(problem, n_workers, kill_after)
        if model.tree_ != alone.tree_:
            raise SystemExit(f"{n_workers} workers gave another tree.")
        seconds = model.result_.seconds
        print(
            f"  {n_workers} workers: the same tree in {seconds:.1f} s, {wall / seconds:.2f} times "
            f"as fast (CPU {theirs:.1f} s in the workers and {own:.1f} s here)",
            flush=True,
        )


def project(problem, counts):
    X, y, groups = load_table(problem.table)
    rules = Rules(max_depth=problem.depth, max_disparity=problem.bound)
    task = read_task(X, y, rules=rules, sensitive_features=groups)
    _ = task.problem
    began = time.process_time()
    alone = search(task, Budget())
    cpu = time.process_time() - began
    for n_workers in counts:
        outcome, seconds, serial = simulate(task, n_workers)
        if not all(np.array_equal(outcome.nodes[k], v, True) for k, v in alone.nodes.items()):
            raise SystemExit(f"{n_workers} simulated workers gave another tree.")
        print(
            f"  {n_workers} workers, projected: {seconds:.1f} s for {cpu:.1f} s, "
            f"{cpu / seconds:.2f} times as fast ({serial:.1f} s without the workers)",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("problems", nargs="*", type=Problem.named, default=[Problem("diabetes", 5)])
    counts = [count for count in (1, 2, 4, 8, 16) if count <= usable_cores()]
    parser.add_argument("--workers", type=int, nargs="*", default=counts)
    parser.add_argument("--project", type=int, nargs="*", default=[])
    parser.add_argument("--kill-after", type=float, metavar="S", help="kill a worker mid-run")
    args = parser.parse_args()
    for problem in args.problems:
        print(problem.name, flush=True)
        if args.workers:
            measure(problem, args.workers, args.kill_after)
        if args.project:
            project(problem, args.project)


if __name__ == "__main__":
    main()
