"""`paritree challenge`."""

from dataclasses import dataclass, replace
from typing import Any

from paritree.auditing.decisions import read_decisions
from paritree.auditing.proxies import find_proxies
from paritree.auditing.result import Check, RuleAudit, in_words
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
from paritree.cli.review import FoldFlags, ReviewFlags, folds_for, report_training, review
from paritree.cli.solving import prepared, solve_live
from paritree.cli.summary import describe_model
from paritree.cli.training import Training
from paritree.cli.values import share
from paritree.data import factorize
from paritree.problem.columns import read_columns
from paritree.text import describe_figure, fill, tabulate
from paritree.validation.alternative import Alternative, find_alternative
from paritree.validation.assessment import assess, assess_tree, pair_with_incumbent, terms_of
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
        _refuse_selected_only(training)
        folds = folds_for(training, replace(settings, max_disparity=1), flags.cv)
        found, interrupted = solve_live(
            find_alternative, training.rows, settings, max_accuracy_loss=flags.max_accuracy_loss
        )
        known: dict[str, Any] = {"settings": found.settings, "alternative": found}
        done = None
        if found.model is not None:
            if training.everyone is not training.rows:
                everyone = assess_tree(found.model.tree, training.everyone, settings)
                paired = pair_with_incumbent(everyone, training.everyone)[1]
                found = known["alternative"] = replace(found, paired=paired)
            done = review(
                found.model,
                training,
                settings,
                flags,
                interrupted=interrupted,
                folds=folds,
                **known,
            )
        elif (aside := training.holdout) is not None:
            terms = terms_of(settings, training.classes, aside.sample_weight)
            known["incumbent_holdout"] = assess(
                read_decisions(aside, aside.incumbent, terms), aside
            )
    evidence = done.evidence if done else Evidence(model=None, **known)
    if done is None and flags.output is not None:
        notice(f"There is no tree to save in {flags.output}.")
    saved = True
    if done is None and flags.report is not None:
        saved = report_training(evidence, training, flags.report, flags.argv)
    if flags.json:
        parts = {
            "model": done,
            "incumbent_holdout": evidence.incumbent_holdout,
            "paired_holdout": evidence.paired,
        }
        print_json(found.to_dict() | {k: part and part.to_dict() for k, part in parts.items()})
    else:
        print_result(_describe(found, evidence))
    if done is not None:
        return done.exit_status
    if not saved:
        return BAD_INPUT
    if interrupted:
        return INTERRUPTED
    return DONE if found.status == "infeasible" else FAILED


def _refuse_selected_only(training: Training) -> None:
    """Among those whom it selected, any incumbent has no disparity, and no tree could beat it."""
    if training.everyone is not training.rows:
        decisions = factorize(read_columns(training.rows.incumbent, "incumbent", None).column(0))
        if len(decisions.categories) == 1:
            raise ValueError(
                "The incumbent gave the same decision to every row that has an outcome, so these "
                "rows hide its disparity.\nMeasure that with 'paritree audit'. A challenge needs "
                "outcomes, or inferred ones, on both sides."
            )


def _describe(found: Alternative, evidence: Evidence) -> str:
    model, parts = found.model, [str(found)]
    if model is not None:
        parts.insert(0, describe_model(model, find_proxies(model.tree)))
    if (held := evidence.incumbent_holdout) is not None:
        title = f"On {held.rows:,} held-out rows, with 95% intervals:"
        parts.append("\n".join([title, *tabulate(_side_by_side(evidence))]))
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


def _side_by_side(evidence: Evidence) -> list[list[str]]:
    rows = []
    for name, found in (("incumbent", evidence.incumbent_holdout), ("tree", evidence.holdout)):
        if found is not None:
            cells = {"": name, "accuracy": describe_figure(found.accuracy)}
            if found.audit is not None:
                cells |= {"disparity": str(found.audit.disparity), "ratio": str(found.audit.ratio)}
            rows.append(cells | ({"cost per row": str(found.cost.per_row)} if found.cost else {}))
    return [list(rows[0]), *([row.get(name, "undefined") for name in rows[0]] for row in rows)]
