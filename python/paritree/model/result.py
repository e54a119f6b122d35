"""What a fit proved, and how its tree does on the training rows."""

import json
from dataclasses import asdict, dataclass
from typing import Any, Literal

from paritree.model.migrations import upgrade_result

Status = Literal["optimal", "time_limit", "work_limit", "memory_limit", "interrupted", "unproved"]


@dataclass(frozen=True)
class GroupRates:
    """One group's weighted rates. A rate with an empty denominator is None.

    They are `estimated` if only each row's probability of being in the group was known.
    """

    name: str
    rows: int
    selection_rate: float
    true_positive_rate: float | None
    false_positive_rate: float | None
    estimated: bool = False


@dataclass(frozen=True)
class RuleResult:
    """How a tree stands against one rule. `rule` is a parameter's name, or a constraint as printed.

    `value` is the rule's `measure`, such as "ratio". `slack` is how far it lies inside `bound`,
    which for a range is the nearer end. Both are None for the mean of nobody. A rule that compares
    groups has its own `groups`.
    """

    rule: str
    measure: str
    value: float | None
    side: Literal["at most", "at least"]
    bound: float
    slack: float | None
    groups: tuple[GroupRates, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Result:
    """The figures of a fit, recounted on the rows that were solved.

    `lower_bound` is a proved bound on `objective`, and equals it when the status is "optimal".
    `errors` is the sample weight decided wrongly. `disparity` and `ratio` compare the rates that
    `fairness` names, and are None where they are undefined. `max_disparity`, `min_ratio` and
    `selection_range` are the bounds that were solved, which `confidence` may have tightened.
    `constraints` has an entry for each of those, after one for each rule that the fit listed.
    `proved_by` is "search", "highs" or "both", and None without a proof.
    `relative_objective` is the objective on a scale from 0, if every row had its cheapest decision,
    to 1 for its dearest. Where every error costs the same, it is the share of errors.
    `work` is what the search spent, in the units of `work_limit`, and `kernels` names the vector
    kernels that it used.
    """

    status: Status
    objective: float
    lower_bound: float
    errors: float
    accuracy: float
    relative_objective: float = 0.0
    disparity: float | None
    ratio: float | None
    selection_rate: float
    rows: int
    leaves: int
    seconds: float
    groups: tuple[GroupRates, ...] = ()
    fairness: str = "demographic_parity"
    max_disparity: float | None = None
    min_ratio: float | None = None
    selection_range: tuple[float, float] | None = None
    confidence: float | None = None
    solver: str = "search"
    proved_by: str | None = None
    subproblems: int = 0
    prices_tried: int = 0
    work: int = 0
    kernels: str | None = None
    constraints: tuple[RuleResult, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON can hold them."""
        return dict(json.loads(json.dumps(asdict(self))))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(upgrade_result(state))

    def __repr__(self) -> str:
        shown = ("objective", "lower_bound", "errors", "accuracy", "disparity", "ratio", "seconds")
        values = ((name, getattr(self, name)) for name in shown)
        figures = (f"{k}={v:.6g}" if isinstance(v, float) else f"{k}={v}" for k, v in values)
        return f"Result(status={self.status!r}, {', '.join(figures)})"
