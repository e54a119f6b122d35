"""What becomes of a fitted tree: it is saved, audited, reported and printed."""

import argparse
import shlex
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from paritree.auditing.audit import audit
from paritree.auditing.proxies import Proxy, find_proxies
from paritree.auditing.result import Audit
from paritree.cli.console import DONE, FAILED, INTERRUPTED, notice, told
from paritree.cli.solving import fit_rows
from paritree.cli.summary import describe_cost, describe_model, figure
from paritree.cli.training import Rows, Training
from paritree.errors import NoTreeFoundError
from paritree.fitting.settings import Settings
from paritree.model import Model, Result
from paritree.model.atomic import write_atomically
from paritree.problem.constraints import Parity


def add_result_flags(parser: argparse.ArgumentParser) -> Any:
    group = parser.add_argument_group("results")
    group.add_argument("--output", metavar="MODEL", help="save the tree, as JSON")
    group.add_argument("--report", metavar="HTML", help="write a report for a reviewer")
    group.add_argument("--json", action="store_true", help="print one JSON document")
    return group


@dataclass(frozen=True)
class Holdout:
    """A tree on the rows set aside. Without two groups among them there is no audit."""

    rows: int
    accuracy: float
    audit: Audit | None

    def to_dict(self) -> dict[str, Any]:
        if self.audit is None:
            return {"verdict": None, "rows": self.rows, "accuracy": self.accuracy}
        return self.audit.to_dict()

    def __str__(self) -> str:
        plain = f"{self.rows:,} rows, accuracy {figure(self.accuracy)}."
        return f"Held out: {self.audit or plain}"


@dataclass(frozen=True)
class Review:
    model: Model
    proxies: list[Proxy]
    holdout: Holdout | None
    unconstrained: Result | None = None
    interrupted: bool = False

    @property
    def exit_status(self) -> int:
        if self.interrupted:
            return INTERRUPTED
        failed = self.holdout and self.holdout.audit and self.holdout.audit.verdict == "fail"
        return FAILED if failed else DONE

    def to_dict(self) -> dict[str, Any]:
        tree = self.model.tree
        return self.model.result.to_dict() | {
            "positive": tree.classes[list(tree.positive)].tolist(),
            "tree": str(tree),
            "proxies": [proxy.to_dict() for proxy in self.proxies],
            "holdout": self.holdout and self.holdout.to_dict(),
        }

    def __str__(self) -> str:
        cost = self.unconstrained and describe_cost(self.model.result, self.unconstrained)
        parts = [describe_model(self.model, self.proxies), cost, self.holdout]
        return "\n\n".join(str(part) for part in parts if part)


def review(
    model: Model,
    training: Training,
    settings: Settings,
    args: argparse.Namespace,
    *,
    interrupted: bool,
    unconstrained: Result | None = None,
) -> Review:
    """Write `--output` first, so that nothing which follows can lose the tree."""
    metadata = {"reading": training.conventions, "data_sha256": training.sha256}
    if training.costs:
        metadata["costs"] = training.costs
    main = tuple(training.rows.main)
    model = replace(model, target=training.target, sensitive=main, metadata=metadata)
    if args.output is not None:
        model.save(args.output)
        notice(f"Saved the tree in {args.output}.")
    holdout = None if training.holdout is None else assess(model, training.holdout, settings)
    done = Review(model, find_proxies(model.tree), holdout, unconstrained, interrupted)
    if args.report is not None:
        fair = settings.compares_groups or settings.listed(Parity)
        if fair and unconstrained is None and not interrupted:
            done = _with_unconstrained(done, training.rows, settings)
        _write_report(done, training, settings, args)
    return done


def assess(model: Model, rows: Rows, settings: Settings) -> Holdout:
    labels = rows.labels.lookup(rows.labels.categories, None, object)
    decisions = model.tree.predict(rows.features)
    weights = rows.weights
    if weights is not None and (weights != np.floor(weights)).any():
        notice("An audit counts rows, so it ignores the weights, which are not whole.", once=True)
        weights = (weights > 0).astype(np.float64)
    counted = np.ones(len(labels)) if weights is None else weights
    accuracy = float(counted[labels == decisions].sum() / (counted.sum() or 1))
    if not any(len(np.unique(group.codes[counted > 0])) > 1 for group in rows.sensitive.values()):
        return Holdout(len(labels), accuracy, None)
    tree = model.tree
    audited = audit(
        rows.labels,
        decisions,
        sensitive_features=rows.metadata()["sensitive_features"],
        constraints=settings.constraints,
        quantities=rows.quantities or None,
        max_disparity=settings.max_disparity,
        min_ratio=settings.min_ratio,
        selection_rate=settings.selection_rate,
        fairness=settings.fairness,
        pos_label=tree.classes[list(tree.positive)].tolist(),
        classes=list(rows.labels.categories),
        confidence=settings.confidence or 0.95,
        sample_weight=weights,
    )
    return Holdout(len(labels), accuracy, audited)


def _with_unconstrained(done: Review, rows: Rows, settings: Settings) -> Review:
    others = [rule for rule in settings.constraints or () if not isinstance(rule, Parity)]
    free = replace(
        settings, max_disparity=None, min_ratio=None, confidence=None, constraints=others
    )
    if first := settings.listed(Parity):  # it keeps its groups, under a bound that every tree meets
        loose = replace(first[0], max_disparity=1, min_ratio=None)
        most = 1 if settings.compares_groups else None
        free = replace(free, constraints=[loose, *others], max_disparity=most)
    try:
        with warnings.catch_warnings(action="ignore"):  # they would seem to be about the real tree
            model, interrupted = fit_rows(rows, free, "Without the bounds, for the report: ")
    except NoTreeFoundError:
        return done
    except KeyboardInterrupt:
        return replace(done, interrupted=True)
    return replace(done, unconstrained=model.result, interrupted=interrupted)


def _write_report(
    done: Review, training: Training, settings: Settings, args: argparse.Namespace
) -> None:
    from paritree.report import render

    model = done.model
    page = render(
        model.tree,
        model.result,
        settings=model.settings,
        data_name=training.source,
        data_sha256=training.sha256,
        command=shlex.join(["paritree", *args.argv]),
        training=assess(model, training.rows, settings).audit,
        holdout=done.holdout.audit if done.holdout else None,
        unconstrained=done.unconstrained,
        proxies=done.proxies,
        notes=list(told),
    )
    write_atomically(args.report, page.encode(errors="replace"))
    notice(f"Wrote the report to {args.report}.")
