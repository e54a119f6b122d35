"""The rows that do not belong to a single observation."""

from collections.abc import Iterator

import numpy as np

from paritree.solvers.milp.formulation import Formulation
from paritree.solvers.milp.rows import ExactInequality, Rows, uniform_rows


def node_rows(formulation: Formulation) -> Iterator[Rows]:
    """Equations (3) and (9), and the rows that tie `split` and `uses` to them."""
    blocks = formulation.blocks
    feature = blocks["feature"].columns
    threshold = blocks["threshold"].columns[:, None]
    split = blocks["split"].columns[:, None]
    lowest, highest = formulation.attribute_ranges

    if formulation.printed:
        yield uniform_rows((feature, 1), lower=1, upper=1)  # (3)
    else:  # a node that does not split has no feature, and so v = c = 0 sends everything left
        yield uniform_rows((feature, 1), (split, -1), lower=0, upper=0)
    yield uniform_rows((threshold, 1), (feature, -lowest), lower=0)  # (9)
    yield uniform_rows((threshold, 1), (feature, -highest), upper=0)
    if formulation.printed:  # a node that does not split has c = UF
        yield uniform_rows((threshold, 1), (split, highest[0] - lowest[0]), lower=highest[0])

    children = np.arange(1, formulation.n_nodes)
    yield uniform_rows((split[children], 1), (split[(children - 1) // 2], -1), upper=0)

    first = formulation.attributes.first
    relief = int(formulation.printed)  # there, a node that does not split still has a feature
    for column, uses in enumerate(blocks["uses"].columns):
        own = feature[:, first[column] : first[column + 1]]
        yield uniform_rows((own, 1), (split, relief), (np.full_like(split, uses), -1), upper=relief)
        yield uniform_rows((own.reshape(1, -1), 1), ([[uses]], -1), lower=0)


def leaf_rows(formulation: Formulation) -> Iterator[Rows]:
    """Equations (6) and (7), and `min_samples_leaf`."""
    blocks = formulation.blocks
    prediction = blocks["prediction"].columns
    yield uniform_rows((prediction, 1), lower=1, upper=1)  # (6)
    if formulation.depth:
        left, right = prediction[0::2].reshape(-1, 1), prediction[1::2].reshape(-1, 1)
        yield uniform_rows((left, 1), (right, 1), upper=1)  # (7)

    if "member" in blocks:
        # Rows pass to the left through nodes that do not split, so a leaf is part of the tree
        # exactly when the node of its last right turn splits. The leftmost goes by the root.
        heap_number = np.arange(formulation.n_leaves) + formulation.n_leaves
        last_right_turn = np.maximum(heap_number // (heap_number & -heap_number) // 2 - 1, 0)
        least = formulation.min_samples_leaf
        yield uniform_rows(
            (blocks["member"].columns.T, np.minimum(formulation.observations.counts, least)),
            (blocks["split"].columns[last_right_turn, None], -least),
            lower=0,
        )


def fairness_inequalities(formulation: Formulation) -> list[ExactInequality]:
    """Equation (12) and every other constraint of the problem, on z in whole numbers."""
    if not formulation.limits:
        return []
    by_cell = np.argsort(formulation.row_cells, kind="stable")
    sorted_cells = formulation.row_cells[by_cell]
    total_weight = int(formulation.row_weights.sum())
    next_carry = formulation.n_columns
    inequalities = []
    for limit in formulation.limits:
        fits = total_weight * max(map(abs, limit.coefficients), default=0) < 2**63
        sums = np.zeros(len(formulation.observations), np.int64 if fits else object)
        for cell, coefficient in zip(limit.cells, limit.coefficients, strict=True):
            rows = by_cell[slice(*np.searchsorted(sorted_cells, [cell, cell + 1]))]
            terms = formulation.row_weights[rows].astype(sums.dtype) * coefficient
            np.add.at(sums, formulation.observations.of_row[rows], terms)
        involved = np.flatnonzero(sums)
        columns = formulation.blocks["selected"].first + involved
        inequalities.append(ExactInequality(columns, sums[involved], limit.upper, next_carry))
        next_carry += len(inequalities[-1].carries)
    return inequalities
