"""Recounting a solver's tree on the rows, by plain code that shares nothing with the solvers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from paritree.data import Encoded
from paritree.data.times import TIME_STEPS
from paritree.errors import RecountError
from paritree.model import GroupRates, Node, Result, Tree
from paritree.model.result import Status
from paritree.problem.rates import Tally, compare, overall
from paritree.problem.rules import exact_bound
from paritree.problem.task import Task, tidy_number
from paritree.solvers.interface import Outcome

if TYPE_CHECKING:
    from paritree._core import Nodes


@dataclass(frozen=True, eq=False)
class Recount:
    """A tree and its exact figures, in the problem's whole units of weight and of cost."""

    task: Task
    tree: Tree
    errors: int
    objective: int
    tallies: list[Tally]  # one for each group that has rows
    disparity: Fraction | None
    ratio: Fraction | None

    @property
    def selection_rate(self) -> Fraction:
        return Fraction(*overall(self.tallies).parts("selection_rate"))

    def broken_rules(self) -> list[str]:
        """The names of the parameters that the tree does not meet."""
        rules, broken = self.task.rules, []
        if rules.max_disparity is not None and (
            self.disparity is None or self.disparity > exact_bound(rules.max_disparity)
        ):
            broken.append("max_disparity")
        if rules.min_ratio is not None and (
            self.ratio is None or self.ratio < exact_bound(rules.min_ratio)
        ):
            broken.append("min_ratio")
        if rules.selection_rate is not None:
            low, high = map(exact_bound, rules.selection_rate)
            if not low <= self.selection_rate <= high:
                broken.append("selection_rate")
        # A lone leaf holds every row, which is all that can be asked of it.
        if any(node.rows < rules.min_samples_leaf for node in self.tree.nodes[1:]):
            broken.append("min_samples_leaf")
        if self.tree.depth > rules.max_depth:
            broken.append("max_depth")
        return broken

    def result(self, outcome: Outcome, seconds: float) -> Result:
        """The figures in the user's terms. Refuses a tree or a proof that does not hold up."""
        task, rules = self.task, self.task.rules
        status, lower_bound = cast(Status, outcome.status), outcome.lower_bound
        if self.objective != outcome.objective:
            raise _bug(f"costs {self.objective}, and not {outcome.objective}")
        if broken := self.broken_rules():
            raise _bug(f"breaks {' and '.join(broken)}")
        if lower_bound > self.objective or (status == "optimal" and lower_bound < self.objective):
            raise _bug(f"costs {self.objective}, with status {status} and the bound {lower_bound}")
        rate = rules.selection_rate
        total = sum(tally.positives + tally.negatives for tally in self.tallies)
        group_rows = task.cell_rows.sum(axis=1)[task.present_groups].tolist()
        return Result(
            status=status,
            objective=task.objective_value(self.objective),
            lower_bound=task.objective_value(lower_bound),
            errors=tidy_number(self.errors * task.problem.weight_unit),
            accuracy=(total - self.errors) / total,
            disparity=_to_float(self.disparity),
            ratio=_to_float(self.ratio),
            selection_rate=float(self.selection_rate),
            rows=self.tree.nodes[0].rows,
            leaves=self.tree.n_leaves,
            seconds=seconds,
            groups=tuple(map(_group_rates, self.tree.groups, group_rows, self.tallies)),
            fairness=rules.fairness,
            max_disparity=_to_float(rules.max_disparity),
            min_ratio=_to_float(rules.min_ratio),
            selection_range=None if rate is None else (float(rate[0]), float(rate[1])),
            solver=outcome.solver,
            subproblems=outcome.subproblems,
            prices_tried=outcome.prices_tried,
        )


def recount(task: Task, flat: "Nodes") -> Recount:
    """Put a solver's nodes into the user's units, and count what they do to the task's rows."""
    dataset, problem = task.dataset, task.problem
    weights = None if task.weights is None else problem.weights
    all_rows = np.arange(dataset.encoded.n_rows) if weights is None else np.flatnonzero(weights)
    nodes, leaf_rows = _route(dataset.encoded, flat, all_rows)

    n_cells = task.n_groups * task.n_classes
    counts = np.zeros((len(nodes), n_cells), dtype=np.int64)
    for index in reversed(range(len(nodes))):
        if not nodes[index].is_leaf:
            counts[index] = counts[nodes[index].left] + counts[nodes[index].right]
        elif weights is None:
            counts[index] = np.bincount(task.cells[leaf_rows[index]], minlength=n_cells)
        else:  # bincount would sum in floating point
            np.add.at(counts[index], task.cells[leaf_rows[index]], weights[leaf_rows[index]])
    by_group = counts.reshape(len(nodes), task.n_groups, task.n_classes)[:, task.present_groups]

    by_label = by_group.sum(axis=1).tolist()
    wrong = by_label[0].copy()
    for leaf in leaf_rows:
        wrong[nodes[leaf].decision] -= by_label[leaf][nodes[leaf].decision]
    objective = sum(w * cost for w, cost in zip(wrong, problem.error_costs, strict=True))
    objective += problem.split_cost * (len(nodes) // 2)

    selecting = [leaf for leaf in leaf_rows if nodes[leaf].decision in task.positive]
    tallies = [
        Tally(*_split_sum(everyone, task.positive), *_split_sum(selected, task.positive))
        for everyone, selected in zip(
            by_group[0].tolist(), by_group[selecting].sum(axis=0).tolist(), strict=True
        )
    ]
    groups = dataset.groups
    tree = Tree(
        schema=dataset.encoded.schema,
        nodes=tuple(nodes),
        classes=dataset.labels.classes,
        positive=task.positive,
        groups=() if groups is None else tuple(groups.names[g] for g in task.present_groups),
        counts=by_group.astype(np.float64) * problem.weight_unit,
    )
    disparity, ratio = compare(tallies, task.rules.fairness)
    return Recount(task, tree, sum(wrong), objective, tallies, disparity, ratio)


def _route(
    encoded: Encoded, flat: "Nodes", all_rows: NDArray[np.intp]
) -> tuple[list[Node], dict[int, NDArray[np.intp]]]:
    """The nodes in the user's units, and the rows of each leaf."""
    arrays = (
        flat["feature"],
        flat["threshold"],
        flat["category"],
        flat["missing_left"],
        flat["left"],
        flat["right"],
        flat["decision"],
    )
    nodes, rows_at = [], {0: all_rows}
    for index, fields in enumerate(zip(*(array.tolist() for array in arrays), strict=True)):
        column, threshold, code, missing_left, left, right, decision = fields
        if column < 0:
            nodes.append(Node(decision=decision, rows=len(rows_at[index])))
            continue
        rows = rows_at.pop(index)
        described = encoded.schema.columns[column]
        values = encoded.columns[column].take(rows)
        category = None
        if described.kind == "category":
            goes_left = values == code
            threshold, category, missing_left = None, described.categories[code], False
        else:
            goes_left = ~(values > threshold) if missing_left else values <= threshold
            if column in encoded.levels and threshold != math.inf:
                steps = TIME_STEPS[:-3] if described.kind == "datetime" else ()
                threshold = _exact_threshold(values, threshold, encoded.levels[column], steps)
        nodes.append(Node(column, threshold, category, missing_left, left, right, rows=len(rows)))
        rows_at[left], rows_at[right] = rows.compress(goes_left), rows.compress(~goes_left)
    return nodes, rows_at


def _exact_threshold(
    ranks: NDArray[np.float64], cut: float, levels: list[Any], steps: Sequence[int]
) -> float | int:
    """The roundest integer that separates a node's values as `cut` separates their ranks."""
    below, above = ranks[ranks <= cut], ranks[ranks > cut]
    if not len(above):
        return math.inf
    high = levels[int(above.min())]
    low = levels[int(below.max())] if len(below) else high - 1
    first, last = math.ceil(low), math.ceil(high) - 1
    if first > last:  # fractions among the big integers
        return float(low)
    digits = 9 if steps else len(str(max(abs(first), abs(last))))
    for step in (*steps, *(10**power for power in range(digits, 0, -1))):
        lowest, highest = -(-first // step), last // step
        if lowest <= highest:
            return int((lowest + highest) // 2 * step)
    return int((first + last) // 2)


def _split_sum(by_label: list[int], positive: Sequence[int]) -> tuple[int, int]:
    favourable = sum(by_label[label] for label in positive)
    return favourable, sum(by_label) - favourable


def _group_rates(name: str, rows: int, tally: Tally) -> GroupRates:
    selected, total = tally.parts("selection_rate")
    true_positive = tally.selected_positives / tally.positives if tally.positives else None
    false_positive = tally.selected_negatives / tally.negatives if tally.negatives else None
    return GroupRates(name, rows, selected / total, true_positive, false_positive)


def _to_float(value: Fraction | float | None) -> float | None:
    return None if value is None else float(value)


def _bug(what: str) -> RecountError:
    return RecountError(
        f"On a recount the solver's tree {what}. This is a bug in paritree: please report it."
    )
