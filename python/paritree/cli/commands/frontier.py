"""`paritree frontier`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from paritree.cli.console import BAD_INPUT, DONE, INTERRUPTED, notice, print_json, print_result
from paritree.cli.declaring import flag, repeated
from paritree.cli.outputs import check_outputs, written
from paritree.cli.review import ReviewFlags, review
from paritree.cli.solving import prepared, solve_live
from paritree.cli.summary import amount
from paritree.cli.values import or_none, share, whole
from paritree.export.plots import frontier_svg
from paritree.fitting.frontier import pick, table_of, trace_frontier
from paritree.model import Model
from paritree.model.atomic import write_atomically
from paritree.problem.constraints import Parity
from paritree.text import align, describe_figure
from paritree.validation.assessment import Assessment, assess_tree


@dataclass(frozen=True, kw_only=True)
class Command(ReviewFlags):
    title = "the frontier"

    disparities: tuple[list[float], ...] = repeated(
        "E",
        "fit only these bounds, not every trade-off",
        type=lambda text: [share(part) for part in text.split(",")],
        nargs="+",
        action="extend",
    )
    max_accuracy_loss: float | None = flag(
        "LOSS", "pick the least disparate tree within this much of the best accuracy", type=share
    )
    depth: float | None = flag("N", "(default: 2)", type=or_none(whole(0)))
    plot: str | None = flag("FILE", "draw the curve, as SVG")


def run(flags: Command) -> int:
    if not flags.sensitive:
        raise ValueError("A frontier compares groups.\nName the column of groups with --sensitive.")
    check_outputs(
        {"--output": flags.output, "--report": flags.report, "--plot": flags.plot}, *flags.inputs
    )
    bounds = [bound for listed in flags.disparities for bound in listed] or None
    if not bounds and (flags.confidence or flags.scheduler or flags.solver == "highs"):
        raise ValueError(
            "--confidence, --scheduler and --solver highs fit one bound at a time.\n"
            "List the bounds with --disparities."
        )
    widest = max(bounds) if bounds else None
    with prepared(flags, max_depth=2, max_disparity=widest) as (training, settings):
        models, interrupted = solve_live(
            trace_frontier, training.rows, settings, disparities=bounds
        )
        # A listed bound is one to test a tree against. A tree's own disparity is not.
        rules = [
            replace(settings, max_disparity=model.settings["max_disparity"]) if bounds else settings
            for model in models
        ]
        chosen, picked = _choose(models, flags), None
        if chosen is not None:
            is_whole = not bounds and not settings.compares_groups and not settings.listed(Parity)
            picked = review(
                models[chosen],
                training,
                rules[chosen],
                flags,
                interrupted=interrupted,
                unconstrained=models[0].result if is_whole else None,
            )
    holdouts = [
        assess_tree(model.tree, aside, own)
        for model, own in zip(models, rules, strict=True)
        if (aside := training.held_out(model))
    ]
    drawn = written(partial(_plot, models, chosen), flags.plot, "plot")
    if flags.json:
        print_json(_document(models, holdouts, chosen) | {"model": picked and picked.to_dict()})
    else:
        print_result(_table(models, holdouts, chosen))
        if picked is not None:
            print_result(f"\nPoint {chosen}:\n{picked}")
    if not drawn:
        return BAD_INPUT
    if picked is not None:
        return picked.exit_status
    return INTERRUPTED if interrupted else DONE


def _choose(models: Sequence[Model], flags: Command) -> int | None:
    if flags.max_accuracy_loss is None:
        if flags.output is None and flags.report is None:
            return None
        notice("Picked the most accurate tree (--max-accuracy-loss picks a fairer one).")
    return pick([model.result for model in models], flags.max_accuracy_loss or 0)


def _document(
    models: Sequence[Model], holdouts: Sequence[Assessment], chosen: int | None
) -> dict[str, Any]:
    points = [
        model.result.to_dict()
        | {"tree": str(model.tree), "holdout": holdouts[at].to_dict() if holdouts else None}
        for at, model in enumerate(models)
    ]
    stops = [model.result.status for model in models if model.result.status != "optimal"]
    status, tree = stops[-1] if stops else "optimal", models[0].tree
    positive = tree.classes[list(tree.positive)].tolist()
    return {"status": status, "positive": positive, "points": points, "chosen": chosen}


def _table(models: Sequence[Model], holdouts: Sequence[Assessment], chosen: int | None) -> str:
    columns = table_of([model.result for model in models])
    columns["errors"] = [amount(model.result.errors) for model in models]
    if chosen is not None:
        columns["point"][chosen] += " <"
    if holdouts:
        gaps = (h.audit.disparity.value if h.audit else None for h in holdouts)
        columns["held-out disparity"] = list(map(describe_figure, gaps))
        columns["held-out accuracy"] = [describe_figure(h.decisions.accuracy) for h in holdouts]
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
