"""The optimum under a whole policy, by listing every tree. It shares no code with the product.

A tree is known by the set of inputs that it selects, on a grid with a point in every region that
any test can tell apart. Monotonicity is read off that grid.
"""

import math
import random
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache
from itertools import combinations, pairwise, permutations, product

import numpy as np

from oracles.cases import FAIRNESS
from paritree import ColumnBudget, Parity, SelectedMean, SelectedTotal

RULES = (
    "costs",
    "parity",
    "second parity",
    "total",
    "mean",
    "budget",
    "monotonic_cst",
    "thresholds",
    "max_leaf_nodes",
    "min_samples_leaf",
    "selection_rate",
    "max_disparity",
    "leaf_penalty",
)
KINDS = {  # whether the labels in each compared rate are favourable
    "demographic_parity": [(True, False)],
    "equal_opportunity": [(True,)],
    "predictive_equality": [(False,)],
    "equalized_odds": [(True,), (False,)],
}


@dataclass
class PolicyCase:
    """Float columns are numeric and object columns categorical. Labels count from 0."""

    X: dict
    y: np.ndarray
    sensitive: dict
    quantities: dict
    weights: np.ndarray | None = None
    costs: np.ndarray | None = None
    params: dict = field(default_factory=dict)

    @property
    def metadata(self):
        names = {"sensitive_features": self.sensitive, "sample_weight": self.weights}
        return names | {"quantities": self.quantities, "costs": self.costs}


def typed(number):
    return Fraction(repr(float(number)))


def is_gap(value):
    return value is None or value != value


def sets_of(case, name):
    """The sets that a split on a categorical column may test."""
    categories = set(case.X[name])
    if name in case.params.get("thresholds", ()):
        return [set(listed) for listed in case.params["thresholds"][name]]
    sizes = range(1, len(categories) + 1) if case.params.get("category_sets") else [1]
    return [set(some) for size in sizes for some in combinations(categories, size)]


class PolicyOracle:
    def __init__(self, case):
        self.case, self.params = case, case.params
        self.rows = range(len(case.y))
        self.weight = [
            typed(w) for w in ([1] * len(case.y) if case.weights is None else case.weights)
        ]
        self.classes = range(case.y.max() + 1)
        self.positive = self.params["pos_label"]
        self.split_cost = typed(self.params.get("leaf_penalty", 0)) * sum(self.weight)
        least = self.params.get("min_samples_leaf", 1)
        self.least_rows = math.ceil(least * len(case.y)) if least < 1 else least
        self.rules = list(self.params.get("constraints", ()))
        self.budgets = [rule for rule in self.rules if isinstance(rule, ColumnBudget)]
        if "max_disparity" in self.params:
            self.rules.append(
                Parity(list(case.sensitive), max_disparity=self.params["max_disparity"])
            )
        self.rates_hold = cache(self._rates_hold)

    def optimum(self):
        """The least objective of an allowed tree, or None if there is none."""
        grid = Grid(self.case, {name: self.cuts(name) for name in self.case.X})
        for cost, selected in self._every_tree(grid):
            if grid.is_monotone(selected) and self.rates_hold(grid.rows_in(selected)):
                return cost
        return None

    def objective(self, decisions, n_leaves):
        paid = sum(self.cost(row, decisions[row]) for row in self.rows)
        return paid + self.split_cost * (n_leaves - 1)

    def faults(self, tree):
        """What is wrong with a fitted tree, judged by its decisions and its splits."""
        X, names = self.case.X, list(self.case.X)
        splits = [(names[node.column], node.threshold) for node in tree.nodes if not node.is_leaf]
        cuts = {
            name: [t for column, t in splits if column == name and t not in (None, math.inf)]
            for name in names
        }
        grid = Grid(self.case, cuts)
        selected = _mask(np.isin(tree.predict(grid.as_columns()), self.positive))
        sizes = np.unique(tree.apply(X), return_counts=True)[1]
        depth = self.params["max_depth"]
        checks = {
            "rates": self.rates_hold(_mask(np.isin(tree.predict(X), self.positive))),
            "monotone": grid.is_monotone(selected),
            "thresholds": all(
                set(cuts[name]) <= set(self.cuts(name))
                for name in self.params.get("thresholds", ())
            ),
            "sets": all(
                set(node.members) in sets_of(self.case, names[node.column])
                for node in tree.nodes
                if not node.is_leaf and node.threshold is None
            ),
            "budget": self._affords({name for name, _ in splits}),
            "leaves": len(sizes) == tree.n_leaves <= self.params.get("max_leaf_nodes", math.inf),
            "leaf size": len(sizes) == 1 or sizes.min() >= self.least_rows,
            "depth": depth is None or tree.depth <= depth,
        }
        return [name for name, holds in checks.items() if not holds]

    def cost(self, row, decision):
        case = self.case
        each = int(decision != case.y[row]) if case.costs is None else case.costs[row, decision]
        return self.weight[row] * typed(each)

    def cuts(self, name):
        """A column's allowed thresholds. If any is, one in each gap stands for them all."""
        column = self.case.X[name]
        if column.dtype == object:
            return []
        values = sorted(set(column[~np.isnan(column)].tolist()))
        allowed = self.params.get("thresholds", {}).get(name)
        if allowed is None:
            return [(low + high) / 2 for low, high in pairwise(values)]
        if isinstance(allowed, list):
            return allowed
        first, last = math.floor(values[0] / allowed), math.ceil(values[-1] / allowed)
        return [float(k * typed(allowed)) for k in range(first, last + 1)]

    def _affords(self, names):
        return all(
            sum(1 if rule.costs is None else typed(rule.costs.get(name, 0)) for name in names)
            <= typed(rule.at_most)
            for rule in self.budgets
        )

    def _every_tree(self, grid):
        """(objective, selected inputs) of each tree whose shape is allowed, cheapest first."""
        costs = [[self.cost(row, decision) for decision in self.classes] for row in self.rows]
        scale = math.lcm(
            self.split_cost.denominator, *(c.denominator for row in costs for c in row)
        )
        costs = [[int(cost * scale) for cost in row] for row in costs]
        split_cost = int(self.split_cost * scale)
        most_leaves = self.params.get("max_leaf_nodes")
        counted = 0 if most_leaves is None else 1
        # Unless a column is monotone, only the training rows' decisions matter.
        inputs = grid.everything if self.params.get("monotonic_cst") else grid.training
        affords = cache(self._affords)

        @cache
        def members(region):
            return [row for row in self.rows if region >> grid.point_of_row[row] & 1]

        @cache
        def trees(region, depth):
            """(selected inputs, leaves, columns) -> the least cost."""
            found = {}

            def keep(key, cost):
                found[key] = min(cost, found.get(key, cost))

            for decision in self.classes:
                key = (region if decision in self.positive else 0, counted, frozenset())
                keep(key, sum(costs[row][decision] for row in members(region)))
            for name, left in {(name, region & test) for name, test in grid.tests} if depth else ():
                if min(len(members(left)), len(members(region ^ left))) < self.least_rows:
                    continue
                own = frozenset([name] if self.budgets else [])
                sides = trees(left, depth - 1).items(), trees(region ^ left, depth - 1).items()
                for (one, one_cost), (other, other_cost) in product(*sides):
                    key = (one[0] | other[0], one[1] + other[1], one[2] | other[2] | own)
                    if key[1] <= (most_leaves or 0) and affords(key[2]):
                        keep(key, one_cost + other_cost + split_cost)
            return found

        depth = self.params["max_depth"]
        found = trees(inputs, most_leaves - 1 if depth is None else depth)
        for cost, selected in sorted((cost, key[0]) for key, cost in found.items()):
            yield Fraction(cost, scale), selected

    def _rates_hold(self, mask):
        chosen = {row for row in self.rows if mask >> row & 1}
        low, high = self.params.get("selection_rate", (0, 1))
        if not typed(low) <= self._share(chosen, self.rows) <= typed(high):
            return False
        for rule in self.rules:
            if isinstance(rule, Parity):
                if not self._parity_holds(rule, chosen):
                    return False
            elif not isinstance(rule, ColumnBudget):
                values = {**self.case.X, **self.case.quantities}[rule.column]
                total = sum(self.weight[row] * typed(values[row]) for row in chosen)
                per = (
                    sum(self.weight[row] for row in chosen) if isinstance(rule, SelectedMean) else 1
                )
                if rule.at_most is not None and total > typed(rule.at_most) * per:
                    return False
                if rule.at_least is not None and total < typed(rule.at_least) * per:
                    return False
        return True

    def _share(self, chosen, rows):
        return sum(self.weight[r] for r in rows if r in chosen) / sum(self.weight[r] for r in rows)

    def _parity_holds(self, rule, chosen):
        for rates in self.rates(rule, chosen):
            above = list(rates) if rule.reference is None else [(rule.reference,)]
            if rule.min_ratio is not None and not any(rates[name] > 0 for name in above):
                return False
            for high, low in permutations(rates, 2):
                if high not in above:
                    continue
                if rule.max_disparity is not None and rates[high] - rates[low] > typed(
                    rule.max_disparity
                ):
                    return False
                if rule.min_ratio is not None and rates[low] < typed(rule.min_ratio) * rates[high]:
                    return False
        return True

    def rates(self, rule, chosen):
        """For each compared rate, each group's."""
        if rule.probabilities:
            return [self._least_squares(rule, chosen, kind) for kind in KINDS[rule.fairness]]
        return [
            {name: self._share(chosen, rows) for name, rows in populations.items()}
            for populations in self.populations(rule)
        ]

    def _least_squares(self, rule, chosen, kind):
        """The normal equations, solved in fractions."""
        rows = [row for row in self.rows if (self.case.y[row] in self.positive) in kind]
        columns = [[typed(self.case.sensitive[name][row]) for row in rows] for name in rule.columns]
        weights, sides = [self.weight[r] for r in rows], [*columns, [r in chosen for r in rows]]
        system = [
            [sum(map(math.prod, zip(weights, one, other, strict=True))) for other in sides]
            for one in columns
        ]
        for at in range(len(system)):
            pivot = [value / system[at][at] for value in system[at]]
            system = [
                [v - line[at] * p for v, p in zip(line, pivot, strict=True)] for line in system
            ]
            system[at] = pivot
        return {(name,): line[-1] for name, line in zip(rule.columns, system, strict=True)}

    def populations(self, rule):
        """For each compared rate, each group's rows."""
        groups = {}
        for row in self.rows:
            key = tuple(self.case.sensitive[name][row] for name in rule.columns)
            if not any(map(is_gap, key)):
                key = sum(key[0] >= edge for edge in rule.bins) if rule.bins else key
                groups.setdefault(key, []).append(row)
        return [
            {
                name: [row for row in rows if (self.case.y[row] in self.positive) in kind]
                for name, rows in groups.items()
            }
            for kind in KINDS[rule.fairness]
        ]


class Grid:
    """Inputs that cover all that these cuts tell apart, gaps and unseen categories included.

    A set of them is a bit mask.
    """

    def __init__(self, case, cuts):
        self.case, self.names = case, list(case.X)
        self.axes = [self._axis(case.X[name], cuts[name]) for name in self.names]
        self.points = list(product(*self.axes))
        self.everything = (1 << len(self.points)) - 1
        index = {point: at for at, point in enumerate(self.points)}
        cells = zip(*(column.tolist() for column in case.X.values()), strict=True)
        self.point_of_row = [index[tuple(None if is_gap(v) else v for v in row)] for row in cells]
        self.training = sum(1 << at for at in set(self.point_of_row))
        self.tests = []
        for axis, name in enumerate(self.names):
            values = [point[axis] for point in self.points]
            if case.X[name].dtype == object:
                self.tests += [(name, _mask(v in s for v in values)) for s in sets_of(case, name)]
                continue
            gaps = _mask(value is None for value in values)
            for cut in (*cuts[name], math.inf):
                below = _mask(value is not None and value <= cut for value in values)
                self.tests += [(name, below), (name, below | gaps)]
        self.steps = []  # (the distance to the next higher value, the points that have one, sign)
        for name, direction in case.params.get("monotonic_cst", {}).items():
            axis = self.names.index(name)
            last = (self.axes[axis][-2], None)
            stride = math.prod(map(len, self.axes[axis + 1 :]))
            self.steps.append((stride, _mask(p[axis] not in last for p in self.points), direction))

    def is_monotone(self, selected):
        for stride, movable, direction in self.steps:
            good = selected if direction > 0 else self.everything ^ selected
            if (good & movable) << stride & ~good:
                return False
        return True

    def rows_in(self, region):
        return _mask(region >> point & 1 for point in self.point_of_row)

    def as_columns(self):
        return {
            name: np.array([point[axis] for point in self.points], self.case.X[name].dtype)
            for axis, name in enumerate(self.names)
        }

    @staticmethod
    def _axis(column, cuts):
        values = {value for value in column.tolist() if not is_gap(value)}
        if column.dtype == object:
            return [*sorted(values), "unseen", None]
        for low, high in pairwise([-1e9, *sorted(set(cuts)), 1e9]):
            if not any(low < value <= high for value in values):
                values.add(high)
        return [*sorted(values), None]


def _mask(flags):
    return sum(1 << at for at, flag in enumerate(flags) if flag)


def random_policy(seed, depth, rules=None):
    """A small table under the named rules, or under a mix drawn from the seed."""
    draw = random.Random(f"policy {seed} {depth} {rules}")
    if rules is None:
        rules = [rule for rule in RULES if draw.random() < (0.5 if rule[:4] == "mono" else 0.28)]
    while True:
        case = _draw_case(draw, depth, rules)
        oracle = PolicyOracle(case)
        parities = [rule for rule in oracle.rules if isinstance(rule, Parity)]
        if len(set(case.y)) == max(*case.y, *case.params["pos_label"]) + 1 > len(
            case.params["pos_label"]
        ) and all(_is_defined(rule, oracle.populations(rule)) for rule in parities):
            return case


def random_policy_with_sets(seed, depth, rules=None, listed=False):
    """A random policy on a numeric column and one of up to six categories, a gap among them."""
    case, draw = random_policy(seed, depth, rules), random.Random(seed)
    slow = depth > 1 and "monotonic_cst" in case.params
    categories = ["p", "q", None, "r", "s", "t"][: draw.randint(3, 5 if slow else 6)]
    X = {"a": case.X["a"], "b": np.array(draw.choices(categories, k=len(case.y)), object)}
    params = case.params | {"category_sets": not listed}
    for name in ("monotonic_cst", "thresholds"):
        if name in params:
            params[name] = {"a": next(iter(params[name].values()))}
    if listed:
        present = sorted(set(X["b"]), key=str)
        sets = [draw.sample(present, draw.randint(1, len(present))) for _ in range(4)]
        params["thresholds"] = params.get("thresholds", {}) | {"b": sets}
    if "c" in case.X:  # a budget may name it, but it would make the brute force slow
        X["c"] = case.X["c"] if depth < 2 else np.full(len(case.y), "x", object)
    return replace(case, X=X, params=params)


def _is_defined(rule, rates):
    groups = rates[0]
    enough = len(groups) == len(rule.bins) + 1 if rule.bins else len(groups) > 1
    known = rule.reference is None or (rule.reference,) in groups
    return enough and known and all(rows for rate in rates for rows in rate.values())


def _draw_case(draw, depth, rules):
    tiny = depth is None or depth > 2
    n_rows, n_classes = draw.randint(9, 13 if tiny else 24), draw.choice([2, 2, 2, 3])

    def column(values, gaps=0.0, dtype=float):
        cells = [None if draw.random() < gaps else draw.choice(values) for _ in range(n_rows - 1)]
        return np.array([values[0], *cells], dtype)

    def some_gaps():
        return draw.choice([0, 0, 0.2])

    X = {name: column(range(draw.randint(3, 4 if tiny else 5)), some_gaps()) for name in "ab"}
    if draw.random() < (0.2 if tiny else 0.6):
        X["c"] = column("xy" if tiny else "xyz", some_gaps(), object)
    sensitive = {"sex": column("fm", 0, object)}
    if "parity" in rules or "second parity" in rules:
        sensitive["race"] = column("uvw", 0.2, object)
    if "second parity" in rules and "max_disparity" not in rules:
        sensitive["age"] = column([20, 25, 40, 62, 70], 0.1)
    quantities = {
        "amount": column([1, 2, 3, 10, -2]) * draw.choice([1, 1, 0.5]),
        "bad": column([0, 0, 1]),
    }
    y = column(range(n_classes), dtype=int)
    weights = draw.choice([None, None, column([1, 2, 3]), column([0.1, 0.5, 1.3])])
    costs = None
    if "costs" in rules:
        costs = np.column_stack([column([-4, -1, 0, 0, 2, 7]) for _ in range(n_classes)])
        costs *= draw.choice([1, 0.25, 1000])
    mass = n_rows if weights is None else float(weights.sum())

    def parity(name, **more):
        bounds = {
            "max_disparity": draw.choice([0, 0.1, 0.25, 0.4]),
            "min_ratio": draw.choice([0.5, 0.8, 1]),
        }
        bounds = {key: bounds[key] for key in draw.sample(sorted(bounds), draw.choice([1, 1, 2]))}
        return Parity(name, fairness=draw.choice(FAIRNESS[:1] * 4 + FAIRNESS), **bounds, **more)

    def between(low, high):
        return draw.choice(
            [{"at_most": high}, {"at_least": low}, {"at_least": low, "at_most": high}]
        )

    low = round(mass * draw.uniform(0, 2))
    listed = {
        "parity": parity("race", reference=draw.choice([None, "u"])),
        "second parity": draw.choice(
            [parity("sex"), parity(["sex", "race"])]
            + [parity("age", bins=draw.choice([[62], [25, 62]]))] * 2 * ("age" in sensitive)
        ),
        "total": SelectedTotal("amount", **between(low, low + draw.choice([0, 2, 6]))),
        "mean": draw.choice(
            [SelectedMean("bad", **between(0.2, 0.25)), SelectedMean("amount", **between(2, 2.5))]
        ),
        "budget": draw.choice(
            [
                ColumnBudget(draw.randint(0, 2)),
                ColumnBudget(1, {"a": 1, "b": 1}),
                ColumnBudget(0.3, {name: draw.choice([0.1, 0.2, 0.4]) for name in X}),
            ]
        ),
    }
    values = {
        "monotonic_cst": {
            name: draw.choice([1, -1]) for name in draw.choice(["a", "b", "ab", "ab"])
        },
        "thresholds": {
            name: draw.choice([2, 1.5, 0.8, [1], [0.25, 0.75, 2], []])
            for name in draw.choice(["a", "ab"])
        },
        "max_leaf_nodes": draw.randint(2, 4 if depth is None else 2**depth),
        "min_samples_leaf": draw.choice([2, 3, 0.11, 0.26]),
        "selection_rate": draw.choice([(0.2, 0.4), (0.5, 0.5), (0.55, 0.9), (0.1, 1)]),
        "max_disparity": draw.choice([0.2, 0.4, 0.6]),
        "leaf_penalty": draw.choice([0.01, 0.05]),
    }
    params = {name: value for name, value in values.items() if name in rules}
    if depth is None:
        params["max_leaf_nodes"] = values["max_leaf_nodes"]
    params |= {
        "max_depth": depth,
        "pos_label": draw.sample(range(n_classes), draw.randint(1, n_classes - 1)),
        "constraints": [rule for name, rule in listed.items() if name in rules],
    }
    return PolicyCase(X, y, sensitive, quantities, weights, costs, params)
