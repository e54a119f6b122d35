"""From columns as a user holds them to the engine's coded table."""

import paritree

from .tables import TABLES


class Encoding:
    params = (list(TABLES),)
    param_names = ("table",)

    def setup(self, name):
        self.X, self.y, self.groups = TABLES[name]()
        self.prepare = paritree.PreparedTable

    def time_encode(self, _):
        self.prepare(self.X, self.y, sensitive_features=self.groups)

    def peakmem_encode(self, name):
        self.time_encode(name)
