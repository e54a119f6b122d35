import datetime
from dataclasses import replace

import numpy as np
import pytest

import paritree
from paritree.data import Column, Schema
from paritree.model import Node, Tree
from paritree.tree.conditions import Wording, merge_path

JOBS = ("clerk", "cook", "nurse", "pilot", None)
JOB = Column("job", "category", JOBS, True)


def among(*categories):
    return Node(0, categories=categories)


def cut(threshold, missing_left=False):
    return Node(0, threshold, missing_left=missing_left)


@pytest.mark.parametrize(
    ("column", "path", "short", "sentence"),
    [
        (
            JOB,
            [(among(*JOBS[:3]), True)],
            "in {clerk, cook, nurse}",
            "is one of clerk, cook or nurse",
        ),
        (
            JOB,
            [(among("cook", None), False)],
            "not in {cook, missing}",
            "is none of cook or missing",
        ),
        (JOB, [(among(*JOBS[:3]), True), (among(*JOBS[1:4]), False)], "= clerk", "is clerk"),
        (JOB, [(among(*JOBS[:2]), False), (among(*JOBS[1:3]), True)], "= nurse", "is nurse"),
        (JOB, [(Node(0, category="cook"), False)], "!= cook", "is not cook"),
        (Column("job", "number"), [(cut(25000.0), True)], "<= 25000", "is at most 25,000"),
        (Column("job", "number"), [(cut(2020.5), False)], "> 2020.5", "is above 2020.5"),
        (Column("job", "datetime"), [(cut(0), False)], "> 1970-01-01", "is after 1970-01-01"),
        (Column("job", "number", order=(False, True)), [(cut(0.5), False)], "= True", "is True"),
        (
            Column("job", "number", (), True, ("<0", "0-9"), gap_codes=("no account",)),
            [(cut(0.5, True), True)],
            "<= <0 or no account",
            "is at most <0 or no account",
        ),
    ],
)
def test_a_condition_in_short_and_as_a_sentence(column, path, short, sentence):
    (condition,) = merge_path(Schema((column,)), path).values()
    assert condition.describe() == f"job {short}"
    assert condition.describe(wording=Wording(sentence=True)) == f"job {sentence}"


def test_a_leafs_conditions_in_the_readers_words():
    X = {"AGE": [20, 40, 60], "seen": [datetime.date(2020, 1, 1)] * 3}
    tree = paritree.PreparedTable(X, [0, 1, 0]).fit(max_depth=2).tree
    leaf = tree.apply(X)[1]
    worded = tree.conditions(leaf, names={"AGE": "Age"}, sentence=True)
    assert worded == ("Age is above 30 and at most 50",)


def test_a_set_may_begin_on_the_line_after_a_long_name():
    jobs = ("a" * 40, "b" * 40, "c")
    nodes = (replace(among(*jobs[:2]), left=1, right=2), Node(decision=1), Node(decision=0))
    schema = Schema((Column("n" * 40, "category", jobs),))
    tree = Tree(schema, nodes, np.array(["no", "yes"]), (1,), (), np.ones((3, 1, 2)))
    assert max(map(len, str(tree).splitlines())) <= 80


def test_a_long_set_wraps_between_its_categories_and_an_unseen_one_goes_outside():
    jobs = tuple(f"job number {number}" for number in range(30))
    nodes = (replace(among(*jobs[::2]), left=1, right=2), Node(decision=1), Node(decision=0))
    schema = Schema((Column("job", "category", jobs),))
    tree = Tree(schema, nodes, np.array(["no", "yes"]), (1,), (), np.ones((3, 1, 2)))
    lines = str(tree).splitlines()
    assert max(map(len, lines)) <= 80
    assert all(sum(f"{job}," in line for line in lines) == 2 for job in jobs[:-2:2])
    assert sum(line.endswith("1 / 1") for line in lines) == 2
    assert tree.predict({"job": [jobs[0], jobs[1], "new", None]}).tolist() == ["yes", *["no"] * 3]
