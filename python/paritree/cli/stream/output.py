"""The figures of `paritree stream`: live, at the end, and as a plot."""

from dataclasses import asdict

from paritree.cli.console import BAD_INPUT, DONE, FAILED, notice, print_json, print_result
from paritree.cli.outputs import written
from paritree.cli.stream.flags import Command
from paritree.cli.stream.state import Point, RunState
from paritree.data import describe_value
from paritree.export.plots import stream_svg
from paritree.model.atomic import write_atomically
from paritree.stream.learner import Stream
from paritree.stream.scores import Counts, Scores, is_within_bound
from paritree.stream.tree import trees_of
from paritree.text import describe_share


def describe_progress(total: Scores) -> str:
    return (
        f"{total.rows:,} rows  accuracy {describe_share(total.accuracy)}  "
        f"recall {describe_share(total.recall)}  disparity {describe_share(total.disparity)}  "
        f"nodes {total.nodes:,}"
    )


def report(flags: Command, stream: Stream, state: RunState) -> int:
    """Returns the exit status."""
    (tree,) = trees_of(stream)
    total = Counts.of(stream).scores(stream.groups.names or ())
    within = is_within_bound(stream)
    # Standard output may be taken by the decisions.
    show = notice if flags.output == "-" else print_result
    bound = stream.settings.max_disparity
    saved = written(lambda to: write_atomically(to, _plot(state.course, bound)), flags.plot, "plot")
    status = BAD_INPUT if not saved else FAILED if within is False else DONE
    if tree.n_resting_leaves:
        notice(
            f"{tree.n_resting_leaves:,} of the {tree.n_leaves:,} leaves have stopped learning, "
            "to stay under --memory-limit."
        )
    if within is False:
        recent = " on its recent decisions" if stream.settings.drift else ""
        notice(f"The run ends outside --max-disparity{recent}. A group may have too few rows.")
    if flags.json:
        document = asdict(total) | {
            "positive": stream.classes.pos_label,
            "max_disparity": bound,
            "within_bound": within,
            "selection_rate": stream.settings.selection_rate,
            "learnt": tree.n_rows,
            "waiting": len(state.waiting.rows),
            "leaves": tree.n_leaves,
            "replacements": tree.n_replacements,
        }
        print_json(document | {"tree": str(tree)} if flags.show_tree else document)
        return status
    if flags.show_tree:
        show(f"{tree}\n")
    positive = describe_value(stream.classes.by_live_decision[1])
    rates = (f"{name} {describe_share(rate)}" for name, rate in total.selection_rates.items())
    lines = {
        "rows": f"{total.rows:,}",
        "accuracy": describe_share(total.accuracy),
        "recall": f"{describe_share(total.recall)} of {positive}",
        "balanced accuracy": describe_share(total.balanced_accuracy),
        "selected": ", ".join(rates),
        "disparity": describe_share(total.disparity)
        + ("" if bound is None else f" (bound {bound:.2%}, by {stream.settings.control})"),
        "nodes": f"{tree.n_nodes:,}",
    }
    if tree.n_rows != total.rows:
        lines["labels"] = f"{tree.n_rows:,} learnt, {len(state.waiting.rows):,} awaited"
    if stream.settings.drift:
        lines["subtrees replaced"] = f"{tree.n_replacements:,}"
    show("\n".join(f"{name:19}{text}" for name, text in lines.items()))
    return status


def _plot(points: list[Point], bound: float | None) -> str:
    return stream_svg(
        [point.rows for point in points],
        [point.accuracy for point in points],
        [point.disparity for point in points],
        [point.nodes for point in points],
        window_accuracy=[point.window_accuracy for point in points],
        window_disparity=[point.window_disparity for point in points],
        bound=bound,
    )
