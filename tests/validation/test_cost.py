import numpy as np
import pytest

import paritree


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
