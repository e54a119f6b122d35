"""A table that is encoded once and fitted many times, for programs that embed paritree."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.budget import Progress, ProgressCallback
from paritree.data import Schema, read_weights
from paritree.data.targets import check_length
from paritree.errors import FitInterrupted, NoTreeFoundError
from paritree.fitting.fit import fit_task
from paritree.fitting.settings import Settings
from paritree.model import Model
from paritree.problem.cases import Cases
from paritree.problem.dataset import read_dataset
from paritree.problem.task import pose_task


class PreparedTable:
    """A table, its labels and its groups, in the form that the solvers take.

    It keeps its own copy and never changes, so threads may fit it at the same time. Neither
    scikit-learn nor a frame library is imported.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        sensitive_features: Any = None,
        categorical_features: Any = None,
        quantities: Any = None,
        costs: Any = None,
    ) -> None:
        cases = Cases(X, y, None, sensitive_features, quantities, costs)
        dataset, _ = read_dataset(cases, categorical_features)
        # A float64 column is still the caller's own array.
        dataset.encoded.columns[:] = [column.copy() for column in dataset.encoded.columns]
        _ = dataset.blind.table
        self._dataset = dataset
        self._categorical_features = categorical_features

    @property
    def n_rows(self) -> int:
        return self._dataset.encoded.n_rows

    @property
    def schema(self) -> Schema:
        return self._dataset.encoded.schema

    def fit(
        self,
        *,
        rows: Any = None,
        sample_weight: Any = None,
        progress: ProgressCallback | None = None,
        **params: Any,
    ) -> Model:
        """Fit one tree. `params` are those of `FairTreeClassifier`, less `categorical_features`.

        `rows` is a mask or a list of positions, where a repeat multiplies the row's weight.
        `sample_weight` has one entry for each row of the whole table. `progress` is called about
        ten times a second; if it returns True, the best tree so far is returned as "interrupted".
        Ctrl-C raises FitInterrupted, whose `model` is that tree.
        """
        for name in params.keys() & {"categorical_features", "quantities", "costs"}:
            raise TypeError(f"{name} belongs to the table: pass it to PreparedTable.")
        settings = Settings.from_params(
            {**params, "categorical_features": self._categorical_features}
        )
        cancelled = False

        def watch(standing: Progress) -> bool:
            nonlocal cancelled
            cancelled = cancelled or (progress is not None and bool(progress(standing)))
            return cancelled

        budget = settings.start_budget(None if progress is None else watch)
        task = pose_task(self._dataset, settings.rules, self._weights(rows, sample_weight))
        try:
            return fit_task(task, settings, budget)
        except KeyboardInterrupt as stop:
            if not cancelled:
                raise
            if isinstance(stop, FitInterrupted):
                return stop.model  # type: ignore[no-any-return]
            raise NoTreeFoundError("The fit was stopped before it found a feasible tree.") from None

    def __repr__(self) -> str:
        return f"PreparedTable({self.n_rows:,} rows, {len(self.schema.columns):,} columns)"

    def _weights(self, rows: Any, sample_weight: Any) -> NDArray[np.float64] | None:
        weights = read_weights(sample_weight, self.n_rows)
        if rows is None:
            return weights
        repeats = self._count_rows(np.asarray(rows)).astype(np.float64)
        weights = repeats if weights is None else weights * repeats
        if not weights.any():
            raise ValueError("rows selects no row that has weight. Select some.")
        return weights

    def _count_rows(self, rows: NDArray[Any]) -> NDArray[Any]:
        if rows.ndim != 1 or (len(rows) and rows.dtype.kind not in "biu"):
            raise TypeError("rows must be a boolean mask or a list of whole row positions.")
        if rows.dtype.kind == "b":
            check_length(len(rows), self.n_rows, "the mask in rows")
            return rows
        outside = rows[(rows < 0) | (rows >= self.n_rows)]
        if len(outside):
            raise ValueError(
                f"rows names row {outside[0]}. Use positions 0 to {self.n_rows - 1:,}."
            )
        return np.bincount(rows.astype(np.intp), minlength=self.n_rows)
