"""The tree as one CASE expression in SQL."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from paritree.data import Column
from paritree.data.coded import Category, to_category
from paritree.data.spelling import COMMON_GAP_WORDS
from paritree.data.times import DAY, SECOND, describe_time
from paritree.export.dialects import PORTABLE, Dialect, find_dialect
from paritree.export.logic import Logic, Operand, bands, scored_label
from paritree.tree import TreeStructure

# A whole number up to here is exact in any column's type, single precision included.
_EXACT_EVERYWHERE = 2**24

_Rules = list[tuple[tuple[str, ...], str]]  # each leaf's tests and its answer


def to_sql(tree: TreeStructure, dialect: str | None = None, proba: bool = False) -> str:
    """One WHEN for each leaf, from left to right.

    The first WHEN that holds decides, so each needs only the tests at which its path goes left.
    """
    tree = (proba and tree.scores) or tree
    _refuse_ambiguous_names(tree)
    sql = _Sql(PORTABLE if dialect is None else find_dialect(dialect))
    decisions = tree.classes[[node.decision for node in tree.nodes]]
    answers = tree.favourable_shares.tolist() if proba else list(map(to_category, decisions))

    def leaf(index: int) -> _Rules:
        return [((), sql.literal(answers[index]))]

    def split(_: int, test: str, left: _Rules, right: _Rules) -> _Rules:
        return [((test, *tests), answer) for tests, answer in left] + right

    *rules, (_, otherwise) = sql.walk(tree, leaf, split)
    scored = re.sub(r"[^\w <>=.+-]", "_", scored_label(tree))  # nothing that could end a comment
    start = f"CASE /* the probability of {scored} */" if proba else "CASE"
    if not rules:
        return f"{start} WHEN 1 = 1 THEN {otherwise} END"
    # No decision is better than a wrong one.
    rules = [((test,), "NULL") for test in sql.unreadable.values()] + rules
    lines = [f"  WHEN {' AND '.join(tests)} THEN {answer}" for tests, answer in rules]
    return "\n".join([start, *lines, f"  ELSE {otherwise}", "END"])


def _refuse_ambiguous_names(tree: TreeStructure) -> None:
    spellings = Counter(name.lower() for name in tree.schema.names)
    for column in tree.used_columns:
        name = tree.schema.names[column]
        if spellings[name.lower()] > 1:
            raise ValueError(
                f"Column {name!r} differs from another only in letter case, which many databases "
                "ignore, so the SQL could read the wrong one. Rename it and fit again."
            )


class _Sql(Logic[str]):
    format = "SQL"

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.unreadable: dict[str, str] = {}  # by column, the test for text that would be misread

    def holds(self, x: Operand, value: float | int) -> bool:
        return True

    def missing(self, x: Operand) -> str:
        null, nan = f"{self._value(x)} IS NULL", self._nan(x)
        return self.either(null, nan) if nan else null

    def present(self, x: Operand) -> str:
        nan = self._nan(x)
        return f"{self._value(x)} IS NOT NULL" + (nan and f" AND NOT ({nan})")

    def at_most(self, x: Operand, threshold: float | int) -> str:
        if x.type == "datetime":
            return self._time(x, "<=", int(threshold))
        bound = math.floor(threshold) if x.type == "integer" else float(threshold)
        return f"{self._value(x)} <= {self.literal(bound)}" + " /* seconds */" * bool(x.column.unit)

    def among(self, x: Operand, values: Sequence[Any]) -> str:
        return self.either(*self._compare(x, values, "=", "IN"))

    def outside(self, x: Operand, values: Sequence[Any]) -> str:
        if self.dialect.name == "oracle" and "" in values:  # its NULL, which nothing is outside
            raise self._refusal(x.column, "text")
        return self.both(*self._compare(x, values, "<>", "NOT IN"))

    def join(self, operator: str, tests: Sequence[str]) -> str:
        return " AND ".join(tests) if operator == "and" else f"({' OR '.join(tests)})"

    def literal(self, value: Category) -> str:
        if isinstance(value, str):
            # Without the N, SQL Server loses the letters that its code page lacks.
            return "N" * (self.dialect.name in ("tsql", "fabric")) + self._quoted(value, "'")
        if isinstance(value, bool):
            return self.dialect.booleans[value]
        if not isinstance(value, float):
            return str(value)
        if value.is_integer() and abs(value) <= _EXACT_EVERYWHERE:
            return str(int(value))
        # Without an exponent the literal is a decimal, which is rounded to the column's own type.
        digits, _, exponent = repr(value).partition("e")
        return f"{digits}E{int(exponent or 0)}"

    def _compare(self, x: Operand, values: Sequence[Any], sign: str, listing: str) -> list[str]:
        if x.type == "datetime":
            tests = [self._time(x, sign, value) for value in values]
            if self.dialect is PORTABLE:  # SQLite compares text, which may be a day alone
                days = (describe_time(value) for value in values if not value % DAY)
                tests += [f"{self._value(x)} {sign} '{day}'" for day in days if not x.column.unit]
            return tests
        value, literals = self._value(x), list(map(self.literal, values))
        if x.type == "boolean" and x.column.folds and self.dialect.mixes_types:
            # These databases may hold a file's TRUE as text, which they would take for false.
            value = self._text(Operand(x.column, "folded"))
            literals = [f"'{word}'".lower() for v in values for word in (v, int(v), float(v))]
        elif x.type == "text":
            value = self.dialect.exact_text.format(x=self._text(x))
            literals = [self.dialect.text_literal.format(x=literal) for literal in literals]
        if len(literals) == 1:
            return [f"{value} {sign} {literals[0]}"]
        return [f"{value} {listing} ({', '.join(literals)})"]

    def _time(self, x: Operand, sign: str, nanoseconds: int) -> str:
        template = self.dialect.zoned_time if x.column.unit else self.dialect.time
        seconds, part = divmod(nanoseconds, SECOND)
        day, _, clock = describe_time(seconds * SECOND).partition(" ")
        if template is None or (part % 1000 and not self.dialect.nanoseconds):
            raise self._refusal(x.column, "times")
        fraction = f".{part:09d}".removesuffix("000") if part else ""
        when = {"day": day, "clock": clock or "00:00:00", "fraction": fraction, "seconds": seconds}
        return template.format(x=self._value(x), sign=sign, **when)

    def _nan(self, x: Operand) -> str:
        return self.dialect.nan.format(x=self._value(x)) if x.type == "number" else ""

    def _text(self, x: Operand) -> str:
        if self.dialect.text is None:
            raise self._refusal(x.column, "text")
        text = self.dialect.text.format(x=self._quoted(x.column.name, '"'))
        if x.form != "folded":
            return text
        return f"LOWER(TRIM({f'CAST({text} AS TEXT)' if self.dialect is PORTABLE else text}))"

    def _value(self, x: Operand) -> str:
        """The column's value. A plain import of a file leaves numbers and times as text."""
        dialect, name = self.dialect, self._quoted(x.column.name, '"')
        if x.type not in ("number", "datetime"):
            return name
        cases, is_number = self._words(x), x.type == "number"
        if bad := dialect.bad_number if is_number else dialect.bad_time:
            unknown = (f"NOT ({test})" for test, _ in cases)
            self.unreadable[name] = self.both(bad.format(x=name), *unknown)
        is_cast = is_number and (cases or (x.column.folds and dialect.mixes_types))
        value = dialect.number.format(x=name) if is_cast else name
        whens = (f"WHEN {test} THEN {self.literal(n) if n == n else 'NULL'}" for test, n in cases)
        return f"CASE {' '.join(whens)} ELSE {value} END" if cases else value

    def _words(self, x: Operand) -> list[tuple[str, float]]:
        """Tests for the texts among numbers or times, each with its number, or NaN for a gap."""
        column = x.column
        if x.form == "parsed":
            return [(self.among(text, spelt), meant) for text, spelt, meant in bands(column)]
        words = [code.lower() for code in column.gap_codes if isinstance(code, str)]
        words += COMMON_GAP_WORDS if column.folds and column.has_missing else ()
        # Only SQLite is sure to leave the type of a time alone as it passes through a CASE.
        is_safe = x.type == "number" or self.dialect.name in ("", "sqlite")
        if not (words and self.dialect.casts_to_text and is_safe):
            return []
        listed = ", ".join(map(self.literal, dict.fromkeys(words)))
        return [(f"{self._text(Operand(column, 'folded'))} IN ({listed})", math.nan)]

    def _quoted(self, text: str, quote: str) -> str:
        name = self.dialect.name
        if name == "sqlite" and quote == '"':
            quote = "`"  # or it would take a column that is absent for text
        standard = quote + self.checked_text(text).replace(quote, quote * 2) + quote
        return standard if name in ("", "sqlite") else _requoted(standard, name)

    def _refusal(self, column: Column, what: str) -> ValueError:
        return ValueError(
            f"The SQL for {self.dialect.name} cannot compare the {what} of column {column.name!r} "
            "exactly as the tree does. Choose another dialect or format, or fit without the column."
        )


@lru_cache(maxsize=2**10)  # each test quotes its column again
def _requoted(standard: str, dialect: str) -> str:
    """A name or a text in standard SQL, as the dialect quotes it."""
    from sqlglot import parse_one

    parsed = parse_one(standard)
    quoted = parsed.sql(dialect)
    if not parsed.is_string and parse_one(quoted, read=dialect).name != parsed.name:
        raise ValueError(
            f"In {dialect}, {parsed.name!r} cannot name a column. Rename it and fit again."
        )
    return quoted
