"""Accuracy and fairness from the counts of decisions. A figure that is undefined is None."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from paritree.stream.learner import Learnt

CELLS = 8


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


def outcome_cells(learnt: Learnt) -> NDArray[np.uint8]:
    """Each row's 4 * group + 2 * label + decision."""
    cells = learnt.labels + learnt.labels + learnt.decisions
    return cells if learnt.groups is None else cells + learnt.groups * np.uint8(4)


def count_outcomes(cells: NDArray[np.uint8]) -> list[int]:
    return [int(np.count_nonzero(cells == cell)) for cell in range(CELLS)]


def share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def score(outcomes: Sequence[int], groups: Sequence[str], nodes: int) -> Scores:
    rejected_no, selected_no, rejected_yes, selected_yes = (
        outcomes[cell] + outcomes[4 + cell] for cell in range(4)
    )
    recall = share(selected_yes, selected_yes + rejected_yes)
    specificity = share(rejected_no, rejected_no + selected_no)
    first, second = (
        share(outcomes[start + 1] + outcomes[start + 3], sum(outcomes[start : start + 4]))
        for start in (0, 4)
    )
    return Scores(
        rows=sum(outcomes),
        accuracy=share(rejected_no + selected_yes, sum(outcomes)),
        recall=recall,
        balanced_accuracy=(
            None if recall is None or specificity is None else (recall + specificity) / 2
        ),
        disparity=None if first is None or second is None else abs(first - second),
        selection_rates=dict(sorted(zip(groups, (first, second), strict=False))),
        nodes=nodes,
    )


def describe_share(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.2%}"
