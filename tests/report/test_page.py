import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import paritree
from paritree.auditing.proxies import find_proxies
from paritree.report.page import render
from paritree.validation.assessment import Assessment
from paritree.validation.evidence import Evidence

MARKUP = '<script src="x">&amp;'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.pieces = set(), set(), []
        self.feed(html)
        self.text = " ".join(" ".join(self.pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.pieces.append(data)


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    sex = rng.choice([f"f{MARKUP}", "m"], 600)
    X = {f"role{MARKUP}": np.where(sex == "m", "a", MARKUP), "score": rng.integers(9, size=600)}
    good = X["score"] + 4 * (sex == "m") + rng.normal(size=600) > 6
    return X, np.where(good, f"yes{MARKUP}", "no"), sex


@pytest.fixture(scope="module")
def fits(rows):
    X, y, sex = rows
    table = paritree.PreparedTable(X, y, sensitive_features=sex)
    return table.fit(max_depth=2, max_disparity=0.2), table.fit(max_depth=2)


def page_of(model, result=None, **parts):
    facts = {"settings": model.settings, "source": MARKUP, "hashes": [(MARKUP, "0f" * 32)]}
    model = replace(model, result=result or model.result)
    return Page(render(Evidence(model=model, **facts, **parts)))


def audit_of(model, rows, bound):
    X, y, sex = rows
    found = paritree.audit(y, model.predict(X), sensitive_features=sex, max_disparity=bound)
    return Assessment(found.rows, found.accuracy, found)


def test_the_report_holds_every_figure_and_loads_nothing(rows, fits):
    fair, free = fits
    assessed = audit_of(fair, rows, 0.2)
    audit = assessed.audit
    proxy, *_ = find_proxies(free.tree)
    assert f"{proxy.condition} {proxy.group} {proxy.share:.1%}" in page_of(free).text
    page = page_of(
        fair,
        command=f"paritree fit '{MARKUP}'",
        training=assessed,
        holdout=assessed,
        unconstrained=free.result,
        notes=[f"Left out {MARKUP}."],
    )
    rate = audit.groups[0].selection_rate
    for expected in (
        f"no tree of depth 2 or less that meets the constraints on the training rows has an "
        f"objective below this one's {fair.result.errors}.",
        f"f{MARKUP} {audit.groups[0].count} {rate.value:.2%} {rate.low:.1%} to {rate.high:.1%}",
        f"raise the best possible objective by {fair.result.errors - free.result.errors}.",
        f"max_disparity disparity {fair.result.disparity:.4g} at most 0.2 "
        f"{0.2 - fair.result.disparity:.4g}",
        f"paritree fit '{MARKUP}'",
        f"Left out {MARKUP}.",
        "max_disparity = 0.2",
        "0f" * 32,
    ):
        assert expected in page.text
    assert "svg" in page.tags
    assert not page.tags & {"script", "link", "img", "iframe"}
    assert not page.attributes & {"src", "href"}


@pytest.mark.parametrize(("bound", "verdict"), [(0.9, "pass"), (0.01, "fail")])
def test_the_held_out_verdict_is_the_audits(rows, fits, bound, verdict):
    page = page_of(fits[1], holdout=audit_of(fits[1], rows, bound))
    assert f"Held-out verdict {verdict} on 600 rows" in page.text


@pytest.mark.parametrize("status", ["time_limit", "memory_limit", "interrupted", "unproved"])
def test_a_stopped_fit_claims_only_its_bound(fits, status):
    fair, free = fits
    stopped = replace(fair.result, status=status, lower_bound=free.result.errors + 1)
    text = page_of(fair, stopped, unconstrained=free.result).text
    assert "It is proved" not in text
    assert f"has an objective below {stopped.lower_bound}." in text
    assert f"objective by 1 to {fair.result.errors - free.result.errors}." in text


def test_objectives_on_different_rows_are_not_compared(fits):
    fair, free = fits
    certified = replace(fair.result, rows=400, confidence=0.95)
    text = page_of(fair, certified, unconstrained=free.result).text
    assert "400 of the 600 rows" in text
    assert "best possible objective" not in text


def test_without_audits_the_report_gives_the_rates_and_says_what_is_lacking(fits):
    text = page_of(fits[0]).text
    assert f"{fits[0].result.groups[0].selection_rate:.2%}" in text
    assert "No rows were held out" in text


def test_without_groups_the_report_says_nothing_of_them(rows):
    text = page_of(paritree.PreparedTable(*rows[:2]).fit(max_depth=0)).text
    assert "Depth 0, 1 leaf" in text
    assert "Disparity" not in text


@pytest.fixture
def written(tmp_path):
    def written(model, *rows, **more):
        paritree.write_report(model, tmp_path / "report.html", *rows, **more)
        return Page((tmp_path / "report.html").read_text(encoding="utf-8"))

    return written


def test_from_python_the_report_tells_training_rows_from_others(rows, fits, written):
    X, y, sex = rows
    fair, free = fits
    text = written(paritree.FairTreeClassifier.from_model(fair), X, y, sensitive_features=sex).text
    assert f"objective by {fair.result.errors - free.result.errors}." in text
    assert "No rows were held out" in text
    half = pd.DataFrame(X)[:300], y[:300]
    text = written(fair, *half, sensitive_features=sex[:300]).text
    assert "These are not the rows that were solved: 300 rows." in text
    assert "No tree was fitted to compare with" in text
    assert "It is proved" in written(fair).text


def test_the_hash_follows_the_values_and_not_their_container(rows, fits, written):
    X, y, sex = rows

    def digest(X, y):
        return re.findall("[0-9a-f]{64}", written(fits[1], X, y, sensitive_features=sex).text)

    assert digest(X, y) == digest(pd.DataFrame(X).astype({"score": float}), list(y))
    assert digest(X, y) != digest(X | {"score": X["score"] + (np.arange(600) == 7)}, y)


def test_every_part_of_the_evidence_keeps_the_users_text_as_text(rows, written):
    X, y, sex = rows
    found = paritree.least_disparate(
        X, y, y, sensitive_features=sex, max_accuracy_loss=0.3, max_depth=1, score_depth=2
    )
    by = {f"when{MARKUP}": np.where(np.arange(600) % 2, MARKUP, "later")}
    page = written(found, X, y, sensitive_features=sex, cv=2, by=by)
    for expected in (found.finding(), "in 2 folds", f"The audit by when{MARKUP}", "Importance"):
        assert expected in page.text
    assert not page.tags & {"script", "link", "img", "iframe"}
    assert not page.attributes & {"src", "href"}


def test_the_report_says_whether_other_rows_bear_an_alternative_out(rows, written):
    X, y, sex = rows
    bounds = {"max_accuracy_loss": 0.3, "max_depth": 1, "max_disparity": 0.5}
    found = paritree.least_disparate(X, y, y, sensitive_features=sex, **bounds)
    half = pd.DataFrame(X)[:300], y[:300]
    for incumbent, expected in (
        (y[:300], "the intervals lie apart. Its rules: pass."),
        (["no"] * 300, "the tree is not less disparate than the incumbent"),
    ):
        assert (
            expected
            in written(found, *half, sensitive_features=sex[:300], incumbent=incumbent).text
        )


def test_a_proof_that_there_is_no_alternative_has_a_report(rows, written):
    X, y, sex = rows
    text = written(paritree.least_disparate(X, y, y, sensitive_features=sex, max_depth=1)).text
    assert "It is proved that there is no allowed tree with an objective of at most 0." in text
    assert "max_depth = 1" in text


def test_a_weighted_report_calls_only_rows_rows(rows, written):
    X, y, sex = rows
    weights = 1000 + X["score"]
    for kind in ("count", "importance"):
        model = paritree.FairTreeClassifier(1, max_disparity=0.5, weight_kind=kind)
        model.fit(X, y, weights, sensitive_features=sex)
        text = written(model, X, y, sensitive_features=sex, sample_weight=weights).text
        assert f"total weight of {weights.sum():,}" in text
        assert set(re.findall(r" ([\d,]+) (?:[a-z]+ )?rows", text)) == {"600"}
        assert ("Group People" in text) == (kind == "count")
    with pytest.raises(ValueError, match="their weights sum to 600 and those of the fit to 60"):
        written(model, X, y, sensitive_features=sex)
    text = written(model, pd.DataFrame(X)[:300], y[:300], sensitive_features=sex[:300]).text
    assert "Unlike the training figures, all on these rows are unweighted." in text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": None}, "Pass y with X"),
        ({"X": None}, "y needs the rows"),
        ({"y": ["no"] * 5}, "lengths differ"),
        ({"y": [0, 1] * 300}, "Code them as they were at fit"),
        ({"sensitive_features": None}, "Pass sensitive_features"),
        ({"incumbent": ["no"] * 600}, "for the result of least_disparate"),
        ({"cv": 1}, "cv must be from 2"),
        ({"by": [1, None] * 300}, "has a missing value"),
    ],
)
def test_bad_input_leaves_no_report(rows, fits, tmp_path, change, message):
    given = dict(zip(("X", "y", "sensitive_features"), rows, strict=True)) | change
    with pytest.raises(ValueError, match=message):
        paritree.write_report(fits[0], tmp_path / "report.html", **given)
    assert not list(tmp_path.iterdir())
