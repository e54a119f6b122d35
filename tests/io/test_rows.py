import tracemalloc

import openpyxl
import pytest

import loans
from paritree import limits
from paritree.io import open_rows


@pytest.mark.parametrize("form", ["footer", "gzip", "json lines without null keys", "parquet"])
def test_resuming_gives_the_rest_whatever_the_batch_size(tmp_path, form):
    path = loans.write(tmp_path, loans.FORMS[form]())
    with open_rows(path) as rows:
        for _ in range(7):
            rows.take(5)
        place = rows.count, rows.checksum
        rest = rows.take(1000)
    with open_rows(path) as rows:
        rows.resume(*place)
        assert rows.take(1000) == rest
    assert len(rest) == len(loans.ROWS) - 35


@pytest.mark.parametrize("changed", ["a,b\n1,2\n3,5\n5,6\n", "a,b\n1,2\n"])
def test_resuming_refuses_another_file(tmp_path, changed):
    with open_rows(loans.write(tmp_path, "a,b\n1,2\n3,4\n5,6\n")) as rows:
        rows.take(2)
    with (
        open_rows(loans.write(tmp_path, changed)) as other,
        pytest.raises(ValueError, match="not those"),
    ):
        other.resume(rows.count, rows.checksum)


@pytest.mark.parametrize(
    "text", ["a,b\n1,2\n3,4\n5,6,7\n8,9\n", 'a,b\n1,2\n3,4\n5,"6\n', '\n{"a":1}\n{"a":2}\n{"a"\n']
)
def test_the_rows_before_a_bad_one_come_first(tmp_path, text):
    with open_rows(loans.write(tmp_path, text)) as rows:
        assert [line for line, _ in rows.take(10)] == [2, 3]
        with pytest.raises(ValueError, match="Line 4"):
            rows.take(10)


def test_memory_does_not_grow_with_the_rows(tmp_path):
    def peak(count):
        path = loans.write(tmp_path, "a,b\n" + "".join(f"{n},x{n}\n\n" for n in range(count)))
        tracemalloc.start()
        with open_rows(path) as rows:
            while rows.take(100):
                pass
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(40_000) < 1.2 * peak(8_000)


def test_a_line_past_the_limit_is_refused(read):
    with pytest.raises(ValueError, match=r"Line 2 .* longer than the limit"):
        read(b"a,b\n1," + b"x" * limits.MAX_LINE_LENGTH)


@pytest.mark.parametrize("form", ["csv", "json"])
def test_the_most_columns_are_read_and_one_more_is_refused(tmp_path, form):
    def names(count):
        keys = [f"c{at}" for at in range(count)]
        text = ",".join(keys) + "\n" + ",".join("1" * count)
        if form == "json":
            text = "{" + ",".join(f'"{key}": 1' for key in keys) + "}"
        with open_rows(loans.write(tmp_path, text)) as rows:
            return rows.names

    assert len(names(limits.MAX_COLUMNS)) == limits.MAX_COLUMNS
    with pytest.raises(ValueError, match="the limit is 10,000"):
        names(limits.MAX_COLUMNS + 1)


@pytest.mark.parametrize("form", ["tabs", "parquet"])
def test_rows_past_the_limit_are_refused(read, monkeypatch, form):
    monkeypatch.setattr(limits, "MAX_ROWS", len(loans.ROWS) - 1)
    with pytest.raises(ValueError, match="more rows than the limit"):
        read(loans.FORMS[form]())


def test_a_stray_cell_at_the_far_corner_of_a_sheet_is_refused(tmp_path, read):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "x", "oops"
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(ValueError, match="XFD1048576"):
        read((tmp_path / "far.xlsx").read_bytes())
