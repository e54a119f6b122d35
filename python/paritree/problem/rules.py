"""What a tree must meet and what it is charged, as the user states them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Real
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from paritree.checks import about, check_choice, check_flag, check_number, check_range, check_whole
from paritree.errors import Message, list_some, parameter, pos_label_needed, suggest
from paritree.limits import MAX_DEPTH
from paritree.problem.constraints import (
    Constraint,
    Parity,
    SelectedQuantity,
    check_constraints,
    check_gaps,
)
from paritree.problem.space import check_category_sets, check_monotonic, checked_thresholds

Kind = TypeVar("Kind", bound=Constraint)

_RESTRICTIONS = (
    "max_disparity",
    "min_ratio",
    "selection_rate",
    "min_samples_leaf",
    "max_leaf_nodes",
    "monotonic_cst",
    "thresholds",
)
_OF_ONE_LABEL = ("equal_opportunity", "predictive_equality")


@dataclass(frozen=True, kw_only=True)
class Rules:
    """The parameters that define the problem, checked as far as is possible without data."""

    max_depth: int | None = 3
    max_leaf_nodes: int | None = None
    fairness: str = "demographic_parity"
    max_disparity: float | None = None
    min_ratio: float | None = None
    pos_label: Any = None
    selection_rate: tuple[float, float] | None = None
    class_weight: Mapping[Any, float] | str | None = None
    min_samples_leaf: float = 1
    leaf_penalty: float = 0
    monotonic_cst: Mapping[Any, int] | Sequence[int] | None = None
    thresholds: Mapping[Any, Any] | None = None
    category_sets: Any = False
    split_on_sensitive: bool = False
    constraints: Sequence[Constraint] | None = None
    compared: Sequence[str | int] = ()  # the sensitive columns of the two bounds; by default all

    def __post_init__(self) -> None:
        object.__setattr__(self, "constraints", check_constraints(self.constraints) or None)
        for name in ("monotonic_cst", "thresholds"):  # a pandas Series goes by its labels
            if hasattr(given := getattr(self, name), "index") and hasattr(given, "to_dict"):
                object.__setattr__(self, name, given.to_dict())
        check_gaps(self)
        if self.selection_rate is not None:
            check_range("selection_rate", self.selection_rate)
        check_number("leaf_penalty", self.leaf_penalty)
        if not 0 <= self.leaf_penalty < math.inf:
            raise ValueError(f"leaf_penalty is {self.leaf_penalty}. Use a finite number from 0 up.")
        check_flag("split_on_sensitive", self.split_on_sensitive)
        self._check_shape()
        if isinstance(self.class_weight, str):
            check_choice("class_weight", self.class_weight, ["balanced"])
        elif self.class_weight is not None and not isinstance(self.class_weight, Mapping):
            raise TypeError(
                f"class_weight is {self.class_weight!r}. Use a dict from label to cost, 'balanced' "
                "or None."
            )

    @staticmethod
    def among(values: Mapping[str, Any]) -> "Rules":
        """The rules among some parameters by name."""
        names = Rules.__dataclass_fields__.keys() & values
        return Rules(**{name: values[name] for name in names})

    @property
    def compares_groups(self) -> bool:
        return self.max_disparity is not None or self.min_ratio is not None

    def require_pos_label(self, labels: Sequence[Any], grouped: bool = True) -> None:
        """Refuse to guess the favourable label for a rule, or a disparity, that depends on it."""
        if self.pos_label is None:
            for need in self._needs_of_pos_label(len(labels), grouped):
                raise pos_label_needed(need, labels)

    def listed(self, kind: type[Kind]) -> list[Kind]:
        """The rules of one kind in `constraints`."""
        return [rule for rule in self.constraints or () if isinstance(rule, kind)]

    def restrictions(self) -> dict[str, Any]:
        """All that rules out some trees: parameters by name, and constraints as they print."""
        given = {name: getattr(self, name) for name in _RESTRICTIONS}
        given = {name: value for name, value in given.items() if value is not None}
        if self.min_samples_leaf == 1:
            del given["min_samples_leaf"]
        return given | {str(rule): rule for rule in self.constraints or ()}

    def without(self, name: str) -> Self:
        """These rules less one of their `restrictions`."""
        if name in _RESTRICTIONS:
            return replace(self, **{name: getattr(Rules, name)})
        return replace(self, constraints=[r for r in self.constraints or () if str(r) != name])

    def _needs_of_pos_label(self, n_labels: int, grouped: bool) -> Iterator[str]:
        # Between two labels, a gap in selection rates or in both error rates is the same for each.
        given = self.monotonic_cst if self.monotonic_cst is not None else ()
        needs = {
            "min_ratio": self.min_ratio is not None,
            "selection_rate": self.selection_rate is not None,
            "monotonic_cst": any(given.values() if isinstance(given, Mapping) else given),
            "max_disparity": self.max_disparity is not None and n_labels > 2,
        }
        yield from (parameter(name) for name, needed in needs.items() if needed)
        if grouped and self.fairness in _OF_ONE_LABEL:
            yield Message("{fairness=}{}", self.fairness)
        for rule in self.listed(Parity):
            one_sided = rule.min_ratio is not None or rule.reference is not None
            if one_sided or rule.fairness in _OF_ONE_LABEL or n_labels > 2:
                yield str(rule)
        yield from map(str, self.listed(SelectedQuantity))

    def _check_shape(self) -> None:
        if self.max_leaf_nodes is not None:
            check_whole("max_leaf_nodes", self.max_leaf_nodes, 1, 2**MAX_DEPTH)
        if self.max_depth is not None:
            check_whole("max_depth", self.max_depth, 0, MAX_DEPTH)
        elif self.max_leaf_nodes is None and not self.leaf_penalty:
            words = "{max_depth} must be a whole number, unless {leaf_penalty} or {max_leaf_nodes}"
            raise ValueError(Message(words + " limits the tree. Set one of the three."))
        least = self.min_samples_leaf
        if not (isinstance(least, Real | Decimal) and 0 < least < 1):
            check_whole("min_samples_leaf", least, 1, 2**31 - 1)
        check_monotonic(self.monotonic_cst)
        check_category_sets(self.category_sets)
        object.__setattr__(self, "thresholds", checked_thresholds(self.thresholds))


def positive_classes(pos_label: Any, classes: NDArray[Any]) -> tuple[int, ...]:
    """The positions in `classes` of the favourable ones; by default the last."""
    if pos_label is None:
        return (len(classes) - 1,)
    several = isinstance(pos_label, list | tuple | set | frozenset | np.ndarray)
    labels = list(pos_label) if several else [pos_label]
    positions = sorted({_class_position("pos_label", label, classes) for label in labels})
    if not 0 < len(positions) < len(classes):
        known = list_some(classes.tolist())
        raise ValueError(about("pos_label", f"must name some of the classes but not all: {known}."))
    return tuple(positions)


def _class_position(parameter: str, label: Any, classes: NDArray[Any]) -> int:
    known = list(classes) if classes.dtype.kind in "mM" else classes.tolist()
    if label not in known:
        raise ValueError(
            f"{parameter} names {label!r}, which is not one of the labels. {suggest(label, known)}"
        )
    return known.index(label)


def class_costs(
    class_weight: Mapping[Any, float] | str, classes: NDArray[Any], totals: NDArray[Any]
) -> list[float]:
    """The cost of deciding each class wrongly, given the total weight of each."""
    if isinstance(class_weight, str):
        mean = totals.sum() / np.count_nonzero(totals)
        return [float(mean / total) if total else 1.0 for total in totals]
    costs = [1.0] * len(classes)
    # As in scikit-learn, a label that is absent from a fold is no error if all present have a cost.
    complete = all(label in class_weight for label in classes)
    for label, cost in class_weight.items():
        check_number(f"class_weight[{label!r}]", cost)
        if not 0 <= cost < math.inf:
            raise ValueError(f"class_weight[{label!r}] is {cost}. Use a finite number from 0 up.")
        if not complete or label in list(classes):
            costs[_class_position("class_weight", label, classes)] = float(cost)
    if not any(costs):
        raise ValueError(
            Message("Every {class_weight} is 0, so no tree is better than another. Raise one.")
        )
    return costs
