"""What a user can say about a file, to settle what the reader would otherwise work out."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Each field but the last is the command-line flag of the same name."""

    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    skip_rows: int | None = None
    skip_footer: int | None = None
    no_header: bool = False
    pad_rows: bool = False
    decimal: str | None = None  # "." or ","
    percent: str | None = None  # "number" or "fraction"
    date_order: str | None = None  # "dmy" or "mdy"
    missing: tuple[str, ...] = ()
    exact_text: bool = False
    no_escape: bool = False
    # In a table of nothing but the expected columns, a row of gaps may be a real one.
    empty_rows_are_data: bool = False
