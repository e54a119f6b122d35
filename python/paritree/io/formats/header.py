"""Finding the row of column names among titles, and making the names usable."""

import re
from collections.abc import Sequence

from paritree.data.spelling import GAP_WORDS, name_key
from paritree.io.numbers import is_number
from paritree.io.sheet import Row, check_width
from paritree.io.source import Source
from paritree.io.text import clean_text, listed, shown

_GAPS = GAP_WORDS - {"-"}  # which, in a row of units, marks a plain number
_INDEX_NAME = re.compile(r"|Unnamed: 0(\.\d)?|__index_level_\d__|\.\.\.1")


def filled(cells: Sequence[str]) -> list[str]:
    """The cells that hold more than space, or DOS's mark for the end of a file."""
    return [text for cell in cells if (text := cell.replace("\x1a", "").strip())]


def extent(cells: Sequence[str]) -> int:
    """The number of cells up to the last that is not blank."""
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return end


def named_in(cells: Sequence[str], expected: Sequence[str]) -> list[int]:
    """The positions of the cells that spell one of the expected names."""
    keys = {name_key(name) for name in expected}
    named = enumerate(cells if keys else ())
    return [at for at, cell in named if name_key(clean_text(cell[:500])) in keys]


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
        if positions and score > most and (wide[index] or len(cells) >= usual):
            at = slice(positions[0], positions[0] + 1)
            if not any(other[at] == cells[at] and other != cells for other in rows):
                best, most = index, score
                if len(positions) >= len(expected) and wide[index]:
                    break
    return best


def is_second_header(cells: Sequence[str], below: Sequence[Row]) -> bool:
    """Whether a row holds units or names: words where numbers or a few categories follow."""
    marked = {at: text for at, c in enumerate(cells) if (text := c.strip()).casefold() not in _GAPS}
    if any(map(is_number, marked.values())):
        return False
    numeric = repetitive = 0
    for at, text in marked.items():
        column = filled([row[at] for _, row in below if at < len(row)])
        if sum(map(is_number, column[:20])) > 0.8 * len(column[:20]):
            numeric += 1
        elif text in column:  # a row that shares a value with those below is data
            return False
        else:
            repetitive += len(set(column)) < len(column) / 4
    return 2 * numeric + repetitive >= 4 or (numeric == 1 == len(marked) and len(cells) > 2)


def name_columns(source: Source, header: Sequence[str]) -> None:
    """Give every column a name of its own, and note those in front that label the rows."""
    check_width(len(header))
    origin, no_escape = source.origin, source.options.no_escape
    origin.header = list(header)
    given = [" ".join(clean_text(cell, no_escape=no_escape).split()) for cell in header]
    reserved, taken, changes = set(given), set[str](), []
    copies: dict[str, int] = {}
    for position, original in enumerate(given, start=1):
        name = stem = original or f"column_{position}"
        while name in taken or (name != original and name in reserved):
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem}_{copies[stem]}"
        if name != original:
            why = f"repeats {shown(original)}" if original else "has no name"
            changes.append(f"column {position} {why} and is called {shown(name)}")
        if reserved != {""} and len(origin.kinds) == len(taken) and _INDEX_NAME.fullmatch(original):
            origin.kinds[name] = "unnamed"
        taken.add(name)
        origin.names.append(name)
    if changes and reserved != {""}:
        origin.tell(f"In the header, {listed(changes, 3)}.")
