"""Checking the rows and the start that a user adds. HiGHS would take a NaN or a wrapped index."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paritree import _core
from paritree.model import Node, Tree
from paritree.problem.task import Task
from paritree.solvers.milp.program.rows import LARGEST_COEFFICIENT, ROUNDING, Rows
from paritree.tree.nodes import to_engine


def read_rows(
    columns: ArrayLike,
    coefficients: ArrayLike,
    lower: ArrayLike | None,
    upper: ArrayLike | None,
    n_columns: int,
) -> Rows:
    """Compressed rows, with the coefficients of a repeated column summed."""
    index = np.atleast_2d(columns)
    if index.ndim > 2 or not index.size or index.dtype.kind not in "iu":
        raise ValueError(
            "columns must be a vector or a matrix of column numbers, and not empty. "
            "Take them from the program's blocks or uses()."
        )
    if index.min() < 0 or index.max() >= n_columns:
        raise ValueError(
            f"columns must lie from 0 to {n_columns - 1:,}, but run from {index.min():,} to "
            f"{index.max():,}. Take them from this program's blocks or uses()."
        )
    if lower is None and upper is None:
        raise ValueError("A row without a bound constrains nothing. Give lower, upper or both.")
    values = _broadcast("coefficients", coefficients, index.shape)
    lowers = _broadcast("lower", -np.inf if lower is None else lower, index.shape[:1])
    uppers = _broadcast("upper", np.inf if upper is None else upper, index.shape[:1])
    if np.any(
        (lowers > uppers) | (lowers >= LARGEST_COEFFICIENT) | (uppers <= -LARGEST_COEFFICIENT)
    ):
        raise ValueError(
            "No sum lies between this lower and this upper. Check their order and size."
        )

    if np.abs(values).max() >= LARGEST_COEFFICIENT:
        raise ValueError(f"coefficients must be below {LARGEST_COEFFICIENT:g}. Rescale the row.")

    keys = np.arange(len(index))[:, None] * n_columns + index.astype(np.int64)
    keys, repeat = np.unique(keys.ravel(), return_inverse=True)
    sums = np.bincount(repeat, values.ravel()).astype(np.float64)
    # Where the repeats of a column cancel, as 0.1 + 0.2 - 0.3, what is left is only rounding.
    left = np.abs(sums) > ROUNDING * np.bincount(repeat, np.abs(values).ravel())
    keys, sums = keys[left], sums[left]
    start = np.searchsorted(keys // n_columns, np.arange(len(index) + 1))
    return Rows(start.astype(np.int32), (keys % n_columns).astype(np.int32), sums, lowers, uppers)


def _broadcast(name: str, given: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.float64]:
    try:
        values = np.broadcast_to(np.asarray(given, np.float64), shape).copy()
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be one number, or numbers of shape {shape}.") from None
    if np.isnan(values).any():
        raise ValueError(f"{name} holds NaN. Give a number in its place.")
    return values


def read_start(start: Any, task: Task, max_depth: int) -> "_core.Nodes":
    """A tree or a fitted model, whose columns are matched to the task's by name."""
    tree = getattr(start, "tree_", getattr(start, "tree", start))
    if not isinstance(tree, Tree):
        raise TypeError(f"start must be a Tree or a fitted model, not {type(start).__name__}.")
    if tree.depth > max_depth:
        raise ValueError(f"The start has depth {tree.depth}, over max_depth={max_depth}.")
    encoded, withheld = task.dataset.encoded, task.dataset.withheld
    if tree.classes.tolist() != task.dataset.labels.classes.tolist():
        raise ValueError("The start was fitted to other classes. Fit it to the same y.")

    def match(node: Node) -> Node:
        if node.is_leaf:
            return node
        theirs = tree.schema.columns[node.column]
        for number, ours in enumerate(encoded.schema.columns):
            same_kind = (ours.kind == "category") == (theirs.kind == "category")
            known = node.threshold is not None or {*node.members} <= ours.code_of.keys()
            if ours.name == theirs.name and same_kind and known and number not in withheld:
                return replace(node, column=number)
        raise ValueError(
            f"The start makes a split on {theirs.name!r} that this X does not allow. "
            "Fit it to the same rows, with all or some of the columns."
        )

    return to_engine([match(node) for node in tree.nodes], encoded.schema, encoded.levels)
