"""The report from Python."""

import hashlib
import json
import math
from dataclasses import replace
from typing import Any

import numpy as np

from paritree.auditing.decisions import read_outcomes
from paritree.data import check_same_order, describe_value, factorize, read_frame, read_weights
from paritree.estimators.classifier import FairTreeClassifier
from paritree.estimators.near_optimal import NearOptimal
from paritree.fitting.settings import Settings, saved_parameters
from paritree.model import Model
from paritree.model.atomic import PathLike
from paritree.names import Names
from paritree.problem.cases import Cases, positions_in
from paritree.problem.columns import numbers_of, read_columns
from paritree.problem.constraints import Parity
from paritree.report.page import save_report
from paritree.validation.alternative import Alternative
from paritree.validation.assessment import stated_parameters
from paritree.validation.cost import fit_without_fairness, leaf_penalty
from paritree.validation.evidence import Evidence
from paritree.validation.folds import assign_folds, cross_validate
from paritree.validation.periods import audit_periods


def write_report(
    model: FairTreeClassifier | Model | Alternative | NearOptimal,
    path: PathLike,
    X: Any = None,
    y: Any = None,
    *,
    sensitive_features: Any = None,
    sample_weight: Any = None,
    quantities: Any = None,
    costs: Any = None,
    incumbent: Any = None,
    cv: int | None = None,
    by: Any = None,
    names: Any = None,
) -> None:
    """Write one HTML file for a reviewer, atomically.

    Parameters
    ----------
    model
        A fitted `FairTreeClassifier`, a `Model`, or what `least_disparate` or `near_optimal` gave.
    X, y, sensitive_features, sample_weight, quantities, costs
        Rows to audit the tree on, as for `fit`. If they are its training rows, it is fitted again
        without its bounds on the groups, to show their cost.
    incumbent
        For an `Alternative` and other rows than its own: the incumbent's decisions on them.
    cv
        Cross-validate the model's settings on these rows, in this many folds.
    by
        Each row's period or segment, for an audit of each.
    names
        The words to show for columns, labels and groups, as in
        `{"LIMIT_BAL": "Credit limit", "sex": {1: "Men", 2: "Women"}}`.
    """
    evidence = _evidence_of(model)
    cases = Cases(X, y, sample_weight, sensitive_features, quantities, costs, incumbent)
    others = cases._asdict() | {"cv": cv, "by": by}
    if incumbent is not None and evidence.alternative is None:
        raise ValueError("incumbent is for the result of least_disparate. Pass that, or none.")
    if X is None:
        if given := [name for name, value in others.items() if value is not None]:
            raise ValueError(f"{given[0]} needs the rows. Pass X and y too.")
    elif y is None:
        raise ValueError("The report judges the rows against their true labels. Pass y with X.")
    else:
        check_same_order(**others)
        frame = read_frame(X)
        cases = cases._replace(X=frame, sample_weight=read_weights(sample_weight, frame.n_rows))
        evidence = replace(evidence, hashes=[("the rows that were given", _sha256(cases))])
    evidence = replace(evidence, names=_names_of(names, evidence, cases, by))
    if X is not None:
        evidence = _with_rows(evidence, cases, getattr(model, "executor", None), cv, by)
    save_report(evidence, path)


def _names_of(given: Any, evidence: Evidence, cases: Cases, by: Any) -> Names:
    names, model = Names.of(given), evidence.model
    if model is None or not names.words:  # without a tree, its columns are not known
        return names
    tables = (read_columns(table, "The table", None) for table in (*cases, by) if table is not None)
    columns = [name for table in tables for name in table.names]
    for rule in saved_parameters(evidence.settings)["constraints"] or ():
        columns += map(str, getattr(rule, "columns", [getattr(rule, "column", "")]))
    columns += [*model.tree.schema.names, *model.sensitive, model.target or ""]
    groups = [group for grouping in model.tree.groupings for group in grouping.groups]
    columns += model.metadata.get("costs", {}).values()
    return names.checked(filter(None, columns), [*model.tree.classes, *groups])


def _sha256(cases: Cases) -> str:
    """A digest of the names and the values, which is the same in any container."""
    digest = hashlib.sha256()
    for table in (table for table in cases._replace(incumbent=None) if table is not None):
        frame = read_columns(table, "The table", None)
        for name, raw in zip(frame.names, frame.columns(), strict=True):
            words = [name]
            if (values := numbers_of(raw)) is None:
                coded = factorize(raw)
                values = coded.codes.astype(np.float64)
                words += map(describe_value, coded.categories)
            digest.update(json.dumps(words).encode())
            digest.update(np.where(np.isnan(values), np.nan, values).astype("<f8").tobytes())
    return digest.hexdigest()


def _evidence_of(given: Any) -> Evidence:
    alternative = given if isinstance(given, Alternative) else None
    shortlist = given.shortlist if isinstance(given, NearOptimal) else None
    model = alternative.model if alternative else given[0] if shortlist else given
    if isinstance(model, FairTreeClassifier):
        model = model._fitted()
    if not (isinstance(model, Model) or alternative):
        raise TypeError(
            f"write_report takes a fitted FairTreeClassifier, a Model or an Alternative, not "
            f"{type(given).__name__}."
        )
    settings = alternative.settings if alternative else model.settings
    alternative = alternative and replace(alternative, model=model)
    return Evidence(model=model, settings=settings, alternative=alternative, shortlist=shortlist)


def _compared(cases: Cases, evidence: Evidence) -> tuple[str, ...]:
    """The groups are the fit's own, though more columns may be there for a Parity."""
    if cases.sensitive_features is None:
        return ()
    names = read_columns(cases.sensitive_features, "sensitive_features", cases.X.n_rows).names
    if (found := evidence.alternative) is not None:
        return found.columns if found.columns and set(found.columns) <= set(names) else names
    own = evidence.model.sensitive if evidence.model else ()
    return own if set(own) < set(names) else ()


def _with_rows(
    evidence: Evidence, cases: Cases, executor: Any, cv: int | None, by: Any
) -> Evidence:
    def settings_of(parameters: dict[str, Any]) -> Settings:
        own = {"executor": executor, "compared": _compared(cases, evidence)}
        if model and model.tree.positive_named and parameters["pos_label"] is None:
            own["pos_label"] = list(model.tree.classes[list(model.tree.positive)])  # an old model's
        return Settings(**parameters | own)

    model = evidence.model
    settings = settings_of(saved_parameters(evidence.settings))
    if model is not None and evidence.alternative is None:
        settings = settings_of(stated_parameters(model))
    if cases.sensitive_features is None and (
        settings.compares_groups or settings.listed(Parity) or by is not None
    ):
        raise ValueError("The report compares groups. Pass sensitive_features with the rows.")
    if model is not None:
        known, _ = read_outcomes(cases.y, cases.X.n_rows, classes := model.tree.classes.tolist())
        if known.any():
            positions_in(classes, cases.y, "y", cases.X.n_rows, known)
    evidence = replace(evidence.tested_on(cases, settings), set_aside=False)
    if model is None or (found := evidence.holdout) is None:
        return evidence
    decisions, solved = found.decisions, settings_of(saved_parameters(model.settings))
    if by is not None:
        evidence = replace(evidence, periods=audit_periods(by, decisions, model))
    if cv is not None:
        folds = assign_folds(task := solved.read_task(cases), cv, settings.random_state)
        evidence = replace(evidence, cross_validation=cross_validate(task, solved, folds))
    if (evidence := evidence.given(found)).training is None:
        return evidence
    # The objective is not the fit's own if its costs were left out.
    objective = decisions.row_weights @ decisions.paid + leaf_penalty(model)
    own = math.isclose(objective, model.result.objective)
    if own and (free := fit_without_fairness(cases, solved)):
        alike = free.tree.schema.names == model.tree.schema.names
        return replace(evidence, unconstrained=free.result if alike else None)
    return evidence
