"""Excel and OpenDocument workbooks, through python-calamine."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

from paritree.io.header import filled, named_in
from paritree.io.layout import SAMPLE_ROWS, find_table
from paritree.io.options import ReadOptions
from paritree.io.records import Origin, Records, Row, unmistakable
from paritree.io.source import Source
from paritree.io.text import listed, match_name, shown

_MOST_CELLS = 200_000_000
_DIMENSION = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"')


@contextmanager
def _as_damage(source: Source) -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:  # a panic in the Rust library is no Exception
        raise ValueError(
            f"{source.name} cannot be read as a workbook ({str(error)[:100]}).\n"
            "If it is a zip archive, unpack it. If it has a password, save a copy without one."
        ) from None


def read_workbook(
    source: Source, options: ReadOptions, expected: Sequence[str], notices: list[str]
) -> Records:
    from python_calamine import CalamineWorkbook

    content = source.read()
    with _as_damage(source):
        corner = _far_corner(content)
    if corner:
        raise ValueError(
            f"A sheet of {source.name} reaches to cell {corner}, past the limit of "
            f"{_MOST_CELLS:,} cells.\nDelete the stray cells, or save the table as CSV."
        )
    with _as_damage(source):
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    titles = workbook.sheet_names
    if options.sheet is not None and not (titles := match_name(options.sheet, titles)[:1]):
        raise ValueError(
            f"{source.name} has no sheet called {shown(options.sheet)}.\n"
            f"Give --sheet one of {listed(map(shown, workbook.sheet_names))}."
        )
    with _as_damage(source):
        sheets = {title: workbook.get_sheet_by_name(title) for title in titles}
        heads = {title: list(islice(_grid(sheet), SAMPLE_ROWS)) for title, sheet in sheets.items()}
    title = _choose_sheet(heads, expected)
    if title is None:
        return Records([], iter(()), Origin())
    if len(titles) > 1:
        notices.append(f"Read the sheet {shown(title)} (--sheet names another).")
    grid = (row for row in _grid(sheets[title]) if row[0] > (options.skip_rows or 0))
    return find_table(grid, Origin(unit="row"), options, expected, notices)


def _far_corner(content: bytes) -> str | None:
    """The last cell of a sheet that is too large. The library would allocate all up to it."""
    if not content.startswith(b"PK"):
        return None
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                with archive.open(name) as sheet:
                    corner = _DIMENSION.search(sheet.read(4096))
                if corner:
                    columns = sum((b - 64) * 26**at for at, b in enumerate(corner[1][::-1]))
                    if columns * int(corner[2]) > _MOST_CELLS:
                        return (corner[1] + corner[2]).decode()
    return None


def _choose_sheet(heads: dict[str, list[Row]], expected: Sequence[str]) -> str | None:
    """The one sheet that has the most of the expected columns in a row."""
    scores = {
        title: max(len(named_in(cells, expected)) for _, cells in head)
        for title, head in heads.items()
        if any(filled(cells) for _, cells in head)
    }
    best = [title for title, score in scores.items() if score == max(scores.values())]
    if len(best) > 1 and scores[best[0]]:
        raise ValueError(
            f"The sheets {listed(map(shown, best))} all have the columns asked for.\n"
            "Choose one with --sheet."
        )
    return best[0] if best else None


def _grid(sheet: Any) -> Iterator[Row]:
    if sheet.start is not None:
        for number, values in enumerate(sheet.iter_rows(), start=1):
            yield number, [_text(value) for value in values]


def _text(value: object) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else unmistakable(repr(value))
    return str(value).lower() if isinstance(value, bool) else str(value)
