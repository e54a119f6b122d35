"""Two models' decisions on the same people. The rows that both decide alike add no doubt."""

import math
from dataclasses import astuple, dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from paritree.auditing.decisions import Decisions
from paritree.auditing.groups import outcomes_follow_decisions, present_groups
from paritree.auditing.intervals import ordered_pairs
from paritree.auditing.printing import Row, describe_rows
from paritree.auditing.result import Estimate, as_json
from paritree.data import describe_value
from paritree.problem.rates import COMPARED_RATES
from paritree.text import fill

_CONTRARY_ROWS = 2  # of each group, that go against its rate: they keep a small group's doubt
_CONTENDING = 3  # a gap within so many standard errors of the widest may truly be the widest


@dataclass(frozen=True)
class Swap:
    """The people of a group and an outcome whom the tree alone selects, and the incumbent alone."""

    group: str
    outcome: str | None
    swapped_in: int
    swapped_out: int


@dataclass(frozen=True)
class Paired:
    """The tree's figures less the incumbent's. `objective` is per row, without a leaf penalty."""

    rows: int
    confidence: float
    disparity: Estimate
    accuracy: Estimate
    objective: Estimate
    priced: bool  # otherwise the objective counts errors
    swaps: tuple[Swap, ...]

    def to_dict(self) -> dict[str, Any]:
        return as_json(self)

    def finding(self) -> str:
        change = self.disparity
        if change.value is None:
            return "These rows leave the disparity undefined."
        if change.high < 0:
            less = Estimate(-change.value, -change.high, -change.low)
            return f"The tree is less disparate than the incumbent, by {less}."
        if change.low > 0:
            return f"The tree is more disparate than the incumbent, by {change}."
        return f"These rows do not show which is less disparate: the difference is {change}."

    def tables(self) -> tuple[list[Row], list[Row]]:
        """The differences, and the people who are swapped."""
        figures = {"": "difference", "disparity": self.disparity, "accuracy": self.accuracy}
        return [figures | {"cost per row": self.objective if self.priced else None}], [
            {"": group, "outcome": outcome or "unknown", "swapped in": into, "swapped out": out}
            for group, outcome, into, out in map(astuple, self.swaps)
        ]

    def __str__(self) -> str:
        title = f"The tree less the incumbent, paired, with {100 * self.confidence:g}% intervals:"
        differences, swaps = map(describe_rows, ("", "group"), self.tables())
        return "\n".join([title, differences, fill(self.finding()), "", swaps])


def compare_paired(tree: Decisions, incumbent: Decisions) -> Paired:
    """By the groups of their first comparison."""
    tallies, codes = present_groups(tree.comparisons[0], tree)
    # Where the incumbent chose who has an outcome, those rows say nothing of the others.
    censored = outcomes_follow_decisions(incumbent, codes, len(tallies))

    def change(values: Any, most: float) -> Estimate:
        found = tree.mean(values, extremes=(-most, most))
        ends = (
            np.nan_to_num(values, nan=e) * (tree.chosen != incumbent.chosen) for e in (-most, most)
        )
        limits = [found, *(tree.mean(end, extremes=(-most, most)) for end in ends if censored)]
        return Estimate(found.value, min(e.low for e in limits), max(e.high for e in limits))

    right = [np.where(tree.labelled, d.labels == d.chosen, np.nan) for d in (tree, incumbent)]
    most = 1 if tree.costs is None else np.nanmax(np.ptp(tree.costs, axis=1), initial=0)
    accuracy, objective = change(right[0] - right[1], 1), change(tree.paid - incumbent.paid, most)

    outcomes = [None, *map(describe_value, tree.classes)]
    ways = 1 + tree.decided.selected - incumbent.decided.selected  # out, neither or in
    shape = (len(tallies) + 1, len(outcomes), 3)
    cells = np.ravel_multi_index((codes + 1, tree.labels + 1, ways), shape)
    people = np.bincount(cells, tree.people, math.prod(shape)).astype(np.int64).reshape(shape)
    swaps = tuple(
        Swap(group, outcome, counts[2], counts[0])
        for group, by_outcome in zip(tallies, people[1:].tolist(), strict=True)
        for outcome, counts in zip(outcomes, by_outcome, strict=True)
        if any(counts)
    )
    rates = COMPARED_RATES[tree.comparisons[0].rule.fairness]
    disparity = _disparity_change(tree, incumbent, codes, len(tallies), rates)
    if censored and rates != ("selection_rate",):
        disparity = Estimate(disparity.value, -1.0, 1.0)
    rows, priced = int(people.sum()), tree.costs is not None
    return Paired(rows, tree.terms.confidence, disparity, accuracy, objective, priced, swaps)


def _disparity_change(
    tree: Decisions, incumbent: Decisions, codes: Any, n_groups: int, compared: tuple[str, ...]
) -> Estimate:
    """Each disparity is a greatest gap, so each limit allows for any gap being the greatest."""
    weights = tree.row_weights
    weights = weights / weights.max() if tree.decided.importance else weights
    squares, size = weights**2 if tree.decided.importance else weights, len(compared) * n_groups
    cells = np.full(len(codes), -1)  # one for each rate and group, and no row is in two
    for at, rate in enumerate(compared):
        cells = np.where(tree.fractions[rate][1] & (codes >= 0), at * n_groups + codes, cells)

    def sums(values: Any) -> Any:
        return np.bincount(cells + 1, values, size + 1)[1:]

    if n_groups < 2 or not (totals := sums(weights)).all():
        return Estimate(None, -1.0, 1.0)
    selected = tree.decided.selected, incumbent.decided.selected
    rates = [sums(weights * chosen) / totals for chosen in selected]
    residuals = [chosen - own[cells] for chosen, own in zip(selected, rates, strict=True)]
    variances = [(sums(squares * own**2) + _CONTRARY_ROWS) / totals**2 for own in residuals]
    shared = sums(squares * residuals[0] * residuals[1]) / totals**2
    starts = np.arange(0, size, n_groups)[:, None]
    above, below = ((starts + groups).ravel() for groups in ordered_pairs(n_groups))
    gaps = [own[above] - own[below] for own in rates]
    spreads = [own[above] + own[below] for own in variances]

    def least_excess(one: int, other: int) -> float:
        top = gaps[one].argmax()
        margins = _CONTENDING * np.sqrt(spreads[one] + spreads[one][top])
        contenders = np.count_nonzero(gaps[one] >= gaps[one][top] - margins)
        reach = -NormalDist().inv_cdf((1 - tree.terms.confidence) / 2 / contenders)
        overlap = np.zeros(size)
        overlap[above[top]], overlap[below[top]] = shared[above[top]], -shared[below[top]]
        errors = np.sqrt(spreads[one][top] + spreads[other] - 2 * (overlap[above] - overlap[below]))
        return max(-1.0, float((gaps[one][top] - gaps[other] - reach * errors).min()))

    return Estimate(float(gaps[0].max() - gaps[1].max()), least_excess(0, 1), -least_excess(1, 0))
