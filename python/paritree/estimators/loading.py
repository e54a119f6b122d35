"""Opening whatever `save` wrote."""

from typing import Any

from paritree.estimators.classifier import FairTreeClassifier
from paritree.model import Model
from paritree.model.atomic import PathLike
from paritree.stream.checkpoint import is_checkpoint


def load(path: PathLike) -> Any:
    """Read a saved tree or a stream's checkpoint, as the estimator that wrote it.

    The command line's files open too. No pickle is involved.
    """
    if is_checkpoint(path):
        from paritree.estimators.stream import load_stream

        return load_stream(path)
    model = Model.load(path)
    try:
        return FairTreeClassifier.from_model(model)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{path} has settings that are not valid: {error} Model.load opens its tree."
        ) from None
