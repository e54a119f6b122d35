"""The program under a policy, against the list of every tree."""

import numpy as np
import pytest

from oracles.policy import RULES, PolicyOracle, random_policy
from paritree import FairTreeClassifier, InfeasibleError, milp

pytestmark = pytest.mark.usefixtures("in_process")

TAKEN = [rule for rule in RULES if rule != "monotonic_cst"]


def build(case, **more):
    return milp.build(case.X, case.y, **case.metadata, **case.params, **more)


def check(case, program, **options):
    oracle = PolicyOracle(case)
    optimum = oracle.optimum()
    if optimum is None:
        with pytest.raises(InfeasibleError):
            program.solve(**options)
        return
    tree, result = program.solve(**options)
    assert (result.status, result.objective) == ("optimal", pytest.approx(float(optimum)))
    assert oracle.objective(tree.predict(case.X), tree.n_leaves) == optimum
    assert not oracle.faults(tree)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(len(TAKEN)))
def test_highs_alone_under_a_mix_of_rules(seed):
    draw = np.random.default_rng(seed)
    rules = [rule for at, rule in enumerate(TAKEN) if at == seed or draw.random() < 0.2]
    case = random_policy(seed, 2 if {"budget", "max_leaf_nodes"} & set(rules) else 1, rules)
    case.params["max_depth"] = case.params["max_depth"] or 2
    check(case, build(case, formulation=["tight", "printed"][seed % 2]), warm_start_mip=False)


@pytest.mark.parametrize("warm", [True, False])
def test_three_decisions_that_each_cost_their_own(warm):
    draw = np.random.default_rng(0)
    X, y = {"x": np.arange(9.0) // 2}, np.arange(9) % 3
    costs = draw.integers(-9, 9, (9, 3))
    program = milp.build(X, y, costs=costs, max_depth=1)
    assert "decision" in program.blocks
    program.add_rows(program.blocks["decision"][0, costs[:2].sum(axis=0).argmax()], lower=1)
    first = costs[:, costs[:2].sum(axis=0).argmax()]
    best = min(first[:cut].sum() + costs[cut:].sum(axis=0).min() for cut in (2, 4, 6, 8, 9))
    _, result = program.solve(warm_start_mip=warm)
    assert (result.status, result.objective) == ("optimal", best)


@pytest.mark.parametrize("seed", range(6))
def test_added_rows_combine_with_a_policy(seed):
    case = random_policy(seed, 2, ["costs", "thresholds", ["parity", "total", "budget"][seed % 3]])
    program = build(case)
    program.add_rows(program.blocks["feature"][1:], upper=0)
    case.params["max_depth"] = 1  # the same, for the oracle
    check(case, program)


@pytest.mark.parametrize(
    ("params", "name"),
    [
        ({"monotonic_cst": [1], "pos_label": 1}, "monotonic_cst"),
        ({"max_depth": None, "leaf_penalty": 0.1}, "max_depth"),
    ],
)
def test_what_the_program_cannot_state_is_refused_by_name(params, name):
    X, y = [[0], [1]], [0, 1]
    with pytest.raises(ValueError, match=f"integer program .*{name}"):
        milp.build(X, y, **params)
    with pytest.raises(ValueError, match=f"integer program .*{name}"):
        FairTreeClassifier(solver="highs", **params).fit(X, y)
