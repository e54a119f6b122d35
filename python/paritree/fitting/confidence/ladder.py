"""The ever tighter rules under which `confidence` fits its candidates.

They decide how good the certified tree is. The guarantee does not depend on them.
"""

import math
from dataclasses import replace
from typing import Any

from paritree.fitting.confidence.claims import Compared, Counts
from paritree.problem.rules import Rules

_STANDARD_ERRORS = (0.7, 1.4, 2.1, 2.8, 3.6, 4.6, 6.0)
_DEEPEST_CUT = 0.9  # of the room that a bound leaves: exact equality is slow and gains nothing
_KEPT_OF_SELECTION = (0.7, 0.45, 0.25, 0.1)


def tighter_rules(rules: Rules, pilot: Counts) -> list[Rules]:
    """The bounds drawn in by more and more of the standard errors of a pilot tree's figures."""
    ladder = [rules]
    for errors in _STANDARD_ERRORS:
        tighter = _tighten(rules, pilot, errors)
        if _bounds(tighter) != _bounds(ladder[-1]):
            ladder.append(tighter)
    return ladder[1:]


def cautious_rules(rules: Rules, pilot: Counts) -> list[Rules]:
    """Steps from the pilot tree toward selecting everyone or nobody, where rates vary least."""
    overall = pilot.overall
    rate = overall.selected / overall.total
    low, high = rules.selection_rate or (0, 1)
    has_ratio = any("min_ratio" in each.comparison.bounds for each in pilot.compared)
    may_select_none = low == 0 and not has_ratio
    if high < 1 and not may_select_none:
        return []
    select_all = high == 1 and (rate > 0.5 or not may_select_none)
    ranges = [
        (max(low, _round(1 - kept * (1 - rate))), 1)
        if select_all
        else (0, min(high, _round(kept * rate)))
        for kept in _KEPT_OF_SELECTION
    ]
    return [replace(rules, selection_rate=allowed) for allowed in ranges]


def _bounds(rules: Rules) -> tuple[Any, ...]:
    return rules.max_disparity, rules.min_ratio, rules.selection_rate, rules.constraints


def _tighten(rules: Rules, pilot: Counts, errors: float) -> Rules:
    listed = list(rules.constraints or ())
    for compared in pilot.compared:
        bounds, rule = _tighter_bounds(compared, errors), compared.comparison.rule
        if compared.comparison.shorthand:
            rules = replace(rules, **bounds)
        else:
            listed[listed.index(rule)] = replace(rule, **bounds)
    rules = replace(rules, constraints=listed)
    if rules.selection_rate is not None:
        low, high = rules.selection_rate
        step = errors * pilot.overall.error
        safest = 0 if low == 0 else 1 if high == 1 else (low + high) / 2
        allowed = (_move(low, safest, step), 1 if high == 1 else _move(high, safest, step))
        rules = replace(rules, selection_rate=allowed)
    return rules


def _tighter_bounds(compared: Compared, errors: float) -> dict[str, Any]:
    rule, rates, bounds = compared.comparison.rule, compared.rates, {}
    if (disparity := rule.max_disparity) is not None and disparity < 1:
        error = max(_worst_pair([sample.error for sample in rate]) for rate in rates)
        bounds["max_disparity"] = _move(disparity, 0, errors * error)
    if ratio := rule.min_ratio:
        error = max(_worst_pair([s.error / s.smoothed_rate for s in rate]) for rate in rates)
        bounds["min_ratio"] = _move(ratio, 1, errors * error * ratio)
    return bounds


def _worst_pair(errors: list[float]) -> float:
    return math.hypot(*sorted(errors)[-2:])


def _move(bound: float, safest: float, step: float) -> float:
    room = safest - bound
    moved = _round(bound + math.copysign(min(step, _DEEPEST_CUT * abs(room)), room))
    return moved if min(bound, safest) <= moved <= max(bound, safest) else bound


def _round(bound: float) -> float:
    return round(float(bound), 5)
