"""Finding the row of column names among titles, and making the names usable."""

from collections.abc import Sequence

from paritree.io.numbers import MISSING_NUMBERS, is_number
from paritree.io.options import ReadOptions
from paritree.io.records import Row, check_width
from paritree.io.text import clean_text, listed, name_key, shown

_UNIT_LENGTH = 16
_GAPS = MISSING_NUMBERS - {"-"}  # which, in a row of units, marks a plain number


def filled(cells: Sequence[str]) -> list[str]:
    return [text for cell in cells if (text := cell.strip(" \t\r\n\xa0\0\x1a"))]


def extent(cells: Sequence[str]) -> int:
    """The number of cells up to the last that is not blank."""
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return end


def named_in(cells: Sequence[str], expected: Sequence[str]) -> list[int]:
    """The positions of the cells that spell one of the expected names."""
    keys = {name_key(name) for name in expected}
    return [at for at, cell in enumerate(cells) if name_key(clean_text(cell[:500])) in keys]


def find_header(sample: Sequence[Row], expected: Sequence[str]) -> int:
    """The index of the header among a file's first rows, none of them blank."""
    rows = [cells for _, cells in sample]
    sizes = [len(filled(cells)) for cells in rows]
    usual = max(1, sorted(sizes)[len(sizes) * 3 // 4])
    wide = [size > usual / 2 for size in sizes]
    best, most = wide.index(True), (0, False)
    # The names that the user asked for are the best evidence, unless they are values too.
    for index, cells in enumerate(rows):
        positions = named_in(cells, expected)
        score = (len(positions), wide[index])
        if positions and score > most and not _recurs(rows, index, positions[0]):
            if wide[index] or len(cells) >= usual:
                best, most = index, score
            if len(positions) >= len(expected) and wide[index]:
                break
    return best


def _recurs(rows: list[list[str]], index: int, at: int) -> bool:
    row = rows[index]
    return any(other[at : at + 1] == [row[at]] and other != row for other in rows)


def is_units_row(cells: Sequence[str], below: Sequence[Row]) -> bool:
    """Whether a row has short words over columns of numbers, and no number at all."""
    numeric = {
        at
        for at in range(len(cells))
        if (column := filled([row[at] for _, row in below[:20] if at < len(row)]))
        and sum(map(is_number, column)) > 0.8 * len(column)
    }
    marked = {at for at, cell in enumerate(cells) if cell.strip().casefold() not in _GAPS}
    if any(is_number(cells[at]) or len(cells[at]) > _UNIT_LENGTH for at in marked):
        return False
    values = {cell.strip() for _, row in below for cell in row}
    # A row that shares a value with those below is data, however many numbers it lacks.
    if any(cells[at].strip() in values for at in marked - numeric):
        return False
    return len(marked & numeric) >= 2 or (len(cells) > 2 and len(marked) == 1 and marked <= numeric)


def column_names(cells: Sequence[str], options: ReadOptions, notices: list[str]) -> list[str]:
    """A name for every column, each different from the others."""
    check_width(len(cells))
    given = [" ".join(clean_text(cell, no_escape=options.no_escape).split()) for cell in cells]
    reserved = set(given)
    names: dict[str, None] = {}
    copies: dict[str, int] = {}
    changes = []
    for position, original in enumerate(given, start=1):
        name = stem = original or f"column_{position}"
        while name in names or (name != original and name in reserved):
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem}_{copies[stem]}"
        if name != original:
            why = f"repeats {shown(original)}" if original else "has no name"
            changes.append(f"column {position} {why} and is called {shown(name)}")
        names[name] = None
    if changes and not options.no_header:
        notices.append(f"In the header, {listed(changes, 3)}.")
    return list(names)
