"""Reading columns out of numpy, plain Python containers and any data frame.

Frames go through narwhals to Arrow, but for pandas, where that would double a small fit's time.
"""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.data.coded import Coded, RawColumn, code_objects, with_reading
from paritree.errors import list_some
from paritree.limits import MAX_COLUMNS, MAX_ROWS, check_limit

_INDEXED = ("Series", "DataFrame")


@dataclass(frozen=True, eq=False)
class Frame:
    """A table whose columns are still in their own container, and are read on demand."""

    names: tuple[str, ...]
    sources: Sequence[Any]
    n_rows: int
    named: bool

    def column(self, index: int) -> RawColumn:
        return read_column(self.sources[index], f"Column {self.names[index]!r}")

    def columns(self, rows: Any = None) -> list[RawColumn]:
        """All of them, or some rows of each."""
        raws = map(self.column, range(len(self.names)))
        return [raw if rows is None else raw[rows] for raw in raws]


def read_frame(table: Any, what: str = "X") -> Frame:
    """Take a data frame, a matrix, a dict of columns or a list of rows."""
    if isinstance(table, Frame):
        return table
    keys, sources, n_rows = _split_into_columns(table, what)
    check_limit(n_rows, MAX_ROWS, f"rows in {what}", "Use a part of them.")
    named = keys is not None and keys != list(range(len(keys)))
    names = tuple(map(str, keys or ())) if named else tuple(f"x{i}" for i in range(len(sources)))
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise ValueError(f"{what} has several columns named {list_some(repeated)}. Rename them.")
    return Frame(names, sources, n_rows, named)


def is_table(data: Any) -> bool:
    """Whether `data` has columns of its own, rather than being one."""
    if isinstance(data, list | tuple):
        row = data[0] if data else None
        return isinstance(row, list | tuple | np.ndarray) or hasattr(row, "keys")
    return isinstance(data, Mapping | Frame) or len(getattr(data, "shape", ())) > 1


def column_name(column: Any) -> str | None:
    name = getattr(column, "name", None)
    return name if isinstance(name, str) and name else None


def check_same_order(**given: Any) -> None:
    """Refuse pandas objects with one index in two orders: it or the position could be meant."""
    indexes = {k: v.index for k, v in given.items() if _is_instance(v, "pandas", *_INDEXED)}
    for (first, one), (second, other) in pairwise(indexes.items()):
        if len(one) == len(other) and not one.equals(other) and set(one) == set(other):
            raise ValueError(
                f"{first} and {second} have the same index in different orders. Pass "
                f"{second}.loc[{first}.index] to match rows by it, or {second}.values by position."
            )


def read_column(column: Any, where: str) -> RawColumn:
    """One column, without copying where that is possible. `where` names it in messages."""
    if isinstance(column, Coded):
        return column
    if isinstance(column, np.ndarray):
        return _read_array(column, where)
    if _is_instance(column, "pandas.api.extensions", "ExtensionArray"):
        return _read_pandas(column, where)
    if _is_instance(column, "pandas", "Series", "Index"):
        plain = isinstance(column.dtype, np.dtype)
        return _read_array(column.values, where) if plain else _read_pandas(column.array, where)
    if _is_instance(column, "pyarrow", "Array", "ChunkedArray"):
        return _read_arrow(column, where)
    if hasattr(column, "to_arrow"):
        if str(column.dtype).endswith(("Object", "128")):  # which Arrow cannot hold
            return code_objects(column.to_list(), where)
        raw = _read_arrow(column.to_arrow(), where)
        is_enum = str(column.dtype).startswith("Enum")  # older polars does not tell Arrow
        return replace(raw, ordered=True) if is_enum and isinstance(raw, Coded) else raw
    return _read_array(_to_array(column), where)


def _is_instance(value: Any, module: str, *types: str) -> bool:
    # A library that another thread is still importing may lack its classes.
    library = sys.modules.get(module)
    return isinstance(value, tuple([getattr(library, name, ()) for name in types]))


def _split_into_columns(table: Any, what: str) -> tuple[list[Any] | None, Sequence[Any], int]:
    def check_width(n_columns: int) -> None:
        check_limit(n_columns, MAX_COLUMNS, f"columns in {what}", "Drop those that do not matter.")

    if _is_instance(table, "pandas", "DataFrame"):
        check_width(table.shape[1])
        # Making a Series of each column is a fifth of a small fit, so pandas's own shortcut is
        # taken where it exists.
        arrays = getattr(table, "_iter_column_arrays", lambda: (c for _, c in table.items()))
        return table.columns.tolist(), list(arrays()), len(table)
    if _is_instance(table, "pyarrow", "Table", "RecordBatch"):
        check_width(table.num_columns)
        return table.schema.names, table.columns, table.num_rows
    if hasattr(type(table), "columns"):
        import narwhals.stable.v2 as nw

        table = nw.from_native(table, pass_through=True)
        if isinstance(table, nw.DataFrame | nw.LazyFrame):
            frame = table.collect() if isinstance(table, nw.LazyFrame) else table
            table = {column.name: column for column in frame.iter_columns()}
    if hasattr(table, "nnz"):
        raise TypeError(
            f"{what} is a sparse matrix, which is not supported. Pass {what}.toarray(), or better "
            "the columns as they were before one-hot encoding."
        )
    if isinstance(table, list | tuple) and (rows := _named_rows(table, what)):
        keys = dict.fromkeys(key for row in rows for key in row)
        table = {key: [row.get(key) for row in rows] for key in keys}
    if isinstance(table, np.ndarray) and table.dtype.names:
        table = {name: table[name] for name in table.dtype.names}
    if isinstance(table, Mapping):
        check_width(len(table))
        return list(table), list(table.values()), _common_length(table, what)
    matrix = _to_matrix(table, what)
    check_width(matrix.shape[1])
    return None, list(matrix.T), len(matrix)


def _named_rows(rows: Sequence[Any], what: str) -> list[Mapping[Any, Any]]:
    """The rows by name, or nothing unless they carry names."""
    named = [row for row in map(_by_name, rows) if row is not None]
    if 0 < len(named) < len(rows):
        raise ValueError(f"Only some rows of {what} carry names. Give names to all, or to none.")
    return named


def _by_name(row: Any) -> Mapping[Any, Any] | None:
    """A dict, a Series, a database's row, a named tuple, a dataclass or a record."""
    if type(row) in (list, tuple):
        return None
    if isinstance(row, Mapping):
        return row
    if hasattr(type(row), "model_dump"):  # pydantic's models iterate over (name, value)
        return dict(row)
    if is_dataclass(row):
        return {field.name: getattr(row, field.name) for field in fields(row)}
    names = getattr(row, "_fields", None) or getattr(row, "__fields__", None)
    names = names or getattr(getattr(row, "dtype", None), "names", None)
    if names is None and hasattr(row, "keys"):
        names = list(row.keys())
    return None if names is None else dict(zip(names, row, strict=True))


def _common_length(columns: Mapping[Any, Any], what: str) -> int:
    lengths: dict[int, Any] = {}
    for name, column in columns.items():
        if isinstance(column, str | bytes) or not hasattr(column, "__len__"):
            raise TypeError(
                f"Column {name!r} of {what} is the single value {column!r}, not a list of values. "
                "For one row, pass [row]."
            )
        lengths.setdefault(len(column), name)
    if len(lengths) > 1:
        found = " and ".join(f"{name!r} has {n:,}" for n, name in list(lengths.items())[:2])
        raise ValueError(f"The columns of {what} differ in length: {found} rows. Align them.")
    return next(iter(lengths), 0)


def _to_matrix(table: Any, what: str) -> NDArray[Any]:
    matrix = _to_array(table)
    if matrix.ndim == 0:
        raise TypeError(
            f"{what} must be a table (numpy, pandas, polars, Arrow or a dict of columns), "
            f"not {type(table).__name__}."
        )
    if matrix.shape == (0,):
        return matrix.reshape(0, 0)
    if matrix.ndim != 2:
        raise ValueError(
            f"{what} must have rows of equal length and columns, but its shape is {matrix.shape}. "
            f"Reshape your data: {what}.reshape(-1, 1) is one column, and "
            f"{what}.reshape(1, -1) is one row."
        )
    return matrix


def _to_array(values: Any) -> NDArray[Any]:
    if isinstance(values, list | tuple):
        # Left to itself numpy turns numbers beside text into text, and big integers into floats.
        return np.array(values, dtype=object)
    return values if isinstance(values, np.ma.MaskedArray) else np.asarray(values)


def _read_array(values: NDArray[Any], where: str) -> RawColumn:
    if values.ndim != 1:
        raise ValueError(f"{where} must have one value for each row, not shape {values.shape}.")
    if values.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {where} is complex. Pass real numbers.")
    if values.dtype.kind == "f":
        return np.asarray(np.ma.filled(values, np.nan))
    if values.dtype.kind in "biumM" and not np.ma.is_masked(values):
        return np.asarray(values)
    objects = values.tolist()
    # Plain numbers may all differ, and are far quicker to convert than to code.
    if objects and type(objects[0]) in (int, float, np.float32):
        types = set(map(type, objects))
        if types <= {np.float32, type(None)}:
            return np.array(objects, dtype=np.float32)
        if types <= {float, type(None)}:
            return np.array(objects, dtype=np.float64)
        if types == {int} and -(2**63) <= min(objects) <= max(objects) < 2**63:
            return np.array(objects, dtype=np.int64)
    return code_objects(objects, where)


def _read_pandas(array: Any, where: str) -> RawColumn:
    dtype = array.dtype
    if isinstance(dtype, np.dtype):
        return _read_array(np.asarray(array), where)
    if hasattr(dtype, "pyarrow_dtype") or getattr(dtype, "storage", None) == "pyarrow":
        return _read_arrow(array.__arrow_array__(), where)
    if dtype.name == "category":
        values = dtype.categories.array
        in_arrow = values.dtype.kind == "O" and getattr(values.dtype, "storage", None) == "pyarrow"
        # pandas lists Arrow's text by way of numpy, which takes four times as long.
        categories = values.__arrow_array__().to_pylist() if in_arrow else dtype.categories.tolist()
        return Coded(array.codes, categories, ordered=bool(dtype.ordered))
    if hasattr(dtype, "tz"):
        return with_reading(np.asarray(array.tz_convert(None)), unit="UTC")
    if dtype.kind == "f":
        stored = getattr(dtype, "numpy_dtype", getattr(dtype, "subtype", np.float64))
        return np.asarray(array.to_numpy(dtype=stored, na_value=np.nan))
    codes, distinct = array.factorize()
    return Coded(codes, distinct.tolist(), categorical=False)


def _read_arrow(array: Any, where: str) -> RawColumn:
    arrow = sys.modules["pyarrow"]
    types, dtype = arrow.types, array.type
    if types.is_string(dtype) or types.is_large_string(dtype) or types.is_dictionary(dtype):
        encoded = array.dictionary_encode()
        categories: list[Any] = []
        codes: list[NDArray[Any]] = []
        # Each chunk may have a dictionary of its own, and Arrow cannot merge those that hold a gap.
        for chunk in getattr(encoded, "chunks", [encoded]):
            if not codes or not chunk.dictionary.equals(encoded.chunk(len(codes) - 1).dictionary):
                start = len(categories)
                categories += chunk.dictionary.to_pylist()
            indices = chunk.indices
            if indices.null_count or start:
                indices = indices.cast(arrow.int32()).fill_null(-1 - start)
            codes.append(indices.to_numpy() + start if start else indices.to_numpy())
        joined = codes[0] if len(codes) == 1 else np.concatenate([[], *codes]).astype(np.int32)
        return Coded(joined, categories, ordered=getattr(dtype, "ordered", False))
    whole = types.is_integer(dtype) or types.is_boolean(dtype)
    timed = types.is_timestamp(dtype) or types.is_date(dtype) or types.is_duration(dtype)
    if types.is_floating(dtype) or timed or (whole and not array.null_count):
        values = array.to_numpy(zero_copy_only=False)
        return (
            with_reading(values, unit="UTC") if getattr(dtype, "tz", None) else np.asarray(values)
        )
    return code_objects(array.to_pylist(), where)
