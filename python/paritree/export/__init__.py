"""A fitted tree in the forms that other tools read."""

from importlib import import_module

from paritree.errors import suggest
from paritree.tree import TreeStructure

FORMATS = ("text", "dot", "svg", "sql", "onnx")


def export_tree(tree: TreeStructure, format: str) -> str | bytes:
    """The tree in one of `FORMATS`: bytes for ONNX, and text for the others."""
    if format not in FORMATS:
        raise ValueError(f"There is no export format {format!r}. {suggest(format, FORMATS)}")
    write = getattr(import_module(f"paritree.export.{format}"), f"to_{format}")
    written: str | bytes = write(tree)
    return written
