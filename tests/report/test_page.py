import datetime
import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import paritree
from paritree.auditing.proxies import find_proxies
from paritree.fitting.settings import Settings
from paritree.problem.cases import Cases
from paritree.report.page import render
from paritree.validation.assessment import assess_tree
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
    return assess_tree(model.tree, Cases(X, y, None, sex), Settings(max_disparity=bound))


def test_the_report_holds_every_figure_and_loads_nothing(rows, fits):
    fair, free = fits
    assessed = audit_of(fair, rows, 0.2)
    audit = assessed.audit
    proxy, *_ = find_proxies(free.tree)
    assert f"{proxy.group} is 95% or more, against {proxy.base_share:.0%}" in page_of(free).text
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
        f"no tree of depth 2 or less that meets the constraints on the training rows does better "
        f"than this one, which has an objective of {fair.result.errors}.",
        "The search of paritree gave the proof.",
        f"Date: {datetime.date.today()}",
        "Approved by",
        f"f{MARKUP} {audit.groups[0].count} {rate.value:.2%} {rate.low:.1%} to {rate.high:.1%}",
        f"raise the best possible objective by {fair.result.errors - free.result.errors}.",
        f"at most 20 points below the highest group's. {fair.result.disparity:.4g} "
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
    assert f"Held-out verdict: {verdict} . On 600 held-out rows" in page.text


@pytest.mark.parametrize("status", ["time_limit", "work_limit", "interrupted", "unproved"])
def test_a_stopped_fit_claims_only_its_bound(fits, status):
    fair, free = fits
    stopped = replace(fair.result, status=status, lower_bound=free.result.errors + 1)
    text = page_of(fair, stopped, unconstrained=free.result).text
    assert "It is proved" not in text
    assert f"does better than an objective of {stopped.lower_bound}." in text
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
        (y[:300], "The tree is less disparate than the incumbent, by"),
        (found.model.predict(half[0]), "do not show which is less disparate"),
    ):
        assert (
            expected
            in written(found, *half, sensitive_features=sex[:300], incumbent=incumbent).text
        )


def test_a_proof_that_there_is_no_alternative_has_a_report(rows, written):
    X, y, sex = rows
    text = written(paritree.least_disparate(X, y, y, sensitive_features=sex, max_depth=1)).text
    assert "It is proved that there is no allowed tree with an objective of at most 0." in text
    assert "A decision takes at most 1 of the tree's tests." in text


def test_it_says_who_gave_the_proof(fits):
    for prover, words in (("highs", "HiGHS gave the proof."), ("search", "but proved nothing.")):
        assert (
            words
            in page_of(fits[0], replace(fits[0].result, solver="highs", proved_by=prover)).text
        )


def test_a_policy_is_told_in_the_readers_words(written):
    rng = np.random.default_rng(0)
    X = {"LIM": rng.integers(1, 9, 900), "JOB": rng.choice(list("abcd"), 900)}
    people = {"sex": rng.integers(1, 3, 900), "age": rng.integers(20, 80, 900)}
    y = pd.Series(
        (rng.random(900) < np.where(np.isin(X["JOB"], ["a", "c"]), 0.05, 0.6)) * 1, name="bad"
    )
    rows = {"sensitive_features": people, "costs": np.c_[np.where(y, 500, -100), np.zeros(900)]}
    rules = [
        paritree.Parity("sex", min_ratio=0.8),
        paritree.Parity("age", bins=[62], max_disparity=0.2, reference="< 62"),
        paritree.SelectedMean("LIM", at_most=7),
        paritree.ColumnBudget(2),
    ]
    model = paritree.FairTreeClassifier(
        1, pos_label=0, constraints=rules, thresholds={"JOB": [["a", "c"]]}
    )
    model.fit(X, y, **rows)
    names = {"LIM": f"limit{MARKUP}", "JOB": {"a": "nurse"}, "sex=2": "Women", "bad=0": "Approve"}
    page = written(model, X, y, names=names, **rows)
    gain = -model.result_.objective
    for expected in (
        "By sex, each group's selection rate is at least 80% of the highest group's.",
        "By age, each group's selection rate is at most 20 points below that of < 62.",
        f"Among those selected, the mean of limit{MARKUP} is at most 7.",
        "The tree uses at most 2 of the columns.",
        "If JOB is one of nurse or c, the decision is Approve",
        f"Women {np.sum(people['sex'] == 2)}",
        f">= 62 {np.sum(people['age'] >= 62)}",
        f"a net gain of {gain:,}",
        "Bad rate Gain per row Total gain",
    ):
        assert expected in page.text
    assert page.text.count("No split is flagged") == 2
    assert "script" not in page.tags
    assert f">= 62 {np.sum(people['age'] >= 62)}" in written(model).text


@pytest.mark.filterwarnings("ignore::paritree.TinyGroupWarning")
@pytest.mark.parametrize("with_rows", [False, True])
def test_no_count_of_one_to_four_people_can_be_read(written, with_rows):
    X = {"x": np.repeat([0, 1, 2], [3, 97, 203])}
    y = np.repeat([1, 0, 1, 0], [3, 97, 201, 2])
    group = np.where(np.arange(303) % 101 == 50, "rare", np.tile(["a", "b", "b"], 101))
    model = paritree.FairTreeClassifier(2, max_disparity=0.9).fit(X, y, sensitive_features=group)
    rows = (X, y) if with_rows else ()
    text = written(model, *rows, sensitive_features=group if with_rows else None).text
    assert "1 1 under 5 hidden 2 0 about 100" in text
    assert "3 1 203 hidden" in text
    assert "rare under 5 hidden hidden hidden" in text
    assert f"{2 / 203:.2%}" not in text
    notice = page_of(model._fitted(), notes=["Its rate rests on 3 rows, of 13 rows."]).text
    assert "rests on under 5 rows, of 13 rows" in notice


def test_a_rule_that_confidence_tightened_is_still_a_sentence(rows):
    X, y, sex = rows
    rule = paritree.Parity("sex", max_disparity=0.3)
    model = paritree.PreparedTable(X, y, sensitive_features={"sex": sex}).fit(constraints=[rule])
    stated = {"constraints": [replace(rule, max_disparity=0.4).to_dict()]}
    text = page_of(replace(model, settings=model.settings | stated)).text
    assert "By sex, each group's selection rate is at most 40 points" in text
    assert "Parity(" not in text


def test_near_optimal_trees_are_listed(rows, written):
    X, y, sex = rows
    found = paritree.near_optimal(X, y, sensitive_features=sex, max_depth=1, max_accuracy_loss=0.5)
    text = written(found).text
    assert len(found) > 1
    assert all(f"{m.result_.objective} {m.result_.accuracy:.2%}" in text for m in found)


def test_a_weighted_report_calls_only_rows_rows(rows, written):
    X, y, sex = rows
    weights = 1000 + X["score"]
    for kind in ("count", "importance"):
        model = paritree.FairTreeClassifier(1, max_disparity=0.5, weight_kind=kind)
        model.fit(X, y, weights, sensitive_features=sex)
        text = written(model, X, y, sensitive_features=sex, sample_weight=weights).text
        assert f"total weight of {weights.sum():,}" in text
        assert set(re.findall(r" ([\d,]+) (?:[a-z]+ )?rows", text)) == {"600"}
        men = sex == "m"
        assert f" m {(weights[men] if kind == 'count' else men).sum():,} " in text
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
        ({"names": {"scores": "Score"}}, "'scores', which is not a column. Did you mean 'score'"),
        ({"cv": 1}, "cv must be from 2"),
        ({"by": [1, None] * 300}, "has a missing value"),
    ],
)
def test_bad_input_leaves_no_report(rows, fits, tmp_path, change, message):
    given = dict(zip(("X", "y", "sensitive_features"), rows, strict=True)) | change
    with pytest.raises(ValueError, match=message):
        paritree.write_report(fits[0], tmp_path / "report.html", **given)
    assert not list(tmp_path.iterdir())


def test_a_set_of_categories_that_stands_in_for_a_group_is_named(written):
    job = np.tile(list("abcde"), 100)
    women = np.isin(job, ["a", "d"])
    model = paritree.FairTreeClassifier(1, category_sets=True)
    model.fit({"job": job}, women, sensitive_features={"sex": np.where(women, "F", "M")})
    text = written(model, names={"job": {"a": "nurse"}, "F": "women"}).text
    assert "Where job is one of nurse or d, the share of women is 95% or more" in text


def test_a_model_saved_before_its_label_had_to_be_named_has_a_report(tmp_path):
    X, y, groups = {"x": np.arange(80)}, np.arange(80) > 30, np.arange(80) % 2
    fitted = paritree.FairTreeClassifier(1, min_ratio=0.5, pos_label=True)
    model = fitted.fit(X, y, sensitive_features=groups)._fitted()
    model = replace(model, settings=model.settings | {"pos_label": None})
    paritree.write_report(model, tmp_path / "r.html", X, y, sensitive_features=groups, cv=2)
    assert "in 2 folds" in (tmp_path / "r.html").read_text(encoding="utf-8")
