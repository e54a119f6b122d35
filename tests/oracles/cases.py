"""Small seeded problems, made to be full of ties, gaps and awkward bounds."""

import random
from dataclasses import dataclass, field

import numpy as np

FAIRNESS = ("demographic_parity", "equal_opportunity", "predictive_equality", "equalized_odds")
RULES = (
    "max_disparity",
    "min_ratio",
    "selection_rate",
    "class_weight",
    "min_samples_leaf",
    "leaf_penalty",
)


@dataclass
class Case:
    """Float columns are numeric and object columns categorical. `params` are the estimator's."""

    X: dict
    y: np.ndarray
    groups: np.ndarray
    weights: np.ndarray | None = None
    params: dict = field(default_factory=dict)

    def fit(self, estimator_class, **more):
        estimator = estimator_class(**{**self.params, **more})
        return estimator.fit(self.X, self.y, self.weights, sensitive_features=self.groups)


def random_case(
    seed,
    depth,
    rules=None,
    *,
    fairness=None,
    n_rows=None,
    n_groups=None,
    n_classes=None,
    weighted=None,
    n_values=None,
):
    """A problem under the named `rules`. Whatever is left as None is drawn from the seed.

    Every group has a favourable and an unfavourable label, so that all rates are defined.
    """
    draw = random.Random(f"{seed} {depth} {rules} {fairness}")
    n_groups = n_groups or draw.choice([2, 2, 3, 4])
    n_classes = n_classes or draw.choice([2, 2, 3])
    n_rows = n_rows or draw.randint(9, {0: 30, 1: 30, 2: 20}.get(depth, 13))
    if rules is None:
        rules = [rule for rule in RULES if draw.random() < 0.4]
    if weighted is None:
        weighted = draw.random() < 0.3

    positive = draw.sample(range(n_classes), draw.randint(1, n_classes - 1))
    negative = [label for label in range(n_classes) if label not in positive]
    pairs = [(g, draw.choice(side)) for g in range(n_groups) for side in (positive, negative)]
    pairs += [(0, label) for label in range(n_classes) if label not in {y for _, y in pairs}]
    required = len(pairs)
    while len(pairs) < n_rows:
        group = draw.randrange(n_groups)
        favoured = draw.random() < (0.75 if group == 0 else 0.35)
        pairs.append((group, draw.choice(positive if favoured else negative)))
    weights = [draw.randint(1 if row < required else 0, 4) for row in range(len(pairs))]
    rows = [(*pair, weight) for pair, weight in zip(pairs, weights, strict=True)]
    draw.shuffle(rows)
    groups, y, weights = (np.array(column) for column in zip(*rows, strict=True))

    n_columns = draw.randint(1, 3) if n_values is None else draw.randint(2, 3)
    X = {f"c{index}": _random_column(draw, y, groups, n_values) for index in range(n_columns)}
    params = {
        "max_depth": depth,
        "split_on_sensitive": True,  # a column may happen to equal the groups
        "fairness": fairness or draw.choice(FAIRNESS),
        "pos_label": positive if len(positive) > 1 else positive[0],
        **{rule: _random_value(draw, rule, n_classes) for rule in rules},
    }
    return Case(X, y, groups, weights if weighted else None, params)


def _random_column(draw, y, groups, n_values):
    n_values = n_values or draw.choice([2, 3, 4, 6, 9])
    follows = draw.choice([y, groups, y + groups])
    values = [
        (2 * int(hint) if draw.random() < 0.3 else draw.randrange(n_values)) % n_values
        for hint in follows
    ]
    gaps = [draw.random() < 0.2 for _ in y] if draw.random() < 0.4 else [False] * len(y)
    if draw.random() < 0.35:
        cells = [None if gap else "abcd"[v % 4] for v, gap in zip(values, gaps, strict=True)]
        return np.array(cells, dtype=object)
    return np.where(gaps, np.nan, np.array(values) * draw.choice([1, 0.1, -2.5]))


def _random_value(draw, rule, n_classes):
    if rule == "class_weight":
        costs = {label: draw.choice([0.5, 1, 1.5, 2, 5]) for label in range(n_classes)}
        return "balanced" if draw.random() < 0.25 else costs
    return draw.choice(
        {
            "max_disparity": [0, 0, 0.02, 0.05, 0.1, 0.2, 0.25, 1 / 3, 0.5],
            "min_ratio": [0.25, 0.5, 2 / 3, 0.8, 0.8, 0.9, 1],
            "selection_rate": [
                (0, 0.25),
                (0.2, 0.4),
                (0.3, 0.35),
                (0.5, 0.5),
                (0.6, 0.9),
                (0.1, 1),
            ],
            "min_samples_leaf": [2, 2, 3, 4],
            "leaf_penalty": [0.01, 0.04, 0.05, 0.125],
        }[rule]
    )
