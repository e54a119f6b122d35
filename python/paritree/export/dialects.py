"""What each database needs so that text, times and NaN compare as they do in Python."""

from dataclasses import dataclass, replace

from paritree.errors import suggest


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """Templates, in which `{x}` is a column or a literal. With None, the export is refused.

    A time's template compares `{x}` by `{sign}` with `{day} {clock}{fraction}`, which is
    `{seconds}{fraction}` since 1970.
    """

    name: str = ""  # sqlglot's, which quotes the names and the text
    text: str | None = "{x}"  # a column's
    exact_text: str = "{x}"  # the same, such that only equal bytes are equal
    text_literal: str = "{x}"
    number: str = "CAST({x} AS DOUBLE)"  # of a text; a word must not become 0
    time: str | None = "{x} {sign} TIMESTAMP '{day} {clock}{fraction}'"
    zoned_time: str | None = "{x} {sign} TIMESTAMP '{day} {clock}{fraction}+00:00'"
    nanoseconds: bool = False  # whether a time's literal keeps them
    # This holds for NaN whether that fails every comparison or lies above every number.
    nan: str = "NOT ({x} <= 1.7976931348623157E308)"  # empty if NaN is stored as NULL, or refused
    mixes_types: bool = False  # whether it compares a text with a number, and gives no error
    casts_to_text: bool = False  # whether `text` and `number` take a column of any type
    # These hold for text that it would misread with no error, such as $1,200 or 31/01/2024.
    bad_number: str = ""
    bad_time: str = ""
    booleans: tuple[str, str] = ("FALSE", "TRUE")


# SQLite has no typed literal. It compares a bare one as text; others give it the column's type.
PORTABLE = Dialect(
    time="{x} {sign} '{day} {clock}{fraction}'",
    zoned_time="{x} {sign} '{day} {clock}{fraction}+00:00'",
    number="CAST({x} AS DOUBLE PRECISION)",
    nanoseconds=True,
    nan="CAST({x} AS DOUBLE PRECISION) = 'NaN'",
    mixes_types=True,
    casts_to_text=True,
)

_POSTGRES = Dialect(
    text="CAST({x} AS TEXT)",
    exact_text='{x} COLLATE "C"',
    number=PORTABLE.number,
    zoned_time="{x} {sign} TIMESTAMPTZ '{day} {clock}{fraction}+00:00'",
    nan=PORTABLE.nan,
    casts_to_text=True,
)
# datetime() reads any zone but rounds a fraction of a second, so that is compared apart.
_SQLITE_SECONDS = "datetime(substr({x}, 1, 19) || ltrim(substr({x}, 20), '.0123456789'))"
_SQLITE_TIME = (
    f"({_SQLITE_SECONDS}, "
    "CAST('0' || substr({x}, 20) AS REAL)) {sign} ('{day} {clock}', CAST('0{fraction}' AS REAL))"
)
_TRINO = Dialect(
    zoned_time="{x} {sign} TIMESTAMP '{day} {clock}{fraction} UTC'",
    nanoseconds=True,
    nan="is_nan({x})",
)
_DIALECTS = {
    "postgres": _POSTGRES,
    "duckdb": replace(_POSTGRES, nan="isnan({x})"),
    # Without the bar, trailing spaces would not count.
    "redshift": replace(_POSTGRES, exact_text="({x} || '|')", text_literal="{x} || '|'"),
    "sqlite": Dialect(
        text="CAST({x} AS TEXT)",
        exact_text="{x} COLLATE BINARY",
        number="CASE WHEN {x} GLOB '*[0-9]*' THEN CAST({x} AS REAL) END",
        time=_SQLITE_TIME,
        zoned_time=_SQLITE_TIME,
        nanoseconds=True,
        nan="",
        mixes_types=True,
        casts_to_text=True,
        bad_number="{x} GLOB '*[0-9]*' AND {x} GLOB '*[^-+0-9.eE ]*'",
        bad_time="{x} IS NOT NULL AND " + _SQLITE_SECONDS + " IS NULL",
    ),
    # Its collations ignore case, accents and trailing spaces, and its literals have no zone.
    "mysql": Dialect(
        text="CONVERT({x} USING utf8mb4)",
        exact_text="CAST({x} AS BINARY)",
        number="CASE WHEN {x} REGEXP '[0-9]' THEN CAST({x} AS DOUBLE) END",
        zoned_time="UNIX_TIMESTAMP({x}) {sign} {seconds}{fraction}",
        nan="",
        mixes_types=True,
        casts_to_text=True,
        bad_number="{x} REGEXP '[0-9]' AND {x} REGEXP '[^-+0-9.eE ]'",
        bad_time="{x} IS NOT NULL AND CAST({x} AS DATETIME) IS NULL",
    ),
    "clickhouse": Dialect(
        text="toString({x})",
        number="toFloat64OrNull({x})",
        time="{x} {sign} toDateTime64('{day} {clock}{fraction}', 6)",
        zoned_time="{x} {sign} toDateTime64('{day} {clock}{fraction}', 6, 'UTC')",
        nan="isNaN({x})",
    ),
    "tsql": Dialect(
        text="CAST({x} AS NVARCHAR(MAX))",
        exact_text="CAST({x} AS VARBINARY(MAX))",
        text_literal="CAST({x} AS VARBINARY(MAX))",
        number="CAST({x} AS FLOAT)",
        time="{x} {sign} CAST('{day}T{clock}{fraction}' AS DATETIME2)",
        zoned_time="{x} {sign} CAST('{day}T{clock}{fraction}+00:00' AS DATETIMEOFFSET)",
        nan="",
        booleans=("0", "1"),
    ),
    "oracle": Dialect(
        number="CAST({x} AS BINARY_DOUBLE)",
        zoned_time="{x} {sign} TIMESTAMP '{day} {clock}{fraction} +00:00'",
        nanoseconds=True,
        nan="{x} = TO_BINARY_DOUBLE('NaN')",
        booleans=("0", "1"),
    ),
    "bigquery": Dialect(
        exact_text="COLLATE({x}, '')",
        number="CAST({x} AS FLOAT64)",
        time="CAST({x} AS DATETIME) {sign} DATETIME '{day} {clock}{fraction}'",
        nan="IS_NAN({x})",
    ),
    "snowflake": Dialect(
        exact_text="COLLATE({x}, '')",
        time="{x} {sign} CAST('{day} {clock}{fraction}' AS TIMESTAMP_NTZ)",
        zoned_time="{x} {sign} CAST('{day} {clock}{fraction} +00:00' AS TIMESTAMP_TZ)",
        nanoseconds=True,
        nan=PORTABLE.nan,
    ),
    "hive": Dialect(zoned_time=None),
    **dict.fromkeys(("spark", "spark2", "databricks"), Dialect(nan="isnan({x})")),
    **dict.fromkeys(("trino", "presto", "athena"), _TRINO),
}
_ALIASES = {"postgresql": "postgres", "sqlserver": "tsql", "mssql": "tsql", "mariadb": "mysql"}


def find_dialect(wanted: str) -> Dialect:
    """Any of sqlglot's. Of one that is not listed here, only the numbers are trusted."""
    from sqlglot import Dialects

    name = _ALIASES.get(wanted.lower(), wanted.lower())
    known = [member.value for member in Dialects if member.value]
    if name not in known:
        raise ValueError(f"There is no SQL dialect {wanted!r}. {suggest(wanted, known)}")
    numbers_only = Dialect(text=None, time=None, zoned_time=None)
    return replace(_DIALECTS.get(name, numbers_only), name=name)
