"""A fitted tree in the forms that other tools read."""

from dataclasses import replace
from importlib import import_module

from paritree.errors import Message, suggest
from paritree.tree import TreeStructure

FORMATS = ("text", "dot", "svg", "sql", "onnx")


def export_tree(
    tree: TreeStructure, format: str, *, proba: bool = False, dialect: str | None = None
) -> str | bytes:
    """The tree in one of `FORMATS`: bytes for ONNX, and text for the others."""
    if format not in FORMATS:
        raise ValueError(f"There is no export format {format!r}. {suggest(format, FORMATS)}")
    if proba and format == "sql":
        tree = _deciding_probabilities(tree.scores or tree)
    elif proba and format != "onnx":  # which always has them
        words = "{proba} is for SQL and ONNX, not for {}. Choose one of those, or leave it out."
        raise ValueError(Message(words, format))
    if dialect is not None and format != "sql":
        raise ValueError(Message("{dialect} is for SQL, not for {}. Leave it out.", format))
    write = getattr(import_module(f"paritree.export.{format}"), f"to_{format}")
    written: str | bytes = write(tree) if dialect is None else write(tree, dialect)
    return written


def _deciding_probabilities(tree: TreeStructure) -> TreeStructure:
    """The same splits, with each leaf's probability of a favourable label as its decision."""
    nodes = tuple(replace(node, decision=index) for index, node in enumerate(tree.nodes))
    return replace(tree, nodes=nodes, classes=tree.frequencies[:, tree.positive].sum(axis=1))
