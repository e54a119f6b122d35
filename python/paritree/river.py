"""The fair Hoeffding tree as a River classifier. It needs the `river` extra."""

import warnings
from typing import Any

try:
    from river import base
except ImportError as error:
    raise ImportError("paritree.river needs River. Install 'paritree[river]'.") from error

from paritree.errors import suggest
from paritree.stream.learner import Stream
from paritree.stream.migrations import upgrade_parameters
from paritree.stream.settings import StreamSettings
from paritree.stream.tree import StreamTree, trees_of

__all__ = ["FairHoeffdingTreeClassifier"]

_OVERRULED = (
    "The controller decides against these probabilities. River's evaluators go by them as soon as "
    "one metric needs them, so score accuracy in a run of its own, which calls predict_one."
)


class FairHoeffdingTreeClassifier(base.Classifier):
    """Has the parameters of `paritree.FairHoeffdingTreeClassifier`, and `sensitive`.

    A row's group comes as the `sensitive` argument of each method, or else under the key that the
    `sensitive` parameter names; a list of keys makes intersections. Those keys are features
    only with `split_on_sensitive`.

    `learn_one` counts the decision that the row gets at that moment. Where labels come late, call
    `decide_one` and later `observe_one`, in place of `predict_one` and `learn_one`.
    """

    def __init__(
        self,
        criterion: str = "fig",
        leaf: str = "adaptive_bayes",
        max_disparity: float | None = None,
        control: str = "leaf",
        pos_label: Any = None,
        *,
        sensitive: Any = None,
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
        settings = dict(locals())  # a copy, since a debugger may refill the original
        del settings["self"], settings["sensitive"]
        vars(self).update(settings)
        self.sensitive, self.split_on_sensitive = sensitive, split_on_sensitive
        self._stream = Stream(StreamSettings(**settings))

    def __setstate__(self, state: dict[str, Any]) -> None:
        # The keys of the group were never features before that was a parameter.
        vars(self).update(upgrade_parameters({"split_on_sensitive": False} | state))

    def learn_one(self, x: dict[Any, Any], y: Any, sensitive: Any = None) -> None:
        if self.sensitive is not None:
            x, sensitive = self._apart(x, sensitive, needed=True)
        if not self._stream.learn_known(x, y, sensitive):
            self._stream.learn_row(x, y, sensitive)

    def decide_one(self, x: dict[Any, Any], sensitive: Any = None) -> Any:
        """Decide a row, and count the decision in the controller."""
        return self._stream.decide_row(*self._apart(x, sensitive, needed=True))

    def observe_one(self, x: dict[Any, Any], y: Any, sensitive: Any = None) -> None:
        """Learn from a row that was decided earlier."""
        x, sensitive = self._apart(x, sensitive, needed=True)
        self._stream.learn_row(x, y, sensitive, decides=False)

    def predict_one(self, x: dict[Any, Any], sensitive: Any = None, **_: Any) -> Any:
        """The decision, with the controller's say. River's own would go by the probabilities."""
        if self.sensitive is not None:
            x, sensitive = self._apart(x, sensitive, needed=False)
        label = self._stream.predict_known(x, sensitive)
        return self._stream.predict_row(x, sensitive) if label is None else label

    def predict_proba_one(
        self, x: dict[Any, Any], sensitive: Any = None, **_: Any
    ) -> dict[Any, float]:
        """The probabilities, before the controller."""
        stream = self._stream
        probability = stream.score_row(x)
        if stream.settings.is_controlled:
            x, sensitive = self._apart(x, sensitive, needed=False)
            likelier = stream.classes.by_decision[probability > 0.5]
            if stream.predict_known(x, sensitive) not in (None, likelier):
                warnings.warn(_OVERRULED, stacklevel=2)
        return stream.classes.probabilities(probability)

    @property
    def tree_(self) -> StreamTree:
        return trees_of(self._stream)[0]

    def _apart(
        self, x: dict[Any, Any], sensitive: Any, *, needed: bool
    ) -> tuple[dict[Any, Any], Any]:
        """The row's features, and its group."""
        if self.sensitive is None:
            return x, sensitive
        several = isinstance(self.sensitive, list)
        x, values = dict(x), []
        for key in self.sensitive if several else (self.sensitive,):
            if needed and sensitive is None and key not in x:
                raise ValueError(
                    f"The row has no {key!r}, which holds its group. {suggest(key, x)}"
                )
            values.append(x.get(key) if self.split_on_sensitive else x.pop(key, None))
        if sensitive is None:
            sensitive = tuple(values) if several else values[0]
        return x, sensitive
