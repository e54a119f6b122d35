"""One audit for each period or segment, with how far its rows have moved among the leaves."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from paritree.auditing.audit import audit_decisions, worst
from paritree.auditing.decisions import Decisions
from paritree.auditing.printing import Row, describe_rows
from paritree.auditing.result import Audit, Verdict, in_words
from paritree.data import Coded, describe_value
from paritree.data.targets import factorize_complete
from paritree.errors import Message
from paritree.limits import check_limit
from paritree.model import Model, Tree
from paritree.problem.columns import read_columns
from paritree.problem.constraints import SelectedTotal
from paritree.text import describe_weight, fill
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

    def tables(self) -> list[list[Row]]:
        """The audits, and any money."""
        audits, money = [], []
        for period in self.periods:
            audit, cost = period.audit, period.audit.cost
            start = {"": period.name, "rows": (audit.weighting or audit).rows}
            partly = audit.labelled_rows not in (0, audit.rows)
            figures = {
                "with an outcome": audit.labelled_rows if partly else None,
                "selected": audit.selection_rate,
                "accuracy": audit.accuracy,
                "leaf shift": period.shift,
                "disparity": audit.disparity,
                "ratio": audit.ratio,
                "verdict": audit.verdict and in_words(audit.verdict),
            }
            audits.append(start | figures)
            if cost is not None:
                flag = "worse" if period.flagged else None
                own = {"cost per row": cost.per_row, "flag": flag, "total cost": cost.total}
                money.append(start | own)
        return [audits, money] if money else [audits]

    def remarks(self, training: str) -> str:
        """`training` are the words for the cost per row in training."""
        remarks = ["Each interval holds for its own line alone."]
        if len(self.periods[0].audit.groupings) > 1:
            remarks.append("The gaps are the first grouping's, and a verdict covers every rule.")
        if self.periods[0].shift is not None:
            remarks.append(
                "The leaf shift is the population stability index against the training rows: by "
                "custom, under 0.1 is stable and over 0.25 a large change."
            )
        if self.verdict is not None:
            remarks.append(f"The worst verdict is: {in_words(self.verdict)}.")
        if self.training_cost is not None:
            flagged = ", ".join(self.flagged) or "none"
            remarks.append(f"A training row had {training}. Worse, beyond chance: {flagged}.")
        return " ".join(remarks)

    def __str__(self) -> str:
        remarks = self.remarks(f"a cost of {describe_weight(self.training_cost)}")
        return "\n\n".join([*(describe_rows(self.column, t) for t in self.tables()), fill(remarks)])


def audit_periods(by: Any, decisions: Decisions, model: Model | None = None) -> Periods:
    """`by` is one column, or a table of one. A bound on a total is for all the rows, not a part."""
    terms = decisions.terms
    listed = [rule for rule in terms.rules.constraints or () if not isinstance(rule, SelectedTotal)]
    terms = replace(terms, rules=replace(terms.rules, constraints=listed))
    frame = read_columns(by, "by", len(decisions.chosen))
    if len(frame.names) != 1:
        raise ValueError(f"by has {len(frame.names)} columns. Pass one.")
    column = frame.names[0] if frame.named else "period"
    raw, remedy = frame.column(0), "Cut it into months, quarters or bands."
    coded = factorize_complete(raw, None, f"Column {column!r}", "period")
    check_limit(len(coded.categories), MOST_PERIODS, f"values in {column!r}", remedy)
    codes = {value: code for code, value in enumerate(coded.categories)}
    order = dict.fromkeys(raw.categories) if isinstance(raw, Coded) and raw.ordered else codes
    expected = None if model is None or decisions.costs is None else training_cost(model)
    # The risk of a false flag is shared among the periods, and lies on one side.
    strict = replace(terms, confidence=1 - min(0.5, 2 * (1 - terms.confidence) / len(codes)))
    periods = []
    for name, code in ((describe_value(value), codes[value]) for value in order if value in codes):
        some = decisions.at(np.flatnonzero(coded.codes == code))
        try:
            period = Period(name, audit_decisions(replace(some, terms=terms)))
        except ValueError as error:
            words = "Where {!r} is {!r}: {} Longer periods, or fewer segments, may help."
            raise ValueError(Message(words, column, name, error.args[0])) from None
        if model is not None:
            flagged = _costs_more(replace(some, terms=strict), expected, model.result.rows)
            period = Period(name, period.audit, flagged, *_shift(model.tree, some))
        periods.append(period)
    return Periods(column, periods, expected)


def _costs_more(decisions: Decisions, expected: float | None, training_rows: int) -> bool | None:
    cost = decisions.cost()
    if expected is None or cost is None or (mean := cost.per_row.value) is None:
        return None
    # The training figure is a sample's too, and is taken to vary as the period's rows do.
    reach = (mean - cost.per_row.low) * math.sqrt(1 + len(decisions.chosen) / training_rows)
    return mean - reach > expected


def _shift(tree: Tree, decisions: Decisions) -> tuple[float, dict[int, float]]:
    reached, weights = np.asarray(decisions.leaves), decisions.weights
    leaves = [index for index, node in enumerate(tree.nodes) if node.is_leaf]
    rows = np.array([node.rows for node in tree.nodes])
    before = (rows if weights is None else tree.counts.sum(axis=(1, 2)))[leaves]
    now = np.bincount(reached, weights, len(rows))[leaves]
    before, now = before / before.sum(), now / now.sum()
    floored = np.where(now > 0, now, np.minimum(before, 0.5 / len(reached)))  # for the logarithm
    shift = float((floored - before) @ np.log(floored / before))
    return shift, dict(zip(leaves, now.tolist(), strict=True))
