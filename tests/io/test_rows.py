import io
import os
import sys
import tracemalloc
import zipfile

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


@pytest.mark.slow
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

    assert peak(45_000) < 1.2 * peak(18_000)


def test_a_line_past_the_limit_is_refused(read):
    with pytest.raises(ValueError, match=r"starts with '1,xx.* longer than the limit"):
        read(b"a,b\n1," + b"x" * limits.MAX_LINE_LENGTH)


@pytest.mark.slow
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


@pytest.mark.parametrize("size", ["A1:XFD1048576", "A1:B2"])
@pytest.mark.parametrize("stray", [False, True])
def test_a_sheet_is_judged_by_its_filled_cells_and_not_by_the_size_it_states(read, size, stray):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"] = "x", 1
    book.active["XFD1048576"].number_format = "0.0"
    book.active["XFD1048576"] = 5 if stray else None
    book.save(stored := io.BytesIO())
    with zipfile.ZipFile(stored) as old, zipfile.ZipFile(changed := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"A1:XFD1048576", size.encode()))
    if stray:
        with pytest.raises(ValueError, match="XFD1048576"):
            read(changed.getvalue())
    else:
        assert read(changed.getvalue())[0] == {"x": [1]}


@pytest.mark.skipif(sys.platform == "win32", reason="names a pipe by its descriptor")
@pytest.mark.parametrize("lines", [["a,b\n1,2\n", "3,4\n"], ['\n{"a":1}\n', '{"a":3}\n']])
def test_a_quiet_pipe_gives_the_rows_that_have_come(lines):
    out, into = os.pipe()
    os.write(into, lines[0].encode())
    with open_rows(f"/dev/fd/{out}", expected=["a"]) as rows:
        assert [line for line, _ in rows.take(1, wait=60)] == [2]
        assert (rows.take(9, wait=0), rows.ended) == ([], False)
        os.write(into, lines[1].encode())
        os.close(into)
        assert ([line for line, _ in rows.take(9, wait=60)], rows.ended) == ([3], True)
    os.close(out)
