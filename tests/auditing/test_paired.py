import numpy as np
import pytest

from paritree import least_disparate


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
