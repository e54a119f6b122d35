"""DTIP and DA-DTIP (Nijeboer 2023) written out one term at a time, for the kernels to be held to.

A variable is a tuple such as ("path", r, h). A row is (terms, lower, upper).
"""

import math
from collections import Counter, defaultdict
from fractions import Fraction

INF = math.inf


def transform(values):
    """Algorithm 1 without its merging: ranks, with the commonest value at 0."""
    ordered = sorted(set(values))
    counts = Counter(values)
    zero = ordered.index(max(ordered, key=counts.get))
    return [ordered.index(value) - zero for value in values]


def attributes_of(column):
    """Text gives an indicator per category, and numbers with gaps give both places for the gaps."""
    if isinstance(column[0], str):
        categories = sorted(set(column))
        tested = categories if len(categories) > 2 else categories[:1]
        return [transform([int(value == c) for value in column]) for c in tested]
    last = transform([INF if math.isnan(value) else value for value in column])
    if not any(math.isnan(value) for value in column):
        return [last]
    # The same value is 0 in both orders.
    first = transform([-INF if math.isnan(value) else value for value in column])
    shift = first[last.index(0)]
    return [last, [value - shift for value in first]]


def turns(node):
    """The path from the root to a node that is numbered level by level: True for left."""
    return [] if node == 0 else [*turns((node - 1) // 2), node % 2 == 1]


class Program:
    def __init__(self):
        self.rows = []
        self.cost = defaultdict(int)
        self.offset = 0

    def add(self, terms, lower=-INF, upper=INF):
        """A term is (coefficient, variable), where None stands for the constant 1."""
        summed = defaultdict(int)
        for coefficient, variable in terms:
            summed[variable] += coefficient
        constant = summed.pop(None, 0)
        nonzero = {variable: value for variable, value in summed.items() if value}
        self.rows.append((nonzero, lower - constant, upper - constant))


def path_terms(factor, node, r):
    """factor * the sum of dir(h, node, r) over the depths above the node: equation (1)."""
    terms = []
    for h, left in enumerate(turns(node)):
        x = ("path", r, h)
        terms += [(factor, x)] if left else [(factor, None), (-factor, x)]
    return terms


def transcribe(columns, labels, k, *, groups=None, bound=None, printed=True, missing_one=False):
    """The program at depth k, with the last class positive. `missing_one` gives the thesis's M'."""
    by_column = [attributes_of(column) for column in columns]
    owner = [number for number, own in enumerate(by_column) for _ in own]
    attributes = [attribute for own in by_column for attribute in own]
    classes = range(max(labels) + 1)
    positive = classes[-1]
    has_e = printed or len(classes) != 2
    has_z = bound is not None or not has_e

    merged = defaultdict(list)
    for row, values in enumerate(zip(*attributes, strict=True)):
        merged[values, labels[row] if has_e else None].append(row)

    features = range(len(attributes))
    if printed:
        lf = [min(map(min, attributes))] * len(attributes)
        uf = [max(map(max, attributes))] * len(attributes)
    else:
        lf = [min(attribute) for attribute in attributes]
        uf = [max(attribute) - 1 for attribute in attributes]
    nodes = range(2**k - 1)
    leaves = range(2**k)
    program = Program()

    for r, ((v, target), rows) in enumerate(merged.items()):
        m = max(v[i] - lf[i] for i in features)
        m_prime = max(uf[i] - v[i] for i in features)
        if not missing_one:
            m_prime = max(m_prime + 1, 1)
        for j in nodes:
            d = len(turns(j))
            x, c = ("path", r, d), ("threshold", j)
            value = [(v[i], ("feature", j, i)) for i in features]
            minus_value = [(-a, f) for a, f in value]
            program.add([*path_terms(m, j, r), (m, x), *value, (-1, c)], upper=m * (d + 1))  # (4)
            program.add(  # (5)
                [*path_terms(m_prime, j, r), (-m_prime, x), *minus_value, (1, c)],
                upper=m_prime * d - 1,
            )
        for leaf in leaves:
            node = len(nodes) + leaf
            if has_e:
                wrong = [(1, ("prediction", leaf, t)) for t in classes if t != target]
                program.add([*path_terms(1, node, r), *wrong, (-1, ("error", r))], upper=k)  # (8)
            if has_z:
                rest = [(1, ("prediction", leaf, positive)), (-1, ("selected", r))]
                program.add([*path_terms(1, node, r), *rest], upper=k)  # (10)
                program.add([*path_terms(-1, node, r), *rest], lower=-k)  # (11)
        for row in rows:  # (2)
            if has_e:
                program.cost["error", r] += 1
            elif labels[row] == positive:
                program.offset += 1
                program.cost["selected", r] -= 1
            else:
                program.cost["selected", r] += 1

    for j in nodes:
        chosen = [(1, ("feature", j, i)) for i in features]
        c, s = ("threshold", j), ("split", j)
        program.add([*chosen, (-1, None if printed else s)], 0, 0)  # (3)
        program.add([(1, c), *((-lf[i], ("feature", j, i)) for i in features)], lower=0)  # (9)
        program.add([(1, c), *((-uf[i], ("feature", j, i)) for i in features)], upper=0)
        if printed:
            program.add([(1, c), (uf[0] - lf[0], s)], lower=uf[0])
        if j:
            program.add([(1, s), (-1, ("split", (j - 1) // 2))], upper=0)
    for number in range(len(columns)):
        own = [[(1, ("feature", j, i)) for i in features if owner[i] == number] for j in nodes]
        for j in nodes:
            idle = [(1, ("split", j)), (-1, None)] if printed else []
            program.add([*own[j], *idle, (-1, ("uses", number))], upper=0)
        program.add([*(term for terms in own for term in terms), (-1, ("uses", number))], lower=0)
    for leaf in leaves:
        program.add([(1, ("prediction", leaf, t)) for t in classes], 1, 1)  # (6)
    for leaf in leaves[1::2]:
        for t in classes:  # (7)
            program.add([(1, ("prediction", leaf - 1, t)), (1, ("prediction", leaf, t))], upper=1)

    if bound is not None:  # (12), times n0 * n1 and then in lowest terms
        n0, n1 = groups.count(0), groups.count(1)
        gap = [sum(n0 if groups[row] else -n1 for row in rows) for rows in merged.values()]
        divisor = math.gcd(*gap) or 1
        most = math.floor(Fraction(str(bound)) * n0 * n1 / divisor)
        for sign in (1, -1):
            terms = [(sign * a // divisor, ("selected", r)) for r, a in enumerate(gap)]
            program.add(terms, upper=most)
    return program
