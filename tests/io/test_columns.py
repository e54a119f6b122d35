import random

import numpy as np
import pytest

from paritree.io.numbers import read_number, read_plain_numbers


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "?", "NA", "", "n/a", "#N/A"], [1, None, None, None, None, None]),
        (["1,234", "950"], [1234, 950]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1.234", "2,5"], [1234, 2.5]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["12,34,567", "1"], [1234567, 1]),
        (["\u22125", "5-", "-$5", "$-5", "($5)", "\uff15"], [-5, -5, -5, -5, -5, 5]),
        (["9007199254740993", "9007199254740992", ""], [2**53 + 1, 2**53, None]),
        (["0.1", "0.10000000000000002"], [0.1, 0.10000000000000002]),
        (["NA", "EU", "?", ""], ["NA", "EU", "?", None]),
        (["1st", "2nd", "10th"], ["1st", "2nd", "10th"]),
        (["3G", "4G"], ["3G", "4G"]),
        (["10²", "10³"], ["10²", "10³"]),
        (["36 months", "60 months"], [36, 60]),
        (["1.2.3", "1.2.10"], ["1.2.3", "1.2.10"]),
        (["1_000", "2_000"], ["1_000", "2_000"]),
        (["Москва", "東京", "القاهرة", "Москва".upper()], ["Москва", "東京", "القاهرة", "Москва"]),
        (["01.02.2024", ""], ["2024-02-01T00:00:00", None]),
        (["01/02/2024", "1/13/2024 3:05 pm"], ["2024-01-02T00:00:00", "2024-01-13T15:05:00"]),
    ],
)
def test_cells_are_read_as_meant(read_column, cells, values):
    assert read_column(cells) == values


@pytest.mark.parametrize(
    ("cells", "separator", "flag", "option", "values"),
    [
        (["1.234", "950"], ";", "--decimal", {"decimal": ","}, [1234, 950]),
        (["1,234", "950"], "\t", "--decimal", {"decimal": ","}, [1.234, 950]),
        (["0.7%", "0.25"], ",", "--percent", {"percent": "fraction"}, [0.007, 0.25]),
        (["01/02/2024"], ",", "--date-order", {"date_order": "mdy"}, ["2024-01-02T00:00:00"]),
        (["1", "2", "ten"], ",", "--missing", {"missing": ("ten",)}, [1, 2, None]),
        (["1", "2", "12k"], ",", "--categorical", {"categorical": ["x"]}, ["1", "2", "12k"]),
        (["1", "inf"], ",", "--missing", {"missing": ("inf",)}, [1, None]),
    ],
)
def test_a_doubt_names_its_line_and_the_flag_that_settles_it(
    read_column, cells, separator, flag, option, values
):
    with pytest.raises(ValueError, match=rf"(?s)'x'.*line \d.*{flag}"):
        read_column(cells, separator)
    assert read_column(cells, separator, **option) == values


def test_another_column_settles_a_doubt(read):
    columns, _ = read("a;b;c;d\n1.234;0,5;01/02/2024;31/01/2024\n")
    assert (columns["a"], columns["c"]) == ([1234], ["2024-02-01T00:00:00"])


@pytest.mark.parametrize(
    "cells", [["1.5", "2.5", "3,5"], ["$1", "$2", "€3"], ["13/01/2024", "14/01/2024", "01/15/2024"]]
)
def test_a_column_written_two_ways_is_refused(read_column, cells):
    with pytest.raises(ValueError, match="line 4"):
        read_column(cells)


@pytest.mark.slow
def test_one_stray_word_is_found_among_more_values_than_a_page_holds(read_column):
    cells = [f"{value}.5" for value in range(40_000)]
    assert read_column(cells) == [value + 0.5 for value in range(40_000)]
    cells[39_000] = "lost"
    with pytest.raises(ValueError, match="line 39002 has 'lost'"):
        read_column(cells)


def test_a_frequent_filler_word_among_many_numbers_is_reported(read_column):
    with pytest.raises(ValueError, match="'unknown', and 29 more"):
        read_column([*range(0, 90, 3), *["unknown"] * 30])


def test_a_few_codes_with_a_common_word_are_categories_with_a_notice(read):
    columns, notices = read("children,y\n" + "0,a\n1,a\n2,a\nmany,a\n" * 5)
    assert columns["children"][:4] == ["0", "1", "2", "many"]
    assert "'many' on line 5" in notices


def test_categorical_numbers_are_one_however_written_but_codes_keep_their_zeros(read_column):
    assert read_column(["1", "1.0", "2", "?"], categorical=["x"]) == [1, 1, 2, None]
    assert read_column(["01234", "1234"], categorical=["x"]) == ["01234", "1234"]


def test_exact_text_keeps_spellings_apart(read_column):
    assert read_column(["a", "A"], exact_text=True) == ["a", "A"]


def test_id_like_columns_are_left_out_unless_kept(read):
    text = "n,CustomerId,name,remark,nothing,salary,paid\n" + "".join(
        f"{row},{row * 37 % 101},P {row},{f'we spoke at length on day {row}' * (row % 2)},,"
        f"{row * 997 % 5003},{row % 3}\n"
        for row in range(60)
    )
    columns, notices = read(text)
    assert list(columns) == ["salary", "paid"]
    for words in ["'n' (row numbers)", "'name' (id-like)", "'remark' (free text)", "(empty)"]:
        assert words in notices
    assert list(read(text, keep=["name"])[0]) == ["name", "salary", "paid"]


@pytest.mark.slow
def test_reading_many_plain_numbers_at_once_agrees_with_reading_each():
    draw = random.Random(0)
    compared = 0
    for _ in range(20_000):
        text = "".join(draw.choices("0011259..e-+", k=draw.randrange(8)))
        if (both := read_plain_numbers([text])) is not None:
            np.testing.assert_equal(both[:, 0].tolist(), list(read_number(text)[:2]), text)
            compared += 1
    assert compared > 5000


@pytest.mark.parametrize(
    ("cell", "meant"),
    [
        ("03FEB2021:09:15:00", "2021-02-03T09:15:00"),
        ("03FEB21", "2021-02-03T00:00:00"),
        ("03-FEB-21 09.15.00.000000 PM", "2021-02-03T21:15:00"),
        ("20210203T091500", "2021-02-03T09:15:00"),
        ("2021-W05", "2021-02-01T00:00:00"),
        *((cell, "2011-04-01T00:00:00") for cell in ["Apr-11", "APR2011", "4/2011", "2011m4"]),
        *((cell, "2011-04-01T00:00:00") for cell in ["Q2 2011", "Q2-11", "1 Apr '11"]),
    ],
)
def test_dates_as_statistics_programs_and_databases_write_them(read_column, cell, meant):
    assert read_column([cell, cell]) == [meant, meant]


def test_lettered_gaps_are_gaps(read_column):
    assert read_column(["1", ".A", "3", ".r", "._"]) == [1, None, 3, None, None]
