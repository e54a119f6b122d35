"""The exact search, on this machine or on an executor."""

from paritree.search.conflict import find_conflict
from paritree.search.local import relay_progress, search

__all__ = ["find_conflict", "relay_progress", "search"]
