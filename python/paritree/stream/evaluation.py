"""Test-then-train evaluation: each row is decided before its label is learnt."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.data import describe_value
from paritree.errors import list_some
from paritree.stream.learner import Learnt, Stream
from paritree.stream.scores import CELLS, Scores, count_outcomes, outcome_cells, score, share
from paritree.text import describe_share


@dataclass(frozen=True)
class Window(Scores):
    """The figures of one window, which ends after `cumulative.rows` rows."""

    cumulative: Scores


@dataclass(frozen=True)
class McNemar:
    """Two runs' decisions on one group, and the test that both select it equally often."""

    group: str
    both: int
    only_first: int
    only_second: int
    neither: int

    @property
    def statistic(self) -> float:
        """Chi-squared with one degree of freedom and the continuity correction."""
        apart = max(0, abs(self.only_first - self.only_second) - 1)
        return apart**2 / (self.only_first + self.only_second) if apart else 0.0

    @property
    def p_value(self) -> float:
        return math.erfc(math.sqrt(self.statistic / 2))


@dataclass(frozen=True)
class Correlations:
    """Pearson's, among being in the deprived group, being selected and the favourable label."""

    group_prediction: float | None
    group_label: float | None
    prediction_label: float | None


class Run:
    """The outcome of `prequential`.

    `predictions` has each row's decision. `rows`, `accuracy`, `recall`, `balanced_accuracy`,
    `disparity`, `selection_rates` and `nodes` describe the whole run, and `windows` its course.
    Recall and the rates are of `pos_label`.
    """

    pos_label: Any = None  # which older pickles lack

    def __init__(self, stream: Stream, learnt: Learnt, window: int) -> None:
        self._classes, self._groups = stream.classes, stream.groups.names or ()
        self.pos_label = stream.classes.pos_label
        self._cells = outcome_cells(learnt)
        self._outcomes = count_outcomes(self._cells, len(self._groups))
        self._window, self._sizes = window, learnt.nodes
        total = score(self._outcomes, self._groups, learnt.nodes[-1])
        self.rows, self.nodes = total.rows, total.nodes
        self.accuracy, self.recall = total.accuracy, total.recall
        self.balanced_accuracy = total.balanced_accuracy
        self.disparity, self.selection_rates = total.disparity, total.selection_rates

    def __repr__(self) -> str:
        of = "" if self.pos_label is None else f" of {describe_value(self.pos_label)}"
        return (
            f"Run({self.rows:,} rows, accuracy {describe_share(self.accuracy)}, "
            f"recall {describe_share(self.recall)}{of}, "
            f"disparity {describe_share(self.disparity)}, nodes {self.nodes:,})"
        )

    @cached_property
    def predictions(self) -> NDArray[Any]:
        return self._classes.decode((self._cells & 1).astype(np.uint8))

    @cached_property
    def windows(self) -> list[Window]:
        """One for each `window` rows; the last may be shorter."""
        width = len(self._outcomes)
        places = np.arange(self.rows) // self._window * width + self._cells
        counts = np.bincount(places, minlength=len(self._sizes) * width).reshape(-1, width)
        return [
            Window(
                **vars(score(own, self._groups, nodes)),
                cumulative=score(so_far, self._groups, nodes),
            )
            for own, so_far, nodes in zip(
                counts.tolist(), counts.cumsum(axis=0).tolist(), self._sizes, strict=True
            )
        ]

    @property
    def deprived_group(self) -> str | None:
        """The group whose labels are least often favourable; None unless the run had two."""
        rates = [
            (share(sum(cells[2:]), sum(cells)), name)
            for name, cells in zip(self._groups, self._by_group.tolist(), strict=False)
            if any(cells)
        ]
        return min(rates)[1] if len(rates) > 1 else None

    @property
    def _by_group(self) -> NDArray[np.int64]:
        return np.array(self._outcomes).reshape(-1, CELLS)

    @property
    def correlations(self) -> Correlations:
        name, cells = self.deprived_group, self._by_group
        deprived = 0 * cells[0] if name is None else cells[self._groups.index(name)]
        # At [is deprived, label, decision].
        counts = np.array([cells.sum(axis=0) - deprived, deprived]).reshape(2, 2, 2)
        return Correlations(*(_phi(counts.sum(axis=axis).tolist()) for axis in (1, 2, 0)))

    def mcnemar(self, other: "Run", *, group: Any = None) -> McNemar:
        """Compare with another learner's run on the same rows; by default on the deprived group."""
        if group is None and self.deprived_group is None:
            raise ValueError("The run did not have two groups. Give it sensitive_features.")
        name = str(self.deprived_group) if group is None else describe_value(group)
        members = self._members(name)
        same_labels = np.array_equal(self._cells & 2, other._cells & 2)
        if not (same_labels and np.array_equal(members, other._members(name))):
            raise ValueError(
                "McNemar's test pairs the decisions, so both runs need the same rows in the same "
                "order, with the same pos_label."
            )
        pairs = 2 * (self._cells[members] & 1) + (other._cells[members] & 1)
        neither, only_second, only_first, both = np.bincount(pairs, minlength=4).tolist()
        return McNemar(name, both, only_first, only_second, neither)

    def _members(self, name: str) -> NDArray[np.bool_]:
        if name not in self._groups:
            raise ValueError(f"The run has no group {name!r}, only {list_some(self._groups)}.")
        return np.asarray(self._cells >> 2 == self._groups.index(name))


def _phi(table: list[list[int]]) -> float | None:
    (a, b), (c, d) = table
    margins = (a + b) * (c + d) * (a + c) * (b + d)
    return (a * d - b * c) / math.sqrt(margins) if margins else None
