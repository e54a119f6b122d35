from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest

import paritree
from paritree.tree.principal import PrincipalReason
from random_trees import awkward_table, random_tree


def fit(X, y, **params):
    return paritree.PreparedTable(X, y).fit(**{"max_depth": 2, "pos_label": 1, **params})


def path_to(tree, leaf):
    path = [0]
    while path[-1] != leaf:
        node = tree.nodes[path[-1]]
        path.append(node.right if leaf >= node.right else node.left)
    return path


def can_select(tree, index):
    node = tree.nodes[index]
    if node.is_leaf:
        return node.decision in tree.positive
    return can_select(tree, node.left) or can_select(tree, node.right)


def test_each_reason_is_a_step_that_lowered_the_chances_or_else_ruled_out_selection():
    lowered = ruled_out = 0
    for seed in range(30):
        tree = random_tree(
            awkward_table(300, seed), 2 + seed % 5, seed, classes=range(2 + seed % 2)
        )
        table, at_most = awkward_table(40, seed + 1, unseen=True), 1 + seed % 4
        by_label = tree.counts.sum(axis=1).astype(int).tolist()
        share = [Fraction(counts[-1], sum(counts)) for counts in by_label]
        rows = zip(tree.apply(table), tree.principal_reasons(table, at_most), strict=True)
        for row, (leaf, reasons) in enumerate(rows):
            if can_select(tree, leaf) or not (can_select(tree, 0) or reasons):
                assert reasons == []
                continue
            steps = list(pairwise(path_to(tree, leaf)))
            worst = sorted(steps, key=lambda step: share[step[1]] - share[step[0]])
            if wanted := [(a, b) for a, b in worst if share[b] < share[a]]:
                lowered += 1
            else:
                wanted = [(a, b) for a, b in steps if can_select(tree, a) > can_select(tree, b)]
                ruled_out += 1
            by_column = {}
            for parent, child in wanted:
                words = tree.branches(parent)[child == tree.nodes[parent].right]
                by_column.setdefault(tree.schema.names[tree.nodes[parent].column], words)
            assert [reason.column for reason in reasons] == list(by_column)[:at_most]
            for name, value, condition in reasons:
                given = table[name][row]
                if given is None or given != given:
                    assert value is None
                    assert condition in (f"{name} is missing", by_column[name])
                else:
                    assert given == (np.float32(value) if name == "single" else value)
                    assert condition == by_column[name].removesuffix(" or missing")
    assert lowered > 300
    assert ruled_out > 10


def test_the_late_payment_comes_before_the_smallest_change():
    rows = [(2, 0, 0)] * 19 + [(2, 0, 1)] + [(2, 9, 0)] * 9 + [(2, 9, 1)] * 11 + [(0, 0, 1)] * 60
    late, bill, y = np.array(rows).T
    model = fit({"late": late, "bill": bill}, y)
    people = {"late": [2, 0], "bill": [0, 0]}
    refused, selected = model.principal_reasons(people)
    assert refused == [("late", 2, "late > 0"), ("bill", 0, "bill <= 0")]
    assert selected == []
    assert model.principal_reasons(people, at_most=1)[0] == [PrincipalReason("late", 2, "late > 0")]


def test_a_gap_is_cited_as_one():
    model = fit({"x": [1, 2, 3, 9]}, [0, 0, 0, 1])
    assert model.principal_reasons({"x": [None]}) == [[("x", None, "x is missing")]]


def test_reasons_use_the_given_names_or_else_the_saved_ones():
    X = {"edu": list("aabc")}
    names = {"edu": "Education", "edu=a": "a degree"}
    model = replace(fit(X, [1, 1, 0, 0]), metadata={"names": names})
    assert model.principal_reasons(X)[2] == [("edu", "b", "Education != a degree")]
    assert model.reasons(X)[2] == [("edu", "b", "Education = a degree", "a")]
    assert model.explain(X, names={"edu": "School"})[0] == ("School = a",)


@pytest.mark.parametrize("method", ["reasons", "principal_reasons"])
def test_reasons_need_a_named_favourable_label_also_once_saved(method, tmp_path):
    fit({"x": [1, 2]}, ["hired", "not hired"], pos_label=None).save(tmp_path / "tree.json")
    with pytest.raises(ValueError, match=r"pos_label.*'hired', 'not hired'"):
        getattr(paritree.Model.load(tmp_path / "tree.json"), method)({"x": [1]})


@pytest.mark.parametrize("at_most", [0, -1, 1.5, None])
def test_at_most_is_a_whole_number_of_one_or_more(at_most):
    with pytest.raises((TypeError, ValueError), match="at_most"):
        fit({"x": [1, 2]}, [0, 1]).principal_reasons({"x": [1]}, at_most)
