"""Assembling the integer program's matrix."""

from paritree.problem.rules import Rules
from paritree.problem.task import read_task
from paritree.solvers.milp.program.assembly import assemble
from paritree.solvers.milp.program.formulate import formulate

from .tables import TABLES


class Assembly:
    params = (["small", "adult"],)
    param_names = ("table",)

    def setup(self, name):
        X, y, groups = TABLES[name]()
        self.task = read_task(X, y, rules=Rules(max_disparity=0.05), sensitive_features=groups)
        assemble(formulate(self.task.under(max_depth=1)))  # loads the compiled kernels

    def time_assemble(self, _):
        assemble(formulate(self.task.under(max_depth=3)))

    def peakmem_assemble(self, name):
        self.time_assemble(name)
