"""Promising cuts for one node, from its observations' histograms."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paritree.solvers.milp.program.formulation import Formulation


class Stumps(NamedTuple):
    """For each attribute, its best cut at a node and the thresholds that leave both sides rows."""

    gain: NDArray[np.float64]  # in Gini's impurity, from 0 to 1 for the best; -1 if there is no cut
    threshold: NDArray[np.int64]
    lowest: NDArray[np.int64]
    highest: NDArray[np.int64]


def stumps(formulation: Formulation, here: NDArray[np.intp], random: np.random.Generator) -> Stumps:
    """The classes are weighted at random, so that the thresholds differ from call to call."""
    attributes, observations = formulation.attributes, formulation.observations
    costs = formulation.decision_costs[here]
    savings = (costs.max(axis=1, keepdims=True) - costs) * random.lognormal(0, 1, costs.shape[1])
    weights = [observations.counts[here], *np.ascontiguousarray(savings.T)]
    found = Stumps(np.full(len(attributes), -1.0), *np.zeros((3, len(attributes)), np.int64))
    for column, n_levels in enumerate(np.diff(attributes.offsets)):
        levels = observations.levels[column, here]
        histogram = np.array([np.bincount(levels, each, n_levels) for each in weights], float).T
        for attribute in range(attributes.first[column], attributes.first[column + 1]):
            values = attributes.values(attribute, np.arange(n_levels, dtype=np.int32))
            order = np.argsort(values, kind="stable")
            values, below = values[order], np.cumsum(histogram[order], axis=0)
            above = below[-1] - below
            allowed = np.minimum(below[:, 0], above[:, 0]) >= formulation.min_samples_leaf
            allowed[:-1] &= values[:-1] < values[1:]
            if allowed.any():
                gains = _purity(below[allowed]) + _purity(above[allowed]) - _purity(below[-1:])
                values = values[allowed]
                found.gain[attribute] = max(gains.max(), 0)
                found.threshold[attribute] = values[gains.argmax()]
                found.lowest[attribute], found.highest[attribute] = values[0], values[-1]
    if (most := found.gain.max()) > 0:
        found.gain[found.gain > 0] /= most
    return found


def _purity(sums: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray((sums[:, 1:] ** 2).sum(axis=1) / sums[:, 1:].sum(axis=1).clip(1e-9))


def shifted(
    formulation: Formulation,
    cut: tuple[int, int],
    here: NDArray[np.intp],
    random: np.random.Generator,
    count: int,
) -> list[tuple[int, int]]:
    """The cut with other thresholds among the node's values, most of them near."""
    attributes, (attribute, threshold) = formulation.attributes, cut
    levels = formulation.observations.levels[attributes.column[attribute], here]
    present = np.flatnonzero(np.bincount(levels)).astype(np.int32)
    values = np.unique(attributes.values(attribute, present))[:-1]
    if not len(values):
        return []
    steps = (len(values) ** random.random(count)).astype(int) * random.choice([-1, 1], count)
    places = np.searchsorted(values, threshold, side="right") - 1 + steps
    return [(attribute, int(value)) for value in values[places.clip(0, len(values) - 1)]]
