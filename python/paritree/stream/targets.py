"""A stream's two labels and its groups, which may each first appear at any time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree import _stream
from paritree.data import Coded, Frame, read_labels
from paritree.data.spelling import value_key
from paritree.data.targets import class_array
from paritree.errors import Message, list_some
from paritree.problem.columns import read_columns
from paritree.problem.groups import read_groups
from paritree.stream.columns import BadRow

Bits = NDArray[np.uint8]


class UnknownFavourable(ValueError):
    """The labels so far do not tell which one is favourable, though more rows might."""


@dataclass(frozen=True)
class Classes:
    """The labels known so far. The kernel calls the favourable one 1."""

    unfavourable: Any = None
    favourable: Any = None
    pos_label: Any = None  # may be settled before the favourable label is seen

    @property
    def known(self) -> list[Any]:
        """In ascending order."""
        labels = [label for label in (self.unfavourable, self.favourable) if label is not None]
        try:
            return sorted(labels)
        except TypeError:
            return labels

    @property
    def by_decision(self) -> list[Any]:
        """The label to give for decisions 0 and 1. Until both are known, it is the one that is."""
        first = self.favourable if self.unfavourable is None else self.unfavourable
        return [first, first if self.favourable is None else self.favourable]

    @property
    def by_live_decision(self) -> list[Any]:
        """The same, but a rejection is never called favourable, nor a selection unfavourable.

        A label that is still to be seen is 0 or 1 where that may be its name, and else None.
        """
        selection = self.pos_label if self.favourable is None else self.favourable
        if selection is None:
            selection = 1
        if self.unfavourable is not None or selection not in (0, 1):
            return [self.unfavourable, selection]
        return [type(selection)(not selection), selection]

    def decode_live(self, decisions: Bits) -> NDArray[Any]:
        labels = self.by_live_decision
        return (np.array(labels, object) if None in labels else class_array(labels)).take(decisions)

    def decode(self, decisions: Bits) -> NDArray[Any]:
        return class_array(self.by_decision).take(decisions)

    def probabilities(self, favourable: Any) -> dict[Any, Any]:
        """By known label, from the favourable one's probability, or an array of them."""
        if len(known := self.known) == 1:
            return {known[0]: favourable * 0 + 1}
        return {label: favourable if label == self.pos_label else 1 - favourable for label in known}

    def declare(self, classes: Any) -> "Classes":
        labels = _as_list(read_labels(classes, what="classes").classes)
        if len(labels) > 2:
            raise ValueError(
                f"Only binary classification is supported, but classes holds {list_some(labels)}. "
                "Merge them into a favourable and an unfavourable one."
            )
        declared = self._settled(labels)
        for label in labels:
            if (wider := declared._with(label)) is None:
                raise ValueError(Message("In classes, {}", declared._refusal(label)))
            declared = wider
        return declared

    def read(self, y: Any, n_rows: int) -> tuple["Classes", Bits]:
        labels = read_labels(y, n_rows)
        found = _as_list(labels.classes)
        order = _stream.order_of_appearance(labels.codes, len(found))
        # Of three labels, the last to appear is the one to blame.
        classes = self._settled([found[code] for code in sorted(order[:2])])
        for code in order:
            if (wider := classes._with(found[code])) is None:
                row = Coded(labels.codes, found).first_row(code)
                raise BadRow(row, classes._refusal(found[code]))
            classes = wider
        if classes.pos_label in found:
            return classes, (labels.codes == found.index(classes.pos_label)).view(np.uint8)
        return classes, np.zeros(n_rows, np.uint8)

    def _settled(self, labels: list[Any]) -> "Classes":
        if self.pos_label is not None or not labels:
            return self
        if len(labels) == 2:
            return Classes(pos_label=labels[-1])
        if labels[0] in (-1, 0, 1):
            return Classes(pos_label=1)
        raise UnknownFavourable(
            Message(
                "The only label so far is {}, which does not tell which one is favourable. "
                "Give {pos_label}.",
                repr(labels[0]),
            )
        )

    def _with(self, label: Any) -> "Classes | None":
        if label in self.known:
            return self
        if isinstance(label, bool) and not self.known and self.pos_label in (True, False):
            return Classes(not self.pos_label, bool(self.pos_label), self.pos_label)
        if label == self.pos_label:
            return Classes(self.unfavourable, label, self.pos_label)
        if self.unfavourable is None:
            return Classes(label, self.favourable, self.pos_label)
        return None

    def _refusal(self, label: Any) -> str:
        if self.favourable is None:
            return Message(
                "the labels are {} and {}, and neither is the favourable {}. Give one of them as "
                "{pos_label}, or if these are three classes, merge them into two classes.",
                *map(repr, (self.unfavourable, label, self.pos_label)),
            )
        return (
            f"the label {label!r} is a third class, after {list_some(self.known)}. Only binary "
            "classification is supported: a stream takes two classes, so merge the others."
        )


@dataclass(frozen=True)
class StreamGroups:
    """The groups' names in order of appearance, or None if the stream has no sensitive column."""

    names: tuple[str, ...] | None = ()
    columns: tuple[str, ...] = ()  # the sensitive ones, in the order in which names join them

    def in_order(self, names: Sequence[str]) -> list[int]:
        """Where the sensitive columns are among `names`: by name if they are the same ones."""
        if sorted(names) != sorted(self.columns):
            return list(range(len(names)))
        return [names.index(name) for name in self.columns]

    def frame(self, sensitive: Any, n_rows: int) -> Frame | None:
        if sensitive is None:
            return None
        given = read_columns(sensitive, "sensitive_features", n_rows)
        order = self.in_order(given.names)
        names = tuple(given.names[at] for at in order)
        return Frame(names, [given.column(at) for at in order], n_rows, given.named)

    def read(
        self, sensitive: Frame | None, n_rows: int, folds: bool
    ) -> tuple["StreamGroups", Bits | None]:
        if sensitive is None:
            if self.names:
                raise ValueError(
                    f"The earlier rows came with their groups ({list_some(self.names)}), and these "
                    "do not. Give sensitive_features with every batch, or sensitive with every row."
                )
            return StreamGroups(None) if n_rows else self, None
        if self.names is None:
            raise ValueError(
                "The earlier rows came without groups, so these cannot have any. Give "
                "sensitive_features from the first row on."
            )
        groups = read_groups(sensitive, n_rows)
        spelt = {value_key(name): name for name in self.names if folds}
        names = [n if n in self.names else spelt.get(value_key(n), n) for n in groups.names]
        known = {name: code for code, name in enumerate(self.names)}
        for code in _stream.order_of_appearance(groups.codes, len(groups.names)):
            if known.setdefault(names[code], len(known)) == _stream.MAX_GROUPS:
                raise BadRow(
                    Coded(groups.codes, groups.names).first_row(code),
                    f"{groups.names[code]!r} is one group more than the {_stream.MAX_GROUPS} that "
                    "a stream compares. Cut a numeric column into bands, or merge the rare values.",
                )
        table = np.array([*(known.get(name, 0) for name in names), 0], np.int32)
        codes = _stream.recode(groups.codes, table).astype(np.uint8)
        return StreamGroups(tuple(known), self.columns or groups.columns), codes


Groups = StreamGroups  # as pickles name it


def _as_list(classes: NDArray[Any]) -> list[Any]:
    """Python's own values, but for times, some of which would turn into integers."""
    return list(classes) if classes.dtype.kind in "mM" else classes.tolist()
