import pytest

from paritree.io import find_column


def test_repeated_and_missing_names_are_made_distinct(read):
    columns, notices = read("a,a,,a_2\n1,2,3,4\n5,6,7,8\n")
    assert columns == {"a": [1, 5], "a_3": [2, 6], "column_3": [3, 7], "a_2": [4, 8]}
    assert "column 2 repeats 'a'" in notices
    assert "column 3 has no name" in notices


def test_expected_names_find_the_header_below_a_title_as_wide_as_the_table(read):
    assert read("Made by,us\nx,y\n1,2\n3,4\n", ["Y"])[0] == {"x": [1, 3], "y": [2, 4]}


def test_a_value_mistaken_for_a_name_does_not_move_the_header(read):
    assert list(read("x,y\n1,yes\n3,no\n4,yes\n", ["yes"])[0]) == ["x", "y"]


def test_skip_rows_and_skip_footer_overrule_the_guess(read):
    text = 'a "title,b\nx,y\n1,2\n3,4\n4,6\n'
    assert read(text, skip_rows=1, skip_footer=1)[0] == {"x": [1, 3], "y": [2, 4]}


def test_a_file_without_a_header(read):
    assert read("1,a\n2,b\n", no_header=True)[0] == {"column_1": [1, 2], "column_2": ["a", "b"]}
    with pytest.raises(ValueError, match="--no-header"):
        find_column(read("1,a\n2,b\n")[0], "label", "--target")


@pytest.mark.parametrize(
    ("last", "city"), [("Rome,,", "Rome"), ("New York,,", "New York"), ("Total,1,a", "Total")]
)
def test_a_last_row_that_may_be_data_is_kept(read, last, city):
    text = "city,x,y\nNew York,1,a\nNew York,2,b\n" + last
    assert read(text)[0]["city"][-1] == city


def test_a_row_like_a_footer_is_data_when_data_follows(read):
    assert read("a,b,c\nx,1,2\nTotal,3,4\ny,5,6\n")[0]["b"] == [1, 3, 5]


def test_a_stray_word_in_the_first_row_is_not_taken_for_units(read):
    with pytest.raises(ValueError, match="line 2 has 'ten'"):
        read("a,b,c\nten,x,y\n1,x,z\n2,w,y\n3,x,y\n")


@pytest.mark.parametrize("rest", ["", "7,8,9\n"])
def test_a_short_row_is_refused_unless_padding_is_asked_for(read, rest):
    text = "a,b,c\n1,2,3\n4,5\n" + rest
    with pytest.raises(ValueError, match=r"(?s)Line 3 has 2 values.*--pad-rows"):
        read(text)
    assert read(text, pad_rows=True)[0]["c"][:2] == [3, None]


def test_a_long_row_is_refused_by_its_line_counting_breaks_inside_values(read):
    with pytest.raises(ValueError, match="Line 5 has 3 values"):
        read('a,b\n1,"two\nlines"\n2,x\n3,y,z\n4,w\n')


@pytest.mark.parametrize("rest", ["3,c\n", '3,c\n4,"d\n5,e\n'])
def test_a_stray_quote_does_not_swallow_rows(read, rest):
    with pytest.raises(ValueError, match="Line 3 opens a quoted value"):
        read('a,b\n1,a\n2,"b\n' + rest)


def test_one_column_keeps_its_quoted_gaps(read):
    assert read('x\n1\n""\n3\n')[0] == {"x": [1, None, 3]}


@pytest.mark.parametrize(("text", "words"), [("", "is empty"), ("a,b\n", "no rows")])
def test_a_file_without_rows_is_refused(read, text, words):
    with pytest.raises(ValueError, match=words):
        read(text)


def test_names_match_across_case_and_spacing_and_a_slip_gets_a_suggestion():
    names = ["Passenger Id", "AGE", "Age", "income"]
    assert find_column(names, "passenger_id", "--drop") == "Passenger Id"
    assert find_column(names, "Age", "--drop") == "Age"
    with pytest.raises(ValueError, match="could be 'AGE', 'Age'"):
        find_column(names, "age", "--drop")
    with pytest.raises(ValueError, match="Did you mean 'income'"):
        find_column(names, "incom", "--target")


@pytest.mark.parametrize("space", ["\x0c", "\x1f", "\u3000"])
def test_a_line_of_any_kind_of_space_is_empty(read, space):
    assert read(f"x,y\n1,a\n{space}\n3,b\n")[0] == {"x": [1, 3], "y": ["a", "b"]}
    with pytest.raises(ValueError, match="is empty"):
        read(space)
