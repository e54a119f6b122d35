"""Seeded property tests of the whole fit against the brute-force oracle.

PARITREE_SEEDS=50 in the environment runs fifty times as many cases.
"""

import itertools
import os
from dataclasses import replace

import numpy as np
import pytest

from oracles.brute_force import BruteForce
from oracles.cases import FAIRNESS, RULES, random_case
from paritree import FairTreeClassifier, InfeasibleError, _core
from paritree.fitting.settings import Settings
from paritree.problem.task import read_task

pytestmark = pytest.mark.filterwarnings(
    "ignore::paritree.TinyGroupWarning", "ignore::paritree.ConstantDecisionWarning"
)
DEPTHS = (1, 2, 3)


def seeds(count):
    return range(count * int(os.environ.get("PARITREE_SEEDS", "1")))


def check(case):
    """Fit the case and compare it with the oracle. Returns whether it was feasible."""
    oracle = BruteForce(case)
    optimum = oracle.optimum()
    if optimum is None:
        with pytest.raises(InfeasibleError):
            case.fit(FairTreeClassifier, n_jobs=1)
        return False
    model = case.fit(FairTreeClassifier, n_jobs=1)
    result, predictions = model.result_, model.predict(case.X)
    assert result.status == "optimal", case
    assert oracle.accepts(predictions, model.apply(case.X)), case
    assert oracle.objective(predictions, result.leaves - 1) == optimum, case
    assert result.objective == result.lower_bound == pytest.approx(float(optimum), rel=1e-5), case
    assert result.disparity == float(oracle.disparity(predictions)), case
    assert_no_idle_split(model.tree_, case)
    return True


def assert_no_idle_split(tree, case):
    def decisions(index):
        node = tree.nodes[index]
        if node.is_leaf:
            assert node.rows > 0, case
            return {node.decision}
        below = decisions(node.left) | decisions(node.right)
        assert len(below) > 1, case
        return below

    decisions(0)


def feasible_cases(count, depth):
    """Cases that are too large for the oracle and that have many ties."""
    for seed in seeds(count):
        rules = [("max_disparity",), ("min_ratio",), (), ("max_disparity", "class_weight")][
            seed % 4
        ]
        yield random_case(seed, depth, rules, n_rows=60 if depth < 3 else 30)


def search(case, **options):
    rules = Settings(**case.params).rules
    task = read_task(case.X, case.y, case.weights, rules=rules, sensitive_features=case.groups)
    outcome = _core.search(task.problem, case.params["max_depth"], **options)
    assert outcome.status == "optimal"
    return {key: array.tobytes() for key, array in outcome.nodes.items()}


@pytest.mark.parametrize("depth", [0, *DEPTHS])
def test_without_rules_the_tree_is_the_most_accurate(depth):
    for seed in seeds(30):
        assert check(random_case(seed, depth, ()))


@pytest.mark.slow
@pytest.mark.parametrize("depth", DEPTHS)
@pytest.mark.parametrize("fairness", FAIRNESS)
@pytest.mark.parametrize("rule", ["max_disparity", "min_ratio"])
def test_each_bound_on_each_rate_with_two_to_four_groups(rule, fairness, depth):
    for seed in seeds(15):
        assert check(random_case(seed, depth, (rule,), fairness=fairness, n_groups=2 + seed % 3))


@pytest.mark.parametrize("depth", DEPTHS)
def test_a_bound_of_zero(depth):
    for seed in seeds(25):
        case = random_case(seed, depth, (), fairness="demographic_parity", n_groups=2)
        assert check(replace(case, params={**case.params, "max_disparity": 0}))


@pytest.mark.slow
@pytest.mark.parametrize("depth", DEPTHS)
def test_each_rule_alone_and_each_pair_of_rules(depth):
    for rules in [*itertools.combinations(RULES, 1), *itertools.combinations(RULES, 2)]:
        for seed in seeds(4):
            check(random_case(seed, depth, rules))


@pytest.mark.slow
@pytest.mark.parametrize("depth", [0, *DEPTHS])
def test_random_mixes_of_rules_include_infeasible_ones(depth):
    assert {check(random_case(seed, depth)) for seed in seeds(80)} == {True, False}


@pytest.mark.slow
@pytest.mark.parametrize("depth", DEPTHS)
def test_all_rules_at_once(depth):
    assert {check(random_case(seed, depth, RULES)) for seed in seeds(25)} == {True, False}


@pytest.mark.parametrize("depth", DEPTHS)
def test_three_classes_with_weights_in_quarters(depth):
    for seed in seeds(15):
        case = random_case(seed, depth, n_classes=3, weighted=True)
        check(replace(case, weights=case.weights / 4))


@pytest.mark.parametrize(("depth", "n_rows"), [(1, 200), (2, 70), (3, 28)])
def test_demographic_parity_on_larger_tables(depth, n_rows):
    for seed in seeds(8):
        shape = {"n_rows": n_rows, "n_groups": 2, "weighted": False}
        assert check(random_case(seed, depth, ("max_disparity",), fairness=FAIRNESS[0], **shape))


@pytest.mark.slow
@pytest.mark.parametrize(("depth", "n_rows"), [(1, 500), (2, 100), (3, 30), (4, 16)])
@pytest.mark.parametrize("rules", [(), ("class_weight", "min_samples_leaf", "leaf_penalty")])
def test_columns_with_many_thresholds(depth, n_rows, rules):
    for seed in seeds(3):
        assert check(random_case(seed, depth, rules, n_rows=n_rows, n_values=1000))


@pytest.mark.slow
@pytest.mark.parametrize(("depth", "n_rows"), [(1, 200), (2, 50), (3, 16), (4, 11)])
def test_rules_on_columns_with_many_thresholds(depth, n_rows):
    for seed in seeds(5):
        check(random_case(seed, depth, n_rows=n_rows, n_groups=2, n_values=1000, weighted=False))


@pytest.mark.slow
def test_an_infeasible_fit_names_constraints_that_conflict_and_none_that_can_be_spared():
    def with_only(case, names):
        kept = {k: v for k, v in case.params.items() if k in names or k not in RULES}
        return BruteForce(replace(case, params=kept))

    sizes = set()
    for case in (random_case(seed, 2, RULES) for seed in seeds(40)):
        if BruteForce(case).optimum() is None:
            with pytest.raises(InfeasibleError) as caught:
                case.fit(FairTreeClassifier)
            named = set(caught.value.constraints)
            assert all(name in str(caught.value) for name in named)
            assert with_only(case, named).optimum() is None, case
            assert all(with_only(case, named - {n}).optimum() is not None for n in named), case
            sizes.add(len(named))
    assert len(sizes) > 1


@pytest.mark.parametrize("depth", DEPTHS)
def test_every_instruction_set_gives_the_same_tree(depth):
    for case in feasible_cases(16, depth):
        for name in _core.kernel_names():
            assert search(case) == search(case, kernels=name), (name, case)


@pytest.mark.parametrize("depth", DEPTHS)
def test_two_threads_give_the_same_tree(depth):
    for case in feasible_cases(16, depth):
        assert search(case, threads=1) == search(case, threads=2), case


@pytest.mark.parametrize("depth", DEPTHS)
def test_the_order_of_the_rows_does_not_change_the_tree(depth):
    for seed, case in enumerate(feasible_cases(16, depth)):
        order = np.random.default_rng(seed).permutation(len(case.y))
        shuffled = replace(
            case,
            X={name: column[order] for name, column in case.X.items()},
            y=case.y[order],
            groups=case.groups[order],
            weights=None if case.weights is None else case.weights[order],
        )
        assert shuffled.fit(FairTreeClassifier).tree_ == case.fit(FairTreeClassifier).tree_, case


@pytest.mark.parametrize("depth", DEPTHS)
def test_the_coding_of_the_groups_does_not_change_the_tree(depth):
    for case in feasible_cases(16, depth):
        renamed = replace(case, groups=np.array(["z", "b", "m", "a"])[case.groups])
        expected = case.fit(FairTreeClassifier).tree_.nodes
        assert renamed.fit(FairTreeClassifier).tree_.nodes == expected, case


@pytest.mark.parametrize("depth", DEPTHS)
def test_whole_weights_act_as_repeated_rows(depth):
    for seed in seeds(12):
        case = random_case(seed, depth, ("max_disparity", "leaf_penalty"), weighted=True)
        rows = np.repeat(np.arange(len(case.y)), case.weights)
        X = {name: column[rows] for name, column in case.X.items()}
        repeated = replace(case, X=X, y=case.y[rows], groups=case.groups[rows], weights=None)
        first, second = case.fit(FairTreeClassifier), repeated.fit(FairTreeClassifier)
        assert str(first.tree_) == str(second.tree_), case
        assert first.result_.objective == pytest.approx(second.result_.objective), case
