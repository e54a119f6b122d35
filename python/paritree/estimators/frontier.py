"""The trade-off between accuracy and disparity, as fitted estimators."""

from collections.abc import Iterable
from typing import Any

from paritree.errors import FitInterrupted
from paritree.estimators.classifier import FairTreeClassifier
from paritree.fitting.frontier import pick, table_of, trace_frontier
from paritree.fitting.settings import Settings
from paritree.problem.cases import Cases
from paritree.text import align


class Frontier(tuple[FairTreeClassifier, ...]):
    """Fitted models along the trade-off. Printing it gives the table."""

    __slots__ = ()

    def pick(self, max_accuracy_loss: float) -> FairTreeClassifier:
        """The least disparate model whose `relative_objective` is within this much of the best.

        Where every error costs the same, 0.01 allows the loss of one point of training accuracy.
        """
        return self[pick([model.result_ for model in self], max_accuracy_loss)]

    def __str__(self) -> str:
        columns = table_of([model.result_ for model in self])
        return "\n".join(align([[name, *cells] for name, cells in columns.items()]))

    def __repr__(self) -> str:
        return f"Frontier({len(self)} model{'s' * (len(self) != 1)})"


def frontier(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    sensitive_features: Any,
    quantities: Any = None,
    costs: Any = None,
    max_depth: int | None = 2,
    disparities: Iterable[float] | None = None,
    **params: Any,
) -> Frontier:
    """Fit the trees that trade accuracy against disparity, sharing the work between them.

    Parameters
    ----------
    X, y, sample_weight, sensitive_features, quantities, costs
        As for `FairTreeClassifier.fit`.
    disparities
        None gives one model for every non-dominated pair of objective and disparity, the most
        accurate first. A list of bounds gives the best model for each, in the list's order.
    max_depth, **params
        Any parameter of `FairTreeClassifier`. `time_limit` covers the whole call, and
        `max_disparity` leaves out the points above it.

    Ctrl-C raises `FitInterrupted`, whose `model` is the frontier so far.
    """
    if params.get("confidence") is not None and params.get("max_disparity") is None:
        params["max_disparity"] = 1.0  # confidence needs a bound, and each point brings its own
    settings = Settings.from_params({"max_depth": max_depth, **params})
    cases = Cases(X, y, sample_weight, sensitive_features, quantities, costs)
    try:
        models = trace_frontier(cases, settings, disparities=disparities)
    except FitInterrupted as stop:
        raise FitInterrupted(Frontier(map(FairTreeClassifier.from_model, stop.model))) from None
    return Frontier(map(FairTreeClassifier.from_model, models))
