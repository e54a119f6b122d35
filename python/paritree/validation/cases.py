"""Rows on which decisions are judged, in whatever containers they came."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.data import Frame, describe_value, factorize
from paritree.fitting.settings import Settings
from paritree.problem.columns import numbers_of, read_columns
from paritree.problem.groups import WithMain
from paritree.problem.task import Task


@dataclass(frozen=True, eq=False)
class Cases:
    """`metadata` holds `sensitive_features`, `quantities` and `costs`, as a fit takes them."""

    features: Any
    labels: Any
    weights: NDArray[np.float64] | None = None
    metadata: dict[str, Any] = field(default_factory=dict)

    @property
    def sensitive(self) -> Any:
        return self.metadata.get("sensitive_features")

    def task(self, settings: Settings) -> Task:
        return settings.read_task(self.features, self.labels, self.weights, **self.metadata)

    def select(self, rows: NDArray[np.intp]) -> "Cases":
        """Some of the rows, without their features."""
        return Cases(
            None,
            _select(self.labels, rows),
            None if self.weights is None else self.weights[rows],
            {name: _select(table, rows) for name, table in self.metadata.items()},
        )

    def sha256(self) -> str:
        """A digest of the names and the values, which is the same in any container."""
        digest = hashlib.sha256()
        for table in (self.features, self.labels, self.weights, *self.metadata.values()):
            frame = None if table is None else read_columns(table, "The table", None)
            for index, name in enumerate(frame.names if frame else ()):
                assert frame is not None
                raw, words = frame.column(index), [name]
                if (values := numbers_of(raw)) is None:
                    coded = factorize(raw)
                    values = coded.codes.astype(np.float64)
                    words += map(describe_value, coded.categories)
                digest.update(json.dumps(words).encode())
                digest.update(np.where(np.isnan(values), np.nan, values).astype("<f8").tobytes())
        return digest.hexdigest()


def _select(table: Any, rows: NDArray[np.intp]) -> Any:
    if table is None:
        return None
    if isinstance(table, WithMain):
        return replace(table, columns=_select(table.columns, rows))
    frame = read_columns(table, "The table", None)
    columns = [frame.column(index)[rows] for index in range(len(frame.names))]
    return Frame(frame.names, columns, len(rows), frame.named)
