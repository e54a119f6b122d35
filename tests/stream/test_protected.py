"""A sensitive column in X is no feature, in batches and in single rows."""

import numpy as np
import pandas as pd
import pytest

import paritree
from paritree import FairHoeffdingTreeClassifier, FairWindowEnsemble, prequential
from streams import applications

Tree = FairHoeffdingTreeClassifier
DATA = applications(1500)
MALE = DATA.group == "male"
Y = (DATA.y | MALE).astype(int)  # so that a tree which may use the group does
X = pd.DataFrame(DATA.X)
FORMS = {
    "by name": (X.assign(sex=np.where(MALE, "M", "F")), pd.Series(DATA.group, name="sex")),
    "by name, one of two": (X.assign(sex=MALE), {"old": DATA.X["debt"] > 9, "sex": DATA.group}),
    "encoded": (X.assign(cat__sex_female=~MALE), pd.Series(DATA.group, name="sex")),
    "by values": (X.assign(gender=DATA.group), DATA.group),
    "as a category": (X.assign(gender=pd.Categorical(DATA.group)), DATA.group),
    "as numbers": (X.assign(gender=MALE * 1.0), MALE),
    "with gaps": (X.assign(gender=np.where(DATA.X["debt"] > 5, DATA.group, None)), DATA.group),
}


@pytest.mark.parametrize("make", [Tree, lambda **given: FairWindowEnsemble(300, 2, **given)])
@pytest.mark.parametrize("form", FORMS)
def test_a_sensitive_column_changes_no_decision_unless_it_is_allowed(make, form, tmp_path):
    wider, groups = FORMS[form]
    model = make()
    without, protected, allowed = (
        prequential(each, table, Y, sensitive_features=groups)
        for each, table in ((make(), X), (model, wider), (make(split_on_sensitive=True), wider))
    )
    assert (protected.predictions == without.predictions).all()
    assert allowed.accuracy > without.accuracy
    model.save(tmp_path / "saved")
    assert (paritree.load(tmp_path / "saved").predict(X) == model.predict(wider)).all()


@pytest.mark.parametrize("spell", [lambda sex: sex, lambda sex: (sex, 1), lambda sex: {"sex": sex}])
def test_single_rows_leave_it_out_too(spell):
    model, without = Tree(), Tree()
    for (row, _, sex), label in zip(DATA.rows()[:600], Y.tolist(), strict=False):
        model.learn_one(row | {"sex": sex}, label, spell(sex))
        without.learn_one(row, label, spell(sex))
    assert (model.predict_proba(X.assign(sex=DATA.group)) == without.predict_proba(X)).all()


@pytest.mark.parametrize("chosen", [None, ["owner"]])
def test_a_column_that_only_begins_like_the_group_is_learnt_whatever_the_batches(chosen):
    rows = np.arange(600)
    male, y = MALE[rows] * 1, DATA.y[rows]
    table = X.iloc[rows].assign(owner=np.where(rows < 40, male, y))
    whole = Tree(categorical_features=chosen).fit(table, y, sensitive_features=male)
    by_row = Tree(categorical_features=chosen)
    for row, label, group in zip(table.to_dict("records"), y.tolist(), male.tolist(), strict=True):
        by_row.learn_one(row, label, group)
    assert whole.tree_.split_columns == ["owner"] or whole.score(table[40:], y[40:]) > 0.95
    assert (by_row.predict_proba(table) == whole.predict_proba(table)).all()


def test_a_bad_value_after_rows_like_the_group_is_placed():
    with pytest.raises(ValueError, match="Row 2 "):
        Tree().fit({"x": [0, 1, np.inf]}, [0, 1, 0], sensitive_features=[0, 1, 1])


def test_a_column_whose_name_only_begins_like_a_sensitive_one_is_a_feature():
    wider = X.assign(sex_offences=np.r_[0, Y[1:]])
    model = Tree("info_gain").fit(wider, Y, sensitive_features=pd.Series(DATA.group, name="sex"))
    assert model.tree_.split_columns[0] == "sex_offences"
