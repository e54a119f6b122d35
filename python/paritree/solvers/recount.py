"""Recounting a solver's tree on the rows, by plain code that shares nothing with the solvers."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from paritree import _core
from paritree.data.times import TIME_STEPS
from paritree.errors import RecountError
from paritree.model import Grouping, GroupRates, Node, Result, Tree
from paritree.model.result import Status
from paritree.problem import measures
from paritree.problem.comparisons import Comparison
from paritree.problem.constraints import Parity
from paritree.problem.groups import NO_GROUP, Groups
from paritree.problem.measures import Measure
from paritree.problem.objective import objective_range, row_costs, total_cost
from paritree.problem.rates import RATES, Decided, Tally, as_float, split_sum
from paritree.problem.rules import Rules
from paritree.problem.sums import sum_by
from paritree.problem.task import Task, tidy_number
from paritree.solvers.interface import Outcome
from paritree.solvers.shape import broken_shape
from paritree.tree.nodes import Test

_FIELDS = ("feature", "threshold", "missing_left", "left", "right", "decision")
_NOISE = 1e-13  # of the greatest objective: the floats' own error in it
_ROUNDING_PER_ROW = 1e-8  # likewise, what a solver may lose by rounding one weight or cost


@dataclass(frozen=True, eq=False)
class Recount:
    """A tree and its figures, on the user's own weights, costs and quantities."""

    task: Task
    tree: Tree
    leaf_rows: dict[int, NDArray[np.intp]]
    counts: dict[Groups | None, NDArray[Any]]  # by node, group and label, in the amounts' units

    @cached_property
    def tallies(self) -> list[dict[str, Tally]]:
        """For each comparison, its groups by name."""
        return [
            each.by_name(self._tallies(each.groups))
            if each.groups.uncertain is None
            else each.tally(self.decided)
            for each in self.task.comparisons
        ]

    @cached_property
    def everyone(self) -> Tally:
        return self._tallies(None)[0]

    @cached_property
    def decisions(self) -> NDArray[np.intp]:
        decisions = np.zeros(self.task.dataset.encoded.n_rows, np.intp)
        for leaf, rows in self.leaf_rows.items():
            decisions[rows] = self.tree.nodes[leaf].decision
        return decisions

    @cached_property
    def decided(self) -> Decided:
        return self.task.decided(np.isin(self.decisions, self.task.positive), self.task.amounts)

    @cached_property
    def wrong(self) -> list[float]:
        """The weight of each label that is decided wrongly, in the units of `counts`."""
        wrong: list[float] = [0] * self.task.n_classes
        by_label = self.counts[None][:, 0].tolist()
        for leaf in self.leaf_rows:
            for label, weight in enumerate(by_label[leaf]):
                wrong[label] += weight * (label != self.tree.nodes[leaf].decision)
        return wrong

    @cached_property
    def objective(self) -> float:
        task = self.task
        if task.dataset.costs is not None:
            return total_cost(task, row_costs(task, self.decisions)) + self._penalty
        paid = math.fsum(w * cost for w, cost in zip(self.wrong, task.class_costs, strict=True))
        return paid / self._scale + self._penalty

    @cached_property
    def regret(self) -> float:
        """The objective above the least, summed so that no prohibitive gain cancels the rest."""
        if (costs := self.task.dataset.costs) is None:
            return self.objective
        above = row_costs(self.task, self.decisions) - costs.min(axis=1)
        return total_cost(self.task, above) + self._penalty

    @cached_property
    def gaps(self) -> list[tuple[Fraction | None, Fraction | None]]:
        """Each comparison's disparity and ratio."""
        return list(map(Comparison.gaps, self.task.comparisons, self.tallies))

    @cached_property
    def group_rates(self) -> list[tuple[GroupRates, ...]]:
        """Each comparison's groups."""
        return [
            tuple(
                GroupRates(name, sum(rows), *_rates(tallies[name]), estimated=each.estimated)
                for name, rows in self.task.group_rows(each).items()
            )
            for each, tallies in zip(self.task.comparisons, self.tallies, strict=True)
        ]

    @cached_property
    def measures(self) -> list[Measure]:
        """Those of the listed constraints in their order, then those of the parameters."""
        listed = {str(rule): at for at, rule in enumerate(self.task.rules.constraints or ())}
        return sorted(self._measure(), key=lambda found: listed.get(found.rule, len(listed)))

    def broken_rules(self) -> list[str]:
        """The names of the rules that the tree does not meet."""
        broken = (measure.rule for measure in self.measures if not measure.met)
        return list(dict.fromkeys([*broken, *broken_shape(self.task, self.tree)]))

    def result(self, outcome: Outcome, seconds: float) -> Result:
        """The figures in the user's terms. Refuses a tree or a proof that does not hold up."""
        objective, lower_bound = self._check_claims(outcome)
        if broken := self.broken_rules():
            raise _bug(f"breaks {' and '.join(broken)}")
        task, rate, errors = self.task, self.task.rules.selection_rate, sum(self.wrong)
        selected, total = self.everyone.parts("selection_rate")
        # The result's own disparity and groups repeat those of the first rule that has any.
        rule: Parity | Rules = task.rules
        groups, disparity, ratio = tuple[GroupRates, ...](), None, None
        if task.comparisons:
            rule, groups = task.comparisons[0].rule, self.group_rates[0]
            disparity, ratio = self.gaps[0]
        least, span = objective_range(task)
        return Result(
            status=cast(Status, outcome.status),
            objective=objective,
            lower_bound=lower_bound,
            errors=tidy_number(errors / self._scale),
            accuracy=(total - errors) / total,
            relative_objective=(objective - least) / (span or 1),
            disparity=as_float(disparity),
            ratio=as_float(ratio),
            selection_rate=selected / total,
            rows=self.tree.nodes[0].rows,
            leaves=self.tree.n_leaves,
            seconds=seconds,
            groups=groups,
            fairness=rule.fairness,
            max_disparity=as_float(rule.max_disparity),
            min_ratio=as_float(rule.min_ratio),
            selection_range=None if rate is None else (float(rate[0]), float(rate[1])),
            solver=outcome.solver,
            proved_by=outcome.proved_by if outcome.status == "optimal" else None,
            subproblems=outcome.subproblems,
            prices_tried=outcome.prices_tried,
            kernels=outcome.kernels,
            constraints=tuple(measure.result() for measure in self.measures),
        )

    @property
    def _scale(self) -> int:
        return 1 if self.task.amounts is None else self.task.amounts.unit.denominator

    @property
    def _weight(self) -> float:
        return (self.everyone.positives + self.everyone.negatives) / self._scale

    @property
    def _penalty(self) -> float:
        return float(self.task.rules.leaf_penalty) * self._weight * (self.tree.n_leaves - 1)

    def _tallies(self, groups: Groups | None) -> list[Tally]:
        nodes, positive, counts = self.tree.nodes, self.task.positive, self.counts[groups]
        selected = counts[[leaf for leaf in self.leaf_rows if nodes[leaf].decision in positive]]
        both = zip(counts[0].tolist(), selected.sum(axis=0).tolist(), strict=True)
        return [
            Tally(*split_sum(all_, positive), *split_sum(some, positive)) for all_, some in both
        ]

    def _measure(self) -> Iterator[Measure]:
        task, weights = self.task, self.task.amounts
        for comparison, gaps, groups in zip(
            task.comparisons, self.gaps, self.group_rates, strict=True
        ):
            for measure in measures.measure_gaps(comparison, *gaps, weights):
                yield replace(measure, groups=groups)
        if (allowed := task.rules.selection_rate) is not None:
            yield measures.measure_selection(allowed, self.everyone, weights)
        for rule, values in task.quantities:
            yield measures.measure_quantity(rule, values, self.decided)
        for budget, costs in task.space.budgets:
            yield measures.measure_columns(budget, [costs[at] for at in self.tree.used_columns])

    def _check_claims(self, outcome: Outcome) -> tuple[float, float]:
        """The objective and the lower bound in the user's terms, if they fit the tree."""
        task, costs, units = self.task, self.task.dataset.costs, outcome.objective
        assert units is not None
        claimed, lower_bound = map(task.objective_value, (units, outcome.lower_bound))
        gap = units - outcome.lower_bound
        if gap < 0 or (outcome.status == "optimal" and gap > 0):
            raise _bug(f"costs {claimed}, with status {outcome.status} and the bound {lower_bound}")
        dearest = max(task.class_costs) if costs is None else float(np.abs(costs).max())
        greatest = dearest * self._weight + self._penalty
        if costs is None and abs(self.objective - claimed) <= _NOISE * greatest:
            return claimed, lower_bound
        given = (task.weights, costs, task.class_costs, task.rules.leaf_penalty)
        whole = all(
            np.all(np.asarray(numbers, float) % 1 == 0) for numbers in given if numbers is not None
        )
        rounding = 0 if whole and greatest < 2**40 else _ROUNDING_PER_ROW * self.tree.nodes[0].rows
        if abs(self.objective - claimed) > max(rounding, _NOISE) * greatest:
            raise _bug(f"costs {self.objective}, and not {claimed}")
        objective = tidy_number(self.objective)
        return objective, objective if outcome.lower_bound == units else min(lower_bound, objective)


def recount(task: Task, flat: "_core.Nodes") -> Recount:
    """Put a solver's nodes into the user's units, and count what they do to the task's rows."""
    nodes, leaf_rows = _route(task, flat)
    scale = 1 if task.amounts is None else task.amounts.unit.denominator
    counts: dict[Groups | None, NDArray[Any]] = {}
    groupings = []
    for groups in dict.fromkeys(each.groups for each in task.comparisons):
        counts[groups] = found = _count(task, nodes, leaf_rows, groups)
        present = np.flatnonzero(found[0].any(axis=1))
        names = tuple((*groups.names, NO_GROUP)[at] for at in present)
        estimated = groups.probabilities is not None
        name = (", " if estimated else " & ").join(groups.columns)
        groupings.append(Grouping(name, names, found[:, present] / scale, estimated))
    known = [groups for groups in counts if groups is not None and groups.probabilities is None]
    shown = next((grouping for grouping in groupings if not grouping.estimated), None)
    counts[None] = (
        counts[known[0]].sum(axis=1, keepdims=True) if known else _count(task, nodes, leaf_rows)
    )
    tree = Tree(
        schema=task.dataset.encoded.schema,
        nodes=tuple(nodes),
        classes=task.dataset.labels.classes,
        positive=task.positive,
        groups=() if shown is None else shown.groups,
        counts=counts[None] / scale if shown is None else shown.counts,
        groupings=tuple(groupings),
        positive_named=task.rules.pos_label is not None,
    )
    return Recount(task, tree, leaf_rows, counts)


def _count(
    task: Task,
    nodes: Sequence[Node],
    leaf_rows: dict[int, NDArray[np.intp]],
    groups: Groups | None = None,
) -> NDArray[Any]:
    """The weight by node, group and label. The rows in no group are a last one."""
    weights, n_classes, cells = task.amounts, task.n_classes, task.dataset.labels.codes
    n_groups = 1 if groups is None else len(groups.names) + 1
    shares = None if groups is None else groups.uncertain
    if shares is not None:
        shares = np.column_stack([shares, ~shares.any(axis=1)])
        shares = shares if weights is None else shares * weights.values[:, None]
    elif groups is not None:
        cells = groups.codes % n_groups * n_classes + cells
    counts: list[Any] = [None] * len(nodes)
    for index, node in reversed(list(enumerate(nodes))):
        if not node.is_leaf:
            counts[index] = counts[node.left] + counts[node.right]
        elif shares is None:
            counts[index] = sum_by(cells, n_groups * n_classes, weights, leaf_rows[index])
        else:
            rows = leaf_rows[index]
            counts[index] = np.array(
                [np.bincount(cells[rows], s, n_classes) for s in shares[rows].T]
            )
    return np.reshape(counts, (len(nodes), n_groups, n_classes))


def _route(task: Task, flat: "_core.Nodes") -> tuple[list[Node], dict[int, NDArray[np.intp]]]:
    """The nodes in the user's units, and the rows of each leaf."""
    encoded = task.dataset.encoded
    all_rows = np.arange(encoded.n_rows) if task.weights is None else np.flatnonzero(task.weights)
    arrays = cast(dict[str, NDArray[Any]], flat)
    nodes, rows_at = [], {0: all_rows}
    for index, fields in enumerate(zip(*(arrays[key].tolist() for key in _FIELDS), strict=True)):
        column, threshold, missing_left, left, right, decision = fields
        if column < 0:
            nodes.append(Node(decision=decision, rows=len(rows_at[index])))
            continue
        rows = rows_at.pop(index)
        described = encoded.schema.columns[column]
        values = encoded.columns[column].take(rows)
        node = Node(column, left=left, right=right, rows=len(rows))
        if described.kind == "category":
            codes = Test.of(flat, index).members
            members = tuple(described.categories[code] for code in codes)
            if len(codes) > 1:
                node, goes_left = replace(node, categories=members), np.isin(values, codes)
            else:
                node, goes_left = replace(node, category=members[0]), values == codes[0]
        else:
            goes_left = ~(values > threshold) if missing_left else values <= threshold
            if column in encoded.levels and threshold != math.inf:
                steps = TIME_STEPS[:-3] if described.kind == "datetime" else ()
                levels = encoded.levels[column]
                # Monotonicity rests on the order of all the cuts, whichever rows reach them.
                ranks = np.arange(len(levels), dtype=float) if task.space.monotone else values
                threshold = _exact_threshold(ranks, threshold, levels, steps)
            node = replace(node, threshold=threshold, missing_left=missing_left)
        nodes.append(node)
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


def _rates(tally: Tally) -> tuple[float, float | None, float | None]:
    selection, *others = (
        part / whole if whole else None for part, whole in map(tally.parts, RATES)
    )
    return selection or 0.0, others[0], others[1]


def _bug(what: str) -> RecountError:
    return RecountError(
        f"On a recount the solver's tree {what}. This is a bug in paritree: please report it."
    )
