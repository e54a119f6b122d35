import numpy as np
import pytest

import paritree
from paritree import FairTreeClassifier, Parity, find_proxies
from paritree.data import Column, Schema
from paritree.model import Node, Tree


def stump(left, right):
    """A split on `club = chess`, with each branch's rows by group."""
    counts = np.array([np.add(left, right), left, right], dtype=float)
    rows = counts.sum(axis=1).astype(int).tolist()
    return Tree(
        Schema((Column("club", "category", ("chess", "golf")),)),
        (
            Node(0, category="chess", left=1, right=2, rows=rows[0]),
            Node(decision=1, rows=rows[1]),
            Node(decision=0, rows=rows[2]),
        ),
        np.array([0, 1]),
        (1,),
        tuple("abcd"[: len(left)]),
        np.stack([counts / 2, counts / 2], axis=2),
    )


def test_a_split_that_sorts_the_groups_is_flagged_with_its_correlation():
    (proxy,) = find_proxies(stump([20, 380], [480, 120]))
    assert (proxy.node, proxy.column, proxy.condition) == (0, "club", "club = chess")
    assert (proxy.group, proxy.share, proxy.base_share) == ("b", 0.95, 0.5)
    branch, group = (np.repeat(v, [20, 380, 480, 120]) for v in ([1, 1, 0, 0], [0, 1, 0, 1]))
    assert proxy.strength == pytest.approx(np.corrcoef(branch, group)[0, 1])
    assert "95.0% of the rows that take this branch are b" in str(proxy)


def test_a_small_branch_of_one_group_is_flagged():
    (proxy,) = find_proxies(stump([100, 0], [4900, 5000]))
    assert proxy.group == "a"
    assert proxy.strength < 0.3


def test_a_split_that_isolates_one_small_group_of_several_is_flagged():
    (proxy,) = find_proxies(stump([5000, 3000, 2, 0], [10, 10, 40, 0]))
    assert (proxy.condition, proxy.group) == ("club != chess", "c")


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ([300, 600], [100, 200]),  # independent
        ([55_000, 45_000], [45_000, 55_000]),  # sure, but weak
        ([5, 1], [2, 4]),  # strong, but on too few rows
        ([1000, 0], [0, 1]),
        ([500, 0], [500, 0]),  # one group reaches the split
    ],
)
def test_other_splits_are_not_flagged(left, right):
    assert find_proxies(stump(left, right)) == []


@pytest.mark.slow
def test_the_fair_adult_tree_finds_husbands():
    X, y, sex = paritree.load_adult()
    del X["fnlwgt"]
    model = FairTreeClassifier(max_depth=3, max_disparity=0.05)
    proxies = find_proxies(model.fit(X, y, sensitive_features=sex).tree_)
    assert [(proxy.condition, proxy.group) for proxy in proxies] == [
        ("relationship = Husband", "Male"),
        ("relationship = Wife", "Female"),
    ]
    assert find_proxies(FairTreeClassifier(max_depth=1).fit(X, y).tree_) == []


def test_every_grouping_is_checked():
    rng = np.random.default_rng(0)
    people = {"sex": rng.choice(["F", "M"], 2000), "age": rng.integers(20, 80, 2000)}
    rules = [Parity("sex", max_disparity=0.9), Parity("age", bins=[60], max_disparity=0.99)]
    model = FairTreeClassifier(1, constraints=rules)
    model.fit({"born": 2026 - people["age"]}, people["age"] < 55, sensitive_features=people)
    (proxy,) = find_proxies(model.tree_)
    assert (proxy.column, proxy.grouping) == ("born", "age")
    assert "may stand in for age" in str(proxy)


def test_anything_but_a_tree_is_refused():
    with pytest.raises(TypeError, match=r"model\.tree_"):
        find_proxies(FairTreeClassifier())
