"""Deciding many rows at once."""

import numpy as np

import paritree

from .tables import TABLES


class Prediction:
    params = ([*TABLES, "matrix"],)
    param_names = ("table",)

    def setup(self, name):
        self.X, y, _ = TABLES.get(name, TABLES["numbers"])()
        if name == "matrix":
            self.X = np.column_stack(list(self.X.values()))
        # A proved tree is the same on every commit, so fit few rows.
        self.model = paritree.PreparedTable(self.X, y).fit(rows=np.arange(200), max_depth=3)

    def time_predict(self, _):
        self.model.predict(self.X)

    def peakmem_predict(self, name):
        self.time_predict(name)
