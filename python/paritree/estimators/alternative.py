"""The less discriminatory alternative to another model, as a fitted estimator."""

from dataclasses import replace
from typing import Any

from paritree.errors import FitInterrupted
from paritree.estimators.classifier import FairTreeClassifier
from paritree.fitting.settings import Settings
from paritree.validation.alternative import Alternative, find_alternative


def least_disparate(
    X: Any,
    y: Any,
    incumbent: Any,
    *,
    sensitive_features: Any,
    max_accuracy_loss: float = 0,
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
    **params
        Any parameter of `FairTreeClassifier` but `confidence`. `fairness` names the rates that
        are compared, and `time_limit` covers the whole call.

    Ctrl-C raises `FitInterrupted`, whose `model` is the `Alternative` so far.
    """
    try:
        found = find_alternative(
            X,
            y,
            incumbent,
            sample_weight,
            settings=Settings.from_params(params),
            max_accuracy_loss=max_accuracy_loss,
            sensitive_features=sensitive_features,
            quantities=quantities,
            costs=costs,
        )
    except FitInterrupted as stop:
        raise FitInterrupted(_with_estimator(stop.model)) from None
    return _with_estimator(found)


def _with_estimator(found: Alternative) -> Alternative:
    return replace(found, model=found.model and FairTreeClassifier.from_model(found.model))
