"""Groups that are known only as each row's probabilities.

Both estimates of a rate are linear in the decisions, so they are nearly normal, and their
covariance comes from the residuals (the sandwich estimate).
"""

import math
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from paritree.auditing.decisions import Decisions, Flags
from paritree.auditing.groups import (
    Compared,
    Gaps,
    outcomes_follow_decisions,
    undefined_rates,
    with_shortfalls,
)
from paritree.auditing.intervals import ordered_pairs
from paritree.auditing.result import RATE_NAMES, UNKNOWN, Estimate, GroupAudit
from paritree.auditing.trials import Floats
from paritree.problem.comparisons import Comparison
from paritree.problem.rates import COMPARED_RATES, Tally

# So many more rows of each group, as heavy as the heaviest, go wholly against its rate. They keep
# the intervals wide enough for a rate near 0 or 1.
_CONTRARY_ROWS = 3
_SINGULAR = 1e12  # the condition number at which the probabilities tell no groups apart

_CAUTION = (
    "These rates are estimated from probabilities, by least squares. That assumes that the "
    "probabilities are calibrated, and say nothing of a decision once the true group is known."
)


class _Rates(NamedTuple):
    values: Floats
    covariance: Floats


def compare_estimated(comparison: Comparison, decisions: Decisions) -> Compared:
    names, chances = comparison.groups.names, comparison.groups.probabilities
    assert chances is not None
    comparison.check_estimable(decisions.decided)
    reference = comparison.reference_among(dict.fromkeys(names, Tally(0, 0, 0, 0)))
    confidence = decisions.terms.confidence
    both = {
        name: _estimate(chances, decisions, *rows) for name, rows in decisions.fractions.items()
    }
    reach = -NormalDist().inv_cdf((1 - confidence) / 2 / len(names))

    def of_group(rates: _Rates | None, at: int) -> Any:
        if rates is None:
            return UNKNOWN
        value, error = float(rates.values[at]), math.sqrt(rates.covariance[at, at])
        low, high = np.clip([value - reach * error, value + reach * error], 0, 1).tolist()
        return Estimate(value, min(low, value), max(high, value))

    people, labelled = decisions.people @ chances, decisions.people * decisions.labelled @ chances
    groups = [
        GroupAudit(
            name,
            round(people[at]),
            labelled=round(labelled[at]),
            estimated=True,
            probability_weighted={rate: of_group(both[rate][1], at) for rate in RATE_NAMES},
            **{rate: of_group(fitted, at) for rate, (fitted, _) in both.items()},
        )
        for at, name in enumerate(names)
    ]
    if both["selection_rate"][0] is not None:
        groups, _ = with_shortfalls(groups, reference)
    compared = COMPARED_RATES[comparison.rule.fairness]
    notes = [_CAUTION, *undefined_rates(groups, compared)]
    gaps = [_gaps([both[rate][way] for rate in compared], confidence, reference) for way in (0, 1)]
    if compared != ("selection_rate",) and outcomes_follow_decisions(decisions):
        gaps = [Gaps(*(Estimate(gap.value, 0.0, 1.0) for gap in pair)) for pair in gaps]
        notes.append("Whether a row has an outcome depends on its decision, so any gap may hold.")
    return Compared(tuple(groups), gaps[0], notes, gaps[1])


def _estimate(
    chances: Floats, decisions: Decisions, hits: Flags, among: Flags
) -> tuple[_Rates | None, _Rates | None]:
    """The least-squares rates and the probability-weighted ones, each None if undefined."""
    rows = among & (decisions.row_weights > 0) & chances.any(axis=1)
    chances, hits, weights = chances[rows], hits[rows], decisions.row_weights[rows]
    if not chances.any(axis=0).all():
        return None, None
    importance = decisions.decided.importance
    weights = weights / weights.max() if importance else weights
    squares, selected = weights**2 if importance else weights, weights * hits @ chances

    def solved(normal: Floats, rates: Floats, residuals: Floats) -> _Rates:
        terms, inverse = chances * residuals, np.linalg.inv(normal)
        spread = terms.T * squares @ terms + _CONTRARY_ROWS * np.eye(len(rates))
        return _Rates(rates, inverse @ spread @ inverse)

    shares = selected / (totals := weights @ chances)
    weighted = solved(np.diag(totals), shares, hits[:, None] - shares)
    if np.linalg.cond(normal := chances.T * weights @ chances) > _SINGULAR:
        return None, weighted
    fitted = np.linalg.solve(normal, selected)
    return solved(normal, fitted, (hits - chances @ fitted)[:, None]), weighted


def _gaps(found: list[_Rates | None], confidence: float, reference: int | None) -> Gaps:
    """The error is shared out as in `gap_limits`, and a ratio has Fieller's limits."""
    if not all(found):
        return Gaps()
    rates, covariance = map(np.array, zip(*found, strict=True))
    above, below = ordered_pairs(rates.shape[1], reference)
    high, low = rates[:, above], rates[:, below]
    pairs = ((above, above), (below, below), (above, below))
    of_high, of_low, shared = (covariance[:, one, other] for one, other in pairs)
    tail = (1 - confidence) / 2
    ruling_out, finding = (-NormalDist().inv_cdf(tail / tests) for tests in (1, high.size))
    gaps, errors = high - low, np.sqrt(of_high + of_low - 2 * shared)
    least = float((gaps - finding * errors).max())
    disparity = Estimate(
        float(gaps.max()),
        max(0.0, least) if reference is None else least,
        float((gaps + ruling_out * errors).max()),
    )

    def ratio_limit(reach: float) -> Floats:
        """The lower limit for a negative `reach`. A rate that may be 0 allows any ratio."""
        a, b = high**2 - reach**2 * of_high, high * low - reach**2 * shared
        root = np.sqrt(np.maximum(b**2 - a * (low**2 - reach**2 * of_low), 0))
        bounded = (a > 0) & (high > 0)
        ends = (b + np.sign(reach) * root) / np.where(bounded, a, 1)
        return np.maximum(0, np.where(bounded, ends, reach * math.inf))

    if not (high.max(axis=1) > 0).all():
        return Gaps(disparity)
    ratio = float((low.min(axis=1) / high.max(axis=1)).min())
    lowest, highest = (float(ratio_limit(reach).min()) for reach in (-ruling_out, finding))
    highest = min(1.0, highest) if reference is None else highest
    return Gaps(disparity, Estimate(ratio, min(ratio, lowest), highest))
