"""CART and histogram boosting on a task's rows, as the yardsticks of a cross-validation."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.tree import DecisionTreeClassifier

from paritree.problem.objective import row_costs
from paritree.problem.task import Task

Floats = NDArray[np.float64]

_MOST_CATEGORIES = 64  # of one column; each of the commonest becomes a column of 0 and 1


class Peers:
    """Each decides for the least expected cost, so that the objectives can be compared."""

    def __init__(self, task: Task) -> None:
        rules, self._labels = task.rules, task.dataset.labels.codes
        leaves = rules.max_leaf_nodes
        cart = DecisionTreeClassifier(
            max_depth=None if rules.max_depth is None else max(1, int(rules.max_depth)),
            max_leaf_nodes=None if leaves is None else max(2, int(leaves)),
            min_samples_leaf=task.space.min_leaf_rows,
            ccp_alpha=float(rules.leaf_penalty),
            random_state=0,
        )
        # Early stopping would set rows aside by label, which a rare class does not allow.
        boosting = HistGradientBoostingClassifier(early_stopping=False, random_state=0)
        self._learners = {"CART": cart, "boosting": boosting}
        self.names = tuple(self._learners)
        self._matrix = _matrix(task)
        self._costs = [row_costs(task, decision) for decision in range(task.n_classes)]

    def fit(self, weights: Floats) -> Iterator[tuple[str, NDArray[np.intp], Floats]]:
        """Each peer's decisions and probabilities for all rows, learnt from those with weight."""
        rows, n_classes = weights > 0, len(self._costs)
        scaled = weights / weights[rows].mean()
        # A row's own costs give its label away, so decisions rest on each label's mean costs.
        sums = np.column_stack(
            [np.bincount(self._labels, scaled * c, n_classes) for c in self._costs]
        )
        totals = np.bincount(self._labels, scaled, n_classes)
        mean_costs = sums / np.where(totals > 0, totals, 1)[:, None]
        unequal = None if np.ptp(scaled[rows]) == 0 else scaled[rows]
        for name, learner in self._learners.items():
            shares = np.tile((totals > 0).astype(np.float64), (len(weights), 1))
            if np.count_nonzero(totals) > 1:
                learner.fit(self._matrix[rows], self._labels[rows], sample_weight=unequal)
                shares[:, learner.classes_] = learner.predict_proba(self._matrix)
            yield name, (shares @ mean_costs).argmin(axis=1), shares


def _matrix(task: Task) -> NDArray[np.float32]:
    """Numbers as their ranks, which single precision holds whatever their size."""
    encoded, columns = task.dataset.encoded, list[NDArray[Any]]()
    for column, values in zip(encoded.schema.columns, encoded.columns, strict=True):
        if column.kind == "category":
            commonest = np.argsort(-np.bincount(values), kind="stable")[:_MOST_CATEGORIES]
            columns += [values == code for code in commonest]
        else:
            ranks = np.unique(values, return_inverse=True)[1]
            columns.append(np.where(np.isnan(values), np.nan, ranks).astype(np.float32))
    return np.stack(columns, axis=1, dtype=np.float32)
