"""Everything that is known of a model, which the report sets out."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from paritree.auditing.result import Check, RuleAudit
from paritree.errors import Message
from paritree.model import Model, Result
from paritree.text import describe_figure, describe_weight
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

    def __post_init__(self) -> None:
        audit = self.training and self.training.audit
        if self.model is None or not audit or self.model.result.confidence is not None:
            return
        solved = float(self.model.tree.counts[0].sum())
        given = audit.weighting.total if audit.weighting else audit.rows
        if not math.isclose(given, solved):
            words = (
                "These are the training rows, but their weights sum to {} and those of the fit to "
                "{}, so the report's figures would not agree. Give {sample_weight} as for the fit."
            )
            raise ValueError(Message(words, describe_weight(given), describe_weight(solved)))

    def holdout_table(self) -> list[list[str]]:
        """The incumbent beside the tree on the held-out rows, after the headings."""
        rows = [["", "objective per row", "accuracy", "disparity", "ratio"]]
        for name, found in (("incumbent", self.incumbent_holdout), ("tree", self.holdout)):
            if found is not None:
                audit = found.audit
                gaps = (audit.disparity, audit.ratio) if audit else ("undefined",) * 2
                figures = map(describe_figure, (found.objective, found.accuracy))
                rows.append([name, *figures, *map(str, gaps)])
        priced = self.incumbent_holdout is not None and self.incumbent_holdout.objective is not None
        return rows if priced else [[name, *rest] for name, _, *rest in rows]

    def holdout_remark(self) -> str:
        """Whether the held-out rows bear the alternative out. A proof on other rows does not."""
        theirs, ours = (each and each.audit for each in (self.incumbent_holdout, self.holdout))
        if not theirs or not ours or None in (theirs.disparity.value, ours.disparity.value):
            return ""
        if ours.disparity.high < theirs.disparity.low:
            gap = "The tree is less disparate on these rows, and the intervals lie apart."
        elif (ours.disparity.value or 0) < (theirs.disparity.value or 0):
            gap = "The tree is less disparate on these rows, but the intervals overlap."
        else:
            gap = "On these rows the tree is not less disparate than the incumbent."
        rules: list[Check | RuleAudit] = [*ours.checks, *ours.constraints]
        worst = dict.fromkeys(rule.rule for rule in rules if rule.verdict == ours.verdict != "pass")
        verdict = (ours.verdict or "").replace("_", " ") + f" for {', '.join(worst)}" * bool(worst)
        return gap + f" Its rules: {verdict}." * bool(verdict)
