"""What a tree must meet and what it is charged, as the user states them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.checks import about, check_choice, check_number, check_share, check_whole
from paritree.errors import Message, list_some, suggest
from paritree.limits import MAX_DEPTH

COMPARED_RATES = {
    "demographic_parity": ("selection_rate",),
    "equal_opportunity": ("true_positive_rate",),
    "predictive_equality": ("false_positive_rate",),
    "equalized_odds": ("true_positive_rate", "false_positive_rate"),
}
"""The rates that each kind of fairness compares between the groups."""


@dataclass(frozen=True, kw_only=True)
class Rules:
    """The parameters that define the problem, checked as far as is possible without data."""

    max_depth: int = 3
    fairness: str = "demographic_parity"
    max_disparity: float | None = None
    min_ratio: float | None = None
    pos_label: Any = None
    selection_rate: tuple[float, float] | None = None
    class_weight: Mapping[Any, float] | str | None = None
    min_samples_leaf: int = 1
    leaf_penalty: float = 0

    def __post_init__(self) -> None:
        check_whole("max_depth", self.max_depth, 0, MAX_DEPTH)
        check_choice("fairness", self.fairness, COMPARED_RATES)
        if self.max_disparity is not None:
            check_share("max_disparity", self.max_disparity)
        if self.min_ratio is not None:
            check_share("min_ratio", self.min_ratio)
        if self.selection_rate is not None:
            _check_range(self.selection_rate)
        check_whole("min_samples_leaf", self.min_samples_leaf, 1, 2**31 - 1)
        check_number("leaf_penalty", self.leaf_penalty)
        if not 0 <= self.leaf_penalty < math.inf:
            raise ValueError(f"leaf_penalty is {self.leaf_penalty}. Use a finite number from 0 up.")
        if isinstance(self.class_weight, str):
            check_choice("class_weight", self.class_weight, ["balanced"])
        elif self.class_weight is not None and not isinstance(self.class_weight, Mapping):
            raise TypeError(
                f"class_weight is {self.class_weight!r}. Use a dict from label to cost, 'balanced' "
                "or None."
            )

    @property
    def compares_groups(self) -> bool:
        return self.max_disparity is not None or self.min_ratio is not None

    def restrictions(self) -> dict[str, Any]:
        """The parameters that rule out some trees, with their values."""
        names = ("max_disparity", "min_ratio", "selection_rate", "min_samples_leaf")
        return {
            name: value
            for name in names
            if (value := getattr(self, name)) is not None
            and not (name == "min_samples_leaf" and value == 1)
        }


@lru_cache(maxsize=256)
def exact_bound(bound: float) -> Fraction:
    """The fraction that a bound stands for: the nearest with a denominator up to a million."""
    return Fraction(float(bound)).limit_denominator(10**6)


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


def _check_range(selection_rate: Any) -> None:
    if not isinstance(selection_rate, list | tuple | np.ndarray) or len(selection_rate) != 2:
        raise TypeError(
            f"selection_rate must be a pair (low, high), like (0.2, 0.3), not {selection_rate!r}."
        )
    low, high = selection_rate
    check_share("The low end of selection_rate", low)
    check_share("The high end of selection_rate", high)
    if low > high:
        raise ValueError(about("selection_rate", f"is ({low}, {high}). Put the low end first."))


def _class_position(parameter: str, label: Any, classes: NDArray[Any]) -> int:
    known = list(classes) if classes.dtype.kind in "mM" else classes.tolist()
    if label not in known:
        raise ValueError(
            f"{parameter} names {label!r}, which is not one of the labels. {suggest(label, known)}"
        )
    return known.index(label)
