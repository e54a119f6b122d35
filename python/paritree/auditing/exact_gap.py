"""An exact one-sided test on two groups' rates, valid at every sample size."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from paritree.auditing.intervals import exact_limits
from paritree.auditing.trials import Floats

# Both grids round against the claim, so their sizes affect the test's power, never its level.
_RATE_STEPS = 128
_COUNT_STEPS = 256
_COUNT_SPREAD = 5.0  # standard deviations


class Sample(NamedTuple):
    """How many of a group's rows were selected."""

    selected: int
    total: int

    @property
    def smoothed_rate(self) -> float:
        """The rate, kept off 0 and 1."""
        return (self.selected + 1) / (self.total + 2)

    @property
    def error(self) -> float:
        """A rough standard error of the rate, never 0."""
        return math.sqrt(self.smoothed_rate * (1 - self.smoothed_rate) / self.total)


def shows_gap_below(
    first: Sample, second: Sample, *, scale: Fraction, gap: Fraction, risk: float
) -> bool:
    """Whether the samples show that `scale * first rate - second rate < gap`, for `scale > 0`.

    Where that is false, the answer is True with probability at most `risk`. The p-value is the
    chance of so small an observed gap, at its highest over the rates that break the claim and
    lie in a wide confidence box; the box's own error is added to it (Berger and Boos's method).
    """
    if first.total == 0 or second.total == 0:
        return False
    box_risk = risk / 50
    (first_low, second_low), (first_high, second_high) = exact_limits(
        [first.selected, second.selected], [first.total, second.total], box_risk / 4
    )
    highest_breach = min(second_high, float(scale) * first_high - float(gap))
    if highest_breach < second_low:
        return True

    # A small gap grows likelier as the second rate rises and the first falls, so within one step
    # of the second rate the worst case has its top, and the first rate that its bottom allows.
    steps = np.linspace(second_low, highest_breach, _RATE_STEPS + 1)[:, None]
    first_rates = np.clip((steps[:-1] + float(gap)) / float(scale), first_low, 1)
    second_rates = steps[1:]

    # Likewise each band of the second count is taken at its top.
    tops = _band_tops(second.total, second_low, highest_breach)
    band_chances = np.diff(_at_most(tops, second.total, second_rates), prepend=0, axis=1)
    exchange = Fraction(first.total, second.total) / scale
    as_small = [first.selected + (top - second.selected) * exchange // 1 for top in tops]
    chances = (band_chances * _at_most(as_small, first.total, first_rates)).sum(axis=1)
    return bool(chances.max() + box_risk <= risk)


def _band_tops(total: int, low_rate: float, high_rate: float) -> list[int]:
    """Ascending counts that end at `total` and are dense wherever those rates put any mass."""
    widest = min(max(0.5, low_rate), high_rate)
    spread = _COUNT_SPREAD * (np.sqrt(total * widest * (1 - widest)) + 1)
    tops = np.linspace(total * low_rate - spread, total * high_rate + spread, _COUNT_STEPS)
    return sorted({*map(int, np.clip(tops, 0, total)), total})


def _at_most(counts: ArrayLike, total: int, rates: Floats) -> Floats:
    """The binomial distribution function, of shape (rates, counts)."""
    from scipy.special import betainc

    wanted = np.asarray(counts, dtype=np.float64)
    inside = np.clip(wanted, 0, total - 1)
    chance = betainc(total - inside, inside + 1, 1 - rates)
    return np.where(wanted < 0, 0.0, np.where(wanted >= total, 1.0, chance))
