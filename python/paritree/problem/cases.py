"""A caller's rows, in whatever containers they came."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paritree.data import Frame, read_labels
from paritree.errors import list_some
from paritree.problem.columns import read_columns


class Cases(NamedTuple):
    """The arguments of `FairTreeClassifier.fit`, and another model's decisions on the same rows."""

    X: Any
    y: Any
    sample_weight: Any = None
    sensitive_features: Any = None
    quantities: Any = None
    costs: Any = None
    incumbent: Any = None

    def select(self, rows: NDArray[np.intp]) -> "Cases":
        weights = None if self.sample_weight is None else self.sample_weight[rows]
        return Cases(*(_select(table, rows) for table in self))._replace(sample_weight=weights)


def _select(table: Any, rows: NDArray[np.intp]) -> Any:
    if table is None:
        return None
    frame = read_columns(table, "The table", None)
    return Frame(frame.names, frame.columns(rows), len(rows), frame.named)


def positions_in(
    classes: list[Any], column: Any, what: str, n_rows: int | None = None, kept: Any = None
) -> NDArray[np.intp]:
    """Each row's label as a position in `classes`."""
    labels = read_labels(column, n_rows, kept, what)
    if stray := [label for label in labels.classes.tolist() if label not in classes]:
        raise ValueError(
            f"{what} holds {list_some(stray)}, but the labels are {list_some(classes)}. "
            "Code them as they were at fit."
        )
    return labels.positions_in(classes)
