from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import pytest

from paritree import Model


@pytest.fixture
def frontier(fit):
    return lambda flags="": fit(flags, command="frontier")


def test_the_points_run_from_the_best_tree_to_no_disparity(frontier, fit):
    found = frontier("--json").json
    points = found["points"]
    assert (found["status"], found["chosen"]) == ("optimal", None)
    assert points[0]["errors"] == fit("--json").json["errors"]
    assert points[-1]["disparity"] == 0
    for first, second in pairwise(points):
        assert first["errors"] < second["errors"]
        assert first["disparity"] > second["disparity"]
    assert len(frontier().out.splitlines()) == 1 + len(points)


@pytest.mark.parametrize("bounds", ["0.02 0.1", "0.02,0.1"])
def test_listed_bounds_give_the_trees_of_separate_fits(frontier, fit, bounds):
    points = frontier(f"--json --disparities {bounds}").json["points"]
    alone = [fit(f"--json --max-disparity {bound}").json for bound in (0.02, 0.1)]
    assert [point["errors"] for point in points] == [result["errors"] for result in alone]


def test_the_least_disparate_tree_within_a_loss_is_saved_reported_and_plotted(frontier):
    found = frontier("--max-accuracy-loss 0.05 --output m --report r.html --plot p.svg --json").json
    points = found["points"]
    within = [point for point in points if point["accuracy"] >= points[0]["accuracy"] - 0.05]
    assert 1 < len(within) < len(points)
    assert found["chosen"] == len(within) - 1
    assert str(Model.load("m").tree) == within[-1]["tree"] == found["model"]["tree"]
    assert ElementTree.parse("p.svg").getroot().tag.endswith("svg")
    assert "paritree frontier" in Path("r.html").read_text(encoding="utf-8")


def test_a_holdout_scores_every_point(frontier):
    assert {p["holdout"]["rows"] for p in frontier("--holdout 0.25 --json").json["points"]} == {30}
    assert "held-out accuracy" in frontier("--holdout 0.25").out


def test_a_test_file_scores_every_point(frontier):
    for point in frontier("--test loans.csv --json").json["points"]:
        assert point["holdout"]["accuracy"] == pytest.approx(point["accuracy"])
