"""What a run of `paritree stream` keeps in its checkpoint beside the learner."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from paritree.cli.stream.waiting import Waiting
from paritree.io import ColumnFormat
from paritree.io.dates import USUAL_FIRST_YEAR
from paritree.stream.checkpoint import MALFORMED, damaged, read_checkpoint, require, typed
from paritree.stream.learner import Stream
from paritree.stream.scores import CELLS, Scores, score

_MOST_POINTS = 512
_CONVENTIONS = {"number": ("", ".", ","), "date": ("", "dmy", "mdy"), "category": ("",)}


@dataclass(frozen=True)
class Point:
    """The end of a window: the figures of all rows so far, and of the window's own."""

    rows: int
    nodes: int
    accuracy: float | None = None
    disparity: float | None = None
    window_accuracy: float | None = None
    window_disparity: float | None = None

    @classmethod
    def of(cls, total: Scores, own: Scores) -> "Point":
        return cls(
            total.rows, total.nodes, total.accuracy, total.disparity, own.accuracy, own.disparity
        )


@dataclass
class RunState:
    flags: dict[str, Any] = field(default_factory=dict)  # those that say how rows are read
    formats: dict[str, ColumnFormat | None] = field(default_factory=dict)
    position: list[int] | None = None  # the count and the checksum of a file's rows; not a pipe's
    windows: int = 0
    step: int = 1
    points: list[Point] = field(default_factory=list)  # of every `step`th window
    last: Point | None = None
    missing: list[str] = field(default_factory=list)  # for the files that are decided later
    written: tuple[str, int] | None = None  # the path and the size of --output
    waiting: Waiting = field(default_factory=Waiting)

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
        return asdict(replace(self, waiting=Waiting())) | {"waiting": self.waiting.to_json()}


def read_run(path: str) -> tuple[Stream, RunState]:
    stream, saved = read_checkpoint(path)
    try:
        return stream, RunState() if saved is None else _from_json(saved)
    except MALFORMED:
        raise damaged(path) from None


def _from_json(saved: dict[str, Any]) -> RunState:
    require(typed(saved["step"], int) >= 1)
    written = saved["written"]
    return RunState(
        flags=typed(saved["flags"], dict),
        formats={name: _format(entry) for name, entry in typed(saved["formats"], dict).items()},
        position=None if saved["position"] is None else _counts(saved["position"], 2),
        windows=typed(saved["windows"], int),
        step=saved["step"],
        points=[_point(point) for point in typed(saved["points"], list)],
        last=None if saved["last"] is None else _point(saved["last"]),
        missing=[typed(text, str) for text in typed(saved["missing"], list)],
        written=(typed(written[0], str), _counts(written[1:], 1)[0]) if written else None,
        waiting=Waiting.from_json(saved["waiting"]),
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
    if "total" in saved:  # version 1 kept two groups' counts
        (nodes,) = _counts([saved["nodes"]], 1)
        total, own = (score(_counts(saved[key], 2 * CELLS), (), nodes) for key in ("total", "own"))
        return Point.of(total, own)
    rows, nodes, *shares = vars(point := Point(**saved)).values()
    _counts([rows, nodes], 2)
    require(all(share is None or 0 <= typed(share, float) <= 1 for share in shares))
    return point
