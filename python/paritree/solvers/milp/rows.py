"""Sparse rows, and whole-number inequalities of any size written with small coefficients."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

# HiGHS works to tolerances near 1e-6, so it can tell a difference of 1 beside a coefficient of
# 1e5, but not beside one of 1e6.
SAFE_COEFFICIENT = 100_000
DIGIT_BASE = 4096
ROUNDING = 1e-13


@dataclass(frozen=True)
class Rows:
    """`lower <= A x <= upper`, with A in compressed rows of the types that HiGHS takes."""

    start: NDArray[np.int32]
    index: NDArray[np.int32]
    value: NDArray[np.float64]
    lower: NDArray[np.float64]
    upper: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.lower)

    def hold(self, solution: NDArray[np.float64]) -> bool:
        """Whether the solution meets every row, up to the rounding of a sum such as 0.1 + 0.2."""
        row = np.repeat(np.arange(len(self)), np.diff(self.start))
        terms = self.value * solution[self.index]
        activity = np.bincount(row, terms, len(self))
        slack = ROUNDING * np.bincount(row, np.abs(terms), len(self))
        return bool(np.all((self.lower - slack <= activity) & (activity <= self.upper + slack)))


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
