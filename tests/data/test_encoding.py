import copy
import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

from paritree import limits
from paritree.data import Coded, Column, encode_like, encode_training
from paritree.data.coded import frequent_codes

DAY = datetime.datetime(2024, 2, 29)
TABLE = {
    "float": [1.5, None, -2.0, 1.5],
    "int": [3, 1, 2, 1],
    "gappy int": [3, None, 2, 1],
    "wide": [2**62 + 1, None, 2**62, -5],
    "text": ["b", "a", None, "NA"],
    "flag": [True, False, True, True],
    "gappy flag": [True, None, False, True],
    "when": [DAY, None, DAY + datetime.timedelta(seconds=1), DAY],
    "wait": [datetime.timedelta(minutes=1), None, datetime.timedelta(0), datetime.timedelta(0)],
    "empty": [None] * 4,
}
SCHEMA = (
    Column("float", "number", has_missing=True),
    Column("int", "number"),
    Column("gappy int", "number", has_missing=True),
    Column("wide", "integer", has_missing=True),
    Column("text", "category", ("NA", "a", "b", None), True),
    Column("flag", "category", (False, True)),
    Column("gappy flag", "category", (False, True, None), True),
    Column("when", "datetime", has_missing=True),
    Column("wait", "number", has_missing=True),
    Column("empty", "category", (None,), True),
)
VALUES = [
    [1.5, np.nan, -2, 1.5],
    [3, 1, 2, 1],
    [3, np.nan, 2, 1],
    [2, np.nan, 1, 0],
    [2, 1, 3, 0],
    [1, 0, 1, 1],
    [1, 2, 0, 1],
    [0, np.nan, 1, 0],
    [60, np.nan, 0, 0],
    [0, 0, 0, 0],
]


def pandas_frame():
    return pd.DataFrame({**TABLE, "wide": pd.array(TABLE["wide"], dtype="Int64")})


def chunked_arrow():
    table = pa.table(TABLE)
    halves = [table.slice(0, 1), table.slice(1)]
    return pa.concat_tables(h.set_column(4, "text", h["text"].dictionary_encode()) for h in halves)


CONTAINERS = {
    "dict of lists": lambda: copy.deepcopy(TABLE),
    "list of dicts": lambda: [
        dict(zip(TABLE, r, strict=True)) for r in zip(*TABLE.values(), strict=True)
    ],
    "pandas": pandas_frame,
    "pandas objects": lambda: pd.DataFrame(TABLE, dtype=object),
    "pandas nullable": lambda: pandas_frame().convert_dtypes(),
    "pandas categories": lambda: pandas_frame().astype(
        {"text": pd.CategoricalDtype(["unused", "b", "a", "NA"])}
    ),
    "pandas on arrow": lambda: pa.table(TABLE).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": lambda: pl.DataFrame(TABLE),
    "polars categories": lambda: pl.DataFrame(TABLE).cast({"text": pl.Categorical}),
    "polars lazy": lambda: pl.LazyFrame(TABLE),
    "arrow": lambda: pa.table(TABLE),
    "arrow batch": lambda: pa.record_batch(TABLE),
    "arrow chunks": chunked_arrow,
    "coded": lambda: {**TABLE, "text": Coded(np.array([0, 3, -1, 1]), ["b", "NA", "x", "a"])},
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_is_encoded_alike_at_fit_and_later(container):
    encoded = encode_training(CONTAINERS[container]())
    assert encoded.schema.columns == SCHEMA
    for table in (encoded, encode_like(encoded.schema, CONTAINERS[container]())):
        np.testing.assert_array_equal(table.columns, VALUES)
        start = 1_709_164_800 * 10**9
        assert table.levels == {3: [-5, 2**62, 2**62 + 1], 7: [start, start + 10**9]}


def test_the_callers_frame_is_not_changed():
    frame = pandas_frame()
    encode_like(encode_training(frame, ["int"]).schema, frame)
    pd.testing.assert_frame_equal(frame, pandas_frame())


def test_rows_of_mixed_lists_keep_their_numbers():
    schema = encode_training([[1, "a"], [2.5, "b"]]).schema
    assert [(c.name, c.kind) for c in schema.columns] == [("x0", "number"), ("x1", "category")]
    assert not schema.named


def test_masked_and_structured_arrays():
    masked = np.ma.array([[1.0], [2.0]], mask=[[False], [True]])
    np.testing.assert_array_equal(encode_training(masked).columns, [[1, np.nan]])
    records = np.array([(1, "a"), (2, "b")], dtype=[("n", "i4"), ("s", "U1")])
    assert encode_training(records).schema.names == ("n", "s")


def test_decimals_are_numbers():
    encoded = encode_training({"price": [Decimal("1.10"), None, Decimal("NaN")]})
    np.testing.assert_array_equal(encoded.columns, [[1.1, np.nan, np.nan]])


def test_zoned_times_are_compared_in_utc_and_far_dates_are_kept():
    zoned = pd.Series(pd.to_datetime(["2024-02-29 01:00+01:00"]))
    for column in (zoned, zoned.tolist(), pl.from_pandas(zoned), pa.array(zoned), [DAY.date()]):
        assert encode_training({"t": column}).levels == {0: [1_709_164_800 * 10**9]}
    far = encode_training({"t": np.array(["9999-12-31"], dtype="M8[D]")})
    assert far.levels == {0: [253_402_214_400 * 10**9]}


@pytest.mark.parametrize("chosen", [["b"], "b", [1], [-1], [False, True], np.array([1])])
def test_categorical_features_by_name_position_or_mask(chosen):
    schema = encode_training({"a": [1, 2, 3], "b": [7.0, np.nan, 2.5]}, chosen).schema
    assert [column.categories for column in schema.columns] == [(), (2.5, 7, None)]


def test_new_rows_match_categories_by_value_and_mark_unseen_ones():
    schema = encode_training({"code": np.array([1, 2])}, ["code"]).schema
    assert encode_like(schema, {"code": [2.0, np.nan, 9.0]}).columns[0].tolist() == [1, -1, -1]


def test_new_rows_match_columns_by_name():
    schema = encode_training({"a": [1], "b": [2]}).schema
    np.testing.assert_array_equal(encode_like(schema, {"b": [5], "a": [4]}).columns, [[4], [5]])


@pytest.mark.parametrize(
    ("table", "error", "message"),
    [
        (pd.DataFrame({"a": []}), ValueError, "no rows"),
        ([], ValueError, "no rows"),
        (pd.DataFrame(index=range(3)), ValueError, "0 feature"),
        ({"a": [1.0, np.inf]}, ValueError, r"'a' holds an infinite value \(inf\) in row 1"),
        (np.array([[0, -np.inf]]), ValueError, "'x1' holds an infinite"),
        ({"a": [2**60, np.inf]}, ValueError, "infinite"),
        ({"a": [1, 2, "n/a", 3]}, ValueError, "'a' holds numbers, but row 2 is 'n/a'"),
        ({"a": [1, 2], "b": [1]}, ValueError, "'a' has 2 and 'b' has 1"),
        ({"a": 1}, TypeError, "single value"),
        ({"a": [{}, {}]}, TypeError, "'a' holds a nested value"),
        (pl.DataFrame({"a": [[1], [2, 3]]}), TypeError, "'a' holds a nested value"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), ValueError, "several columns named 'a'"),
        (np.arange(3), ValueError, "Reshape"),
        ([[1, 2], [3]], ValueError, "equal length"),
        (np.array([[1j]]), ValueError, "Complex"),
        (scipy.sparse.eye(2), TypeError, "sparse"),
        ("loans.csv", TypeError, "must be a table"),
        (np.zeros((1, limits.MAX_COLUMNS + 1)), ValueError, "columns in X, and the limit"),
        (np.broadcast_to(0.0, (limits.MAX_ROWS + 1, 1)), ValueError, "rows in X, and the limit"),
    ],
)
def test_a_bad_table_is_refused(table, error, message):
    with pytest.raises(error, match=message):
        encode_training(table)


def test_a_misspelt_categorical_feature_gets_the_nearest_name():
    with pytest.raises(ValueError, match="Did you mean 'postcode'"):
        encode_training({"age": [1], "postcode": [2]}, ["Post code"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop(columns="age"), "lacks 'age'"),
        (lambda t: t.rename(columns={"age": "Age"}), "lacks 'age'.*has 'Age' instead"),
        (lambda t: t.to_numpy()[:, :2], "X has 2 features"),
        (lambda t: t.assign(age="old"), "'age' held numbers at fit, but now holds 'old'"),
        (lambda t: t.assign(age=DAY), "'age' held numbers at fit, but now holds '2024-02-29'"),
        (lambda t: t.assign(age=np.inf), "'age' holds an infinite"),
        (lambda t: t.assign(job=4), "'job' held categories such as 'cook' at fit, but now holds 4"),
        (lambda t: t.assign(born=1990), "'born' held dates at fit, but now holds 1990"),
    ],
)
def test_columns_that_changed_since_fit_are_refused(change, message):
    table = pd.DataFrame({"age": [30], "job": ["cook"], "born": [DAY]})
    with pytest.raises(ValueError, match=message):
        encode_like(encode_training(table).schema, change(table))


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA, pd.NaT])
def test_a_column_of_gaps_fits_any_kind_later(gap):
    schema = encode_training({"age": [30], "job": ["cook"], "born": [DAY]}).schema
    encoded = encode_like(schema, pd.DataFrame({name: [gap] for name in schema.names}))
    np.testing.assert_array_equal(encoded.columns, [[np.nan], [-1], [np.nan]])


@pytest.mark.parametrize("n_rows", [0, 50, 20_000])
@pytest.mark.parametrize("count", [1, 12, 128])
def test_codes_that_a_sample_misses_are_still_counted(n_rows, count):
    drawn = np.random.default_rng(count).zipf(2.5, n_rows)
    codes = (count - drawn).clip(-1).astype(np.int8)
    for least in (1, 5):
        expected = [code for code in range(count) if codes.tolist().count(code) >= least]
        assert frequent_codes(codes, count, least) == expected
