"""Started cold, HiGHS agrees with enumeration and with the search."""

import dataclasses
import itertools

import numpy as np
import pytest

from oracles.brute_force import BruteForce
from oracles.cases import FAIRNESS, RULES, Case, random_case
from oracles.comparing import check
from oracles.policy import random_policy_with_sets
from paritree import FairTreeClassifier, InfeasibleError, milp
from paritree.solvers.milp.program.rows import SAFE_COEFFICIENT, ExactInequality

pytestmark = pytest.mark.usefixtures("in_process")


def build(case, **more):
    return milp.build(
        case.X, case.y, case.weights, sensitive_features=case.groups, **case.params, **more
    )


def check_against_enumeration(case, **more):
    oracle = BruteForce(case)
    optimum = oracle.optimum()
    if optimum is None:
        with pytest.raises(InfeasibleError):
            build(case, **more).solve(warm_start_mip=False)
        return None
    tree, result = build(case, **more).solve(warm_start_mip=False)
    predictions = tree.predict(case.X).tolist()
    assert result.status == "optimal"
    assert oracle.accepts(predictions, tree.apply(case.X))
    assert oracle.objective(predictions, tree.n_leaves - 1) == optimum
    assert result.lower_bound == result.objective == pytest.approx(float(optimum))
    return result


@pytest.mark.slow
@pytest.mark.parametrize("formulation", ["tight", "printed"])
@pytest.mark.parametrize(("depth", "n_rows", "n_cases"), [(0, 9, 8), (1, 14, 24), (2, 9, 8)])
def test_any_mix_of_rules(depth, n_rows, n_cases, formulation):
    outcomes = [
        check_against_enumeration(random_case(seed, depth, n_rows=n_rows), formulation=formulation)
        for seed in range(n_cases)
    ]
    assert any(outcomes)
    assert not all(outcomes)


@pytest.mark.slow
@pytest.mark.parametrize("rule", RULES)
def test_each_rule_alone_agrees_with_the_search(rule):
    for seed, fairness in enumerate(FAIRNESS):
        case = random_case(seed, 2, [rule], fairness=fairness, n_rows=9, n_groups=2)
        result = check_against_enumeration(case)
        if result is not None:
            assert result.objective == case.fit(FairTreeClassifier).result_.objective


@pytest.mark.slow
@pytest.mark.parametrize("listed", [False, True])
def test_sets_of_categories(listed):
    for seed in range(8):
        rules = [["costs"], ["max_disparity"], ["total", "max_leaf_nodes"], ["budget"]][seed % 4]
        case = random_policy_with_sets(seed, 1 + (seed == 0), rules, listed)
        check(case, solver="highs", warm_start_mip=False)


@pytest.mark.slow
def test_depth_three():
    for seed in range(3):
        rules = ["max_disparity", "min_samples_leaf", "leaf_penalty"][seed:]
        assert check_against_enumeration(random_case(seed, 3, rules, n_rows=8, n_groups=2))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_weights_too_large_for_a_float_tolerance(seed):
    case = random_case(seed, 1, ["max_disparity", "selection_rate"][: 1 + seed % 2], n_rows=14)
    # Nearly equal weights: trees differ, and bounds are missed, in the tenth digit.
    weights = 10**10 + np.random.default_rng(seed).integers(0, 4, len(case.y))
    check_against_enumeration(dataclasses.replace(case, weights=weights))


@pytest.mark.parametrize(("extra", "errors"), [(0, 0), (1, 2 * 10**11)])
def test_a_bound_missed_by_one_part_in_a_trillion(extra, errors):
    weights = np.array([10**11, 10**11, 10**11 + extra, 10**11])
    x = np.array([0.0, 1.0, 0.0, 1.0])
    case = Case({"x": x}, x.astype(int), np.array([0, 0, 1, 1]), weights)
    case.params.update(max_depth=1, max_disparity=0)
    assert check_against_enumeration(case).errors == errors


@pytest.mark.slow
@pytest.mark.parametrize("scale", [50, 10**6, 10**15, 10**30])
def test_an_inequality_in_digits_holds_exactly_when_the_whole_one_does(scale):
    draw = np.random.default_rng(1)
    whole = [int(a) * scale + int(b) for a, b in draw.integers(-3, 4, (6, 2))]
    sums = {
        bits: sum(itertools.compress(whole, bits)) for bits in itertools.product((0, 1), repeat=6)
    }
    for upper in [*list(sums.values())[::9], *(s - 1 for s in list(sums.values())[::9]), scale**2]:
        inequality = ExactInequality(np.arange(6), np.array(whole, object), upper, 6)
        assert all(np.abs(row.value).max() <= SAFE_COEFFICIENT for row in inequality.rows)
        for bits, total in sums.items():
            solution = np.append(bits, np.zeros(len(inequality.carries)))
            inequality.fill_carries(solution)
            assert np.abs(solution).max() <= inequality.carry_limit
            assert all(row.hold(solution) for row in inequality.rows) == (total <= upper)
