"""`paritree fit`."""

import time
from dataclasses import dataclass

from paritree.cli.console import print_json, print_result
from paritree.cli.outputs import check_outputs
from paritree.cli.review import FoldFlags, ReviewFlags, folds_for, review
from paritree.cli.solving import prepared, solve_live
from paritree.fitting.fit import fit


@dataclass(frozen=True, kw_only=True)
class Command(ReviewFlags, FoldFlags):
    pass


def run(flags: Command) -> int:
    check_outputs({"--output": flags.output, "--report": flags.report}, *flags.inputs)
    started = time.monotonic()
    with prepared(flags) as (training, settings):
        folds = folds_for(training, settings, flags.cv)
        reading = time.monotonic() - started
        model, interrupted = solve_live(fit, training.rows, settings, seconds_spent=reading)
        done = review(model, training, settings, flags, interrupted=interrupted, folds=folds)
    if flags.json:
        print_json(done.to_dict())
    else:
        print_result(str(done))
    return done.exit_status
