"""`paritree audit`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from paritree.auditing.audit import worst
from paritree.auditing.result import Audit
from paritree.cli.checkpoints import open_checkpoint
from paritree.cli.columns import base_of, find_all, find_role, find_target, require
from paritree.cli.console import BAD_INPUT, DONE, FAILED, notice, print_json, print_result
from paritree.cli.declaring import flag, positional, switch
from paritree.cli.flags import ReadingFlags, RoleFlags
from paritree.cli.outputs import check_outputs
from paritree.cli.parameters import BoundFlags, favourable
from paritree.cli.reading import features_for, opened, options_for
from paritree.cli.review import report
from paritree.cli.roles import NamedColumns
from paritree.cli.training import coded_like, find_weight, read_weights
from paritree.cli.values import open_share
from paritree.data import Coded, describe_value, factorize
from paritree.errors import list_some
from paritree.fitting.settings import saved_parameters
from paritree.io import Table
from paritree.io.text import match_name, shown
from paritree.model import Model
from paritree.problem.cases import Cases
from paritree.problem.constraints import ColumnBudget, Parity
from paritree.problem.groups import WithMain
from paritree.validation.assessment import Assessment, audit_cases
from paritree.validation.evidence import Evidence
from paritree.validation.periods import Periods, audit_periods

_RULES = ("fairness", "max_disparity", "min_ratio", "selection_rate", "constraints", "weight_kind")


@dataclass(frozen=True, kw_only=True)
class Command(RoleFlags, BoundFlags, ReadingFlags):
    usage = (
        "paritree audit MODEL DATA [flags]\n"
        "       paritree audit --predictions COL DATA --sensitive COL [flags]"
    )
    epilog = "With a MODEL, the columns and the bounds are those of its fit unless given."

    files: tuple[str, ...] = positional(
        "[MODEL] DATA", "a saved tree or checkpoint, and the rows", nargs="+"
    )
    predictions: str | None = flag(
        "COL", "another model's decisions, or a cut such as 'score>=0.5'"
    )
    by: str | None = flag("COL", "audit each of its periods or segments too")
    confidence: float = flag("P", "of the intervals (default: 0.95)", 0.95, type=open_share)
    report: str | None = flag("HTML", "write a report on the MODEL for a reviewer")
    json: bool = switch("print one JSON document")


def run(flags: Command) -> int:
    if len(flags.files) != (2 if flags.predictions is None else 1):
        raise ValueError(
            "An audit takes a saved tree or a column of decisions.\n"
            "Give MODEL DATA, or --predictions COL DATA."
        )
    if flags.report is not None and flags.predictions is not None:
        raise ValueError("A report describes a tree.\nGive MODEL DATA, or leave --report out.")
    check_outputs({"--report": flags.report}, *flags.files, flags.policy.path)
    saved = open_checkpoint(flags.files[0]) if flags.predictions is None else None
    model = Model.load(flags.files[0]) if flags.predictions is None and saved is None else None
    source = model or saved
    sensitive = list(flags.sensitive or (source.sensitive if source else ()))
    options, expected, own_rules = flags.read_options, [flags.predictions], {}
    if model is not None:
        options, expected = options_for(model, options), list(model.tree.schema.names)
        own_rules = saved_parameters(model.settings)
    elif saved is not None:
        saved.refuse(flags, "report")
        options, expected, own_rules = (
            saved.options(options),
            saved.names,
            vars(saved.stream.settings),
        )
    positive = flags.positive
    rules: dict[str, Any] = {}
    for stated in (own_rules, flags.policy.parameters, vars(flags)):
        rules |= {name: stated[name] for name in _RULES if stated.get(name) is not None}
    if not sensitive and not any(isinstance(r, Parity) for r in rules.get("constraints", ())):
        raise ValueError("An audit compares groups.\nName the column of groups with --sensitive.")
    with opened(flags.files[-1], options, [*sensitive, *expected]) as table:
        sensitive = find_all(table, sensitive, "--sensitive")
        target = _find_target(table, flags, source.target if source else None)
        auditable = [r for r in rules.pop("constraints", ()) if not isinstance(r, ColumnBudget)]
        named = NamedColumns.of(table, auditable)
        complete = [name for name in sensitive if name not in named.sensitive]
        roles = dict.fromkeys(complete, "group") | ({target: "label"} if target else {})
        period = None if flags.by is None else find_role(table, flags.by, "--by")
        roles = ({period: "group"} if period else {}) | roles
        features: Any = None
        decisions: Any
        if saved is not None:
            require(table, roles, drop=flags.drop_incomplete)
            classes = saved.classes
            labels = coded_like(table, target, classes, "the model's labels") if target else None
            decisions = saved.decide(table, saved.features(table), saved.sensitive or sensitive)
            positive = positive or (describe_value(saved.stream.classes.favourable),)
        elif model is None:
            decided = table.find(flags.predictions, "--predictions")
            require(table, roles | {decided: "decision"}, drop=flags.drop_incomplete)
            labels, given, classes = _read_decisions(table, decided, target)
            decisions = {decided: given}
        else:
            require(table, roles, drop=flags.drop_incomplete)
            labels, features, classes = _read_for(model, table, target)
            decisions = model.tree.predict(features)
        groups = WithMain(named.read_sensitive(sensitive), sensitive)
        quantities = named.read_quantities() or None
        weight = find_weight(table, flags.weight)
        weights = None if weight is None else read_weights(table, weight)
        # Read as a feature is, so that dates come in their order however they are written.
        by = None if period is None else table.features([period], keep=[period])
    cases = Cases(
        features, None if labels is None else {target: labels}, weights, groups, quantities
    )
    rules |= {
        "constraints": named.constraints,
        "pos_label": _positive(positive, model, classes),
        "classes": classes,
        "confidence": flags.confidence,
    }
    found = audit_cases(cases, decisions, **rules)
    tree = None if model is None else model.tree
    periods = None if by is None else audit_periods(by, cases, decisions, tree, **rules)
    written = model is None or _report(model, found, periods, table, flags)
    verdict = worst([found.verdict, periods.verdict if periods else None])
    if flags.json:
        split = {"verdict": verdict, "by": period, "periods": periods.to_list()} if periods else {}
        print_json(found.to_dict() | split)
    else:
        print_result(f"{found}\n\n{periods}" if periods else str(found))
    return BAD_INPUT if not written else FAILED if verdict == "fail" else DONE


def _report(
    model: Model, found: Audit, periods: Periods | None, table: Table, flags: Command
) -> bool:
    if flags.report is None:
        return True
    if found.accuracy is None:
        raise ValueError("The report needs the true labels.\nName their column with --target.")
    rows = Assessment(len(table.sheet), found.accuracy, found)
    trained_on = model.metadata.get("data_sha256")
    solved = trained_on == table.sha256 and rows.rows == model.result.rows
    evidence = Evidence(
        model=model,
        settings=model.settings,
        training=rows if solved else None,
        holdout=None if solved else rows,
        set_aside=False,
        periods=periods,
        hashes=[("the training file", str(trained_on))] if trained_on else [],
    )
    return report(evidence, table.sheet.origin.name, table.sha256, flags.report, flags.argv)


def _find_target(table: Table, flags: Command, saved: str | None) -> str | None:
    names = table.sheet.origin.names
    if flags.target is not None and not (saved and match_name(flags.target, [base_of(saved)])):
        return find_target(table, flags.target, flags.positive)
    if saved and (flags.target or match_name(saved, names) or match_name(base_of(saved), names)):
        return find_role(table, saved, "the model's target")
    table.tell("With no column of true labels (--target), only selection is audited.")
    return None


def _read_for(
    model: Model, table: Table, target: str | None
) -> tuple[Coded | None, Any, list[Any]]:
    """The true labels, the tree's columns and the classes."""
    if model.metadata.get("data_sha256") == table.sha256:
        table.tell(
            "This is the file that the tree was fitted on, so the audit says little of new data."
        )
    classes = model.tree.classes.tolist()
    labels = None if target is None else coded_like(table, target, classes, "the model's labels")
    return labels, features_for(model, table), classes


def _read_decisions(
    table: Table, decided: str, target: str | None
) -> tuple[Coded | None, Any, list[Any]]:
    """The true labels, a column of decisions and the classes."""
    first = table.categories(target or decided, labels=True)
    classes = list(factorize(first).categories)
    if target is None:
        if any(isinstance(label, float) for label in classes):
            raise ValueError(
                f"Column {shown(decided)} holds scores, such as {list_some(classes, 3)}.\n"
                "Turn them into decisions first."
            )
        return None, first, classes
    if len(classes) == 1:  # the decisions may show the other label
        decisions = table.categories(decided, classes, labels=True)
        both = list(dict.fromkeys([*classes, *decisions.categories]))
        return first, decisions, list(factorize(Coded(np.arange(len(both)), both)).categories)
    return first, coded_like(table, decided, classes, f"the labels in {shown(target)}"), classes


def _positive(given: tuple[str, ...], model: Model | None, classes: list[Any]) -> Any:
    if model is not None and not given:
        return [classes[position] for position in model.tree.positive]
    if given and len(classes) == 1:  # it may be the label that nobody got
        try:
            return favourable(given, classes)
        except ValueError:
            notice(f"No row has the label {given[0]!r}.")
            return given[0]
    return favourable(given, classes)
