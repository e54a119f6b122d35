"""Groups of which only each row's probabilities are known.

A group's rate is its coefficient in the least-squares fit of the decisions on the probabilities.
That is unbiased if they are calibrated, and tell nothing of the decision once the group is known.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from paritree.data.coded import RawColumn
from paritree.problem.columns import numbers_of
from paritree.problem.rates import RATES, Decided, Tally

Matrix = NDArray[np.float64]

_ROUNDING = 0.005  # of each probability, if it was given to two decimals
_MOST_ROUNDING = 0.05  # of their sum
_LEAST_SIGNAL = 0.01  # the share of the differences between groups that they must explain


class EstimatedTally(Tally):
    """A group's share of each row's weight. Its rates are the least-squares ones, not its own."""

    rates: dict[str, float]

    def parts(self, rate: str) -> tuple[float, float]:  # type: ignore[override]
        if rate not in self.rates:
            return 0, 0
        _, total = super().parts(rate)
        return self.rates[rate] * total, total


def read_probabilities(
    columns: Sequence[RawColumn], names: Sequence[str], kept: NDArray[np.bool_] | None
) -> Matrix:
    """By row and group, scaled to sum to 1. A row of nothing but gaps is in no group, and all 0."""

    def row(marked: NDArray[np.bool_]) -> int:
        return int(marked.argmax() if kept is None else np.flatnonzero(kept)[marked.argmax()])

    found = []
    for name, column in zip(names, columns, strict=True):
        if (values := numbers_of(column)) is None:
            raise ValueError(f"Column {name!r} must hold probabilities, as numbers. Convert it.")
        if (outside := (values < 0) | (values > 1 + 1e-9)).any():
            raise ValueError(
                f"Column {name!r} is {values[outside][0]:g} in row {row(outside)}, but a "
                "probability lies between 0 and 1. Divide percentages by 100."
            )
        found.append(values)
    matrix = np.column_stack(found)
    known, sums = ~np.isnan(matrix).all(axis=1), matrix.sum(axis=1)
    if (gaps := known & np.isnan(sums)).any():
        raise ValueError(
            f"Row {row(gaps)} lacks some of its probabilities. Give them all, or none for a row "
            "that is in no group."
        )
    if (wrong := np.abs(sums - 1) > min(_ROUNDING * len(names), _MOST_ROUNDING) + 1e-9).any():
        raise ValueError(
            f"The probabilities of row {row(wrong)} sum to {sums[wrong][0]:g}, but they must sum "
            "to 1. List a column for every group, with one for all the others."
        )
    return np.asarray(np.nan_to_num(matrix / sums[:, None]))


def rate_coefficients(probabilities: Matrix, weights: Matrix) -> Matrix | None:
    """By row and group, what selecting the row adds to the group's rate.

    None if the rows that have weight cannot tell the groups apart.
    """
    weighted = probabilities * weights[:, None]
    present = np.flatnonzero(sizes := weighted.sum(axis=0))
    scale = sizes[present] ** -0.5
    # Its eigenvalues are 1 where the groups are certain, and fall to 0 as the rows become alike.
    overlap = (probabilities.T @ weighted)[np.ix_(present, present)] * np.outer(scale, scale)
    if not len(present) or np.linalg.eigvalsh(overlap)[0] < _LEAST_SIGNAL:
        return None
    coefficients = np.zeros_like(weighted)
    coefficients[:, present] = weighted[:, present] * scale @ np.linalg.inv(overlap) * scale
    return coefficients


def rate_weights(decided: Decided, rate: str) -> Matrix:
    """Each row's weight in a rate, which is 0 where the rate is among another label."""
    weights = np.ones(len(decided.selected)) if decided.weights is None else decided.weights.values
    if rate == "selection_rate":
        return weights
    return np.where(decided.positive == (rate == "true_positive_rate"), weights, 0.0)


def estimated_tallies(probabilities: Matrix, decided: Decided) -> list[Tally]:
    estimates = {}
    for rate in RATES:
        coefficients = rate_coefficients(probabilities, rate_weights(decided, rate))
        if coefficients is not None:
            estimates[rate] = [column.sum().item() for column in coefficients[decided.selected].T]
    labelled = [rate_weights(decided, rate) for rate in RATES[1:]]
    sums = np.array([*labelled, *(each * decided.selected for each in labelled)]) @ probabilities
    tallies = [EstimatedTally(*group) for group in sums.T.tolist()]
    for group, tally in enumerate(tallies):
        tally.rates = {rate: values[group] for rate, values in estimates.items()}
    return list(tallies)
