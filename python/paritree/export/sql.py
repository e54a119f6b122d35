"""The tree as one CASE expression in standard SQL, where a missing value is NULL."""

import math
from collections import Counter
from collections.abc import Iterator

from paritree.data import Column
from paritree.data.coded import Category, to_category
from paritree.data.times import describe_time
from paritree.tree import Node, TreeStructure

# A whole number up to here is exact in any column's type, single precision included.
_EXACT_EVERYWHERE = 2**24


def to_sql(tree: TreeStructure) -> str:
    """One WHEN for each leaf, from left to right.

    The first WHEN that holds decides, so each needs only the tests at which its path goes left.
    No test is negated, and one that NULL leaves unknown sends the row right.
    """
    _refuse_ambiguous_names(tree)
    *rules, (_, otherwise) = _rules(tree, 0, ())
    if not rules:
        return f"CASE WHEN 1 = 1 THEN {otherwise} END"
    lines = [f"  WHEN {' AND '.join(tests)} THEN {decision}" for tests, decision in rules]
    return "\n".join(["CASE", *lines, f"  ELSE {otherwise}", "END"])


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
    tree: TreeStructure, index: int, tests: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], str]]:
    node = tree.nodes[index]
    if node.is_leaf:
        yield tests, _literal(to_category(tree.classes[node.decision]))
    else:
        yield from _rules(tree, node.left, (*tests, _test(node, tree.schema.columns[node.column])))
        yield from _rules(tree, node.right, tests)


def _test(node: Node, column: Column) -> str:
    name = _quoted(column.name, '"')
    if node.threshold is None:
        if node.category is None:
            return f"{name} IS NULL"
        return f"{name} = {_literal(node.category)}"
    if node.threshold == math.inf:
        test = f"{name} IS NOT NULL"
    elif column.kind == "datetime":
        test = f"{name} <= '{_timestamp(int(node.threshold))}'"
    elif column.kind == "integer":
        test = f"{name} <= {math.floor(node.threshold)}"
    else:
        test = f"{name} <= {_literal(float(node.threshold))}"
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
