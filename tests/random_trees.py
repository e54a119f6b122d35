"""Seeded trees with every kind of split, over a table of awkward names and values."""

import itertools
import math
from dataclasses import replace

import numpy as np

from paritree.data import encode_like
from paritree.data.encoding import encode_training
from paritree.model import Node, Tree

AWKWARD = ["O'Neil", '"); DROP TABLE t; --', "<script>&amp;", "back\\N\\", "", "Zürich\n東京", "NA"]


def awkward_table(rows, seed, *, unseen=False):
    rng = np.random.default_rng(seed)

    def draw(*values, dtype=object):
        return rng.choice(np.array(values, dtype=dtype), rows)

    days = ["2024-02-29", "2024-02-29T00:00:00.5", "2024-03-01T12:30", "1960-01-01", "NaT"]
    return {
        'debt "ratio" <b>': draw(0.1, math.nextafter(0.1, 1), -2.5e-7, 3, 1e22, None, dtype=float),
        "single": draw(0.1, 0.3, 2**24, 2**24 + 2, -1, dtype=np.float32),
        "select": draw(*range(-2, 4), dtype=np.int64),
        "account": draw(2**53, 2**53 + 1, 2**53 + 2, -(2**62), None),
        "opened": draw(*days, dtype="M8[us]"),
        "it's a\\": draw(*AWKWARD, None, *["new", "<missing>x"] * unseen),
        "prediction": draw("yes", "no", *[None, "YES"] * unseen),
        "owner": draw(True, False, None),
        "zone": draw(1, 2, 0.5, None, *[7] * unseen, dtype=float),
    }


def random_tree(
    table, depth, seed, *, classes=("no", "it's <ok>"), groups=("a & b", "c"), reading=None
):
    """Each threshold is a value of the table, so that many rows lie exactly on one.

    `reading` gives, by name, the fields in which a column differs from what the table shows.
    """
    rng = np.random.default_rng(seed)
    forced = ["zone"] if isinstance(table, dict) and "zone" in table else None
    schema = encode_training(table, forced).schema
    read = (replace(column, **(reading or {}).get(column.name, {})) for column in schema.columns)
    schema = replace(schema, columns=tuple(read))
    encoded = encode_like(schema, table)
    nodes = {}
    numbers = itertools.count()

    def grow(level):
        index = next(numbers)
        if level == depth or (level > 1 and rng.random() < 0.2):
            nodes[index] = Node(decision=int(rng.integers(len(classes))))
            return index
        column = int(rng.integers(len(schema.columns)))
        if options := schema.columns[column].categories:
            chosen = tuple(value for value in options[1:] if rng.random() < 0.3)
            test = {"category": options[rng.integers(len(options))]}
            test = {"categories": chosen} if len(chosen) > 1 else test
        else:
            values = encoded.columns[column]
            options = [*encoded.levels.get(column, np.unique(values[values == values]).tolist())]
            threshold = [*options, math.inf][rng.integers(len(options) + 1)]
            missing_left = threshold < math.inf and rng.random() < 0.5
            test = {"threshold": threshold, "missing_left": missing_left}
        nodes[index] = Node(column, **test, left=grow(level + 1), right=grow(level + 1))
        return index

    grow(0)
    counts = rng.integers(1, 5000, (len(nodes), max(1, len(groups)), len(classes))).astype(float)
    in_order = tuple(nodes[index] for index in range(len(nodes)))
    return Tree(schema, in_order, np.array(classes), (len(classes) - 1,), groups, counts)
