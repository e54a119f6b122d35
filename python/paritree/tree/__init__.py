"""A fitted tree: its nodes, its conditions in words, and the reasons for its decisions."""

from paritree.tree.nodes import Node
from paritree.tree.structure import Grouping, TreeStructure

__all__ = ["Grouping", "Node", "TreeStructure"]
