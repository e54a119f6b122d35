"""The less discriminatory alternative to another model, as a fitted estimator."""

from dataclasses import replace
from typing import Any

from paritree.errors import FitInterrupted
from paritree.estimators.classifier import FairTreeClassifier
from paritree.fitting.settings import Settings
from paritree.problem.cases import Cases
from paritree.problem.columns import find_column, read_columns
from paritree.problem.constraints import Parity
from paritree.validation.alternative import Alternative, find_alternative


def least_disparate(
    X: Any,
    y: Any,
    incumbent: Any,
    *,
    sensitive_features: Any,
    max_accuracy_loss: float = 0,
    compare: Any = None,
    sample_weight: Any = None,
    quantities: Any = None,
    costs: Any = None,
    **params: Any,
) -> Alternative:
    """Find the least disparate allowed tree that is as good as another model, or prove none is.

    Parameters
    ----------
    X, y, sensitive_features, sample_weight, quantities, costs
        As for `FairTreeClassifier.fit`. Several sensitive columns mean their intersections.
    incumbent
        The other model's decision for each row. Make them out of fold: on its own training rows a
        flexible model looks better than it is.
    max_accuracy_loss
        How much worse the tree's objective may be, as a share of the range of objectives. Where
        every error costs the same, 0.01 is one point of accuracy.
    compare
        The sensitive column, or the list of them, whose disparity is meant, where the others are
        there only for a `Parity`. The model then states its bound as a `Parity` too.
    **params
        Any parameter of `FairTreeClassifier` but `confidence`. `fairness` names the rates that
        are compared, and `time_limit` covers the whole call.

    Ctrl-C raises `FitInterrupted`, whose `model` is the `Alternative` so far.
    """
    main = None
    if compare is not None and sensitive_features is not None:
        names = read_columns(sensitive_features, "sensitive_features", None).names
        wanted = compare if isinstance(compare, list | tuple) else [compare]
        main = [names[find_column(c, names, "compare", "sensitive_features")] for c in wanted]
    settings = replace(Settings.from_params(params), compared=tuple(main or ()))
    cases = Cases(X, y, sample_weight, sensitive_features, quantities, costs, incumbent)
    try:
        found = find_alternative(cases, settings, None, max_accuracy_loss)
    except FitInterrupted as stop:
        raise FitInterrupted(_with_estimator(stop.model, main)) from None
    return _with_estimator(found, main)


def _with_estimator(found: Alternative, main: list[str] | None) -> Alternative:
    if (model := found.model) is None:
        return found
    if main:  # in a refit, the shorthand would mean all the sensitive columns
        stated = model.settings
        bounds = {name: stated[name] for name in ("max_disparity", "min_ratio", "fairness")}
        rule = Parity(main if len(main) > 1 else main[0], **bounds)
        rules = [rule.to_dict(), *(stated["constraints"] or ())]
        restated = {"max_disparity": None, "min_ratio": None, "constraints": rules}
        model = replace(
            model,
            settings=stated | restated,
            sensitive=tuple(main) if found.columns else (),
            metadata={"stated": {name: found.settings[name] for name in restated}},
        )
    return replace(found, model=FairTreeClassifier.from_model(model))
