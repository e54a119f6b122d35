"""Seeded mixes of all the rules of a policy, against brute force."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import paritree
from oracles.comparing import check, fit, seeds
from oracles.policy import RULES, PolicyOracle, random_policy
from paritree import InfeasibleError

pytestmark = pytest.mark.filterwarnings(
    "ignore::paritree.TinyGroupWarning", "ignore::paritree.ConstantDecisionWarning"
)


@pytest.mark.slow
@pytest.mark.parametrize("rule", RULES)
def test_each_rule_alone(rule):
    assert any([check(random_policy(seed, 1 + seed % 2, [rule])) for seed in seeds(8)])  # noqa: C419


@pytest.mark.parametrize(("depth", "count"), [(1, 80), (2, 60), (3, 12), (None, 15)])
@pytest.mark.slow
def test_mixes_of_all_the_rules(depth, count):
    assert {check(random_policy(seed, depth)) for seed in seeds(count)} == {True, False}


@pytest.mark.slow
@pytest.mark.parametrize("depth", [2, 3])
def test_monotone_trees(depth):
    for seed in seeds(20 if depth < 3 else 3):
        assert check(random_policy(seed, depth, ["monotonic_cst", "costs"]))


@pytest.mark.slow
def test_the_rules_that_a_conflict_names_do_conflict_and_are_all_needed():
    def keeping(case, names):
        params = {k: v for k, v in case.params.items() if k not in RULES or k in names}
        params["constraints"] = [rule for rule in params["constraints"] if str(rule) in names]
        return PolicyOracle(replace(case, params=params))

    conflicts = 0
    for case in (random_policy(seed, 2) for seed in seeds(40)):
        try:
            fit(case)
        except InfeasibleError as error:
            names, conflicts = set(error.constraints), conflicts + 1
            assert keeping(case, names).optimum() is None, case
            assert all(keeping(case, names - {name}).optimum() is not None for name in names), case
    assert conflicts >= 3


def test_a_cluster_keeps_the_policy(only_workers):
    with ThreadPoolExecutor(2) as pool:
        for seed in seeds(10):
            check(random_policy(seed, 2), executor=pool)


@pytest.mark.slow
def test_each_point_of_a_frontier_is_the_optimum_under_its_bound():
    mixes = (["costs", "total"], ["monotonic_cst", "max_leaf_nodes"], ["mean", "budget", "costs"])
    for seed in seeds(9):
        case = random_policy(seed, 2, mixes[seed % 3])
        if PolicyOracle(case).optimum() is None:
            continue
        points = paritree.frontier(case.X, case.y, **case.metadata, **case.params, n_jobs=1)
        assert points[0].result_.objective == pytest.approx(float(PolicyOracle(case).optimum()))
        for point in points:
            bound = point.result_.disparity + 1e-9
            oracle = PolicyOracle(replace(case, params=case.params | {"max_disparity": bound}))
            assert oracle.faults(point.tree_) == [], case
            assert point.result_.objective == pytest.approx(float(oracle.optimum())), case


@pytest.mark.slow
def test_weights_of_any_size_cannot_break_a_rule():
    for seed in seeds(30):
        case = random_policy(seed, 2, ["parity", "max_disparity", "mean"])
        weights = np.random.default_rng(seed).uniform(0.5, 2, len(case.y))
        weights[case.sensitive["sex"] == "f"] *= 10.0 ** -(seed % 12)
        case = replace(case, weights=weights)
        oracle = PolicyOracle(case)
        try:
            model = fit(case)
        except InfeasibleError:
            assert oracle.optimum() is None, case
        else:
            assert oracle.faults(model.tree_) == [], case
            assert model.result_.objective == pytest.approx(float(oracle.optimum()), abs=1e-6), case
