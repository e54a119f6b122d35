"""The scores of a fitted tree, under those rules of its task that limit what a tree may use."""

import math
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np

from paritree.model import Tree
from paritree.problem.space import TreeSpace
from paritree.problem.task import Task
from paritree.scoring.candidates import Floats, binnings
from paritree.scoring.growth import Growth
from paritree.scoring.monotone import in_order
from paritree.tree import TreeStructure


def with_scores(tree: Tree, task: Task, depth: int | None) -> Tree:
    """The same tree, with its leaves grown on to this total depth for `predict_proba`.

    Without a depth it gets scores only if its leaves' frequencies break a monotone rule.
    """
    if depth is None:
        scores = _ordered(tree, tree.frequencies, tree.counts.sum(axis=(1, 2)), task)
        is_same = np.array_equal(scores.counts[:, 0], tree.frequencies)
        return tree if is_same else replace(tree, scores=scores)
    encoded, space = task.dataset.encoded, task.space
    leaves = tree.apply_encoded(encoded)
    # The tree may have spent a budget, so scores add only the columns that are free.
    columns = [
        column
        for column in range(len(encoded.columns))
        if column in tree.used_columns or not any(costs[column] for _, costs in space.budgets)
    ]
    allowed = partial(_allowed, space)
    grown = Growth(
        tree,
        leaves if task.weights is None else np.where(task.weights > 0, leaves, -1),
        task.dataset.labels.codes,
        task.weights,
        [each for at in columns for each in binnings(encoded, at, allowed, task.sets.get(at))],
        depth=depth,
        leaf_rows=space.min_leaf_rows,
        directions=space.monotone,
    )
    shares = np.array(grown.shares)
    scores = TreeStructure(
        tree.schema, tuple(grown.nodes), tree.classes, tree.positive, (), shares[:, None]
    )
    if space.monotone:
        weights = np.bincount(scores.apply_encoded(encoded), task.weights, len(shares))
        scores = _ordered(scores, shares, weights.astype(np.float64), task)
    return replace(tree, scores=scores)


def _ordered(tree: TreeStructure, shares: Floats, weights: Floats, task: Task) -> TreeStructure:
    shares = in_order(tree, shares, weights, task.space.monotone)[:, None]
    return TreeStructure(tree.schema, tree.nodes, tree.classes, tree.positive, (), shares)


def _allowed(space: TreeSpace, column: int, cuts: list[Any]) -> list[Any]:
    allowed = space.thresholds.get(column, cuts)
    if isinstance(allowed, list):
        return allowed
    step = Decimal(repr(allowed))  # so that three steps of 0.1 are 0.3
    multiples = {end(Decimal(cut) / step) for cut in cuts for end in (math.floor, math.ceil)}
    return sorted({float(multiple * step) for multiple in multiples})
