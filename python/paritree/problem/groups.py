"""The groups that the sensitive columns define."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.data import Coded, Frame, describe_value, factorize
from paritree.data.coded import RawColumn, is_number
from paritree.data.numerals import bin_bands
from paritree.data.single import as_written
from paritree.limits import MAX_GROUPS, check_limit
from paritree.problem.columns import read_columns
from paritree.problem.estimated import read_probabilities

NO_GROUP = "(no value)"


@dataclass(frozen=True, eq=False)
class Groups:
    """Row `i` is in the group `names[codes[i]]`, or in none where its code is -1.

    An intersection is named like "Female & Black".
    """

    codes: NDArray[np.int32]
    names: tuple[str, ...]
    columns: tuple[str, ...] = ()  # the sensitive columns' names, where they have any
    probabilities: NDArray[np.float64] | None = None  # by row and group, if they are estimated

    @cached_property
    def uncertain(self) -> NDArray[np.float64] | None:
        """The probabilities, unless each is 0 or 1, and so the codes say as much."""
        given = self.probabilities
        return None if given is None or not (given % 1).any() else given

    @property
    def source(self) -> str:
        """How a message refers to the sensitive columns."""
        if not self.columns:
            return "sensitive_features"
        if self.probabilities is not None:
            return f"The table of the probabilities {' and '.join(map(repr, self.columns))}"
        if len(self.columns) == 1:
            return f"Column {self.columns[0]!r}"
        return f"The intersection of {' and '.join(map(repr, self.columns))}"


@dataclass(frozen=True, eq=False)
class Sensitive:
    """The sensitive columns, from which any grouping is made."""

    frame: Frame
    kept: NDArray[np.bool_] | None  # among the caller's rows
    _made: dict[Any, Groups] = field(default_factory=dict, repr=False)

    @property
    def names(self) -> tuple[str, ...]:
        return self.frame.names

    def groups(
        self, positions: Sequence[int] = (), bins: Sequence[float] = (), estimated: bool = False
    ) -> Groups:
        """The values of one column or the intersections of several, by default all.

        If `estimated`, each column is a group, and holds its probabilities.
        """
        positions = tuple(positions or range(len(self.names)))
        if (key := (positions, tuple(bins), estimated)) not in self._made:
            made = self._estimate(positions) if estimated else self._intersect(positions, bins)
            self._made[key] = made
        return self._made[key]

    def refuse_gaps(self, positions: Iterable[int]) -> None:
        for name, column in ((self.names[at], self._coded(at)) for at in positions):
            if column.codes.min(initial=0) < 0:
                at, named = column.first_row(-1), self.frame.named
                raise ValueError(
                    f"{f'The sensitive column {name!r}' if named else 'sensitive_features'} "
                    f"has a missing value (None or NaN) in {np.count_nonzero(column.codes < 0):,} "
                    "of its rows, the first being row "
                    f"{at if self.kept is None else np.flatnonzero(self.kept)[at]}. Drop those "
                    "rows, or give them a group of their own, such as 'unknown'."
                )

    def _coded(self, position: int) -> Coded:
        column = self.frame.sources[position]
        return column if isinstance(column, Coded) else factorize(column)

    def _estimate(self, positions: Sequence[int]) -> Groups:
        names = tuple(self.names[at] for at in positions)
        found = read_probabilities([self.frame.sources[at] for at in positions], names, self.kept)
        codes = np.where(found.max(axis=1) == 1, found.argmax(axis=1), -1).astype(np.int32)
        return Groups(codes, names, names if self.frame.named else (), found)

    def _intersect(self, positions: Sequence[int], bins: Sequence[float]) -> Groups:
        columns = list(map(self._coded, positions))
        names = tuple(self.names[position] for position in positions) if self.frame.named else ()
        if bins:
            for at, position in enumerate(positions):
                if (values := bin_bands(columns[at], bins, self.names[position])) is not None:
                    columns[at] = factorize(values)
            numeric = [at for at, c in enumerate(columns) if all(map(is_number, c.categories))]
            if len(numeric) != 1:
                raise ValueError(
                    f"bins cut one column of numbers, but {len(numeric)} of these hold numbers. "
                    "Check the columns, or cut them into bands beforehand."
                )
            columns[numeric[0]] = _bands(columns[numeric[0]], bins)
        groups = None
        for column in columns:
            _check_count(column, names)
            column = Coded(column.codes, _distinct_names(column))
            groups = column if groups is None else _intersect(groups, column)
            _check_count(groups, names)
        assert groups is not None
        return Groups(groups.codes.astype(np.int32, copy=False), tuple(groups.categories), names)


def read_sensitive(
    sensitive: Any, n_rows: int | None = None, rows: NDArray[np.bool_] | None = None
) -> Sensitive:
    """`rows` marks the rows to keep."""
    frame = read_columns(sensitive, "sensitive_features", n_rows)
    columns = list(map(_own_copy, frame.columns(rows)))
    return Sensitive(Frame(frame.names, columns, len(columns[0]), frame.named), rows)


def read_groups(sensitive: Any, n_rows: int | None = None) -> Groups:
    """The values of one column, or the intersections of several. Every row must have a group."""
    found = read_sensitive(sensitive, n_rows)
    found.refuse_gaps(range(len(found.names)))
    return found.groups()


def _own_copy(raw: RawColumn) -> RawColumn:
    # Floats are coded only on demand: they may be probabilities, different in nearly every row.
    if isinstance(raw, Coded) or raw.dtype.kind != "f":
        return factorize(raw)
    return as_written(raw) if raw.dtype == np.float32 else raw.copy()


def _bands(column: Coded, bins: Sequence[float]) -> Coded:
    edges = [describe_value(edge) for edge in bins]
    names = [f"< {edges[0]}", *(f"{a} to < {b}" for a, b in pairwise(edges)), f">= {edges[-1]}"]
    bands = [bisect_right(bins, value) for value in column.categories]
    return Coded(column.lookup(bands, -1, np.int32), names)


def _distinct_names(coded: Coded) -> list[str]:
    names = [describe_value(value) for value in coded.categories]
    return names if len(set(names)) == len(names) else [repr(v) for v in coded.categories]


def _intersect(first: Coded, second: Coded) -> Coded:
    width = len(second.categories)
    both = (first.codes >= 0) & (second.codes >= 0)
    pairs = factorize(first.codes[both].astype(np.int64) * width + second.codes[both])
    codes = np.full(len(both), -1, np.int32)
    codes[both] = pairs.codes
    names = [
        f"{first.categories[pair // width]} & {second.categories[pair % width]}"
        for pair in pairs.categories
    ]
    return Coded(codes, names)


def _check_count(groups: Coded, columns: tuple[str, ...]) -> None:
    source = " and ".join(map(repr, columns)) or "sensitive_features"
    remedy = "Cut a numeric column into bands, or merge the rare values."
    check_limit(len(groups.categories), MAX_GROUPS, f"groups in {source}", remedy)
