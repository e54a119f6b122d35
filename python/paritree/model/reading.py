"""Reading the model file. Nothing in it is run.

The checksum shows that the file is as it was written, msgspec that each value has its type and
range, and the code here that the parts fit one another.
"""

import json
import math
import os
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree import limits
from paritree.data import Column, Schema
from paritree.model.atomic import PathLike
from paritree.model.migrations import upgrade_document, upgrade_reading
from paritree.model.result import GroupRates, Result, RuleResult
from paritree.model.tree import Tree
from paritree.model.values import label_from_json, setting_from_json
from paritree.model.writing import FORMAT, FORMAT_VERSION, TOO_DEEP, checksum
from paritree.tree import Grouping, Node, TreeStructure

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
        if (version := document["format_version"]) <= FORMAT_VERSION:
            _require(version >= 1, f"there is no format version {version}")
            _require(
                document.get("checksum") == checksum(document),
                "its content does not match its checksum",
            )
            document = upgrade_document(document)
            with suppress(ModuleNotFoundError):  # with numpy alone, the checksum vouches for types
                from paritree.model.layout import check_layout

                check_layout(document)
            model = _read_document(document)
            return model if version == FORMAT_VERSION else upgrade_reading(model)
    except (ValueError, ArithmeticError, LookupError, TypeError) as error:
        problem = f"{error} is absent" if isinstance(error, KeyError) else error
        raise ValueError(
            f"{name} is damaged, or is not a paritree model: {problem}. "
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

    try:
        text = content.decode("utf-8-sig")
        document = json.loads(text, parse_float=finite, parse_constant=finite)
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise ValueError(f"it is not valid JSON ({error})") from None
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    _require(
        isinstance(document, dict) and document.get("format") == FORMAT,
        f'its "format" is not "{FORMAT}"',
    )
    return dict(document)


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def _read_document(document: dict[str, Any]) -> dict[str, Any]:
    settings = {name: setting_from_json(value) for name, value in document["settings"].items()}
    if isinstance(settings.get("selection_rate"), list):
        settings["selection_rate"] = tuple(settings["selection_rate"])
    return {
        "tree": _read_tree(document),
        "result": _read_record(Result, document["result"]),
        "settings": settings,
        "target": document["target"],
        "sensitive": tuple(document["sensitive"]),
        "metadata": document["metadata"],
    }


def _read_record(kind: Any, saved: dict[str, Any]) -> Any:
    """A dataclass, with tuples for lists and the records that they hold."""

    def read(key: str) -> Any:
        if inner := {"groups": GroupRates, "constraints": RuleResult}.get(key):
            return tuple(_read_record(inner, item) for item in saved[key])
        return _frozen(saved[key])

    return kind(**{field.name: read(field.name) for field in fields(kind) if field.name in saved})


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _read_tree(document: dict[str, Any]) -> Tree:
    schema = Schema(tuple(map(_read_column, document["columns"])), document["named_columns"])
    _require(len(set(schema.names)) == len(schema.names), "a column is repeated")
    classes, positive = _read_classes(document), tuple(document["positive"])
    _require(set(positive) < set(range(len(classes))), '"positive" is not some of the classes')

    def counts_of(saved: list[Any], n_nodes: int, groups: tuple[str, ...]) -> NDArray[np.float64]:
        counts = np.array(saved, dtype=np.float64)
        fits = counts.shape == (n_nodes, len(groups) or 1, len(classes))
        _require(fits, "its counts are not one weight for each node, group and class")
        math.fsum(counts.flat)  # raises if the total overflows
        return counts

    def parts(saved: list[dict[str, Any]], groups: tuple[str, ...]) -> tuple[Any, ...]:
        nodes = tuple(_read_node(node, schema, len(classes)) for node in saved)
        _check_preorder(nodes)
        counts = counts_of([node["counts"] for node in saved], len(nodes), groups)
        _require(bool(counts.any(axis=(1, 2)).all()), "a node has no weight")
        return schema, nodes, classes, positive, groups, counts

    def grouping(saved: dict[str, Any]) -> Grouping:
        groups = tuple(saved["groups"])
        counts = counts_of(saved.get("counts", tree.counts), len(tree.nodes), groups)
        return Grouping(saved["name"], groups, counts, saved["estimated"])

    tree = Tree(*parts(document["nodes"], tuple(document["groups"])))
    scores = TreeStructure(*parts(document["scores"], ())) if "scores" in document else None
    _require(not scores or _grows_on(tree.nodes, scores.nodes), "its scores decide otherwise")
    groupings = tuple(map(grouping, document["groupings"]))
    return replace(
        tree, scores=scores, groupings=groupings, positive_named=document["positive_named"]
    )


def _grows_on(tree: tuple[Node, ...], scores: tuple[Node, ...], at: int = 0, to: int = 0) -> bool:
    """Whether `scores` has the tree's splits, and below each of its leaves only that decision."""
    node, grown = tree[at], scores[to]
    if grown.is_leaf:
        return grown.decision == node.decision
    same = replace(grown, left=node.left, right=node.right, rows=node.rows) == node
    sides = zip((at, at) if node.is_leaf else node.children, grown.children, strict=True)
    return (same or node.is_leaf) and all(_grows_on(tree, scores, *side) for side in sides)


def _read_column(saved: dict[str, Any]) -> Column:
    column: Column = _read_record(Column, {"common": saved.get("categories", [])} | saved)
    listed = column.categories if column.kind == "category" else column.order
    _require(
        len(set(listed)) == len(column.categories + column.order)
        and (column.kind == "number" or not column.order),
        f"the categories of {column.name!r:.60} are repeated, or do not fit its kind",
    )
    return column


def _read_classes(document: dict[str, Any]) -> NDArray[Any]:
    labels = [label_from_json(label) for label in document["classes"]]
    _require(len(set(labels)) == len(labels), "a class is repeated")
    with np.errstate(all="ignore"):
        classes = np.array(labels, dtype=document["class_dtype"])
    _require(list(classes) == labels, 'the classes do not fit "class_dtype"')
    return classes


def _read_node(saved: dict[str, Any], schema: Schema, n_classes: int) -> Node:
    if "column" not in saved:
        _require(saved["decision"] < n_classes, "a decision is none of the classes")
        return Node(decision=saved["decision"], rows=saved["rows"])
    node = Node(saved["column"], left=saved["left"], right=saved["right"], rows=saved["rows"])
    column = schema.columns[node.column]
    if column.kind == "category":
        node = replace(node, categories=tuple(saved.get("one_of", ())))
        node = node if node.categories else replace(node, category=saved["equals"])
        known = set(node.members) <= column.code_of.keys()
        _require(known, "a split names a category that its column lacks")
        return node
    if (threshold := saved["at_most"]) is None:
        threshold = math.inf
    elif column.kind == "datetime":
        _require(type(threshold) is int and abs(threshold) < _LATEST_TIME, "a time is not valid")
    elif column.kind == "number":
        threshold = float(threshold)
    return replace(node, threshold=threshold, missing_left=saved["missing_left"])


def _check_preorder(nodes: tuple[Node, ...]) -> None:
    """A walk from the root must meet each node once, in order. That rules out cycles too."""
    waiting = [(0, 0)]
    for index, node in enumerate(nodes):
        _require(bool(waiting) and waiting[-1][0] == index, "its nodes do not form a tree")
        _, depth = waiting.pop()
        _require(depth <= limits.DEEPEST_TREE, f"its tree is deeper than {limits.DEEPEST_TREE}")
        waiting += [(child, depth + 1) for child in reversed(node.children)]
    _require(not waiting, "its nodes do not form a tree")
