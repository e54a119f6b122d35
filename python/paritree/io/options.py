"""What a user says about a file, and what reading it finds out."""

from dataclasses import dataclass, field

from paritree.data.spelling import gap_texts


@dataclass
class Origin:
    """How a file is written. It is filled in as the file is read."""

    name: str = ""
    unit: str = "line"  # what a row's number counts
    separator: str = ""
    sheet: str = ""
    bare_na: bool = False  # text is quoted, as R does it, so NA without quotes is a gap
    header: list[str] = field(default_factory=list)  # as it stands in the file
    names: list[str] = field(default_factory=list)  # grows when a record brings a new key
    skipped: list[str] = field(default_factory=list)  # titles, units, footers; a model's by digest
    missing: list[str] = field(default_factory=list)  # the codes that a model remembers
    kinds: dict[str, str] = field(default_factory=dict)  # by name, where the format declares one
    levels: dict[str, list[str]] = field(default_factory=dict)  # declared categories
    notices: dict[object, str] = field(default_factory=dict)

    def tell(self, text: str, topic: object = None) -> None:
        """Add a notice, unless there is one on its topic."""
        self.notices.setdefault(topic or text, text)


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Each field but the last two is the command-line flag of the same name."""

    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    skip_rows: int | None = None
    skip_footer: int | None = None
    header_rows: int | None = None
    no_header: bool = False
    pad_rows: bool = False
    decimal: str | None = None  # "." or ","
    percent: str | None = None  # "number" or "fraction"
    date_order: str | None = None  # "dmy" or "mdy"
    first_year: int | None = None
    missing: tuple[str, ...] = ()  # TEXT or COLUMN=TEXT
    exact_text: bool = False
    no_escape: bool = False
    every_row: bool = False  # whatever may be a data row is read as one, or refused
    training: Origin = field(default_factory=lambda: Origin(bare_na=True))  # a model's own file

    def gaps(self, name: str) -> set[str]:
        """The spellings of a gap that are given for a column, in lower case."""
        return {text.casefold() for text in gap_texts(name, self.missing)}
