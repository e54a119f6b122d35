"""`paritree challenge`."""

import argparse
from dataclasses import replace
from typing import Any

from paritree.auditing.proxies import find_proxies
from paritree.cli.console import DONE, FAILED, INTERRUPTED, notice, print_json, print_result
from paritree.cli.flags import add_reading_flags, share
from paritree.cli.outputs import check_outputs
from paritree.cli.parameters import add_parameter_flags
from paritree.cli.review import add_cv_flag, add_result_flags, folds_for, report, review
from paritree.cli.solving import prepared, solve_live
from paritree.cli.summary import describe_model
from paritree.cli.training import add_training_flags
from paritree.text import printable, tabulate
from paritree.validation.alternative import Alternative, find_alternative
from paritree.validation.assessment import assess, audit_arguments
from paritree.validation.evidence import Evidence


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_training_flags(parser)
    add = parser.add_argument_group("the incumbent").add_argument
    add("--predictions", required=True, metavar="COL", help="the column with its decisions")
    add(
        "--max-accuracy-loss",
        type=share,
        default=0,
        metavar="LOSS",
        help="how much less accurate a tree may be (default: 0)",
    )
    add_parameter_flags(parser)
    add_cv_flag(add_result_flags(parser))
    add_reading_flags(parser)


def run(args: argparse.Namespace) -> int:
    if not args.sensitive:
        raise ValueError(
            "A challenge compares groups.\nName the column of groups with --sensitive."
        )
    check_outputs({"--output": args.output, "--report": args.report}, args.data)
    with prepared(args) as (training, settings):
        folds = folds_for(training, replace(settings, max_disparity=1), args)
        found, interrupted = solve_live(
            find_alternative, training.rows, settings, max_accuracy_loss=args.max_accuracy_loss
        )
        held = None
        if (aside := training.holdout) is not None:
            arguments = audit_arguments(aside, settings, training.classes)
            held = assess(aside, aside.incumbent, settings, **arguments)
        known: dict[str, Any] = {
            "settings": found.settings,
            "alternative": found,
            "incumbent_holdout": held,
        }
        done = None
        if found.model is not None:
            done = review(
                found.model, training, settings, args, interrupted=interrupted, folds=folds, **known
            )
    evidence = done.evidence if done else Evidence(model=None, **known)
    if done is None and args.output is not None:
        notice(f"There is no tree to save in {args.output}.")
    if done is None and args.report is not None:
        report(evidence, training.source, training.sha256, args)
    if args.json:
        figures = {"model": done and done.to_dict(), "incumbent_holdout": held and held.to_dict()}
        print_json(found.to_dict() | figures)
    else:
        print_result(_describe(found, evidence))
    if done is not None:
        return done.exit_status
    if interrupted:
        return INTERRUPTED
    return DONE if found.status == "infeasible" else FAILED


def _describe(found: Alternative, evidence: Evidence) -> str:
    model, parts = found.model, [str(found)]
    if model is not None:
        parts.insert(0, describe_model(model, find_proxies(model.tree)))
    if (held := evidence.incumbent_holdout) is not None:
        table = tabulate(evidence.holdout_table())
        title = f"On {held.rows:,} held-out rows, with 95% intervals:"
        parts.append("\n".join([title, *table, printable(evidence.holdout_remark())]).rstrip())
    if evidence.cross_validation is not None:
        parts.append(str(evidence.cross_validation))
    return "\n\n".join(parts)
