"""`paritree stream`."""

from paritree.cli.stream.command import run
from paritree.cli.stream.flags import add_arguments

__all__ = ["add_arguments", "run"]
