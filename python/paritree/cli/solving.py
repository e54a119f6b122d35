"""Running a fit with live progress, such that Ctrl-C still gives its tree."""

import argparse
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from paritree.budget import Progress, ProgressCallback
from paritree.cli.console import LiveLine
from paritree.cli.parameters import class_weight, cluster, favourable, read_settings
from paritree.cli.summary import amount
from paritree.cli.training import Training, read_training
from paritree.errors import FitInterrupted
from paritree.fitting.settings import Settings
from paritree.problem.cases import Cases

Found = TypeVar("Found")


@contextmanager
def prepared(args: argparse.Namespace) -> Iterator[tuple[Training, Settings]]:
    """The rows and the settings that the flags give. A cluster stays connected meanwhile."""
    settings = read_settings(args)
    with cluster(args.scheduler) as executor:
        training, settings = read_training(args, settings)
        labels = training.classes
        matters = args.sensitive or settings.restrictions().keys() - {"min_samples_leaf"}
        yield (
            training,
            replace(
                settings,
                pos_label=favourable(args.positive, labels) if args.positive or matters else None,
                class_weight=class_weight(args.class_weight, labels),
                executor=executor,
            ),
        )


@contextmanager
def live_progress(settings: Settings, title: str = "") -> Iterator[ProgressCallback | None]:
    with LiveLine() as live:

        def show(progress: Progress) -> None:
            best = progress.objective
            live.update(
                f"{title}{progress.seconds:.1f} s   "
                f"{'no tree yet' if best is None else 'best tree ' + amount(best)}   "
                f"lower bound {amount(progress.lower_bound)}   (Ctrl-C keeps the best)"
            )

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
