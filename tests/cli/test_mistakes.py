import random
from dataclasses import replace

import pytest

import loans
from paritree import Model


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--target aproved", "Did you mean 'approved'?"),
        ("--drop salery", "Did you mean 'salary'?"),
        ("--max-disparty 0.1", "Did you mean '--max-disparity'?"),
        ("--max-disparity 5", "between 0 and 1"),
        ("--max-disparity nan", "give a number"),
        ("--min-ratio -1", "give a number from 0 up"),
        ("--depth 99", "--depth must be from 0 to 20"),
        ("--depth two", "whole number"),
        ("--time-limit 0", "--time-limit must be above 0"),
        ("--threads 0", "--threads cannot be 0"),
        ("--fairness equal", "equalized_odds"),
        ("--positive maybe", "Choose from 'no', 'yes'"),
        ("--class-weight 3", "LABEL=COST"),
        ("--class-weight yes=much", "give a number"),
        ("--selection-rate 0.6 0.4", "low end first"),
        ("--confidence 0.9", "there is no bound"),
        ("--holdout 1", "below 1"),
        ("--holdout 0.001", "leaves one part empty"),
        ("--target salary", "continuous"),
        ("--target sex", "cannot have another role"),
        ("--target age", "--drop-incomplete"),
        ("--weight salary", "negative on line"),
        ("--weight city", "line 2"),
        ("--output loans.csv", "is read by this command"),
        ("--output a --report a", "also given to --output"),
        ("--output nowhere/tree.json", "does not exist"),
        ("--report .", "is a folder"),
        ("--separator ;", "--separator says how"),
        ("--separator ab", "one character"),
        ("--encoding hex", "such as cp1251"),
        ("--skip-rows 500", "is empty"),
        ("--scheduler nonsense://x", "No Dask scheduler"),
        (
            "--drop age --drop salary --drop rate --drop opened --drop city --drop owner",
            "No column is left",
        ),
    ],
)
def test_a_bad_flag_gets_a_message(fit, flags, words):
    done = fit(flags)
    assert (done.status, done.out) == (2, "")
    assert words in done.err


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "commands:"),
        ("fti", "Did you mean 'fit'?"),
        ("fit loans.csv", "--target"),
        ("fit absent.csv --target y", "absent.csv: No such file"),
        ("fit loans.csv --target approved --max-disparity 0.1", "--sensitive"),
        ("predict absent.json loans.csv", "absent.json"),
        ("predict loans.csv loans.csv", "loans.csv"),
        ("audit loans.csv", "MODEL DATA"),
        ("audit --predictions approved loans.csv", "--sensitive"),
        ("audit --predictions rate loans.csv --sensitive sex", "decisions first"),
        ("audit --predictions city loans.csv --sensitive sex --target approved", "line 2"),
        ("frontier loans.csv --target approved --sensitive sex --solver highs", "--disparities"),
        ("frontier loans.csv --target approved", "--sensitive"),
        ("frontier loans.csv --target approved --sensitive sex --plot a.png", ".svg"),
    ],
)
def test_a_bad_command_gets_a_message(run, line, words):
    done = run(line)
    assert (done.status, done.out) == (2, "")
    assert words in done.err


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x,sex,approved\n1,F,no\n2,F,yes\n", "'sex' has one value ('F')"),
        ("x,sex,approved\n1,F,no\n2,M,no\n", "one class"),
        ("x,sex,approved\n1,F,no\n2,,yes\n", "no group in 1 row, first on line 3"),
        ("x,sex,approved\n1,F,no\ninf,M,yes\n", "infinite on line 3"),
        ("x,sex,approved\n", "no rows"),
    ],
)
def test_a_bad_table_gets_a_message(fit, tmp_path, text, words):
    loans.write(tmp_path, text)
    done = fit("--max-disparity 0.1", data="table")
    assert done.status == 2
    assert words in done.err


def test_a_file_cannot_send_commands_to_the_terminal(fit, tmp_path):
    loans.write(
        tmp_path, loans.as_csv().replace("Male", "\x1b]0;x\x07").replace("salary", "\x1b[2J")
    )
    done = fit(data="table")
    assert done.status == 0
    assert "\x1b" not in done.out + done.err


def test_damaged_reading_conventions_in_a_model_are_passed_over(fit, run):
    fit("--output tree.json")
    wanted = run("predict tree.json loans.csv").out
    model = Model.load("tree.json")
    draw = random.Random(0)
    junk = [None, 3, "x", [[]], {"salary": 1}, {"salary": {"convention": "dmy", "unit": []}}]
    for _ in range(20):
        reading = {key: draw.choice(junk) for key in model.metadata["reading"]}
        replace(model, metadata={"reading": reading}).save("odd.json")
        assert run("predict odd.json loans.csv").out == wanted
