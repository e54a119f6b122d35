"""`paritree challenge`."""

from dataclasses import dataclass, replace
from typing import Any

from paritree.auditing.printing import describe_rows
from paritree.auditing.proxies import find_proxies
from paritree.auditing.result import Check, RuleAudit, in_words
from paritree.cli.console import DONE, FAILED, notice, print_json, print_result
from paritree.cli.declaring import flag, required
from paritree.cli.outputs import check_outputs
from paritree.cli.review import FoldFlags, ReviewFlags, folds_for, review
from paritree.cli.solving import prepared, solve_live
from paritree.cli.summary import describe_model
from paritree.cli.values import share
from paritree.data import factorize
from paritree.text import fill
from paritree.validation.alternative import Alternative, find_alternative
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
        raise ValueError("A challenge compares groups.\nName their column with --sensitive.")
    check_outputs({"--output": flags.output, "--report": flags.report}, *flags.inputs)
    with prepared(flags, flags.predictions) as (training, settings):
        rows, everyone = training.rows, training.everyone
        # Among those whom it selected, any incumbent has no disparity, and no tree could beat it.
        if everyone is not rows and len(factorize(rows.incumbent.column(0)).categories) == 1:
            raise ValueError(
                "The incumbent gave the same decision to every row that has an outcome, so these "
                "rows hide its disparity.\nMeasure that with 'paritree audit'. A challenge needs "
                "outcomes, or inferred ones, on both sides."
            )
        folds = folds_for(training, replace(settings, max_disparity=1), flags.cv)
        found, interrupted = solve_live(
            find_alternative, rows, settings, max_accuracy_loss=flags.max_accuracy_loss
        )
        model = found.model
        if model is None and flags.output is not None:
            notice(f"There is no tree to save in {flags.output}.")
        if model is not None and everyone is not rows:
            paired = Evidence(model=model, settings={}).tested_on(everyone, settings).paired
            found = replace(found, paired=paired)
        known: dict[str, Any] = {"settings": found.settings, "alternative": found, "folds": folds}
        done = review(model, training, settings, flags, interrupted=interrupted, **known)
    if flags.json:
        held, paired = done.evidence.incumbent_holdout, done.evidence.paired
        parts = {"model": model and done, "incumbent_holdout": held, "paired_holdout": paired}
        print_json(found.to_dict() | {k: part and part.to_dict() for k, part in parts.items()})
    else:
        print_result(_describe(found, done.evidence))
    return done.exit_status or (DONE if model or found.status == "infeasible" else FAILED)


def _describe(found: Alternative, evidence: Evidence) -> str:
    model, parts = found.model, [str(found)]
    if model is not None:
        parts.insert(0, describe_model(model, find_proxies(model.tree)))
    if (held := evidence.incumbent_holdout) is not None:
        title = f"On {held.rows:,} held-out rows, with 95% intervals:"
        parts.append(f"{title}\n{describe_rows('', evidence.side_by_side())}")
        parts += [str(evidence.paired)] if evidence.paired else []
        if (audit := evidence.holdout and evidence.holdout.audit) and audit.verdict:
            rules: list[Check | RuleAudit] = [*audit.checks, *audit.constraints]
            worst = dict.fromkeys(r.rule for r in rules if r.verdict == audit.verdict != "pass")
            which = f" for {', '.join(worst)}" * bool(worst)
            parts.append(fill(f"The tree's rules on these rows: {in_words(audit.verdict)}{which}."))
    elif found.paired is not None:
        title = f"On {found.paired.rows:,} rows. The tree was chosen on them, and so is flattered."
        parts.append(f"{fill(title)}\n{found.paired}")
    if evidence.cross_validation is not None:
        parts.append(str(evidence.cross_validation))
    return "\n\n".join(parts)
