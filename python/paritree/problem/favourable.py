"""Which labels are favourable. It is never guessed where a rule or an answer depends on it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.checks import about
from paritree.errors import list_some, suggest


def positive_classes(pos_label: Any, classes: NDArray[Any]) -> tuple[int, ...]:
    """The positions in `classes` of the favourable ones; by default the last."""
    if pos_label is None:
        return (len(classes) - 1,)
    several = isinstance(pos_label, list | tuple | set | frozenset | np.ndarray)
    labels = list(pos_label) if several else [pos_label]
    positions = sorted({class_position("pos_label", label, classes) for label in labels})
    if not 0 < len(positions) < len(classes):
        known = list_some(classes.tolist())
        raise ValueError(about("pos_label", f"must name some of the classes but not all: {known}."))
    return tuple(positions)


def class_position(parameter: str, label: Any, classes: NDArray[Any]) -> int:
    known = list(classes) if classes.dtype.kind in "mM" else classes.tolist()
    if label not in known:
        raise ValueError(
            f"{parameter} names {label!r}, which is not one of the labels. {suggest(label, known)}"
        )
    return known.index(label)
