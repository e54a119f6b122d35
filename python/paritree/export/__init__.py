"""A fitted tree in the forms that other tools read."""

from importlib import import_module

from paritree.errors import Message, suggest
from paritree.tree import TreeStructure

FORMATS = ("text", "dot", "svg", "sql", "onnx", "pmml", "c")
_WITH_PROBABILITIES = ("sql", "onnx", "pmml", "c")  # all but SQL always have them


def export_tree(
    tree: TreeStructure, format: str, *, proba: bool = False, dialect: str | None = None
) -> str | bytes:
    """The tree in one of `FORMATS`: bytes for ONNX, and text for the others."""
    if format not in FORMATS:
        raise ValueError(f"There is no export format {format!r}. {suggest(format, FORMATS)}")
    if proba and format not in _WITH_PROBABILITIES:
        words = "{proba} is for SQL, ONNX, PMML and C, not for {}. Choose one, or leave it out."
        raise ValueError(Message(words, format))
    if dialect is not None and format != "sql":
        raise ValueError(Message("{dialect} is for SQL, not for {}. Leave it out.", format))
    write = getattr(import_module(f"paritree.export.{format}"), f"to_{format}")
    options = {"dialect": dialect, "proba": proba} if format == "sql" else {}
    written: str | bytes = write(tree.disclosed(), **options)
    return written
