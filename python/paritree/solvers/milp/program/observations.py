"""Identical rows merged into the weighted observations that the program has variables for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Observations:
    """The distinct rows, in the order of their first appearance."""

    levels: NDArray[np.int32]  # (columns, observations)
    labels: NDArray[np.int32]  # of the first row; shared by the rest only if merged by label
    counts: NDArray[np.int64]  # rows merged into each
    of_row: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.counts)

    def total(self, row_values: NDArray[np.int64]) -> NDArray[np.int64]:
        """The exact sum of the rows' values within each observation."""
        if row_values.ndim == 2:  # np.add.at is quick only along one axis
            return np.column_stack([self.total(column) for column in row_values.T])
        sums = np.zeros(len(self), np.int64)
        np.add.at(sums, self.of_row, row_values)
        return sums

    def spread(self, totals: NDArray[np.int64]) -> NDArray[np.int64]:
        """A whole number for each row, as even as may be, with these sums."""
        share, rest = np.divmod(totals, self.counts)
        values: NDArray[np.int64] = share[self.of_row]
        some_row = np.empty(len(self), np.intp)
        some_row[self.of_row] = np.arange(len(self.of_row))
        values[some_row] += rest
        return values


def merge_rows(
    levels: Sequence[NDArray[np.int32]], labels: NDArray[np.int32], *, by_label: bool
) -> Observations:
    """Merge the rows that no split can tell apart, keeping labels apart if `by_label`."""
    key = np.zeros(len(labels), np.int64)
    n_keys = 1
    for column in [*levels, labels] if by_label else levels:
        radix = int(column.max()) + 1
        if n_keys * radix >= 2**63:
            distinct, key = np.unique(key, return_inverse=True)
            n_keys = len(distinct)
        key *= radix
        key += column
        n_keys *= radix

    _, first, inverse, counts = np.unique(
        key, return_index=True, return_inverse=True, return_counts=True
    )
    order = np.argsort(first)
    number = np.empty(len(order), np.int32)
    number[order] = np.arange(len(order))
    first = first[order]
    merged = np.empty((len(levels), len(first)), np.int32)
    for target, column in zip(merged, levels, strict=True):
        np.take(column, first, out=target)
    return Observations(merged, labels[first], counts[order], number[inverse])
