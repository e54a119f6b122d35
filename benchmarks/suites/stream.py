"""The stream learner, by batch and row by row."""

import paritree

from .tables import TABLES


class Prequential:
    params = (["small", "numbers", "adult"], ["adaptive_bayes", "logistic"])
    param_names = ("table", "leaf")

    def setup(self, name, leaf):
        self.X, self.y, self.groups = TABLES[name]()
        self.new_learner = paritree.FairHoeffdingTreeClassifier

    def run(self, leaf):
        learner = self.new_learner(leaf=leaf, max_disparity=0.05)
        return paritree.prequential(learner, self.X, self.y, sensitive_features=self.groups)

    def time_prequential(self, _, leaf):
        self.run(leaf)

    def peakmem_prequential(self, _, leaf):
        self.run(leaf)

    def track_nodes(self, _, leaf):
        return self.run(leaf).nodes

    track_nodes.unit = "nodes"


class RowByRow:
    def setup(self):
        X, y, groups = TABLES["small"]()
        columns = (column.tolist() for column in X.values())
        rows = [dict(zip(X, values, strict=True)) for values in zip(*columns, strict=True)]
        self.examples = list(zip(rows, y.tolist(), groups.tolist(), strict=True))
        self.new_learner = paritree.FairHoeffdingTreeClassifier

    def time_predict_and_learn(self):
        learner = self.new_learner()
        for row, label, group in self.examples:
            learner.predict_one(row)
            learner.learn_one(row, label, sensitive=group)
