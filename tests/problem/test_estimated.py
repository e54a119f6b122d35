"""Rules on groups of which only each row's probabilities are known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import paritree
from oracles.cases import FAIRNESS
from oracles.comparing import check, seeds
from oracles.loans import loans
from oracles.policy import random_policy
from paritree import FairTreeClassifier, Parity

pytestmark = pytest.mark.filterwarnings(
    "ignore::paritree.TinyGroupWarning", "ignore::paritree.ConstantDecisionWarning"
)

X, y, sex = loans(4000)
female = sex == "female"
# The chance of being female, given a signal whose noise is independent of everything else.
signal = female - 0.5 + np.random.default_rng(1).normal(size=len(y)) * 0.5
chance = 1 / (1 + np.exp(-4 * signal))
CHANCES = pd.DataFrame({"female": chance, "male": 1 - chance})


def fit(chances=CHANCES, weights=None, more=None, **rule):
    parity = Parity(["female", "male"], probabilities=True, **(rule or {"max_disparity": 0.05}))
    model = FairTreeClassifier(2, constraints=[parity], pos_label=1, **(more or {}))
    return model.fit(X, y, weights, sensitive_features=chances)


def estimated_policy(seed, depth):
    case = random_policy(seed, depth, [[], ["costs"], ["monotonic_cst"], ["total"]][seed // 2 % 4])
    draw, names = np.random.default_rng(seed), list("uvw"[: 2 + seed % 2])
    tenths = draw.multinomial(10, draw.dirichlet([0.3] * len(names), len(case.y)))
    bound = [{"max_disparity": 0.15}, {"max_disparity": 0}, {"min_ratio": 0.7}][seed % 3]
    fairness, reference = draw.choice(FAIRNESS[:1] * 3 + FAIRNESS), [None, "u"][seed % 5 == 0]
    rule = Parity(names, probabilities=True, fairness=fairness, reference=reference, **bound)
    params = case.params | {"constraints": [*case.params["constraints"], rule]}
    return replace(case, sensitive=dict(zip(names, tenths.T / 10, strict=True)), params=params)


@pytest.mark.slow
@pytest.mark.parametrize(("depth", "count"), [(1, 40), (2, 16)])
def test_the_optimum_is_that_of_brute_force(depth, count):
    checked = 0
    for case in (estimated_policy(seed, depth) for seed in seeds(count)):
        try:
            FairTreeClassifier(**case.params | {"max_depth": 0}).fit(
                case.X, case.y, **case.metadata
            )
        except ValueError:  # too few rows of one label to tell the groups apart
            continue
        except paritree.InfeasibleError:
            pass
        checked += check(case)
    assert checked > count / 2


@pytest.mark.parametrize("weights", [None, np.arange(len(y)) % 7 / 3])
def test_the_rates_are_the_least_squares_coefficients(weights):
    model = fit(weights=weights)
    selected, root = model.predict(X) == 1, np.sqrt(np.ones(len(y)) if weights is None else weights)
    (rule,) = model.result_.constraints
    for name, rows in (("selection_rate", y >= 0), ("true_positive_rate", y == 1)):
        system = (CHANCES.to_numpy() * root[:, None])[rows], (selected * root)[rows]
        rates = np.linalg.lstsq(*system, rcond=None)[0]
        assert [getattr(group, name) for group in rule.groups] == pytest.approx(rates)
    assert rule.value == pytest.approx(np.ptp([g.selection_rate for g in rule.groups]))
    assert rule.value <= 0.05
    assert all(group.estimated for group in rule.groups)


def test_the_bound_carries_over_to_the_true_groups():
    def true_gap(model):
        selected = model.predict(X)
        return abs(selected[female].mean() - selected[~female].mean())

    assert true_gap(fit()) < 0.08 < 0.2 < true_gap(fit(max_disparity=1))


@pytest.mark.parametrize("fairness", FAIRNESS)
def test_probabilities_of_0_and_1_give_the_tree_of_a_plain_parity(fairness):
    rule = {"max_disparity": 0.05, "fairness": fairness}
    plain = FairTreeClassifier(2, constraints=[Parity(0, **rule)], pos_label=1)
    plain.fit(X, y, sensitive_features=sex)
    certain = fit({"female": female * 1.0, "male": ~female}, **rule)
    assert certain.tree_.nodes == plain.tree_.nodes
    assert certain.result_.disparity == plain.result_.disparity


def test_the_tree_shares_each_row_among_the_groups_and_keeps_that(tmp_path):
    model = fit(CHANCES[100:].reindex(CHANCES.index))
    model.save(tmp_path / "tree.json")
    loaded = paritree.load(tmp_path / "tree.json")
    (grouping,) = loaded.tree_.groupings
    assert (grouping.estimated, grouping.groups) == (True, ("female", "male", "(no value)"))
    assert grouping.counts[0].sum(axis=1) == pytest.approx([*CHANCES[100:].sum(), 100])
    assert loaded.tree_.counts[0].sum() == len(y)
    assert loaded.result_ == model.result_


def test_a_shorthand_bound_compares_the_other_sensitive_columns():
    model = fit(CHANCES.assign(old=X["age"] > 50), more={"max_disparity": 0.1})
    assert [[g.name for g in rule.groups] for rule in model.result_.constraints] == [
        ["female", "male"],
        ["False", "True"],
    ]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"chances": CHANCES * 100}, "'female' is .* in row 0, but a probability lies between"),
        ({"chances": CHANCES - 0.01}, "between 0 and 1"),
        ({"chances": CHANCES * 0.9}, "row 0 sum to 0.9, but they must sum to 1"),
        ({"chances": CHANCES / 50 + 0.49}, "hardly vary"),
        ({"chances": CHANCES * 0 + [0.3, 0.7]}, "hardly vary"),
        ({"chances": CHANCES.assign(male=CHANCES.male[1:])}, "Row 0 lacks some"),
        ({"chances": CHANCES.assign(male=sex)}, "'male' must hold probabilities"),
        ({"more": {"confidence": 0.9}}, r"confidence cannot make Parity\(\['female', 'male'\]"),
        ({"more": {"max_disparity": 0.1}}, "max_disparity compares known groups"),
        ({"max_disparity": 0.1, "bins": [0.5]}, "give no bins"),
    ],
)
def test_bad_probabilities_are_refused_with_the_cause(given, words):
    with pytest.raises(ValueError, match=words):
        fit(**given)
