"""The fair Hoeffding tree as a River classifier. It needs the `river` extra."""

from typing import Any

try:
    from river import base
except ImportError as error:
    raise ImportError("paritree.river needs River. Install 'paritree[river]'.") from error

from paritree.errors import suggest
from paritree.stream.learner import Stream
from paritree.stream.settings import StreamSettings
from paritree.stream.tree import StreamTree, trees_of

__all__ = ["FairHoeffdingTreeClassifier"]


class FairHoeffdingTreeClassifier(base.Classifier):
    """Has the parameters of `paritree.FairHoeffdingTreeClassifier`, and `sensitive`.

    A row's group comes as the `sensitive` argument of `learn_one` and `predict_one`, or else
    under the key that the `sensitive` parameter names. The tree never splits on that key.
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
        drift: bool = False,
        horizon: int = 5000,
        categorical_features: Any = None,
        memory_limit: float = 256,
        grace_period: int = 200,
        delta: float = 1e-7,
        tie_threshold: float = 0.05,
    ) -> None:
        settings = {
            name: value for name, value in locals().items() if name not in ("self", "sensitive")
        }
        vars(self).update(settings)
        self.sensitive = sensitive
        self._stream = Stream(StreamSettings(**settings))

    def learn_one(self, x: dict[Any, Any], y: Any, sensitive: Any = None) -> None:
        if self.sensitive is not None and sensitive is None and self.sensitive not in x:
            raise ValueError(
                f"The row has no {self.sensitive!r}, which holds its group. "
                + suggest(self.sensitive, x)
            )
        x, sensitive = self._apart(x, sensitive)
        self._stream.learn_row(x, y, sensitive)

    def predict_one(self, x: dict[Any, Any], sensitive: Any = None, **_: Any) -> Any:
        """The decision, with the controller's say. River's own would go by the probabilities."""
        return self._stream.decide_row(*self._apart(x, sensitive))

    def predict_proba_one(self, x: dict[Any, Any], **_: Any) -> dict[Any, float]:
        return self._stream.classes.probabilities(self._stream.score_row(x))

    @property
    def tree_(self) -> StreamTree:
        return trees_of(self._stream)[0]

    def _apart(self, x: dict[Any, Any], sensitive: Any) -> tuple[dict[Any, Any], Any]:
        if self.sensitive is None or self.sensitive not in x:
            return x, sensitive
        x = dict(x)
        group = x.pop(self.sensitive)
        return x, group if sensitive is None else sensitive
