import re


def test_the_demo_shows_both_trees_their_proofs_and_the_cost(run):
    done = run("demo --depth 1")
    assert done.status == 0
    assert done.out.count("status       optimal") == done.out.count("selection rate") == 2
    free, fair = map(int, re.findall(r"errors +(\d+)", done.out.replace(",", "")))
    assert f"The cost of fairness: {100 * (fair - free) / 48_842:.2f} points" in done.out
    assert "CC BY 4.0" in done.out


def test_the_table_can_be_saved(run, tmp_path):
    assert run("demo --save-data adult.csv").status == 0
    assert len((tmp_path / "adult.csv").read_text().splitlines()) == 1 + 48_842
