"""A stop keeps the best feasible tree and an honest bound."""

import signal
import time
import warnings

import numpy as np
import pytest

from paritree import FairTreeClassifier, FitInterrupted, LimitWarning, PreparedTable
from paritree.fitting import fit as fitting
from paritree.fitting import settings
from paritree.fitting.verbose import ProgressPrinter
from paritree.problem.cases import Cases
from paritree.solvers import run

# Noisy labels over many thresholds: no proof at depth 6 is anywhere near.
random = np.random.default_rng(0)
X = random.normal(size=(3000, 12))
groups = X[:, 0] + random.normal(size=len(X)) > 0
y = X[:, :4].sum(axis=1) + 2 * random.normal(size=len(X)) > 0
HARD = {"max_depth": 6, "max_disparity": 0.05, "n_jobs": 1}


def assert_honest(tree, result, status):
    decisions = tree.predict(X)
    assert result.status == status
    assert result.lower_bound < result.objective == (decisions != y).sum()
    assert abs(decisions[groups].mean() - decisions[~groups].mean()) <= 0.05 + 1e-12


@pytest.mark.parametrize("seconds", [1e-9, 0.3])
def test_the_time_limit_gives_a_feasible_tree_and_one_warning(seconds):
    model = FairTreeClassifier(**HARD, time_limit=seconds)
    with pytest.warns(LimitWarning, match="time limit") as caught:
        model.fit(X, y, sensitive_features=groups)
    assert len(caught) == 1
    assert_honest(model.tree_, model.result_, "time_limit")
    assert model.result_.seconds >= seconds * 0.5


def test_the_memory_limit_gives_a_feasible_tree_and_says_if_it_is_constant():
    model = FairTreeClassifier(**HARD, memory_limit=0.001)
    with pytest.warns(LimitWarning, match="memory limit.*the same decision"):
        model.fit(X, y, sensitive_features=groups)
    assert_honest(model.tree_, model.result_, "memory_limit")


def test_the_time_spent_on_reading_the_data_counts(monkeypatch):
    class SlowTable:
        def __array__(self, dtype=None, copy=None):
            time.sleep(0.2)
            return X

    def search(task, budget, start, real=settings.search):
        left.append(budget.remaining())
        return real(task, budget, start)

    left = []
    monkeypatch.setattr(settings, "search", search)
    assert FairTreeClassifier(1, time_limit=100).fit(SlowTable(), y).result_.seconds >= 0.2
    assert left[0] <= 99.8


def test_ctrl_c_stores_the_tree_and_is_raised_again(monkeypatch):
    monkeypatch.setattr(ProgressPrinter, "__call__", lambda *_: signal.raise_signal(signal.SIGINT))
    model = FairTreeClassifier(**HARD, verbose=True)
    with pytest.raises(KeyboardInterrupt) as caught:
        model.fit(X, y, sensitive_features=groups)
    assert caught.type is KeyboardInterrupt
    assert_honest(model.tree_, model.result_, "interrupted")


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
def test_ctrl_c_inside_the_engine_keeps_the_tree():
    table = PreparedTable(X, y, sensitive_features=groups)
    # Counted in CPU time, so that on a busy machine too the signal comes once the search runs.
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.3)
    try:
        with pytest.raises(FitInterrupted) as caught:
            table.fit(**HARD)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    assert_honest(caught.value.model.tree, caught.value.model.result, "interrupted")


def test_ctrl_c_during_the_recount_keeps_the_tree(monkeypatch):
    def interrupt_once(*arguments):
        monkeypatch.undo()
        raise KeyboardInterrupt

    monkeypatch.setattr(run, "recount", interrupt_once)
    model = FairTreeClassifier(1)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    assert model.result_.status == "optimal"


def test_a_host_cancels_through_its_progress_callback():
    seen = []

    def progress(standing):
        seen.append(standing)
        return len(seen) == 2

    model = PreparedTable(X, y, sensitive_features=groups).fit(**HARD, progress=progress)
    assert_honest(model.tree, model.result, "interrupted")
    assert seen[1].lower_bound <= model.result.objective <= seen[1].objective


def test_an_error_in_the_progress_callback_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        PreparedTable(X, y, sensitive_features=groups).fit(**HARD, progress=lambda _: 1 / 0)


def test_verbose_prints_the_standing_to_standard_error_only(capsys):
    with warnings.catch_warnings(action="ignore"):
        model = FairTreeClassifier(**HARD, time_limit=0.3, verbose=True)
        model.fit(X, y, sensitive_features=groups)
    printed = capsys.readouterr()
    assert printed.out == ""
    assert f"time_limit: best tree {model.result_.objective:,}" in printed.err.splitlines()[-1]


@pytest.mark.parametrize(("spent", "limit"), [(30, 70), (90, 50)])
def test_time_spent_before_the_fit_leaves_at_least_half_of_the_limit(monkeypatch, spent, limit):
    monkeypatch.setattr(fitting, "fit_task", lambda task, settings, budget: budget)
    budget = fitting.fit(Cases(X, y), fitting.Settings(time_limit=100), seconds_spent=spent)
    assert budget.time_limit == limit
