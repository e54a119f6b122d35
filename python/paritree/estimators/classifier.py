"""The scikit-learn face of the batch learners."""

import copy
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from typing import Any, ClassVar, Self
from weakref import WeakSet

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import DataConversionWarning, NotFittedError

from paritree.data.frames import check_same_order, is_table
from paritree.errors import FitInterrupted, ProbabilityWarning, warn
from paritree.fitting import fit as fitting
from paritree.fitting.settings import PARAMETERS, Settings, saved_parameters, with_later_parameters
from paritree.model import Model
from paritree.model.atomic import PathLike
from paritree.problem.cases import Cases
from paritree.problem.constraints import Constraint
from paritree.tree.principal import PrincipalReason
from paritree.tree.reasons import Reason

# Kept outside the estimators, since scikit-learn asks that predicting change none of their state.
_warned: WeakSet[Any] = WeakSet()


class FairTreeClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The most accurate decision tree of a given depth that meets exact fairness bounds.

    Parameters
    ----------
    max_depth : int or None, default=3
        The number of splits on the longest path. None needs `leaf_penalty` or `max_leaf_nodes`.
    max_leaf_nodes : int, optional
        The most leaves.
    fairness : str, default="demographic_parity"
        Which rate is compared between the groups: the selection rate, or with "equal_opportunity"
        the true-positive rate, with "predictive_equality" the false-positive rate, and with
        "equalized_odds" each of those two.
    max_disparity : float, optional
        The most that the highest group rate may exceed the lowest, on the training rows.
    min_ratio : float, optional
        The least that the lowest group rate may be, as a share of the highest.
    pos_label : label or list of labels, optional
        The favourable class; required wherever a rule or an answer depends on it, and otherwise
        the last of `classes_`.
    selection_rate : (float, float), optional
        The lowest and the highest share of all rows that may be selected.
    constraints : list of Parity, SelectedTotal, SelectedMean and ColumnBudget, optional
        Further rules, all of which hold together.
    monotonic_cst : dict by column or list by position, of 1, 0 and -1, optional
        With 1, raising that column alone never turns a favourable decision into another.
    thresholds : dict, optional
        For a numeric column, the only thresholds allowed: a list, or a number for its multiples.
        For a categorical column, a list of the only sets of categories allowed.
    category_sets : bool or list of columns, default=False
        Lets a split test a set of categories: any set of up to 6, and with more each cut of them
        in the order of their gain from being selected.
    split_on_sensitive : bool, default=False
        Whether a column of `X` that has a sensitive column's name or values may be split on.
    confidence : float, optional
        The probability with which the bounds must hold on new data, such as 0.95.
    weight_kind : {"importance", "count"}, default="importance"
        For `confidence` and reports: whether a weight is how much a row matters, or so many people.
    score_depth : int, optional
        Grow the leaves on to this total depth, for `predict_proba` alone. No decision changes.
    random_state : int, default=0
        Chooses the rows that `confidence` sets aside. Nothing else is random.
    class_weight : dict or "balanced", optional
        The cost of an error by true class. It changes the objective, not the rates.
    min_samples_leaf : int or float, default=1
        The fewest training rows in a leaf. Below 1 it is a share of the rows, rounded up.
    leaf_penalty : float, default=0
        The cost of each split, as a share of the total weight.
    categorical_features : list of names or positions, or a mask, optional
        Columns to treat as categories, besides text, boolean and category columns.
    solver : {"search", "highs"}, default="search"
        The native search, or the integer program on HiGHS.
    warm_start_mip : bool, default=True
        For "highs": start from the search's tree.
    time_limit : float or None, default=60
        Wall seconds for the whole fit. At the limit the best tree so far is kept, with a warning.
    work_limit : int, optional
        Stops the search after this many units of `result_.work`. On one thread the same limit
        gives the same tree, however busy the machine.
    memory_limit : float, optional
        Megabytes for the solver; by default half of the machine's memory.
    n_jobs : int, default=-1
        Threads; -1 is one for each core.
    executor : concurrent.futures.Executor, optional
        Runs the search's root splits as tasks. Clones share it; pickling and `save` drop it.
    verbose : bool, default=False
        Print the best tree's objective and the lower bound to standard error as they change.

    Attributes
    ----------
    tree_ : Tree
        Prints as its rules.
    result_ : Result
        The status, the objective with its proved lower bound, and the rates.
    classes_, n_features_in_, feature_names_in_, feature_importances_
        As elsewhere in scikit-learn.
    """

    # With metadata routing on, these arrive without a call to set_fit_request.
    __metadata_request__fit: ClassVar = {
        "sensitive_features": True,
        "quantities": True,
        "costs": True,
    }

    def __init__(
        self,
        max_depth: int | None = 3,
        *,
        max_leaf_nodes: int | None = None,
        fairness: str = "demographic_parity",
        max_disparity: float | None = None,
        min_ratio: float | None = None,
        pos_label: Any = None,
        selection_rate: tuple[float, float] | None = None,
        constraints: Sequence[Constraint] | None = None,
        monotonic_cst: Mapping[Any, int] | Sequence[int] | None = None,
        thresholds: Mapping[Any, Any] | None = None,
        category_sets: Any = False,
        split_on_sensitive: bool = False,
        confidence: float | None = None,
        random_state: Any = 0,
        weight_kind: str = "importance",
        score_depth: int | None = None,
        class_weight: Mapping[Any, float] | str | None = None,
        min_samples_leaf: float = 1,
        leaf_penalty: float = 0,
        categorical_features: Any = None,
        solver: str = "search",
        warm_start_mip: bool = True,
        time_limit: float | None = 60,
        work_limit: float | None = None,
        memory_limit: float | None = None,
        n_jobs: int | None = -1,
        executor: Executor | None = None,
        verbose: bool = False,
    ) -> None:
        self.__dict__.update((name, value) for name, value in locals().items() if name != "self")

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        sensitive_features: Any = None,
        quantities: Any = None,
        costs: Any = None,
    ) -> Self:
        """Find the tree. Several sensitive columns mean their intersections.

        `quantities` has columns that rules may sum and the tree may not split on. `costs` is an
        array of rows by `classes_`: what it costs to give that row that decision. With it, the
        objective is the weighted sum of the chosen costs.

        On Ctrl-C the best tree so far is stored, and KeyboardInterrupt is raised again.
        """
        settings = Settings(**{name: getattr(self, name) for name in PARAMETERS})
        if is_table(y) and getattr(y, "shape", ())[1:] == (1,):
            warn(
                "A column-vector y was passed when a 1d array was expected. Pass y.ravel().",
                DataConversionWarning,
            )
        cases = Cases(X, y, sample_weight, sensitive_features, quantities, costs)
        try:
            model = fitting.fit(cases, settings)
        except FitInterrupted as stop:
            self._store(stop.model)
            raise KeyboardInterrupt from None
        self._store(model)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's decision. The sensitive column is not needed."""
        return self._fitted().tree.predict(X)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each row's scores, or without `score_depth` the frequencies of `classes_` in its leaf.

        `predict` is the decision. If the likeliest class is another, a warning says so, once.
        """
        tree = self._fitted().tree
        scoring = tree.scores or tree
        leaves, shares = scoring.apply(X), scoring.frequencies
        if self not in _warned:
            decided = shares[np.arange(len(shares)), [node.decision for node in scoring.nodes]]
            if differing := np.count_nonzero((decided < shares.max(axis=1))[leaves]):
                _warned.add(self)
                warn(
                    f"For {differing:,} of these {len(leaves):,} rows the likeliest class is not "
                    "the tree's decision. Whatever decides from predict_proba, such as soft "
                    "voting, bagging or calibration, keeps none of the bounds: use predict.",
                    ProbabilityWarning,
                )
        return shares.take(leaves, axis=0)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy of the decisions."""
        check_same_order(X=X, y=y, sample_weight=sample_weight)
        return float(super().score(X, y, sample_weight))

    def apply(self, X: Any) -> NDArray[np.int32]:
        """Each row's leaf, as a position in `tree_.nodes`."""
        return self._fitted().tree.apply(X)

    def explain(self, X: Any, *, names: Any = None) -> list[tuple[str, ...]]:
        """For each row, the conditions that led to its decision, one for each column."""
        return self._fitted().explain(X, names=names)

    def reasons(self, X: Any, *, names: Any = None) -> list[list[Reason]]:
        """For each row, the fewest columns whose change would get it selected, if it was not."""
        return self._fitted().reasons(X, names=names)

    def principal_reasons(
        self, X: Any, at_most: int = 4, *, names: Any = None
    ) -> list[list[PrincipalReason]]:
        """For each refused row, the steps of its path that lowered its chances most."""
        return self._fitted().principal_reasons(X, at_most, names=names)

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each column's share of the fall in Gini impurity over the tree's splits."""
        return self._fitted().tree.feature_importances

    def save(self, path: PathLike) -> None:
        """Write the fitted model as JSON, atomically. `paritree.load` reads it."""
        self._fitted().save(path)

    @classmethod
    def from_model(cls, model: Model) -> Self:
        """A fitted estimator with the model's tree, result and settings."""
        estimator = cls(**saved_parameters(model.settings))
        estimator._store(model)
        return estimator

    def _store(self, model: Model) -> None:
        _warned.discard(self)
        self._model = model
        self.tree_, self.result_, self.classes_ = model.tree, model.result, model.tree.classes
        schema = model.tree.schema
        self.n_features_in_ = len(schema.columns)
        if schema.named:
            self.feature_names_in_ = np.array(schema.names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def _fitted(self) -> Model:
        if not hasattr(self, "_model"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._model

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        # No accuracy is promised: a bound can force a constant tree. And under extreme class
        # weights the optimum still gives the light class each region that is free of the heavy
        # one, where scikit-learn's check expects the heavy class nearly everywhere.
        tags.classifier_tags.poor_score = True
        return tags

    def __sklearn_clone__(self) -> Self:
        # A clone copies each parameter, and an executor cannot be copied.
        twin: Self = BaseEstimator.__sklearn_clone__(copy.copy(self))
        twin.executor = self.executor
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "executor": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(with_later_parameters(state))
        if "_model" in state:  # opening an earlier version's model may have given it a new tree
            self._store(self._model)
