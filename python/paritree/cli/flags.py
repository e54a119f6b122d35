"""The groups of flags that say how to read a file, and what each of its columns is for."""

from dataclasses import dataclass, fields

from paritree.cli.declaring import Flags, flag, repeated, switch
from paritree.cli.values import encoding, separator, whole
from paritree.io import ReadOptions


@dataclass(frozen=True, kw_only=True)
class ReadingFlags(Flags):
    title = "reading the file (needed only when a message says so)"

    encoding: str | None = flag("NAME", "if not UTF-8, such as cp1252", type=encoding)
    separator: str | None = flag("CHAR", "one character, 'tab' or 'space'", type=separator)
    sheet: str | None = flag("NAME", "the sheet of a workbook, or the file in a zip archive")
    skip_rows: int | None = flag("N", "lines above the header", type=whole(0))
    skip_footer: int | None = flag("N", "rows at the end that are not data", type=whole(0))
    header_rows: int | None = flag("N", "2 skips a row of units below the names", type=whole(1))
    no_header: bool = switch("call the columns column_1, column_2, ...")
    pad_rows: bool = switch("read a short row's absent values as missing")
    decimal: str | None = flag("MARK", "the decimal mark: . or ,", choices=(".", ","))
    percent: str | None = flag(None, "whether 25%% is 25 or 0.25", choices=("number", "fraction"))
    date_order: str | None = flag(None, "which comes first, day or month", choices=("dmy", "mdy"))
    first_year: int | None = flag("YEAR", "where two-digit years start", type=whole(1000))
    missing: tuple[str, ...] = repeated("[COL=]TEXT", "text for a gap")
    exact_text: bool = switch("keep 'Male' and 'male' apart")
    no_escape: bool = switch("neither write nor remove the ' that keeps text from being a formula")

    @property
    def read_options(self) -> ReadOptions:
        names = {each.name for each in fields(ReadOptions)} & vars(self).keys()
        return ReadOptions(**{name: getattr(self, name) for name in names})


@dataclass(frozen=True, kw_only=True)
class RoleFlags(Flags):
    title = "columns and rows"

    target: str | None = flag("COL", "the column of true labels")
    positive: tuple[str, ...] = repeated("VALUE", "a favourable label, or a cut such as '>=10'")
    sensitive: tuple[str, ...] = repeated(
        "COL", "the column of groups, or a cut such as 'age>=25'; several give their intersections"
    )
    weight: str | None = flag("COL", "a column of row weights")
    weight_kind: str | None = flag(
        None,
        "whether a weight is how much a row matters (the default), or so many people",
        choices=("importance", "count"),
    )
    drop_incomplete: bool = switch("leave out rows with no label or group")


@dataclass(frozen=True, kw_only=True)
class FeatureFlags(Flags):
    title = "columns and rows"

    drop: tuple[str, ...] = repeated("COL", "a column that the tree may not use")
    keep: tuple[str, ...] = repeated("COL", "an id-like or free-text column that the tree may use")
    categorical: tuple[str, ...] = repeated("COL", "a column of numbers to read as categories")
    split_on_sensitive: bool = switch("let the tree use the sensitive columns")
