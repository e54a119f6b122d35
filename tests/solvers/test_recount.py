"""The recount must catch a solver that is wrong."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from oracles.loans import loans
from paritree import _core, limits
from paritree.budget import Budget
from paritree.errors import NoTreeFoundError, RecountError
from paritree.problem.rates import exact_bound
from paritree.problem.rules import Rules
from paritree.problem.task import read_task
from paritree.solvers.interface import Outcome
from paritree.solvers.run import attempt, conclude
from paritree.solvers.search import search


@pytest.fixture(scope="module")
def task():
    X, y, sex = loans()
    return read_task(X, y, rules=Rules(max_depth=2), sensitive_features=sex)


def outcome(task, **changes):
    return replace(search(task, Budget()), **changes)


@pytest.mark.parametrize(
    ("rule", "value"),
    [
        ("max_disparity", 0.01),
        ("min_ratio", 0.99),
        ("selection_rate", (0.9, 1)),
        ("selection_rate", (0, 0.1)),
        ("min_samples_leaf", 150),
    ],
)
def test_a_tree_that_breaks_a_rule_is_not_returned(task, rule, value):
    with pytest.raises(RecountError, match=f"breaks {rule}"):
        conclude(task.under(**{rule: value}), outcome(task), 0.0)


@pytest.mark.parametrize(
    "changes", [{"objective": 1}, {"lower_bound": 1}, {"status": "time_limit", "lower_bound": 400}]
)
def test_a_claim_that_does_not_match_the_tree_is_not_returned(task, changes):
    with pytest.raises(RecountError):
        conclude(task, outcome(task, **changes), 0.0)


def test_a_tree_that_is_too_deep_is_not_returned(task):
    with pytest.raises(RecountError, match="depth"):
        conclude(task.under(max_depth=1), outcome(task), 0.0)


@pytest.mark.parametrize(
    ("status", "error"),
    [
        ("time_limit", NoTreeFoundError),
        ("memory_limit", NoTreeFoundError),
        ("interrupted", KeyboardInterrupt),
    ],
)
def test_a_stop_without_a_tree_is_not_called_infeasible(task, status, error):
    with pytest.raises(error):
        attempt(lambda *_: Outcome(status), task, Budget()).require(Budget())


def test_the_engine_reads_a_bound_as_the_same_fraction():
    bounds = [0, 1, 0.05, 2 / 3, 1e-7, 5e-7, 1 - 1e-9, *np.random.default_rng(0).random(2000)]
    assert [Fraction(*_core.nearest_fraction(b)) for b in bounds] == list(map(exact_bound, bounds))


def test_the_stated_limits_are_the_engines():
    for name in ("MAX_DEPTH", "MAX_CLASSES", "MAX_GROUPS"):
        assert getattr(limits, name) == getattr(_core, name)
