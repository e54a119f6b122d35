"""A whole file as the columns that a fit, a prediction or an audit needs."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.data import Coded, Column, Schema
from paritree.io.categories import to_categories, to_known_categories
from paritree.io.formats import (
    ColumnFormat,
    describe_formats,
    infer_formats,
    settle_conventions,
)
from paritree.io.identifiers import why_left_out
from paritree.io.options import ReadOptions
from paritree.io.quantities import to_quantities
from paritree.io.readings import Quantity, Readings, read_entries
from paritree.io.rows import open_rows
from paritree.io.sheet import Sheet, find_column
from paritree.io.text import counted, listed, shown

Values = NDArray[Any] | Coded


def _read(sheet: Sheet, name: str, kind: Quantity, options: ReadOptions) -> Readings:
    found = read_entries(sheet.columns[name], kind, options)
    assert found is not None
    return found


def convert(
    sheet: Sheet, name: str, format: ColumnFormat, options: ReadOptions | None = None
) -> Values:
    """One column in a format that is already settled, as for each batch of a stream."""
    options = options or ReadOptions()
    if format.kind == "category":
        return to_categories(sheet.columns[name], options)[0]
    return to_quantities(sheet, name, format, _read(sheet, name, format.kind, options), options)


@dataclass
class Table:
    """A file that has been read. Each method adds what it assumed to `notices`."""

    sheet: Sheet
    options: ReadOptions
    name: str
    sha256: str
    notices: list[str]
    formats: dict[str, ColumnFormat] = field(default_factory=dict)

    def find(self, wanted: str, purpose: str) -> str:
        return find_column(self.sheet.columns, wanted, purpose)

    def require(self, roles: Mapping[str, str], *, drop: bool) -> None:
        """Refuse, or with `drop` remove, rows with a gap in a column whose role needs a value."""
        incomplete = np.zeros(len(self.sheet), dtype=bool)
        for name, role in roles.items():
            coded, _ = to_categories(self.sheet.columns[name], self.options, labels=role != "group")
            gaps = coded.codes < 0
            if gaps.all():
                raise ValueError(
                    f"Column {shown(name)} has no values.\nChoose another {role} column."
                )
            if gaps.any() and not drop:
                raise ValueError(
                    f"Column {shown(name)} has no {role} in {counted(int(gaps.sum()), 'row')}, "
                    f"first on {self.sheet.place(int(gaps.argmax()))}.\n"
                    "Fill the gaps, or leave such rows out with --drop-incomplete."
                )
            incomplete |= gaps
        if incomplete.all():
            raise ValueError(f"Every row has a gap in {listed(map(shown, roles))}.\nFill them.")
        if incomplete.any():
            place = self.sheet.place(int(incomplete.argmax()))
            self.notices.append(
                f"Left out {counted(int(incomplete.sum()), 'row')} with a gap in "
                f"{listed(map(shown, roles))}, first on {place}."
            )
            self.sheet = self.sheet.select(~incomplete)

    def categories(self, name: str, *, labels: bool = False) -> Coded:
        coded, merged = to_categories(self.sheet.columns[name], self.options, labels=labels)
        self._tell_merged(name, merged)
        return coded

    def _tell_merged(self, name: str, merged: list[str]) -> None:
        if merged:
            notice = f"In {shown(name)}, read {listed(merged, 3)} (--exact-text keeps them apart)."
            if notice not in self.notices:
                self.notices.append(notice)

    def known_categories(self, name: str, known: Iterable[Any], *, labels: bool = False) -> Coded:
        return to_known_categories(self.sheet.columns[name], known, self.options, labels=labels)

    def numbers(self, name: str) -> NDArray[np.float64]:
        """A column that must have a number in every row."""
        found = _read(self.sheet, name, "number", self.options)
        start = {name: self.formats.get(name, ColumnFormat("number"))}
        format = settle_conventions(self.sheet, start, {name: found}, self.options)[name]
        values = to_quantities(self.sheet, name, format, found, self.options, fitted=True)
        if isinstance(values, Coded):
            return values.lookup(values.categories, np.nan, np.float64)
        return values

    def features(
        self, names: Sequence[str], categorical: Sequence[str] = (), keep: Sequence[str] = ()
    ) -> dict[str, Values]:
        """The named columns, typed, but for the id-like ones that are not in `keep`."""
        readings: dict[str, Readings] = {}
        remarks: dict[str, str] = {}
        formats = infer_formats(self.sheet, names, self.options, categorical, remarks, readings)
        columns: dict[str, Values] = {}
        left_out = []
        for name, format in formats.items():
            merged: list[str] = []
            column: Values
            if format.kind == "category":
                column, merged = to_categories(self.sheet.columns[name], self.options)
            else:
                column = to_quantities(self.sheet, name, format, readings[name], self.options)
            reason = None if name in keep or name in categorical else why_left_out(name, column)
            if reason and not (reason == "row numbers" and len(names) == 1):
                mixed = f", with {remarks.pop(name)} among numbers" if name in remarks else ""
                left_out.append(f"{shown(name)} ({reason}{mixed})")
                readings.pop(name, None)
            else:
                columns[name], self.formats[name] = column, format
                self._tell_merged(name, merged)
        if remarks:
            mixed = listed(f"{shown(name)} ({remark})" for name, remark in remarks.items())
            self.notices.append(f"Read as categories, having many words among numbers: {mixed}.")
        self.notices += describe_formats(formats, readings, self.options)
        if left_out:
            self.notices.append(f"Left out {listed(left_out, 12)}; --keep COL keeps one.")
        return columns

    def features_like(
        self, schema: Schema, remembered: Mapping[str, ColumnFormat]
    ) -> dict[str, Values]:
        """A model's columns, each read as the kind that it had at fit."""
        sources = self._sources(schema)
        formats, readings = {}, {}
        for column, source in zip(schema.columns, sources, strict=True):
            if column.kind != "category":
                kind: Quantity = "date" if column.kind == "datetime" else "number"
                before = remembered.get(column.name)
                formats[source] = before if before and before.kind == kind else ColumnFormat(kind)
                readings[source] = _read(self.sheet, source, kind, self.options)
        formats = settle_conventions(self.sheet, formats, readings, self.options)
        self.notices += describe_formats(formats, readings, self.options)

        def values(column: Column, source: str) -> Values:
            if column.kind == "category":
                return self.known_categories(source, column.categories)
            format, found = formats[source], readings[source]
            return to_quantities(self.sheet, source, format, found, self.options, fitted=True)

        return {
            c.name: values(c, source) for c, source in zip(schema.columns, sources, strict=True)
        }

    def _sources(self, schema: Schema) -> list[str]:
        names = list(self.sheet.columns)
        if schema.named or set(schema.names) <= set(names):
            return [self.find(name, "which the model was fitted on") for name in schema.names]
        if len(names) != len(schema.names):
            raise ValueError(
                f"The model was fitted on {len(schema.names)} columns without names, and "
                f"{self.name} has {len(names)}.\nGive just those, or call them x0, x1 and so on."
            )
        self.notices.append("The model's columns have no names, so they were taken in order.")
        return names


def read_table(
    path: str | os.PathLike[str], options: ReadOptions | None = None, expected: Sequence[str] = ()
) -> Table:
    """Read all of a file. `expected` names help to find the header."""
    options = options or ReadOptions()
    with open_rows(path, options, expected=expected) as rows:
        sheet = Sheet.from_rows(rows.names, rows, rows.origin)
        source = rows.source
        if not len(sheet):
            raise ValueError(
                " ".join([f"{source.name} has a header but no rows.", *rows.notices])
                + "\nCheck the export, or give --no-header if its one line is data."
            )
        return Table(sheet, options, source.name, source.sha256(), rows.notices)
