"""Splits and paths in words, with the columns' own names and units."""

import datetime
import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from paritree.data import Column, Schema
from paritree.data.coded import Category
from paritree.data.times import describe_time
from paritree.names import Names
from paritree.tree.nodes import Node


@dataclass(frozen=True)
class Wording:
    """Whose names to use, and whether to write `age <= 30` as a sentence: "age is at most 30"."""

    names: Names = field(default_factory=Names)
    sentence: bool = False

    @staticmethod
    def of(names: Any, sentence: bool = False) -> "Wording":
        return Wording(Names.of(names), sentence)

    def category(self, column: Column, category: Category) -> str:
        """Quoted only where the bare text would mislead."""
        text = self.names.value(column.name, category)
        if isinstance(category, str) and (
            text in ("", "missing") or text != text.strip() or "," in text or not text.isprintable()
        ):
            return repr(text)
        return text

    def threshold(self, column: Column, threshold: float | int) -> str:
        """The shortest text that stands for exactly this threshold."""
        if column.kind == "datetime":
            return describe_time(int(threshold))
        if column.order:
            position = min(max(int(threshold), 0), len(column.order) - 1)
            return self.category(column, column.order[position])
        if band := column.band_at(threshold):
            return self.category(column, band)
        if column.unit and 0 <= threshold < 1e9 and threshold == round(threshold, 6):
            return str(datetime.timedelta(seconds=threshold))
        grouping = "," * (self.sentence and abs(threshold) >= 10_000)  # a year has no comma
        return format(threshold + 0, grouping).removesuffix(".0")  # adding 0 turns -0.0 into 0.0


PLAIN = Wording()


@dataclass(frozen=True)
class Interval:
    """The values with `low < x <= high`, and the missing ones if `missing`."""

    column: Column
    low: float | int = -math.inf
    high: float | int = math.inf
    missing: bool = True

    @property
    def is_empty(self) -> bool:
        return self.low >= self.high and not self.missing

    def narrow(self, node: Node, left: bool) -> "Interval":
        assert node.threshold is not None
        missing = self.missing and node.missing_left == left
        if left:
            return replace(self, high=min(self.high, node.threshold), missing=missing)
        return replace(self, low=max(self.low, node.threshold), missing=missing)

    def describe(self, is_missing: bool | None = None, wording: Wording = PLAIN) -> str:
        """In words, for the whole branch or for a row whose value is known to be missing or not."""
        name = wording.names.column(self.column.name)
        only_gaps, gap = bool(is_missing or self.low >= self.high), self.column.gap_word
        if only_gaps or (self.low, self.high) == (-math.inf, math.inf):
            return Membership(self.column, (gap,), only_gaps).describe(wording=wording)
        low, high = (
            None if abs(end) == math.inf else wording.threshold(self.column, end)
            for end in (self.low, self.high)
        )
        if self.column.order == (False, True) and not (low and high):
            text = Membership(self.column, (bool(low),), True).describe(wording=wording)
        elif wording.sentence:
            timed = self.column.kind == "datetime"
            words = ("after", "no later than") if timed else ("above", "at most")
            ends = (f"{word} {end}" for word, end in zip(words, (low, high), strict=True) if end)
            text = f"{name} is {' and '.join(ends)}"
        elif low and high:
            text = f"{low} < {name} <= {high}"
        else:
            text = f"{name} > {low}" if low else f"{name} <= {high}"
        # Where training had no gaps, naming their side on every line would only be noise.
        if is_missing is None and self.missing and self.column.has_missing:
            return f"{text} or {wording.category(self.column, gap)}"
        return text


@dataclass(frozen=True)
class Membership:
    """Any of `categories` if `equal`, or else any category but those."""

    column: Column
    categories: tuple[Category, ...] = ()
    equal: bool = False

    @property
    def is_empty(self) -> bool:
        return self.equal and not self.categories

    def narrow(self, node: Node, left: bool) -> "Membership":
        if self.equal:
            kept = (value for value in self.categories if (value in node.members) == left)
            return replace(self, categories=tuple(kept))
        further = tuple(value for value in node.members if value not in self.categories)
        return replace(self, categories=further if left else self.categories + further, equal=left)

    def describe(self, is_missing: bool | None = None, wording: Wording = PLAIN) -> str:
        return " ".join(self.phrases(wording))

    def phrases(self, wording: Wording = PLAIN) -> list[str]:
        """The words, cut where a line may break."""
        name, negation = wording.names.column(self.column.name), "not " * (not self.equal)
        if self.categories == (None,):
            return [f"{name} is {negation}missing"]
        *others, last = [wording.category(self.column, c) for c in self.categories] or [""]
        if len(self.categories) == 1:
            sign = f"is {negation}" if wording.sentence else "= " if self.equal else "!= "
            return [f"{name} {sign}{last}"]
        listed = [f"{value}," for value in others]
        if wording.sentence and others:
            opening = f"{name} is {'one' if self.equal else 'none'} of"
            return [opening, *listed[:-1], others[-1], f"or {last}"]
        first, *rest = [*listed, f"{last}}}"]
        return [f"{name} {negation}in", f"{{{first}", *rest]


Condition = Interval | Membership


def merge_path(schema: Schema, path: Iterable[tuple[Node, bool]]) -> dict[int, Condition]:
    """One condition for each column on a path of (split, went left), in order of appearance."""
    merged: dict[int, Condition] = {}
    for node, left in path:
        if node.column not in merged:
            kind = Membership if node.threshold is None else Interval
            merged[node.column] = kind(schema.columns[node.column])
        merged[node.column] = merged[node.column].narrow(node, left)
    return merged
