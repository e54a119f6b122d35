"""The tree as one CASE expression in SQL, where a missing value is NULL."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from paritree.data import Column
from paritree.data.coded import Category, to_category
from paritree.data.times import describe_time
from paritree.errors import suggest
from paritree.tree import Node, TreeStructure

# A whole number up to here is exact in any column's type, single precision included.
_EXACT_EVERYWHERE = 2**24
_DIALECT_NAMES = {
    "postgresql": "postgres",
    "sqlserver": "tsql",
    "mssql": "tsql",
    "mariadb": "mysql",
}


def to_sql(tree: TreeStructure, dialect: str | None = None) -> str:
    """One WHEN for each leaf, from left to right, in standard SQL or a dialect of sqlglot's.

    The first WHEN that holds decides, so each needs only the tests at which its path goes left.
    One that NULL leaves unknown sends the row right.
    """
    _refuse_ambiguous_names(tree)
    spell = _speller(dialect)
    *rules, (_, otherwise) = _rules(tree, 0, (), spell)
    if not rules:
        return f"CASE WHEN 1 = 1 THEN {otherwise} END"
    lines = [f"  WHEN {' AND '.join(tests)} THEN {decision}" for tests, decision in rules]
    return "\n".join(["CASE", *lines, f"  ELSE {otherwise}", "END"])


def _speller(dialect: str | None) -> Callable[[str], str]:
    """What turns a test or a value in standard SQL into the dialect."""
    if dialect is None:
        return str
    import sqlglot
    from sqlglot import exp

    name = _DIALECT_NAMES.get(dialect.lower(), dialect.lower())
    known = [member.value for member in sqlglot.Dialects if member.value]
    if name not in known:
        raise ValueError(f"There is no SQL dialect {dialect!r}. {suggest(dialect, known)}")

    def columns(expression: Any) -> set[str]:
        return {column.name for column in expression.find_all(exp.Column)}

    def national(node: Any) -> Any:
        """Without the N, SQL Server loses the letters that its code page lacks."""
        return exp.National(this=node.this) if node.is_string and not node.this.isascii() else node

    def spell(standard: str) -> str:
        parsed = sqlglot.parse_one(standard)
        if name in ("tsql", "fabric"):
            if isinstance(parsed, exp.Boolean):  # which, standing alone, would become a test
                return str(int(parsed.this))
            parsed = parsed.transform(national)
        spelt = parsed.sql(name)
        if columns(sqlglot.parse_one(spelt, read=name)) != columns(parsed):
            raise ValueError(
                f"In {dialect}, {columns(parsed).pop()!r} cannot name a column. "
                "Rename it and fit again."
            )
        return spelt

    return spell


def _refuse_ambiguous_names(tree: TreeStructure) -> None:
    spellings = Counter(name.lower() for name in tree.schema.names)
    for column in tree.used_columns:
        name = tree.schema.names[column]
        if spellings[name.lower()] > 1:
            raise ValueError(
                f"Column {name!r} differs from another only in letter case, which many databases "
                "ignore, so the SQL could read the wrong one. Rename it and fit again."
            )


def _rules(
    tree: TreeStructure, index: int, tests: tuple[str, ...], spell: Callable[[str], str]
) -> Iterator[tuple[tuple[str, ...], str]]:
    node = tree.nodes[index]
    if node.is_leaf:
        yield tests, spell(_literal(to_category(tree.classes[node.decision])))
    else:
        test = spell(_test(node, tree.schema.columns[node.column]))
        yield from _rules(tree, node.left, (*tests, test), spell)
        yield from _rules(tree, node.right, tests, spell)


def _test(node: Node, column: Column) -> str:
    name = _quoted(column.name, '"')
    if node.threshold is None:
        if node.category is None:
            return f"{name} IS NULL"
        return f"{name} = {_literal(node.category)}"
    if column.order:  # a value outside the order goes as a gap does
        listed = column.apart_from_gaps(node.threshold, node.missing_left)
        test = f"{name} {'NOT ' * node.missing_left}IN ({', '.join(map(_literal, listed))})"
        test = test if listed else f"{name} IS NOT NULL" if node.missing_left else "1 = 0"
    elif node.threshold == math.inf:
        test = f"{name} IS NOT NULL"
    elif column.kind == "datetime":
        zone = "+00:00" if column.unit else ""
        test = f"{name} <= '{_timestamp(int(node.threshold))}{zone}'"
    elif column.kind == "integer":
        test = f"{name} <= {math.floor(node.threshold)}"
    else:
        test = f"{name} <= {_literal(float(node.threshold))}"
        test += " /* seconds */" if column.unit else ""
    return f"({test} OR {name} IS NULL)" if node.missing_left else test


def _timestamp(nanoseconds: int) -> str:
    """Written out in full, because SQLite compares times as text."""
    whole, _, fraction = describe_time(nanoseconds).partition(".")
    if " " not in whole:
        whole += " 00:00:00"
    return f"{whole}.{fraction:0<{6 if len(fraction) <= 6 else 9}}" if fraction else whole


def _literal(value: Category) -> str:
    if isinstance(value, str):
        return _quoted(value, "'")
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if not isinstance(value, float):
        return str(value)
    if value.is_integer() and abs(value) <= _EXACT_EVERYWHERE:
        return str(int(value))
    # Without an exponent the literal is a decimal, which is rounded to the column's own type.
    digits, _, exponent = repr(value).partition("e")
    return f"{digits}E{int(exponent or 0)}"


def _quoted(text: str, quote: str) -> str:
    if "\0" in text:
        raise ValueError(
            f"SQL cannot hold the NUL character in {text!r}. Remove it from the data and fit again."
        )
    return quote + text.replace(quote, quote * 2) + quote
