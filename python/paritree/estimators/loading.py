"""Opening whatever `save` wrote."""

from typing import Any

from paritree.estimators.classifier import FairTreeClassifier
from paritree.estimators.stream import load_stream
from paritree.model import Model
from paritree.model.atomic import PathLike
from paritree.stream.checkpoint import is_checkpoint


def load(path: PathLike) -> Any:
    """Read a saved tree or a stream's checkpoint, as the estimator that wrote it.

    The command line's files open too. No pickle is involved.
    """
    if is_checkpoint(path):
        return load_stream(path)
    return FairTreeClassifier.from_model(Model.load(path))
