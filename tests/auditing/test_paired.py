import numpy as np
import pytest

from paritree import least_disparate
from paritree.auditing.decisions import Terms, read_decisions
from paritree.auditing.paired import compare_paired
from paritree.problem.cases import Cases
from paritree.problem.rules import Rules


def test_paired_figures_are_the_tree_less_the_incumbent_on_the_same_rows():
    rng = np.random.default_rng(0)
    sex = rng.integers(2, size=6000)
    X = {"income": rng.integers(20, size=6000) + 2 * sex, "years": rng.integers(4, size=6000)}
    y = (X["income"] + X["years"] + 3 * rng.normal(size=6000) > 12).astype(int)
    theirs = (X["income"] + 0.5 * sex > 10.2).astype(int)
    costs = np.column_stack([np.zeros(6000), np.where(y, -100, 120)])
    found = least_disparate(X, y, theirs, sensitive_features=sex, costs=costs, max_depth=2)
    ours, paired = found.model.predict(X), found.paired
    assert paired.disparity.value == pytest.approx(found.disparity - found.incumbent_disparity)
    assert paired.accuracy.value == pytest.approx(np.mean(ours == y) - np.mean(theirs == y))
    assert paired.objective.value == pytest.approx(np.mean((ours - theirs) * costs[:, 1]))
    for swap in paired.swaps:
        change = (ours - theirs)[(sex == int(swap.group)) & (y == int(swap.outcome))]
        assert (swap.swapped_in, swap.swapped_out) == (sum(change > 0), sum(change < 0))
    assert len(paired.swaps) == 4

    error = np.sqrt(sum(np.var((ours - theirs)[sex == g]) / np.sum(sex == g) for g in (0, 1)))
    assert paired.disparity.high - paired.disparity.value == pytest.approx(1.96 * error, rel=0.05)
    assert found.to_dict()["paired"]["disparity"]["high"] < 0
    assert "The tree is less disparate" in str(paired)


def test_outcomes_that_the_incumbent_chose_do_not_decide_the_comparison():
    """The tree takes 400 whom the incumbent refused, and nobody knows whether they would repay."""
    theirs, ours = (np.arange(2000) < 1000) * 1, (np.arange(2000) < 1400) * 1
    repaid = np.where(theirs, np.arange(2000) % 5 > 0, np.nan)
    cases = Cases(None, repaid, None, np.arange(2000) % 2)
    terms = Terms(Rules(fairness="equal_opportunity", pos_label=1))
    paired = compare_paired(*(read_decisions(cases, each, terms) for each in (ours, theirs)))
    assert paired.accuracy.low < -0.2 < paired.accuracy.value == 0 < 0.2 < paired.accuracy.high
    assert (paired.disparity.low, paired.disparity.high) == (-1, 1)
