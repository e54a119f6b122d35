"""The problem that weights and rules make of a table."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paritree import _core
from paritree.errors import Message, list_some, parameter
from paritree.problem.cases import Cases
from paritree.problem.comparisons import Comparison, comparisons_of
from paritree.problem.constraints import ColumnBudget, Parity, SelectedMean, SelectedQuantity
from paritree.problem.dataset import Dataset, fields_only, read_dataset
from paritree.problem.groups import Groups
from paritree.problem.rates import COMPARED_RATES, Decided, Tally, exact_bound, split_sum
from paritree.problem.rules import Rules, class_costs, positive_classes
from paritree.problem.space import TreeSpace, tree_space
from paritree.problem.sums import Amounts


class Form(NamedTuple):
    """A solver's own bound on the selected rows' sum of values. The solver checks it itself."""

    values: NDArray[np.float64]
    at_most: float | None = None
    at_least: float | None = None


def read_task(*given: Any, rules: Rules, categorical_features: Any = None, **more: Any) -> "Task":
    """The task for a caller's data, which are the fields of `Cases`."""
    dataset, weights = read_dataset(Cases(*given, **more), categorical_features)
    return Task(dataset, rules, weights)


@dataclass(frozen=True, eq=False)
class Task:
    """What a solver is given. Rows of weight 0 are left out, and so is a group with no others."""

    dataset: Dataset
    rules: Rules
    weights: NDArray[np.float64] | None = None
    forms: tuple[Form, ...] = ()
    gaps_allowed: bool = False  # in the sensitive columns, as they are beside a Parity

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

    @property
    def n_groups(self) -> int:
        return 1 if self.groups is None else len(self.groups.names)

    @cached_property
    def positive(self) -> tuple[int, ...]:
        """The positions of the favourable classes."""
        return positive_classes(self.rules.pos_label, self.dataset.labels.classes)

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return comparisons_of(self.rules, self.dataset.sensitive, self.gaps_allowed)

    @cached_property
    def groups(self) -> Groups | None:
        """Those by which a tree counts its rows. Every row is in one."""
        return self.comparisons[0].groups.with_the_rest() if self.comparisons else None

    @cached_property
    def quantities(self) -> list[tuple[SelectedQuantity, NDArray[np.float64]]]:
        """Each rule on a total or a mean, with the rows' numbers."""
        return [(rule, self.dataset.quantity(rule)) for rule in self.rules.listed(SelectedQuantity)]

    @cached_property
    def space(self) -> TreeSpace:
        rules, encoded = self.rules, self.dataset.encoded
        return tree_space(
            encoded.schema,
            encoded.n_rows if self.weights is None else int(np.count_nonzero(self.weights)),
            rules.min_samples_leaf,
            rules.monotonic_cst,
            rules.thresholds,
            rules.listed(ColumnBudget),
        )

    @cached_property
    def amounts(self) -> Amounts | None:
        """The weights as the user gave them."""
        return None if self.weights is None else Amounts.of(self.weights)

    @cached_property
    def class_costs(self) -> list[float]:
        """The cost of deciding each class wrongly."""
        labels = self.dataset.labels
        if self.rules.class_weight is None:
            return [1.0] * self.n_classes
        totals = np.bincount(labels.codes, self.weights, self.n_classes)
        return class_costs(self.rules.class_weight, labels.classes, totals)

    @cached_property
    def cells(self) -> NDArray[np.int32]:
        """Each row's `group * n_classes + label`."""
        labels, groups = self.dataset.labels, self.groups
        return labels.codes if groups is None else groups.codes * self.n_classes + labels.codes

    @cached_property
    def cell_rows(self) -> NDArray[np.intp]:
        """The number of rows that have weight, by group and label."""
        cells = self.cells if self.weights is None else self.cells[self.weights > 0]
        counts = np.bincount(cells, minlength=self.n_groups * self.n_classes)
        return counts.reshape(self.n_groups, self.n_classes)

    @cached_property
    def present_groups(self) -> list[int]:
        return [group for group, rows in enumerate(self.cell_rows.tolist()) if any(rows)]

    @cached_property
    def problem(self) -> _core.Problem:
        rules, space, options = self.rules, self.space, dict[str, Any]()
        parities = []
        for comparison in self.comparisons:
            names, reference = comparison.groups.names, comparison.reference
            parity = {name: _for_engine(bound) for name, bound in comparison.bounds.items()} | {
                "groups": comparison.groups.codes,
                "n_groups": len(names),
                "fairness": comparison.rule.fairness,
            }
            if isinstance(comparison.rule, Parity):
                position = -1 if reference is None else names.index(reference)
                unset = {"max_disparity": None, "min_ratio": None}
                parities.append(unset | parity | {"reference": position})
            else:
                options |= parity
        totals = [
            {
                "values": values,
                "mean": isinstance(rule, SelectedMean),
                "weighted": True,
                "at_most": None if rule.at_most is None else float(rule.at_most),
                "at_least": None if rule.at_least is None else float(rule.at_least),
            }
            for rule, values in self.quantities
        ]
        plain = {"mean": False, "weighted": False}
        totals += [plain | form._asdict() for form in self.forms]
        columns = range(len(self.dataset.encoded.columns)) if space.monotone else ()
        policy = {
            "parities": parities,
            "totals": totals,
            "max_leaves": rules.max_leaf_nodes and int(rules.max_leaf_nodes),
            "monotone": [space.monotone.get(column, 0) for column in columns],
            "thresholds": space.thresholds,
            "column_budgets": [(costs, float(rule.at_most)) for rule, costs in space.budgets],
        }
        options |= {name: value for name, value in policy.items() if value}
        if self.dataset.costs is not None:
            options["costs"] = self.dataset.costs
        rate = rules.selection_rate
        return _core.Problem(
            self.dataset.table,
            self.dataset.labels.codes,
            self.n_classes,
            weights=self.weights,
            positive=self.positive,
            selection_rate=None if rate is None else (float(rate[0]), float(rate[1])),
            class_weight=[] if rules.class_weight is None else self.class_costs,
            min_samples_leaf=space.min_leaf_rows,
            leaf_penalty=float(rules.leaf_penalty),
            **options,
        )

    def objective_value(self, units: int) -> float:
        """An integer objective or bound of the engine's, in the user's terms."""
        return tidy_number(units * self.problem.cost_unit + self.problem.cost_offset)

    def decided(self, selected: NDArray[np.bool_], weights: Amounts | None) -> Decided:
        favourable = np.isin(np.arange(self.n_classes), self.positive)
        return Decided(favourable.take(self.dataset.labels.codes), selected, weights)

    def group_rows(self, comparison: Comparison) -> dict[str, Tally]:
        """The rows that have weight, in each of a comparison's groups that has any."""
        return self._group_rows[self.comparisons.index(comparison)]

    @cached_property
    def _group_rows(self) -> list[dict[str, Tally]]:
        first, *others = self.comparisons
        sums = (split_sum(rows, self.positive) for rows in self.cell_rows.tolist())
        found = [first.by_name([Tally(*both, 0, 0) for both in sums])]
        if not others:
            return found
        ones = None if self.weights is None else Amounts(np.sign(self.weights))
        rows = self.decided(np.zeros(self.dataset.encoded.n_rows, bool), ones)
        return found + [comparison.tally(rows) for comparison in others]

    def compared_rows(self, comparison: Comparison) -> list[tuple[str, str, int]]:
        """The (group, rate, rows in its denominator) of each rate that a comparison bounds."""
        if not comparison.bounds:
            return []
        groups, rates = self.group_rows(comparison), COMPARED_RATES[comparison.rule.fairness]
        return [
            (name, rate, rows.parts(rate)[1]) for rate in rates for name, rows in groups.items()
        ]

    def _check_groups(self, comparison: Comparison) -> None:
        """Refuse groups that cannot be compared."""
        if not comparison.bounds:
            return
        groups = self.group_rows(comparison)
        if len(groups) < 2:
            found = f"one value ({next(iter(groups))!r})" if groups else "no value"
            message = Message(
                "{}{} has {} in the training rows, so there are no groups to compare. "
                "Check the column, or fit without {}.",
                comparison.prefix,
                comparison.groups.source,
                found,
                "this rule" if comparison.prefix else parameter(list(comparison.bounds)[-1]),
            )
            raise ValueError(message)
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


def _for_engine(bound: float | Fraction) -> float | tuple[int, int]:
    """A float stands for a short fraction, so a longer one goes as its two parts."""
    if isinstance(bound, Fraction) and bound != exact_bound(float(bound)):
        return bound.numerator, bound.denominator
    return float(bound)


def tidy_number(value: float) -> float:
    """An int if the value is whole, and otherwise without the noise of a rounded unit."""
    if not value.is_integer():
        value = float(f"{value:.15g}")
    return int(value) if value.is_integer() and abs(value) < 2**63 else value
