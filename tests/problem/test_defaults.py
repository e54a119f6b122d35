"""What a fit does when the caller says nothing: no guess, no protected split, no lost class."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import paritree
from paritree import FairTreeClassifier, Parity, PreparedTable, SelectedMean, SelectedTotal, milp

pytestmark = pytest.mark.filterwarnings("ignore::paritree.ConstantDecisionWarning")

draw = np.random.default_rng(0)
PEOPLE = pd.DataFrame({"sex": draw.choice(["F", "M"], 600), "age": draw.integers(20, 80, 600)})
income = draw.normal(size=600).round(1)
y = (income + 2 * (PEOPLE.sex == "M") + (PEOPLE.age < 60) > 1.7).to_numpy().astype(int)

FITS = {
    "classifier": lambda X, y, groups, **rules: (
        FairTreeClassifier(**rules).fit(X, y, sensitive_features=groups).tree_
    ),
    "prepared": lambda X, y, groups, **rules: (
        PreparedTable(X, y, sensitive_features=groups).fit(**rules).tree
    ),
    "frontier": lambda X, y, groups, **rules: (
        paritree.frontier(X, y, sensitive_features=groups, disparities=[1], **rules)[0].tree_
    ),
    "program": lambda X, y, groups, **rules: milp.build(
        X, y, sensitive_features=groups, **rules
    ).solve()[0],
    "alternative": lambda X, y, groups, **rules: (
        paritree.least_disparate(
            X, y, sensitive_features=groups, incumbent=y, max_accuracy_loss=0.3, **rules
        ).model.tree_
    ),
}


def used(tree):
    return {tree.schema.names[column] for column in tree.used_columns}


@pytest.mark.parametrize(
    "rules",
    [
        {"min_ratio": 0.8},
        {"selection_rate": (0.2, 0.4)},
        {"monotonic_cst": {"income": 1}},
        {"fairness": "predictive_equality"},
        {"max_disparity": 0.1, "fairness": "equal_opportunity"},
        {"constraints": [Parity("sex", max_disparity=0.1, reference="M")]},
        {"constraints": [Parity("sex", min_ratio=0.8)]},
        {"constraints": [SelectedTotal("income", at_most=9)]},
        {"constraints": [SelectedMean("income", at_least=0)]},
    ],
    ids=str,
)
def test_a_rule_that_depends_on_the_favourable_label_needs_it(rules):
    with pytest.raises(ValueError, match="pos_label: the labels are 0, 1"):
        FITS["classifier"]({"income": income}, y, PEOPLE.sex, **rules)


@pytest.mark.parametrize("fit", FITS)
def test_no_way_of_fitting_guesses_the_favourable_label(fit):
    with pytest.raises(ValueError, match="pos_label: the labels are 0, 1, 2"):
        FITS[fit]({"income": income}, y + (income > 1), PEOPLE.sex, max_disparity=1)


@pytest.mark.parametrize("fairness", ["demographic_parity", "equalized_odds"])
def test_a_gap_between_two_labels_is_the_same_for_either(fairness):
    rules = {"max_depth": 2, "max_disparity": 0.05, "fairness": fairness}
    unnamed, *named = (
        FITS["classifier"]({"income": income}, y, PEOPLE.sex, pos_label=label, **rules)
        for label in (None, 0, 1)
    )
    assert unnamed.nodes == named[0].nodes == named[1].nodes
    with pytest.raises(ValueError, match="pos_label"):
        unnamed.reasons({"income": [0]})


@pytest.mark.parametrize("fit", FITS)
def test_a_sensitive_column_left_in_the_table_is_no_feature(fit):
    X = {"sex": PEOPLE.sex, "income": income}
    assert FITS[fit](X, y, PEOPLE.sex, max_depth=2).nodes == (
        FITS[fit](X | {"sex": ["F"] * len(y)}, y, PEOPLE.sex.to_numpy(), max_depth=2).nodes
    )
    if fit != "alternative":
        assert "sex" in used(FITS[fit](X, y, PEOPLE.sex, max_depth=2, split_on_sensitive=True))


male = (PEOPLE.sex == "M").to_numpy()


@pytest.mark.parametrize(
    ("feature", "sensitive"),
    [
        (PEOPLE.sex, PEOPLE.sex.to_numpy()),
        (PEOPLE.sex.astype("category"), PEOPLE.sex.tolist()),
        (pl.Series(PEOPLE.sex.tolist()), PEOPLE[["age", "sex"]].assign(age=PEOPLE.age > 50)),
        (PEOPLE.sex.mask(income > 2), PEOPLE.sex.mask(income > 2)),
        (male * 1.0, male),
        (male * 1, (male * 1).astype(str)),
        ((male * 0.36).astype(np.float32), male * 0.36),
        (np.where(male, "18-29", "60+"), np.where(male, "18-29", "60+")),
        (np.datetime64("2001-01-01") + male, np.datetime64("2001-01-01") + male),
        (male, {"copy": PEOPLE.sex}),  # by its name
    ],
)
@pytest.mark.parametrize("weights", [None, np.arange(600) % 3])
def test_a_sensitive_column_is_known_by_its_name_or_its_values(feature, sensitive, weights):
    model = FairTreeClassifier(2)
    X = {"income": income, "copy": feature}
    assert used(model.fit(X, y, weights).tree_) == {"income", "copy"}
    assert used(model.fit(X, y, weights, sensitive_features=sensitive).tree_) == {"income"}


def test_unnamed_columns_are_matched_by_values_alone():
    X = np.column_stack([income, male])
    assert FITS["classifier"](X, y, male, max_depth=2).used_columns == (0,)
    nearly = np.append(male[:-1], ~male[-1])
    assert FITS["classifier"](X, y, nearly, max_depth=2).used_columns == (0, 1)


def test_a_rule_may_sum_a_sensitive_column_of_the_table():
    rules = [SelectedMean("age", at_least=PEOPLE.age.mean()), Parity("sex", max_disparity=1)]
    X = {"age": PEOPLE.age, "born": 2026 - PEOPLE.age}
    tree = FITS["classifier"](X, y, PEOPLE, max_depth=2, constraints=rules, pos_label=1)
    assert used(tree) == {"born"}
    assert PEOPLE.age[tree.predict(X) == 1].mean() >= PEOPLE.age.mean()


def test_every_grouping_has_its_rates_its_counts_and_its_proxies():
    X, old = {"income": income, "born": 2026 - PEOPLE.age}, PEOPLE.age.to_numpy() >= 60
    rules = [Parity("sex", max_disparity=0.9), Parity("age", bins=[60], max_disparity=0.9)]
    model = FairTreeClassifier(3, constraints=rules).fit(X, y, sensitive_features=PEOPLE)
    selected = model.predict(X) == 1
    for rule, grouping, second in zip(
        model.result_.constraints, model.tree_.groupings, (male, old), strict=True
    ):
        rates = [selected[~second].mean(), selected[second].mean()]
        assert [group.selection_rate for group in rule.groups] == pytest.approx(rates)
        assert grouping.counts[0].tolist() == pd.crosstab(second, y).to_numpy().tolist()
    assert [grouping.name for grouping in model.tree_.groupings] == ["sex", "age"]
    assert "born" in {proxy.column for proxy in paritree.find_proxies(model.tree_)}


def test_gaps_in_a_sensitive_column_do_not_stop_a_fit_without_a_bound():
    sex = PEOPLE.sex.mask(PEOPLE.age > 75)
    model = FairTreeClassifier(1).fit({"income": income}, y, sensitive_features=sex)
    assert [group.rows for group in model.result_.groups] == sex.value_counts()[["F", "M"]].tolist()
    assert model.result_.rows == len(y)


def test_a_pickle_holds_no_value_of_an_unused_column():
    X = {"income": income, "applicant": [f"Person-{row // 6}" for row in range(600)]}
    model = FairTreeClassifier(1).fit(X, y, sensitive_features=PEOPLE.sex)
    assert used(model.tree_) == {"income"}
    assert b"Person-" not in (stored := pickle.dumps(model))
    assert (pickle.loads(stored).predict(X) == model.predict(X)).all()


def test_a_class_with_no_weight_stays_a_class():
    labels = ["a"] * 10 + ["b"] * 10 + ["c"]
    model = FairTreeClassifier(1).fit({"x": range(21)}, labels, [1] * 20 + [0])
    assert model.predict_proba({"x": [3]}).tolist() == [[1, 0, 0]]


@pytest.mark.parametrize("name", ["sex_F", "cat__sex_F", "ordinal__sex"])
def test_an_encoded_sensitive_column_is_no_feature(name):
    sex = np.tile(["F", "M"], 50)
    X = {name: (sex == "F") * 1, "sex_of_dog": (sex == "F") * (np.arange(100) > 9)}
    model = FairTreeClassifier(1).fit(X, sex == "F", sensitive_features={"sex": sex})
    assert list(model.tree_.used_columns) == [1]
