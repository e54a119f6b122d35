"""Writing the model file. docs/model-format.md describes it."""

import hashlib
import json
import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from paritree.data import Column
from paritree.limits import MAX_MODEL_BYTES, MAX_MODEL_NESTING, check_limit
from paritree.model.atomic import PathLike, write_atomically
from paritree.model.values import label_to_json, setting_to_json
from paritree.tree import Grouping, Node, TreeStructure

if TYPE_CHECKING:
    from paritree.model.model import Model

FORMAT = "paritree-tree"
FORMAT_VERSION = 3
TOO_DEEP = f"the model is nested deeper than the limit of {MAX_MODEL_NESTING} levels"


def write_model(path: PathLike, model: "Model") -> None:
    tree = model.tree.disclosed()
    document = {
        "format_version": FORMAT_VERSION,
        "format": FORMAT,
        "target": model.target,
        "sensitive": list(model.sensitive),
        "named_columns": tree.schema.named,
        "columns": [_column_to_json(column) for column in tree.schema.columns],
        "classes": [label_to_json(label) for label in tree.classes],
        "class_dtype": tree.classes.dtype.name,
        "positive": list(tree.positive),
        "positive_named": tree.positive_named,
        "groups": list(tree.groups),
        "nodes": _nodes_to_json(tree),
        **({} if tree.scores is None else {"scores": _nodes_to_json(tree.scores)}),
        "groupings": [_grouping_to_json(grouping, tree) for grouping in tree.groupings],
        "result": model.result.to_dict(),
        "settings": {name: setting_to_json(value) for name, value in model.settings.items()},
        "metadata": json.loads(json.dumps(model.metadata, allow_nan=False)),
    }
    document["checksum"] = checksum(document)
    text = _lay_out(document)
    check_limit(len(text), MAX_MODEL_BYTES, "bytes in the model", "Fit a smaller tree.")
    write_atomically(path, text)


def checksum(document: dict[str, Any]) -> str:
    """A digest of the content, which a tool that only reformats the JSON leaves as it is."""
    content = _canonical({key: value for key, value in document.items() if key != "checksum"}, 1)
    text = json.dumps(content, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def _canonical(value: Any, nesting: int) -> Any:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if not isinstance(value, dict | list | tuple):
        return value
    if nesting > MAX_MODEL_NESTING:
        raise ValueError(TOO_DEEP)
    if not isinstance(value, dict):
        return [_canonical(item, nesting + 1) for item in value]
    return {key: _canonical(item, nesting + 1) for key, item in value.items()}


def _column_to_json(column: Column) -> dict[str, Any]:
    """What is empty or false is left out."""
    saved = {"name": column.name, "kind": column.kind, "has_missing": column.has_missing}
    return saved | {key: v for key, v in asdict(column).items() if v and key != "common"}


def _grouping_to_json(grouping: Grouping, tree: TreeStructure) -> dict[str, Any]:
    saved = {"name": grouping.name, "groups": list(grouping.groups)}
    own = not np.array_equal(grouping.counts, tree.counts)
    counts = {"counts": _canonical(grouping.counts.tolist(), 1)} if own else {}
    return {**saved, "estimated": grouping.estimated, **counts}


def _nodes_to_json(tree: TreeStructure) -> list[dict[str, Any]]:
    return [
        _node_to_json(node) | {"rows": node.rows, "counts": counts}
        for node, counts in zip(tree.nodes, _canonical(tree.counts.tolist(), 1), strict=True)
    ]


def _node_to_json(node: Node) -> dict[str, Any]:
    if node.is_leaf:
        return {"decision": node.decision}
    test: dict[str, Any]
    test = {"one_of": list(node.categories)} if node.categories else {"equals": node.category}
    if node.threshold is not None:
        threshold = None if node.threshold == math.inf else node.threshold
        test = {"at_most": threshold, "missing_left": node.missing_left}
    return {"column": node.column, **test, "left": node.left, "right": node.right}


def _lay_out(document: dict[str, Any]) -> str:
    """A line for each key, column and node, so that two models compare well as text."""
    entries = []
    for key, value in document.items():
        if key in ("columns", "nodes", "scores", "groupings") and value:
            items = ",\n".join(f"    {json.dumps(item, allow_nan=False)}" for item in value)
            entries.append(f'  "{key}": [\n{items}\n  ]')
        else:
            entries.append(f'  "{key}": {json.dumps(value, allow_nan=False)}')
    return "{\n" + ",\n".join(entries) + "\n}\n"
