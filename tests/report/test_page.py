from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

import paritree
from paritree.auditing.proxies import find_proxies
from paritree.report import render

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
    facts = {"settings": model.settings, "data_name": MARKUP, "data_sha256": "0f" * 32}
    return Page(render(model.tree, result or model.result, **facts, **parts))


def audit_of(model, rows, bound):
    X, y, sex = rows
    return paritree.audit(y, model.predict(X), sensitive_features=sex, max_disparity=bound)


def test_the_report_holds_every_figure_and_loads_nothing(rows, fits):
    fair, free = fits
    audit = audit_of(fair, rows, 0.2)
    proxies = find_proxies(free.tree)
    page = page_of(
        fair,
        command=f"paritree fit '{MARKUP}'",
        training=audit,
        holdout=audit,
        unconstrained=free.result,
        proxies=proxies,
        notes=[f"Left out {MARKUP}."],
    )
    rate = audit.groups[0].selection_rate
    for expected in (
        f"no tree of depth 2 or less that meets the constraints on the training rows has an "
        f"objective below this one's {fair.result.errors}.",
        f"f{MARKUP} {audit.groups[0].count} {rate.value:.2%} {rate.low:.1%} to {rate.high:.1%}",
        f"raise the best possible objective by {fair.result.errors - free.result.errors}.",
        f"{proxies[0].condition} {proxies[0].group} {proxies[0].share:.1%}",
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
