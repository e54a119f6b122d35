"""`paritree stream`."""

from paritree.cli.stream.command import run
from paritree.cli.stream.flags import Command

__all__ = ["Command", "run"]
