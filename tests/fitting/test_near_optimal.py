import pickle
from itertools import combinations

import numpy as np
import pytest
from sklearn.base import clone

import paritree
from paritree import ColumnBudget, FairTreeClassifier, InfeasibleError, LimitWarning, near_optimal
from paritree.fitting.near_optimal import find_near_optimal
from paritree.fitting.settings import Settings
from paritree.problem.cases import Cases

pytestmark = pytest.mark.filterwarnings("ignore::paritree.ParitreeWarning")

POLICIES = [
    {},
    {"max_disparity": 0.1},
    {"min_ratio": 0.8, "selection_rate": (0.3, 0.6)},
    {"leaf_penalty": 0.02, "class_weight": {0: 1, 1: 2}},
    {"monotonic_cst": {"a": 1}, "min_samples_leaf": 4},
    {"constraints": [ColumnBudget(2)], "max_disparity": 0.2},
]


def table(seed, n=40):
    draw = np.random.default_rng(seed)
    X = {name: draw.integers(0, 3, n) for name in "abcd"}
    X["e"] = X["a"] if seed % 3 == 0 else draw.choice(["u", "v", "w"], n)  # a copy gives ties
    y = (X["a"] + X["b"] + draw.integers(0, 4, n) > 3) * 1
    return X, y, np.arange(n) % 2


def used(model):
    return frozenset(model.tree_.schema.names[at] for at in model.tree_.used_columns)


def every_subset(X, y, group, params):
    """Each set of columns that is strictly better than all of its parts, with its result."""
    results = {}
    for names in (frozenset(c) for size in range(6) for c in combinations(X, size)):
        blanked = {name: X[name] if name in names else np.zeros(len(y)) for name in X}
        try:
            results[names] = (
                FairTreeClassifier(**params).fit(blanked, y, sensitive_features=group).result_
            )
        except InfeasibleError:
            continue
    return {
        names: result
        for names, result in results.items()
        if all(
            results[part].objective > result.objective + 1e-9 for part in results if part < names
        )
    }


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_it_equals_a_loop_over_all_subsets(seed):
    X, y, group = table(seed)
    params = {"max_depth": 2, "pos_label": 1, "n_jobs": 1, **POLICIES[seed // 2]}
    sets = every_subset(X, y, group, params)
    best = min(result.relative_objective for result in sets.values())
    for k, loss in [(100, 1), (100, 0.05), (100, 0), (3, 0.1), (1, 0.1)]:
        near = {
            s: r.objective for s, r in sets.items() if r.relative_objective <= best + loss + 1e-9
        }
        found = near_optimal(X, y, sensitive_features=group, k=k, max_accuracy_loss=loss, **params)
        objectives = [model.result_.objective for model in found]
        assert objectives == pytest.approx(sorted(near.values())[:k])
        assert objectives == pytest.approx([near[used(model)] for model in found])
        assert len(set(map(used, found))) == len(found)
        assert found.complete


def test_each_tree_records_the_rule_under_which_it_is_optimal():
    X, y, group = table(1)
    found = near_optimal(X, y, sensitive_features=group, max_depth=2, max_accuracy_loss=0.2, k=5)
    assert found[0].constraints is None
    assert found[-1].result_.objective > found[0].result_.objective
    for model in found:
        refitted = clone(model).fit(X, y, sensitive_features=group).result_
        assert (model.result_.status, model.result_.objective) == ("optimal", refitted.objective)


def test_an_executor_gives_the_same_list():
    from concurrent.futures import ThreadPoolExecutor

    X, y, group = table(2)
    given = {"sensitive_features": group, "max_depth": 2, "max_accuracy_loss": 0.2, "k": 100}
    with ThreadPoolExecutor(1) as executor:
        spread = near_optimal(X, y, executor=executor, **given)
    assert set(map(used, spread)) == set(map(used, near_optimal(X, y, **given)))


def test_the_table_shows_columns_proxies_and_differing_decisions():
    draw = np.random.default_rng(0)
    sex, skill = draw.choice(["F", "M"], 600), draw.integers(0, 10, 600)
    X = {"height": (sex == "M") * 10 + draw.integers(0, 3, 600), "skill": skill}
    y = skill + 5 * (sex == "M") > 7
    found = near_optimal(X, y, sensitive_features=sex, max_depth=1, max_accuracy_loss=0.2)
    found = pickle.loads(pickle.dumps(found))
    differing = np.count_nonzero(found[0].predict(X) != found[1].predict(X))
    lines = str(found).splitlines()
    assert next(line for line in lines if line.startswith("1 ")).endswith(f" {differing}")
    assert "    columns: skill" in lines
    assert lines[lines.index("    columns: height") + 1] == "    flagged as proxies: height"
    assert max(map(len, lines)) <= 80


def test_a_stop_keeps_the_trees_so_far():
    X, y, _ = paritree.load_adult()
    with pytest.raises(paritree.FitInterrupted) as stop:
        find_near_optimal(Cases(X, y), Settings(max_depth=5), lambda now: now.objective is not None)
    assert stop.value.model.models
    assert not stop.value.model.complete


def test_a_limit_leaves_the_list_incomplete():
    X, y, _ = table(1, 400)
    whole = near_optimal(X, y, max_accuracy_loss=0.2, n_jobs=1)
    with pytest.warns(LimitWarning, match="may be missing"):
        cut = near_optimal(
            X, y, max_accuracy_loss=0.2, n_jobs=1, work_limit=2 * whole[0].result_.work
        )
    assert (whole.complete, cut.complete) == (True, False)
    assert cut[0].result_.objective == whole[0].result_.objective


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"k": 0}, "k"),
        ({"max_accuracy_loss": -1}, "max_accuracy_loss"),
        ({"confidence": 0.9, "max_disparity": 0.1}, "confidence"),
    ],
)
def test_a_bad_request_names_its_cause(params, cause):
    X, y, group = table(0)
    with pytest.raises(ValueError, match=rf"^{cause}\b"):
        near_optimal(X, y, sensitive_features=group, **params)


def test_a_row_of_weight_zero_plays_no_part():
    X, y, _ = table(1)
    weighed = near_optimal(X, y, np.arange(len(y)) > 0, max_depth=2, max_accuracy_loss=0.2)
    rest = near_optimal({c: v[1:] for c, v in X.items()}, y[1:], max_depth=2, max_accuracy_loss=0.2)
    assert len(rest) > 1
    assert str(weighed) == str(rest)


def test_prohibitive_costs_are_refused():
    X, y, _ = table(1)
    costs = np.column_stack([y * 1.0, 1.0 - y])
    costs[0, 0] = 1e30
    with pytest.raises(ValueError, match="prohibitive"):
        near_optimal(X, y, costs=costs)
