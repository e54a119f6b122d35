"""Accuracy and fairness from the counts of decisions. A figure that is undefined is None."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from paritree import _stream

if TYPE_CHECKING:
    from paritree.stream.learner import Learnt, Stream

CELLS = 4
"""For each group, at [2 * label + decision]."""


@dataclass(frozen=True)
class Scores:
    """The figures of some consecutive rows. `nodes` is the learner's size after the last."""

    rows: int
    accuracy: float | None
    recall: float | None
    balanced_accuracy: float | None
    disparity: float | None
    selection_rates: dict[str, float | None]
    nodes: int


@dataclass(frozen=True)
class Counts:
    """A single tree's own record of its decisions, and its size."""

    outcomes: list[int]
    decided: list[int]
    nodes: int

    @classmethod
    def of(cls, stream: "Stream") -> "Counts":
        assert isinstance(stream.kernel, _stream.Learner)
        summary = stream.kernel.summary()
        groups = summary.outcomes
        scored = [count for group in groups for count in group.scored]
        return cls(scored, [count for group in groups for count in group.decided], summary.nodes)

    def since(self, earlier: "Counts") -> "Counts":
        def gained(now: list[int], then: list[int]) -> list[int]:
            return [after - before for after, before in zip_longest(now, then, fillvalue=0)]

        outcomes = gained(self.outcomes, earlier.outcomes)
        return Counts(outcomes, gained(self.decided, earlier.decided), self.nodes)

    def scores(self, groups: Sequence[str] = ()) -> Scores:
        return score(self.outcomes, groups, self.nodes, self.decided)


def is_within_bound(stream: "Stream") -> bool | None:
    """Of all decisions, or with drift of the recent ones. None if there is nothing to compare."""
    assert isinstance(stream.kernel, _stream.Learner)
    bound, disparity = stream.settings.max_disparity, stream.kernel.summary().disparity
    if bound is None or math.isnan(disparity):
        return None
    return disparity <= bound + 1e-15  # rates that are exactly the bound apart may round past it


def outcome_cells(learnt: "Learnt") -> NDArray[np.unsignedinteger[Any]]:
    """Each row's 4 * group + 2 * label + decision."""
    cells = learnt.labels + learnt.labels + learnt.decisions
    return cells if learnt.groups is None else cells + learnt.groups * np.uint16(CELLS)


def count_outcomes(cells: NDArray[np.unsignedinteger[Any]], groups: int) -> list[int]:
    return list(np.bincount(cells, minlength=CELLS * max(1, groups)).tolist())


def share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def score(
    outcomes: Sequence[int], groups: Sequence[str], nodes: int, decided: Sequence[int] | None = None
) -> Scores:
    """`decided` counts all decisions at [2 * group + decision], if some have had no label."""
    rejected_no, selected_no, rejected_yes, selected_yes = (
        sum(outcomes[cell::CELLS]) for cell in range(CELLS)
    )
    recall = share(selected_yes, selected_yes + rejected_yes)
    specificity = share(rejected_no, rejected_no + selected_no)
    if decided is None:
        decided = [outcomes[at] + outcomes[at + 2] for at in range(len(outcomes)) if not at & 2]
    rates = [share(yes, no + yes) for no, yes in zip(decided[::2], decided[1::2], strict=True)]
    defined = [rate for rate in rates if rate is not None]
    return Scores(
        rows=sum(decided),
        accuracy=share(rejected_no + selected_yes, sum(outcomes)),
        recall=recall,
        balanced_accuracy=(
            None if recall is None or specificity is None else (recall + specificity) / 2
        ),
        disparity=max(defined) - min(defined) if len(defined) > 1 else None,
        selection_rates=dict(sorted(zip(groups, rates, strict=False))),
        nodes=nodes,
    )
