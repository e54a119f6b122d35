"""The problem that weights and rules make of a table."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paritree import _core
from paritree.errors import Message, list_some, parameter
from paritree.problem.cases import Cases
from paritree.problem.comparisons import Comparison, check_complete, comparisons_of
from paritree.problem.constraints import SelectedQuantity
from paritree.problem.dataset import Dataset, fields_only, read_dataset
from paritree.problem.engine import engine_problem
from paritree.problem.rates import COMPARED_RATES, Decided, Tally
from paritree.problem.rules import Rules, class_costs, positive_classes
from paritree.problem.sets import CategorySets, chosen_sets
from paritree.problem.space import TreeSpace, named_directions, tree_space
from paritree.problem.sums import Amounts


class Form(NamedTuple):
    """A solver's own bound on the selected rows' sum of values. The solver checks it itself."""

    values: NDArray[np.float64]
    at_most: float | None = None
    at_least: float | None = None


def read_task(*given: Any, rules: Rules, categorical_features: Any = None, **more: Any) -> "Task":
    """The task for a caller's data, which are the fields of `Cases`."""
    dataset, weights = read_dataset(Cases(*given, **more), categorical_features)
    return pose_task(dataset, rules, weights)


def pose_task(dataset: Dataset, rules: Rules, weights: NDArray[np.float64] | None) -> "Task":
    """The task for a caller's own rules, with the checks that tasks derived from it are spared."""
    check_complete(rules, dataset.sensitive)
    monotone = named_directions(rules.monotonic_cst, dataset.encoded.schema)
    dataset = dataset if rules.split_on_sensitive else dataset.blind
    task = Task(dataset.ordering(monotone), rules, weights)
    for each in (each for each in task.comparisons if each.rule.bins):
        sizes = np.bincount(each.groups.codes + 1, minlength=len(each.groups.names) + 1)[1:]
        if not sizes.all():
            words = f"The group {each.groups.names[sizes.argmin()]!r} is empty."
            raise ValueError(f"{each.rule}: {words} Take an edge out of bins.")
    rules.require_pos_label(dataset.labels.classes.tolist(), dataset.sensitive is not None)
    return task


@dataclass(frozen=True, eq=False)
class Task:
    """What a solver is given. Rows of weight 0 are left out, and so is a group with no others."""

    dataset: Dataset
    rules: Rules
    weights: NDArray[np.float64] | None = None
    forms: tuple[Form, ...] = ()
    given_sets: dict[int, CategorySets] | None = None  # those of a task that this is a part of

    def __post_init__(self) -> None:
        _ = self.positive  # a wrong pos_label is reported first
        _ = self.space, self.quantities
        for comparison in self.comparisons:
            self._check_groups(comparison)
        if self.dataset.costs is not None and self.rules.class_weight is not None:
            raise ValueError(Message("{costs} replaces {class_weight}. Give only one of the two."))

    def __reduce__(self) -> tuple[Any, ...]:
        return fields_only(self)

    def under(self, **rules: Any) -> "Task":
        """The same rows with some of the rules changed."""
        return replace(self, rules=replace(self.rules, **rules))

    @property
    def max_depth(self) -> int:
        """The depth that no allowed tree exceeds, for a solver that needs one."""
        depth, leaves = self.rules.max_depth, self.rules.max_leaf_nodes
        if depth is None and leaves is None:
            raise ValueError(Message("This solver needs {max_depth} or {max_leaf_nodes}. Set one."))
        return int(leaves or 1) - 1 if depth is None else int(depth)

    @property
    def n_classes(self) -> int:
        return len(self.dataset.labels.classes)

    @cached_property
    def positive(self) -> tuple[int, ...]:
        """The positions of the favourable classes."""
        return positive_classes(self.rules.pos_label, self.dataset.labels.classes)

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return comparisons_of(self.rules, self.dataset.sensitive)

    @cached_property
    def quantities(self) -> list[tuple[SelectedQuantity, NDArray[np.float64]]]:
        """Each rule on a total or a mean, with the rows' numbers."""
        return [(rule, self.dataset.quantity(rule)) for rule in self.rules.listed(SelectedQuantity)]

    @cached_property
    def space(self) -> TreeSpace:
        encoded = self.dataset.encoded
        n_rows = encoded.n_rows if self.weights is None else int(np.count_nonzero(self.weights))
        return tree_space(encoded.schema, n_rows, self.rules)

    @cached_property
    def sets(self) -> dict[int, CategorySets]:
        """By column, the sets of categories that a split may test. Any other tests one alone."""
        if self.given_sets is not None:
            return self.given_sets
        space, encoded = self.space, self.dataset.encoded
        if not space.set_columns:
            return space.listed_sets
        rows = (self.weights, self._gains(), bool(space.monotone))
        chosen = {
            at: chosen_sets(encoded.schema.columns[at], encoded.columns[at], *rows)
            for at in space.set_columns
        }
        return space.listed_sets | {at: sets for at, sets in chosen.items() if sets.chains}

    @cached_property
    def amounts(self) -> Amounts | None:
        """The weights as the user gave them."""
        return None if self.weights is None else Amounts.of(self.weights)

    @cached_property
    def class_totals(self) -> NDArray[Any]:
        """The weight of each class."""
        return np.bincount(self.dataset.labels.codes, self.weights, self.n_classes)

    @cached_property
    def class_costs(self) -> list[float]:
        """The cost of deciding each class wrongly."""
        if self.rules.class_weight is None:
            return [1.0] * self.n_classes
        return class_costs(self.rules.class_weight, self.dataset.labels.classes, self.class_totals)

    @cached_property
    def nobody(self) -> Decided:
        """The rows with their weights, and none selected."""
        return self.decided(np.zeros(self.dataset.encoded.n_rows, bool), self.amounts)

    @cached_property
    def problem(self) -> _core.Problem:
        return engine_problem(self)

    def objective_value(self, units: int) -> float:
        """An integer objective or bound of the engine's, in the user's terms."""
        return tidy_number(units * self.problem.cost_unit + self.problem.cost_offset)

    def decided(self, selected: NDArray[np.bool_], weights: Amounts | None) -> Decided:
        favourable = np.array([label in self.positive for label in range(self.n_classes)])
        return Decided(favourable.take(self.dataset.labels.codes), selected, weights)

    def group_rows(self, comparison: Comparison) -> dict[str, Tally]:
        """The rows that have weight, in each of a comparison's groups that has any."""
        return self._group_rows[self.comparisons.index(comparison)]

    @cached_property
    def _group_rows(self) -> list[dict[str, Tally]]:
        ones = None if self.weights is None else Amounts(np.sign(self.weights))
        rows = self.nobody._replace(weights=ones)
        return [
            {name: Tally(*map(math.ceil, tally)) for name, tally in comparison.tally(rows).items()}
            for comparison in self.comparisons
        ]

    def compared_rows(self, comparison: Comparison) -> list[tuple[str, str, int]]:
        """The (group, rate, rows in its denominator) of each rate that a comparison bounds."""
        if not comparison.bounds:
            return []
        groups, rates = self.group_rows(comparison), COMPARED_RATES[comparison.rule.fairness]
        return [
            (name, rate, rows.parts(rate)[1]) for rate in rates for name, rows in groups.items()
        ]

    def _gains(self) -> NDArray[np.float64]:
        """By class and row, what that decision saves against the mean. Of two classes, the last."""
        if (costs := self.dataset.costs) is None:
            by_label = (1 - np.eye(self.n_classes)) * np.array(self.class_costs)[:, None]
            costs = by_label[self.dataset.labels.codes]
        gains = (costs.mean(axis=1, keepdims=True) - costs).T
        return np.ascontiguousarray(gains[self.n_classes == 2 :])

    def _check_groups(self, comparison: Comparison) -> None:
        """Refuse groups that cannot be compared."""
        if not comparison.bounds:
            return
        groups = self.group_rows(comparison)
        if len(groups) < 2:
            found = f"one value ({next(iter(groups))!r})" if groups else "no value"
            rule = "this rule" if comparison.prefix else parameter(list(comparison.bounds)[-1])
            fault = f"{comparison.groups.source} has {found} in the training rows"
            words = "{}{}, so there are no groups to compare. Check the column, or fit without {}."
            raise ValueError(Message(words, comparison.prefix, fault, rule))
        comparison.reference_among(groups)
        for name, rate, rows in self.compared_rows(comparison):
            if rows == 0:
                favourable = list_some(self.dataset.labels.classes[list(self.positive)].tolist())
                relation = "of" if rate == "true_positive_rate" else "other than"
                raise ValueError(
                    f"{comparison.prefix}Group {name!r} has no training rows with a label "
                    f"{relation} {favourable}, so its {rate.replace('_', ' ')} is undefined and "
                    f"{comparison.rule.fairness} cannot be bounded. Merge the group with another, "
                    "or choose another fairness."
                )
        comparison.check_estimable(self.nobody)


def tidy_number(value: float) -> float:
    """An int if the value is whole, and otherwise without the noise of a rounded unit."""
    if not value.is_integer():
        value = float(f"{value:.15g}")
    return int(value) if value.is_integer() and abs(value) < 2**63 else value
