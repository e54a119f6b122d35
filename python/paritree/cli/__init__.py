"""The `paritree` command."""

from paritree.cli.dispatch import main

__all__ = ["main"]
