"""Tables as (columns by name, labels, groups). The synthetic ones are seeded."""

import numpy as np

import paritree

# CI runs each suite on the table called "small".
TABLES = {
    "small": lambda: numeric_table(5000, 8),
    "numbers": lambda: numeric_table(300_000, 16),
    "categories": lambda: categorical_table(100_000, 16),
    "adult": lambda: adult_table(),
}


def adult_table():
    """Adult without its survey weight, which is no fact about the person."""
    X, y, sex = paritree.load_adult()
    del X["fnlwgt"]
    return X, y, sex


def numeric_table(rows, columns, *, seed=0):
    """Correlated measurements in which nearly every value is distinct."""
    rng = np.random.default_rng(seed)
    slopes = rng.normal(size=columns) / np.sqrt(np.arange(1, columns + 1))
    groups = rng.integers(2, size=rows)
    shared = rng.normal(size=rows) + 0.6 * groups
    values = rng.normal(size=(columns, rows)) + 0.5 * np.sign(slopes)[:, None] * shared
    # Four decimals survive the float32 that some peers store, so all face the same thresholds.
    values = values.round(4)
    score = slopes @ values + 0.7 * values[0] * values[1]
    return _named(values), _labels(score, rng), groups


def categorical_table(rows, columns, *, levels=6, seed=0):
    """Text columns with `levels` values each, some much rarer than others."""
    rng = np.random.default_rng(seed)
    shares = rng.dirichlet(np.full(levels, 2.0), size=(columns, 2))
    effects = rng.normal(size=(columns, levels)) / np.sqrt(np.arange(1, columns + 1))[:, None]
    groups = rng.integers(2, size=rows)
    edges = shares.cumsum(axis=2)[:, :, :-1]
    codes = np.array([(rng.random((rows, 1)) > edge[groups]).sum(axis=1) for edge in edges])
    score = np.take_along_axis(effects, codes, axis=1).sum(axis=0)
    names = np.array([f"level {level}" for level in range(levels)])
    return _named(names[codes]), _labels(score, rng), groups


def binary_table(rows, columns):
    """Like the binary suite: four thresholds of each measurement, each with its complement."""
    X, y, _ = numeric_table(rows, columns)
    tests = np.hstack([x[:, None] <= np.quantile(x, [0.2, 0.4, 0.6, 0.8]) for x in X.values()])
    return np.hstack([tests, ~tests]).astype(np.int8), y


def flag_table(rows, columns):
    """Yes-or-no columns that are related to each other, some of them seldom yes."""
    X, y, groups = numeric_table(rows, columns)
    shares = np.random.default_rng(0).uniform(0.2, 0.8, size=columns)
    flags = [x > np.quantile(x, share) for x, share in zip(X.values(), shares, strict=True)]
    return _named(np.array(flags, dtype=np.int8)), y, groups


def account_table(rows, columns, *, seed=0):
    """Like card accounts: 8 columns of a few levels, and amounts that take 10,000 values each."""
    rng = np.random.default_rng(seed)
    groups = rng.integers(2, size=rows)
    risk = rng.normal(size=rows) + 0.3 * groups
    leanings = rng.uniform(0.1, 0.7, size=(columns, 1))
    values = leanings * risk + rng.normal(size=(columns, rows))
    levels, amounts = values[:8].clip(-3, 3).round(), (2200 * values[8:]).round()
    return _named([*levels, *amounts]), _labels(risk, rng), groups


def class_table(rows, columns, *, classes, seed=0):
    """Overlapping clouds of measurements, some classes much rarer than others."""
    rng = np.random.default_rng(seed)
    y = rng.choice(classes, size=rows, p=rng.dirichlet(np.full(classes, 2.0)))
    return (rng.normal(size=(classes, columns))[y] + rng.normal(size=(rows, columns))).round(4), y


def _named(columns):
    return {f"x{index}": column for index, column in enumerate(columns)}


def _labels(score, rng):
    noisy = score / score.std() + 0.4 * rng.logistic(size=score.size)
    return (noisy > np.quantile(noisy, 0.6)).astype(np.int64)
