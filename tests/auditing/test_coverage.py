import numpy as np
import pytest
from benchmarks.evidence_coverage import SCENARIOS, coverage

from paritree.auditing.means import estimate_mean


@pytest.mark.slow
@pytest.mark.parametrize("simulate", SCENARIOS, ids=lambda simulate: simulate.__name__)
def test_intervals_cover_in_simulation(simulate):
    runs, scenario = 200, min(SCENARIOS[simulate].values())
    shares = coverage(simulate, scenario, runs).values()
    assert min(shares) >= 0.95 - 2 * np.sqrt(0.95 * 0.05 / runs)


def test_the_interval_of_a_mean_is_students_on_many_rows():
    values = np.random.default_rng(0).normal(size=50_000)
    found = estimate_mean(values, np.ones(50_000), True, 0.95)
    assert found.high - found.low == pytest.approx(2 * 1.96 * values.std() / 50_000**0.5, rel=0.02)


def test_rows_with_no_loss_do_not_show_that_there_is_none():
    found = estimate_mean(np.zeros(100), np.ones(100), True, 0.95, (0, 1))
    assert found.high == pytest.approx(1 - 0.025 ** (1 / 100), rel=0.15)


def test_counts_are_repeated_rows():
    values, counts = np.array([-100.0, 20, 500]), np.array([70, 25, 5])
    counted = estimate_mean(values, counts, False, 0.9)
    repeated = estimate_mean(np.repeat(values, counts), np.ones(100), True, 0.9)
    assert vars(counted) == pytest.approx(vars(repeated))
