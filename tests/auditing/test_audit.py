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
from paritree import audit


def decisions(*groups):
    """(y_pred, sensitive) for groups given as (selected, rows)."""
    y_pred = np.concatenate([np.arange(rows) < selected for selected, rows in groups])
    return y_pred.astype(int), np.repeat(list("abcdefgh"[: len(groups)]), [g[1] for g in groups])


def audit_counts(*groups, **options):
    y_pred, sensitive = decisions(*groups)
    return audit(None, y_pred, sensitive_features=sensitive, **options)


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
    found = audit(y_true, y_pred, sensitive_features=sensitive, fairness=fairness)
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
    weighted = audit(y_true, y_pred, sensitive_features=sensitive, sample_weight=weights)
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
        y_true, y_true, sensitive_features=sensitive, fairness="equal_opportunity", min_ratio=0.1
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
        ({"sensitive_features": ["a", None, "b", "b"]}, "missing value"),
        ({"sample_weight": [1, 0.5, 1, 1]}, "must be whole"),
        ({"sample_weight": [1, 1e30, 1, 1]}, "past the limit"),
        ({"pos_label": "yes"}, "not one of the labels"),
        ({"classes": [1, 2]}, "not one of the classes"),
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


def test_an_audit_loads_neither_scikit_learn_nor_pandas():
    code = (
        "import sys, paritree; paritree.audit([0, 1], [0, 1], sensitive_features=[0, 1]); "
        "assert not {'sklearn', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
