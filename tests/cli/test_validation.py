"""The commands and flags that gather evidence: challenge, --cv, --by, --reasons and weights."""

import csv
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import paritree

ROLES = "--target approved --positive yes --sensitive sex --threads 1"


@pytest.fixture
def book(run):
    """Writes book.csv: loans with an incumbent's decisions, amounts and quarters."""
    rng = np.random.default_rng(0)
    male = rng.random(400) < 0.5
    table = pd.DataFrame(
        {
            "income": rng.integers(10, size=400) + 3 * male,
            "years": rng.integers(8, size=400),
            "sex": np.where(male, "M", "F"),
        }
    )
    merit = table.income + table.years
    table["approved"] = np.where(merit + 2 * rng.normal(size=400) > 10, "yes", "no")
    table["old"] = np.where(table.income > 6, "yes", "no")
    table["amount"] = 3000 + rng.integers(2000, size=400)
    table["quarter"] = np.where((np.arange(400) < 300) | (table.income < 5), "Q1", "Q2")
    table.to_csv("book.csv", index=False)
    return table


@pytest.fixture
def challenge(run, book):
    line = f"challenge book.csv {ROLES} --drop amount --drop quarter --depth 2"
    return lambda flags: run(f"{line} {flags}")


def test_a_challenge_gives_the_librarys_answer_and_never_splits_on_the_incumbent(challenge, book):
    found = challenge("--predictions old --max-accuracy-loss 1% --json --output tree.json").json
    expected = paritree.least_disparate(
        book[["income", "years"]],
        book.approved,
        book.old,
        sensitive_features=book.sex,
        max_accuracy_loss=0.01,
        max_depth=2,
    )
    assert (found["status"], found["improves"]) == ("optimal", True)
    assert found["disparity"] == found["lower_bound"] == expected.disparity
    assert found["incumbent_accuracy"] == (book.old == book.approved).mean()
    assert paritree.load("tree.json").tree_ == expected.model.tree_


def test_a_challenge_shows_held_out_figures_beside_the_proof(challenge):
    done = challenge("--predictions old --holdout 0.25 --cv 2 --report report.html")
    assert done.status == 0
    assert "A less disparate alternative exists. It is proved" in done.out
    assert re.search(r"On 100 held-out rows.*\n.*\nincumbent .*\ntree ", done.out)
    assert re.search(r"paired, .*\n +disparity .*\ndifference +-0\.\d+ \[", done.out)
    assert re.search(r"group +outcome +swapped in +swapped out", done.out)
    assert max(map(len, done.out[done.out.index("objective   acc") :].splitlines())) <= 80
    page = Path("report.html").read_text(encoding="utf-8")
    assert all(part in page for part in ("On 100 held-out rows", "in 2 folds", "Cost of fairness"))


def test_under_a_policy_the_held_out_figures_are_of_the_challenged_groups_and_costs(run, book):
    book.assign(loss=np.where(book.approved == "yes", -1, 3)).to_csv("book.csv", index=False)
    Path("policy.toml").write_text(
        'costs = { yes = "loss" }\n'
        '[[Parity]]\ncolumn = "quarter"\nmax_disparity = 0.9\n'
        '[[SelectedTotal]]\ncolumn = "amount"\nat_least = 400_000\n'
    )
    flags = (
        "--predictions old --depth 2 --policy policy.toml --holdout 0.25 --max-accuracy-loss 0.1"
    )
    done = run(f"challenge book.csv {ROLES} {flags} --json")
    found, held = done.json, done.json["incumbent_holdout"]
    assert (done.status, found["columns"]) == (0, ["sex"])
    for audit in (held, found["model"]["holdout"]):
        assert [group["name"] for group in audit["groups"]] == ["F", "M"]
        assert [rule["measure"] for rule in audit["constraints"]] == ["disparity"]
    everyone = np.where(book.approved == "yes", -1, 3)[book.old == "yes"].sum()
    assert found["incumbent_objective"] + 100 * held["objective_per_row"] == pytest.approx(everyone)


def test_the_disparity_that_a_challenge_finds_is_no_rule_for_an_audit(challenge, run):
    challenge("--predictions old --min-ratio 0.1 --output t")
    assert [check["rule"] for check in run("audit t book.csv --json").json["checks"]] == [
        "min_ratio"
    ]


def test_a_score_is_challenged_at_its_cut_and_is_no_feature(challenge, book):
    book.assign(old=book.income / 10).to_csv("book.csv", index=False)
    found = challenge("--predictions old>0.6 --json").json
    assert found["incumbent_selection_rate"] == (book.income > 6).mean()
    assert "old" not in found["model"]["feature_importances"]


def test_a_test_file_is_held_out_however_it_spells_its_columns(challenge, run, book):
    later = book[:150].assign(approved=book.approved.where(book.index % 3 > 0))
    later.rename(columns=str.upper).iloc[:, ::-1].to_csv("later.csv", index=False)
    found = challenge("--predictions old --test later.csv --json --output t --report r.html").json
    held, audited = found["model"]["holdout"], run("audit t later.csv --json").json
    assert (held["rows"], held["labelled_rows"], found["model"]["rows"]) == (150, 100, 400)
    assert (held["disparity"], held["accuracy"]) == (audited["disparity"], audited["accuracy"])
    change = held["disparity"]["value"] - found["incumbent_holdout"]["disparity"]["value"]
    assert found["paired_holdout"]["disparity"]["value"] == pytest.approx(change)
    assert "SHA-256 of later.csv" in Path("r.html").read_text(encoding="utf-8")


def test_a_bad_test_file_is_refused_and_the_tree_is_kept(run, book):
    line = f"fit book.csv {ROLES} --drop amount --drop old --depth 2 --output t --test later.csv"
    book.drop(columns="sex").to_csv("later.csv", index=False)
    assert (run(line).status, Path("t").exists()) == (2, False)
    book.drop(columns="income").to_csv("later.csv", index=False)
    done = run(line)
    assert (done.status, "'income'" in done.err, Path("t").exists()) == (2, True, True)
    assert "Leave one out" in run(f"{line} --holdout 0.3").err


def test_a_test_file_must_have_groups_to_compare_and_says_which_it_lacks(run, book):
    book.assign(sex=book.sex.where(book.index % 5 > 0, "X")).to_csv("book.csv", index=False)
    line = f"fit book.csv {ROLES} --depth 1 --max-disparity 0.9 --test later.csv --json"
    book[book.sex == "F"].to_csv("later.csv", index=False)
    done = run(line)
    assert (done.status, "fewer than two groups in later.csv" in done.err) == (2, True)
    book.to_csv("later.csv", index=False)
    assert "Group 'X' has no rows, and is not compared." in run(line).json["holdout"]["notes"]


def test_the_disparity_of_a_frontiers_point_is_no_rule_for_an_audit(run, book):
    given = {"sensitive_features": book.sex, "max_depth": 1}
    paritree.frontier(book[["income"]], book.approved, **given)[1].save("t")
    assert run("audit t book.csv --json").json["checks"] == []


def test_a_label_that_nobody_named_is_not_called_favourable(run, book):
    line = "challenge book.csv --target approved --sensitive sex --predictions old --depth 1"
    done = run(f"{line} --max-accuracy-loss 0.1 --report r.html")
    assert "No favourable label was named, so to be selected is to get yes." in done.out
    page = Path("r.html").read_text(encoding="utf-8").lower()
    assert "no favourable label was named" in page
    assert "bad rate" not in page


def test_refusals_with_no_outcome_are_not_dropped_from_a_verdict(run, challenge, book):
    book.assign(approved=book.approved.where(book.old == "yes")).to_csv("book.csv", index=False)
    line = f"fit book.csv {ROLES} --depth 1 --holdout 0.5 --drop-incomplete --json"
    found = run(line).json
    assert found["holdout"]["rows"] == 200
    assert found["rows"] + found["holdout"]["labelled_rows"] == (book.old == "yes").sum()
    assert "hide its disparity" in challenge("--predictions old --drop-incomplete").err


def test_gaps_in_the_groups_stop_a_fit_only_under_a_bound(run, book):
    book.assign(sex=book.sex.mask(book.index < 40)).to_csv("book.csv", index=False)
    line = f"fit book.csv {ROLES} --depth 1 --holdout 0.25 --json --report r.html"
    found = run(line).json
    groups = [*found["groups"], *found["holdout"]["groups"]]
    assert sum(group.get("rows") or group["count"] for group in groups) == 360
    assert found["rows"] + found["holdout"]["rows"] == 400
    assert "no group in 40 rows" in run(f"{line} --max-disparity 0.5").err


def test_a_period_that_loses_money_is_flagged(run, book):
    flags = "--drop amount --drop old --drop quarter --depth 2 --cost yes=loss --output t"
    book.assign(loss=np.where(book.approved == "yes", -100, 300)).to_csv("book.csv", index=False)
    fitted = run(f"fit book.csv {ROLES} {flags} --leaf-penalty 0.01 --json").json
    book["quarter"] = np.tile(["Q1", "Q2"], 200)
    book["loss"] = np.where((book.approved == "yes") & (book.quarter == "Q1"), -100, 300)
    book.to_csv("later.csv", index=False)
    done = run("audit t later.csv --by quarter --json --report r.html").json
    assert [period["flagged"] for period in done["periods"]] == [False, True]
    assert done["training_cost"] == pytest.approx(
        fitted["objective"] / 400 - 0.01 * (fitted["leaves"] - 1)
    )
    total = book.loss[paritree.load("t").predict(book[["income", "years"]]) == "yes"].sum()
    assert done["cost"]["total"]["value"] == total
    for parts in (done["periods"], done["leaves"]):
        assert sum(part["cost"]["total"]["value"] for part in parts) == total
    assert "beyond chance, in: Q2." in Path("r.html").read_text(encoding="utf-8")
    printed = run("audit t later.csv --by quarter").out
    assert re.search(r"\nQ2 .*worse", printed)
    assert max(map(len, printed.splitlines())) <= 80


def test_a_policys_names_reach_the_report_of_a_later_audit(run, book):
    Path("policy.toml").write_text('[names]\nYEARS = "Years employed"\nsex = { F = "Women" }')
    line = f"fit book.csv {ROLES} --drop amount --drop old --depth 2 --policy policy.toml"
    run(f"{line} --output t")
    run("audit t book.csv --report r.html")
    page = Path("r.html").read_text(encoding="utf-8")
    assert all(words in page for words in ("Years employed is at most", "<td>Women</td>"))
    Path("policy.toml").write_text('[names]\nyaers = "Years employed"')
    assert "Did you mean 'years'" in run(line).err


def test_a_proof_that_no_tree_is_as_good_is_an_answer_too(challenge):
    done = challenge("--predictions approved --drop old --json --output t --report r.html")
    assert (done.status, done.json["status"], done.json["model"]) == (0, "infeasible", None)
    assert not Path("t").exists()
    assert "there is no allowed tree" in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--predictions years", "not one of the labels in 'approved'"),
        ("--predictions olde", "Did you mean 'old'"),
        ("--predictions old --confidence 0.9 --max-disparity 0.3", "Leave --confidence out"),
    ],
)
def test_a_bad_challenge_is_refused(challenge, flags, message):
    done = challenge(flags)
    assert (done.status, message in done.err) == (2, True)


def test_cross_validation_is_printed_and_reported(run, book):
    line = f"fit book.csv {ROLES} --drop amount --drop old --depth 1 --max-disparity 0.1 --cv 2"
    done = run(f"{line} --report report.html --json")
    learners = done.json["cv"]["learners"]
    assert list(learners) == ["paritree", "CART", "boosting"]
    assert learners["paritree"]["disparity"]["mean"] < learners["CART"]["disparity"]["mean"]
    assert done.json["feature_importances"] == {"years": 1}
    accuracy = learners["paritree"]["accuracy"]
    page = Path("report.html").read_text(encoding="utf-8")
    assert f"{accuracy['mean']:.4f} ± {accuracy['sd']:.4f}" in page


def test_cross_validation_under_listed_rules_is_one_table(run, book):
    Path("policy.toml").write_text('[[Parity]]\ncolumn = "income"\nbins = [6]\nmax_disparity = 1')
    out = run(f"fit book.csv {ROLES} --depth 0 --policy policy.toml --cv 2").out
    assert re.search(r"\nratio \(1\) .*\n\(1\) Parity\('income'", out)
    assert re.search(r"paritree +CART +boosting", out)


def test_too_many_folds_for_a_group_are_refused_before_the_fit(run, book):
    book.assign(sex=["X"] * 3 + list(book.sex[3:])).to_csv("book.csv", index=False)
    done = run(f"fit book.csv {ROLES} --cv 5 --output tree.json")
    assert done.status == 2
    assert "group 'X' rests on only 3 rows, too few for each of the 5 folds of --cv" in done.err
    assert not Path("tree.json").exists()


def test_each_period_has_its_own_audit_and_its_shift(run, book):
    run(f"fit book.csv {ROLES} --drop amount --drop old --drop quarter --depth 1 --output t")
    done = run("audit t book.csv --by quarter --max-disparity 0.9 --json --report report.html")
    tree = paritree.load("t").tree_
    leaves = pd.Series(tree.apply(book[["income", "years"]]))
    for period, (name, rows) in zip(done.json["periods"], book.groupby("quarter"), strict=True):
        rows.to_csv("part.csv", index=False)
        alone = run("audit t part.csv --max-disparity 0.9 --json").json
        del alone["leaves"]
        assert period | alone | {"name": name} == period
        now, before = (part.value_counts(normalize=True) for part in (leaves[rows.index], leaves))
        assert period["shift"] == pytest.approx(((now - before) * np.log(now / before)).sum())
    assert "The audit by quarter" in Path("report.html").read_text(encoding="utf-8")
    assert re.search(r"quarter +rows .* leaf shift\nQ1 ", run("audit t book.csv --by quarter").out)


def test_one_failing_period_fails_the_audit(run, book):
    late = book.index >= 300
    decided = np.where(np.where(late, book.sex == "M", book.years > 3), "yes", "no")
    book.assign(old=decided, late=late).to_csv("book.csv", index=False)
    line = "audit --predictions old book.csv --sensitive sex --max-disparity 0.5"
    assert (run(line).status, run(f"{line} --by late").status) == (0, 1)


@pytest.mark.parametrize(
    ("by", "names"),
    [
        ("day", ["2024-01-31", "2024-02-29"]),
        ("month", ["Dec 2023", "Apr 2024"]),
        ("years>=4", ["<4", ">=4"]),
    ],
)
def test_periods_may_be_dates_as_people_write_them_or_a_cut(run, book, by, names):
    dates = {"day": ["31/01/2024", "29/02/2024"] * 200, "month": ["Apr 2024", "Dec 2023"] * 200}
    book.assign(**dates).to_csv("book.csv", index=False)
    found = run(f"audit --predictions old book.csv --sensitive sex --by {by} --json").json
    assert [period["name"] for period in found["periods"]] == names


def test_a_period_or_a_file_may_lack_a_band(run, book):
    Path("policy.toml").write_text(
        '[[Parity]]\ncolumn = "income"\nbins = [2, 9]\nmax_disparity = 1'
    )
    line = "audit --predictions approved book.csv --policy policy.toml --json"
    _, late = run(f"{line} --by quarter").json["periods"]
    assert [group["name"] for group in late["groups"]] == ["2 to < 9", ">= 9"]
    assert "Group '< 2' has no rows, and is not compared." in late["notes"]
    book[book.quarter == "Q2"].to_csv("book.csv", index=False)
    assert run(line).json["groups"] == late["groups"]


def test_a_dropped_column_leaves_the_policy(run, book):
    Path("policy.toml").write_text(
        "monotonic_cst = { years = 1, income = 1 }\nthresholds = { years = [3] }\n"
        'category_sets = "OLD"\n[[ColumnBudget]]\nat_most = 1\ncosts = { years = 1, old = 1 }'
    )
    line = f"fit book.csv {ROLES} --drop amount --depth 1 --policy policy.toml --json"
    assert run(f"{line} --drop years --drop old").json["feature_importances"] == {"income": 1}
    assert "may not split on" in run(f"{line} --sensitive years").err


def test_the_scores_of_a_tree_are_audited_on_all_their_columns(run, book):
    flags = "--drop amount --drop old --drop quarter --depth 1 --score-depth 4 --output t"
    held = run(f"fit book.csv {ROLES} {flags} --test book.csv --json").json["holdout"]
    scores = paritree.load("t").tree_.predict_proba(book[["income", "years"]])[:, 1]
    expected = pytest.approx(pd.Series(scores).groupby(book.sex).mean().tolist())
    for found in (held, run("audit t book.csv --json").json):
        assert [group["mean_score"] for group in found["groups"]] == expected


def test_loans_that_have_yet_to_end_do_not_flag_a_period(run, book):
    book = pd.concat([book] * 10, ignore_index=True)
    book["loss"] = np.where(book.approved == "yes", -100, 100)
    book.to_csv("book.csv", index=False)
    flags = "--drop amount --drop old --drop quarter --depth 1 --cost yes=loss --output t"
    run(f"fit book.csv {ROLES} {flags}")
    book["quarter"] = np.repeat(["Q1", "Q2"], 2000)
    book.loc[2400:, ["approved", "loss"]] = None
    book.to_csv("later.csv", index=False)
    early, late = run("audit t later.csv --by quarter --json").json["periods"]
    assert (early["flagged"], late["flagged"]) == (False, False)
    assert late["cost"]["per_row"]["value"] == pytest.approx(early["cost"]["per_row"]["value"])
    assert late["cost"]["total"]["value"] == early["cost"]["total"]["value"] / 5


def test_a_period_with_one_group_is_named(run, book):
    done = run("audit --predictions old book.csv --sensitive sex --by income")
    assert done.status == 2
    assert "Where 'income' is '0': Column 'sex' has one value ('F')" in done.err


def test_predict_writes_scores_and_what_a_refusal_needs(run, book):
    flags = "--drop amount --drop old --drop quarter --depth 1 --score-depth 4 --output t"
    run(f"fit book.csv {ROLES} {flags}")
    tree, X = paritree.load("t").tree_, book[["income", "years"]]
    assert len(tree.scores.used_columns) > len(tree.used_columns)
    rows = list(csv.DictReader(io.StringIO(run("predict t book.csv --proba --reasons").out)))
    assert [float(row["probability_yes"]) for row in rows] == tree.predict_proba(X)[:, 1].tolist()
    assert [row["reasons"] for row in rows] == [r[0].needs if r else "" for r in tree.reasons(X)]
    assert run("export t --format sql --proba").out.strip() == tree.export("sql", proba=True)


def test_an_audit_does_not_count_dollars_as_people(run, book):
    book[:60].to_csv("few.csv", index=False)
    line = "audit --predictions approved few.csv --sensitive sex --max-disparity 0.45 --json"
    assert run(f"{line} --weight amount").json["verdict"] != "pass"
    assert run(f"{line} --weight amount --weight-kind count").json["verdict"] == "pass"


@pytest.mark.parametrize("kind", ["--weight-kind importance", ""])
def test_a_holdout_does_not_call_dollars_rows(run, book, kind):
    done = run(f"fit book.csv {ROLES} --depth 1 --weight amount {kind} --holdout 0.5")
    assert done.status == 0
    assert set(re.findall(r"([\d,]+) (?:weighted )?rows", done.out)) == {"200"}
