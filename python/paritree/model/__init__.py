"""The fitted tree, its result, and the file that holds them."""

from paritree.model.model import Model
from paritree.model.result import GroupRates, Result, RuleResult
from paritree.model.tree import Tree
from paritree.tree import Grouping, Node

__all__ = ["GroupRates", "Grouping", "Model", "Node", "Result", "RuleResult", "Tree"]
