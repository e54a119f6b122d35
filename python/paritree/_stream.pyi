"""The native stream learners. Label 1 is the favourable one, and groups count from 0."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

MAX_CATEGORIES: int
MAX_GROUPS: int
MAX_MAGNITUDE: float

# Numbers (float64 with NaN for gaps, or int64), codes (int32 with -1 for gaps), a pair of uint8
# keys and their 256 codes, or None for a column of gaps.
_Columns = tuple[NDArray[Any] | tuple[NDArray[np.uint8], NDArray[np.int32]] | None, ...]

def gains(criterion: int, branches: Sequence[Sequence[Sequence[float]]], /) -> list[float]:
    """Information gain, fairness gain and merit, from counts at [branch][group][label]."""

def hoeffding_bound(delta: float, rows: float, /) -> float: ...
def order_of_appearance(codes: NDArray[Any], count: int, /) -> list[int]: ...
def recode(codes: NDArray[Any], table: NDArray[np.int32], /) -> NDArray[np.int32]: ...

class Options:
    def __init__(
        self,
        criterion: int,
        leaf: int,
        max_disparity: float | None,
        control: int,
        drift: bool,
        horizon: int,
        memory_limit: float,
        grace_period: int,
        delta: float,
        tie_threshold: float,
        selection_rate: tuple[float, float] | None,
        /,
    ) -> None: ...

class RowReader:
    """Reads dicts of plain values whose columns, categories, label and group are known."""

    def __init__(
        self,
        positions: dict[Any, int],
        kinds: list[int],
        categories: list[dict[Any, int]],
        labels: dict[Any, int],
        groups: dict[Any, int],
        protects: bool,
        /,
    ) -> None: ...

class Outcomes:
    decided: list[int]  # every decision, at [decision]
    scored: list[int]  # those matched with a label, at [2 * label + decision]

class Summary:
    rows: int
    nodes: int
    leaves: int
    resting_leaves: int
    replacements: int
    bytes: int
    outcomes: list[Outcomes]  # by group
    disparity: float

class NodeView:
    parent: int
    column: int
    categorical: bool
    threshold: float
    code: int
    fallback: bool
    counts: list[float]  # by label

class Batch:
    """Rows, with any of the vectors groups, labels, decisions, probabilities and nodes."""

    def __init__(self, count: int, columns: _Columns, **vectors: NDArray[Any] | None) -> None: ...

class _Kernel:
    def learn(self, batch: Batch, /) -> None: ...
    def decide(self, batch: Batch, /) -> None: ...
    def observe(self, batch: Batch, /) -> None:
        """Its decisions, if any, are those that the rows got earlier."""
    def replay(
        self, batch: Batch, delay: int, selected_only: bool, start: int, end: int, /
    ) -> None:
        """Step t decides row t, then observes row t - delay."""
    def predict(self, batch: Batch, /) -> None: ...
    def row_functions(
        self, reader: RowReader, predicted: Sequence[Any], /
    ) -> dict[str, Callable[..., Any]]:
        """learn and observe (row, label, group), decide and predict (row, group), score (row).

        Each gives None, and changes nothing, if the reader declines the row.
        """
    def columns(self) -> int: ...
    def describe(self) -> list[tuple[Summary, list[NodeView]]]:
        """One entry for each tree."""
    def save(self) -> bytes: ...
    @classmethod
    def restore(cls, snapshot: bytes, /) -> Self: ...

class Learner(_Kernel):
    def __init__(self, options: Options, /) -> None: ...
    def summary(self) -> Summary: ...

class Ensemble(_Kernel):
    def __init__(self, options: Options, window: int, trees: int, /) -> None: ...
