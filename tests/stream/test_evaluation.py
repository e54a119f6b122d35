from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from paritree import FairHoeffdingTreeClassifier, FairWindowEnsemble, prequential
from paritree.stream.evaluation import McNemar
from streams import applications

Tree = FairHoeffdingTreeClassifier
DATA = applications(9500)
FEMALE = DATA.group == "female"


def run_of(model, data=DATA, **options):
    return prequential(model, data.X, data.y, sensitive_features=data.group, **options)


def check_scores(scores, predictions, rows):
    y, decided, female = DATA.y[rows], predictions[rows], FEMALE[rows]
    rates = {"female": decided[female].mean(), "male": decided[~female].mean()}
    assert scores.rows == len(y)
    assert scores.accuracy == pytest.approx(metrics.accuracy_score(y, decided))
    assert scores.recall == pytest.approx(metrics.recall_score(y, decided))
    assert scores.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(y, decided))
    assert scores.selection_rates == pytest.approx(rates)
    assert scores.disparity == pytest.approx(abs(rates["male"] - rates["female"]))


def test_the_figures_agree_with_scikit_learn_in_all_and_by_window():
    run, model = run_of(Tree("info_gain"), window=3000), Tree("info_gain")
    check_scores(run, run.predictions, slice(None))
    assert [window.rows for window in run.windows] == [3000, 3000, 3000, 500]
    for start, window in zip(range(0, len(DATA), 3000), run.windows, strict=True):
        check_scores(window, run.predictions, slice(start, start + 3000))
        check_scores(window.cumulative, run.predictions, slice(start + 3000))
        run_of(model, DATA.part(start, start + 3000))
        assert window.nodes == model.tree_.n_nodes
    assert run.nodes == model.tree_.n_nodes > 1


def test_a_row_is_decided_before_its_label_is_seen():
    data = DATA.part(0, 50)
    for row in (0, 1, 49):
        flipped = replace(data, y=data.y ^ (np.arange(50) == row))
        assert run_of(Tree(), flipped).predictions[row] == run_of(Tree(), data).predictions[row]


def test_a_rate_with_no_rows_is_undefined():
    run = prequential(Tree(), {"x": [1, 2]}, [0, 0])
    assert (run.accuracy, run.recall, run.balanced_accuracy, run.disparity) == (1, None, None, None)
    assert run.deprived_group is run.correlations.group_label is None


def test_the_correlations_are_pearsons():
    run = run_of(Tree())
    expected = np.corrcoef([FEMALE, run.predictions, DATA.y])[np.triu_indices(3, 1)]
    assert run.deprived_group == "female"
    assert list(vars(run.correlations).values()) == pytest.approx(expected.tolist())


def test_mcnemars_test_gives_the_published_figures():
    test = McNemar("female", both=527, only_first=310, only_second=523, neither=14832)
    assert (test.statistic, test.p_value) == pytest.approx((53.954, 2.052e-13), rel=1e-3, abs=0)
    assert McNemar("female", 5, 0, 0, 5).p_value == 1


def test_mcnemars_test_counts_the_deprived_groups_decisions():
    first, second = run_of(Tree()), run_of(Tree(max_disparity=0.05))
    table = metrics.confusion_matrix(first.predictions[FEMALE], second.predictions[FEMALE])
    test = first.mcnemar(second)
    assert [[test.neither, test.only_second], [test.only_first, test.both]] == table.tolist()
    assert first.mcnemar(second, group="male").group == "male"
    with pytest.raises(ValueError, match="same rows"):
        first.mcnemar(run_of(Tree(), applications(9500, seed=1)))


def test_the_ensemble_is_a_queue_of_trees_over_tumbling_windows():
    queue, expected = [], []
    for start in range(0, len(DATA), 1500):
        part = DATA.part(start, start + 1500)
        votes = sum((tree.predict_proba(part.X)[:, 1] for tree in queue), np.zeros(len(part)))
        expected += (votes > len(queue) / 2).tolist()
        if len(part) == 1500:
            queue = [*queue[-2:], Tree()]
            for tree in queue:
                tree.partial_fit(part.X, part.y, sensitive_features=part.group)
    ensemble = FairWindowEnsemble(window=1500, n_trees=3)
    run = run_of(ensemble)
    assert run.predictions.tolist() == expected
    assert [tree.n_rows for tree in ensemble.trees_] == [4500, 3000, 1500]
    assert run.nodes == sum(tree.tree_.n_nodes for tree in queue) > 3
