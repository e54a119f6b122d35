"""The rows that the kernel does not write, and the columns' domains."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from paritree.solvers.milp.program.formulation import Formulation
from paritree.solvers.milp.program.rows import ExactInequality, Rows, scattered_rows, uniform_rows


def node_rows(formulation: Formulation) -> Iterator[Rows]:
    """Equations (3) and (9), and the rows that tie `split` and `uses` to them."""
    blocks = formulation.blocks
    feature = blocks["feature"].columns
    threshold = blocks["threshold"].columns[:, None]
    split = blocks["split"].columns[:, None]
    lowest, highest = formulation.attribute_ranges

    if formulation.always_tests:
        yield uniform_rows((feature, 1), lower=1, upper=1)  # (3)
    else:  # a node that does not split has no feature, and so v = c = 0 sends everything left
        yield uniform_rows((feature, 1), (split, -1), lower=0, upper=0)
    yield uniform_rows((threshold, 1), (feature, -lowest), lower=0)  # (9)
    yield uniform_rows((threshold, 1), (feature, -highest), upper=0)
    if formulation.always_tests:  # a node that does not split has c = UF
        yield uniform_rows((threshold, 1), (split, highest[0] - lowest[0]), lower=highest[0])

    children = np.arange(1, formulation.n_nodes)
    yield uniform_rows((split[children], 1), (split[(children - 1) // 2], -1), upper=0)

    spare = int(formulation.always_tests)  # there, a node that does not split still has a feature
    uses, column = blocks["uses"].columns, formulation.attribute_column
    pair = np.arange(formulation.n_nodes * len(uses)).reshape(-1, len(uses))  # of node and column
    terms = (pair[:, column], feature, 1), (pair, split, spare), (pair, uses, -1)
    yield scattered_rows(pair.size, *terms, upper=spare)
    yield scattered_rows(len(uses), (column, feature, 1), (np.arange(len(uses)), uses, -1), lower=0)


def leaf_rows(formulation: Formulation) -> Iterator[Rows]:
    """Equations (6) and (7), and the least size of a leaf."""
    blocks = formulation.blocks
    prediction = blocks["prediction"].columns
    yield uniform_rows((prediction, 1), lower=1, upper=1)  # (6)
    if formulation.depth and not formulation.literal:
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


def decision_rows(formulation: Formulation) -> Iterator[Rows]:
    """Each observation is given its leaf's class and no other, which also makes `error` exact."""
    blocks, depth = formulation.blocks, formulation.depth
    if "decision" not in blocks:
        return
    decision, path = blocks["decision"].columns, blocks["path"].columns
    yield uniform_rows((decision, 1), lower=1, upper=1)
    if "error" in blocks:
        right = np.take_along_axis(decision, formulation.observations.labels[:, None], axis=1)
        yield uniform_rows((right, 1), (blocks["error"].columns[:, None], 1), lower=1, upper=1)
    for (leaf, label), prediction in np.ndenumerate(blocks["prediction"].columns):
        turns = leaf >> np.arange(depth)[::-1] & 1
        given = decision[:, [label]]
        yield uniform_rows(
            (path, 1 - 2 * turns),
            (np.full_like(given, prediction), 1),
            (given, -1),
            upper=depth - turns.sum(),
        )


def exact_inequalities(formulation: Formulation) -> list[ExactInequality]:
    """Equation (12) for every constraint of the problem, and its caps, in whole numbers."""
    next_carry = formulation.n_columns
    inequalities = []
    for columns, coefficients, upper in formulation.whole_rows():
        inequalities.append(ExactInequality(columns, coefficients, upper, next_carry))
        next_carry += len(inequalities[-1].carries)
    return inequalities


def column_domains(
    formulation: Formulation, inequalities: Sequence[ExactInequality] = ()
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.int32]]:
    """Each column's bounds, and whether it is whole."""
    n_columns = formulation.n_columns + sum(len(each.carries) for each in inequalities)
    lower, upper = np.zeros(n_columns), np.ones(n_columns)
    integrality = np.ones(n_columns, np.int32)
    thresholds = formulation.blocks["threshold"].span
    lower[thresholds] = formulation.attributes.lowest.min()
    upper[thresholds] = formulation.attributes.highest.max()
    if "member" in formulation.blocks:
        integrality[formulation.blocks["member"].span] = 0  # whole as soon as the path is
    for inequality in inequalities:
        lower[inequality.carries] = -inequality.carry_limit
        upper[inequality.carries] = inequality.carry_limit
    return lower, upper, integrality
