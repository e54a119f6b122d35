"""Running a fit with live progress, such that Ctrl-C still gives its tree."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from paritree.budget import Progress, ProgressCallback
from paritree.cli.console import LiveLine
from paritree.cli.parameters import class_weight, cluster, favourable, read_settings
from paritree.cli.summary import amount
from paritree.cli.training import Training, TrainingFlags, read_training
from paritree.errors import FitInterrupted
from paritree.fitting.settings import Settings
from paritree.problem.cases import Cases

Found = TypeVar("Found")
_HINT = "  (Ctrl-C keeps the best)"


@contextmanager
def prepared(
    flags: TrainingFlags, predictions: str | None = None, **defaults: Any
) -> Iterator[tuple[Training, Settings]]:
    """The rows and the settings that the flags give. A cluster stays connected meanwhile."""
    settings = read_settings(flags, **defaults)
    if settings.compares_groups and not flags.sensitive:
        raise ValueError("A bound compares groups.\nName the column of groups with --sensitive.")
    if flags.scheduler is not None and settings.solver != "search":
        raise ValueError("Only the search runs on a cluster.\nLeave out --scheduler or --solver.")
    with cluster(flags.scheduler) as executor:
        training, settings = read_training(flags, settings, predictions)
        yield (
            training,
            replace(
                settings,
                pos_label=favourable(flags.positive, training.classes),
                class_weight=class_weight(flags.class_weight, training.classes),
                executor=executor,
            ),
        )


@contextmanager
def live_progress(settings: Settings, title: str = "") -> Iterator[ProgressCallback | None]:
    with LiveLine() as live:

        def show(progress: Progress) -> None:
            best = progress.objective
            line = (
                f"{title}{progress.seconds:.1f} s  "
                f"{'no tree yet' if best is None else 'best tree ' + amount(best)}  "
                f"lower bound {amount(progress.lower_bound)}"
            )
            live.update(line + _HINT * (len(line + _HINT) < 80))

        yield show if live.enabled and not settings.verbose else None


def solve_live(
    solve: Callable[..., Found], rows: Cases, settings: Settings, title: str = "", **more: Any
) -> tuple[Found, bool]:
    """What `solve` finds, and whether Ctrl-C cut it short."""
    with live_progress(settings, title) as progress:
        try:
            return solve(rows, settings, progress, **more), False
        except FitInterrupted as stop:
            return stop.model, True
