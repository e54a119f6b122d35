"""The quick rows of the reference optima. `python -m benchmarks.thesis` proves them all."""

import pytest
from benchmarks import datasets, thesis

from paritree import FairTreeClassifier, PreparedTable

QUICK_DEPTH = {
    "iris": 5,
    "diabetes": 3,
    "bank": 2,
    "credit": 4,
    "heart": 3,
    "titanic": 3,
    "bank-full": 2,
    "adult": 2,
}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::paritree.ConstantDecisionWarning")
@pytest.mark.parametrize(("table", "depth"), QUICK_DEPTH.items())
def test_the_known_optima_are_proved(shared_data, table, depth):
    X, y, sensitive = datasets.load(table)
    optima = [known for known in datasets.optima() if known.table == table and known.depth <= depth]
    assert optima
    for known in optima:
        model = FairTreeClassifier(
            known.depth, max_disparity=known.max_disparity, split_on_sensitive=True, time_limit=None
        )
        result = model.fit(X, y, sensitive_features=sensitive).result_
        assert (result.status, result.lower_bound) == ("optimal", known.errors), known
        assert (model.predict(X) != y).sum() == result.errors == known.errors, known


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::paritree.ParitreeWarning")
@pytest.mark.parametrize("table", ["diabetes", "bank", "heart", "titanic", "adult"])
def test_a_fit_cut_short_brackets_the_known_optimum(shared_data, table):
    X, y, sensitive = datasets.load(table)
    prepared = PreparedTable(X, y, sensitive_features=sensitive)
    slow = [k for k in datasets.optima() if k.table == table and k.depth > QUICK_DEPTH[table]]
    assert slow
    for known in slow:
        params = {"max_depth": known.depth, "max_disparity": known.max_disparity}
        result = prepared.fit(**params, split_on_sensitive=True, time_limit=0.15).result
        assert result.lower_bound <= known.errors <= result.errors, known


def test_the_thesis_benchmark_prints_both_tables(shared_data, capsys):
    assert thesis.main(["--tables", "iris", "credit", "--max-depth", "2"]) == 0
    printed = capsys.readouterr().out
    assert "Proved 14 of 14" in printed
    assert printed.count("0.960*") == printed.count("0.800*") == 2  # the thesis's and ours


def test_the_thesis_benchmark_fails_on_a_wrong_optimum(shared_data, monkeypatch, capsys):
    monkeypatch.setattr(datasets, "optima", lambda: [datasets.Optimum("iris", 1, None, 49, "")])
    assert thesis.main(["--tables", "iris", "--max-depth", "1"]) == 1
    assert "CONTRADICTS" in capsys.readouterr().out
