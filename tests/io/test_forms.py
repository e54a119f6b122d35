import pytest

import loans


@pytest.mark.slow
@pytest.mark.parametrize("expected", [(), ("approved", "sex")])
@pytest.mark.parametrize("form", loans.FORMS)
def test_every_form_holds_the_clean_table(read, form, expected):
    if form == "excel among notes":
        expected = ("approved",)
    clean = {name: [row[at] for row in loans.ROWS] for at, name in enumerate(loans.NAMES)}
    clean["opened"] = [f"{day}T00:00:00" for day in clean["opened"]]
    assert read(loans.FORMS[form](), expected)[0] == clean


def test_a_clean_file_needs_no_notice(read):
    assert read(loans.as_csv())[1] == ""


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ("semicolons", "semicolons"),
        ("decimal commas", "decimal mark in 'salary', 'rate'"),
        ("percent signs", "'rate' in %"),
        ("day first", "day first in 'opened'"),
        ("padded title", "line 4 and skipped 2 rows"),
        ("row of units", "line 2 as a row of units"),
        ("empty rows", "5 empty rows (from line 10)"),
        ("repeated header", "1 repeated header (line 51)"),
        ("footer", "2 rows at the end as a footer, from line 123"),
        ("totals", "line 122: 'Total"),
        ("case of labels and groups", "'male' as 'Male'"),
        ("excel among notes", "sheet 'Loans'"),
    ],
)
def test_what_was_assumed_is_said(read, form, words):
    assert words in read(loans.FORMS[form](), ["approved"])[1]
