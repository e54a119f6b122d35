"""A plain Python fair Hoeffding tree, written from the formulas, to check the kernel against.

Rows are dicts of floats, strings and None; labels are 0 or 1, and groups 0 to 2. A leaf keeps its
rows' values, and works every statistic out from them again.
There is no memory limit or controller.
"""

import math
from collections import Counter, defaultdict
from statistics import NormalDist

import numpy as np

GROUPS = range(3)
CELLS = [(label, group) for label in (0, 1) for group in GROUPS]


def total(cells, label=None, group=None):
    return sum(n for (y, g), n in cells.items() if label in (None, y) and group in (None, g))


def entropy(counts):
    return -sum(n / sum(counts) * math.log2(n / sum(counts)) for n in counts if n > 0)


def discrimination(cells):
    rates = [cells[1, group] / size for group in GROUPS if (size := total(cells, group=group)) > 0]
    return max(rates) - min(rates) if rates else 0


def gain(measure, branches):
    parent = sum(branches, Counter())
    return measure(parent) - sum(total(b) / total(parent) * measure(b) for b in branches)


def merit(criterion, branches):
    rows = sum(map(total, branches))
    if sum(total(branch) > 0.01 * rows for branch in branches) < 2:
        return 0
    information = gain(lambda c: entropy([total(c, label=0), total(c, label=1)]), branches)
    if criterion == "info_gain":
        return information
    if criterion == "kamiran":
        on_group = gain(lambda c: entropy([total(c, group=group) for group in GROUPS]), branches)
        return information - on_group
    fairness = gain(discrimination, branches)
    return information if abs(fairness) < 1e-12 else information * fairness


def rows_up_to(values, threshold):
    if not values or threshold < min(values):
        return 0
    if threshold >= max(values):
        return len(values)
    z = NormalDist(np.mean(values), np.std(values, ddof=1)).zscore(threshold)
    return len(values) * math.erfc(-z / math.sqrt(2)) / 2


def sigmoid(log_odds):
    return 1 / (1 + math.exp(min(-log_odds, 700)))


class Node:
    def __init__(self, counts=(), weights=()):
        self.counts = Counter(counts)  # with those inherited
        self.rows = []
        self.seen = Counter()
        self.numbers = defaultdict(list)  # by (column, label)
        self.categories = Counter()  # by (column, value, label)
        self.weights = {"bias": (0, 1), "prior": (1, 1), **dict(weights)}
        self.bayes_lead = 0
        self.children = self.route = self.rival = None
        self.watched = self.error_rate = self.excess = 0

    def leaf_for(self, row):
        return self if self.children is None else self.children[self.route(row)].leaf_for(row)

    def size(self):
        return 1 + sum(child.size() for child in self.children or ())

    def frequency(self):
        return total(self.counts, label=1) / total(self.counts) if self.counts else 0.5

    def number_log_odds(self, column, value):
        samples = [np.array(self.numbers[column, label]) for label in (0, 1)]
        if value is None or not all(map(len, samples)):
            return 0
        means = [sample.mean() for sample in samples]
        squares = [((s - mean) ** 2).sum() for s, mean in zip(samples, means, strict=True)]
        spread = (sum(squares) + (means[1] - means[0]) ** 2) / sum(map(len, samples))
        if spread < 1e-20:
            return 0
        densities = []
        for label in (0, 1):
            variance = (squares[label] + spread) / len(samples[label])
            densities.append(-(math.log(variance) + (value - means[label]) ** 2 / variance) / 2)
        return densities[1] - densities[0]

    def category_log_odds(self, column, value):
        likelihoods = []
        for label in (0, 1):
            rows = total(self.seen, label=label)
            count = self.categories[column, value, label]
            if value is None:
                count = rows - self.categories[column, any, label]
            likelihoods.append((count + 4 * rows / len(self.rows)) / rows)
        return math.log(likelihoods[1] / likelihoods[0])


class ReferenceTree:
    def __init__(
        self,
        criterion="fig",
        leaf="adaptive_bayes",
        drift=False,
        grace_period=200,
        delta=1e-7,
        tie_threshold=0.05,
    ):
        vars(self).update({name: value for name, value in locals().items() if name != "self"})
        self.root = Node()
        self.numeric = []
        self.values = {}  # of each categorical column, in order of appearance
        self.replacements = 0

    def step(self, row, label, group):
        """Decide the row, then learn it."""
        node = self.root.leaf_for(row)
        decision = self.probability(node, row) > 0.5
        for column, value in row.items():
            if isinstance(value, float) and column not in self.numeric:
                self.numeric.append(column)
            if isinstance(value, str):
                self.values.setdefault(column, {None: None}).setdefault(value)
        mistake = self.train(node, row, label, group)
        if self.drift:
            self.root = self.watch(self.root, row, label, group, mistake)
        return int(decision)

    def log_odds(self, node, row):
        if not (total(node.seen, label=0) and total(node.seen, label=1)):
            return None
        odds = {column: node.number_log_odds(column, row[column]) for column in self.numeric}
        return odds | {
            column: node.category_log_odds(column, row[column]) for column in self.values
        }

    def bayes(self, node, row):
        if (odds := self.log_odds(node, row)) is None:
            return node.frequency()
        prior = math.log(total(node.counts, label=1) / total(node.counts, label=0))
        return sigmoid(prior + sum(odds.values()))

    def inputs(self, node, row):
        prior = math.log((total(node.counts, label=1) + 1) / (total(node.counts, label=0) + 1))
        odds = self.log_odds(node, row) or {}
        return {"bias": 1, "prior": prior} | {c: max(-4, min(4, x)) for c, x in odds.items()}

    def probability(self, node, row):
        if self.leaf == "logistic":
            inputs = self.inputs(node, row).items()
            return sigmoid(sum(node.weights.get(name, (0.5, 1))[0] * x for name, x in inputs))
        if self.leaf == "adaptive_bayes" and node.bayes_lead >= 0:
            return self.bayes(node, row)
        return node.frequency()

    def train(self, node, row, label, group):
        """Returns whether the leaf had the row wrong."""
        p = self.probability(node, row)
        if self.leaf == "adaptive_bayes":
            node.bayes_lead += (self.bayes(node, row) > 0.5) == label
            node.bayes_lead -= (node.frequency() > 0.5) == label
        if self.leaf == "logistic":
            for name, x in self.inputs(node, row).items():
                weight, squares = node.weights.get(name, (0.5, 1))
                squares += ((p - label) * x) ** 2
                node.weights[name] = (weight - 0.1 * (p - label) * x / math.sqrt(squares), squares)
        node.rows.append((row, (label, group)))
        node.counts[label, group] += 1
        node.seen[label, group] += 1
        for column, value in row.items():
            if isinstance(value, float):
                node.numbers[column, label].append(value)
            elif value is not None:
                node.categories.update([(column, value, label), (column, any, label)])
        if len(node.rows) % self.grace_period == 0:
            self.attempt_split(node)
        return bool(p > 0.5) != label

    def attempt_split(self, node):
        by_column = [self.numeric_splits(node, column) for column in self.numeric]
        by_column += [self.categorical_splits(node, column) for column in self.values]
        null = (0, None, None)
        ranked = [null]
        for splits in by_column:
            scored = [(merit(self.criterion, b), b, route) for b, route in splits]
            ranked.append(max([null, *scored], key=lambda split: round(split[0], 12)))
        best, second, *_ = sorted(ranked, key=lambda split: -round(split[0], 12))
        bound = math.sqrt(math.log(1 / self.delta) / (2 * len(node.rows)))
        if best[0] > 0 and (best[0] - second[0] > bound or bound < self.tie_threshold):
            weights = {k: (w, 1 + (squares - 1) / 10) for k, (w, squares) in node.weights.items()}
            node.children, node.route = [Node(counts, weights) for counts in best[1]], best[2]

    def numeric_splits(self, node, column):
        def route(threshold, side):
            return lambda row: side if row[column] is None else int(row[column] > threshold)

        known = [(row[column], cell) for row, cell in node.rows if row[column] is not None]
        if not known:
            return
        present = Counter(cell for _, cell in known)
        missing = node.seen - present
        low, high = min(known)[0], max(known)[0]
        samples = {cell: [value for value, at in known if at == cell] for cell in CELLS}
        for step in range(1, 11) if low < high else ():
            threshold = low + (high - low) * step / 11
            left = Counter({cell: rows_up_to(samples[cell], threshold) for cell in CELLS})
            larger = int(total(present - left) > total(left))
            for side in (larger, 1 - larger) if missing else (larger,):
                sides = [left, present - left]
                sides[side] = sides[side] + missing
                yield sides, route(threshold, side)
        if missing:
            yield [present, missing], route(math.inf, 1)

    def categorical_splits(self, node, column):
        counts = {value: Counter() for value in self.values[column]}
        for row, cell in node.rows:
            counts[row[column]][cell] += 1
        common = [value for value in counts if total(counts[value]) >= 5]
        if len(common) < 2:
            return
        largest = common.index(max(common, key=lambda value: total(counts[value])))
        branches = [counts[value] for value in common]
        branches[largest] += sum((counts[v] for v in counts if v not in common), Counter())
        yield branches, lambda row: common.index(row[column]) if row[column] in common else largest

    def watch(self, node, row, label, group, mistake):
        """Returns the subtree, or the rival that has beaten it."""
        node.watched = min(node.watched + 1, 2000)
        node.error_rate += (mistake - node.error_rate) / node.watched
        node.excess = max(0, node.excess + mistake - node.error_rate - 0.025)
        if node.excess > 20:
            node.excess = 0
            if node.rival is None or node.wins < node.losses:
                node.rival, node.wins, node.losses, node.rounds = Node(), 0, 0, 0
        if node.rival is not None:
            rival_mistake = self.train(node.rival.leaf_for(row), row, label, group)
            node.wins = 0.999 * node.wins + (mistake and not rival_mistake)
            node.losses = 0.999 * node.losses + (rival_mistake and not mistake)
            node.rounds += 1
            if node.wins - node.losses > 3 * math.sqrt(node.wins + node.losses + 1):
                self.replacements += 1
                return node.rival
            if node.rounds >= 20000:
                node.rival = None
        if node.children is not None:
            branch = node.route(row)
            node.children[branch] = self.watch(node.children[branch], row, label, group, mistake)
        return node
