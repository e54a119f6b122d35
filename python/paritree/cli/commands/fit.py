"""`paritree fit`."""

import time
from dataclasses import dataclass
from functools import partial
from typing import Any

from paritree.cli.console import print_json, print_result
from paritree.cli.declaring import flag
from paritree.cli.outputs import check_outputs
from paritree.cli.review import FoldFlags, ReviewFlags, folds_for, review
from paritree.cli.solving import prepared, solve_live
from paritree.cli.values import share, whole
from paritree.fitting.fit import fit
from paritree.fitting.near_optimal import USUAL_LOSS, find_near_optimal


@dataclass(frozen=True, kw_only=True)
class Command(ReviewFlags, FoldFlags):
    title = "results"

    near_optimal: int | None = flag(
        "K", "list the best K trees on different columns", type=whole(1)
    )
    max_accuracy_loss: float | None = flag(
        "LOSS", "how far below the best they may be (default: 0.01)", type=share
    )


def run(flags: Command) -> int:
    if flags.max_accuracy_loss is not None and flags.near_optimal is None:
        raise ValueError("--max-accuracy-loss limits a list of trees.\nGive --near-optimal K too.")
    check_outputs({"--output": flags.output, "--report": flags.report}, *flags.inputs)
    started = time.monotonic()
    with prepared(flags) as (training, settings):
        known: dict[str, Any] = {"folds": folds_for(training, settings, flags.cv)}
        if flags.near_optimal is None:
            reading = time.monotonic() - started
            model, interrupted = solve_live(fit, training.rows, settings, seconds_spent=reading)
        else:
            loss = USUAL_LOSS if flags.max_accuracy_loss is None else flags.max_accuracy_loss
            find = partial(find_near_optimal, k=flags.near_optimal, max_accuracy_loss=loss)
            known["shortlist"], interrupted = solve_live(find, training.rows, settings)
            model = known["shortlist"].models[0]
        done = review(model, training, settings, flags, interrupted=interrupted, **known)
    if flags.json:
        print_json(done.to_dict())
    else:
        print_result(str(done))
    return done.exit_status
