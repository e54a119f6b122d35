import csv
from pathlib import Path

import numpy as np
import pytest

import paritree
from oracles.loans import loans
from paritree import ColumnBudget, FairTreeClassifier, Model, Parity, SelectedTotal

X, y, sex = loans(400)
RACE = np.random.default_rng(0).choice(np.array(["White", "Black", None]), len(y))
AMOUNT = X["age"] * 100 % 1700 + 100
LOSS = AMOUNT * np.where(y == 1, -0.25, 0.5)
POLICY = """
max_depth = 2
max_leaf_nodes = 3
min_samples_leaf = 0.05
pos_label = "yes"
monotonic_cst = { income = 1 }
thresholds = { income = 5 }
costs = { yes = "loss" }

[[Parity]]
column = "race"
min_ratio = 0.9
reference = "White"

[[Parity]]
column = "age"
bins = [40]
max_disparity = 0.2

[[SelectedTotal]]
column = "amount"
at_most = 100_000

[[ColumnBudget]]
at_most = 2
"""
FIT = "fit book.csv --target repaid --drop sex --threads 1"


@pytest.fixture(autouse=True)
def files(run):
    columns = {**X, "sex": sex, "race": RACE, "amount": AMOUNT, "loss": LOSS}
    columns["repaid"] = np.array(["no", "yes"])[y]
    with open("book.csv", "w", newline="") as file:
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        csv.writer(file).writerows([columns, *([v if v == v else None for v in r] for r in rows)])
    Path("policy.toml").write_text(POLICY)


def test_a_policy_file_gives_the_tree_that_python_does(run):
    done = run(f"{FIT} --policy policy.toml --output tree.json")
    assert done.status == 0, done.err
    rules = [
        Parity("race", min_ratio=0.9, reference="White"),
        Parity("age", bins=[40], max_disparity=0.2),
        SelectedTotal("amount", at_most=100_000),
        ColumnBudget(2),
    ]
    shape = {"monotonic_cst": {"income": 1}, "thresholds": {"income": 5}, "min_samples_leaf": 0.05}
    shape["pos_label"] = "yes"
    expected = FairTreeClassifier(2, max_leaf_nodes=3, constraints=rules, **shape).fit(
        {name: X[name] for name in ("income", "job")},
        np.array(["no", "yes"])[y],
        sensitive_features={"race": RACE, "age": X["age"]},
        quantities={"amount": AMOUNT},
        costs=np.column_stack([0 * LOSS, LOSS]),
    )
    saved = paritree.load("tree.json")
    assert (saved.tree_.nodes, saved.constraints) == (expected.tree_.nodes, rules)
    assert saved.tree_.n_leaves > 1
    assert Model.load("tree.json").metadata["costs"] == {"yes": "loss"}
    assert all(str(rule)[:30] in done.out for rule in rules)
    lines = done.out.splitlines()
    assert [line.split()[0] for line in lines if "selection rate" in line] == ["race", "age"]
    assert max(map(len, lines)) <= 80
    audited = run("audit tree.json book.csv --json").json["constraints"]
    values = [rule.value for rule in saved.result_.constraints[:3]]
    assert [rule["estimate"]["value"] for rule in audited] == values


def test_flags_override_the_policy_and_keep_makes_a_quantity_a_feature(run):
    flags = "--depth 1 --thresholds income=40,45 --monotonic-cst amount=-1 --keep amount"
    assert run(f"{FIT} --policy policy.toml {flags} --output tree.json").status == 0
    model = Model.load("tree.json")
    assert model.tree.schema.names == ("income", "job", "amount")
    assert (model.settings["max_depth"], model.settings["max_leaf_nodes"]) == (1, 3)
    assert model.settings["thresholds"] == {"income": [40, 45]}
    assert model.settings["monotonic_cst"] == {"income": 1, "amount": -1}


def test_a_bound_beside_a_policy_is_on_the_columns_of_sensitive_alone(run):
    flags = "--policy policy.toml --sensitive sex --max-disparity 0.1 --holdout 0.3 --report r.html"
    found = run(f"{FIT} {flags} --json").json
    assert [group["name"] for group in found["groups"]] == ["female", "male"]
    assert [rule["rule"] for rule in found["constraints"]][-1] == "max_disparity"
    assert len(found["holdout"]["constraints"]) == 2  # a total is for the rows that were solved
    points = run("frontier book.csv --target repaid --sensitive sex --policy policy.toml --json")
    assert all(len(point["groups"]) == 2 for point in points.json["points"])


def test_no_depth_limit_from_flags(run):
    done = run(f"{FIT} --depth none --max-leaf-nodes 3 --cost yes=loss --drop amount")
    assert "no allowed tree of any depth does better" in done.out


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        ("max_dept = 2", "Did you mean 'max_depth'?"),
        ("[[parity]]\ncolumn = 'race'", "Did you mean 'Parity'?"),
        ("[[Parity]]\ncolumn = 'race'\nmin_ration = 0.8", "Did you mean 'min_ratio'?"),
        ("[[Parity]]\nmin_ratio = 0.8", "lacks its key 'column'"),
        ("[[Parity]]\ncolumn = 'rase'\nmin_ratio = 0.8", "Did you mean 'race'?"),
        ("[[Parity]]\ncolumn = 'race'\nmin_ratio = 0.8\nreference = 'Whte'", "mean 'White'?"),
        ("[[Parity]]\ncolumn = 'race'\nmin_ratio = 0.8\nmax_depth = 2", "top of the file"),
        ("[[constraints]]\nrule = 'SelectedMean'\ncolumn = 'income'\nat_most = 1", "on line"),
        ("max_depth = two", "not valid TOML"),
        ("max_depth = '2'", "max_depth must be a whole number"),
        ("monotonic_cst = { job = 1 }", "categorical"),
        (
            "monotonic_cst = { amount = 1 }\n[[SelectedTotal]]\ncolumn = 'amount'\nat_most = 9",
            "may not split on",
        ),
        ("costs = { maybe = 'loss' }", "not one of the labels"),
        ("costs = { yes = 3 }", "each decision's column"),
        ("class_weight = 'balanced'\ncosts = { yes = 'loss' }", "replaces --class-weight"),
    ],
)
def test_a_bad_policy_gets_a_message(run, policy, words):
    Path("policy.toml").write_text(policy)
    done = run(f"{FIT} --policy policy.toml")
    assert (done.status, done.out) == (2, "")
    assert words in done.err


def test_a_conflict_names_its_rules(run):
    Path("policy.toml").write_text(POLICY.replace("100_000", "100"))
    done = run(f"{FIT} --policy policy.toml --selection-rate 0.5 1")
    assert done.status == 1
    assert "SelectedTotal('amount', at_most=100)" in done.err
    assert "ColumnBudget" not in done.err
