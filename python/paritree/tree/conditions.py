"""Splits and paths in words, with the columns' own names and units."""

import datetime
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from paritree.data import Column, Schema, describe_value
from paritree.data.coded import Category
from paritree.data.times import describe_time
from paritree.tree.nodes import Node


@dataclass(frozen=True)
class Interval:
    """The values with `low < x <= high`, and the missing ones if `missing`."""

    column: Column
    low: float | int = -math.inf
    high: float | int = math.inf
    missing: bool = True

    def narrow(self, node: Node, left: bool) -> "Interval":
        assert node.threshold is not None
        missing = self.missing and node.missing_left == left
        if left:
            return replace(self, high=min(self.high, node.threshold), missing=missing)
        return replace(self, low=max(self.low, node.threshold), missing=missing)

    def describe(self, is_missing: bool | None = None) -> str:
        """In words, for the whole branch or for a row whose value is known to be missing or not."""
        name = self.column.name
        if is_missing or self.low >= self.high:
            return f"{name} is missing"
        if self.low == -math.inf and self.high == math.inf:
            return f"{name} is not missing"
        if self.low == -math.inf:
            text = f"{name} <= {describe_threshold(self.column, self.high)}"
        elif self.high == math.inf:
            text = f"{name} > {describe_threshold(self.column, self.low)}"
        else:
            low, high = (describe_threshold(self.column, end) for end in (self.low, self.high))
            text = f"{low} < {name} <= {high}"
        # Where training had no gaps, naming their side on every line would only be noise.
        if is_missing is None and self.missing and self.column.has_missing:
            return f"{text} or missing"
        return text


@dataclass(frozen=True)
class Membership:
    """The one category in `categories` if `equal`, or else any category but those."""

    column: Column
    categories: tuple[Category, ...] = ()
    equal: bool = False

    def narrow(self, node: Node, left: bool) -> "Membership":
        if left:
            return replace(self, categories=(node.category,), equal=True)
        return self if self.equal else replace(self, categories=(*self.categories, node.category))

    def describe(self, is_missing: bool | None = None) -> str:
        name = self.column.name
        if self.categories == (None,):
            return f"{name} is missing" if self.equal else f"{name} is not missing"
        values = [_describe_category(category) for category in self.categories]
        if len(values) > 1:
            return f"{name} not in ({', '.join(values)})"
        return f"{name} {'=' if self.equal else '!='} {values[0]}"


def merge_path(
    schema: Schema, path: Iterable[tuple[Node, bool]]
) -> dict[int, Interval | Membership]:
    """One condition for each column on a path of (split, went left), in order of appearance."""
    merged: dict[int, Interval | Membership] = {}
    for node, left in path:
        if node.column not in merged:
            kind = Membership if node.threshold is None else Interval
            merged[node.column] = kind(schema.columns[node.column])
        merged[node.column] = merged[node.column].narrow(node, left)
    return merged


def describe_threshold(column: Column, threshold: float | int) -> str:
    """The shortest text that stands for exactly this threshold."""
    if column.kind == "datetime":
        return describe_time(int(threshold))
    if column.order:
        return _describe_category(column.order[min(max(int(threshold), 0), len(column.order) - 1)])
    if column.unit and 0 <= threshold < 1e9 and threshold == round(threshold, 6):
        return str(datetime.timedelta(seconds=threshold))
    return repr(threshold + 0).removesuffix(".0")  # adding 0 turns -0.0 into 0.0


def _describe_category(category: Category) -> str:
    """Quoted only where the bare text would mislead."""
    text = describe_value(category)
    if isinstance(category, str) and (
        text in ("", "missing") or text != text.strip() or "," in text or not text.isprintable()
    ):
        return repr(text)
    return text
