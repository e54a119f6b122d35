"""The progress lines of `verbose=True`, on standard error."""

import math
import sys
from collections.abc import Sequence

from paritree.budget import Effort, Progress
from paritree.model import Result

_QUIET_SECONDS = 0.5  # between two lines that show a change
_HEARTBEAT_SECONDS = 10.0  # between two that show none


class ProgressPrinter:
    """Whole lines, so that a log file and a notebook read as well as a terminal."""

    def __init__(self) -> None:
        self._shown: tuple[float | None, float] | None = None
        self._shown_at = -math.inf

    def __call__(self, progress: Progress) -> None:
        standing = (progress.objective, progress.lower_bound)
        pause = _HEARTBEAT_SECONDS if standing == self._shown else _QUIET_SECONDS
        if progress.seconds - self._shown_at >= pause:
            self._shown, self._shown_at = standing, progress.seconds
            _print_standing(progress.seconds, progress.solver, *standing)

    def finish(self, result: Result, efforts: Sequence[Effort] = ()) -> None:
        _print_efforts(efforts)
        _print_standing(result.seconds, result.status, result.objective, result.lower_bound)


def print_line(line: str) -> None:
    print(line.rstrip("\n"), file=sys.stderr, flush=True)


def _print_efforts(efforts: Sequence[Effort]) -> None:
    """A line for each subsolver, summed over the fit's searches."""
    if efforts:
        print_line(f"{'subsolver':>21}{'turns':>8}{'work':>18}{'better trees':>14}")
    for name in dict.fromkeys(effort[0] for effort in efforts):
        own = [effort[1:] for effort in efforts if effort[0] == name]
        turns, work, gains = map(sum, zip(*own, strict=True))
        print_line(f"{name:>21}{turns:8,}{work:18,}{gains:14,}")


def _print_standing(seconds: float, stage: str, best: float | None, lower_bound: float) -> None:
    tree = "no tree yet" if best is None else f"best tree {best:,.10g}"
    print_line(f"{seconds:7.1f} s  {stage}: {tree}, lower bound {lower_bound:,.10g}")
