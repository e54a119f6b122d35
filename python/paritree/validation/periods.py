"""One audit for each period or segment, with how far its rows have moved among the leaves."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.auditing.audit import worst
from paritree.auditing.result import Audit, Verdict
from paritree.data import Coded, describe_value, read_labels
from paritree.data.targets import factorize_complete
from paritree.errors import Message
from paritree.limits import check_limit
from paritree.model import Tree
from paritree.problem.cases import Cases
from paritree.problem.columns import read_columns
from paritree.problem.constraints import SelectedTotal
from paritree.text import describe_figure, tabulate
from paritree.validation.assessment import audit_cases

MOST_PERIODS = 1000


@dataclass(frozen=True)
class Period:
    """`shift` is the population stability index of `leaf_shares` against the training rows'."""

    name: str
    audit: Audit
    shift: float | None = None
    leaf_shares: dict[int, float] | None = None  # by position in the tree's nodes


@dataclass(frozen=True)
class Periods:
    column: str
    periods: list[Period]

    @property
    def verdict(self) -> Verdict | None:
        return worst([period.audit.verdict for period in self.periods])

    def to_list(self) -> list[dict[str, Any]]:
        return [
            {"name": p.name, "shift": p.shift, "leaf_shares": p.leaf_shares, **p.audit.to_dict()}
            for p in self.periods
        ]

    def table(self) -> list[list[str]]:
        """A row for each period, after the headings."""
        audits = [period.audit for period in self.periods]
        columns: dict[str, list[Any]] = {
            "rows": [f"{a.weighting.rows if a.weighting else a.rows:,}" for a in audits],
            "accuracy": [a.accuracy for a in audits],
            "selected": [a.selection_rate.value for a in audits],
            "disparity": [a.disparity for a in audits],
            "ratio": [a.ratio for a in audits],
            "leaf shift": [period.shift for period in self.periods],
            "verdict": [a.verdict and a.verdict.replace("_", " ") for a in audits],
        }
        shown = [
            [name, *(describe_figure(c) if isinstance(c, float) else str(c) for c in cells)]
            for name, cells in columns.items()
            if cells[0] is not None
        ]
        names = [self.column, *(period.name for period in self.periods)]
        return [list(row) for row in zip(names, *shown, strict=True)]

    def remark(self) -> str:
        shift = (
            " The leaf shift is the population stability index against the training rows: by "
            "custom, under 0.1 is stable and over 0.25 a large change."
        )
        return "Each interval holds for its own line alone." + shift * (
            self.periods[0].shift is not None
        )

    def __str__(self) -> str:
        return "\n".join([*tabulate(self.table()), self.remark()])


def audit_periods(
    by: Any, cases: Cases, decisions: Any, tree: Tree | None = None, **arguments: Any
) -> Periods:
    """`by` is one column, or a table of one. `arguments` go to each audit, but for totals."""
    rules = [r for r in arguments.get("constraints", ()) if not isinstance(r, SelectedTotal)]
    arguments["constraints"] = rules
    decided = read_labels(decisions)
    frame = read_columns(by, "by", len(decided.codes))
    if len(frame.names) != 1:
        raise ValueError(f"by has {len(frame.names)} columns. Pass one.")
    column = frame.names[0] if frame.named else "period"
    coded = factorize_complete(frame.column(0), None, f"Column {column!r}", "period")
    remedy = "Cut it into months, quarters or bands."
    check_limit(len(coded.categories), MOST_PERIODS, f"values in {column!r}", remedy)
    leaves = None if tree is None else tree.apply(cases.X)
    order = np.argsort(coded.codes, kind="stable")
    periods = []
    for value, rows in zip(
        coded.categories, np.split(order, np.bincount(coded.codes).cumsum()), strict=False
    ):
        name, some = describe_value(value), cases._replace(X=None).select(rows)
        try:
            with warnings.catch_warnings(action="ignore"):  # the whole audit has given them
                found = audit_cases(
                    some, Coded(decided.codes[rows], list(decided.classes)), **arguments
                )
        except ValueError as error:
            words = "Where {!r} is {!r}: {} Longer periods, or fewer segments, may help."
            raise ValueError(Message(words, column, name, error.args[0])) from None
        moved = (
            () if tree is None or leaves is None else _shift(tree, leaves[rows], some.sample_weight)
        )
        periods.append(Period(name, found, *moved))
    return Periods(column, periods)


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
