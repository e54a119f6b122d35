"""What a model remembers of its training table's columns."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from paritree.data.coded import Category

Kind = Literal["number", "integer", "datetime", "category"]


@dataclass(frozen=True)
class Column:
    """One column of `X`.

    A "number" is compared as a float64. An "integer" column holds whole numbers too large for
    that, and a "datetime" column nanoseconds since 1970; both are compared exactly, as Python ints.
    Ordered categories are a "number" column of positions in `order`.
    """

    name: str
    kind: Kind
    categories: tuple[Category, ...] = ()  # ascending, with None last if a training row had a gap
    has_missing: bool = False  # in the training rows
    order: tuple[Category, ...] = ()
    unit: str = field(default="", compare=False)  # "s" for durations, "UTC" for zoned times

    @cached_property
    def code_of(self) -> dict[Category, int]:
        return {category: code for code, category in enumerate(self.categories or self.order)}

    def apart_from_gaps(self, threshold: float, missing_left: bool) -> list[Category]:
        """The ordered categories on the side of a split that gaps do not take."""
        return [value for at, value in enumerate(self.order) if (at <= threshold) != missing_left]


@dataclass(frozen=True)
class Schema:
    """The columns in order. Unless `named`, they came from an array and are called x0, x1, ..."""

    columns: tuple[Column, ...]
    named: bool = True

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)
