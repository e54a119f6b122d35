"""Each learner with the input and the settings that suit it best, ready for `run_capped`.

A peer's matrix is built before its clock starts. paritree gets the table as it was read, and
its own encoding is timed.
"""

import numpy as np
import pandas as pd

from benchmarks.problems import load_table


def paritree(problem, limit, threads=1, every=1):
    """`every=10` fits a tenth of the rows."""
    from paritree import FairTreeClassifier

    X, y, groups = load_table(problem.table)
    if every > 1:
        X, y, groups = X[::every].copy(), y[::every].copy(), groups[::every].copy()
    FairTreeClassifier(max_depth=1).fit(X[:20], np.arange(20) % 2)  # finishes the lazy imports
    model = FairTreeClassifier(
        max_depth=problem.depth,
        max_disparity=problem.bound,
        split_on_sensitive=True,  # as the peers do
        time_limit=limit,
        n_jobs=threads,
    )
    groups = None if problem.bound is None else groups

    def describe(model):
        result = model.result_
        proved = result.status == "optimal"
        return {**_facts(model, X, y, proved), "lower_bound": result.lower_bound}

    return lambda: model.fit(X, y, sensitive_features=groups), describe


def pycontree(problem, limit):
    from pycontree import ConTree

    X, y = _one_hot(problem.table)
    model = ConTree(max_depth=problem.depth, sort_gini=True, time_limit=limit)

    def fit():
        return model.fit(X, y)._config.is_within_time_limit()

    return fit, lambda proved: _facts(model, X, y, proved)


def pytrees(problem, limit):
    """Its ConTree, or DL8.5 where every column is binary, which is far faster there."""
    from pytrees import ConTreeClassifier, DL85Classifier

    X, y = _one_hot(problem.table)
    settings = {"max_depth": problem.depth, "max_time": limit}
    if np.isin(X, (0, 1)).all():
        model = DL85Classifier(heuristic="information_gain", **settings)
    else:
        model = ConTreeClassifier(sort_by_heuristic=True, **settings)
    return lambda: model.fit(X, y), lambda _: _facts(model, X, y, model.status_ == "optimal")


def pytrees_anytime(problem, limit):
    from pytrees import ConTreeClassifier

    X, y = _one_hot(problem.table)
    model = ConTreeClassifier(
        max_depth=problem.depth, max_time=limit, sort_by_heuristic=True, use_lds=True
    )
    return lambda: model.fit(X, y), lambda _: _facts(model, X, y, model.status_ == "optimal")


def pystreed(problem, limit):
    """One binary column for each threshold, after the group, on which it does not split."""
    from pystreed import STreeDGroupFairnessClassifier

    matrix, y = _one_hot(problem.table)
    groups = load_table(problem.table).groups
    tests = [column[:, None] <= np.unique(column)[:-1] for column in matrix.T]
    X = np.hstack([groups[:, None], *tests], dtype=np.intc)

    def fit():  # a new model each time, since a fitted one keeps its cache
        return STreeDGroupFairnessClassifier(
            max_depth=problem.depth, discrimination_limit=problem.bound, time_limit=limit
        ).fit(X, y)

    def describe(model):
        if not model.is_fitted():
            return {"finished": False}
        return _facts(model, X, y, model.fit_result.is_optimal())

    return fit, describe


def cart(problem):
    from sklearn.tree import DecisionTreeClassifier

    X, y = _one_hot(problem.table)
    X = np.asfortranarray(X, dtype=np.float32)
    model = DecisionTreeClassifier(max_depth=problem.depth, random_state=0)
    return lambda: model.fit(X, y), lambda _: _facts(model, X, y, True)


def predict(problem, library):
    """Batch prediction on one array, as float32, which scikit-learn need not convert."""
    from sklearn.tree import DecisionTreeClassifier

    from paritree import FairTreeClassifier

    X, y = _one_hot(problem.table)
    X = np.ascontiguousarray(X, dtype=np.float32)
    if library == "paritree":
        model = FairTreeClassifier(max_depth=problem.depth, time_limit=1, n_jobs=1)
    else:
        model = DecisionTreeClassifier(max_depth=problem.depth, random_state=0)
    model.fit(X[:2000], y[:2000])
    return lambda: model.predict(X), lambda _: {}


def _one_hot(table):
    """A column of two values stays one column."""
    X, y, _ = load_table(table)
    parts = [
        column
        if pd.api.types.is_numeric_dtype(column)
        else pd.get_dummies(column, drop_first=column.nunique() == 2)
        for _, column in X.items()
    ]
    return np.ascontiguousarray(pd.concat(parts, axis=1), dtype=np.float64), y


def _facts(model, X, y, proved):
    return {"errors": int((model.predict(X) != y).sum()), "finished": proved}
