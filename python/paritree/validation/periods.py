"""One audit for each period or segment, with how far its rows have moved among the leaves."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.auditing.audit import audit_decisions
from paritree.auditing.constraints import worst
from paritree.auditing.decisions import Decisions
from paritree.auditing.result import Audit, Verdict, in_words
from paritree.data import describe_value
from paritree.data.targets import factorize_complete
from paritree.errors import Message
from paritree.limits import check_limit
from paritree.model import Model, Tree
from paritree.problem.cases import Cases
from paritree.problem.columns import read_columns
from paritree.problem.constraints import SelectedTotal
from paritree.text import describe_figure, fill, tabulate
from paritree.validation.cost import training_cost

MOST_PERIODS = 1000


@dataclass(frozen=True)
class Period:
    """`shift` is the population stability index of `leaf_shares` against the training rows'.

    It is `flagged` if its cost per row is worse than in training, beyond chance.
    """

    name: str
    audit: Audit
    flagged: bool | None = None
    shift: float | None = None
    leaf_shares: dict[int, float] | None = None  # by position in the tree's nodes


@dataclass(frozen=True)
class Periods:
    column: str
    periods: list[Period]
    training_cost: float | None = None  # per row

    @property
    def verdict(self) -> Verdict | None:
        return worst(period.audit.verdict for period in self.periods)

    @property
    def flagged(self) -> list[str]:
        return [period.name for period in self.periods if period.flagged]

    def to_dict(self) -> dict[str, Any]:
        own = ("name", "flagged", "shift", "leaf_shares")
        periods = [{key: getattr(p, key) for key in own} | p.audit.to_dict() for p in self.periods]
        return {"by": self.column, "training_cost": self.training_cost, "periods": periods}

    def __str__(self) -> str:
        lines = [_cells(period) for period in self.periods]
        parts = []
        for headings in (
            ("rows", "with an outcome", "accuracy", "selected", "leaf shift"),
            ("disparity", "ratio", "verdict"),
            ("cost per row", "total cost", "flag"),
        ):
            if shown := [name for name in headings if any(line[name] for line in lines)]:
                rows = ([line[name] or "" for name in ("name", *shown)] for line in lines)
                parts.append("\n".join(map(str.rstrip, tabulate([[self.column, *shown], *rows]))))
        remarks = ["Each interval holds for its own line alone."]
        if self.periods[0].shift is not None:
            remarks.append(
                "The leaf shift is the population stability index against the training rows: by "
                "custom, under 0.1 is stable and over 0.25 a large change."
            )
        if self.verdict is not None:
            remarks.append(f"The worst verdict is: {in_words(self.verdict)}.")
        if self.training_cost is not None:
            remarks.append(f"In training the cost per row was {self.training_cost:,.4f}.")
        if self.flagged:
            remarks.append(f"Flagged as worse than that beyond chance: {', '.join(self.flagged)}.")
        return "\n\n".join([*parts, fill(" ".join(remarks))])


def _cells(period: Period) -> dict[str, str | None]:
    audit, cost = period.audit, period.audit.cost
    return {
        "name": period.name,
        "rows": f"{audit.weighting.rows if audit.weighting else audit.rows:,}",
        "with an outcome": f"{audit.labelled_rows:,}"
        * (audit.labelled_rows not in (0, audit.rows)),
        "accuracy": None if audit.accuracy is None else describe_figure(audit.accuracy),
        "selected": describe_figure(audit.selection_rate.value),
        "leaf shift": None if period.shift is None else describe_figure(period.shift),
        "disparity": str(audit.disparity),
        "ratio": str(audit.ratio),
        "verdict": audit.verdict and in_words(audit.verdict),
        "cost per row": cost and str(cost.per_row),
        "total cost": cost and str(cost.total),
        "flag": "worse" if period.flagged else None,
    }


def audit_periods(
    by: Any, cases: Cases, decisions: Decisions, model: Model | None = None
) -> Periods:
    """`by` is one column, or a table of one. A bound on a total is for all the rows, not a part."""
    terms = decisions.terms
    listed = [rule for rule in terms.rules.constraints or () if not isinstance(rule, SelectedTotal)]
    terms = replace(terms, rules=replace(terms.rules, constraints=listed))
    frame = read_columns(by, "by", len(decisions.chosen))
    if len(frame.names) != 1:
        raise ValueError(f"by has {len(frame.names)} columns. Pass one.")
    column = frame.names[0] if frame.named else "period"
    coded = factorize_complete(frame.column(0), None, f"Column {column!r}", "period")
    remedy = "Cut it into months, quarters or bands."
    check_limit(len(coded.categories), MOST_PERIODS, f"values in {column!r}", remedy)
    leaves = None if model is None else model.tree.apply(cases.X)
    expected = None if model is None or decisions.costs is None else training_cost(model)
    # The risk of a false flag is shared among the periods, and lies on one side.
    risk = min(0.5, 2 * (1 - terms.confidence) / len(coded.categories))
    order = np.argsort(coded.codes, kind="stable")
    periods = []
    for value, rows in zip(
        coded.categories, np.split(order, np.bincount(coded.codes).cumsum()), strict=False
    ):
        name, some = describe_value(value), replace(decisions.at(rows), terms=terms)
        grouped = Cases(None, None, None, cases.sensitive_features, cases.quantities).select(rows)
        try:
            period = Period(name, audit_decisions(some, grouped))
        except ValueError as error:
            words = "Where {!r} is {!r}: {} Longer periods, or fewer segments, may help."
            raise ValueError(Message(words, column, name, error.args[0])) from None
        if model is not None and leaves is not None:
            strict = replace(some, terms=replace(terms, confidence=1 - risk))
            flagged = None if expected is None else _costs_more(strict, expected, model.result.rows)
            moved = _shift(model.tree, leaves[rows], some.weights)
            period = Period(name, period.audit, flagged, *moved)
        periods.append(period)
    return Periods(column, periods, expected)


def _costs_more(decisions: Decisions, expected: float, training_rows: int) -> bool | None:
    if (cost := decisions.cost()) is None or (mean := cost.per_row.value) is None:
        return None
    # The training figure is a sample's too, and is taken to vary as the period's rows do.
    reach = (mean - cost.per_row.low) * math.sqrt(1 + len(decisions.chosen) / training_rows)
    return mean - reach > expected


def _shift(
    tree: Tree, reached: NDArray[Any], weights: NDArray[np.float64] | None
) -> tuple[float, dict[int, float]]:
    leaves = [index for index, node in enumerate(tree.nodes) if node.is_leaf]
    rows = np.array([node.rows for node in tree.nodes])
    before = (rows if weights is None else tree.counts.sum(axis=(1, 2)))[leaves]
    now = np.bincount(reached, weights, len(rows))[leaves]
    before, now = before / before.sum(), now / now.sum()
    floored = np.where(now > 0, now, np.minimum(before, 0.5 / len(reached)))  # for the logarithm
    shift = float((floored - before) @ np.log(floored / before))
    return shift, dict(zip(leaves, now.tolist(), strict=True))
