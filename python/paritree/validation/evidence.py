"""Everything that is known of a model, which the report sets out."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from paritree.auditing.decisions import read_decisions
from paritree.auditing.paired import Paired, compare_paired
from paritree.auditing.printing import Row
from paritree.errors import Message
from paritree.fitting.settings import Settings
from paritree.fitting.shortlist import Shortlist
from paritree.model import Model, Result
from paritree.names import Names
from paritree.problem.cases import Cases
from paritree.text import describe_weight
from paritree.validation.alternative import Alternative
from paritree.validation.assessment import Assessment, assess, assess_tree, terms_of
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
    paired: Paired | None = None  # the tree beside the incumbent, on the held-out rows
    cross_validation: CrossValidation | None = None
    shortlist: Shortlist | None = None
    periods: Periods | None = None
    source: str | None = None  # the name of the data's file
    hashes: Sequence[tuple[str, str]] = ()  # what was hashed, and its SHA-256
    command: str | None = None
    notes: Sequence[str] = ()  # what was assumed in reading the data, and the fit's warnings
    names: Names = field(default_factory=Names)

    def tested_on(self, cases: Cases, settings: Settings) -> "Evidence":
        """With the tree, and any incumbent, on other rows."""
        ours = assess_tree(self.model.tree, cases, settings) if self.model else None
        if cases.incumbent is None:
            return replace(self, holdout=ours)
        terms = ours.decisions.terms if ours else terms_of(settings, None, cases.sample_weight)
        theirs = assess(read_decisions(cases, cases.incumbent, terms))
        paired = compare_paired(ours.decisions, theirs.decisions) if ours and ours.audit else None
        return replace(self, holdout=ours, incumbent_holdout=theirs, paired=paired)

    def given(self, found: Assessment) -> "Evidence":
        """With rows of unknown origin. Those that fill the leaves as in training are its rows."""
        assert self.model is not None
        tree, decisions = self.model.tree, found.decisions
        rows = np.bincount(np.asarray(decisions.leaves), decisions.row_weights > 0, len(tree.nodes))
        trained = [node.rows * node.is_leaf for node in tree.nodes]
        if not decisions.labelled.all() or rows.tolist() != trained:
            return replace(self, holdout=found, set_aside=False)
        weights = float(decisions.row_weights.sum()), float(tree.counts[0].sum())
        if found.audit and self.model.result.confidence is None and not math.isclose(*weights):
            words = (
                "These are the training rows, but their weights sum to {} and those of the fit to "
                "{}, so the report's figures would not agree. Give {sample_weight} as for the fit."
            )
            raise ValueError(Message(words, *map(describe_weight, weights)))
        others: dict[str, Any] = dict.fromkeys(("holdout", "incumbent_holdout", "paired"))
        return replace(self, training=found, set_aside=False, **others)

    def side_by_side(self) -> list[Row]:
        both = {"incumbent": self.incumbent_holdout, "tree": self.holdout}
        return [found.cells(name) for name, found in both.items() if found]
