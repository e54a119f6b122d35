"""A fitted tree with everything that is saved beside it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.model.atomic import PathLike
from paritree.model.migrations import upgrade_reading
from paritree.model.reading import read_model
from paritree.model.result import Result
from paritree.model.tree import Tree
from paritree.model.writing import write_model
from paritree.tree.principal import PrincipalReason
from paritree.tree.reasons import Reason


@dataclass(frozen=True)
class Model:
    """A fitted tree that loads, decides, scores and gives reasons with numpy alone.

    `settings` are the estimator's parameters. `target` and `sensitive` name the label column and
    the sensitive columns, where the input had names. `metadata` is any JSON object, saved as it is.
    Conditions are worded with `names`, by default those of the policy that it was fitted under.
    """

    tree: Tree
    result: Result
    settings: dict[str, Any] = field(default_factory=dict, repr=False)
    target: str | None = None
    sensitive: tuple[str, ...] = ()
    metadata: dict[str, Any] = field(default_factory=dict, repr=False)

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's decision."""
        return self.tree.predict(X)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each row's scores, or without any the frequencies of `tree.classes` in its leaf."""
        return self.tree.predict_proba(X)

    def explain(self, X: Any, *, names: Any = None) -> list[tuple[str, ...]]:
        """For each row, the conditions that led to its decision, one for each column."""
        return self.tree.explain(X, names=self._names(names))

    def reasons(self, X: Any, *, names: Any = None) -> list[list[Reason]]:
        """For each refused row, the fewest columns whose change would get it selected."""
        return self.tree.reasons(X, names=self._names(names))

    def principal_reasons(
        self, X: Any, at_most: int = 4, *, names: Any = None
    ) -> list[list[PrincipalReason]]:
        """For each refused row, the steps of its path that lowered its chances most."""
        return self.tree.principal_reasons(X, at_most, names=self._names(names))

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, atomically."""
        write_model(path, self)

    @staticmethod
    def load(path: PathLike) -> "Model":
        """Read a saved model. A damaged file raises ValueError."""
        return Model(**read_model(path))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(upgrade_reading(state))

    def _names(self, given: Any) -> Any:
        return self.metadata.get("names") if given is None else given
