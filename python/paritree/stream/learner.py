"""A kernel together with the names of what it has seen. It needs no scikit-learn."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree import _stream
from paritree.data import Frame, describe_value, read_frame
from paritree.data.coded import code_objects
from paritree.stream.columns import KINDS, BadRow, Columns, Values
from paritree.stream.settings import Kernel, StreamSettings
from paritree.stream.targets import Bits, Classes, Groups

# Batches are converted in parts that stay in the cache, and Ctrl-C is heard between them.
_PART_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Learnt:
    """What happened to each row of a batch. `nodes` is the size at the end of each window."""

    decisions: Bits
    labels: Bits
    groups: Bits | None
    nodes: list[int]


class Stream:
    def __init__(self, settings: StreamSettings, kernel: Kernel | None = None) -> None:
        self.settings = settings
        self.kernel = settings.new_kernel() if kernel is None else kernel
        self.adopt(Columns(), Classes(pos_label=settings.pos_label), Groups())

    def adopt(self, columns: Columns, classes: Classes, groups: Groups) -> None:
        self.columns, self.classes, self.groups = columns, classes, groups
        self.label_of_decision = classes.by_decision
        # Filled with the values that spell each group's name, as they turn up.
        self._group_codes: dict[Any, int] = {None: 0} if groups.names is None else {}
        reader = _stream.RowReader(
            columns.positions(),
            [KINDS.index(column.kind) for column in columns.items],
            [column.codes for column in columns.items],
            {label: int(label == classes.pos_label) for label in classes.known},
            self._group_codes,
        )
        self._learn_row, self._decide_row, self._score_row = self.kernel.row_functions(reader)

    def __reduce__(self) -> tuple[Any, ...]:
        return Stream, (self.settings, self.kernel), (self.columns, self.classes, self.groups)

    def __setstate__(self, names: tuple[Columns, Classes, Groups]) -> None:
        self.adopt(*names)

    def learn(
        self,
        X: Any,
        y: Any,
        sensitive: Any,
        *,
        classes: Any = None,
        window: int | None = None,
        sparse: bool = False,
    ) -> Learnt:
        """Test, then train, on each row. All of the batch is checked before any is learnt."""
        if sensitive is None and self.settings.max_disparity is not None:
            raise ValueError(
                "max_disparity needs each row's group. Give sensitive_features with every batch, "
                "or sensitive with every row."
            )
        count, columns, values = self._read(X, learning=True, sparse=sparse)
        declared = self.classes if classes is None else self.classes.declare(classes)
        known, labels = declared.read(y, count)
        named, groups = self.groups.read(sensitive, count)
        self.adopt(columns, known, named)

        decisions = np.empty(count, np.uint8)
        nodes: list[int] = []
        for part, size, arrays in _parts(count, values):
            sizes = np.empty(size, np.int64)
            part_groups = None if groups is None else groups[part]
            self.kernel.learn(size, arrays, part_groups, labels[part], decisions[part], sizes)
            if window:
                nodes += sizes[-(part.start + 1) % window :: window].tolist()
                if part.stop == count and count % window:
                    nodes.append(int(sizes[-1]))
        return Learnt(decisions, labels, groups, nodes)

    def decide(self, X: Any, sensitive: Any) -> Bits:
        count, _, values = self._read(X, learning=False)
        groups = None
        if self.settings.decides_by_group:
            if sensitive is None:
                raise ValueError(
                    "With control='group' a decision depends on the row's group. Give "
                    "sensitive_features (or sensitive, for one row), or use control='leaf'."
                )
            _, groups = self.groups.read(sensitive, count)
        decisions = np.empty(count, np.uint8)
        for part, size, arrays in _parts(count, values):
            part_groups = None if groups is None else groups[part]
            self.kernel.predict(size, arrays, part_groups, decisions[part], None)
        return decisions

    def score(self, X: Any) -> NDArray[np.float64]:
        """The probability of the favourable label, before the controller."""
        count, _, values = self._read(X, learning=False)
        probabilities = np.empty(count)
        for part, size, arrays in _parts(count, values):
            self.kernel.predict(size, arrays, None, None, probabilities[part])
        return probabilities

    def _read(
        self, X: Any, *, learning: bool, sparse: bool = False
    ) -> tuple[int, Columns, list[Values]]:
        if isinstance(X, list | tuple) and X and all(isinstance(row, Mapping) for row in X):
            sparse, frame = True, self._gather(X)
        else:
            frame = read_frame(X)
        columns, values = self.columns.read(
            frame, learning=learning, sparse=sparse, categorical=self.settings.categorical_features
        )
        return frame.n_rows, columns, values

    def _gather(self, rows: Any) -> Frame:
        keys = {self.columns.name_of(key): key for row in rows for key in row}
        columns = [
            code_objects([row.get(key) for row in rows], f"Column {name!r}")
            for name, key in keys.items()
        ]
        return Frame(tuple(keys), columns, len(rows), named=True)

    # A row that the native reader declines is made plain and offered again. If it still brings
    # something new or wrong, it goes the way of a batch, so that both ways have one set of rules.

    def learn_row(self, row: Any, label: Any, sensitive: Any) -> None:
        if self._learn_row(row, label, sensitive):
            return
        row = self._plain(row, sensitive)
        if not self._learn_row(row, label, sensitive):
            with _without_row_number():
                self.learn([row], _column(label, "label"), _group_column(sensitive))

    def decide_row(self, row: Any, sensitive: Any) -> Any:
        decision = self._decide_row(row, sensitive)
        if decision is None:
            row = self._plain(row, sensitive)
            decision = self._decide_row(row, sensitive)
        if decision is None:
            with _without_row_number():
                decision = int(self.decide([row], _group_column(sensitive))[0])
        return self.label_of_decision[decision]

    def score_row(self, row: Any) -> float:
        probability = self._score_row(row)
        if probability is None:
            with _without_row_number():
                return float(self.score([self._plain(row, None)])[0])
        return probability

    def _plain(self, row: Any, sensitive: Any) -> dict[str, Any]:
        if not hasattr(row, "items"):
            raise TypeError(
                f"A row must be a dict from column names to values, not a {type(row).__name__}. "
                "For tables, use partial_fit and predict."
            )
        if self.groups.names and sensitive is not None and np.isscalar(sensitive):
            name = describe_value(sensitive)
            if name in self.groups.names and sensitive == sensitive:
                self._group_codes[sensitive] = self.groups.names.index(name)
        return self.columns.plain(row)


@contextmanager
def _without_row_number() -> Iterator[None]:
    try:
        yield
    except BadRow as error:
        raise ValueError(f"The row is refused: {error.problem}") from None


def _column(value: Any, what: str) -> Any:
    return code_objects([value.item() if isinstance(value, np.number | np.bool_) else value], what)


def _group_column(sensitive: Any) -> Any:
    return None if sensitive is None else _column(sensitive, "sensitive")


def _parts(count: int, values: list[Values]) -> Iterator[tuple[slice, int, tuple[Any, ...]]]:
    for start in range(0, count, _PART_ROWS):
        part = slice(start, min(count, start + _PART_ROWS))
        yield part, part.stop - start, tuple([column.part(part) for column in values])
