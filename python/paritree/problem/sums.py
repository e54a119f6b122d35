"""Sums of a user's numbers: exact for whole numbers and short decimals, else to 15 digits."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.data.encoding import FLOAT_EXACT

_SCALES = 10 ** np.arange(10)  # up to nine decimals
_FEW_CODES = 8  # for which a pass each is quicker than a sort
_PROBE = 64  # values, which nearly always show that a number of decimals is too few


@dataclass(frozen=True, eq=False)
class Amounts:
    """One number for each row, in multiples of `unit`. If `exact`, so is any sum of them."""

    values: NDArray[np.float64]
    unit: Fraction = Fraction(1)
    exact: bool = True

    @classmethod
    def of(cls, values: NDArray[np.float64]) -> "Amounts":
        for scale in _SCALES[_is_whole(values[:_PROBE, None], _SCALES).all(axis=0)].tolist():
            if _is_whole(values, scale).all():
                whole = np.rint(values * scale)
                if np.abs(whole).sum() < FLOAT_EXACT:
                    return cls(whole, Fraction(1, scale))
                break
        return cls(values, exact=False)

    def times(self, other: "Amounts | None") -> "Amounts":
        if other is None:
            return self
        values = self.values * other.values
        exact = self.exact and other.exact and np.abs(values).sum() < FLOAT_EXACT
        return Amounts(values, self.unit * other.unit, bool(exact))

    def total(self, rows: Any = slice(None)) -> Fraction:
        return Fraction(self.values[rows].sum().item()) * self.unit

    def magnitude(self, rows: Any = slice(None)) -> Fraction:
        return Fraction(np.abs(self.values[rows]).sum().item()) * self.unit


def sum_by(
    codes: NDArray[Any], n_codes: int, amounts: Amounts | None, rows: Any = slice(None)
) -> NDArray[Any]:
    """The total of each code over some rows, in the amounts' units. Without them, the rows."""
    codes = codes[rows]
    if amounts is None or amounts.exact:
        weights = None if amounts is None else amounts.values[rows]
        return np.bincount(codes, weights, n_codes).astype(np.int64)
    if n_codes <= _FEW_CODES:
        values = amounts.values[rows]
        return np.array([values.compress(codes == code).sum() for code in range(n_codes)])
    # bincount adds in turn, which over many rows loses digits. reduceat adds in pairs.
    sums, order = np.zeros(n_codes), np.argsort(codes, kind="stable")
    present, starts = np.unique(codes[order], return_index=True)
    sums[present] = np.add.reduceat(amounts.values[rows][order], starts)
    return sums


def _is_whole(values: NDArray[np.float64], scale: Any) -> Any:
    with np.errstate(over="ignore"):
        return np.rint(values * scale) / scale == values
