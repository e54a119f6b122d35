"""The exact search on one thread. Its work counts are steady where its times are noisy."""

import paritree

from .tables import adult_table, categorical_table, numeric_table

# Each name with its table and its depth.
PROBLEMS = {
    "small": (lambda: numeric_table(300, 5), 2),
    "numbers": (lambda: numeric_table(600, 10), 3),
    "categories": (lambda: categorical_table(5000, 10), 3),
    "adult": (adult_table, 3),
}


class Search:
    params = (list(PROBLEMS), [None, 0.05])
    param_names = ("table", "max_disparity")
    rounds = 1

    def setup(self, name, bound):
        load, depth = PROBLEMS[name]
        X, y, groups = load()
        self.table = paritree.PreparedTable(X, y, sensitive_features=groups)
        self.settings = {"max_depth": depth, "max_disparity": bound, "time_limit": None}

    def solve(self):
        return self.table.fit(n_jobs=1, **self.settings).result

    def time_search(self, *_):
        self.solve()

    def peakmem_search(self, *_):
        self.solve()

    def track_objective(self, *_):
        return self.solve().objective

    def track_subproblems(self, *_):
        return self.solve().subproblems

    def track_prices_tried(self, *_):
        return self.solve().prices_tried

    track_subproblems.unit = "subproblems"
    track_prices_tried.unit = "prices"
