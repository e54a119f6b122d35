"""What a run of `paritree stream` keeps in its checkpoint beside the learner."""

from dataclasses import asdict, dataclass, field
from typing import Any

from paritree.io import ColumnFormat
from paritree.io.dates import USUAL_FIRST_YEAR
from paritree.stream.checkpoint import MALFORMED, damaged, read_checkpoint, require, typed
from paritree.stream.learner import Stream
from paritree.stream.scores import CELLS

_MOST_POINTS = 512
_CONVENTIONS = {"number": ("", ".", ","), "date": ("", "dmy", "mdy"), "category": ("",)}


@dataclass(frozen=True)
class Point:
    """The end of a window: the outcomes of all rows so far, and of the window's own."""

    total: list[int]
    own: list[int]
    nodes: int


@dataclass
class RunState:
    flags: dict[str, Any] = field(default_factory=dict)  # those that say how rows are read
    formats: dict[str, ColumnFormat | None] = field(default_factory=dict)
    position: list[int] | None = None  # the count and the checksum of a file's rows; not a pipe's
    windows: int = 0
    step: int = 1
    points: list[Point] = field(default_factory=list)  # of every `step`th window
    last: Point | None = None

    def add(self, point: Point) -> None:
        self.last = point
        self.windows += 1
        if self.windows % self.step == 0:
            self.points.append(point)
        if len(self.points) >= _MOST_POINTS:
            self.points, self.step = self.points[1::2], 2 * self.step

    @property
    def course(self) -> list[Point]:
        ends_short = self.last is not None and self.windows % self.step
        return [*self.points, self.last] if self.last and ends_short else self.points

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def read_run(path: str) -> tuple[Stream, RunState]:
    stream, saved = read_checkpoint(path)
    if stream.settings.window is not None:
        raise ValueError(
            f"{path} holds a FairWindowEnsemble, and this command trains one tree.\n"
            "Open it with paritree.load, or give another --checkpoint."
        )
    try:
        return stream, RunState() if saved is None else _from_json(saved)
    except MALFORMED:
        raise damaged(path) from None


def _from_json(saved: dict[str, Any]) -> RunState:
    require(typed(saved["step"], int) >= 1)
    return RunState(
        flags=typed(saved["flags"], dict),
        formats={name: _format(entry) for name, entry in typed(saved["formats"], dict).items()},
        position=None if saved["position"] is None else _counts(saved["position"], 2),
        windows=typed(saved["windows"], int),
        step=saved["step"],
        points=[_point(point) for point in typed(saved["points"], list)],
        last=None if saved["last"] is None else _point(saved["last"]),
    )


def _format(saved: Any) -> ColumnFormat | None:
    if saved is None:
        return None
    require(saved["convention"] in _CONVENTIONS[saved["kind"]])
    year = typed(saved.get("first_year", USUAL_FIRST_YEAR), int)
    return ColumnFormat(saved["kind"], saved["convention"], typed(saved["unit"], str), year)


def _counts(saved: Any, length: int) -> list[int]:
    require(len(typed(saved, list)) == length and all(0 <= typed(n, int) < 2**63 for n in saved))
    return list(saved)


def _point(saved: Any) -> Point:
    cells = len(saved["total"]) // CELLS * CELLS
    (nodes,) = _counts([saved["nodes"]], 1)
    return Point(_counts(saved["total"], cells), _counts(saved["own"], cells), nodes)
