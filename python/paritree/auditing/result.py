"""What an audit found, and how it is printed."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from paritree.problem.rates import COMPARED_RATES
from paritree.text import align, describe_weight, printable

Verdict = Literal["pass", "fail", "not_enough_data"]

RATE_NAMES = {
    "selection_rate": "selection rate",
    "true_positive_rate": "true-positive rate",
    "false_positive_rate": "false-positive rate",
}
_NOT_PEOPLE = 'Weights that are no numbers of people need the weight_kind "importance".'


@dataclass(frozen=True)
class Estimate:
    """A figure on the audited rows, or None where it is undefined, and its confidence interval."""

    value: float | None
    low: float
    high: float

    def __str__(self) -> str:
        value = "undefined" if self.value is None else f"{self.value:.4f}"
        return f"{value} [{self.low:.4f}, {self.high:.4f}]"


@dataclass(frozen=True)
class GroupAudit:
    """One group's rates. Those that need the true labels are undefined without them."""

    name: str
    count: int
    selection_rate: Estimate
    true_positive_rate: Estimate
    false_positive_rate: Estimate
    accuracy: Estimate


@dataclass(frozen=True)
class Check:
    """The verdict on one bound. `rule` is the name of its parameter."""

    rule: str
    bound: float | tuple[float, float]
    verdict: Verdict


@dataclass(frozen=True)
class RuleAudit:
    """The verdict on one bound of a listed constraint. An open end of its range is None."""

    rule: str
    measure: str
    estimate: Estimate
    at_least: float | None
    at_most: float | None
    verdict: Verdict

    def __str__(self) -> str:
        return f"{self.rule}: {self.measure} {self.estimate}: {_in_words(self.verdict)}"


@dataclass(frozen=True)
class Weighting:
    """The rows that have weight, their total weight, and how many the intervals rest on."""

    kind: str
    rows: int
    total: float
    effective_rows: float

    @property
    def people(self) -> int:
        return int(self.total) if self.kind == "count" else self.rows

    def __str__(self) -> str:
        if self.kind == "count":
            return f"{self.rows:,} rows, whose weights count as {self.people:,} people"
        worth = describe_weight(round(self.effective_rows))
        return f"{self.rows:,} weighted rows, worth {worth} of equal weight"


@dataclass(frozen=True, kw_only=True, repr=False)
class Audit:
    """Rates, gaps and verdicts for a set of decisions. Printing it gives the table.

    `verdict` is "pass" if every interval lies within its bound, "fail" if one lies wholly beyond,
    "not_enough_data" otherwise, and None if no bound was given. Where weights are counts,
    `rows` is their sum, and `weighting.rows` the number of rows that were given.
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

    @property
    def basis(self) -> str:
        """What was audited, in words."""
        return str(self.weighting or f"{self.rows:,} rows")

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON can hold them."""
        fields = asdict(self)
        return {k: list(v) if isinstance(v, tuple) else v for k, v in fields.items()}

    def __repr__(self) -> str:
        return (
            f"Audit(verdict={self.verdict!r}, rows={self.rows}, disparity={self.disparity}, "
            f"ratio={self.ratio})"
        )

    def __str__(self) -> str:
        accuracy = "" if self.accuracy is None else f", accuracy {self.accuracy:.4f}"
        compared = " and the ".join(RATE_NAMES[rate] for rate in COMPARED_RATES[self.fairness])
        verdict = _in_words(self.verdict) if self.verdict else "none, since no bound was given"
        return "\n".join(
            [
                f"{self.basis}{accuracy}. {100 * self.confidence:g}% intervals in brackets.",
                "",
                *self._group_lines(),
                "",
                f"Comparing the {compared} ({self.fairness}):",
                *self._gap_lines(),
                "",
                *(printable(str(rule)) for rule in self.constraints),
                *map(printable, self.notes),
                *[_NOT_PEOPLE] * (self.weighting is not None and self.weighting.kind == "count"),
                f"Verdict: {verdict}",
            ]
        )

    def _group_lines(self) -> list[str]:
        rates = ["selection_rate"] if self.accuracy is None else list(RATE_NAMES)
        return align(
            [
                ["group", *(printable(group.name) for group in self.groups)],
                ["count", *(f"{group.count:,}" for group in self.groups)],
                *(
                    [RATE_NAMES[rate], *(str(getattr(group, rate)) for group in self.groups)]
                    for rate in rates
                ),
            ]
        )

    def _gap_lines(self) -> list[str]:
        figures = align(
            [
                ["disparity", "ratio", "selected overall"],
                [str(self.disparity), str(self.ratio), str(self.selection_rate)],
            ]
        )
        verdicts = {
            check.rule: f"   {describe_bound(check)}: {_in_words(check.verdict)}"
            for check in self.checks
        }
        rules = ("max_disparity", "min_ratio", "selection_rate")
        return [line + verdicts.get(rule, "") for line, rule in zip(figures, rules, strict=True)]


def describe_bound(check: Check) -> str:
    if isinstance(check.bound, tuple):
        return f"from {check.bound[0]:g} to {check.bound[1]:g}"
    return f"at {'most' if check.rule == 'max_disparity' else 'least'} {check.bound:g}"


def _in_words(verdict: Verdict) -> str:
    return verdict.replace("_", " ")
