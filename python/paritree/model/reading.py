"""Reading the model file. Nothing in it is run, and all of it is checked."""

import json
import math
import os
import re
from dataclasses import replace
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from paritree import limits
from paritree.data import Column, Schema
from paritree.data.schema import Kind
from paritree.model.atomic import PathLike
from paritree.model.result import GroupRates, Result, RuleResult
from paritree.model.tree import Tree
from paritree.model.values import label_from_json, setting_from_json
from paritree.model.writing import FORMAT, FORMAT_VERSION, checksum
from paritree.tree import Node, TreeStructure

Record = TypeVar("Record")

_NONE = type(None)
_NUMBER = (int, float)
_OPTIONAL_NUMBER = (int, float, _NONE)
_CATEGORY = (str, bool, int, float, _NONE)
_CLASS_DTYPES = re.compile(r"object|bool|u?int(8|16|32|64)|float(16|32|64|128)|datetime64\[\w+\]")
_TOO_DEEP = f"it is nested deeper than the limit of {limits.MAX_MODEL_NESTING} levels"
_LATEST_TIME = 2**62 * 10**9  # numpy counts the seconds in an int64


def read_model(path: PathLike) -> dict[str, Any]:
    """The fields of a `Model`."""
    name = os.fspath(path)
    with open(path, "rb") as file:
        too_large = os.fstat(file.fileno()).st_size > limits.MAX_MODEL_BYTES
        content = b"" if too_large else file.read(limits.MAX_MODEL_BYTES + 1)
    if too_large or len(content) > limits.MAX_MODEL_BYTES:
        raise ValueError(
            f"{name} is larger than a model file's limit of {limits.MAX_MODEL_BYTES >> 20} MB. "
            "Check that it is the file that save or --output wrote."
        )
    if content.startswith(b"paritree-stream "):
        raise ValueError(
            f"{name} is a stream checkpoint, not a batch tree. paritree.load opens it, and "
            "paritree stream --checkpoint continues it."
        )
    try:
        document = _parse(content)
        version = _field(document, "format_version", int)
        if version <= FORMAT_VERSION:
            _require(version >= 1, f"there is no format version {version}")
            _require(
                document.get("checksum") == checksum(document),
                "its content does not match its checksum",
            )
            return _read_document(document)
    except (ValueError, ArithmeticError) as error:
        raise ValueError(
            f"{name} is damaged, or is not a paritree model: {error}. "
            "Restore it from a copy, or fit and save the model again."
        ) from None
    raise ValueError(
        f"{name} has format version {version}, and this paritree reads up to version "
        f"{FORMAT_VERSION}. Upgrade paritree."
    )


def _parse(content: bytes) -> dict[str, Any]:
    def finite(text: str) -> float:
        _require(math.isfinite(value := float(text)), f"{text:.30} is not a finite number")
        return value

    _require(_nesting(content) <= limits.MAX_MODEL_NESTING, _TOO_DEEP)
    try:
        text = content.decode("utf-8-sig")
        document = json.loads(text, parse_float=finite, parse_constant=finite)
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise ValueError(f"it is not valid JSON ({error})") from None
    _require(
        isinstance(document, dict) and document.get("format") == FORMAT,
        f'its "format" is not "{FORMAT}"',
    )
    return dict(document)


def _nesting(content: bytes) -> int:
    """How deep the brackets outside strings go, found before a recursive parser sees them."""
    plain = content.replace(b"\\\\", b"").replace(b'\\"', b"")
    others = bytes(set(range(256)) - set(b'"[]{}'))
    marks = np.frombuffer(plain.translate(None, others), dtype=np.uint8)
    quotes = marks == ord('"')
    brackets = marks[~(np.logical_xor.accumulate(quotes) | quotes)]
    opens = (brackets == ord("[")) | (brackets == ord("{"))
    return int((2 * opens.view(np.int8) - 1).cumsum(dtype=np.int32).max(initial=0))


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def _field(record: Any, key: str, *types: type) -> Any:
    _require(isinstance(record, dict) and key in record, f'"{key}" is absent')
    _require(type(record[key]) in types, f'"{key}" has the wrong type')
    return record[key]


def _items(record: Any, key: str, *types: type, most: float = math.inf) -> tuple[Any, ...]:
    items = _field(record, key, list)
    _require(len(items) <= most, f'"{key}" has more than {most:,} entries')
    _require(all(type(item) in types for item in items), f'"{key}" has an entry of the wrong type')
    return tuple(items)


def _position(record: Any, key: str, count: int) -> int:
    position: int = _field(record, key, int)
    _require(0 <= position < count, f'a "{key}" is out of range')
    return position


def _read_document(document: dict[str, Any]) -> dict[str, Any]:
    settings = {k: setting_from_json(v) for k, v in _field(document, "settings", dict).items()}
    if isinstance(settings.get("selection_rate"), list):
        settings["selection_rate"] = tuple(settings["selection_rate"])
    return {
        "tree": _read_tree(document),
        "result": _read_result(_field(document, "result", dict)),
        "settings": settings,
        "target": _field(document, "target", str, _NONE),
        "sensitive": _items(document, "sensitive", str),
        "metadata": _field(document, "metadata", dict),
    }


def _read_tree(document: dict[str, Any]) -> Tree:
    columns = tuple(map(_read_column, _items(document, "columns", dict, most=limits.MAX_COLUMNS)))
    schema = Schema(columns, _field(document, "named_columns", bool))
    _require(0 < len(set(schema.names)) == len(columns), "its columns are absent or repeated")
    classes = _read_classes(document)
    positive = _items(document, "positive", int)
    _require(
        0 < len(positive) < len(classes) and set(positive) <= set(range(len(classes))),
        '"positive" does not name some of the classes',
    )
    groups = _items(document, "groups", str, most=limits.MAX_GROUPS)

    def parts(key: str, groups: tuple[str, ...]) -> tuple[Any, ...]:
        saved = _items(document, key, dict)
        nodes = tuple(_read_node(node, schema, len(classes), len(saved)) for node in saved)
        _check_preorder(nodes)
        counts = np.array([_read_counts(node, max(len(groups), 1), len(classes)) for node in saved])
        return schema, nodes, classes, positive, groups, counts

    tree = Tree(*parts("nodes", groups))
    if "scores" not in document:
        return tree
    scores = TreeStructure(*parts("scores", ()))
    _require(_grows_on(tree, scores), "its scores do not decide as its tree does")
    return replace(tree, scores=scores)


def _grows_on(tree: Tree, scores: TreeStructure) -> bool:
    """Whether `scores` has the tree's splits, and below each of its leaves only that decision."""
    grown = iter(scores.nodes)
    for node in tree.nodes:
        if not node.is_leaf:
            other = next(grown)
            if replace(other, left=node.left, right=node.right, rows=node.rows) != node:
                return False
        open_ends = int(node.is_leaf)
        while open_ends:
            other = next(grown)
            open_ends += -1 if other.is_leaf else 1
            if other.is_leaf and other.decision != node.decision:
                return False
    return True


def _read_column(saved: dict[str, Any]) -> Column:
    name, kind = _field(saved, "name", str), _field(saved, "kind", str)
    _require(kind in get_args(Kind), f"column {name!r:.60} is of an unknown kind")
    categories = _items(saved, "categories", *_CATEGORY) if kind == "category" else ()
    _require(len(set(categories)) == len(categories), f"column {name!r:.60} repeats a category")
    order = _items(saved, "order", str, bool, int, float) if "order" in saved else ()
    _require(len(set(order)) == len(order) * (kind == "number"), f"{name!r:.60} has a bad order")
    unit = _field(saved, "unit", str) if "unit" in saved else ""
    return Column(name, kind, categories, _field(saved, "has_missing", bool), order, unit)


def _read_classes(document: dict[str, Any]) -> NDArray[Any]:
    saved = _items(document, "classes", str, bool, int, float, dict, most=limits.MAX_CLASSES)
    labels = [label_from_json(label) for label in saved]
    dtype = _field(document, "class_dtype", str)
    _require(_CLASS_DTYPES.fullmatch(dtype) is not None, '"class_dtype" is unknown')
    try:
        _require(len(set(labels)) == len(labels), "a class is repeated")
        with np.errstate(all="ignore"):
            classes = np.array(labels, dtype=dtype)
        _require(list(classes) == labels, 'the classes do not fit "class_dtype"')
    except TypeError:
        raise ValueError('the classes do not fit "class_dtype"') from None
    return classes


def _read_node(saved: dict[str, Any], schema: Schema, n_classes: int, n_nodes: int) -> Node:
    rows = _position(saved, "rows", limits.MAX_ROWS + 1)
    if "column" not in saved:
        return Node(decision=_position(saved, "decision", n_classes), rows=rows)
    position = _position(saved, "column", len(schema.columns))
    column = schema.columns[position]
    left, right = _position(saved, "left", n_nodes), _position(saved, "right", n_nodes)
    if column.kind == "category":
        category = _field(saved, "equals", *_CATEGORY)
        _require(category in column.code_of, "a split names a category that its column lacks")
        return Node(position, category=category, left=left, right=right, rows=rows)
    threshold = _field(saved, "at_most", *_OPTIONAL_NUMBER)
    if threshold is None:
        threshold = math.inf
    elif column.kind == "datetime":
        _require(type(threshold) is int and abs(threshold) < _LATEST_TIME, "a time is not valid")
    elif column.kind == "number":
        threshold = float(threshold)
    missing_left = _field(saved, "missing_left", bool)
    return Node(position, threshold, None, missing_left, left, right, rows=rows)


def _check_preorder(nodes: tuple[Node, ...]) -> None:
    """A walk from the root must meet each node once, in order. That rules out cycles too."""
    waiting = [(0, 0)]
    for index, node in enumerate(nodes):
        _require(bool(waiting) and waiting[-1][0] == index, "its nodes do not form a tree")
        _, depth = waiting.pop()
        _require(depth <= limits.DEEPEST_TREE, f"its tree is deeper than {limits.DEEPEST_TREE}")
        if not node.is_leaf:
            waiting += [(node.right, depth + 1), (node.left, depth + 1)]
    _require(not waiting, "its nodes do not form a tree")


def _read_counts(saved: dict[str, Any], n_groups: int, n_classes: int) -> list[list[float]]:
    counts = _items(saved, "counts", list)
    _require(
        len(counts) == n_groups
        and all(len(row) == n_classes for row in counts)
        and all(type(count) in _NUMBER and count >= 0 for row in counts for count in row)
        and 0 < sum(map(sum, counts)) < math.inf,
        "a node's counts are not one weight for each group and class",
    )
    return [[float(count) for count in row] for row in counts]


def _read_result(saved: dict[str, Any]) -> Result:
    # An older file lacks these.
    prover = saved.get("solver") if saved.get("status") == "optimal" else None
    relative = 1 - _field(saved, "accuracy", *_NUMBER)
    saved = {"proved_by": prover, "relative_objective": relative, "constraints": []} | saved
    saved = {"work": 0, "kernels": None} | saved

    def rates(holder: dict[str, Any]) -> tuple[GroupRates, ...]:
        groups = _items({"groups": []} | holder, "groups", dict, most=limits.MAX_GROUPS)
        return tuple(_record(GroupRates, {"estimated": False} | group) for group in groups)

    rules = _items(saved, "constraints", dict)
    span = _field(saved, "selection_range", list, _NONE)
    _require(span is None or len(span) == 2, '"selection_range" is not a pair')
    return _record(
        Result,
        saved,
        groups=rates(saved),
        constraints=tuple(_record(RuleResult, {"groups": []} | r, groups=rates(r)) for r in rules),
        selection_range=span and _items(saved, "selection_range", *_NUMBER),
    )


def _record(kind: type[Record], saved: dict[str, Any], **read: Any) -> Record:
    """A dataclass whose other fields are checked against their own annotations."""
    for key, hint in get_type_hints(kind).items():
        if get_origin(hint) is Literal:
            _require(_field(saved, key, str) in get_args(hint), f'"{key}" is unknown')
        elif key not in read:
            types = get_args(hint) or (hint,)
            _field(saved, key, *types, *[int] * (float in types))
        read.setdefault(key, saved[key])
    return kind(**read)
