import numpy as np
import pytest
from benchmarks.audit_coverage import weighted_coverage

import paritree
from paritree import FairTreeClassifier, SelectedMean, audit


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=300)
    return y, y ^ (rng.random(300) < 0.2), rng.integers(2, size=300), rng.lognormal(8, 1, 300)


def ends(found):
    figures = [found.disparity, found.ratio, found.selection_rate]
    figures += [rule.estimate for rule in found.constraints]
    figures += [rate for group in found.groups for rate in list(vars(group).values())[2:7]]
    return [(figure.value, figure.low, figure.high) for figure in figures]


@pytest.mark.parametrize("scale", [1e-200, 0.37, 5000, 1e200])
def test_equal_importance_of_any_size_is_no_weight_at_all(rows, scale):
    y, decided, sex, amount = rows
    given = {
        "sensitive_features": sex,
        "pos_label": 1,
        "quantities": {"amount": amount, "lost": 1 - y},
        "constraints": [SelectedMean("amount", at_most=9000), SelectedMean("lost", at_most=0.3)],
    }
    found = audit(y, decided, sample_weight=np.full(300, scale), weight_kind="importance", **given)
    np.testing.assert_allclose(ends(found), ends(audit(y, decided, **given)), rtol=1e-9)
    assert (found.rows, found.weighting.effective_rows) == (300, pytest.approx(300))


def test_dollars_weigh_the_rates_and_add_no_evidence(rows):
    y, decided, sex, amount = rows
    given = {"sensitive_features": sex, "max_disparity": 0.2, "sample_weight": amount.round()}
    people, dollars = (
        audit(y, decided, weight_kind="count", **given),
        audit(y, decided, **given),
    )
    assert (people.verdict, dollars.verdict) == ("pass", "not_enough_data")
    assert dollars.disparity.value == people.disparity.value
    assert dollars.accuracy == people.accuracy
    assert [group.count for group in dollars.groups] == np.bincount(sex).tolist()
    assert f"300 rows, whose weights count as {amount.round().sum():,.0f} people" in str(people)
    assert str(dollars).startswith("300 weighted rows, worth ")


def test_a_rate_with_no_rows_stays_undefined_under_importance():
    found = audit(
        [0, 0, 1, 0, 1],
        [0, 1, 1, 1, 1],
        sensitive_features=list("aabbc"),
        sample_weight=[0.5, 2, 1, 3, 0],
        weight_kind="importance",
    )
    assert [group.name for group in found.groups] == ["a", "b"]
    rate = found.groups[0].true_positive_rate
    assert (rate.value, rate.low, rate.high) == (None, 0, 1)
    assert (found.rows, found.groups[1].selection_rate.high) == (4, 1)


@pytest.mark.slow
def test_intervals_cover_when_the_heavy_rows_are_the_selected_ones():
    assert weighted_coverage(rows=100, spread=1.5, lean=1, rate=0.08, runs=300).min() >= 0.94


def test_weights_that_are_no_counts_are_pointed_to_their_kind(rows):
    y, decided, sex, amount = rows
    with pytest.raises(ValueError, match=r"must be whole.*weight_kind=importance"):
        audit(y, decided, sensitive_features=sex, sample_weight=amount, weight_kind="count")
    with pytest.raises(ValueError, match="Did you mean 'importance'"):
        audit(y, decided, sensitive_features=sex, weight_kind="important")


@pytest.mark.filterwarnings("ignore::paritree.ConstantDecisionWarning")
def test_confidence_does_not_take_dollars_for_people(rows):
    y, decided, sex, _ = rows

    def fit(weights, **params):
        model = FairTreeClassifier(1, max_disparity=0.1, confidence=0.95, **params)
        return model.fit(decided[:, None], y, weights, sensitive_features=sex).tree_

    assert fit(np.full(300, 3000), weight_kind="count").n_leaves == 2
    with pytest.warns(paritree.ConfidenceWarning, match=r"The 1\d\d rows set aside"):
        assert fit(np.full(300, 3000)).n_leaves == 1


def test_confidence_certifies_under_importance_when_the_rows_are_enough():
    rng = np.random.default_rng(1)
    X, sex = rng.integers(10, size=(6000, 1)), rng.integers(2, size=6000)
    model = FairTreeClassifier(1, max_disparity=0.1, confidence=0.95, weight_kind="importance")
    model.fit(X, X[:, 0] > 4, rng.lognormal(size=6000), sensitive_features=sex)
    assert model.result_.errors == 0
