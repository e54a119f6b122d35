"""The optimum over every tree, by enumeration in exact fractions, with no bound and no pruning.

The only economy is that subtrees on the same rows that select the same weight from each compared
population are interchangeable, so only the cheapest of them is kept.
"""

import math
from collections import defaultdict
from fractions import Fraction
from functools import cache

import numpy as np


def exact(number):
    return Fraction(number).limit_denominator(10**6)


class BruteForce:
    """Answers for one `Case`. Objectives are Fractions in the user's units."""

    def __init__(self, case):
        self.case, self.params = case, case.params
        weights = np.ones(len(case.y)) if case.weights is None else case.weights
        self.weight = {row: exact(weight) for row, weight in enumerate(weights.tolist()) if weight}
        # Rates are summed in whole grains, since sums of fractions are slow.
        grain = math.lcm(*(weight.denominator for weight in self.weight.values()))
        self.grains = {row: int(weight * grain) for row, weight in self.weight.items()}
        self.label = case.y.tolist()
        self.classes = sorted({self.label[row] for row in self.weight})
        positive = self.params.get("pos_label", self.classes[-1])
        self.positive = positive if isinstance(positive, list) else [positive]
        self.total = sum(self.weight.values())
        self.split_cost = exact(self.params.get("leaf_penalty", 0)) * self.total
        self.class_cost = self._class_costs()
        self.populations = self._populations()

    def optimum(self):
        """The least objective of a tree that meets the rules, or None if there is no such tree."""
        bounds = ("max_disparity", "min_ratio", "selection_rate")
        trees = self._every_tree(any(self.params.get(name) is not None for name in bounds))
        return next((cost for cost, rows in trees if self._meets_rules(rows)), None)

    def frontier(self):
        """Every non-dominated (objective, disparity) under the rules, the most accurate first."""
        points = []
        feasible = [
            (c, self._gap(rows)) for c, rows in self._every_tree() if self._meets_rules(rows)
        ]
        for cost, disparity in sorted(feasible):
            if not points or disparity < points[-1][1]:
                points.append((cost, disparity))
        return points

    def objective(self, predictions, n_splits):
        wrong = (row for row in self.weight if predictions[row] != self.label[row])
        return sum(self._error_cost(row) for row in wrong) + self.split_cost * n_splits

    def disparity(self, predictions):
        return self._gap(self._selected(predictions))

    def accepts(self, predictions, leaves):
        """Whether each row's decision and leaf meet the rules."""
        _, sizes = np.unique(np.asarray(leaves)[list(self.weight)], return_counts=True)
        large_enough = len(sizes) == 1 or sizes.min() >= self.params.get("min_samples_leaf", 1)
        return large_enough and self._meets_rules(self._selected(predictions))

    def _selected(self, predictions):
        return [row for row in self.weight if predictions[row] in self.positive]

    def _error_cost(self, row):
        return self.weight[row] * self.class_cost[self.label[row]]

    def _class_costs(self):
        costs = self.params.get("class_weight") or {}
        if costs != "balanced":
            return {label: exact(costs.get(label, 1)) for label in self.classes}
        return {
            label: self.total
            / len(self.classes)
            / sum(weight for row, weight in self.weight.items() if self.label[row] == label)
            for label in self.classes
        }

    def _populations(self):
        """For each compared rate, the rows in each group's denominator."""
        favourable = {row for row in self.weight if self.label[row] in self.positive}
        everyone = set(self.weight)
        bases = {
            "demographic_parity": [everyone],
            "equal_opportunity": [favourable],
            "predictive_equality": [everyone - favourable],
            "equalized_odds": [favourable, everyone - favourable],
        }[self.params.get("fairness", "demographic_parity")]
        group = self.case.groups.tolist()
        names = sorted({group[row] for row in everyone})
        return [[{row for row in base if group[row] == name} for name in names] for base in bases]

    def _share(self, selected, population):
        chosen = sum(self.grains[row] for row in selected if row in population)
        return Fraction(chosen, sum(self.grains[row] for row in population))

    def _rates(self, selected):
        return [[self._share(selected, rows) for rows in groups] for groups in self.populations]

    def _gap(self, selected):
        return max(max(rates) - min(rates) for rates in self._rates(selected))

    def _meets_rules(self, selected):
        low, high = self.params.get("selection_rate") or (0, 1)
        if not exact(low) <= self._share(selected, self.weight) <= exact(high):
            return False
        bound, ratio = self.params.get("max_disparity"), self.params.get("min_ratio")
        if bound is not None and self._gap(selected) > exact(bound):
            return False
        return ratio is None or all(
            max(rates) > 0 and min(rates) / max(rates) >= exact(ratio)
            for rates in self._rates(selected)
        )

    def _tests(self):
        """The rows that pass each possible split, as bit masks."""
        tests = set()
        for column in self.case.X.values():
            cells = column.tolist()
            if column.dtype == object:
                tests |= {_mask(cell == category for cell in cells) for category in set(cells)}
                continue
            gaps = _mask(math.isnan(cell) for cell in cells)
            for threshold in set(cells):
                below = _mask(cell <= threshold for cell in cells)
                tests |= {below, below | gaps}
        return tests

    def _every_tree(self, rates_matter=True):
        """(objective, selected rows) for each selection that some tree makes, cheapest first."""
        # Whole numbers make the enumeration quick. A tree's `signature` packs its selected weight
        # in each population into the digits of one integer, so that signatures simply add up.
        costs = {row: self._error_cost(row) for row in self.weight}
        scale = math.lcm(*(cost.denominator for cost in [*costs.values(), self.split_cost]))
        costs = {row: int(cost * scale) for row, cost in costs.items()}
        split_cost = int(self.split_cost * scale)
        base = sum(self.grains.values()) + 1
        counted = [set(self.weight), *(rows for groups in self.populations for rows in groups)]
        counted = counted if rates_matter else []
        digits = {
            row: grains * sum(base**i for i, rows in enumerate(counted) if row in rows)
            for row, grains in self.grains.items()
        }
        alike = defaultdict(int)  # (label, cost, digits) -> a mask of rows
        for row in self.weight:
            alike[self.label[row], costs[row], digits[row]] |= 1 << row
        tests, fewest = self._tests(), self.params.get("min_samples_leaf", 1)

        @cache
        def trees(mask, depth):
            """signature -> (least cost, the rows that such a tree selects)."""
            kinds = [(*kind, (mask & rows).bit_count()) for kind, rows in alike.items()]
            found = {}
            for decision in self.classes:
                cost = sum(n * each for label, each, _, n in kinds if label != decision)
                selects = decision in self.positive
                signature = sum(n * each for _, _, each, n in kinds) if selects else 0
                if signature not in found or cost < found[signature][0]:
                    found[signature] = (cost, mask if selects else 0)
            for left in {min(mask & test, mask & ~test) for test in tests} if depth else ():
                if min(left.bit_count(), (mask ^ left).bit_count()) < fewest:
                    continue
                right_trees = trees(mask ^ left, depth - 1).items()
                for left_signature, (left_cost, left_rows) in trees(left, depth - 1).items():
                    for right_signature, (right_cost, right_rows) in right_trees:
                        signature = left_signature + right_signature
                        cost = left_cost + right_cost + split_cost
                        if signature not in found or cost < found[signature][0]:
                            found[signature] = (cost, left_rows | right_rows)
            return found

        everyone = sum(1 << row for row in self.weight)
        for cost, selected in sorted(trees(everyone, self.params["max_depth"]).values()):
            yield Fraction(cost, scale), _rows(selected)


def _mask(flags):
    return sum(1 << row for row, flag in enumerate(flags) if flag)


def _rows(mask):
    return [row for row in range(mask.bit_length()) if mask >> row & 1]
