"""Who gets which root splits, on a clock that the test moves."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from paritree.budget import Budget
from paritree.solvers.cluster.ledger import Ledger
from paritree.solvers.cluster.messages import Report
from paritree.solvers.interface import Outcome

BEST = Outcome(nodes={}, objective=100, tie_key=[3, 0])


class Cluster:
    def __init__(self, names, n_splits=12, best=BEST):
        session = SimpleNamespace(
            split_work=lambda: np.ones(n_splits),
            bounds=lambda: np.zeros(n_splits, np.int64),
            max_depth=3,
        )
        self.now, self.names = 0, names
        self.ledger = Ledger(session, best, lambda: self.now)
        for name in names:
            self.ledger.record(Report(name, Outcome(), None, True, 0))

    def shares(self):
        self.order = self.ledger.next_order(len(self.names), Budget())
        return {name: (share.first, share.end) for name, share in self.order.shares.items()}

    def report(self, name, bounds, seconds=1):
        share = replace(self.order.shares[name], bounds=np.array(bounds))
        self.ledger.record(Report(name, BEST, share, False, seconds))


def test_a_free_searcher_takes_half_of_the_share_that_will_last_longest():
    cluster = Cluster("abc")
    assert cluster.shares() == {"a": (0, 4), "b": (4, 8), "c": (8, 12)}
    cluster.report("a", [100, 0, 0, 0], seconds=1)
    cluster.report("b", [100, 100, 70, 80], seconds=9)
    cluster.report("c", [100] * 4)
    assert cluster.shares() == {"a": (0, 4), "b": (4, 7), "c": (7, 8)}
    assert list(cluster.order.shares["c"].bounds) == [80]


def test_a_silent_searchers_open_splits_go_to_the_others():
    cluster = Cluster("ab", n_splits=4)
    cluster.shares()
    cluster.report("b", [100, 0])
    cluster.now = 60
    cluster.report("a", [100, 100])
    assert cluster.shares() == {"a": (0, 4)}
    assert list(cluster.order.shares["a"].bounds) == [100, 100, 100, 0]


def test_the_least_bound_of_all_the_splits_holds():
    cluster = Cluster("ab", n_splits=4)
    cluster.shares()
    cluster.report("a", [90, 120])
    assert cluster.ledger.standing().lower_bound == 0
    cluster.report("b", [70, 95])
    assert cluster.ledger.standing().lower_bound == 70


def test_an_earlier_split_stays_open_for_an_equal_tree():
    ledger = Cluster("", n_splits=5, best=replace(BEST, tie_key=[3, 2])).ledger
    ledger.learn(Outcome(), 0, np.array([101, 100, 100, 100, 100]))
    assert ledger.work_left() == 1
