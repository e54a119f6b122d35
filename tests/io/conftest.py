import numpy as np
import pytest

from loans import write
from paritree.data import Coded
from paritree.io import ReadOptions, read_table


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def _as_list(column):
    if isinstance(column, Coded):
        return column.lookup(column.categories, None, object).tolist()
    if column.dtype.kind == "M":
        return [None if np.isnat(moment) else str(moment.astype("M8[s]")) for moment in column]
    return [None if np.isnan(value) else value for value in column.tolist()]


@pytest.fixture
def as_list():
    return _as_list


@pytest.fixture
def read(tmp_path):
    """Reads a file's content into lists by name, and its notices as one text."""

    def read(content, expected=(), categorical=(), keep=(), **options):
        table = read_table(write(tmp_path, content), ReadOptions(**options), expected)
        columns = table.features(table.sheet.origin.names, categorical, keep)
        notices = table.sheet.origin.notices.values()
        return {name: _as_list(column) for name, column in columns.items()}, " ".join(notices)

    return read


@pytest.fixture
def read_column(read):
    """Reads cells as the column `x` of a file."""

    def read_column(cells, separator=",", **options):
        text = f"x{separator}y\n" + "".join(f'"{cell}"{separator}a\n' for cell in cells)
        return read(text, **options)[0]["x"]

    return read_column
