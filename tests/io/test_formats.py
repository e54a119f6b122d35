import gzip
import hashlib

import pyarrow as pa
import pytest

import loans
import paritree
from paritree.io import read_table


def test_the_hash_is_that_of_the_stored_file(tmp_path):
    for form in ("gzip", "parquet", "excel", "UTF-16"):
        content = loans.FORMS[form]()
        assert (
            read_table(loans.write(tmp_path, content)).sha256 == hashlib.sha256(content).hexdigest()
        )


def test_a_named_encoding_is_used_and_checked(read):
    content = "город,y\n Москва,1\n".encode("cp1251")
    assert read(content, encoding="cp1251")[0]["город"] == ["Москва"]
    with pytest.raises(ValueError, match="--encoding"):
        read(content, encoding="utf-8")
    with pytest.raises(ValueError, match="not a table in klingon"):
        read(content, encoding="klingon")


@pytest.mark.parametrize("form", ["gzip", "xz", "parquet", "excel"])
def test_a_file_cut_short_is_refused(read, form):
    with pytest.raises(ValueError, match=r"damaged|cannot be read"):
        read(loans.FORMS[form]()[:-30])


def test_a_picture_is_not_a_table(read):
    with pytest.raises(ValueError, match="not a table"):
        read(b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4)


def test_typed_numbers_are_not_swayed_by_text_with_decimal_commas(read):
    wanted = {"a": [1.234, 2.5 + 2**-3], "b": [0.5, 1.5]}
    columns = {"a": wanted["a"], "b": ["0,5", "1,5"]}
    assert read(loans.as_parquet(pa.table(columns)))[0] == wanted
    assert read(loans.as_workbook({"S": [["a", "b"], [1.234, "0,5"], [2.625, "1,5"]]}))[0] == wanted
    assert read('{"a": 1.234, "b": "0,5"}\n{"a": 2.625, "b": "1,5"}')[0] == wanted


def test_parquet_keeps_exact_values_and_odd_names(tmp_path, as_list):
    narrow = pa.array([0.1, None], pa.float32())
    content = loans.as_parquet(pa.table({'a"b': narrow, "big": [2**60 + 1, 2**60]}))
    loans.write(tmp_path, loans.as_parquet(), "t1.parquet")
    columns = read_table(loans.write(tmp_path, content, "t[1].parquet")).features(['a"b', "big"])
    assert as_list(columns['a"b']) == narrow.to_pylist()
    assert as_list(columns["big"]) == [2**60 + 1, 2**60]


def test_two_sheets_that_both_fit_need_a_choice(read):
    book = loans.as_workbook({"2023": [["x", "y"], [1, 2]], "2024": [["x", "y"], [3, 4]]})
    with pytest.raises(ValueError, match="--sheet"):
        read(book, ["y"])
    assert read(book, ["y"], sheet="2024")[0] == {"x": [3], "y": [4]}


def test_a_workbook_error_names_the_row_as_the_spreadsheet_numbers_it(read):
    with pytest.raises(ValueError, match="row 6 has 'ten'"):
        read(loans.as_workbook({"S": [[], [], ["x", "y"], [1, 2], [3, 4], ["ten", 6]]}))


def test_json_keys_may_be_nested_or_come_late(read):
    columns, _ = read('{"a": {"b": 1}}\n' * 300 + '{"late": "x", "a": {"b": 2}}\n')
    assert columns == {"a.b": [1] * 300 + [2], "late": [None] * 300 + ["x"]}


@pytest.mark.parametrize("bad", ['{"a": 1,}', "[1]", '{"a":' * 100_000])
def test_bad_json_is_reported_by_its_line(read, bad):
    with pytest.raises(ValueError, match="Line 3 is not"):
        read('{"a": 1}\n\n' + bad)


def test_arff_nominal_numbers_are_categories_and_sparse_rows_are_filled(tmp_path, as_list):
    text = (
        "@relation r\n@attribute n numeric\n@attribute c {3,4}\n@attribute 's t' string\n@data\n"
        "1,4,'it\\'s, here'\n{2 'a b'}\n{0 ?, 1 4, 2 \"x\"}\n"
    )
    table = read_table(loans.write(tmp_path, gzip.compress(text.encode())))
    columns = table.features(["n", "c", "s t"])
    assert table.formats["c"].kind == "category"
    assert [as_list(column) for column in columns.values()] == [
        [1, 0, None],
        [4, 3, 4],
        ["it's, here", "a b", "x"],
    ]


def test_the_built_in_table_is_all_of_adult():
    X, y, race = paritree.load_adult(sensitive="race")
    assert (len(y), (y == ">50K").sum(), len(set(race))) == (48_842, 11_687, 5)
    assert len(X) == 13
    assert {"race", "income"}.isdisjoint(X)


@pytest.mark.slow
def test_census_keeps_its_category_called_na(shared_data):
    table = read_table(shared_data / "census.csv.gz")
    assert len(table.sheet) == 299_285
    assert "NA" in table.features(["hispanic origin"])["hispanic origin"].categories
    assert set(table.categories("income", labels=True).categories) == {"- 50000.", "50000+."}
