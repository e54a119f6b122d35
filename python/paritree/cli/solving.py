"""Running a fit with live progress, such that Ctrl-C still gives its tree."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from paritree.budget import Progress, ProgressCallback
from paritree.cli.console import LiveLine
from paritree.cli.parameters import class_weight, cluster, favourable, read_settings
from paritree.cli.summary import amount
from paritree.cli.training import Rows, Training, read_training
from paritree.data import factorize
from paritree.errors import FitInterrupted
from paritree.fitting.fit import fit
from paritree.fitting.settings import Settings
from paritree.model import Model


@contextmanager
def prepared(args: argparse.Namespace) -> Iterator[tuple[Training, Settings]]:
    """The rows and the settings that the flags give. A cluster stays connected meanwhile."""
    settings = read_settings(args)
    with cluster(args.scheduler) as executor:
        training, settings = read_training(args, settings)
        labels = factorize(training.rows.labels).categories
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


def fit_rows(
    rows: Rows, settings: Settings, title: str = "", seconds_spent: float = 0.0
) -> tuple[Model, bool]:
    """The model, and whether Ctrl-C cut its fit short."""
    cases = rows.cases
    with live_progress(settings, title) as progress:
        try:
            return fit(
                cases.features,
                cases.labels,
                cases.weights,
                settings=settings,
                progress=progress,
                seconds_spent=seconds_spent,
                **cases.metadata,
            ), False
        except FitInterrupted as stop:
            return stop.model, True
