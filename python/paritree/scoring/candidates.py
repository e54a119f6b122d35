"""The splits that scores may use, on columns cut into a few hundred bins."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.data import Column, Encoded
from paritree.problem.sets import ABSENT, CategorySets
from paritree.tree import Node
from paritree.tree.nodes import coded_threshold

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]

Thresholds = Callable[[int, list[Any]], list[Any]]
"""Takes a column's position and some ascending thresholds, and gives the allowed ones near them."""

_MOST_CUTS = 254  # with the last bin and that of the gaps, a byte holds a row's bin
_SAMPLE_ROWS = 2**16  # for the quantiles


class Binning:
    """Each row's bin in one column, and some splits.

    Each split sends a run of bins left, and with `missing_left` the last bin too, that of the gaps.
    """

    def __init__(self, bins: NDArray[Any], width: int, runs: list[tuple[Node, int, int]]) -> None:
        self.splits = [split for split, _, _ in runs]
        self._bins, self._width = bins.astype(np.uint8, copy=False), width
        ends = [(start, stop, split.missing_left) for split, start, stop in runs]
        self._starts, self._stops, self._with_gaps = np.array(ends, np.intp).reshape(-1, 3).T

    def sent_left(
        self, rows: Rows, labels: NDArray[Any], n_classes: int, weights: Floats | None
    ) -> Floats:
        """For each split, the weight of each class that goes left, and then the number of rows.

        `labels` and `weights` are those of `rows`.
        """
        cells = self._bins.take(rows).astype(np.intp) * n_classes + labels
        counts = np.bincount(cells, minlength=self._width * n_classes)
        weighed = counts if weights is None else np.bincount(cells, weights, len(counts))
        by_bin = np.column_stack(
            [weighed.reshape(-1, n_classes), counts.reshape(-1, n_classes).sum(axis=1)]
        )
        below = by_bin.cumsum(axis=0, dtype=np.float64) - by_bin
        gaps = np.outer(self._with_gaps, by_bin[-1])
        return np.asarray(below[self._stops] - below[self._starts] + gaps)

    def part(self, at: int, rows: Rows) -> tuple[Node, NDArray[np.bool_]]:
        """A split, and which of the rows it sends left."""
        split, bins = self.splits[at], self._bins.take(rows)
        gaps = bins == self._width - 1
        left = ((bins >= self._starts[at]) & (bins < self._stops[at])) | (gaps & split.missing_left)
        # As in the decision tree, a later gap goes with the most rows.
        if split.threshold is not None and not gaps.any():
            split = replace(split, missing_left=bool(2 * left.sum() >= len(rows)))
        return split, left


def binnings(
    encoded: Encoded, index: int, allowed: Thresholds, sets: CategorySets | None
) -> Iterator[Binning]:
    column, values = encoded.schema.columns[index], encoded.columns[index]
    if sets:
        yield from _bin_sets(index, column, values, sets)
    if column.kind != "category":
        levels = encoded.levels.get(index)
        cuts = _thinned(allowed(index, _cuts(values, levels)))
        ends = {False: [*cuts, math.inf], True: cuts} if column.has_missing else {False: cuts}
        runs = [
            (Node(index, end, missing_left=missing_left), 0, at + 1)
            for missing_left in ends
            for at, end in enumerate(ends[missing_left])
        ]
        cuts = [coded_threshold(cut, levels) for cut in cuts]
        # NaN sorts last, so it lands past the infinity that closes the last bin.
        yield Binning(np.searchsorted([*cuts, math.inf], values), len(cuts) + 2, runs)
    elif not (sets and sets.listed):
        yield _bin_categories(index, column, values)


def _bin_sets(index: int, column: Column, codes: Rows, sets: CategorySets) -> Iterator[Binning]:
    """A binning for each chain. A rare category is in no set but a listed one, for privacy."""
    common = set(column.categories if sets.listed else column.common)
    usable = np.array([category in common for category in column.categories])
    for chain in _thinned(sets.chains):
        levels = np.where(usable & (chain != ABSENT), chain, len(chain))
        ends = _thinned(np.unique(levels)[:-1].tolist())
        splits = []
        for at, end in enumerate(ends):
            first, *others = members = tuple(compress(column.categories, levels <= end))
            split = Node(index, categories=members) if others else Node(index, category=first)
            splits.append((split, 0, at + 1))
        yield Binning(np.searchsorted(ends, levels)[codes], len(ends) + 1, splits)


def _bin_categories(index: int, column: Column, codes: Rows) -> Binning:
    """A bin for each of the commonest categories, and a last one for all the others."""
    counts = np.bincount(codes)
    common = np.sort(np.argsort(-counts, kind="stable")[:_MOST_CUTS])
    bin_of = np.full(len(counts), len(common), dtype=np.uint8)
    bin_of[common] = np.arange(len(common))
    runs = [(Node(index, category=column.categories[c]), at, at + 1) for at, c in enumerate(common)]
    return Binning(bin_of[codes], len(common) + 1, runs)


def _cuts(values: Floats, levels: list[Any] | None) -> list[Any]:
    """Thresholds between neighbouring values, spread over both the rows and the values."""
    sample = values[:: 1 + len(values) // _SAMPLE_ROWS]
    distinct, counts = np.unique(sample[~np.isnan(sample)], return_counts=True)
    after = np.arange(len(distinct) - 1)
    if len(after) > _MOST_CUTS:
        shares = np.linspace(0, 1, _MOST_CUTS // 2 + 2)[1:-1]
        by_rows = np.searchsorted(counts.cumsum(), shares * counts.sum())
        after = np.union1d(np.minimum(by_rows, after[-1]), (shares * len(after)).astype(np.intp))
    if levels is not None:
        return [levels[int(rank)] for rank in distinct[after]]
    middles = distinct[after] / 2 + distinct[after + 1] / 2
    return list(np.where(middles < distinct[after + 1], middles, distinct[after]).tolist())


def _thinned(cuts: list[Any]) -> list[Any]:
    return cuts[:: 1 + max(0, len(cuts) - 1) // _MOST_CUTS]
