"""The native stream learners. Labels and groups are 0 or 1, and label 1 is the favourable one."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

MAX_CATEGORIES: int
MAX_MAGNITUDE: float

# Numbers with NaN for gaps, codes with -1 for gaps, or None for a column of gaps.
_Columns = tuple[NDArray[np.float64] | NDArray[np.int32] | None, ...]
_Bits = NDArray[np.uint8]

def gains(criterion: int, branches: Sequence[Sequence[float]], /) -> list[float]:
    """Information gain, fairness gain and merit, from counts at [2 * label + group]."""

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
        /,
    ) -> None: ...

class Summary:
    rows: int
    nodes: int
    leaves: int
    resting_leaves: int
    replacements: int
    bytes: int
    outcomes: list[int]  # at [4 * group + 2 * label + decision]
    gap: float

class NodeView:
    parent: int
    column: int
    categorical: bool
    threshold: float
    code: int
    fallback: bool
    counts: list[float]

class _Kernel:
    def learn(
        self,
        count: int,
        columns: _Columns,
        groups: _Bits | None,
        labels: _Bits,
        decisions: _Bits | None,
        nodes: NDArray[np.int64] | None,
    ) -> None: ...
    def predict(
        self,
        count: int,
        columns: _Columns,
        groups: _Bits | None,
        decisions: _Bits | None,
        probabilities: NDArray[np.float64] | None,
    ) -> None: ...
    def row_functions(
        self, reader: RowReader, /
    ) -> tuple[
        Callable[[Any, Any, Any], bool | None],
        Callable[[Any, Any], int | None],
        Callable[[Any], float | None],
    ]:
        """learn(row, label, group), decide(row, group) and score(row).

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

class Ensemble(_Kernel):
    def __init__(self, options: Options, window: int, trees: int, /) -> None: ...
