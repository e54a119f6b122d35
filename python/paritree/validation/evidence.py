"""Everything that is known of a model, which the report sets out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from paritree.model import Model, Result
from paritree.validation.alternative import Alternative
from paritree.validation.assessment import Assessment
from paritree.validation.folds import CrossValidation
from paritree.validation.periods import Periods


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """There is no `model` only if a search for an alternative found none."""

    model: Model | None
    settings: Mapping[str, Any]
    training: Assessment | None = None
    holdout: Assessment | None = None
    set_aside: bool = True  # whether the fit is known not to have seen the held-out rows
    unconstrained: Result | None = None  # the same fit without its bounds on the groups
    alternative: Alternative | None = None
    incumbent_holdout: Assessment | None = None
    cross_validation: CrossValidation | None = None
    periods: Periods | None = None
    source: str | None = None  # the name of the data's file
    hashes: Sequence[tuple[str, str]] = ()  # what was hashed, and its SHA-256
    command: str | None = None
    notes: Sequence[str] = ()  # what was assumed in reading the data, and the fit's warnings

    def holdout_table(self) -> list[list[str]]:
        """The incumbent beside the tree on the held-out rows, after the headings."""
        rows = [["", "accuracy", "disparity", "ratio"]]
        for name, found in (("incumbent", self.incumbent_holdout), ("tree", self.holdout)):
            if found is not None:
                gaps = (
                    (found.audit.disparity, found.audit.ratio)
                    if found.audit
                    else ("undefined",) * 2
                )
                rows.append([name, f"{found.accuracy:.4f}", *map(str, gaps)])
        return rows
