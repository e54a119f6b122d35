"""What a run of `paritree stream` keeps in its checkpoint beside the learner."""

from dataclasses import dataclass, field
from typing import Annotated, Any

import msgspec

from paritree.cli.stream.waiting import Waiting
from paritree.io import ColumnFormat
from paritree.stream.checkpoint import read_checkpoint, refusing_damage, require
from paritree.stream.learner import Stream
from paritree.stream.scores import Scores

_Count = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
_Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
_MOST_POINTS = 512
_CONVENTIONS = {"number": ("", ".", ","), "date": ("", "dmy", "mdy"), "category": ("",)}


@dataclass(frozen=True)
class Point:
    """The end of a window: the figures of all rows so far, and of the window's own."""

    rows: _Count
    nodes: _Count
    accuracy: _Share | None = None
    disparity: _Share | None = None
    window_accuracy: _Share | None = None
    window_disparity: _Share | None = None

    @classmethod
    def of(cls, total: Scores, own: Scores) -> "Point":
        return cls(
            total.rows, total.nodes, total.accuracy, total.disparity, own.accuracy, own.disparity
        )


@dataclass
class RunState:
    flags: dict[str, Any] = field(default_factory=dict)  # those that say how rows are read
    formats: dict[str, ColumnFormat | None] = field(default_factory=dict)
    position: tuple[_Count, _Count] | None = None  # a file's rows and their checksum; not a pipe's
    windows: int = 0
    step: Annotated[int, msgspec.Meta(ge=1)] = 1
    points: list[Point] = field(default_factory=list)  # of every `step`th window
    last: Point | None = None
    written: tuple[str, _Count] | None = None  # the path and the size of --output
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

    def to_json(self) -> Any:
        return msgspec.to_builtins(self, enc_hook=Waiting.to_json)


def read_run(path: str) -> tuple[Stream, RunState]:
    stream, saved = read_checkpoint(path)
    with refusing_damage(path):
        state = msgspec.convert(saved or {}, RunState, dec_hook=Waiting.from_json)
        require(all(f.convention in _CONVENTIONS[f.kind] for f in state.formats.values() if f))
    return stream, state
