"""The splits that scores may use, on columns cut into a few hundred bins."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.data import Column, Encoded
from paritree.problem.sets import ABSENT, CategorySets
from paritree.tree import Node

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]

Thresholds = Callable[[int, list[Any]], list[Any]]
"""Takes a column's position and some ascending thresholds, and gives the allowed ones near them."""

Sets = Mapping[int, CategorySets]
_Binning = tuple[NDArray[np.uint8], int, list[tuple[Node, int, int]]]

_MOST_CUTS = 254  # with the last bin and that of the gaps, a byte holds a row's bin
_SAMPLE_ROWS = 2**16  # for the quantiles


class Candidates:
    """Every split as a run of bins of its column, to which the bin of the gaps may be added."""

    def __init__(
        self, encoded: Encoded, columns: Iterable[int], allowed: Thresholds, sets: Sets
    ) -> None:
        self.splits: list[Node] = []
        self._bins: list[NDArray[np.uint8]] = []
        self._spans: list[range] = []  # of each binning, among the bins of all
        self._binning: list[int] = []  # of each split
        runs: list[tuple[int, int]] = []
        for index in columns:
            for bins, width, splits in _binnings(encoded, index, allowed, sets):
                first = self._spans[-1].stop if self._spans else 0
                self._binning += [len(self._bins)] * len(splits)
                self._bins.append(bins)
                self._spans.append(range(first, first + width))
                self.splits += [split for split, _, _ in splits]
                runs += [(first + start, first + stop) for _, start, stop in splits]
        self._starts, self._stops = np.array(runs, dtype=np.intp).reshape(-1, 2).T
        self._gaps = np.array([self._spans[at][-1] for at in self._binning], dtype=np.intp)
        self._with_gaps = np.flatnonzero([split.missing_left for split in self.splits])

    def sent_left(
        self, rows: Rows, labels: NDArray[Any], n_classes: int, weights: Floats | None
    ) -> tuple[Floats, Floats]:
        """The weight of each class, and the number of rows, that each split sends left.

        `labels` and `weights` are those of `rows`.
        """
        counts, weighed = [], []
        for bins, span in zip(self._bins, self._spans, strict=True):
            cells = bins.take(rows).astype(np.intp) * n_classes + labels
            size = len(span) * n_classes
            counts.append(np.bincount(cells, minlength=size))
            weighed.append(counts[-1] if weights is None else np.bincount(cells, weights, size))
        by_class = np.concatenate(weighed).reshape(-1, n_classes)
        by_bin = np.column_stack([by_class, np.concatenate(counts).reshape(-1, n_classes).sum(1)])
        running = np.zeros((len(by_bin) + 1, n_classes + 1))
        np.cumsum(by_bin, axis=0, out=running[1:])
        left = running[self._stops] - running[self._starts]
        left[self._with_gaps] += by_bin[self._gaps[self._with_gaps]]
        return left[:, :-1], left[:, -1]

    def part(self, chosen: int, rows: Rows) -> tuple[Node, Rows, Rows]:
        """A split, and the rows that it sends left and right."""
        split = self.splits[chosen]
        span = self._spans[at := self._binning[chosen]]
        bins = self._bins[at].take(rows).astype(np.intp) + span.start
        left = (bins >= self._starts[chosen]) & (bins < self._stops[chosen])
        if split.threshold is not None:
            gaps = bins == span[-1]
            if split.missing_left:
                left |= gaps
            if not gaps.any():  # as in the decision tree, a later gap goes with the most rows
                split = replace(split, missing_left=bool(2 * left.sum() >= len(rows)))
        return split, rows[left], rows[~left]


def _binnings(encoded: Encoded, index: int, allowed: Thresholds, sets: Sets) -> Iterator[_Binning]:
    """Each row's bin, the number of bins, and each split with its run."""
    column, values = encoded.schema.columns[index], encoded.columns[index]
    if index in sets:
        yield from _bin_sets(index, column, values, sets[index])
        if sets[index].listed:
            return
    if column.kind == "category":
        bins, codes = _bin_categories(values)
        splits = [Node(index, category=column.categories[code]) for code in codes]
        yield bins, len(codes) + 1, [(split, at, at + 1) for at, split in enumerate(splits)]
    else:
        levels = encoded.levels.get(index)
        cuts = _thinned(allowed(index, _cuts(values, levels)))
        ends = {False: [*cuts, math.inf], True: cuts} if column.has_missing else {False: cuts}
        runs = [
            (Node(index, end, missing_left=missing_left), 0, at + 1)
            for missing_left in ends
            for at, end in enumerate(ends[missing_left])
        ]
        yield _bin_numbers(values, levels, cuts), len(cuts) + 2, runs


def _bin_sets(index: int, column: Column, codes: Rows, sets: CategorySets) -> Iterator[_Binning]:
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
        yield np.searchsorted(ends, levels).astype(np.uint8)[codes], len(ends) + 1, splits


def _bin_categories(codes: NDArray[Any]) -> tuple[NDArray[np.uint8], list[int]]:
    """A bin for each of the commonest categories, and a last one for all the others."""
    counts = np.bincount(codes)
    common = np.sort(np.argsort(-counts, kind="stable")[:_MOST_CUTS])
    bin_of = np.full(len(counts), len(common), dtype=np.uint8)
    bin_of[common] = np.arange(len(common))
    return bin_of[codes], common.tolist()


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


def _bin_numbers(values: Floats, levels: list[Any] | None, cuts: list[Any]) -> NDArray[np.uint8]:
    if levels is not None:
        cuts = [bisect_right(levels, cut) - 0.5 for cut in cuts]
    # NaN sorts last, so it lands past the infinity that closes the last bin.
    return np.searchsorted(np.array([*cuts, math.inf]), values).astype(np.uint8)
