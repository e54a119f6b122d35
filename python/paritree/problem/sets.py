"""The sets of categories that a split may test."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.checks import about
from paritree.data import Column
from paritree.data.coded import is_missing, to_category
from paritree.errors import suggest
from paritree.limits import MAX_MONOTONE_CATEGORIES, check_limit

EVERY_SET = 6  # categories, up to which each set is tried
ABSENT = -1  # the level of a category without weight

_SMOOTHING = 20  # rows of the mean gain, which keep a rare category from the ends of an order

Chain = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class CategorySets:
    """Chains of nested sets, each as a level for every category. Those up to a level are a set.

    Unless they are `listed`, each category may also be tested alone, and a set may be written as
    the other categories.
    """

    chains: list[Chain]
    listed: bool

    def members(self, chain: int, level: float) -> list[int]:
        levels = self.chains[chain]
        return list(np.flatnonzero((levels != ABSENT) & (levels <= level)).tolist())

    def find(self, codes: Sequence[int]) -> tuple[int, int, bool] | None:
        """A set's chain and level, and whether it holds the categories above that level instead."""
        for index, levels in enumerate(self.chains):
            own = levels[list(codes)]
            if own.min() == ABSENT:
                break
            if len(self.members(index, own.max())) == len(own):
                return index, int(own.max()), False
            if not self.listed and np.count_nonzero(levels >= own.min()) == len(own):
                return index, int(own.min()) - 1, True
        return None


def listed_sets(column: Column, given: Iterable[Iterable[Any]]) -> CategorySets:
    def code_of(value: Any) -> int:
        category: Any = None if is_missing(value) else to_category(value)
        category = dict(column.spellings).get(category, category)
        if category not in column.code_of:
            words = f"lists {value!r} for {column.name!r}, which has no such category."
            raise ValueError(about("thresholds", f"{words} {suggest(value, column.categories)}"))
        return column.code_of[category]

    sets = dict.fromkeys(tuple(sorted(set(map(code_of, each)))) for each in given)
    codes = np.arange(len(column.categories))
    return CategorySets([np.isin(codes, each, invert=True).astype(np.int32) for each in sets], True)


def chosen_sets(
    column: Column,
    codes: NDArray[np.int32],
    weights: NDArray[np.float64] | None,
    gains: NDArray[np.float64],
    monotone: bool,
) -> CategorySets:
    """Every set of a few categories, or else the cuts of one order for each line of `gains`.

    A monotone tree can depend on where a split sends the categories that its own rows lack. The
    search tells such splits apart only if each set is a chain of its own.
    """
    sizes = np.bincount(codes, weights, len(column.categories))
    present = np.flatnonzero(sizes)
    if len(present) <= EVERY_SET:
        chains = list(_every_set(len(present), monotone))
    else:
        n_rows = len(codes) if weights is None else np.count_nonzero(weights)
        prior, chains = _SMOOTHING * sizes.sum() / n_rows, []
        for gain in gains if weights is None else gains * weights:
            sums = np.bincount(codes, gain, len(sizes))[present]
            means = (sums + prior * sums.sum() / sizes.sum()) / (sizes[present] + prior)
            chains.append(means.argsort(kind="stable").argsort())
        if monotone:
            what = f"categories to be put in sets in {column.name!r}, beside a monotone column"
            remedy = "Merge the rare ones, or list the sets."
            check_limit(len(present), MAX_MONOTONE_CATEGORIES, what, remedy)
            chains = [order > cut for order in chains for cut in range(1, len(present) - 1)]
    levels = np.full((len(chains), len(sizes)), ABSENT, np.int32)
    levels[:, present] = np.reshape(chains, (len(chains), len(present)))
    return CategorySets(list(levels), False)


def _every_set(count: int, monotone: bool) -> Iterator[NDArray[Any]]:
    """Each set that lacks the last category, which an unseen one can then follow at no loss."""
    chains: list[list[set[int]]] = []
    for size in range(2, count if monotone else count - 1):
        for members in map(set, combinations(range(count - 1), size)):
            longer = next((chain for chain in chains if chain[-1] < members), None)
            if longer is None or monotone:
                chains.append([members])
            else:
                longer.append(members)
    for chain in chains:
        yield np.array([sum(code not in members for members in chain) for code in range(count)])
