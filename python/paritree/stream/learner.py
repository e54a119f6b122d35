"""A kernel together with the names of what it has seen. It needs no scikit-learn."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree import _stream
from paritree.data import Frame, check_same_order, describe_value, read_frame, read_labels
from paritree.data.coded import code_objects
from paritree.errors import Message, pos_label_needed
from paritree.stream.columns import KINDS, BadRow, Columns, Values
from paritree.stream.protected import Protected
from paritree.stream.settings import Kernel, StreamSettings
from paritree.stream.targets import Bits, Classes, StreamGroups

# Batches are converted in parts, to bound the copies, and Ctrl-C is heard between them.
_PART_CELLS = 2**20
_NO_LABELS = np.empty(0, np.uint8)


@dataclass(frozen=True, eq=False)
class Learnt:
    """What happened to each row of a batch. `nodes` is the size at the end of each window."""

    decisions: Bits
    labels: Bits
    groups: Bits | None
    nodes: list[int]


@dataclass(frozen=True)
class Feedback:
    """How the labels of a recorded stream would have come back."""

    delay: int = 0
    selected_only: bool = False


@dataclass(frozen=True, eq=False)
class Admitted:
    """Rows that have been checked, in the kernel's terms."""

    count: int
    values: list[Values]
    groups: Bits | None
    labels: Bits

    @property
    def part_rows(self) -> int:
        return max(256, _PART_CELLS // (len(self.values) + 4))

    def part(self, rows: slice, **answers: NDArray[Any]) -> _stream.Batch:
        """`answers` have room for all the rows."""
        given = {"groups": self.groups, "labels": self.labels if len(self.labels) else None}
        vectors = {name: v[rows] for name, v in (given | answers).items() if v is not None}
        arrays = tuple([column.part(rows) for column in self.values])
        return _stream.Batch(rows.stop - rows.start, arrays, **vectors)

    def feed(self, call: Callable[[_stream.Batch], None], **answers: NDArray[Any]) -> None:
        for start in range(0, self.count, self.part_rows):
            call(self.part(slice(start, min(self.count, start + self.part_rows)), **answers))


class Stream:
    def __init__(self, settings: StreamSettings, kernel: Kernel | None = None) -> None:
        self.settings = settings
        self.kernel = settings.new_kernel() if kernel is None else kernel
        self.adopt(Columns(), Classes(pos_label=settings.pos_label), StreamGroups())

    def adopt(self, columns: Columns, classes: Classes, groups: StreamGroups) -> None:
        self.columns, self.classes, self.groups = columns, classes, groups
        self._live_labels = classes.by_live_decision
        # Filled with the values that spell each group's name, as they turn up.
        self._group_codes: dict[Any, int] = {None: 0} if groups.names is None else {}
        items = columns.items
        reader = _stream.RowReader(
            columns.positions(),
            [
                KINDS.index(c.kind if c.is_feature or c.kind == "sensitive" else "empty")
                for c in items
            ],
            [column.codes for column in items],
            {label: int(label == classes.pos_label) for label in classes.known},
            self._group_codes,
            not self.settings.split_on_sensitive,
        )
        calls = self.kernel.row_functions(reader, classes.by_decision)
        if columns.reading:
            calls = {name: self._after_reading(call) for name, call in calls.items()}
        # These take a row that brings nothing new, and give None for any other.
        self.learn_known, self.predict_known = calls["learn"], calls["predict"]
        self._observe_known, self._decide_known = calls["observe"], calls["decide"]
        self._score_known = calls["score"]

    def _after_reading(self, call: Callable[..., Any]) -> Callable[..., Any]:
        plain = self.columns.plain
        return lambda row, *rest: call(plain(row), *rest) if isinstance(row, dict) else None

    def favour(self, label: Any) -> None:
        """Name the favourable label, if none is settled yet or it is the one that is."""
        if self.classes.pos_label in (None, label):
            self.settings = replace(self.settings, pos_label=label)
            self.adopt(self.columns, replace(self.classes, pos_label=label), self.groups)

    def __reduce__(self) -> tuple[Any, ...]:
        return Stream, (self.settings, self.kernel), (self.columns, self.classes, self.groups)

    def __setstate__(self, names: tuple[Columns, Classes, StreamGroups]) -> None:
        self.adopt(*names)

    def learn(
        self,
        X: Any,
        y: Any,
        sensitive: Any,
        *,
        classes: Any = None,
        window: int | None = None,
        feedback: Feedback | None = None,
    ) -> Learnt:
        """Decide, then observe, each row. All of the batch is checked before any is taken."""
        check_same_order(X=X, y=y, sensitive_features=sensitive)
        if feedback and feedback.selected_only and self.settings.pos_label is None:
            raise pos_label_needed('labels="selected"', read_labels(y).classes.tolist())
        batch = self.admit(X, sensitive, self._labeller(y, classes))
        decisions, sizes = np.empty(batch.count, np.uint8), np.empty(batch.count, np.int64)
        if feedback is None or feedback == Feedback():
            batch.feed(self.kernel.learn, decisions=decisions, nodes=sizes)
        else:
            whole = batch.part(slice(0, batch.count), decisions=decisions, nodes=sizes)
            delay, step = min(feedback.delay, batch.count), batch.part_rows
            for start in range(0, batch.count + delay, step):
                self.kernel.replay(whole, delay, feedback.selected_only, start, start + step)
        ends = [*sizes[window - 1 : -1 : window].tolist(), *sizes[-1:].tolist()] if window else []
        return Learnt(decisions, batch.labels, batch.groups, ends)

    def decide(self, X: Any, sensitive: Any, *, classes: Any = None) -> Bits:
        """Decide each row in turn, and count the decision."""
        check_same_order(X=X, sensitive_features=sensitive)
        batch = self.admit(X, sensitive, lambda _: (self._declared(classes), _NO_LABELS))
        decisions = np.empty(batch.count, np.uint8)
        batch.feed(self.kernel.decide, decisions=decisions)
        return decisions

    def observe(self, X: Any, y: Any, sensitive: Any, *, classes: Any = None) -> None:
        check_same_order(X=X, y=y, sensitive_features=sensitive)
        self.admit(X, sensitive, self._labeller(y, classes)).feed(self.kernel.observe)

    def predict(self, X: Any, sensitive: Any) -> Bits:
        count, values = self._look_up(X)
        groups = None
        if self.settings.decides_by_group:
            if sensitive is None:
                raise ValueError(
                    "With control='group' a decision depends on the row's group. Give "
                    "sensitive_features (or sensitive, for one row), or use control='leaf'."
                )
            check_same_order(X=X, sensitive_features=sensitive)
            _, groups = self.groups.read(
                self.groups.frame(sensitive, count), count, self.columns.folds
            )
        decisions = np.empty(count, np.uint8)
        Admitted(count, values, groups, _NO_LABELS).feed(self.kernel.predict, decisions=decisions)
        return decisions

    def score(self, X: Any) -> NDArray[np.float64]:
        """The probability of the favourable label, before the controller."""
        count, values = self._look_up(X)
        scores = np.empty(count)
        Admitted(count, values, None, _NO_LABELS).feed(self.kernel.predict, probabilities=scores)
        return scores

    def admit(
        self,
        X: Any,
        sensitive: Any,
        labeller: Callable[[int], tuple[Classes, Bits]],
        *,
        sparse: bool = False,
    ) -> Admitted:
        """Check a batch, and then take up its new columns, categories, labels and groups."""
        if sensitive is None and self.settings.max_disparity is not None:
            raise ValueError(
                Message(
                    "{max_disparity} needs each row's group. Give sensitive_features with every "
                    "batch, or sensitive with every row."
                )
            )
        frame, sparse = self._frame(X, sparse)
        count, members = frame.n_rows, self.groups.frame(sensitive, frame.n_rows)
        columns, values = self.columns.read(
            frame,
            learning=True,
            sparse=sparse,
            categorical=self.settings.categorical_features,
            protected=Protected(members)
            if members and not self.settings.split_on_sensitive
            else None,
        )
        known, labels = labeller(count)
        if self.settings.selection_rate is not None and self.classes.pos_label is None:
            raise pos_label_needed("selection_rate", known.known)
        named, groups = self.groups.read(members, count, columns.folds)
        self.adopt(columns, known, named)
        return Admitted(count, values, groups, labels)

    def _declared(self, classes: Any) -> Classes:
        return self.classes if classes is None else self.classes.declare(classes)

    def _labeller(self, y: Any, classes: Any) -> Callable[[int], tuple[Classes, Bits]]:
        return lambda count: self._declared(classes).read(y, count)

    def _look_up(self, X: Any) -> tuple[int, list[Values]]:
        frame, sparse = self._frame(X, False)
        return frame.n_rows, self.columns.read(frame, learning=False, sparse=sparse)[1]

    def _frame(self, X: Any, sparse: bool) -> tuple[Frame, bool]:
        if isinstance(X, list | tuple) and X and all(isinstance(row, Mapping) for row in X):
            return self._gather(X), True
        return read_frame(X), sparse

    def _gather(self, rows: Any) -> Frame:
        keys = {self.columns.name_of(key): key for row in rows for key in row}
        columns = [
            code_objects([row.get(key) for row in rows], f"Column {name!r}")
            for name, key in keys.items()
        ]
        return Frame(tuple(keys), columns, len(rows), named=True)

    # A row that the native reader declines is made plain and offered again. If it still brings
    # something new or wrong, it goes the way of a batch, so that both ways have one set of rules.

    def learn_row(self, row: Any, label: Any, sensitive: Any, *, decides: bool = True) -> None:
        known = self.learn_known if decides else self._observe_known
        if known(row, label, sensitive):
            return
        row, group = self._plain(row), self._group_key(sensitive)
        if not known(row, label, group):
            with _without_row_number():
                take = self.learn if decides else self.observe
                take([row], _column(label, "label"), _group_column(sensitive))

    def decide_row(self, row: Any, sensitive: Any) -> Any:
        if (decision := self._decide_known(row, sensitive)) is None:
            row, group = self._plain(row), self._group_key(sensitive)
            if (decision := self._decide_known(row, group)) is None:
                with _without_row_number():
                    decision = self.decide([row], _group_column(sensitive))[0]
        return self._live_labels[decision]

    def predict_row(self, row: Any, sensitive: Any) -> Any:
        if (label := self.predict_known(row, sensitive)) is not None:
            return label
        row, group = self._plain(row), self._group_key(sensitive)
        if (label := self.predict_known(row, group)) is not None:
            return label
        with _without_row_number():
            return self.classes.by_decision[self.predict([row], _group_column(sensitive))[0]]

    def score_row(self, row: Any) -> float:
        probability = self._score_known(row)
        if probability is None:
            with _without_row_number():
                probability = self.score([self._plain(row)])[0]
        return float(probability)

    def _plain(self, row: Any) -> dict[str, Any]:
        if not hasattr(row, "items"):
            raise TypeError(
                f"A row must be a dict from column names to values, not a {type(row).__name__}. "
                "For tables, use partial_fit and predict."
            )
        return self.columns.plain(row)

    def _group_key(self, sensitive: Any) -> Any:
        """The group as the native reader knows it from now on."""
        if named := _by_name(sensitive):
            given = list(named.values())
            sensitive = [given[at] for at in self.groups.in_order(list(named))]
        if isinstance(sensitive, list):
            sensitive = tuple(sensitive)
        values = sensitive if isinstance(sensitive, tuple) else (sensitive,)
        if self.groups.names and all(np.isscalar(value) and value == value for value in values):
            name = " & ".join(map(describe_value, values))
            if name in self.groups.names:
                self._group_codes[sensitive] = self.groups.names.index(name)
        return sensitive


@contextmanager
def _without_row_number() -> Iterator[None]:
    try:
        yield
    except BadRow as error:
        raise ValueError(f"The row is refused: {error.problem}") from None


def _column(value: Any, what: str) -> Any:
    return code_objects([value.item() if isinstance(value, np.number | np.bool_) else value], what)


def _by_name(sensitive: Any) -> dict[str, Any]:
    """A row's sensitive values, if they come in a dict, a Series or a named tuple."""
    if hasattr(sensitive, "_asdict"):
        sensitive = sensitive._asdict()
    return {str(k): v for k, v in sensitive.items()} if hasattr(sensitive, "items") else {}


def _group_column(sensitive: Any) -> Any:
    """A tuple holds the row's values of several sensitive columns."""
    if named := _by_name(sensitive):
        return {name: _column(value, "sensitive") for name, value in named.items()}
    if not isinstance(sensitive, tuple | list):
        return None if sensitive is None else _column(sensitive, "sensitive")
    columns = [_column(value, "sensitive") for value in sensitive]
    return Frame(tuple(map(str, range(len(columns)))), columns, 1, named=False)
