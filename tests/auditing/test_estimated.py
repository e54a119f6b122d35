import numpy as np
import pytest

from paritree import Parity, audit


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    chance = rng.beta(1, 1, 20_000)
    decided = rng.random(20_000) < np.where(rng.random(20_000) < chance, 0.3, 0.5)
    return decided, {"black": chance, "white": 1 - chance}


def audited(rows, **bounds):
    decided, chances = rows
    rule = Parity(["black", "white"], probabilities=True, **bounds)
    return audit(None, decided, sensitive_features=chances, constraints=[rule], pos_label=True)


def test_rates_are_least_squares_with_the_weighted_ones_beside_them(rows):
    decided, table = rows[0], np.column_stack(list(rows[1].values()))
    found = audited(rows, max_disparity=0.3)
    (rule,) = found.constraints
    fitted = np.linalg.lstsq(table, decided, rcond=None)[0]
    assert [group.selection_rate.value for group in rule.groups] == pytest.approx(fitted, abs=1e-3)
    weighted = [group.probability_weighted["selection_rate"].value for group in rule.groups]
    assert weighted == pytest.approx(decided @ table / table.sum(axis=0), abs=1e-3)
    assert rule.estimate.low < 0.2 < rule.estimate.high
    assert found.verdict == "pass"
    assert "estimated group" in str(found)
    assert max(map(len, str(found).splitlines())) <= 80


@pytest.mark.parametrize("bound", [{"max_disparity": 0.1}, {"min_ratio": 0.8}])
def test_a_gap_that_weighting_hides_still_fails(rows, bound):
    (rule,) = audited(rows, **bound).constraints
    weighted = rule.probability_weighted
    assert (rule.at_least or 0) < weighted.low < weighted.high < (rule.at_most or 1)
    assert rule.verdict == "fail"


def test_the_weighted_estimate_must_pass_too(rows):
    """Weighting raises the reference group's rate above that of a group that is known."""
    decided, chances = rows
    third = np.tile([0.0, 0.0, 0.0, 1.0], 5000)
    chances = {name: (1 - third) * column for name, column in chances.items()} | {"other": third}
    decided = np.where(third, np.arange(20_000) % 400 < 140, decided)
    rule = Parity(list(chances), probabilities=True, max_disparity=0.01, reference="black")
    found = audit(None, decided, sensitive_features=chances, constraints=[rule], pos_label=True)
    assert found.constraints[0].estimate.high < 0.01
    assert found.verdict != "pass"


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ([1.2, 0.1] * 50, [-0.2, 0.9] * 50, "between 0 and 1"),
        ([0.5, 0.1] * 50, [0.2, 0.9] * 50, "sum"),
        ([0.3] * 100, [0.7] * 100, "hardly vary"),
    ],
)
def test_bad_probabilities_are_refused(first, second, message):
    with pytest.raises(ValueError, match=message):
        audited((np.arange(100) < 30, {"black": first, "white": second}), max_disparity=0.1)
