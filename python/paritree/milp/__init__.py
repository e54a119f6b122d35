"""The tree problem as an integer program, for constraints of your own or another solver."""

from paritree.milp.program import Program, build

__all__ = ["Program", "build"]
