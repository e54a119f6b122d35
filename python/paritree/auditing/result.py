"""What an audit found."""

from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec

from paritree.text import describe_weight

Verdict = Literal["pass", "fail", "not_enough_data"]

RATE_NAMES = {
    "selection_rate": "selection rate",
    "true_positive_rate": "true-positive rate",
    "false_positive_rate": "false-positive rate",
}


@dataclass(frozen=True)
class Estimate:
    """A figure on the audited rows, or None where it is undefined, and its confidence interval."""

    value: float | None
    low: float
    high: float

    def __str__(self) -> str:
        return "{} [{}, {}]".format(*self.printed())

    def printed(self) -> tuple[str, str, str]:
        """The value and its limits, with the decimals that suit its size."""
        size = abs(self.value or 0)
        form = ",.0f" if size >= 100 or self.low == self.high == 0 else ".2f" if size > 2 else ".4f"
        value = "undefined" if self.value is None else f"{self.value:{form}}"
        return value, f"{self.low:{form}}", f"{self.high:{form}}"


UNKNOWN = Estimate(None, 0.0, 1.0)


@dataclass(frozen=True)
class Rate(Estimate):
    """A share, with the people behind it. Under importance weights it is not their quotient."""

    count: int
    out_of: int


@dataclass(frozen=True)
class Cost:
    """What the decisions cost on the `rows` that have a cost. A gain is negative."""

    per_row: Estimate  # for each unit of weight
    total: Estimate
    rows: int

    def __str__(self) -> str:
        return f"Cost per row: {self.per_row}. On {self.rows:,} rows with a cost: {self.total}."


@dataclass(frozen=True)
class ScoreBand:
    """A group's rows with scores from `low` to `high`, and their share of favourable labels."""

    low: float
    high: float
    mean_score: float
    favourable: Rate


@dataclass(frozen=True)
class GroupAudit:
    """One group's rates. Those that need the true labels are undefined without them.

    `labelled` of the `count` people have an outcome. `shortfall` is how many more would be selected
    at the rate of the reference group, or else of the most selected, and the scores' mean
    difference is from that group too. The rates of an `estimated` group are by least squares.
    `grouping` names the columns that define the group, as in "sex & race".
    """

    name: str
    count: int
    selection_rate: Estimate
    true_positive_rate: Estimate
    false_positive_rate: Estimate
    accuracy: Estimate
    precision: Estimate = UNKNOWN
    labelled: int | None = None
    shortfall: float | None = None
    mean_score: float | None = None
    standardised_mean_difference: float | None = None
    calibration: tuple[ScoreBand, ...] = ()
    estimated: bool = False
    probability_weighted: dict[str, Estimate] | None = field(default=None, hash=False)
    grouping: str = field(default="", compare=False)


@dataclass(frozen=True)
class Check:
    """The verdict on one bound. `rule` is the name of its parameter."""

    rule: str
    bound: float | tuple[float, float]
    verdict: Verdict


@dataclass(frozen=True)
class RuleAudit:
    """The verdict on one bound of a listed constraint. An open end of its range is None.

    A `Parity` has its own `groups`. If they are estimated, `probability_weighted` is the second
    estimate, and the verdict is the worse of the two.
    """

    rule: str
    measure: str
    estimate: Estimate
    at_least: float | None
    at_most: float | None
    verdict: Verdict
    groups: tuple[GroupAudit, ...] = ()
    probability_weighted: Estimate | None = None

    def __str__(self) -> str:
        figures = f"{self.measure} {self.estimate}"
        if self.probability_weighted is not None:
            figures = f"estimated {figures}, probability-weighted {self.probability_weighted}"
        return f"{self.rule}: {figures}: {in_words(self.verdict)}"


@dataclass(frozen=True)
class Weighting:
    """The rows that have weight, their total weight, and how many the intervals rest on."""

    kind: str
    rows: int
    total: float
    effective_rows: float

    def __str__(self) -> str:
        if self.kind == "count":
            return f"{self.rows:,} rows, whose weights count as {self.total:,.0f} people"
        worth = describe_weight(round(self.effective_rows))
        return f"{self.rows:,} weighted rows, worth {worth} of equal weight"


@dataclass(frozen=True, kw_only=True, repr=False)
class Audit:
    """Rates, gaps and verdicts for a set of decisions. Printing it gives the table.

    `verdict` is "pass" if every interval lies within its bound, "fail" if one lies wholly beyond,
    "not_enough_data" otherwise, and None if no bound was given. Where weights are counts,
    `rows` is their sum, and `weighting.rows` the number of rows that were given.
    `labelled_rows` of them have an outcome. `positive` are the favourable labels, as they print.
    """

    verdict: Verdict | None
    rows: int
    accuracy: float | None
    fairness: str
    confidence: float
    selection_rate: Estimate
    disparity: Estimate
    ratio: Estimate
    groups: tuple[GroupAudit, ...]
    checks: tuple[Check, ...]
    notes: tuple[str, ...]
    constraints: tuple[RuleAudit, ...] = ()
    weighting: Weighting | None = field(default=None, compare=False)
    labelled_rows: int | None = None
    positive: tuple[str, ...] = field(default=(), compare=False)
    cost: Cost | None = None

    @property
    def basis(self) -> str:
        """What was audited, in words."""
        rows = str(self.weighting or f"{self.rows:,} rows")
        if self.labelled_rows in (None, 0, self.rows):
            return rows
        return f"{rows}, {self.labelled_rows:,} with an outcome"

    @property
    def groupings(self) -> list[tuple[GroupAudit, ...]]:
        """The groups of every rule, each once."""
        each = filter(None, (self.groups, *(rule.groups for rule in self.constraints)))
        return list({(groups[0].grouping, groups): groups for groups in each}.values())

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON can hold them."""
        return as_json(self)

    def __repr__(self) -> str:
        return (
            f"Audit(verdict={self.verdict!r}, rows={self.rows}, disparity={self.disparity}, "
            f"ratio={self.ratio})"
        )

    def __str__(self) -> str:
        from paritree.auditing.printing import describe_audit

        return describe_audit(self)


def as_json(record: Any) -> dict[str, Any]:
    """A dataclass as dicts and lists, with None for a limit that is infinite."""
    return msgspec.json.decode(msgspec.json.encode(record, enc_hook=float), type=dict[str, Any])


def in_words(verdict: Verdict) -> str:
    return verdict.replace("_", " ")
