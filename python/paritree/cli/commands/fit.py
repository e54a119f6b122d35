"""`paritree fit`."""

import argparse
import time

from paritree.cli.console import print_json, print_result
from paritree.cli.flags import add_reading_flags
from paritree.cli.outputs import check_outputs
from paritree.cli.parameters import add_parameter_flags
from paritree.cli.review import add_cv_flag, add_result_flags, folds_for, review
from paritree.cli.solving import prepared, solve_live
from paritree.cli.training import add_training_flags
from paritree.fitting.fit import fit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_training_flags(parser)
    add_parameter_flags(parser)
    add_cv_flag(add_result_flags(parser))
    add_reading_flags(parser)


def run(args: argparse.Namespace) -> int:
    check_outputs({"--output": args.output, "--report": args.report}, args.data)
    started = time.monotonic()
    with prepared(args) as (training, settings):
        folds = folds_for(training, settings, args)
        reading = time.monotonic() - started
        model, interrupted = solve_live(fit, training.rows, settings, seconds_spent=reading)
        done = review(model, training, settings, args, interrupted=interrupted, folds=folds)
    if args.json:
        print_json(done.to_dict())
    else:
        print_result(str(done))
    return done.exit_status
