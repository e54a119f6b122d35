import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from paritree import limits
from paritree.data import read_labels, read_weights


@pytest.mark.parametrize(
    ("labels", "classes", "kind"),
    [
        ([1, -1, 1], [-1, 1], "i"),
        (np.array([7, 3, 7], dtype=np.uint8), [3, 7], "u"),
        (np.array([2**63 + 1, 2**63, 2**63 + 1], dtype=np.uint64), [2**63, 2**63 + 1], "u"),
        (np.array([2.0, 1.0, 2.0]), [1.0, 2.0], "f"),
        ([True, False, True], [False, True], "b"),
        (np.array(["yes", "no", "yes"]), ["no", "yes"], "O"),
        (pd.Series(["yes", "no", "yes"], dtype="category"), ["no", "yes"], "O"),
        (pd.Series([1.5, 0.5, 1.5], dtype="category"), [0.5, 1.5], "f"),
        (pd.array([1, 0, 1], dtype="Int64"), [0, 1], "i"),
        (pl.Series(["yes", "no", "yes"]), ["no", "yes"], "O"),
        (pa.array([1, 0, 1]), [0, 1], "i"),
        (["other", 3, "other"], [3, "other"], "O"),
    ],
)
def test_labels_keep_their_type_and_are_sorted(labels, classes, kind):
    read = read_labels(labels, 3)
    assert read.codes.tolist() == [1, 0, 1]
    assert (read.classes.tolist(), read.classes.dtype.kind) == (classes, kind)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (pd.Series(["a", None, "b"], name="risk"), "'risk' has a missing value.* row 1"),
        (np.array([1, 0, np.nan]), "missing value.* row 2"),
        (np.array([0.5, 1, 2]), "continuous"),
        (np.array([0, 1, np.inf]), "holds inf"),
        ([0, 1], "3 rows, but y has 2"),
        (np.zeros((3, 2)), "2 columns"),
        (None, "y is None"),
    ],
)
def test_bad_labels_are_refused(labels, message):
    with pytest.raises(ValueError, match=message):
        read_labels(labels, 3)


def test_too_many_classes_are_refused():
    with pytest.raises(ValueError, match=r"classes .* the limit"):
        read_labels(np.arange(limits.MAX_CLASSES + 1))


def test_a_missing_label_is_reported_by_its_row_in_the_whole_table():
    with pytest.raises(ValueError, match="row 3"):
        read_labels([None, 0, 1, None], 4, rows=np.array([False, True, True, True]))


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -1], "-1.0 in row 1"),
        ([np.nan, 1], "nan in row 0"),
        ([1, np.inf], "inf in row 1"),
        ([0, 0], "is zero"),
        ([1], "sample_weight has 1"),
        (["heavy", "light"], "must hold numbers"),
        (np.ones((2, 2)), "not a table"),
    ],
)
def test_bad_weights_are_refused(weights, message):
    with pytest.raises(ValueError, match=message):
        read_weights(weights, 2)
