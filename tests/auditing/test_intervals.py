"""Coverage and test levels, summed exactly over every possible pair of counts."""

from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import binom, binomtest

from paritree.auditing.exact_gap import Sample, shows_gap_below
from paritree.auditing.intervals import exact_limits, gap_limits
from paritree.auditing.trials import Trials

RATES = np.linspace(0.01, 0.99, 25)


def chances(sizes, rates):
    """The probability of each pair of counts."""
    return np.outer(*(binom.pmf(np.arange(n + 1), n, p) for n, p in zip(sizes, rates, strict=True)))


@pytest.mark.parametrize(("selected", "total"), [(0, 20), (3, 20), (20, 20), (4000, 16192)])
def test_exact_limits_agree_with_scipy(selected, total):
    expected = binomtest(selected, total).proportion_ci(0.95, "exact")
    assert exact_limits(selected, total, 0.025) == pytest.approx(tuple(expected), abs=1e-9)


def test_an_empty_group_may_have_any_rate():
    assert exact_limits(0, 0, 0.025) == (0, 1)
    limits = gap_limits(Trials.of([[0, 500]], [[0, 1000]]), 0.95)
    assert limits.disparity[0] == 0
    assert limits.disparity[1] > 0.5
    assert limits.ratio == (0, 1)


@pytest.mark.parametrize("sizes", [(5, 5), (20, 20), (3, 60)])
def test_gap_intervals_cover_at_every_pair_of_rates(sizes):
    totals = np.array([sizes], dtype=float)
    shape = (sizes[0] + 1, sizes[1] + 1)
    limits = [gap_limits(Trials.of([counts], totals), 0.95) for counts in np.ndindex(shape)]
    lows, highs = np.moveaxis(np.reshape(limits, (*shape, 2, 2)), -1, 0)
    for first in RATES:
        for second in RATES:
            truth = abs(first - second), min(first, second) / max(first, second)
            covered = (lows <= truth) & (truth <= highs)
            coverage = (covered * chances(sizes, (first, second))[..., None]).sum(axis=(0, 1))
            assert coverage.min() >= 0.95


def test_gap_intervals_are_as_narrow_as_the_normal_ones_on_large_groups():
    limits = gap_limits(Trials.of([[30_000, 10_000]], [[100_000, 50_000]]), 0.95)
    error = np.sqrt(0.3 * 0.7 / 100_000 + 0.2 * 0.8 / 50_000)
    assert limits.disparity[1] - 0.1 == pytest.approx(1.96 * error, rel=0.02)
    assert 0.1 - limits.disparity[0] == pytest.approx(2.24 * error, rel=0.02)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scale", "gap"), [(Fraction(1), Fraction(1, 5)), (Fraction(4, 5), Fraction(0))]
)
@pytest.mark.parametrize("sizes", [(18, 18), (6, 40), (40, 6)])
def test_a_false_claim_passes_with_at_most_the_risk(sizes, scale, gap):
    passes = np.zeros((sizes[0] + 1, sizes[1] + 1), dtype=bool)
    for first, second in np.ndindex(passes.shape):
        passes[first, second] = shows_gap_below(
            Sample(first, sizes[0]), Sample(second, sizes[1]), scale=scale, gap=gap, risk=0.1
        )
    on_the_bound = [(p, float(scale * p - gap)) for p in RATES if scale * p >= gap]
    levels = [chances(sizes, rates)[passes].sum() for rates in on_the_bound]
    assert 0.05 < max(levels) <= 0.1


@pytest.mark.parametrize("rows", [10**4, 10**7])
def test_the_exact_gap_needs_little_more_margin_than_the_normal_one(rows):
    error = np.sqrt((0.25 * 0.75 + 0.2 * 0.8) / rows)

    def passes(errors):
        first = Sample(round((0.25 - errors * error) * rows), rows)
        second = Sample(rows // 5, rows)
        return shows_gap_below(first, second, scale=Fraction(1), gap=Fraction(1, 20), risk=0.05)

    assert passes(1.8)
    assert not passes(1.6)
