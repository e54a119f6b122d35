"""`paritree challenge`."""

from dataclasses import dataclass, replace
from typing import Any

from paritree.auditing.proxies import find_proxies
from paritree.cli.console import (
    BAD_INPUT,
    DONE,
    FAILED,
    INTERRUPTED,
    notice,
    print_json,
    print_result,
)
from paritree.cli.declaring import flag, required
from paritree.cli.outputs import check_outputs
from paritree.cli.review import FoldFlags, ReviewFlags, folds_for, report, review
from paritree.cli.solving import prepared, solve_live
from paritree.cli.summary import describe_model
from paritree.cli.values import share
from paritree.text import printable, tabulate
from paritree.validation.alternative import Alternative, find_alternative
from paritree.validation.assessment import assess, audit_arguments
from paritree.validation.evidence import Evidence


@dataclass(frozen=True, kw_only=True)
class Command(ReviewFlags, FoldFlags):
    title = "the incumbent"

    predictions: str = required(
        "COL", "the column with its decisions, or a cut such as 'score>=0.5'"
    )
    max_accuracy_loss: float = flag(
        "LOSS", "how much less accurate a tree may be (default: 0)", 0, type=share
    )


def run(flags: Command) -> int:
    if not flags.sensitive:
        raise ValueError(
            "A challenge compares groups.\nName the column of groups with --sensitive."
        )
    check_outputs({"--output": flags.output, "--report": flags.report}, *flags.inputs)
    with prepared(flags, flags.predictions) as (training, settings):
        folds = folds_for(training, replace(settings, max_disparity=1), flags.cv)
        found, interrupted = solve_live(
            find_alternative, training.rows, settings, max_accuracy_loss=flags.max_accuracy_loss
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
                found.model,
                training,
                settings,
                flags,
                interrupted=interrupted,
                folds=folds,
                **known,
            )
    evidence = done.evidence if done else Evidence(model=None, **known)
    if done is None and flags.output is not None:
        notice(f"There is no tree to save in {flags.output}.")
    saved = True
    if done is None and flags.report is not None:
        saved = report(evidence, training.source, training.sha256, flags.report, flags.argv)
    if flags.json:
        figures = {"model": done and done.to_dict(), "incumbent_holdout": held and held.to_dict()}
        print_json(found.to_dict() | figures)
    else:
        print_result(_describe(found, evidence))
    if done is not None:
        return done.exit_status
    if not saved:
        return BAD_INPUT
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
