"""How the command line read a stream's files, so that raw rows in Python mean the same."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from paritree.data import Coded, Column, factorize
from paritree.data.bands import read_band
from paritree.data.coded import RawColumn, is_missing
from paritree.data.matching import meaning
from paritree.data.numerals import plain_number
from paritree.data.schema import Kind
from paritree.data.spelling import gap_codes


@dataclass(frozen=True)
class Reading:
    missing: tuple[str, ...]  # the values of --missing
    exact: bool

    def describe(self, name: str, categories: Iterable[Any], kind: Kind = "category") -> Column:
        codes = gap_codes(name, self.missing)
        return Column(name, kind, tuple(categories), gap_codes=codes, folds=not self.exact)


def read_value(column: Column, value: Any) -> Any:
    """None for a gap code, a known category for its other spellings, and a band's number."""
    if is_missing(value) or (meant := meaning(column, value)) is None:
        return None
    if column.kind == "number" and isinstance(value, str):
        # Other marks may be decimal or thousands, which only the whole file could tell.
        number = plain_number(value)
        if number is not None and (number != number or not {".", ","} & set(value)):
            return number
        return band.value if number is None and (band := read_band(value)) else value
    return meant if meant in column.code_of else value


def read_values(column: Column, raw: RawColumn) -> RawColumn:
    if not (isinstance(raw, Coded) or column.gap_codes):
        return raw
    coded = factorize(raw)
    values = [read_value(column, value) for value in coded.categories]
    return Coded(coded.codes, values, isinstance(raw, Coded) and raw.categorical)
