"""A caller's rows, checked and encoded."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree import _core
from paritree.data import (
    Coded,
    Encoded,
    Labels,
    check_same_order,
    describe_value,
    encode_training,
    factorize,
    read_frame,
    read_labels,
    read_weights,
)
from paritree.data.coded import RawColumn
from paritree.data.encoding import with_ordered_booleans
from paritree.errors import list_some
from paritree.problem.cases import Cases
from paritree.problem.columns import (
    find_column,
    finite_numbers,
    numbers_of,
    position_of,
    read_columns,
)
from paritree.problem.constraints import SelectedQuantity
from paritree.problem.groups import Sensitive, read_sensitive
from paritree.problem.protected import sensitive_columns

Quantities = dict[str, NDArray[np.float64] | None]
"""Each column as floats, or None if it does not hold numbers."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Encoded rows with all that is known of them. Any number of tasks and threads may share it."""

    encoded: Encoded
    labels: Labels
    sensitive: Sensitive | None
    quantities: Quantities
    costs: NDArray[np.float64] | None  # by row and decision
    kept: NDArray[np.bool_] | None  # among the caller's rows
    protected: tuple[int, ...] = ()  # the columns of X that are sensitive ones
    withheld: dict[int, NDArray[Any]] = field(default_factory=dict)  # the columns made constant

    @cached_property
    def blind(self) -> "Dataset":
        """The same rows with each sensitive column of `X` made constant, and so no feature."""
        encoded, found = self.encoded, self.protected
        if not found:
            return self
        rest = [np.zeros_like(c) if at in found else c for at, c in enumerate(encoded.columns)]
        withheld = {at: encoded.columns[at] for at in found}
        return replace(self, encoded=replace(encoded, columns=rest), withheld=withheld)

    def ordering(self, columns: Iterable[int]) -> "Dataset":
        """The same rows with False below True, where one of these columns holds booleans."""
        if not (columns := [at for at in columns if self.encoded.schema.columns[at].categories]):
            return self
        return replace(self, encoded=with_ordered_booleans(self.encoded, columns))

    @cached_property
    def table(self) -> _core.Table:
        return _core.Table(self.encoded.columns, self.encoded.n_rows)

    def quantity(self, rule: SelectedQuantity) -> NDArray[np.float64]:
        """The numbers that a rule sums, from `quantities` or else from `X`."""
        encoded, own = self.encoded, list(self.quantities)
        if position_of(rule.column, own) is not None:
            return find_quantity(rule, self.quantities, self.kept)
        if (at := position_of(rule.column, encoded.schema.names)) is None:
            names = [*own, *encoded.schema.names]
            at = find_column(str(rule.column), names, rule, "quantities or X") - len(own)
        column = encoded.schema.columns[at]
        numbers = None if column.kind == "datetime" else numbers_of(self._values(at))
        return finite_numbers(numbers, f"{rule}: Column {column.name!r}", self.kept)

    def _values(self, at: int) -> RawColumn:
        """A column of `X` in the caller's own values."""
        column = self.encoded.schema.columns[at]
        values = self.withheld.get(at, self.encoded.columns[at])
        if column.kind == "category":
            return Coded(values, column.categories)
        if not (levels := column.order or self.encoded.levels.get(at)):
            return values
        return Coded(np.nan_to_num(values, nan=-1).astype(np.int32), levels)

    def __reduce__(self) -> tuple[Any, ...]:
        return fields_only(self)


def fields_only(record: Any) -> tuple[Any, ...]:
    """For a pickle. The engine's objects do not pickle, so another process builds its own."""
    return type(record), tuple(getattr(record, each.name) for each in fields(record))


def read_dataset(
    cases: Cases, categorical_features: Any = None
) -> tuple[Dataset, NDArray[np.float64] | None]:
    """Check and encode a caller's data, without its rows of weight 0. Also gives the weights."""
    check_same_order(**cases._asdict())
    frame, y, costs = read_frame(cases.X), cases.y, cases.costs
    weights = read_weights(cases.sample_weight, frame.n_rows)
    kept = None
    if weights is not None and not weights.all():
        kept = weights > 0
        weights = weights[kept]
    encoded = encode_training(frame, categorical_features, kept)
    labels = read_labels(y, frame.n_rows, kept)
    if kept is not None:
        # A class without weight is still a decision: a bootstrap may miss it, and costs price it.
        labelled = factorize(read_columns(y, "y", frame.n_rows).column(0)).codes >= 0
        labels = read_labels(y, frame.n_rows, labelled)
        labels = replace(labels, codes=labels.codes[kept[labelled]])
    if len(labels.classes) < 2:
        raise ValueError(
            f"{'y' if labels.name is None else f'Column {labels.name!r}'} has only one class "
            f"({labels.classes.tolist()[0]!r}) in the training rows, so there is nothing to learn. "
            "Check the column."
        )
    sensitive, protected = None, tuple[int, ...]()
    if cases.sensitive_features is not None:
        sensitive = read_sensitive(cases.sensitive_features, frame.n_rows, kept)
        names = {frame.names[at] for at in sensitive_columns(frame, sensitive.frame, kept)}
        protected = tuple(at for at, name in enumerate(encoded.schema.names) if name in names)
    if costs is not None:
        costs = read_costs(costs, labels.classes, frame.n_rows, kept)
    quantities = read_quantities(cases.quantities, frame.n_rows, kept)
    return Dataset(encoded, labels, sensitive, quantities, costs, kept, protected), weights


def read_quantities(
    given: Any, n_rows: int, kept: NDArray[np.bool_] | None = None, what: str = "quantities"
) -> Quantities:
    if given is None:
        return {}
    frame = read_columns(given, what, n_rows)
    return dict(zip(frame.names, map(numbers_of, frame.columns(kept)), strict=True))


def find_quantity(
    rule: SelectedQuantity, quantities: Quantities, kept: NDArray[np.bool_] | None = None
) -> NDArray[np.float64]:
    names = list(quantities)
    name = names[find_column(rule.column, names, rule, "quantities")]
    return finite_numbers(quantities[name], f"{rule}: Column {name!r}", kept)


def read_costs(
    given: Any, classes: NDArray[Any], n_rows: int, kept: Any, optional: Any = False
) -> NDArray[np.float64]:
    shape = getattr(given, "shape", None)
    if shape in (None, (n_rows, len(classes))):
        columns = read_quantities(given, n_rows, kept, "costs")
        shape = (n_rows, len(columns))
    if shape != (n_rows, len(classes)):
        raise ValueError(
            f"costs has the wrong shape: {shape}, and not {(n_rows, len(classes))}. Give each row "
            f"a cost for each decision, in the order {list_some(classes.tolist())}."
        )
    labels = [describe_value(label) for label in classes]
    names = labels if set(labels) == set(columns) else list(columns)
    where = "The column of costs for the decision"
    found = [
        finite_numbers(columns[name], f"{where} {label!r}", kept, optional)
        for name, label in zip(names, labels, strict=True)
    ]
    return np.column_stack(found)
