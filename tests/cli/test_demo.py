import re

import pytest


def test_the_demo_shows_both_trees_their_proofs_and_the_cost(run):
    done = run("demo --depth 1")
    assert done.status == 0
    assert done.out.count("status       optimal") == done.out.count("selection rate") == 2
    free, fair = map(int, re.findall(r"errors +(\d+)", done.out.replace(",", "")))
    assert f"The cost of fairness: {100 * (fair - free) / 48_842:.2f} points" in done.out
    assert "CC BY 4.0" in done.out


@pytest.mark.slow
def test_the_demo_shows_trees_that_a_reviewer_would_accept(run):
    out = run("demo").out
    tests = set(re.findall(r"([a-z-]+) <= (\S+)", out))
    steps = {"education-num": 1, "hours-per-week": 5, "capital-gain": 1000, "capital-loss": 500}
    assert tests
    assert all(float(value) % steps[column] == 0 for column, value in tests)
    assert not re.search("Husband|Wife|Married", out)


def test_the_table_can_be_saved(run, tmp_path):
    assert run("demo --save-data adult.csv").status == 0
    assert len((tmp_path / "adult.csv").read_text().splitlines()) == 1 + 48_842
