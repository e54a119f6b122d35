"""A fit beside the brute force. PARITREE_SEEDS=50 in the environment runs 50 times the cases."""

import os

import pytest

from oracles.policy import PolicyOracle
from paritree import FairTreeClassifier, InfeasibleError


def seeds(count):
    return range(count * int(os.environ.get("PARITREE_SEEDS", "1")))


def fit(case, **more):
    model = FairTreeClassifier(**{"n_jobs": 1, **case.params, **more})
    return model.fit(case.X, case.y, **case.metadata)


def check(case, **more):
    """Fit the case and compare it with the oracle. Returns whether it was feasible."""
    oracle = PolicyOracle(case)
    optimum = oracle.optimum()
    if optimum is None:
        with pytest.raises(InfeasibleError):
            fit(case, **more)
        return False
    model = fit(case, **more)
    result = model.result_
    assert result.status == "optimal", case
    assert oracle.faults(model.tree_) == [], case
    assert oracle.objective(model.predict(case.X), result.leaves) == optimum, case
    assert result.objective == result.lower_bound == pytest.approx(float(optimum)), case
    assert all(rule.slack is None or rule.slack >= 0 for rule in result.constraints), case
    return True
