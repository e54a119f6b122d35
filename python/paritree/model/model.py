"""A fitted tree with everything that is saved beside it."""

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from paritree.model.atomic import PathLike
from paritree.model.result import Result
from paritree.model.tree import Tree


@dataclass(frozen=True)
class Model:
    """A fitted tree that needs no scikit-learn.

    `settings` are the estimator's parameters. `target` and `sensitive` name the label column and
    the sensitive columns, where the input had names. `metadata` is any JSON object, saved as it is.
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

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, atomically."""
        from paritree.model.writing import write_model

        write_model(path, **vars(self))

    @staticmethod
    def load(path: PathLike) -> "Model":
        """Read a saved model. A damaged file raises ValueError."""
        from paritree.model.reading import read_model

        return Model(**read_model(path))
