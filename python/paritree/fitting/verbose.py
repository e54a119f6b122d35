"""The progress lines of `verbose=True`, on standard error."""

import math
import sys

from paritree.budget import Progress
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

    def finish(self, result: Result) -> None:
        _print_standing(result.seconds, result.status, result.objective, result.lower_bound)


def print_line(line: str) -> None:
    print(line.rstrip("\n"), file=sys.stderr, flush=True)


def _print_standing(seconds: float, stage: str, best: float | None, lower_bound: float) -> None:
    tree = "no tree yet" if best is None else f"best tree {best:,.10g}"
    print_line(f"{seconds:7.1f} s  {stage}: {tree}, lower bound {lower_bound:,.10g}")
