"""A report goes to many readers, so it gives no count of one to four people."""

import re
from collections.abc import Iterable

from paritree.auditing.result import Estimate, Rate

_FEWEST = 5
_FEW = f"under {_FEWEST}"
_COUNTED = re.compile(rf"(?<![\w.,])[1-{_FEWEST - 1}] (row|gap|cell|value|record)s?\b")


def is_few(count: float | None) -> bool:
    return count is not None and 0 < round(count) < _FEWEST


def gives_away(estimate: Estimate) -> bool:
    """Whether a rate, times the people that it is taken over, is such a count or leaves one."""
    return isinstance(estimate, Rate) and (
        is_few(estimate.count) or is_few(estimate.out_of - estimate.count)
    )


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


def masked(notice: str) -> str:
    return _COUNTED.sub(rf"{_FEW} \1s", notice)
