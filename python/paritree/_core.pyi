"""The native engine of the batch learners. Internal: bad arguments raise ValueError."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NotRequired, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

MAX_DEPTH: int
MAX_CLASSES: int
MAX_GROUPS: int
NO_COST: int  # the bound where there is no feasible tree

class Nodes(TypedDict):
    """A flat tree in preorder. A row goes left when the split's test holds."""

    feature: NDArray[np.int32]  # -1 at a leaf
    # The test `x <= threshold`; +inf splits the present values from the missing ones.
    threshold: NDArray[np.float64]
    category: NDArray[np.int32]  # the test `x == category`; -1 for a numeric split or a leaf
    missing_left: NDArray[np.bool_]  # where NaN goes at a numeric split
    left: NDArray[np.int32]
    right: NDArray[np.int32]
    decision: NDArray[np.int32]  # the class at a leaf, -1 at a split
    sets: NotRequired[dict[int, list[int]]]  # by node, the category codes of a split on a set

class Table:
    """Columns coded by rank. float64 is numeric (NaN is missing); int32 is category codes >= 0.

    Immutable, so any number of problems and threads may share it.
    """

    def __init__(self, columns: Sequence[NDArray[Any]], n_rows: int) -> None: ...
    @property
    def n_rows(self) -> int: ...
    @property
    def n_columns(self) -> int: ...
    def values(self, column: int) -> NDArray[np.float64]:
        """The column's distinct values or category codes, ascending, without NaN."""
    def ranks(self, column: int) -> NDArray[np.int32]:
        """Each row's index into `values`; `len(values)` where it is missing."""

class Constraint:
    """`sum(coefficient * selected weight of its cell) <= upper`, in exact integers."""

    cells: list[int]
    coefficients: list[int]
    upper: int

class Parity(TypedDict, total=False):
    groups: NDArray[np.int32]  # -1 for none
    n_groups: int
    fairness: str
    max_disparity: float | tuple[int, int] | None
    min_ratio: float | None
    reference: int  # a group, or -1

class Total(TypedDict, total=False):
    """Bounds on the sum or mean of `values` over the selected rows."""

    values: NDArray[np.float64]
    mean: bool
    weighted: bool  # True by default
    at_most: float | None
    at_least: float | None

class Problem:
    """A table with its labels, groups, weights and rules, turned into the cell form.

    Rows of weight 0 are left out. A group with no weight at all is ignored; an empty denominator
    in any other group is refused. Whole and short decimal numbers are exact. With others, the
    search's tree still meets each rule on the given doubles, to within 2e-12 of a rate or of the
    sum of the terms' sizes.
    """

    def __init__(
        self,
        table: Table,
        labels: NDArray[np.int32],
        n_classes: int,
        *,
        groups: NDArray[np.int32] | None = None,  # -1 for none
        n_groups: int = 1,
        weights: NDArray[np.float64] | None = None,
        positive: Sequence[int] = (),  # the selected classes; by default the last
        fairness: str = "demographic_parity",
        max_disparity: float | tuple[int, int] | None = None,  # a pair is an exact fraction
        min_ratio: float | None = None,
        selection_rate: tuple[float, float] | None = None,
        class_weight: Sequence[float] = (),  # one per class; by default all 1
        min_samples_leaf: int = 1,
        leaf_penalty: float = 0.0,
        costs: NDArray[np.float64] | None = None,  # by row and class
        parities: Sequence[Parity] = (),
        totals: Sequence[Total] = (),
        max_leaves: int | None = None,
        monotone: Sequence[int] = (),  # 1, 0 or -1 for each column
        thresholds: dict[int, float | list[float]] | None = None,  # by column: a step or a list
        column_budgets: Sequence[tuple[Sequence[float], float]] = (),  # (costs, at_most)
    ) -> None: ...

    table: Table  # a copy, with each value raised to its column's next allowed threshold
    # Each gives every row a cell, or -1, and its amount there. The first is
    # `group * n_classes + label` with `weights`; no group counts as `n_groups`.
    partitions: list[tuple[NDArray[np.int32], NDArray[np.int64]]]
    weights: NDArray[np.int64]  # each row's, in whole units
    cell_costs: NDArray[np.int64]  # of one unit of each cell's amounts, by cell and decision
    split_cost: int
    split_cell: int  # under `max_leaves`, the one whose selected weight counts the splits; else -1
    constraints: list[Constraint]
    cost_unit: float
    cost_offset: float  # the user's objective is `cost_offset + cost_unit * objective`

class Outcome:
    """Where a search stands. Objectives are in units of `Problem.cost_unit`."""

    # "running" only in a progress call. "infeasible" is proved.
    status: Literal[
        "running",
        "optimal",
        "infeasible",
        "time_limit",
        "work_limit",
        "memory_limit",
        "interrupted",
    ]
    nodes: Nodes | None  # None while no feasible tree is known
    objective: int | None
    lower_bound: int
    seconds: float
    multipliers: list[float]  # the best known for each constraint: a hint for a later search
    # The tree's depth and root split. Of equally good trees, the least comes first.
    tie_key: list[int]
    work: int
    kernels: str
    efforts: list[tuple[str, int, int, int]]  # each subsolver's name, turns, work and gains
    subproblems: int
    prices_tried: int

class Options(TypedDict, total=False):
    time_limit: float | None
    work_limit: int | None
    memory_limit: int | None  # bytes
    threads: int  # by default 1
    kernels: str | None  # one of kernel_names(); by default the fastest
    starts: Sequence[Nodes]
    multipliers: Sequence[float]
    known_lower_bound: int
    cutoff: int | None  # only trees of a lower objective are feasible
    columns: Sequence[int] | None  # the only ones allowed

Watch = Callable[[Outcome], bool | None] | None

def search(
    problem: Problem, max_depth: int | None, progress: Watch = None, **options: Unpack[Options]
) -> Outcome:
    """Find the optimal tree, with the GIL released.

    `progress` is called on the calling thread about ten times a second; returning True stops the
    search as "interrupted". So does Ctrl-C, which is not raised: the caller stores the tree and
    raises it. `starts` need not be feasible.
    """

class Session:
    """A search that can stop and resume. Sessions of one problem can share its proof.

    All but `search` need the rows prepared, and are for use between searches or in `progress`.
    """

    def __init__(
        self, problem: Problem, max_depth: int | None, **options: Unpack[Options]
    ) -> None: ...
    def search(
        self,
        *,
        splits: tuple[int, int] | None = None,
        time_limit: float | None = None,
        progress: Watch = None,
    ) -> Outcome:
        """As the function `search`, with all that the session has learnt.

        `splits` is a share: the first root split to search, and the end. Then "optimal" only says
        that the share is finished, and ties are left unbroken. `(0, 0)` prepares the rows.
        """
    @property
    def is_divisible(self) -> bool:
        """Whether the proof is under way, and goes root split by root split. Ask at any time."""
    @property
    def max_depth(self) -> int: ...
    def split_work(self) -> NDArray[np.float64]:
        """A guess of each root split's work."""
    def bounds(self) -> NDArray[np.int64]:
        """For each root split, a lower bound on the feasible trees that start with it."""
    def offer(self, nodes: Nodes, /) -> None: ...
    def raise_bounds(self, first: int, bounds: NDArray[np.int64], /) -> None:
        """They are taken on trust."""
    def give_up_from(self, split: int, /) -> None:
        """Shorten the share in hand."""

def frontier(
    problem: Problem, max_depth: int | None, progress: Watch = None, **options: Unpack[Options]
) -> list[Outcome]:
    """Each non-dominated pair of objective and disparity under the problem's other rules.

    The most accurate comes first. "optimal" at a point means that no tree of that disparity or
    less has a lower objective. If a limit cuts the list short, some point has the limit's status.
    With no feasible tree there is one outcome, without nodes.
    """

def polish(problem: Problem, nodes: Nodes) -> Nodes:
    """The same training decisions in the form that `search` returns.

    Idle splits are removed, each threshold is the roundest one between its node's neighbouring
    values, and NaN takes the heavier branch of a node that saw none.
    """

def apply_columns(nodes: Nodes, columns: Sequence[NDArray[Any]], n_rows: int) -> NDArray[np.int32]:
    """Each row's leaf. Columns are as for `Table`, with -1 for an unseen category."""

def apply_matrix(nodes: Nodes, matrix: NDArray[Any]) -> NDArray[np.int32]:
    """Each row's leaf, for a float32 or float64 matrix of any strides."""

def nearest_fraction(value: float) -> tuple[int, int]:
    """The fraction that a bound stands for: the nearest with a denominator up to a million."""

def kernel_names() -> list[str]:
    """The instruction sets that this processor can run, from the slowest."""
