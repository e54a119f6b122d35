"""A choice among near-equal trees, as fitted estimators."""

from typing import Any, Self

from paritree.errors import FitInterrupted
from paritree.estimators.classifier import FairTreeClassifier
from paritree.fitting.near_optimal import USUAL_LOSS, find_near_optimal
from paritree.fitting.settings import Settings
from paritree.fitting.shortlist import Shortlist
from paritree.problem.cases import Cases


class NearOptimal(tuple[FairTreeClassifier, ...]):
    """Fitted models on different columns, the best first. Printing it gives the table."""

    shortlist: Shortlist

    @classmethod
    def of(cls, shortlist: Shortlist) -> Self:
        models = cls(map(FairTreeClassifier.from_model, shortlist.models))
        models.shortlist = shortlist
        return models

    @property
    def complete(self) -> bool:
        """Whether it is proved that no set of columns was missed."""
        return self.shortlist.complete

    def __str__(self) -> str:
        return str(self.shortlist)

    def __repr__(self) -> str:
        return f"NearOptimal({len(self)} model{'s' * (len(self) != 1)}, complete={self.complete})"


def near_optimal(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    sensitive_features: Any = None,
    quantities: Any = None,
    costs: Any = None,
    k: int = 10,
    max_accuracy_loss: float = USUAL_LOSS,
    **params: Any,
) -> NearOptimal:
    """Fit the best tree for each of the `k` best sets of columns.

    A set counts if its best allowed tree is within the loss of the optimum, and every smaller part
    of the set is strictly worse.

    Parameters
    ----------
    X, y, sample_weight, sensitive_features, quantities, costs
        As for `FairTreeClassifier.fit`.
    max_accuracy_loss
        In `relative_objective`. Where every error costs the same, 0.01 is one point of accuracy.
    **params
        Any parameter of `FairTreeClassifier` but `confidence`. The limits cover the whole call.

    Ctrl-C raises `FitInterrupted`, whose `model` is the list so far.
    """
    settings = Settings.from_params(params)
    cases = Cases(X, y, sample_weight, sensitive_features, quantities, costs)
    try:
        found = find_near_optimal(cases, settings, k=k, max_accuracy_loss=max_accuracy_loss)
    except FitInterrupted as stop:
        raise FitInterrupted(NearOptimal.of(stop.model)) from None
    return NearOptimal.of(found)
