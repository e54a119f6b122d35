"""Excel and OpenDocument workbooks, through python-calamine."""

import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

from paritree import limits
from paritree.io.formats.header import filled, named_in
from paritree.io.formats.layout import SAMPLE_ROWS, find_table
from paritree.io.sheet import Row, Sheet
from paritree.io.source import Source
from paritree.io.text import listed, match_name, shown, unmistakable

_DURATION = re.compile(r"PT(\d+)H(\d\d)M(\d\d(?:\.\d+)?)S")  # OpenDocument's, from a day up
_FILLED_CELL = re.compile(rb"""\sr=["']([A-Z]{1,3})(\d{1,10})["'][^<>]*+(?<!/)>(?!\s*</)""")


def read_workbook(source: Source) -> Iterator[Row | Sheet]:
    from python_calamine import CalamineWorkbook

    origin, options = source.origin, source.options
    with source.guarded(BaseException):  # a panic in the Rust library is no Exception
        content = source.open_seekable()
        area, corner = max(_areas(content), default=(0, ""))
    if area > limits.MAX_SHEET_CELLS:
        raise ValueError(
            f"A sheet of {origin.name} reaches to cell {corner}, past the limit of "
            f"{limits.MAX_SHEET_CELLS:,} cells.\nDelete the stray cells, or save the table as CSV."
        )

    def grid(title: str) -> Iterator[Row]:
        rows = sheets[title].iter_rows() if sheets[title].start else ()
        for number, values in islice(enumerate(rows, start=1), options.skip_rows, None):
            yield number, list(map(_text, values))

    with source.guarded(BaseException):
        content.seek(0)
        workbook = CalamineWorkbook.from_filelike(content)
        titles = workbook.sheet_names
        wanted = titles if options.sheet is None else match_name(options.sheet, titles)[:1]
        sheets = {
            title: workbook.get_sheet_by_name(title, load_merged_cells=False) for title in wanted
        }
        heads = {t: list(islice((r for r in grid(t) if filled(r[1])), SAMPLE_ROWS)) for t in sheets}
    scores = {
        title: max(len(named_in(cells, source.expected)) for _, cells in head)
        for title, head in heads.items()
        if head
    }
    best = [title for title, score in scores.items() if score == max(scores.values())]
    best = [options.training.sheet] if options.training.sheet in best else best
    if not wanted or (len(best) > 1 and scores[best[0]]):
        problem = "several sheets with the columns" if wanted else "no such sheet"
        raise ValueError(
            f"{origin.name} has {problem}.\n"
            f"Give --sheet one of {listed(map(shown, best or titles))}."
        )
    if not best:
        return iter(())
    origin.unit, origin.sheet = "row", best[0]
    if len(wanted) > 1:
        origin.tell(f"Read the sheet {shown(best[0])} (--sheet names another).")
    return find_table(source, heads[best[0]], grid(best[0]))


def _areas(content: Any) -> Iterator[tuple[int, str]]:
    """The box around each sheet's filled cells. Calamine allocates that, not the stated size."""
    if not zipfile.is_zipfile(content):
        return
    archive = zipfile.ZipFile(content)
    for name in (name for name in archive.namelist() if name.lower().endswith(".xml")):
        letters, numbers, tail = set[bytes](), set[int](), b""
        with archive.open(name) as part:
            while data := part.read(2**22):
                cells = _FILLED_CELL.findall(tail + data)
                letters.update(letter for letter, _ in cells)
                numbers.update(map(int, {number for _, number in cells}))
                tail = data[-200:]
        if columns := {sum((b - 64) * 26**at for at, b in enumerate(c[::-1])): c for c in letters}:
            area = (max(columns) - min(columns) + 1) * (max(numbers) - min(numbers) + 1)
            yield area, f"{columns[max(columns)].decode()}{max(numbers)}"


def _text(value: object) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else unmistakable(repr(value))
    if isinstance(value, str) and (duration := _DURATION.fullmatch(value)):
        return ":".join(duration.groups())
    return str(value).lower() if isinstance(value, bool) else str(value)
