"""A report goes to many readers, so it gives no count of one to four people."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from paritree.auditing.printing import Row
from paritree.auditing.result import Rate

HIDDEN = "hidden"
_FEWEST = 5
_FEW = f"under {_FEWEST}"
_COUNTED = re.compile(rf"(?<![\w.,])[1-{_FEWEST - 1}] (row|gap|cell|value|record)s?\b")


def is_few(count: float | None) -> bool:
    return count is not None and 0 < round(count) < _FEWEST


def gives_away(cell: Any) -> bool:
    """Whether a rate, times the people that it is taken over, is such a count or leaves one."""
    return isinstance(cell, Rate) and (is_few(cell.count) or is_few(cell.out_of - cell.count))


def people(count: float) -> str:
    return _FEW if is_few(count) else f"{count:,.0f}"


def parts_of_total(counts: Iterable[int]) -> list[str]:
    """The total would give the hidden counts away by subtraction, so the next is rounded too."""
    counts = list(counts)
    shown = list(map(people, counts))
    if _FEW in shown and (others := [count for count in counts if count >= _FEWEST]):
        least = min(others)
        shown[counts.index(least)] = f"about {max(10, round(least, -1)):,}"
    return shown


def concealed(rows: list[Row]) -> Iterator[Row]:
    """A figure that gives a few people away goes, with the later ones that are made from it."""
    size = "count" if "count" in rows[0] else "rows"
    sizes = [row.get(size, 0) for row in rows]
    for row, whole, shown in zip(rows, sizes, parts_of_total(sizes), strict=True):
        hide, cells = is_few(whole), {}
        for name, cell in row.items():
            hide |= gives_away(cell)
            if name != "shortfall" and isinstance(cell, int) and is_few(whole - cell):
                cell = HIDDEN
            cells[name] = HIDDEN if hide and not isinstance(cell, str | None) else cell
        yield cells | ({size: shown} if size in row else {})


def masked(notice: str) -> str:
    return _COUNTED.sub(rf"{_FEW} \1s", notice)
