"""A search on one and on two Dask workers, and a projection for more.

python -m benchmarks.cluster [TABLE] [--depth N] [--bound E] [--workers N...] [--project N...]

It needs a free core for each worker. The projection counts CPU time.
"""

import argparse
import heapq
import os
import signal
import threading
import time

from distributed import Client, LocalCluster

import paritree
from benchmarks import datasets
from paritree.budget import Budget
from paritree.problem.rules import Rules
from paritree.problem.task import read_task
from paritree.solvers.cluster.dispatch import count_parts
from paritree.solvers.cluster.ledger import Ledger
from paritree.solvers.cluster.parts import Shipment, search_part
from paritree.solvers.cluster.solver import open_search


def loopback_cluster(n_workers):
    """One-thread worker processes that no other machine can reach."""
    return LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )


def fit(args, executor=None):
    X, y, sensitive = datasets.load(args.table)
    model = paritree.FairTreeClassifier(
        max_depth=args.depth, max_disparity=args.bound, time_limit=None, n_jobs=1, executor=executor
    )
    model.fit(X, y, sensitive_features=sensitive)
    if model.result_.status != "optimal":
        raise SystemExit(f"The search ended with the status {model.result_.status}.")
    return model


def project(args, n_workers):
    """Run every part here, each with the tree that it would have been sent, on a simulated clock.

    Gives the objective, the simulated seconds and each part's. The network is left out.
    """
    X, y, sensitive = datasets.load(args.table)
    task = read_task(
        X,
        y,
        rules=Rules(max_depth=args.depth, max_disparity=args.bound),
        sensitive_features=sensitive,
    )
    began = time.process_time()
    ledger = Ledger(open_search(task, Budget()))
    ledger.n_parts = count_parts(n_workers)
    shipment, now, running, seconds = Shipment(task), time.process_time() - began, [], []
    while not ledger.standing("running", now).finished:
        order = ledger.next_order({part for _, part, _ in running}, Budget())
        if order is None or len(running) == n_workers:
            now, *finished = heapq.heappop(running)
            ledger.record(*finished)
        else:
            began = time.process_time()
            standing = search_part(shipment, order)
            seconds.append(time.process_time() - began)
            heapq.heappush(running, (now + seconds[-1], order.part, standing))
    return task.objective_value(ledger.standing("running", now).objective), now, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", nargs="?", default="census", choices=datasets.NAMES)
    parser.add_argument("--depth", type=int, default=3)
    parser.add_argument("--bound", type=float)
    parser.add_argument("--workers", type=int, nargs="*", default=[1, 2])
    parser.add_argument("--project", type=int, nargs="*", default=[16, 64])
    parser.add_argument("--kill-after", type=float, metavar="S", help="kill a worker mid-run")
    args = parser.parse_args()

    alone = fit(args)
    wall = alone.result_.seconds
    print(f"One process: {alone.result_.errors:,} errors in {wall:.1f} s")
    first = None
    for n_workers in args.workers:
        with loopback_cluster(n_workers) as cluster, Client(cluster) as client:
            if args.kill_after is not None:
                victim = min(client.run(os.getpid).values())
                killer = threading.Timer(args.kill_after, os.kill, (victim, signal.SIGKILL))
                killer.start()
            model = fit(args, client.get_executor())
            if args.kill_after is not None and killer.is_alive():
                killer.cancel()
                raise SystemExit("The search ended before the worker was killed.")
        if model.tree_ != alone.tree_:
            raise SystemExit(f"{n_workers} workers gave another tree.")
        seconds = model.result_.seconds
        first = first or seconds
        print(
            f"{n_workers} workers: the same tree in {seconds:.1f} s, {wall / seconds:.2f} times as "
            f"fast as one process and {first / seconds:.2f} times as fast as {args.workers[0]}",
            flush=True,
        )
    for n_workers in args.project:
        objective, seconds, parts = project(args, n_workers)
        if objective != alone.result_.objective:
            raise SystemExit(f"The parts for {n_workers} workers gave {objective} errors.")
        print(
            f"{n_workers} workers, projected: {seconds:.1f} s, {wall / seconds:.1f} times as fast "
            f"as one process ({len(parts)} tasks, {sum(parts):.1f} s in all, the longest "
            f"{max(parts):.1f} s)",
            flush=True,
        )


if __name__ == "__main__":
    main()
