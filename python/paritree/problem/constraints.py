"""The rules that a user lists in `constraints`, checked as far as is possible without data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from itertools import pairwise
from typing import Any

import numpy as np

from paritree.checks import check_choice, check_finite, check_flag, check_share
from paritree.errors import suggest
from paritree.problem.rates import COMPARED_RATES


@dataclass(frozen=True, repr=False)
class Constraint:
    """A rule prints as the call that makes it, which is its name in results and errors."""

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, _plain(getattr(self, field.name)))
        try:
            self._check()
        except (TypeError, ValueError) as error:
            name = str(self) if len(str(self)) < 200 else type(self).__name__
            raise type(error)(f"{name}: {error}") from None

    def to_dict(self) -> dict[str, Any]:
        """The rule as a policy file and a model file state it."""
        values = ((field, getattr(self, field.name)) for field in fields(self))
        given = {field.name: value for field, value in values if value != field.default}
        return {"rule": type(self).__name__, **given}

    def __repr__(self) -> str:
        (_, rule), (_, first), *rest = self.to_dict().items()
        words = (f"{k}={list(v) if isinstance(v, tuple) else v!r}" for k, v in rest)
        first = list(first) if isinstance(first, tuple) else first
        return f"{rule}({', '.join([repr(first), *words])})"

    def _check(self) -> None:
        raise NotImplementedError


@dataclass(frozen=True, repr=False)
class Parity(Constraint):
    """A bound of its own on one column of `sensitive_features`, or on the intersections of several.

    A row with no value there is in no group for this rule, and counts everywhere else.

    Parameters
    ----------
    max_disparity, min_ratio, fairness
        As for `FairTreeClassifier`.
    reference : group, optional
        Makes the bound one-sided: each other group's rate is at least this one's minus
        `max_disparity`, and at least `min_ratio` times it.
    bins : list of numbers, optional
        `[25, 62]` makes the groups "< 25", "25 to < 62" and ">= 62".
    probabilities : bool, default=False
        The columns hold each row's probability of each group. A group's rate is then estimated,
        as its coefficient in the least-squares fit of the decisions on those columns.
    """

    column: str | int | Sequence[str | int]
    _: KW_ONLY
    max_disparity: float | None = None
    min_ratio: float | None = None
    fairness: str = "demographic_parity"
    reference: Any = None
    bins: Sequence[float] | None = None
    probabilities: bool = False

    @property
    def columns(self) -> tuple[Any, ...]:
        return self.column if isinstance(self.column, tuple) else (self.column,)

    def _check(self) -> None:
        if not self.columns or len(set(map(_check_column, self.columns))) < len(self.columns):
            raise ValueError("Give the name of one column, or of several different ones.")
        check_gaps(self)
        if self.max_disparity is None and self.min_ratio is None:
            raise ValueError("It bounds nothing. Give max_disparity, min_ratio or both.")
        check_flag("probabilities", self.probabilities)
        if self.probabilities and (len(self.columns) < 2 or self.bins is not None):
            raise ValueError("With probabilities, list a column for each group, and give no bins.")
        if self.bins is not None:
            if not isinstance(self.bins, tuple) or not self.bins:
                raise TypeError(
                    "bins must list the numbers at which bands begin, such as [25, 62]."
                )
            for edge in self.bins:
                check_finite("Each of bins", edge)
            if any(low >= high for low, high in pairwise(self.bins)):
                raise ValueError("bins are out of order. List each edge once, the lowest first.")


class Shorthand(Parity):
    """What the parameters `max_disparity`, `min_ratio` and `fairness` say. It may bound nothing."""

    def _check(self) -> None:
        """They were checked under their own names."""


@dataclass(frozen=True, repr=False)
class SelectedQuantity(Constraint):
    column: str | int
    _: KW_ONLY
    at_most: float | None = None
    at_least: float | None = None

    def _check(self) -> None:
        _check_column(self.column)
        if self.at_most is None and self.at_least is None:
            raise ValueError("It bounds nothing. Give at_most, at_least or both.")
        for name in ("at_most", "at_least"):
            if getattr(self, name) is not None:
                check_finite(name, getattr(self, name))
        if self.at_most is not None and self.at_least is not None and self.at_least > self.at_most:
            raise ValueError("at_least is above at_most. Exchange them.")


class SelectedTotal(SelectedQuantity):
    """Bounds the selected rows' weighted sum of a column of `quantities`, or else of `X`."""


class SelectedMean(SelectedQuantity):
    """Bounds the selected rows' weighted mean of a column of `quantities`, or else of `X`.

    Selecting nobody meets it.
    """


@dataclass(frozen=True, repr=False)
class ColumnBudget(Constraint):
    """The columns that the tree uses cost at most this much.

    Each costs 1. With a dict of `costs`, those that it does not name cost 0, so
    `ColumnBudget(1, {"a": 1, "b": 1})` forbids a pair.
    """

    at_most: float
    costs: Mapping[str | int, float] | None = None

    def __hash__(self) -> int:
        return hash(self.at_most)

    def _check(self) -> None:
        if self.costs is not None and not isinstance(self.costs, Mapping):
            raise TypeError("costs must be a dict from column to cost.")
        costs = {f"The cost of {_check_column(k)!r}": v for k, v in (self.costs or {}).items()}
        for name, amount in {"at_most": self.at_most, **costs}.items():
            check_finite(name, amount)
            if amount < 0:
                raise ValueError(f"{name} is {amount}. Use a number from 0 up.")


KINDS = {kind.__name__: kind for kind in (Parity, SelectedTotal, SelectedMean, ColumnBudget)}


def check_gaps(rule: Any) -> None:
    """The bounds between groups, of a Parity or among the parameters."""
    check_choice("fairness", rule.fairness, COMPARED_RATES)
    for name in ("max_disparity", "min_ratio"):
        if getattr(rule, name) is not None:
            check_share(name, getattr(rule, name))


def check_constraints(given: Any) -> tuple[Constraint, ...]:
    """The rules that `constraints` lists. It may also be None, or one rule alone."""
    if given is None:
        return ()
    several = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
    for rule in (rules := tuple(given) if several else (given,)):
        if not isinstance(rule, Constraint):
            raise TypeError(f"constraints holds {rule!r}. List rules from {', '.join(KINDS)}.")
    return rules


def constraint_from_dict(stated: Any) -> Constraint:
    """The inverse of `to_dict`."""
    name = stated.get("rule") if isinstance(stated, Mapping) else None
    if not isinstance(name, str) or name not in KINDS:
        raise ValueError(f"There is no rule {name or stated!r}. {suggest(name, KINDS)}")
    given = {key: value for key, value in stated.items() if key != "rule"}
    keys = [field.name for field in fields(KINDS[name])]
    for key in given:
        if key not in keys:
            raise ValueError(f"{name} has no key {key!r}. {suggest(key, keys)}")
    if keys[0] not in given:
        raise ValueError(f"{name} lacks its key {keys[0]!r}. Add it.")
    rule: Constraint = KINDS[name](**given)
    return rule


def _plain(value: Any) -> Any:
    """A copy in Python's own types, so that a rule compares, prints and saves alike."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return tuple(map(_plain, value))
    return value


def _check_column(column: Any) -> Any:
    if isinstance(column, bool) or not isinstance(column, str | int):
        raise TypeError(f"A column is a name or a position, not {column!r:.60}.")
    return column
