"""The work of whole proofs, one for each method. Portable kernels make it the same everywhere."""

from paritree import ColumnBudget
from paritree.budget import Budget
from paritree.problem.rules import Rules
from paritree.problem.task import read_task
from paritree.solvers.search import search

from .tables import (
    account_table,
    adult_table,
    binary_table,
    categorical_table,
    class_table,
    flag_table,
    numeric_table,
)

_RISING = {"education-num": 1, "hours-per-week": 1, "capital-gain": 1}

# Each name with its table, its depth and its rules.
PROBLEMS = {
    "small": (lambda: numeric_table(300, 5), 3, {"max_disparity": 0.05}),
    "numbers": (lambda: numeric_table(1500, 10), 3, {}),
    "numbers, bound": (lambda: numeric_table(1000, 8), 3, {"max_disparity": 0.02}),
    "many rows": (lambda: numeric_table(30_000, 16), 2, {}),
    "accounts, bound": (lambda: account_table(5000, 10), 2, {"max_disparity": 0.01}),
    "categories, bound": (lambda: categorical_table(5000, 10), 3, {"max_disparity": 0.02}),
    "classes": (lambda: (*class_table(1500, 8, classes=6), None), 3, {}),
    "bits": (lambda: (*binary_table(2000, 12), None), 4, {}),
    "sparse": (lambda: flag_table(1000, 12), None, {"leaf_penalty": 0.005}),
    "adult, bound": (adult_table, 3, {"max_disparity": 0.05}),
    "adult, monotone": (adult_table, 2, {"min_ratio": 0.8, "monotonic_cst": _RISING}),
    "column budget": (
        lambda: numeric_table(500, 6),
        3,
        {"max_disparity": 0.05, "constraints": [ColumnBudget(3)]},
    ),
}


def prove(name):
    load, depth, rules = PROBLEMS[name]
    X, y, groups = load()
    rules = Rules(max_depth=depth, pos_label=max(y), **rules)
    task = read_task(X, y, rules=rules, sensitive_features=groups)
    return search(task, Budget(memory_bytes=2**32), kernels="portable")


class Work:
    params = (list(PROBLEMS),)
    param_names = ("problem",)

    def track_work(self, name):
        return prove(name).work

    track_work.unit = "units of work"
