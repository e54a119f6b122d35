"""The stream learners as estimators: frames for scikit-learn's ways, and dicts for River's."""

from collections.abc import Mapping
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.metrics import accuracy_score

from paritree.checks import check_choice, check_whole
from paritree.data.targets import class_array
from paritree.model.atomic import PathLike
from paritree.stream.checkpoint import read_checkpoint, write_checkpoint
from paritree.stream.evaluation import Run
from paritree.stream.learner import Feedback, Learnt, Stream
from paritree.stream.migrations import upgrade_parameters
from paritree.stream.settings import MAX_WINDOW, StreamSettings
from paritree.stream.tree import StreamTree, trees_of


class _StreamEstimator(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    # With metadata routing on, the groups arrive without a call to set_fit_request.
    __metadata_request__fit: ClassVar = {"sensitive_features": True}
    __metadata_request__partial_fit: ClassVar = {"sensitive_features": True}
    __metadata_request__predict: ClassVar = {"sensitive_features": True}
    __metadata_request__score: ClassVar = {"sensitive_features": True}

    _stream: Stream | None = None

    def fit(self, X: Any, y: Any, *, sensitive_features: Any = None) -> Self:
        """Forget all earlier rows, then learn these in order."""
        _refuse_empty(y)
        stream = Stream(self._settings())
        stream.learn(X, y, sensitive_features)
        self._stream = stream
        return self

    def partial_fit(
        self, X: Any, y: Any, classes: Any = None, sensitive_features: Any = None
    ) -> Self:
        """Take each row in turn: `decide` it, then `observe` it.

        A batch that is refused changes nothing. The size of the batches makes no difference.
        """
        self._learn(X, y, sensitive_features, classes=classes)
        return self

    def decide(
        self, X: Any, sensitive_features: Any = None, *, classes: Any = None
    ) -> NDArray[Any]:
        """Decide each row in turn, and count the decision in the controller. It needs no label.

        A label that has not been seen, nor given in `classes`, is written as 0 or 1; but beside a
        `pos_label` that is neither, a rejection is None.
        """
        stream = self._current()
        decisions = stream.decide(X, sensitive_features, classes=classes)
        self._stream = stream
        return stream.classes.decode_live(decisions)

    def observe(
        self, X: Any, y: Any, sensitive_features: Any = None, *, classes: Any = None
    ) -> Self:
        """Learn from rows that were decided earlier, in any order. No decision is counted."""
        stream = self._current()
        stream.observe(X, y, sensitive_features, classes=classes)
        self._stream = stream
        return self

    def predict(self, X: Any, sensitive_features: Any = None) -> NDArray[Any]:
        """The decision that each row would get if it came next. The model does not change."""
        stream = self._fitted()
        return stream.classes.decode(stream.predict(X, sensitive_features))

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probabilities of `classes_`. Under a bound, `predict` may decide against them."""
        stream = self._fitted()
        by_label = stream.classes.probabilities(stream.score(X))
        return np.column_stack(list(by_label.values()))

    def score(
        self, X: Any, y: Any, sample_weight: Any = None, *, sensitive_features: Any = None
    ) -> float:
        """The accuracy of `predict`."""
        decided = self.predict(X, sensitive_features)
        return float(accuracy_score(y, decided, sample_weight=sample_weight))

    def learn_one(self, row: Mapping[Any, Any], label: Any, sensitive: Any = None) -> None:
        """Learn one row. An absent key is a missing value, and a new key is a new column.

        `sensitive` is the row's group, or a tuple of its values in several sensitive columns,
        or a dict of those by name.
        """
        stream = self._stream
        learn = None if stream is None else stream.learn_known  # a local is called sooner
        if learn is None or not learn(row, label, sensitive):
            stream = stream or Stream(self._settings())
            stream.learn_row(row, label, sensitive)
            self._stream = stream

    def decide_one(self, row: Mapping[Any, Any], sensitive: Any = None) -> Any:
        stream = self._stream or Stream(self._settings())
        decision = stream.decide_row(row, sensitive)
        self._stream = stream
        return decision

    def observe_one(self, row: Mapping[Any, Any], label: Any, sensitive: Any = None) -> None:
        stream = self._stream or Stream(self._settings())
        stream.learn_row(row, label, sensitive, decides=False)
        self._stream = stream

    def predict_one(self, row: Mapping[Any, Any], sensitive: Any = None) -> Any:
        """The decision that one row would get, or None before any label is known."""
        stream = self._stream
        if stream is None:
            return None
        predict = stream.predict_known
        label = predict(row, sensitive)
        return stream.predict_row(row, sensitive) if label is None else label

    def predict_proba_one(self, row: Mapping[Any, Any]) -> dict[Any, float]:
        """The probability of each label known so far."""
        stream = self._stream
        return {} if stream is None else stream.classes.probabilities(stream.score_row(row))

    def save(self, path: PathLike) -> None:
        """Write a checkpoint, atomically. What `paritree.load` reads goes on exactly as this."""
        write_checkpoint(path, self._stream or self._fitted())

    @property
    def classes_(self) -> NDArray[Any]:
        return class_array(self._fitted().classes.known)

    @property
    def n_features_in_(self) -> int:
        return len(self._fitted().columns.items)

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        columns = self._fitted().columns
        if not columns.named:
            raise AttributeError("The stream's columns have no names.")
        return np.array(columns.names, dtype=object)

    @classmethod
    @cache  # reading the signature takes as long as learning a thousand rows
    def _get_param_names(cls) -> tuple[str, ...]:
        return tuple(super()._get_param_names())

    def _keep(self, parameters: dict[str, Any]) -> None:
        for name, value in list(parameters.items()):
            if name != "self":
                setattr(self, name, value)

    def _settings(self) -> StreamSettings:
        return StreamSettings(**self.get_params(deep=False))

    def _current(self) -> Stream:
        settings = self._settings()
        stream = self._stream or Stream(settings)
        if settings.pos_label is not None and stream.settings.pos_label is None:
            stream.favour(settings.pos_label)
        if changed := [k for k, v in vars(settings).items() if v != getattr(stream.settings, k)]:
            raise ValueError(
                f"{changed[0]} has changed since the stream began. Set it back to "
                f"{getattr(stream.settings, changed[0])!r}, or start afresh with fit."
            )
        return stream

    def _learn(self, X: Any, y: Any, sensitive: Any, **options: Any) -> Learnt:
        stream = self._current()
        learnt = stream.learn(X, y, sensitive, **options)
        if stream.classes.known:
            self._stream = stream
        return learnt

    def _fitted(self) -> Stream:
        if self._stream is None or not self._stream.classes.known:
            raise NotFittedError(
                f"This {type(self).__name__} has learnt nothing yet. Call partial_fit first."
            )
        return self._stream

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(upgrade_parameters(state))

    def __sklearn_is_fitted__(self) -> bool:
        return self._stream is not None and bool(self._stream.classes.known)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.classifier_tags.multi_class = False
        return tags


class FairHoeffdingTreeClassifier(_StreamEstimator):
    """A decision tree that learns from a stream in one pass, for two classes.

    The defaults are FAHT (Zhang and Ntoutsi, 2019). To hold a bound at the best accuracy, use
    criterion="info_gain" and leaf="logistic" with max_disparity.

    Parameters
    ----------
    criterion : {"fig", "info_gain", "kamiran"}, default="fig"
        Fair information gain, plain information gain, or the gain on the label minus that on
        the group.
    leaf : {"adaptive_bayes", "majority", "logistic"}, default="adaptive_bayes"
        How a leaf estimates a row's probability.
    max_disparity : float, optional
        The bound on the highest selection rate of a group minus the lowest, over all decisions.
    control : {"leaf", "group"}, default="leaf"
        By leaf, decisions never read the group, and the bound is a target. By group they do, and
        the bound holds after every row between any groups that have 1 / max_disparity rows each.
    pos_label : label, optional
        The favourable class, which selection_rate needs. By default the last of the two.
    selection_rate : (low, high), optional
        The range for the share of rows selected so far. If only selected rows get labels, its low
        end keeps the learner exploring.
    drift : bool, default=False
        Replace subtrees that have gone stale, and hold the bound on recent decisions.
    horizon : int, default=5000
        With drift, a decision's weight in the controller falls by 1 / horizon with each row.
    categorical_features : list of names or positions, or a mask, optional
        Columns to treat as categories, besides text, boolean and category columns.
    split_on_sensitive : bool, default=False
        If False, a column with a sensitive column's name is no feature, and nor is one for as
        long as it has had that column's value in every row.
    memory_limit : float, default=256
        Megabytes for the tree. At the limit, the leaves that err least give up their statistics.
    grace_period : int, default=200
        The rows between a leaf's attempts to split.
    delta : float, default=1e-7
        The Hoeffding test's chance of choosing the wrong column.
    tie_threshold : float, default=0.05
        Once the Hoeffding bound is below this, the best split is taken however close the next is.

    Attributes
    ----------
    tree_ : StreamTree
        Prints as its rules.
    classes_, n_features_in_, feature_names_in_
        As elsewhere in scikit-learn, for the rows so far.
    """

    def __init__(
        self,
        criterion: str = "fig",
        leaf: str = "adaptive_bayes",
        max_disparity: float | None = None,
        control: str = "leaf",
        pos_label: Any = None,
        *,
        selection_rate: tuple[float, float] | None = None,
        drift: bool = False,
        horizon: int = 5000,
        categorical_features: Any = None,
        split_on_sensitive: bool = False,
        memory_limit: float = 256,
        grace_period: int = 200,
        delta: float = 1e-7,
        tie_threshold: float = 0.05,
    ) -> None:
        self._keep(locals())

    @property
    def tree_(self) -> StreamTree:
        return trees_of(self._stream or self._fitted())[0]


class FairWindowEnsemble(_StreamEstimator):
    """A queue of fair Hoeffding trees over tumbling windows, which vote with their probabilities.

    A window's rows are decided by the trees as they stood before it. Once it is full, it trains
    them and a new tree, which takes the place of the oldest. The first window is all rejected.

    Parameters
    ----------
    window : int, default=1000
        The rows in a window.
    n_trees : int, default=10
        The length of the queue.
    criterion, leaf, pos_label, categorical_features, split_on_sensitive
        As for FairHoeffdingTreeClassifier.
    memory_limit : float, default=256
        Megabytes, which the trees share equally. The window's rows come on top.

    Attributes
    ----------
    trees_ : list of StreamTree
        The oldest first.
    """

    def __init__(
        self,
        window: int = 1000,
        n_trees: int = 10,
        *,
        criterion: str = "fig",
        leaf: str = "adaptive_bayes",
        pos_label: Any = None,
        categorical_features: Any = None,
        split_on_sensitive: bool = False,
        memory_limit: float = 256,
    ) -> None:
        self._keep(locals())

    @property
    def trees_(self) -> list[StreamTree]:
        return trees_of(self._stream or self._fitted())

    def _settings(self) -> StreamSettings:
        check_whole("window", self.window, 1, MAX_WINDOW)  # None would mean a single tree
        return super()._settings()


def prequential(
    stream: FairHoeffdingTreeClassifier | FairWindowEnsemble,
    X: Any,
    y: Any,
    *,
    sensitive_features: Any = None,
    classes: Any = None,
    window: int = 1000,
    delay: int = 0,
    labels: str = "all",
) -> Run:
    """Train `stream` as `partial_fit` does, and score the decision that each row got beforehand.

    The run describes these rows only, in all and for each `window` of them. A row's label is
    learnt `delay` rows later, or after the last row. With `labels="selected"` it is learnt only if
    the row was selected, though every row is scored.
    """
    if not isinstance(stream, _StreamEstimator):
        raise TypeError(
            "prequential takes a FairHoeffdingTreeClassifier or a FairWindowEnsemble, "
            f"not a {type(stream).__name__}."
        )
    check_whole("window", window, 1, 10**12)
    check_whole("delay", delay, 0, 10**12)
    check_choice("labels", labels, ("all", "selected"))
    _refuse_empty(y)
    feedback = Feedback(int(delay), labels == "selected")
    learnt = stream._learn(
        X, y, sensitive_features, classes=classes, window=int(window), feedback=feedback
    )
    return Run(stream._fitted(), learnt, int(window))


def load_stream(path: PathLike) -> FairHoeffdingTreeClassifier | FairWindowEnsemble:
    stream, _ = read_checkpoint(path)
    settings = stream.settings
    estimator = FairHoeffdingTreeClassifier() if settings.window is None else FairWindowEnsemble()
    estimator.set_params(**{name: getattr(settings, name) for name in estimator.get_params()})
    estimator._stream = stream
    return estimator


def _refuse_empty(y: Any) -> None:
    if hasattr(y, "__len__") and not len(y):
        raise ValueError("There are no rows to learn from. Pass at least one.")
