"""The one walk of a tree that every runnable export shares, and each split as a test of raw values.

A format supplies five simple tests, `and` and `or`. Nothing is negated, so a format in which a gap
makes a test unknown needs no special care. Gap codes, spellings, bands, sets and single precision
are all turned into those tests here.
"""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from paritree.data import Column, describe_value
from paritree.data.encoding import FLOAT_EXACT
from paritree.data.spelling import value_key
from paritree.tree import Node, TreeStructure

Test = TypeVar("Test")
Code = TypeVar("Code")

ValueType = Literal["number", "integer", "datetime", "boolean", "text"]

_CASES = (str.lower, str.upper, str.title)


def host_type(column: Column) -> ValueType:
    """What a host holds the column's raw values as. An "integer" is too large for a double."""
    known = [value for value in column.code_of if value is not None]
    if column.holds_text:
        return "text"
    if not known:
        return "number" if column.kind == "category" else column.kind
    if all(isinstance(value, bool) for value in known):
        return "boolean"
    wide = any(isinstance(value, int) and abs(value) >= FLOAT_EXACT for value in known)
    return "integer" if wide else "number"


def scored_label(tree: TreeStructure) -> str:
    """What a score is the probability of. Unless pos_label named it, it may be no favour."""
    return " or ".join(describe_value(tree.classes[index]) for index in tree.positive)


class Operand(NamedTuple):
    """A column as it is stored, its text trimmed and in lower case, or its text as a number."""

    column: Column
    form: Literal["stored", "folded", "parsed"] = "stored"

    @property
    def type(self) -> ValueType:
        return "number" if self.form == "parsed" else host_type(self.column)


class Logic(ABC, Generic[Test]):
    """How one format tests a value. `at_most` and `among` must not hold for a gap."""

    format: str
    forbidden = "\0"  # a regular expression for the characters that it cannot hold

    @abstractmethod
    def missing(self, x: Operand) -> Test: ...

    @abstractmethod
    def present(self, x: Operand) -> Test: ...

    @abstractmethod
    def at_most(self, x: Operand, threshold: float | int) -> Test: ...

    @abstractmethod
    def among(self, x: Operand, values: Sequence[Any]) -> Test: ...

    @abstractmethod
    def outside(self, x: Operand, values: Sequence[Any]) -> Test: ...

    @abstractmethod
    def join(self, operator: Literal["and", "or"], tests: Sequence[Test]) -> Test: ...

    def holds(self, x: Operand, value: float | int) -> bool:
        """Whether a host can give the value exactly."""
        return x.type not in ("integer", "datetime") or abs(value) < 2**63

    def checked(self, x: Operand, value: Any) -> Any:
        if not isinstance(value, str) and not self.holds(x, value):
            raise ValueError(
                f"The split on column {x.column.name!r} lies outside the 64-bit numbers that "
                f"{self.format} compares exactly. Rescale the column, or export SQL."
            )
        return value

    def checked_text(self, text: str) -> str:
        if found := re.search(self.forbidden, text):
            character = "NUL" if found[0] == "\0" else repr(found[0])
            raise ValueError(
                f"{self.format} cannot hold the character {character} in {text.strip()!r:.80}. "
                "Remove it from the data and fit again."
            )
        return text

    def both(self, *tests: Test) -> Test:
        return self.join("and", tests) if tests[1:] else tests[0]

    def either(self, *tests: Test) -> Test:
        return self.join("or", tests) if tests[1:] else tests[0]

    def walk(
        self,
        tree: TreeStructure,
        leaf: Callable[[int], Code],
        split: Callable[[int, Test, Code, Code], Code],
    ) -> Code:
        """The root's code. `split` gets a node, the test that sends a row left, and both sides."""

        def visit(index: int) -> Code:
            node = tree.nodes[index]
            if node.is_leaf:
                return leaf(index)
            column = tree.schema.columns[node.column]
            test = self._by_category if node.threshold is None or column.order else self._by_size
            return split(index, test(node, column), visit(node.left), visit(node.right))

        return visit(0)

    def _by_category(self, node: Node, column: Column) -> Test:
        x = Operand(column)
        if node.threshold is None:
            tests = [self.among(*form) for form in _forms(column, _raw(column, node.members))]
            return self.either(*tests, *([self.missing(x)] if None in node.members else []))
        # A value outside the order goes as a gap does.
        cut = node.threshold
        listed = [v for at, v in enumerate(column.order) if (at <= cut) != node.missing_left]
        forms = _forms(column, _raw(column, listed))
        if not node.missing_left:
            tests = [self.among(*form) for form in forms]
            return self.either(*tests) if tests else self.both(self.present(x), self.missing(x))
        tests = [self.outside(*form) for form in forms] or [self.present(x)]
        return self.either(self.both(*tests), self.missing(x))

    def _by_size(self, node: Node, column: Column) -> Test:
        assert node.threshold is not None
        x, cut = Operand(column, "parsed" if column.holds_text else "stored"), node.threshold
        cut = column.bound(cut) if column.kind == "number" else cut
        test = self.present(x) if cut == math.inf else self.at_most(x, cut)
        codes = column.gap_codes if column.holds_text else column.written_as(None)
        numbers = (code for code in codes if isinstance(code, int | float))
        # A host cannot give a date that its times do not reach, such as 9999-12-31.
        given = (code for code in numbers if x.type != "datetime" or self.holds(x, code))
        astray = [code for code in given if (code <= cut) != node.missing_left]
        if node.missing_left:
            return self.either(test, *([self.among(x, astray)] if astray else []), self.missing(x))
        return self.both(test, self.outside(x, astray)) if astray else test


def bands(column: Column) -> Iterator[tuple[Operand, list[str], float]]:
    """For a parsed operand: the texts that are no numerals, with their number or NaN for a gap."""
    for number in (None, *dict.fromkeys(number for _, number in column.spellings)):
        texts = [text for text, meant in column.spellings if meant == number]
        for x, spelt in _forms(column, _raw(column, [None]) if number is None else texts):
            yield x, spelt, math.nan if number is None else float(number)


def pattern_of(texts: Sequence[str]) -> str:
    """A regular expression for any of the texts, which PCRE, RE2 and Java read alike."""
    escaped = (re.sub(r"\W", lambda sign: f"\\x{{{ord(sign[0]):x}}}", text) for text in texts)
    return f"({'|'.join(escaped)})"


def _raw(column: Column, categories: Sequence[Any]) -> list[Any]:
    """The values that are read as these categories, as the host holds them."""
    values = [value for category in categories for value in column.written_as(category)]
    if not column.holds_text:
        return values
    blank = [""] if column.folds and None in categories and "" not in column.code_of else []
    return list(dict.fromkeys([*map(describe_value, values), *blank]))


def _forms(column: Column, values: list[Any]) -> list[tuple[Operand, list[Any]]]:
    """Some raw values as they were seen, and where the column folds, in any letter case too."""
    folded = []
    if column.folds and column.holds_text:
        # Hosts agree on the lower case of ASCII alone, and in some locales not of its capitals.
        folded = [*dict.fromkeys(text.strip(" ").lower() for text in values if text.isascii())]
        cased = (case(text) for text in values if not text.isascii() for case in _CASES)
        keys = {*map(value_key, values)}
        values = [*dict.fromkeys([*values, *(text for text in cased if value_key(text) in keys)])]
    seen = [value for value in values if value not in folded]
    forms = ((Operand(column), seen), (Operand(column, "folded"), folded))
    return [(x, listed) for x, listed in forms if listed]
