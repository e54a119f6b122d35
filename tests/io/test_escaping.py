import csv
import random

import pytest

from paritree.io.escaping import csv_cell, escape, unescape


@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "- 50000.", "@SUM(A1)", "\tx", " =1", "-1+2", "'=1"]
)
def test_text_that_starts_like_a_formula_is_escaped(text):
    assert escape(text) == "'" + text


@pytest.mark.parametrize("text", ["-1", "+2.5", "-1e-3", "-.5", "a=b", ">50K", "'tis"])
def test_other_text_and_plain_numbers_are_not(text):
    assert escape(text) == text == unescape(text)


def test_any_text_comes_back_from_a_cell():
    draw = random.Random(0)
    for _ in range(5000):
        text = "".join(draw.choices("'=+-@\t\r\n 1.a\",;", k=draw.randrange(5)))
        [[cell]] = csv.reader([csv_cell(text)])
        assert unescape(cell) == text


def test_a_semicolon_cannot_start_a_formula_cell():
    assert csv_cell("a;=1+1") == '"a;=1+1"'


def test_the_reader_undoes_the_escape_unless_told_not_to(read_column):
    assert read_column(["'- 50000.", "b"]) == ["- 50000.", "b"]
    assert read_column(["'- 50000.", "b"], no_escape=True) == ["'- 50000.", "b"]
