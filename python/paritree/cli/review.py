"""What becomes of a fitted tree: it is saved, audited, cross-validated, reported and printed."""

import shlex
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.auditing.proxies import find_proxies
from paritree.cli.console import BAD_INPUT, DONE, FAILED, INTERRUPTED, told
from paritree.cli.declaring import Flags, flag, switch
from paritree.cli.outputs import written
from paritree.cli.solving import live_progress
from paritree.cli.summary import describe_cost, describe_model
from paritree.cli.training import Training, TrainingFlags
from paritree.cli.values import whole
from paritree.fitting.settings import Settings
from paritree.model import Model
from paritree.names import Names
from paritree.validation.assessment import assess_tree
from paritree.validation.cost import fit_without_fairness
from paritree.validation.evidence import Evidence
from paritree.validation.folds import assign_folds, cross_validate


@dataclass(frozen=True, kw_only=True)
class ReviewFlags(TrainingFlags):
    title = "results"

    output: str | None = flag("MODEL", "save the tree, as JSON")
    report: str | None = flag("HTML", "write a report for a reviewer")
    json: bool = switch("print one JSON document")


@dataclass(frozen=True, kw_only=True)
class FoldFlags(Flags):
    title = "results"

    cv: int | None = flag("K", "cross-validate, beside CART and boosting", type=whole(2))


def folds_for(training: Training, settings: Settings, count: int | None) -> NDArray[np.intp] | None:
    """Each row's fold under `--cv`. Called before the fit, so that too many are refused at once."""
    if count is None:
        return None
    return assign_folds(settings.read_task(training.rows), count, settings.random_state)


@dataclass(frozen=True)
class Review:
    evidence: Evidence
    interrupted: bool
    saved: bool  # every file that was asked for

    @property
    def exit_status(self) -> int:
        if not self.saved:
            return BAD_INPUT
        if self.interrupted:
            return INTERRUPTED
        audit = self.evidence.holdout and self.evidence.holdout.audit
        return FAILED if audit and audit.verdict == "fail" else DONE

    def to_dict(self) -> dict[str, Any]:
        model, evidence = self.evidence.model, self.evidence
        assert model is not None
        tree, importances = model.tree, model.tree.feature_importances
        return model.result.to_dict() | {
            "positive": tree.classes[list(tree.positive)].tolist(),
            "tree": str(tree),
            "feature_importances": {
                tree.schema.names[c]: importances[c] for c in tree.used_columns
            },
            "proxies": [proxy.to_dict() for proxy in find_proxies(tree)],
            "holdout": evidence.holdout and evidence.holdout.to_dict(),
            "cv": evidence.cross_validation and evidence.cross_validation.to_dict(),
            "near_optimal": evidence.shortlist and evidence.shortlist.to_dict(),
        }

    def __str__(self) -> str:
        model, evidence = self.evidence.model, self.evidence
        assert model is not None
        parts = [
            describe_model(model, find_proxies(model.tree)),
            evidence.unconstrained and describe_cost(model.result, evidence.unconstrained),
            evidence.shortlist,
            evidence.holdout and evidence.holdout.describe("Held out: "),
            evidence.cross_validation,
        ]
        return "\n\n".join(str(part) for part in parts if part)


def review(
    model: Model | None,
    training: Training,
    settings: Settings,
    flags: ReviewFlags,
    /,
    *,
    interrupted: bool,
    folds: NDArray[np.intp] | None = None,
    **known: Any,
) -> Review:
    """Write `--output` first, so that nothing which follows can lose the tree.

    `known` are the fields of `Evidence` that the command has already.
    """
    saved, solved = True, settings
    if model is not None:
        model = training.described(model)
        solved = replace(settings, max_disparity=model.settings["max_disparity"])
        saved = written(model.save, flags.output, "tree")
        known.setdefault("settings", model.settings)
    evidence = Evidence(model=model, names=Names.of(training.metadata.get("names")), **known)
    if (aside := training.held_out(model)) is not None:
        evidence = evidence.tested_on(aside, settings)
    try:
        if model and folds is not None and not interrupted:
            with live_progress(settings, "Cross-validating: ") as progress:
                found = cross_validate(solved.read_task(training.rows), solved, folds, progress)
            evidence = replace(evidence, cross_validation=found)
        if model and flags.report is not None and not (evidence.unconstrained or interrupted):
            with live_progress(settings, "Without the bounds: ") as progress:
                free = fit_without_fairness(training.rows, solved, progress)
            evidence = replace(evidence, unconstrained=free.result if free else None)
    except KeyboardInterrupt:
        interrupted = True
    if flags.report is not None:
        hashes = [(test.sheet.origin.name, test.sha256)] if (test := training.test) else []
        solved_rows = assess_tree(model.tree, training.rows, settings) if model else None
        evidence = replace(evidence, training=solved_rows, hashes=hashes)
        digest = training.metadata["data_sha256"]
        saved &= report(evidence, training.source, digest, flags.report, flags.argv)
    return Review(evidence, interrupted, saved)


def report(evidence: Evidence, source: str, sha256: str, path: str, argv: tuple[str, ...]) -> bool:
    from paritree.report.page import save_report

    command, hashes = shlex.join(["paritree", *argv]), [*evidence.hashes, (source, sha256)]
    evidence = replace(evidence, source=source, hashes=hashes, command=command, notes=list(told))
    return written(partial(save_report, evidence), path, "report")
