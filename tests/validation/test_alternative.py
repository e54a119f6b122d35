import math
import random
from fractions import Fraction
from itertools import takewhile

import numpy as np
import pandas as pd
import pytest
from benchmarks import datasets
from sklearn.base import clone

import paritree
from oracles.brute_force import BruteForce
from oracles.cases import random_case
from oracles.policy import Grid, PolicyOracle, random_policy
from paritree import Parity, least_disparate
from paritree.fitting.settings import Settings
from paritree.problem.cases import Cases
from paritree.validation.alternative import find_alternative

pytestmark = pytest.mark.filterwarnings("ignore::paritree.ParitreeWarning")


def noisy(y, seed):
    draw = random.Random(seed)
    rate = draw.choice([0.2, 0.5, 0.8])
    return np.array([draw.choice(y) if draw.random() < rate else label for label in y])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(60))
def test_it_is_the_least_disparate_of_all_trees_that_are_as_good(seed):
    case = random_case(seed, 1 + seed % 2)
    oracle, incumbent, loss = BruteForce(case), noisy(case.y, seed), [0, 0, 0.1][seed % 3]
    every_error = oracle.objective([None] * len(case.y), 0)
    ceiling = oracle.objective(incumbent, 0) + Fraction(str(loss)) * every_error
    within = [point for point in oracle.frontier() if point[0] <= ceiling]
    found = least_disparate(
        case.X,
        case.y,
        incumbent,
        sensitive_features=case.groups,
        sample_weight=case.weights,
        max_accuracy_loss=loss,
        **case.params,
    )
    assert found.incumbent_disparity == float(oracle.disparity(incumbent))
    assert found.incumbent_objective == pytest.approx(oracle.objective(incumbent, 0))
    if not within:
        assert (found.model, found.status, found.improves) == (None, "infeasible", False)
        assert found.lower_bound == math.inf
        return
    objective, disparity = within[-1]
    assert (found.status, found.model.result_.status) == ("optimal", "optimal")
    assert found.disparity == found.lower_bound == float(disparity)
    assert found.model.result_.objective == pytest.approx(objective)
    assert found.improves == (disparity < oracle.disparity(incumbent))
    assert oracle.disparity(found.model.predict(case.X)) == disparity


class EveryTree(PolicyOracle):
    def disparity(self, chosen, columns):
        (groups,) = self.populations(Parity(columns, max_disparity=1))
        rates = [self._share(chosen, rows) for rows in groups.values()]
        return max(rates) - min(rates) if len(rates) > 1 else None

    def within(self, ceiling, columns):
        """The disparity and the objective of each allowed tree that costs at most this much."""
        grid = Grid(self.case, {name: self.cuts(name) for name in self.case.X})
        for cost, selected in takewhile(lambda tree: tree[0] <= ceiling, self._every_tree(grid)):
            if grid.is_monotone(selected) and self.rates_hold(mask := grid.rows_in(selected)):
                yield self.disparity({row for row in self.rows if mask >> row & 1}, columns), cost


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(90))
def test_it_equals_brute_force_under_a_random_policy(seed):
    case = random_policy(seed, [1, 2, 2, 2, 3][seed % 5])
    oracle, incumbent, loss = EveryTree(case), noisy(case.y, seed), [0, 0.1, 0.25][seed % 3]
    compare = None if "max_disparity" in case.params or seed % 4 == 0 else "sex"
    columns = list(case.sensitive) if compare is None else compare
    chosen = {row for row in oracle.rows if incumbent[row] in oracle.positive}
    if (gap := oracle.disparity(chosen, columns)) is None:
        pytest.skip("one group")
    costs = [[oracle.cost(row, label) for label in oracle.classes] for row in oracle.rows]
    span = sum(max(row) - min(row) for row in costs)
    ceiling = oracle.objective(incumbent, 1) + Fraction(str(loss)) * span
    expected = min(oracle.within(ceiling, columns), default=None)
    given = case.metadata | case.params | {"max_accuracy_loss": loss, "compare": compare}
    found = least_disparate(case.X, case.y, incumbent, **given)
    assert found.incumbent_disparity == float(gap)
    if expected is None:
        assert (found.model, found.status) == (None, "infeasible")
        return
    assert (found.status, found.improves) == ("optimal", expected[0] < gap)
    assert found.disparity == found.lower_bound == float(expected[0])
    assert found.model.result_.objective == pytest.approx(expected[1])
    assert oracle.faults(found.model.tree_) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", ["credit", "heart", "titanic"])
def test_it_is_the_matching_point_of_the_whole_frontier(shared_data, name):
    X, y, groups = datasets.load(name)
    points = paritree.frontier(X, y, sensitive_features=groups)
    for point in points[:: 1 + len(points) // 4]:
        found = least_disparate(X, y, point.predict(X), sensitive_features=groups, max_depth=2)
        assert (found.status, found.improves) == ("optimal", False)
        assert (found.disparity, found.model.tree_) == (point.result_.disparity, point.tree_)
        assert found.solves <= 2 * math.log2(len(points)) + 4


@pytest.fixture(scope="module")
def loans():
    rng = np.random.default_rng(0)
    sex = rng.random(3000) < 0.4
    X = pd.DataFrame((rng.normal(size=(3000, 3)) + sex[:, None]).round(1), columns=list("abc"))
    y = pd.Series(np.where(X.sum(axis=1) + rng.normal(size=3000) > 1, "yes", "no"))
    return X, y, np.where(X.a + X.b > 0.7, "yes", "no"), sex


@pytest.mark.parametrize("weights", [None, "rounded"])
def test_the_proof_is_exact_where_disparities_lie_close_together(loans, weights):
    X, y, incumbent, sex = loans
    weights = weights and np.random.default_rng(1).lognormal(size=3000)
    given = {"sensitive_features": sex, "sample_weight": weights, "max_depth": 1}
    found = least_disparate(X, y, incumbent, max_accuracy_loss=0.2, **given)
    points = [point.result_ for point in paritree.frontier(X, y, **given)]
    expected = [point for point in points if point.objective <= found.max_objective][-1]
    assert (found.status, found.disparity) == ("optimal", pytest.approx(expected.disparity, 1e-12))
    assert found.model.result_.objective == pytest.approx(expected.objective, 1e-12)


@pytest.mark.parametrize("seed", range(6))
def test_a_tree_is_as_good_as_itself_under_costs_and_weights_that_are_rounded(loans, seed):
    X, y, _, sex = (column[:300] for column in loans)
    rng = np.random.default_rng(seed)
    costs = np.column_stack([y == "yes", y == "no"]) * rng.lognormal(5, 2, (300, 1)) - 17.3
    given = {"sensitive_features": sex, "costs": costs, "sample_weight": rng.lognormal(size=300)}
    best = paritree.FairTreeClassifier(2).fit(X, y, **given)
    found = least_disparate(X, y, best.predict(X), max_depth=2, **given)
    assert found.status == "optimal"
    assert found.disparity == pytest.approx(best.result_.disparity, rel=1e-12)


def test_the_model_refits_to_itself_where_some_columns_are_only_for_a_parity(loans, tmp_path):
    X, y, incumbent, sex = loans
    people = {"sex": sex, "age": np.random.default_rng(2).integers(18, 80, 3000)}
    policy = {"max_depth": 1, "constraints": [Parity("age", bins=[62], max_disparity=0.1)]}
    found = least_disparate(
        X, y, incumbent, sensitive_features=people, compare="sex", max_accuracy_loss=0.2, **policy
    )
    assert (found.columns, len(found.model.result_.groups)) == (("sex",), 2)
    assert clone(found.model).fit(X, y, sensitive_features=people).tree_ == found.model.tree_

    some = {name: column[:500] for name, column in people.items()}
    more = {"sensitive_features": some, "incumbent": incumbent[:500]}
    paritree.write_report(found, tmp_path / "report", X[:500], y[:500], **more)
    for decisions in (incumbent, found.model.predict(X)):
        gap = paritree.audit(y[:500], decisions[:500], sensitive_features=sex[:500]).disparity
        assert f"{gap.low:.4f} to {gap.high:.4f}" in (tmp_path / "report").read_text("utf-8")


@pytest.mark.parametrize("compare", [None, "sex"])
def test_the_disparity_found_is_no_rule_in_a_saved_models_report(loans, tmp_path, compare):
    X, y, incumbent, sex = loans
    given = {"sensitive_features": {"sex": sex}, "max_accuracy_loss": 0.2, "compare": compare}
    least_disparate(X, y, incumbent, max_depth=1, **given).model.save(tmp_path / "tree")
    model, report = paritree.load(tmp_path / "tree"), tmp_path / "report"
    paritree.write_report(model, report, X[:500], y[:500], sensitive_features={"sex": sex[:500]})
    assert "points below" not in report.read_text("utf-8")
    assert "No bound has been tested" in report.read_text("utf-8")


def test_at_a_limit_it_claims_only_what_is_proved(loans):
    X, y, incumbent, sex = loans
    with pytest.warns(paritree.LimitWarning, match="not proved"):
        found = least_disparate(
            X, y, incumbent, sensitive_features=sex, max_depth=6, time_limit=0.3
        )
    assert found.status == "time_limit"
    assert found.model is None or found.lower_bound < found.disparity


def test_a_stop_keeps_the_best_tree_so_far(loans):
    X, y, incumbent, sex = loans
    with pytest.raises(paritree.FitInterrupted) as stop:
        find_alternative(
            Cases(X, y, sensitive_features=sex, incumbent=incumbent),
            Settings(max_depth=7),
            max_accuracy_loss=0.1,
            progress=lambda standing: standing.objective is not None,
        )
    found = stop.value.model
    assert found.status == "interrupted"
    assert found.model is None or found.model.result.objective <= found.max_objective


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"incumbent": ["yes"] * 5}, "the table has 3,000 rows, but incumbent has 5"),
        ({"incumbent": [0, 1] * 1500}, "incumbent holds 0, 1, but the labels are 'no', 'yes'"),
        ({"incumbent": [0.2, 0.9] * 1500}, "continuous"),
        ({"incumbent": ["yes", None] * 1500}, "missing value"),
        ({"incumbent": paritree.FairTreeClassifier()}, r"Pass model\.predict"),
        ({"incumbent": pd.Series(["yes"] * 3000)[::-1]}, "different orders"),
        ({"sensitive_features": None}, "Pass sensitive_features"),
        ({"compare": "sex"}, "compare names 'sex', which is not a column"),
        ({"max_accuracy_loss": 3}, "use 0.03"),
        ({"confidence": 0.9, "min_ratio": 0.5}, "Leave confidence out"),
        ({"max_dept": 2}, "Did you mean 'max_depth'"),
    ],
)
def test_bad_input_is_refused(loans, change, message):
    given = dict(zip(("X", "y", "incumbent", "sensitive_features"), loans, strict=True))
    with pytest.raises((ValueError, TypeError), match=message):
        least_disparate(**given | change)
