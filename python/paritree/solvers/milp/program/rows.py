"""Sparse rows, and whole-number inequalities of any size written with small coefficients."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

# HiGHS works to tolerances near 1e-6, so it can tell a difference of 1 beside a coefficient of
# 1e5, but not beside one of 1e6.
SAFE_COEFFICIENT = 100_000
# It drops a coefficient below the first, and refuses one above the second.
SMALLEST_COEFFICIENT = 1e-9
LARGEST_COEFFICIENT = 1e15
DIGIT_BASE = 4096
ROUNDING = 1e-13


@dataclass(frozen=True, eq=False)
class Rows:
    """`lower <= A x <= upper`, with A in compressed rows of the types that HiGHS takes."""

    start: NDArray[np.int32]
    index: NDArray[np.int32]
    value: NDArray[np.float64]
    lower: NDArray[np.float64]
    upper: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.lower)

    @property
    def row_of_entry(self) -> NDArray[np.intp]:
        return np.repeat(np.arange(len(self)), np.diff(self.start))

    @property
    def largest(self) -> NDArray[np.float64]:
        """The size of each row's largest coefficient."""
        largest = np.zeros(len(self))
        np.maximum.at(largest, self.row_of_entry, np.abs(self.value))
        return largest

    def activity(self, solution: NDArray[np.float64]) -> NDArray[Any]:
        return np.bincount(self.row_of_entry, self.value * solution[self.index], len(self))

    def excess(self, solution: NDArray[np.float64]) -> NDArray[np.float64]:
        """By how much each row is missed, beyond the rounding of a sum such as 0.1 + 0.2."""
        activity = self.activity(solution)
        size = np.bincount(self.row_of_entry, np.abs(self.value * solution[self.index]), len(self))
        missed = np.maximum(self.lower - activity, activity - self.upper)
        return np.where(missed > ROUNDING * size, missed, 0.0)

    def hold(self, solution: NDArray[np.float64]) -> bool:
        return not self.excess(solution).any()

    def any_entry(self, flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """For each row, whether one of its entries is flagged."""
        return np.bincount(self.row_of_entry[flags], minlength=len(self)) > 0

    def where(self, kept: NDArray[np.bool_]) -> "Rows":
        entries = kept[self.row_of_entry]
        start = np.append(0, np.cumsum(np.diff(self.start)[kept])).astype(np.int32)
        return Rows(
            start, self.index[entries], self.value[entries], self.lower[kept], self.upper[kept]
        )

    def conditioned(self, reach: NDArray[np.float64]) -> "Rows":
        """Rows for HiGHS that admit all that these do, if no entry's column passes its `reach`.

        A row of small or huge coefficients is scaled, so that tolerances do not swallow it. Any
        that HiGHS would still drop widens the bounds instead.
        """
        row, largest = self.row_of_entry, self.largest
        is_usual = (largest > 1 / DIGIT_BASE) & (largest < LARGEST_COEFFICIENT)
        shift = np.where(is_usual, 0, -np.frexp(largest)[1])
        value = np.ldexp(self.value, shift[row])
        tiny = np.abs(value) <= SMALLEST_COEFFICIENT
        slack = np.bincount(row, np.abs(value) * reach * tiny, len(self))
        with np.errstate(over="ignore"):
            lower = np.minimum(np.ldexp(self.lower, shift) - slack, LARGEST_COEFFICIENT)
            upper = np.maximum(np.ldexp(self.upper, shift) + slack, -LARGEST_COEFFICIENT)
        return Rows(self.start, self.index, np.where(tiny, 0, value), lower, upper)

    def in_whole_numbers(self, reach: float) -> "Rows":
        """Rows that admit every 0/1 solution of these, with whole coefficients of about `reach` in
        all at most. They admit no others where the coefficients are short decimals."""
        row = self.row_of_entry
        size = np.bincount(row, np.abs(self.value), len(self))
        scale = reach / np.where(size > 0, size, reach)
        for power in 10.0 ** np.arange(6, -1, -1):
            scaled = self.value * power
            broken = self.any_entry(np.abs(scaled - np.rint(scaled)) > ROUNDING * np.abs(scaled))
            scale = np.where(broken | (size * power > reach), scale, power)
        scaled = self.value * scale[row]
        whole = np.rint(scaled)
        slack = 10 * ROUNDING * size * scale
        gained = np.bincount(row, np.maximum(whole - scaled, 0), len(self)) + slack
        lost = np.bincount(row, np.maximum(scaled - whole, 0), len(self)) + slack
        lower, upper = np.ceil(self.lower * scale - lost), np.floor(self.upper * scale + gained)
        return Rows(self.start, self.index, whole, lower, upper)


def stack(parts: Iterable[Rows]) -> Rows:
    parts = list(parts)

    def joined(arrays: Iterable[NDArray[Any]], dtype: type) -> NDArray[Any]:
        return np.concatenate([np.empty(0, dtype), *arrays], dtype=dtype)

    lengths = joined((np.diff(part.start) for part in parts), np.int32)
    return Rows(
        np.append(0, np.cumsum(lengths)).astype(np.int32),
        joined((part.index for part in parts), np.int32),
        joined((part.value for part in parts), np.float64),
        joined((part.lower for part in parts), np.float64),
        joined((part.upper for part in parts), np.float64),
    )


NO_ROWS = stack([])


def uniform_rows(
    *terms: tuple[ArrayLike, ArrayLike], lower: ArrayLike = -np.inf, upper: ArrayLike = np.inf
) -> Rows:
    """Rows of one pattern. A term is (columns, coefficients), with one line of columns per row."""
    index = np.hstack([np.asarray(columns, np.int32) for columns, _ in terms])
    value = np.hstack(
        [np.broadcast_to(np.asarray(values, float), np.shape(at)) for at, values in terms]
    )
    nonzero = value != 0
    return Rows(
        np.append(0, np.cumsum(nonzero.sum(axis=1))).astype(np.int32),
        index[nonzero],
        value[nonzero],
        np.full(len(index), lower, float),
        np.full(len(index), upper, float),
    )


def scattered_rows(
    count: int,
    *terms: tuple[ArrayLike, ArrayLike, float],
    lower: float = -np.inf,
    upper: float = np.inf,
) -> Rows:
    """Rows of any lengths. A term is (rows, columns, coefficient), broadcast together."""
    parts = [np.broadcast_arrays(*term) for term in terms if term[2]]
    row, index, value = (
        np.concatenate([part[field].ravel() for part in parts]) for field in range(3)
    )
    order = np.argsort(row, kind="stable")
    return Rows(
        np.searchsorted(row[order], np.arange(count + 1)).astype(np.int32),
        index[order].astype(np.int32),
        value[order].astype(np.float64),
        np.full(count, lower, float),
        np.full(count, upper, float),
    )


def n_digits(largest: int) -> int:
    """How many rows an inequality takes, given its largest coefficient."""
    if largest <= SAFE_COEFFICIENT:
        return 1
    return -(-largest.bit_length() // (DIGIT_BASE.bit_length() - 1))


class ExactInequality:
    """`sum(coefficients * binary columns) <= upper` in whole numbers of any size.

    Large coefficients are written as in long addition: one row per digit, each passing a
    whole-number carry to the next. With t[d] the sum of digit d less that digit of `upper`,

        t[0] <= base * carry[0],  t[1] + carry[0] <= base * carry[1],  ...,  t[-1] + carry[-1] <= 0

    can be met exactly when the inequality holds, and no tolerance can blur it.
    """

    def __init__(
        self, columns: NDArray[Any], coefficients: NDArray[Any], upper: int, first_carry: int
    ) -> None:
        magnitudes = np.abs(coefficients)
        divisor = int(np.gcd.reduce(magnitudes, initial=0)) or 1
        magnitudes = magnitudes // divisor
        largest = int(magnitudes.max(initial=0))
        reach = largest * len(columns) + 1
        upper = max(-reach, min(reach, upper // divisor))

        count = n_digits(largest)
        self.carries = np.arange(first_carry, first_carry + count - 1)
        self.carry_limit = len(columns) + 2
        self.rows: list[Rows] = []
        signs = np.where(coefficients < 0, -1.0, 1.0)
        for place in range(count):
            digits, limit = magnitudes, upper
            if place < count - 1:
                magnitudes, digits = magnitudes // DIGIT_BASE, magnitudes % DIGIT_BASE
                upper, limit = divmod(upper, DIGIT_BASE)
            self.rows.append(
                uniform_rows(
                    (columns[None], signs * digits.astype(float)),
                    (self.carries[None, max(place - 1, 0) : place], 1),
                    (self.carries[None, place : place + 1], -DIGIT_BASE),
                    upper=limit,
                )
            )

    def fill_carries(self, solution: NDArray[np.float64]) -> None:
        """Set the carries to the least values that the other columns allow."""
        solution[self.carries] = 0
        for carry, row in zip(self.carries, self.rows, strict=False):
            solution[carry] = np.ceil((row.value @ solution[row.index] - row.upper[0]) / DIGIT_BASE)


@dataclass(frozen=True, eq=False)
class Matrix:
    """A program's rows and its columns' domains."""

    rows: Rows
    lower: NDArray[np.float64]
    upper: NDArray[np.float64]
    integrality: NDArray[np.int32]
    inequalities: Sequence[ExactInequality] = ()

    @property
    def nbytes(self) -> int:
        arrays = (*vars(self.rows).values(), self.lower, self.upper, self.integrality)
        return sum(array.nbytes for array in arrays)
