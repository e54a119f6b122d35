import gc
import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import paritree
from paritree import Reason
from random_trees import awkward_table, random_tree


def stump(X, y, **params):
    return paritree.PreparedTable(X, y).fit(**{"max_depth": 1, "pos_label": 1, **params}).tree


def without_empty_leaves(tree, table):
    """A fitted tree has a row in every leaf. Here the leaves with none refuse."""
    reached = set(tree.apply(table).tolist())
    nodes = (
        replace(node, decision=0) if node.is_leaf and index not in reached else node
        for index, node in enumerate(tree.nodes)
    )
    return replace(tree, nodes=tuple(nodes))


def with_examples(table, reasons):
    changed = {name: column.copy() for name, column in table.items()}
    for row, found in enumerate(reasons):
        for reason in found:
            changed[reason.column][row] = reason.example
    return changed


@pytest.mark.parametrize("seed", range(40))
def test_each_set_turns_the_decision_and_no_smaller_set_could(seed):
    known = awkward_table(400, seed)
    tree = without_empty_leaves(random_tree(known, 2 + seed % 3, seed), known)
    table = awkward_table(60, seed + 1, unseen=True)
    favourable = tree.classes[-1]
    refused = tree.predict(table) != favourable
    reasons = tree.reasons(table)
    donors = np.flatnonzero(tree.predict(known) == favourable)
    if not len(donors):
        assert not any(reasons)
        return
    assert [bool(found) for found in reasons] == refused.tolist()
    assert (tree.predict(with_examples(table, reasons)) == favourable).all()

    # A set of columns that can take a row to a leaf can do so with the values of any row there.
    _, first = np.unique(tree.apply(known)[donors], return_index=True)
    rows, donors = np.repeat(np.arange(60), len(first)), np.tile(donors[first], 60)
    used = [tree.schema.names[column] for column in tree.used_columns]
    sizes = np.array([len(found) for found in reasons])[rows]
    for size in range(1, sizes.max()):
        for names in itertools.combinations(used, size):
            mixed = {n: known[n][donors] if n in names else table[n][rows] for n in table}
            assert (tree.predict(mixed)[sizes > size] != favourable).all()


def test_a_reason_names_the_value_the_condition_and_the_nearest_round_example():
    X = pd.DataFrame({"income": [10, 24, 26, 40], "town": list("abab")})
    tree = stump(X, [0, 0, 1, 1])
    assert tree.reasons(X) == [
        [Reason("income", 10, "income > 25", 26)],
        [Reason("income", 24, "income > 25", 26)],
        [],
        [],
    ]
    assert tree.reasons(X.assign(income=12.25))[0][0].example == 25.1


def test_among_equally_few_columns_the_smallest_change_is_named():
    X = {"age": np.arange(100.0)}
    tree = stump(X, (X["age"] < 20) | (X["age"] >= 70), max_depth=2)
    low, high = tree.reasons({"age": [30, 60]})
    assert (low[0].example, high[0].example) == (19, 70)

    grid = np.array(list(itertools.product(range(0, 100, 10), range(0, 100_000, 10_000))))
    tree = stump(grid, (grid[:, 0] > 50) | (grid[:, 1] > 50_000), max_depth=2)
    near_second, near_first = tree.reasons(np.array([[10, 50_000], [50, 10_000]]))
    assert [near_second[0].column, near_first[0].column] == ["x1", "x0"]


def test_unseen_and_missing_values_are_given_as_they_came():
    tree = stump({"town": ["a", "b", "c", "a"]}, [1, 0, 0, 1])
    found = tree.reasons({"town": ["z", None, "b"]})
    assert found == [[Reason("town", value, "town = a", "a")] for value in ("z", None, "b")]


def test_a_date_needs_a_date():
    days = np.array(["2024-01-01", "2024-01-10", "2024-01-20", "2024-01-30"], dtype="M8[s]")
    (reason,) = stump({"opened": days}, [0, 0, 1, 1]).reasons({"opened": days})[0]
    assert (reason.value, reason.example) == (days[0], np.datetime64("2024-01-15"))


@pytest.mark.parametrize(
    "column",
    [
        pd.Categorical(list("dcba"), list("dcba"), ordered=True),
        pd.to_timedelta([1, 2, 8, 9], unit="D"),
        pd.date_range("2024-01-01", periods=4, freq="7D", tz="Asia/Tokyo"),
        np.float32([0.1, 0.1, 0.3, 0.3]),
    ],
    ids=["ordered", "durations", "zoned", "single precision"],
)
@pytest.mark.parametrize("y", [[0, 0, 1, 1], [1, 1, 0, 0]])
def test_an_example_can_be_put_into_its_column(column, y):
    X = pd.DataFrame({"x": column})
    tree, row = stump(X, y), y.index(0)
    (reason,) = tree.reasons(X)[row]
    as_stored = np.float32 if X.x.dtype == np.float32 else lambda value: value
    assert as_stored(reason.value) == X.x[row]
    X.loc[row, "x"] = as_stored(reason.example)
    assert tree.predict(X)[row] == 1


def test_a_tree_that_selects_nobody_has_no_reasons_and_rows_share_no_list():
    tree = stump({"x": [1, 2, 3]}, [0, 0, 1], max_depth=0)
    first, second = tree.reasons({"x": [1, 2]})
    assert first == second == []
    assert first is not second
    assert tree.reasons({"x": []}) == []
    assert gc.isenabled()
