"""A policy through the public interface: its errors, its results, and where it travels."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.model_selection import KFold, cross_validate

import paritree
from oracles.loans import loans
from paritree import ColumnBudget, FairTreeClassifier, Parity, SelectedMean, SelectedTotal
from paritree.budget import Budget
from paritree.errors import RecountError
from paritree.problem.rules import Rules
from paritree.problem.task import read_task
from paritree.solvers.run import conclude
from paritree.solvers.search import search

X, y, sex = loans(500)
draw = np.random.default_rng(1)
PEOPLE = {"sex": sex, "race": draw.choice(np.array(["a", "b", None]), len(y)), "age": X["age"]}
AMOUNT = draw.integers(1, 50, len(y)) * 100
LOANS = {"amount": AMOUNT, "defaulted": 1 - y, "note": np.array(["x"] * len(y))}
COSTS = np.column_stack([np.zeros(len(y)), AMOUNT * np.where(y == 1, -0.25, 0.5)])
DATA = {"sensitive_features": PEOPLE, "quantities": LOANS, "costs": COSTS}
POLICY = {
    "max_depth": 2,
    "max_leaf_nodes": 3,
    "min_samples_leaf": 0.05,
    "selection_rate": (0.1, 0.6),
    "monotonic_cst": {"income": 1},
    "thresholds": {"income": 2.5, "age": [30, 40, 50]},
    "constraints": [
        Parity("race", min_ratio=0.8, reference="a"),
        Parity("age", bins=[25, 62], max_disparity=0.4, fairness="equal_opportunity"),
        SelectedTotal("amount", at_most=300_000),
        SelectedMean("defaulted", at_most=0.25),
        ColumnBudget(2),
    ],
    "pos_label": 1,
    "split_on_sensitive": True,
    "n_jobs": 1,
}

pytestmark = pytest.mark.filterwarnings("ignore::paritree.TinyGroupWarning")


@pytest.fixture(scope="module")
def model():
    return FairTreeClassifier(**POLICY).fit(X, y, **DATA)


def test_the_result_lists_each_rule_with_its_value_bound_and_slack(model):
    chosen, race = model.predict(X) == 1, PEOPLE["race"]
    bands = np.digitize(X["age"], [25, 62])
    rates = [chosen[(bands == band) & (y == 1)].mean() for band in range(3)]
    values = [
        chosen[race == "b"].mean() / chosen[race == "a"].mean(),
        max(rates) - min(rates),
        AMOUNT[chosen].sum(),
        (1 - y)[chosen].mean(),
        len(model.tree_.used_columns),
        chosen.mean(),
    ]
    found = model.result_.constraints
    assert [rule.rule for rule in found] == [*map(str, POLICY["constraints"]), "selection_rate"]
    assert [rule.value for rule in found] == pytest.approx(values)
    assert [rule.bound for rule in found[:5]] == [0.8, 0.4, 300_000, 0.25, 2]
    assert [rule.slack for rule in found] == pytest.approx([abs(r.value - r.bound) for r in found])
    assert model.result_.objective == COSTS[chosen, 1].sum() < 0


def test_rows_with_no_value_are_in_no_group_but_in_the_trees_counts(model):
    assert [group.name for group in model.result_.groups] == ["a", "b"]
    assert model.tree_.groups == ("a", "b", "(no value)")
    assert model.tree_.counts[0].sum() == len(y)


def test_a_saved_model_keeps_its_policy(model, tmp_path):
    model.save(tmp_path / "tree.json")
    for twin in paritree.load(tmp_path / "tree.json"), pickle.loads(pickle.dumps(model)):
        assert twin.get_params() == model.get_params()
        assert twin.result_ == model.result_
        assert clone(twin).fit(X, y, **DATA).tree_ == model.tree_


def test_a_prepared_table_gives_the_same_tree(model):
    assert paritree.PreparedTable(X, y, **DATA).fit(**POLICY).tree == model.tree_


def test_cross_validation_splits_the_costs_and_quantities_with_the_rows():
    frames = {name: pd.DataFrame(table) for name, table in DATA.items()}
    with sklearn.config_context(enable_metadata_routing=True):
        folds = cross_validate(
            FairTreeClassifier(**POLICY),
            pd.DataFrame(X),
            y,
            params=frames,
            cv=KFold(2),
            return_estimator=True,
        )
    chosen = folds["estimator"][0].predict(X)[250:] == 1
    assert folds["estimator"][0].result_.objective == COSTS[250:][chosen, 1].sum()


def test_the_parameters_are_shorthand_for_a_parity():
    rules = {
        "max_disparity": 0.1,
        "min_ratio": 0.7,
        "fairness": "equalized_odds",
    }
    short = FairTreeClassifier(2, pos_label=1, **rules).fit(X, y, sensitive_features=sex)
    long = FairTreeClassifier(2, constraints=[Parity(0, **rules)], pos_label=1).fit(
        X, y, sensitive_features=sex
    )
    assert short.tree_ == long.tree_


def test_costs_named_like_the_labels_are_matched_by_name():
    fits = [
        FairTreeClassifier(1).fit(X, np.array(["no", "yes"])[y], costs=costs).tree_
        for costs in (COSTS, {"yes": COSTS[:, 1], "no": COSTS[:, 0]})
    ]
    assert fits[0] == fits[1]


@pytest.mark.slow
def test_a_series_of_directions_is_matched_by_name():
    directions = {"job": 0, "age": 0, "income": -1}
    fits = [
        FairTreeClassifier(2, monotonic_cst=given, pos_label=1).fit(X, y).tree_
        for given in (directions, pd.Series(directions), None)
    ]
    assert fits[0] == fits[1] != fits[2]


@pytest.mark.filterwarnings("ignore:The tree knows no value")
def test_a_monotone_date_is_monotone_between_the_training_dates():
    days = np.datetime64("2020-01-01") + X["age"] * np.timedelta64(30, "D")
    tree = (
        FairTreeClassifier(3, monotonic_cst=[1, 0], pos_label=1)
        .fit({"day": days, "job": X["job"]}, y)
        .tree_
    )
    every_day = np.arange(days.min() - 5, days.max() + 5)
    for job in ("clerk", "cook", "nurse", None, "new"):
        decisions = tree.predict({"day": every_day, "job": [job] * len(every_day)})
        assert (np.diff(decisions) >= 0).all()
    assert tree.n_leaves > 2


@pytest.mark.parametrize(
    "rules",
    [
        {"constraints": [Parity("sex", max_disparity=0.01)]},
        {"constraints": [Parity("sex", min_ratio=0.99, reference="male")]},
        {"constraints": [SelectedTotal("amount", at_most=100)]},
        {"constraints": [SelectedMean("age", at_least=69)]},
        {"constraints": [ColumnBudget(1)]},
        {"monotonic_cst": {"income": -1}},
        {"thresholds": {"income": 1000}},
        {"thresholds": {"income": [0.123]}},
        {"max_leaf_nodes": 2},
        {"min_samples_leaf": 0.4},
    ],
    ids=str,
)
def test_the_recount_catches_a_solver_that_ignores_a_rule(rules):
    people = {"sex": sex}
    task = read_task(X, y, rules=Rules(max_depth=2), sensitive_features=people, quantities=LOANS)
    outcome, strict = search(task, Budget()), task.under(**rules)
    vars(strict)["problem"] = task.problem
    with pytest.raises(RecountError) as caught:
        conclude(strict, outcome, 0.0)
    assert f"breaks {next(iter(strict.rules.restrictions()))}" in str(caught.value)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Parity("race"), "Parity('race'): It bounds nothing"),
        (lambda: Parity("age", min_ratio=80), "For 80%, use 0.8"),
        (lambda: Parity("age", min_ratio=0.8, bins=[62, 25]), "bins are out of order"),
        (lambda: Parity("age", min_ratio=0.8, bins=62), "bins must list"),
        (lambda: Parity("age", min_ratio=0.8, fairness="equal_oportunity"), "Did you mean"),
        (lambda: Parity(sex, min_ratio=0.8), "several different ones"),
        (lambda: SelectedTotal("amount", at_least=2, at_most=1), "at_least is above at_most"),
        (lambda: SelectedMean("amount", at_most=np.nan), "at_most must be a finite number"),
        (lambda: SelectedTotal("amount", at_most=10**400), "must be a finite number"),
        (lambda: ColumnBudget(1, {"age": -1}), "The cost of 'age' is -1"),
    ],
)
def test_a_bad_rule_is_refused_when_it_is_made(make, words):
    with pytest.raises((TypeError, ValueError)) as caught:
        make()
    assert words in str(caught.value)
    assert len(str(caught.value)) < 300


def ratio(column, **more):
    return {"constraints": [Parity(column, min_ratio=0.8, **more)]}


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (ratio("rase"), "Parity('rase', min_ratio=0.8) names 'rase'.*Did you mean 'race'"),
        (ratio("race", reference="c"), "Parity.*reference group 'c'.*'a', 'b'"),
        (ratio("age", bins=[10, 30]), "Parity.*'< 10' is empty"),
        (ratio("sex", bins=[1]), "Parity.*numbers"),
        (ratio("race") | {"sensitive_features": None}, "Parity.*no sensitive_features"),
        (ratio("sex") | {"sensitive_features": sex}, "no names"),
        (ratio("race") | {"sensitive_features": {"race": [None] * len(y)}}, "Parity.*no value"),
        ({"constraints": [SelectedTotal("amont", at_most=1)]}, "SelectedTotal.*mean 'amount'"),
        ({"constraints": [SelectedTotal("note", at_most=1)]}, "SelectedTotal.*must hold numbers"),
        ({"constraints": [SelectedMean("income", at_most=1)]}, "SelectedMean.*missing in row"),
        ({"constraints": [ColumnBudget(1, {"agee": 1})]}, "ColumnBudget.*Did you mean 'age'"),
        ({"constraints": ["race"]}, "constraints holds 'race'"),
        ({"monotonic_cst": {"job": 1}}, "monotonic_cst names 'job', which is categorical"),
        ({"monotonic_cst": {"age": 2}}, "monotonic_cst gives 2"),
        ({"monotonic_cst": {"wage": 1}}, "monotonic_cst names 'wage'"),
        ({"monotonic_cst": [1, 0]}, "2 entries, but X has 3"),
        ({"thresholds": {"job": 1}}, "thresholds names 'job'.*List the sets"),
        ({"thresholds": {"job": [["nurce"]]}}, "lists 'nurce' for 'job'.*Did you mean 'nurse'"),
        ({"thresholds": {"job": [["cook"], []]}}, "an empty set for 'job'"),
        ({"thresholds": {"job": ["cook", "nurse"]}}, "each a list of its own"),
        ({"thresholds": {"age": [[30, 40]]}}, "sets of categories in 'age', which is numeric"),
        ({"category_sets": ["age"]}, "category_sets asks for sets of categories in 'age'"),
        ({"category_sets": ["jb"]}, "category_sets names 'jb'.*Did you mean 'job'"),
        ({"category_sets": 3}, "category_sets is 3"),
        ({"category_sets": [False, False, True]}, "category_sets names False"),
        ({"thresholds": {"age": 0}}, "thresholds gives the step 0"),
        ({"thresholds": {"age": [1, np.inf]}}, "thresholds of 'age' must be a finite"),
        ({"max_depth": None}, "leaf_penalty or max_leaf_nodes"),
        ({"costs": COSTS[:, 1]}, "costs has the wrong shape"),
        ({"costs": COSTS[1:]}, "costs has the wrong shape: .499, 2., and not .500, 2."),
        ({"costs": [[0, 1], [5, 0]]}, "costs has 2"),
        ({"costs": {"loss": COSTS[:, 1]}}, "costs has the wrong shape"),
        ({"costs": np.where(AMOUNT[:, None] > 4000, np.inf, COSTS)}, "costs.*infinite in row"),
        ({"class_weight": "balanced"}, "costs replaces class_weight"),
        (
            {"confidence": 0.9, "constraints": [SelectedTotal("amount", at_most=1)]},
            "confidence cannot make SelectedTotal",
        ),
    ],
)
def test_bad_input_names_the_rule_and_the_cause(changes, words):
    given = {
        "constraints": [Parity("sex", max_disparity=1)],
        "pos_label": 1,
        "split_on_sensitive": True,
        **DATA,
        **changes,
    }
    data = {name: given.pop(name) for name in DATA}
    with pytest.raises(
        (TypeError, ValueError), match=words.replace("(", r"\(").replace(")", r"\)")
    ):
        FairTreeClassifier(**given).fit(X, y, **data)


@pytest.mark.slow
def test_confidence_certifies_each_parity_on_the_population():
    def population(n_rows, seed):
        X, y, sex = loans(n_rows, seed)
        return X, y, {"sex": sex, "age": np.where(np.arange(n_rows) % 5, X["age"], np.nan)}

    rules = [
        Parity("sex", min_ratio=0.7, reference="male"),
        Parity("age", bins=[45], max_disparity=0.15),
    ]
    X, y, people = population(6000, 2)
    model = FairTreeClassifier(
        2,
        constraints=rules,
        monotonic_cst={"age": 1},
        confidence=0.95,
        pos_label=1,
        split_on_sensitive=True,
    )
    plain = clone(model).set_params(confidence=None).fit(X, y, sensitive_features=people)
    model.fit(X, y, sensitive_features=people)
    assert model.tree_.n_leaves > 1
    assert model.result_.constraints[0].bound > plain.result_.constraints[0].bound
    X, y, people = population(100_000, 3)
    found = paritree.audit(
        y, model.predict(X), sensitive_features=people, constraints=rules, pos_label=1
    )
    assert [rule.verdict for rule in found.constraints] == ["pass", "pass"]


@pytest.mark.parametrize("seed", range(1, 7))
def test_confidence_keeps_a_tree_whose_leaf_is_held_at_its_least_share(seed):
    draw = np.random.default_rng(seed)
    x, sex = draw.random(4000), draw.integers(2, size=4000)
    model = FairTreeClassifier(1, max_disparity=0.3, min_samples_leaf=0.2, confidence=0.9)
    assert (
        0.2 <= model.fit({"x": x}, x < 0.18, sensitive_features=sex).predict({"x": x}).mean() < 0.3
    )


def audit(decisions, *rules):
    people = PEOPLE if isinstance(rules[0], Parity) else sex
    return paritree.audit(
        y, decisions, sensitive_features=people, quantities=LOANS, constraints=rules, pos_label=1
    )


def test_an_audit_measures_what_the_fit_did(model):
    found = audit(model.predict(X), *POLICY["constraints"])
    fitted = model.result_.constraints[:4]
    assert [(r.rule, r.estimate.value) for r in found.constraints] == [
        (r.rule, r.value) for r in fitted
    ]
    assert all(r.estimate.low <= r.estimate.value <= r.estimate.high for r in found.constraints)
    assert (found.rows, found.accuracy) == (len(y), model.result_.accuracy)
    assert "ColumnBudget(2) is not audited" in str(found)


@pytest.mark.parametrize(
    ("rule", "verdict"),
    [
        (Parity("sex", min_ratio=0.8), "fail"),
        (Parity("sex", min_ratio=0.8, reference="male"), "fail"),
        (Parity("sex", min_ratio=0.8, max_disparity=0, reference="female"), "pass"),
        (Parity("race", max_disparity=0.1), "not_enough_data"),
        (SelectedTotal("amount", at_most=AMOUNT[y == 1].sum()), "pass"),
        (SelectedTotal("amount", at_most=AMOUNT[y == 1].sum() - 1), "fail"),
        (SelectedMean("defaulted", at_most=0.05), "pass"),
        (SelectedMean("defaulted", at_most=0.001), "not_enough_data"),
        (SelectedMean("amount", at_least=AMOUNT[y == 1].mean()), "not_enough_data"),
        (SelectedMean("amount", at_least=4000), "fail"),
    ],
    ids=str,
)
def test_an_audit_gives_each_rule_a_verdict(rule, verdict):
    assert audit(y, rule).verdict == verdict
