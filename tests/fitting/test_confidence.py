import warnings

import numpy as np
import pytest

import paritree
from paritree import ConfidenceWarning, FairTreeClassifier, FitInterrupted, Parity
from paritree.auditing.exact_gap import Sample
from paritree.budget import Budget
from paritree.fitting import fit as fitting
from paritree.fitting.confidence import certify as confidence
from paritree.fitting.confidence import claims
from paritree.fitting.settings import Settings
from paritree.problem.cases import Cases
from paritree.problem.comparisons import Comparison

pytestmark = pytest.mark.filterwarnings(
    "ignore::paritree.TinyGroupWarning", "ignore::paritree.ConstantDecisionWarning"
)


def population(rows=100_000, n_groups=2):
    """The first column favours group 0, so the most accurate tree breaks any tight bound."""
    draw = np.random.default_rng(0)
    groups = draw.integers(n_groups, size=rows)
    X = draw.normal(size=(rows, 2))
    X[:, 0] += groups == 0
    y = (1.5 * X[:, 0] + X[:, 1] + draw.normal(size=rows) > 1).astype(int)
    return (4 * X).round() / 4, y, groups


def fit(data, sample_weight=None, **params):
    X, y, groups = data
    usual = {"max_depth": 2, "confidence": 0.9, "n_jobs": 1, "pos_label": np.unique(y)[-1]}
    return FairTreeClassifier(**usual | params).fit(X, y, sample_weight, sensitive_features=groups)


def breaks(model, data):
    X, y, groups = data
    terms = {"sensitive_features": groups, "fairness": model.fairness, "pos_label": 1}
    found = paritree.audit(y, model.predict(X), **terms)
    low, high = model.selection_rate or (0, 1)
    return (
        (model.max_disparity is not None and found.disparity.value > model.max_disparity)
        or (model.min_ratio is not None and found.ratio.value < model.min_ratio)
        or not low <= found.selection_rate.value <= high
    )


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::paritree.ConfidenceWarning")
@pytest.mark.parametrize(
    ("rules", "n_groups"),
    [
        ({"max_disparity": 0.15}, 2),
        ({"min_ratio": 0.7}, 3),
        ({"max_disparity": 0.12, "fairness": "equalized_odds"}, 2),
        ({"selection_rate": (0.1, 0.3)}, 2),
    ],
)
def test_the_bounds_hold_on_the_population_where_a_plain_fit_breaks_them(rules, n_groups):
    whole = population(20_000, n_groups)
    draw = np.random.default_rng(1)
    broken, plainly_broken, accuracies = 0, 0, []
    for _ in range(20):
        rows = draw.integers(20_000, size=3000)
        sample = [column[rows] for column in whole]
        model = fit(sample, **rules)
        assert not breaks(model, sample)
        broken += breaks(model, whole)
        plainly_broken += breaks(fit(sample, confidence=None, **rules), whole)
        accuracies.append(model.score(*whole[:2]))
    assert broken <= 4 < plainly_broken  # 5 or more of 20 has probability 0.04 at the limit
    assert np.mean(accuracies) > max(whole[1].mean(), 1 - whole[1].mean()) + 0.05


def test_the_result_describes_the_rows_and_the_bound_that_were_solved():
    with warnings.catch_warnings(action="error"):
        model = fit(population(20_000), max_disparity=0.15)
    result = model.result_
    assert (model.max_disparity, result.confidence, result.status) == (0.15, 0.9, "optimal")
    assert result.disparity <= result.max_disparity <= 0.15
    assert 9500 < result.rows == model.tree_.counts[0].sum() < 10_500


def test_the_rows_set_aside_affect_neither_the_candidates_nor_their_order():
    X, y, groups = population(2000)
    settings = Settings(max_depth=2, max_disparity=0.1, confidence=0.9)

    def candidates(X, y):
        task = settings.read_task(Cases(X, y, sensitive_features=groups))
        run = confidence._Certification(task, settings, settings.start_budget())
        run.fit_candidates()
        return [each.solution.tree for each in run._test_order()], run.set_aside > 0

    before, set_aside = candidates(X, y)
    after, _ = candidates(np.where(set_aside[:, None], 0.1 - X, X), np.where(set_aside, 1, y))
    assert len(before) > 1
    assert before == after


def test_the_tests_end_at_the_first_failure(monkeypatch):
    answers = iter([False, *[True] * 20])
    monkeypatch.setattr(confidence, "shows_bounds_hold", lambda *_: next(answers))
    with pytest.warns(ConfidenceWarning):
        assert fit(population(5000), max_disparity=0.15).tree_.n_leaves == 1


def test_the_seed_chooses_the_rows():
    data = population(5000)
    trees = [fit(data, max_disparity=0.2, random_state=seed).tree_ for seed in (0, 0, 1)]
    assert trees[0] == trees[1] != trees[2]
    for state in (None, np.random.RandomState(0), np.random.default_rng(0)):
        assert fit(data, max_disparity=0.5, random_state=state).result_.disparity <= 0.5
    with pytest.raises(ValueError, match="random_state must be"):
        fit(data, max_disparity=0.2, random_state=-1)


@pytest.mark.parametrize(
    ("rules", "selected"),
    [({"max_disparity": 0.02}, None), ({"max_disparity": 0}, None), ({"min_ratio": 0.95}, 1)],
)
@pytest.mark.parametrize("rows", [6, 60])
def test_too_few_rows_give_the_constant_tree_with_a_warning(rules, selected, rows):
    with pytest.warns(ConfidenceWarning, match="too few to certify"):
        model = fit(population(rows), **rules)
    assert model.tree_.n_leaves == 1
    assert selected is None or model.result_.selection_rate == selected


def test_a_group_of_one_row_certifies_only_the_constant_tree():
    X, y, groups = population(5000)
    groups[0] = 2
    for seed in range(4):  # the row falls in either half
        with pytest.warns(ConfidenceWarning):
            model = fit((X, y, groups), max_disparity=0.2, random_state=seed)
        assert model.tree_.n_leaves == 1


def test_a_tree_that_selects_nobody_still_tells_the_other_classes_apart():
    X, _, groups = population(60)
    y = np.where(X[:, 0] > 1.5, "top", np.where(X[:, 1] > 0, "b", "a"))
    with pytest.warns(ConfidenceWarning, match="selects nobody"):
        model = fit((X, y, groups), max_disparity=0.01)
    assert set(model.predict(X)) == {"a", "b"}


def test_it_refuses_only_where_no_constant_tree_will_do():
    with pytest.raises(paritree.NoTreeFoundError, match=r"on new data with confidence 0\.9"):
        fit(population(60), selection_rate=(0.3, 0.35))
    with pytest.raises(paritree.InfeasibleError):
        fit(population(60), selection_rate=(0.3, 0.35), max_depth=0)


def test_weights_are_people_only_if_they_are_said_to_be_counts():
    X, y, groups = population()
    merged, counts = np.unique(np.column_stack([X.round(), y, groups]), axis=0, return_counts=True)
    data = merged[:, :2], merged[:, 2], merged[:, 3]
    model = fit(data, counts, max_disparity=0.1, weight_kind="count")
    assert 49_000 < model.tree_.counts[0].sum() < 51_000
    assert model.result_.max_disparity > 0.08
    with pytest.raises(ValueError, match="sample_weight must be whole"):
        fit(data, counts / 2, max_disparity=0.1, weight_kind="count")
    with pytest.warns(ConfidenceWarning, match="rows set aside were too few"):
        fit(data, counts, max_disparity=0.1)


def test_of_the_pairs_of_many_groups_only_those_in_doubt_are_tested(monkeypatch):
    tested = []
    monkeypatch.setattr(claims, "shows_gap_below", lambda *pair, **_: not tested.append(pair))
    samples = [[Sample(800 if group == 0 else 500, 1000) for group in range(256)]]
    comparison = Comparison(Parity(0, max_disparity=0.35), None)
    counts = claims.Counts(None, None, [claims.Compared(comparison, samples, samples, None)])
    assert claims.shows_bounds_hold(counts, Settings(), 0.05, Budget())
    assert len(tested) == 255
    assert not claims.shows_bounds_hold(counts, Settings(), 0.05, Budget(time_limit=0))
    assert len(tested) == 255


def test_a_stop_never_returns_an_uncertified_tree(monkeypatch):
    draw = np.random.default_rng(0)
    X, y, groups = population(2000)
    X = np.column_stack([X, draw.normal(size=(2000, 12))])
    monkeypatch.setattr(confidence, "shows_bounds_hold", lambda *_: False)
    with pytest.raises(FitInterrupted) as stop:
        fitting.fit(
            Cases(X, y, sensitive_features=groups),
            Settings(max_depth=5, max_disparity=0.1, confidence=0.9),
            progress=lambda progress: progress.objective is not None and progress.objective < 300,
        )
    assert (stop.value.model.result.status, stop.value.model.tree.n_leaves) == ("interrupted", 1)
