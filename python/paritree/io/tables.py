"""A whole file, or a window of a stream, as the columns that a command needs."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.data.coded import Coded, RawColumn
from paritree.data.numerals import FEW, bands_among, bin_bands, lost_order, order_bands
from paritree.data.single import as_written
from paritree.io.categories import to_categories
from paritree.io.identifiers import why_left_out
from paritree.io.numbers import BANDS, read_number
from paritree.io.options import ReadOptions
from paritree.io.quantities import ColumnFormat, Quantities, describe, settle
from paritree.io.rows import open_rows
from paritree.io.sheet import Cells, Sheet, find_column
from paritree.io.text import listed, shown

_BANDED = ColumnFormat("number", unit=BANDS)
_PROBE = 2000  # entries that show a column to be text, without reading them all


@dataclass
class Table:
    """Rows that have been read. Each method tells the sheet's origin what it assumed."""

    sheet: Sheet
    options: ReadOptions
    sha256: str = ""
    formats: dict[str, ColumnFormat] = field(default_factory=dict)

    def tell(self, text: str, topic: object = None) -> None:
        self.sheet.origin.tell(text, topic)

    def find(self, wanted: str, purpose: str) -> str:
        return find_column(self.sheet.columns, wanted, purpose)

    def categories(self, name: str, known: Iterable[Any] = (), *, labels: bool = False) -> Coded:
        coded, merged = to_categories(self.sheet, name, self.options, known, labels)
        if merged:
            text = f"In {shown(name)}, read {listed(merged, 3)} (--exact-text keeps them apart)."
            self.tell(text, ("spellings", name))
        return coded

    def quantities(
        self, formats: Mapping[str, ColumnFormat], wanted: Collection[str] | None = None
    ) -> dict[str, RawColumn]:
        """Columns of a known format: a stream's, or a model's, of which only some are `wanted`.

        A model's conventions give way to what this file's cells show. A stream's stay.
        """
        found = [Quantities(self.sheet, *pair, self.options) for pair in formats.items()]
        settle([c for c in found if wanted is not None or not c.format.convention], self.options)
        found = [column for column in found if wanted is None or column.name in wanted]
        self.formats |= {column.name: column.format for column in found}
        describe(found, self.sheet.origin, self.options)
        return {c.name: c.column(fitted=wanted is not None) for c in found}

    def numbers(
        self, name: str, edges: Sequence[float] = (), *, upper: bool = True
    ) -> NDArray[np.float64]:
        """A column that must hold numbers or gaps.

        If it is to be cut at `edges`, it may hold bands that they leave whole. A number at an edge
        counts as above it if `upper`.
        """
        found = Quantities(self.sheet, name, ColumnFormat("number"), self.options)
        found.assess()
        if edges and found.strays().any():
            coded = self.categories(name)
            if (banded := bin_bands(coded, edges, name, upper=upper)) is not None:
                return banded
            if bands_among(coded.categories)[0]:
                self._refuse_words(name, feature=False)
        found.format = self.formats.get(name, found.format)
        settle([found], self.options)
        values = found.column(feature=False)
        if isinstance(values, Coded):
            return values.lookup(values.categories, np.nan, float)
        return as_written(values) if values.dtype == np.float32 else values

    def features(
        self, names: Sequence[str], categorical: Collection[str] = (), keep: Collection[str] = ()
    ) -> dict[str, RawColumn]:
        """The named columns, typed, but for the id-like ones that are not in `keep`."""
        remarks: dict[str, str] = {}
        typed, banded = {}, {}
        for name in (name for name in names if name not in categorical):
            found = self._typed(name, remarks)
            unsure = found is None or found.strays().any()
            if unsure and (bands := self._banded(name)) is not None:
                banded[name] = bands
                remarks.pop(name, None)
            elif found is not None:
                typed[name] = found
        settle(list(typed.values()), self.options)
        columns, left_out = {}, []
        for name in names:
            if name in typed:
                column, format = typed[name].column(), typed[name].format
            elif name in banded:
                column, format = banded[name]
            else:
                column, format = self.categories(name), ColumnFormat("category")
                is_declared = name in categorical or name in self.sheet.origin.kinds
                if not is_declared and (example := lost_order(column.categories)):
                    remarks.setdefault(name, shown(example))
            if isinstance(column, Coded) and name in categorical:
                column = replace(column, ordered=False)
            reason = why_left_out(name, column, self.sheet.origin.kinds.get(name))
            if (
                name in keep
                or name in categorical
                or not reason
                or (reason == "row numbers" and len(names) == 1)
            ):
                self.formats[name] = format
                columns[name] = column
            else:
                self.sheet.origin.notices.pop(("spellings", name), None)
                mixed = f", with {remarks.pop(name)}" if name in remarks else ""
                left_out.append(f"{shown(name)} ({reason}{mixed})")
        if remarks:
            mixed = listed(f"{shown(name)} ({remark})" for name, remark in remarks.items())
            self.tell(f"Read as categories, though many cells look like numbers or dates: {mixed}.")
        describe([typed[n] for n in columns if n in typed], self.sheet.origin, self.options)
        if kept := [shown(name) for name in columns if name in banded]:
            self.tell(f"Read bands of numbers in their order in {listed(kept)}.", "bands")
        if left_out:
            self.tell(f"Left out {listed(left_out, 12)}; --keep COL keeps one.")
        return columns

    def _banded(self, name: str) -> tuple[RawColumn, ColumnFormat] | None:
        """The column in the order of its bands, if it has any."""
        origin, start = self.sheet.origin, self.sheet.columns[name].packed.split("\0", 100)[:100]
        if origin.kinds.get(name) == "ordered" or len(bands_among(start)[1]) > FEW:
            return None
        coded, _ = to_categories(self.sheet, name, self.options)
        if self.options.decimal == "," or origin.separator == ";":  # where 1.234 may be thousands
            readings = (read_number(str(value)) for value in coded.categories)
            if any(abs(with_point - with_comma) > 0 for with_point, with_comma, _ in readings):
                return None
        bands, words = bands_among(coded.categories)
        if (found := order_bands(coded)) is not coded:
            # A stream reads each band as a number, which a word or a second unit would not have.
            return found, _BANDED if bands and not words else ColumnFormat("category")
        if words and sum(band.low < band.high for band in bands.values()) > 2 * len(words):
            self._refuse_words(name, feature=True)
        return None

    def _refuse_words(self, name: str, *, feature: bool) -> None:
        Quantities(self.sheet, name, _BANDED, self.options).column(feature=feature)

    def _typed(self, name: str, remarks: dict[str, str]) -> Quantities | None:
        """The column as numbers or dates. `remarks` gets a word that alone makes it categories."""
        declared = self.sheet.origin.kinds.get(name)
        if declared in ("category", "ordered"):
            return None
        start = self.sheet.columns[name].packed.split("\0", _PROBE)
        probe = replace(self.sheet, columns={name: Cells.of(start[:_PROBE])})
        for format in (ColumnFormat("number"), ColumnFormat("date")):
            if (
                len(start) > _PROBE
                and Quantities(probe, name, format, self.options).valid.mean() < 0.1
            ):
                continue
            found = Quantities(self.sheet, name, format, self.options)
            if declared == "text" and found.is_plain:  # the format could have stored numbers
                return None
            if found.valid.any() and (share := found.assess()) > 0.5:
                if share == 1:
                    return found
                remarks[name] = " on ".join(self.sheet.first(name, found.strays()))
        return None


def read_table(
    path: str | os.PathLike[str], options: ReadOptions | None = None, expected: Sequence[str] = ()
) -> Table:
    """Read all of a file. `expected` names help to find the header."""
    with open_rows(path, options, expected=expected, live=False) as rows:
        sheet = Sheet.gather(rows.items, rows.origin)
        if not len(sheet):
            told = [f"{sheet.origin.name} has a header but no rows.", *rows.origin.notices.values()]
            raise ValueError(
                f"{' '.join(told)}\nCheck the export, or give --no-header if its one line is data."
            )
        return Table(sheet, rows.source.options, rows.source.sha256())
