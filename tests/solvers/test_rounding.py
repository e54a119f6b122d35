"""Rules hold on the user's own numbers, where the search rounds them or they lie near a bound."""

import numpy as np
import pytest

import paritree
from paritree import FairTreeClassifier, Parity, SelectedMean, SelectedTotal

pytestmark = pytest.mark.filterwarnings(
    "ignore::paritree.TinyGroupWarning", "ignore::paritree.ConstantDecisionWarning"
)

# The best tree with no rule selects the first ten rows, the next best nine of them.
X = {"x": np.arange(1000.0)}
y = (X["x"] < 10).astype(int)


def selected(rule, values, weights=None):
    model = FairTreeClassifier(1, constraints=[rule], pos_label=1)
    model.fit(X, y, weights, quantities={"q": values})
    assert model.result_.status == "optimal"
    return model.predict(X).sum()


@pytest.mark.slow
def test_a_light_group_does_not_break_the_bound_on_adult():
    X, y, sex = paritree.load_adult()
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y)) * np.where(sex == "Female", 1e-5, 1)
    model = FairTreeClassifier(2, max_disparity=0.02).fit(X, y, weights, sensitive_features=sex)
    chosen = model.predict(X) == ">50K"
    women, men = (np.average(chosen[sex == s], weights=weights[sex == s]) for s in set(sex))
    assert model.result_.status == "optimal"
    assert model.result_.disparity == pytest.approx(abs(women - men), abs=1e-12)
    assert 0 < abs(women - men) <= 0.02


@pytest.mark.parametrize("value", [1e4, 1234.56, np.pi * 1e4])
@pytest.mark.parametrize(("factor", "count"), [(1, 10), (1 - 6e-16, 10), (1 - 1e-12, 9)])
def test_a_total_forgives_only_the_last_digit_of_its_bound(value, factor, count):
    rule = SelectedTotal("q", at_most=10 * value * factor)
    assert selected(rule, np.full(len(y), value)) == count


@pytest.mark.parametrize(("factor", "count"), [(1, 10), (1 - 6e-16, 10), (1 - 1e-12, 9)])
def test_a_mean_forgives_only_the_last_digit_of_its_bound(factor, count):
    assert selected(SelectedMean("q", at_most=4.5 * factor), X["x"]) == count


def test_a_huge_value_that_is_not_selected_does_not_loosen_a_total():
    values = np.where(X["x"] == 500, 1e14, np.pi)
    assert selected(SelectedTotal("q", at_most=25), values) == 7


def test_heavy_rows_that_are_not_selected_do_not_loosen_a_mean():
    weights = np.where(X["x"] < 20, np.pi * 1e-12, 1)
    assert selected(SelectedMean("q", at_most=3.2), X["x"], weights) == 7


@pytest.mark.parametrize("seed", range(8))
def test_rounding_does_not_make_a_problem_infeasible(seed):
    """Selecting everyone gives equal rates, and sparing a few light rows very nearly does."""
    draw = np.random.default_rng(seed)
    weights = draw.uniform(0.5, 2, len(y)) * np.where(X["x"] < 30, 1e-10, 1)
    group = draw.integers(2, size=len(y))
    rules = {"constraints": [Parity(0, max_disparity=0)], "selection_rate": (0.5, 1)}
    model = FairTreeClassifier(1, pos_label=1, **rules)
    assert model.fit(X, 1 - y, weights, sensitive_features=group).result_.disparity < 3e-14


def costs_with(prohibitive):
    costs = np.outer(np.where(y, -np.pi, np.e), [0, 1])
    costs[500 : 500 + len(prohibitive), 1] = prohibitive
    return costs


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("weights", [None, np.where(y, 1, np.arange(1000) % 3)])
@pytest.mark.parametrize("prohibitive", [[1e12], [1e30], [1e20, 1e60, 1e200]])
def test_a_prohibitive_cost_does_not_round_the_others_away(prohibitive, weights):
    result = FairTreeClassifier(1).fit(X, y, weights, costs=costs_with(prohibitive)).result_
    assert result.status == "optimal"
    assert result.objective == result.lower_bound == pytest.approx(-10 * np.pi)


def test_a_program_whose_costs_no_grid_can_hold_claims_no_proof():
    with pytest.warns(paritree.LimitWarning, match="span too many digits"):
        _, result = paritree.milp.build(X, y, costs=costs_with([1e30]), max_depth=1).solve()
    assert (result.status, result.lower_bound) == ("unproved", pytest.approx(-10 * np.pi))


def grid_table():
    draw = np.random.default_rng(0)
    X = draw.integers(0, 8, (300, 4)).astype(float)
    y = (X[:, 0] + X[:, 1] + draw.normal(0, 2, 300) > 7).astype(int)
    return X, y, np.flatnonzero((X[:, 0] == 7) & (X[:, 1] == 7))[:2]


def fit_with(kind, large):
    X, y, rare = grid_table()
    if kind == "class weight":
        return FairTreeClassifier(3, class_weight={0: 1, 1: 20, 2: large}).fit(
            X, np.where(X[:, 0] == 7, 2, y)
        )
    if kind == "weight":
        weights = np.where(y == 1, 20.0, 1.0)
        weights[rare] = large
        return FairTreeClassifier(2).fit(X, y, weights)
    costs = np.column_stack([y * 10.0, (1 - y) * 5.5])
    costs[rare] = (0, -large) if kind == "gain" else (large, 0)
    return FairTreeClassifier(2).fit(X, y, costs=costs)


@pytest.mark.parametrize("large", [5e15, 1e30])
@pytest.mark.parametrize("kind", ["cost", "gain", "weight", "class weight"])
def test_anything_prohibitive_gives_the_tree_of_a_value_that_is_merely_large(kind, large):
    found, expected = fit_with(kind, large).result_, fit_with(kind, 1e6).result_
    assert (found.status, found.errors) == ("optimal", expected.errors)
    assert kind == "gain" or found.objective == found.lower_bound == expected.objective


def test_a_coarse_grid_is_noticed_though_the_first_tree_pays_only_whole_steps():
    y = (np.random.default_rng(0).random(300) < 0.42).astype(int)
    costs = np.column_stack([y * 10.0, (1 - y) * 5.5])
    costs[0] = 0, 5e15
    result = FairTreeClassifier(1).fit(np.eye(300, 1), y, costs=costs).result_
    assert (result.status, result.objective) == ("optimal", costs[1:].sum(axis=0).min())
