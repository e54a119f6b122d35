import warnings

import numpy as np
import pandas as pd
import pytest

import paritree
from paritree import FairTreeClassifier


def said_by(call):
    with warnings.catch_warnings(record=True, action="always") as caught:
        call()
    return " ".join(str(warning.message) for warning in caught)


@pytest.mark.parametrize(
    ("target", "labels", "harmful"),
    [
        ("default.payment.next.month", (0, 1), True),
        ("SeriousDlqin2yrs", (0, 1), True),
        ("isFraud", (False, True), True),
        ("two_year_recid", ("no", "yes"), True),
        ("outcome", ("Approved", "Rejected"), True),
        (None, ("current", "defaulted"), True),
        ("default", ("default", "no default"), False),
        ("not_defaulted", (0, 1), False),
        ("credit_risk", ("bad", "good"), False),
        ("latest_badge", (0, 1), False),
        ("repaid", (0, 1), False),
    ],
)
def test_a_default_favourable_label_that_sounds_like_a_harm_draws_a_warning(
    target, labels, harmful
):
    X, y, sex = [[0], [1]] * 4, pd.Series(labels * 4, name=target), list("ffmm") * 2
    for call in (
        lambda **p: FairTreeClassifier(1, **p).fit(X, y, sensitive_features=sex),
        lambda **p: paritree.audit(y, y, sensitive_features=sex, **p),
    ):
        assert ("sounds like a harm" in said_by(call)) == harmful
        assert "harm" not in said_by(lambda call=call: call(pos_label=labels[1]))
    assert "harm" not in said_by(lambda: FairTreeClassifier(1).fit(X, y))


def test_pick_and_the_cost_of_fairness_go_by_the_objective_under_class_costs(tmp_path):
    rng = np.random.default_rng(0)
    sex = rng.integers(2, size=400)
    X = (rng.normal(size=(400, 2)) + sex[:, None]).round(1)
    y = X.sum(axis=1) + 2 * rng.normal(size=400) > 3
    models = paritree.frontier(X, y, sensitive_features=sex, max_depth=1, class_weight={True: 6})
    results = [model.result_ for model in models]
    assert max(result.accuracy for result in results) > results[0].accuracy
    assert models.pick(0) is models[0]
    span = (~y).sum() + 6 * y.sum()
    assert results[0].relative_objective == pytest.approx(results[0].objective / span)
    within = [m for m in models if m.result_.objective <= results[0].objective + 0.03 * span]
    assert 1 < len(within) < len(models)
    assert models.pick(0.03) is within[-1]

    fair = max(models, key=lambda model: model.result_.accuracy)
    paritree.write_report(fair, tmp_path / "report.html", X, y, sensitive_features=sex)
    points = 100 * (fair.result_.objective - results[0].objective) / span
    assert f">{points:.2f} points<" in (tmp_path / "report.html").read_text(encoding="utf-8")
