"""Counts are (rejected men, rejected women, granted men, granted women)."""

from math import log, log2, sqrt

import pytest

from paritree import _stream
from paritree.stream.settings import CRITERIA


def gains(criterion, *branches):
    by_group = [list(zip(b[: len(b) // 2], b[len(b) // 2 :], strict=True)) for b in branches]
    return _stream.gains(CRITERIA.index(criterion), by_group)


def entropy(share):
    return -share * log2(share) - (1 - share) * log2(1 - share)


# Half of 80 are granted: 25 of 40 men and 15 of 40 women, a gap of 1/4. On the left 24 of 30 men
# and 8 of 10 women are granted, a gap of 0; on the right 1 of 10 and 7 of 30, a gap of 2/15.
LEFT, RIGHT = (6, 2, 24, 8), (9, 23, 1, 7)
INFORMATION = 1 - entropy(0.8)
FAIRNESS = 1 / 4 - (0 + 2 / 15) / 2


def test_fair_information_gain_is_the_product_of_the_two_gains():
    assert gains("fig", LEFT, RIGHT) == pytest.approx(
        [INFORMATION, FAIRNESS, INFORMATION * FAIRNESS]
    )
    assert pytest.approx(0.05098, abs=1e-5) == INFORMATION * FAIRNESS


def test_information_gain_ignores_the_groups():
    assert gains("info_gain", LEFT, RIGHT)[2] == pytest.approx(INFORMATION)


def test_kamirans_criterion_subtracts_the_gain_on_the_group():
    assert gains("kamiran", LEFT, RIGHT)[2] == pytest.approx(INFORMATION - (1 - entropy(0.75)))


def test_without_fairness_gain_the_merit_is_the_information_gain():
    assert gains("fig", (3, 3, 1, 1), (1, 1, 3, 3)) == pytest.approx(
        [1 - entropy(0.25), 0, 1 - entropy(0.25)]
    )


def test_a_split_that_uncovers_discrimination_has_negative_merit():
    # No gap overall; 3/4 against 1/2 on the left, and 1/4 against 1/2 on the right.
    information, fairness, merit = gains("fig", (1, 2, 3, 2), (3, 2, 1, 2))
    assert (fairness, merit) == pytest.approx((-1 / 4, -information / 4))
    assert information > 0


def test_a_branch_with_one_group_has_no_discrimination():
    assert gains("fig", (1, 0, 3, 0), (0, 3, 0, 1))[1] == pytest.approx(1 / 2)


def test_among_three_groups_discrimination_is_the_highest_rate_minus_the_lowest():
    # Rates of 3/4, 1/2 and 1/4 overall; 1, 1/2 and 1/2 on the left; 1/2, 1/2 and 0 on the right.
    branches = (0, 2, 2, 4, 2, 2), (2, 2, 4, 2, 2, 0)
    assert gains("fig", *branches)[1] == pytest.approx(0)
    assert gains("fig", (0, 0, 0, 6, 4, 2), (2, 4, 6, 0, 0, 0))[1] == pytest.approx(1 / 2)


@pytest.mark.parametrize(("rows", "bound"), [(200, 0.200737), (3223, 0.050005), (3224, 0.049997)])
def test_the_hoeffding_bound(rows, bound):
    assert _stream.hoeffding_bound(1e-7, rows) == pytest.approx(bound, abs=1e-6)
    assert _stream.hoeffding_bound(0.01, rows) == pytest.approx(sqrt(log(100) / (2 * rows)))
