"""What a tree may show of its training table once it leaves the process."""

from collections.abc import Sequence
from dataclasses import replace

from paritree.data import Column, Schema
from paritree.data.coded import Category, category_order
from paritree.tree.nodes import Node

_ANY_TEXT = "(other)"


def disclosed(schema: Schema, nodes: Sequence[Node]) -> Schema:
    """The schema with only the values that the nodes need, and the common categories beside them.

    No decision changes, since a category that no split names goes where an unseen one does.
    """
    tested: dict[int, set[Category]] = {}
    for node in nodes:
        if not node.is_leaf:
            tested.setdefault(node.column, set()).update(node.members)
    columns = (
        _thinned(column, tested[index]) if index in tested else _emptied(column)
        for index, column in enumerate(schema.columns)
    )
    return replace(schema, columns=tuple(columns))


def _emptied(column: Column) -> Column:
    kind = "category" if column.order or column.holds_text else column.kind
    return Column(column.name, kind, has_missing=column.has_missing, unit=column.unit)


def _thinned(column: Column, tested: set[Category]) -> Column:
    if column.kind != "category":
        return column  # a threshold tests every ordered category and every band
    shown = {None, *tested, *column.common}
    thinned = replace(
        column,
        categories=tuple(v for v in column.categories if v in shown or isinstance(v, bool)),
        spellings=tuple(pair for pair in column.spellings if pair[1] in tested),
    )
    if column.holds_text and not thinned.holds_text:  # its type must not change
        categories = sorted([*thinned.categories, _ANY_TEXT], key=category_order)
        return replace(thinned, categories=tuple(categories))
    return thinned
