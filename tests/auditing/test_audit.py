import json
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from benchmarks.audit_coverage import SCENARIOS, coverage
from fairlearn import metrics

import paritree
from paritree import Parity, audit


def decisions(*groups):
    """(y_pred, sensitive) for groups given as (selected, rows)."""
    y_pred = np.concatenate([np.arange(rows) < selected for selected, rows in groups])
    return y_pred.astype(int), np.repeat(list("abcdefgh"[: len(groups)]), [g[1] for g in groups])


def audit_counts(*groups, **options):
    y_pred, sensitive = decisions(*groups)
    return audit(None, y_pred, sensitive_features=sensitive, pos_label=1, **options)


@pytest.fixture
def rows():
    draw = np.random.default_rng(0)
    sensitive = draw.choice(["x", "y", "z"], 600)
    y_true = draw.integers(2, size=600)
    y_pred = (draw.random(600) < 0.2 + 0.4 * y_true + 0.2 * (sensitive == "x")).astype(int)
    return y_true, y_pred, sensitive


def test_rates_agree_with_fairlearn(rows):
    y_true, y_pred, sensitive = rows
    found = audit(y_true, y_pred, sensitive_features=sensitive)
    names = ("selection_rate", "true_positive_rate", "false_positive_rate", "count")
    frame = metrics.MetricFrame(
        metrics={name: getattr(metrics, name) for name in names},
        y_true=y_true,
        y_pred=y_pred,
        sensitive_features=sensitive,
    )
    for group in found.groups:
        expected = frame.by_group.loc[group.name]
        assert group.count == expected["count"]
        assert group.accuracy.value == np.mean((y_true == y_pred)[sensitive == group.name])
        for name in names[:-1]:
            rate = getattr(group, name)
            assert rate.low < rate.value == pytest.approx(expected[name])
            assert rate.value < rate.high
    assert found.accuracy == np.mean(y_true == y_pred)


@pytest.mark.parametrize(
    ("fairness", "metric"),
    [
        ("demographic_parity", "demographic_parity"),
        ("equal_opportunity", "true_positive_rate"),
        ("predictive_equality", "false_positive_rate"),
        ("equalized_odds", "equalized_odds"),
    ],
)
def test_gaps_agree_with_fairlearn(rows, fairness, metric):
    y_true, y_pred, sensitive = rows
    found = audit(y_true, y_pred, sensitive_features=sensitive, fairness=fairness, pos_label=1)
    for estimate, form in ((found.disparity, "difference"), (found.ratio, "ratio")):
        expected = getattr(metrics, f"{metric}_{form}")(
            y_true, y_pred, sensitive_features=sensitive
        )
        assert estimate.value == pytest.approx(expected)
        assert estimate.low < estimate.value < estimate.high


@pytest.mark.parametrize(
    ("groups", "bounds", "verdict"),
    [
        ([(2000, 10_000), (2100, 10_000)], {"max_disparity": 0.05}, "pass"),
        ([(2000, 10_000), (3000, 10_000)], {"max_disparity": 0.05}, "fail"),
        ([(4, 20), (2000, 10_000)], {"max_disparity": 0.05}, "not_enough_data"),
        ([(2, 20), (2000, 10_000)], {"max_disparity": 0.05}, "not_enough_data"),
        ([(4, 20), (200, 1000), (400, 1000)], {"max_disparity": 0.05}, "fail"),
        ([(2000, 10_000), (2100, 10_000)], {"min_ratio": 0.8}, "pass"),
        ([(240, 10_000), (400, 10_000)], {"max_disparity": 0.05, "min_ratio": 0.8}, "fail"),
        ([(20, 100), (21, 100)], {"min_ratio": 0.8}, "not_enough_data"),
        ([(0, 1000), (0, 1000)], {"min_ratio": 0.8}, "fail"),
        ([(250, 1000), (250, 1000)], {"selection_rate": (0.2, 0.3)}, "pass"),
        ([(50, 1000), (50, 1000)], {"selection_rate": (0.2, 0.3)}, "fail"),
        ([(5, 20), (5, 20)], {"selection_rate": (0.2, 0.3)}, "not_enough_data"),
        ([(5, 20), (5, 20)], {}, None),
    ],
)
def test_verdicts(groups, bounds, verdict):
    found = audit_counts(*groups, **bounds)
    assert found.verdict == verdict
    assert [check.rule for check in found.checks] == list(bounds)


@pytest.mark.slow
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_intervals_cover_in_simulation(scenario):
    runs = 400
    assert coverage(SCENARIOS[scenario], runs).min() >= 0.95 - 2 * np.sqrt(0.95 * 0.05 / runs)


def test_higher_confidence_widens_the_intervals():
    narrow, wide = (audit_counts((200, 1000), (400, 1000), confidence=c) for c in (0.8, 0.99))
    assert wide.disparity.low < narrow.disparity.low < narrow.disparity.high < wide.disparity.high


def test_whole_weights_are_repeated_rows(rows):
    weights = np.random.default_rng(2).integers(4, size=600)
    y_true, y_pred, sensitive = rows
    weighted = audit(
        y_true, y_pred, sensitive_features=sensitive, sample_weight=weights, weight_kind="count"
    )
    y_true, y_pred, sensitive = (np.repeat(column, weights) for column in rows)
    assert weighted == audit(y_true, y_pred, sensitive_features=sensitive)


def test_the_coding_of_the_labels_and_their_container_do_not_matter(rows):
    y_true, y_pred, sensitive = rows
    expected = audit(y_true, y_pred, sensitive_features=sensitive)
    words = np.array(["refused", "approved"])
    assert expected == audit(
        pd.Series(words[y_true]),
        pl.Series(words[y_pred]),
        sensitive_features=list(sensitive),
        pos_label="approved",
    )
    assert expected == audit(y_true.astype(float), y_pred == 1, sensitive_features=sensitive)


def test_several_favourable_classes_and_intersections():
    found = audit(
        list("abcabcab"),
        list("abbaccbb"),
        sensitive_features={"sex": list("ffffmmmm"), "age": list("ooyyooyy")},
        pos_label=["b", "c"],
    )
    assert [group.name for group in found.groups] == ["f & o", "f & y", "m & o", "m & y"]
    assert [group.selection_rate.value for group in found.groups] == [0.5, 0.5, 1, 1]
    assert found.accuracy == 5 / 8


def test_an_undefined_rate_is_named_and_never_passes():
    y_true = [0] * 500 + [0, 1] * 500
    sensitive = ["few"] * 500 + ["many"] * 1000
    found = audit(
        y_true,
        y_true,
        sensitive_features=sensitive,
        fairness="equal_opportunity",
        min_ratio=0.1,
        pos_label=1,
    )
    assert found.groups[0].true_positive_rate.value is None
    assert (found.disparity.value, found.verdict) == (None, "not_enough_data")
    assert "'few' has no rows for its true-positive rate" in str(found)


def test_refusing_everyone_is_not_taken_for_selecting_everyone():
    sensitive = list("abab")
    assert audit(None, [0] * 4, sensitive_features=sensitive).selection_rate.value == 0
    assert audit(None, [True] * 4, sensitive_features=sensitive).selection_rate.value == 1
    found = audit(None, ["no"] * 4, sensitive_features=sensitive, pos_label="yes")
    assert "No row is selected." in found.notes
    with pytest.raises(ValueError, match="Set pos_label"):
        audit(None, ["no"] * 4, sensitive_features=sensitive)


def test_classes_cover_labels_that_the_rows_lack():
    options = {"sensitive_features": list("abab"), "pos_label": [1, 2]}
    found = audit([0, 1, 0, 1], [0, 1, 3, 1], classes=range(4), **options)
    assert found.selection_rate.value == 0.5


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"y_pred": [0, 1, 1]}, "lengths differ"),
        ({"y_pred": [0.2, 0.9, 0.4, 0.1]}, "continuous"),
        ({"y_pred": [0, 1, None, 1]}, "missing value"),
        ({"y_pred": None}, "needs y_pred"),
        ({"y_true": [1, 2, 1, 2]}, "y_pred holds 0, but the labels of y_true are 1, 2"),
        ({"y_true": ["no", "yes", "no", "yes"]}, "Code both alike"),
        ({"y_true": [], "y_pred": [], "sensitive_features": []}, "no rows"),
        ({"y_true": None, "fairness": "equalized_odds"}, "no true labels"),
        ({"sensitive_features": list("aaaa")}, "one value \\('a'\\)"),
        ({"sensitive_features": ["a", None, "b", "b"], "max_disparity": 0.1}, "missing value"),
        ({"sample_weight": [1, 0.5, 1, 1], "weight_kind": "count"}, "must be whole"),
        ({"sample_weight": [1, 1e30, 1, 1], "weight_kind": "count"}, "past the limit"),
        ({"pos_label": "yes"}, "not one of the labels"),
        ({"classes": [1, 2]}, "not one of the classes"),
        ({"min_ratio": 0.8}, "min_ratio depends on .* pos_label: the labels are 0, 1"),
        ({"fairness": "equal_opportunity"}, "pos_label"),
        ({"scores": [0.1, 0.6, 0.7, 0.8]}, "scores depends on .* pos_label"),
        ({"scores": [0.1, None, 0.7, 0.8], "pos_label": 1}, "scores is missing in row 1"),
        ({"costs": [[0, 1], [0, None], [0, 1], [0, 1]]}, "decision '1' is missing in row 1"),
        ({"costs": {"0": [0] * 4, "1": list("abcd")}}, "must hold numbers"),
        ({"costs": np.zeros((4, 3))}, "wrong shape"),
        ({"max_disparity": 5}, "between 0 and 1"),
        ({"confidence": 95}, "between 0 and 1"),
        ({"fairness": "equalised_odds"}, "Did you mean 'equalized_odds'"),
    ],
)
def test_bad_input_is_refused(changes, message):
    arguments = {"y_true": [0, 1, 0, 1], "y_pred": [0, 1, 1, 1], "sensitive_features": list("aabb")}
    with pytest.raises(ValueError, match=message):
        audit(**{**arguments, **changes})


def test_the_table_and_the_json_hold_the_findings():
    found = audit_counts((200, 1000), (400, 1000), max_disparity=0.05, selection_rate=(0.1, 0.5))
    assert isinstance(found, paritree.Audit)
    text = str(found)
    assert "at most 0.05: fail" in text
    assert "from 0.1 to 0.5: pass" in text
    assert text.endswith("Verdict: fail")
    assert "compliant" not in text
    document = json.loads(json.dumps(found.to_dict(), allow_nan=False))
    assert document["disparity"]["value"] == 0.2
    assert document["groups"][1]["false_positive_rate"]["value"] is None


@pytest.mark.parametrize("selected", [999, 1000, 1001])
def test_a_fair_ratio_passes_at_1000_of_300_million(selected):
    weights = [selected, 3e8 - selected, 1010, 3e8 - 1010]
    given = {"sample_weight": weights, "weight_kind": "count", "min_ratio": 0.8, "pos_label": 1}
    found = audit(None, [1, 0, 1, 0], sensitive_features=list("aabb"), **given)
    assert found.verdict == "pass"
    assert found.groups[0].selection_rate.low * 3e8 == pytest.approx(selected - 70, abs=1)


def test_each_rule_has_its_own_groups_in_the_json_and_in_80_columns(rows):
    y_true, y_pred, region = rows
    people = {"region": region, "age": np.arange(600) % 70}
    rules = [Parity("region", max_disparity=0.5), Parity("age", bins=[25], min_ratio=0.5)]
    found = audit(y_true, y_pred, sensitive_features=people, constraints=rules, pos_label=1)
    by_region, by_age = found.to_dict()["constraints"]
    assert [group["name"] for group in by_region["groups"]] == ["x", "y", "z"]
    young, _ = by_age["groups"]
    assert young["selection_rate"]["value"] == y_pred[people["age"] < 25].mean()
    assert str(found.constraints[1].groups[0].selection_rate) in str(found)
    assert "To be selected is to get 1." in " ".join(str(found).split())
    assert max(map(len, str(found).splitlines())) <= 80


def test_long_names_of_groups_are_wrapped_to_80_columns(rows):
    y_true, y_pred, region = rows
    race = np.where(
        region == "x", "Native Hawaiian or Other Pacific Islander, not Hispanic", "White"
    )
    text = str(audit(y_true, y_pred, sensitive_features={"race": race, "region": region}))
    assert max(map(len, text.splitlines())) <= 80
    assert "Islander, not Hispanic & x" in text


def test_the_shortfall_and_the_precision_of_each_group():
    y_pred, sensitive = decisions((60, 1000), (180, 1000), (45, 500))
    y_true = np.arange(2500) % 3 > 0
    found = audit(y_true, y_pred, sensitive_features=sensitive)
    assert [group.shortfall for group in found.groups] == [120, 0, 45]
    assert [group.precision.value for group in found.groups] == pytest.approx([2 / 3] * 3)
    rule = Parity(0, reference="c", max_disparity=0.1)
    found = audit(None, y_pred, sensitive_features=sensitive, constraints=[rule], pos_label=1)
    assert [group.shortfall for group in found.groups] == [30, 0, 0]


def test_scores_are_compared_and_calibrated_by_group():
    rng = np.random.default_rng(0)
    behind = rng.random(8000) < 0.5
    scores = rng.uniform(0.3, 0.9, 8000) - 0.2 * behind
    y_true = rng.random(8000) < scores + 0.1 * behind
    found = audit(y_true, scores > 0.5, sensitive_features=behind, scores=scores, pos_label=True)
    ahead, underrated = found.groups
    spread = np.sqrt(
        np.mean((scores - np.where(behind, underrated.mean_score, ahead.mean_score)) ** 2)
    )
    difference = scores[behind].mean() - scores[~behind].mean()
    assert underrated.standardised_mean_difference == pytest.approx(difference / spread)
    assert all(b.favourable.low < b.mean_score < b.favourable.high for b in ahead.calibration)
    assert all(b.mean_score < b.favourable.low for b in underrated.calibration[:4])
    assert sum(band.favourable.out_of for band in ahead.calibration) == ahead.count


@pytest.fixture
def lender():
    """Only those approved have an outcome: 50% of one group, and 80% of the other."""
    approved, sex = decisions((500, 1000), (800, 1000))
    return np.where(approved, np.arange(2000) % 10 > 0, np.nan), approved, sex


def test_rows_with_no_outcome_count_in_selection_rates_alone(lender):
    repaid, approved, sex = lender
    costs = np.column_stack([np.zeros(2000), 5 - 6 * repaid])
    found = audit(repaid, approved, sensitive_features=sex, max_disparity=0.05, costs=costs)
    assert (found.verdict, found.disparity.value) == ("fail", pytest.approx(0.3))
    assert (found.rows, found.labelled_rows, found.accuracy) == (2000, 1300, 0.9)
    assert [(group.count, group.labelled) for group in found.groups] == [(1000, 500), (1000, 800)]
    assert (found.cost.total.value, found.cost.rows) == (130 * 5 - 1170, 2000)
    assert str(found).startswith("2,000 rows, 1,300 with an outcome")


def test_outcomes_known_only_for_the_selected_cannot_show_equal_opportunity(lender):
    repaid, approved, sex = lender
    given = {"fairness": "equal_opportunity", "max_disparity": 0.1, "pos_label": 1}
    found = audit(repaid, approved, sensitive_features=sex, **given)
    assert (found.disparity.value, found.verdict) == (0, "not_enough_data")
    assert found.disparity.high > 1 - 450 / 950


def test_outcomes_missing_at_random_are_only_left_out(rows):
    y_true, y_pred, sensitive = rows
    known, given = np.arange(600) % 5 > 0, {"fairness": "equalized_odds", "max_disparity": 0.5}
    found = audit(np.where(known, y_true, None), y_pred, sensitive_features=sensitive, **given)
    fewer = audit(y_true[known], y_pred[known], sensitive_features=sensitive[known], **given)
    assert (found.disparity, found.accuracy) == (fewer.disparity, fewer.accuracy)


@pytest.mark.slow
def test_an_audit_loads_neither_scikit_learn_nor_pandas():
    code = (
        "import sys, paritree; paritree.audit([0, 1], [0, 1], sensitive_features=[0, 1]); "
        "assert not {'sklearn', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("blank", ["", " "])
def test_blank_text_is_no_outcome(blank):
    """As an unfavourable label it would make both true-positive rates 1."""
    decided = ["yes"] * 500 + ["no"] * 500 + ["yes"] * 800 + ["no"] * 200
    outcomes = [each if each == "yes" else blank for each in decided]
    rule = {"fairness": "equal_opportunity", "max_disparity": 0.05, "pos_label": "yes"}
    found = audit(outcomes, decided, sensitive_features=[0] * 1000 + [1] * 1000, **rule)
    assert (found.verdict, found.labelled_rows) == ("not_enough_data", 1300)


def test_rows_in_no_group_are_counted_in_a_note():
    groups, rules = {"sex": ["F", "M", None] * 10}, [Parity("sex", max_disparity=0.1)]
    found = audit(None, [0, 1] * 15, sensitive_features=groups, constraints=rules)
    assert found.notes == ("Column 'sex' has no value in 10 rows, which no group counts.",)
