"""`paritree audit`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from paritree.auditing.audit import audit_decisions, worst
from paritree.auditing.decisions import Terms, read_decisions
from paritree.cli.checkpoints import open_checkpoint
from paritree.cli.columns import base_of, find_role, find_target
from paritree.cli.console import BAD_INPUT, DONE, FAILED, notice, print_json, print_result
from paritree.cli.declaring import flag, positional, switch
from paritree.cli.flags import ReadingFlags, RoleFlags
from paritree.cli.outputs import check_outputs
from paritree.cli.parameters import BoundFlags, TreeFlags, class_weight, favourable
from paritree.cli.reading import features_for, opened, options_for
from paritree.cli.review import report
from paritree.cli.roles import Roles, labels_in
from paritree.cli.training import read_names
from paritree.cli.values import open_share
from paritree.data import Coded, describe_value, factorize
from paritree.io import Table
from paritree.io.text import match_name, shown
from paritree.model import Model
from paritree.problem.constraints import ColumnBudget, Parity
from paritree.problem.rules import Rules
from paritree.validation.assessment import assess, decisions_of, stated_parameters
from paritree.validation.evidence import Evidence
from paritree.validation.periods import audit_periods

_RULES = ("fairness", "max_disparity", "min_ratio", "selection_rate", "constraints", "weight_kind")
_SAME_FILE = "This is the file that the tree was fitted on, so the audit says little of new data."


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
    cost: tuple[tuple[str, str], ...] = field(
        default=(), metadata=TreeFlags.__dataclass_fields__["cost"].metadata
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
    options, expected, own = flags.read_options, [flags.predictions or ""], {}
    if model is not None:
        options, expected = options_for(model, options), list(model.tree.schema.names)
        own = stated_parameters(model)
        if not model.tree.weighted:  # so nobody said what kind these weights are
            own["weight_kind"] = None
    elif saved is not None:
        saved.refuse(flags, "report")
        options, expected, own = saved.options(options), saved.names, vars(saved.stream.settings)
    stated: dict[str, Any] = {}
    for given in (own, flags.policy.parameters, vars(flags)):
        stated |= {name: given[name] for name in _RULES if given.get(name) is not None}
    rules = Rules.among(stated)
    sensitive = flags.sensitive or _own_groups(source.sensitive if source else (), rules)
    if not sensitive and not rules.listed(Parity):
        raise ValueError("An audit compares groups.\nName the column of groups with --sensitive.")

    with opened(flags.files[-1], options, [*sensitive, *expected]) as table:
        target = _find_target(table, flags, source.target if source else None)
        listed = [rule for rule in rules.constraints or () if not isinstance(rule, ColumnBudget)]
        rules = replace(rules, constraints=listed, compared=sensitive)
        costs = {**flags.policy.costs, **dict(flags.cost)} or _own_costs(model, table)
        roles = Roles.find(table, flags, target, rules, costs, flags.predictions)
        period = None if flags.by is None else find_role(table, flags.by, "--by")
        roles.require({period: "group"} if period else {}, drop=flags.drop_incomplete)
        if source is None:
            classes, positive = _labels_of_predictions(roles, flags.positive)
        else:
            classes, positive = _own_labels(source, flags.positive, rules)
        whose = "the model's labels" if source else f"the labels in {shown(target or '')}"
        cases = roles.read(classes, positive, whose)
        priced = class_weight(flags.policy.flags.get("class_weight", ()), classes)
        priced = priced or own.get("class_weight")
        rules = replace(roles.rules, pos_label=favourable(positive, classes), class_weight=priced)
        terms = Terms(rules, classes, flags.confidence, stated.get("weight_kind", "importance"))
        if model is not None:
            if model.metadata.get("data_sha256") == table.sha256:
                table.tell(_SAME_FILE)
            needed = (model.tree.scores or model.tree).used_columns
            cases = cases._replace(X=features_for(model, table, needed))
            decisions = decisions_of(model.tree, cases, terms)
        elif saved is not None:
            decided = saved.decide(table, saved.features(table), saved.sensitive or list(sensitive))
            decisions = read_decisions(cases, decided, terms)
        else:
            scores = table.numbers(roles.score) if roles.score else None
            decisions = read_decisions(cases, cases.incumbent, terms, scores)
        by = None if period is None else {period: _read_periods(table, period)}
        names = read_names(flags.policy.names, roles, cases, classes, *expected)

    found = assess(decisions, model.tree if model else None)
    audit = found.audit or audit_decisions(decisions)  # which says why there is none
    periods = None if by is None else audit_periods(by, decisions, model)
    written = True
    if model is not None and flags.report is not None:
        evidence = Evidence(model=model, settings=model.settings, periods=periods, names=names)
        evidence = evidence.given(found)
        written = report(evidence, table.sheet.origin.name, table.sha256, flags.report, flags.argv)
    verdict = worst([audit.verdict, periods.verdict if periods else None])
    if flags.json:
        print_json(found.to_dict() | (periods.to_dict() if periods else {}) | {"verdict": verdict})
    else:
        print_result(found.describe() + (f"\n\n{periods}" if periods else ""))
    return BAD_INPUT if not written else FAILED if verdict == "fail" else DONE


def _read_periods(table: Table, name: str) -> Any:
    """Dates come in their order however they are written. Months and quarters keep their names."""
    (column,) = table.features([name], keep=[name]).values()
    dates = not isinstance(column, Coded) and column.dtype.kind == "M"
    if not dates or (np.asarray(column) != np.asarray(column, "M8[M]")).any():
        return column
    _, first, codes = np.unique(np.asarray(column), return_index=True, return_inverse=True)
    cells = table.sheet.columns[name]
    return Coded(codes, np.take(cells.entries(), cells.codes[first]).tolist(), ordered=True)


def _find_target(table: Table, flags: Command, saved: str | None) -> str | None:
    names = table.sheet.origin.names
    if flags.target is not None and not (saved and match_name(flags.target, [base_of(saved)])):
        return find_target(table, flags.target, flags.positive)
    if saved and (flags.target or match_name(saved, names) or match_name(base_of(saved), names)):
        return find_role(table, saved, "the model's target")
    table.tell("With no column of true labels (--target), only selection is audited.")
    return None


def _own_groups(columns: Sequence[str], rules: Rules) -> Sequence[str]:
    """A fit's sensitive columns, less those whose own values are no groups."""
    cut = [rule.column for rule in rules.listed(Parity) if rule.bins and not rules.compares_groups]
    cut += [name for rule in rules.listed(Parity) if rule.probabilities for name in rule.columns]
    return [name for name in columns if name not in cut]


def _own_costs(model: Model | None, table: Table) -> dict[str, str]:
    """The columns of costs that the fit had, if this file has them too."""
    costs = model and model.metadata.get("costs")
    if not isinstance(costs, dict):
        return {}
    for name in costs.values():
        if not match_name(str(name), table.sheet.origin.names):
            table.tell(f"There is no column {shown(str(name))} of costs, so none are given.")
            return {}
    return {label: str(name) for label, name in costs.items()}


def _own_labels(source: Any, given: Sequence[str], rules: Rules) -> tuple[list[Any], Sequence[str]]:
    """The labels of a model or a stream, and the favourable ones as --positive gives them."""
    if isinstance(source, Model):
        classes, named = source.tree.classes.tolist(), source.tree.positive_named
        own = [classes[position] for position in source.tree.positive]
    else:
        classes, named = source.classes, source.stream.settings.pos_label is not None
        own = [source.stream.classes.favourable]
    if not (given or named):
        rules.require_pos_label(classes)
    return classes, given or list(map(describe_value, own))


def _labels_of_predictions(roles: Roles, given: Sequence[str]) -> tuple[list[Any], Sequence[str]]:
    """Likewise for a column of decisions. The rows may show only one of the labels."""
    table, decided = roles.table, str(roles.predictions)
    classes = labels_in(table, roles.target) if roles.target else []
    if roles.score and not classes:
        classes = list(given := given or [decided])
    elif len(classes) < 2 and not roles.score:
        both = labels_in(table, decided, classes)
        classes = list(factorize(Coded(np.arange(len(both)), both)).categories) if classes else both
    if given and len(classes) == 1:
        try:
            other = f"not {describe_value(favourable(given, classes))}"
        except ValueError:
            notice(f"No row has the label {(other := given[0])!r}.")
        classes = [*classes, other]
    return classes, given
