"""`paritree frontier`."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from paritree.cli.console import DONE, INTERRUPTED, notice, print_json, print_result
from paritree.cli.flags import add_reading_flags, share
from paritree.cli.outputs import check_outputs
from paritree.cli.parameters import add_parameter_flags
from paritree.cli.policy import read_policy
from paritree.cli.review import add_result_flags, review
from paritree.cli.solving import prepared, solve_live
from paritree.cli.summary import amount
from paritree.cli.training import add_training_flags
from paritree.export.plots import frontier_svg
from paritree.fitting.frontier.trace import pick, table_of, trace_frontier
from paritree.model import Model
from paritree.model.atomic import write_atomically
from paritree.problem.constraints import Parity
from paritree.text import align, describe_figure
from paritree.validation.assessment import Assessment, assess_tree


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_training_flags(parser)
    add = parser.add_argument_group("the frontier").add_argument
    add(
        "--disparities",
        type=lambda text: [share(part) for part in text.split(",")],
        nargs="+",
        action="extend",
        metavar="E",
        help="fit only these bounds, not every trade-off",
    )
    add(
        "--max-accuracy-loss",
        type=share,
        metavar="LOSS",
        help="pick the least disparate tree within this much of the best accuracy",
    )
    add_parameter_flags(parser, depth=2)
    add_result_flags(parser).add_argument("--plot", metavar="FILE", help="draw the curve, as SVG")
    add_reading_flags(parser)


def run(args: argparse.Namespace) -> int:
    if not args.sensitive:
        raise ValueError("A frontier compares groups.\nName the column of groups with --sensitive.")
    check_outputs(
        {"--output": args.output, "--report": args.report, "--plot": args.plot}, args.data
    )
    bounds = args.disparities and [bound for listed in args.disparities for bound in listed]
    if not bounds and (args.confidence or args.scheduler or args.solver == "highs"):
        raise ValueError(
            "--confidence, --scheduler and --solver highs fit one bound at a time.\n"
            "List the bounds with --disparities."
        )
    if bounds and args.max_disparity is None and "max_disparity" not in read_policy(args.policy):
        args.max_disparity = max(bounds)
    with prepared(args) as (training, settings):
        models, interrupted = solve_live(
            trace_frontier, training.rows, settings, disparities=bounds
        )
        # A listed bound is one to test a tree against. A tree's own disparity is not.
        rules = [
            replace(settings, max_disparity=model.settings["max_disparity"]) if bounds else settings
            for model in models
        ]
        chosen, picked = _choose(models, args), None
        if chosen is not None:
            is_whole = not bounds and not settings.compares_groups and not settings.listed(Parity)
            picked = review(
                models[chosen],
                training,
                rules[chosen],
                args,
                interrupted=interrupted,
                unconstrained=models[0].result if is_whole else None,
            )
    aside = training.holdout
    holdouts = [assess_tree(m.tree, aside, r) for m, r in zip(models, rules, strict=True) if aside]
    if args.plot is not None:
        _plot(models, chosen, args.plot)
    if args.json:
        print_json(_document(models, holdouts, chosen) | {"model": picked and picked.to_dict()})
    else:
        print_result(_table(models, holdouts, chosen))
        if picked is not None:
            print_result(f"\nPoint {chosen}:\n{picked}")
    if picked is not None:
        return picked.exit_status
    return INTERRUPTED if interrupted else DONE


def _choose(models: Sequence[Model], args: argparse.Namespace) -> int | None:
    if args.max_accuracy_loss is None:
        if args.output is None and args.report is None:
            return None
        notice("Picked the most accurate tree (--max-accuracy-loss picks a fairer one).")
    return pick([model.result for model in models], args.max_accuracy_loss or 0)


def _document(
    models: Sequence[Model], holdouts: Sequence[Assessment], chosen: int | None
) -> dict[str, Any]:
    points = [
        model.result.to_dict()
        | {"tree": str(model.tree), "holdout": holdouts[at].to_dict() if holdouts else None}
        for at, model in enumerate(models)
    ]
    stops = [model.result.status for model in models if model.result.status != "optimal"]
    return {"status": stops[-1] if stops else "optimal", "points": points, "chosen": chosen}


def _table(models: Sequence[Model], holdouts: Sequence[Assessment], chosen: int | None) -> str:
    columns = table_of([model.result for model in models])
    columns["errors"] = [amount(model.result.errors) for model in models]
    if chosen is not None:
        columns["point"][chosen] += " <"
    if holdouts:
        columns["held-out disparity"] = [
            describe_figure(holdout.audit.disparity.value if holdout.audit else None)
            for holdout in holdouts
        ]
        columns["held-out accuracy"] = [describe_figure(holdout.accuracy) for holdout in holdouts]
    return "\n".join(align([[name, *cells] for name, cells in columns.items()]))


def _plot(models: Sequence[Model], chosen: int | None, path: str) -> None:
    results = [model.result for model in models]
    drawing = frontier_svg(
        [result.disparity or 0.0 for result in results],
        [result.accuracy for result in results],
        proved=[result.status == "optimal" for result in results],
        chosen=chosen,
    )
    write_atomically(path, drawing)
    notice(f"Drew the frontier in {path}.")
