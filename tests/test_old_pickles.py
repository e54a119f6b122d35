"""What an earlier release pickled still opens, and decides as it did."""

import json
import pickle
from pathlib import Path

import pytest
from sklearn.base import clone

pytest.importorskip("river")
# The scikit-learn that wrote them may be older than the one installed.
pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.InconsistentVersionWarning",
    "ignore::paritree.TinyGroupWarning",
    "ignore::paritree.ProbabilityWarning",
)

import paritree  # noqa: E402
from golden.make_pickles import NEW_SEX, NEW_X, NEW_Y, observe  # noqa: E402

PICKLES = sorted((Path(__file__).parent / "golden").glob("pickles-*/*.pickle"))


def without_new_keys(now, then):
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: without_new_keys(now[key], then[key]) for key in then}
    if isinstance(now, list) and isinstance(then, list):
        return [without_new_keys(*pair) for pair in zip(now, then, strict=True)]
    return pytest.approx(now) if isinstance(now, float) else now


@pytest.mark.parametrize("path", PICKLES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_an_old_pickle_shows_and_decides_the_same(path):
    then = json.loads((path.parent / "seen.json").read_text())[path.stem]
    thing = pickle.loads(path.read_bytes())
    assert str(thing)
    now = json.loads(json.dumps(observe(path.stem, pickle.loads(pickle.dumps(thing)))))
    assert then
    if path.parent.name == "pickles-0.1.0" and path.stem in ("stream", "river"):
        # That version's controller overruled other rows, though the tree is the same.
        assert sum(now == NEW_Y) >= sum(then == NEW_Y)
        return
    assert without_new_keys(now, then) == then


@pytest.mark.parametrize("name", ["classifier", "stream", "ensemble"])
def test_an_old_estimator_can_be_saved_cloned_and_fitted_again(golden, tmp_path, name):
    old = pickle.loads((golden / "pickles-0.1.0" / f"{name}.pickle").read_bytes())
    old.save(tmp_path / "saved")
    assert (paritree.load(tmp_path / "saved").predict(NEW_X) == old.predict(NEW_X)).all()
    old.set_params(pos_label=1)  # the classifier's selection_rate needs it now
    fresh = clone(old).fit(NEW_X, NEW_Y, sensitive_features=NEW_SEX)
    again = old.fit(NEW_X, NEW_Y, sensitive_features=NEW_SEX)
    assert (again.predict(NEW_X) == fresh.predict(NEW_X)).all()
