"""A fitted tree in the forms that other tools read."""

from importlib import import_module
from typing import TYPE_CHECKING

from paritree.errors import suggest

if TYPE_CHECKING:
    from paritree.model import Tree

FORMATS = ("text", "dot", "svg", "sql", "onnx")


def export_tree(tree: "Tree", format: str) -> str | bytes:
    """The tree in one of `FORMATS`: bytes for ONNX, and text for the others."""
    if format not in FORMATS:
        raise ValueError(f"There is no export format {format!r}. {suggest(format, FORMATS)}")
    if format == "text":
        return str(tree)
    write = getattr(import_module(f"paritree.export.{format}"), f"to_{format}")
    written: str | bytes = write(tree)
    return written
