"""A stream's windows, read as `fit` reads a file, and in the same way in every window."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from paritree.cli import columns
from paritree.cli.console import notice
from paritree.data import Coded, Frame
from paritree.io import ColumnFormat, RowReader, Sheet, Table, find_column
from paritree.io.numbers import MISSING_NUMBERS
from paritree.io.options import Origin
from paritree.io.sheet import Row
from paritree.io.text import clean_text
from paritree.stream.learner import Stream


@dataclass(frozen=True)
class Batch:
    sheet: Sheet
    frame: Frame
    labels: Coded
    groups: dict[str, Coded]


class Typist:
    """A column's format is settled by the first window in which it has a value.

    `formats` has None for a column that is left out. With the learner's own categories, it is all
    that a resumed run needs to go on typing as before.
    """

    def __init__(
        self, args: argparse.Namespace, rows: RowReader, formats: dict[str, ColumnFormat | None]
    ) -> None:
        self._args, self._origin, self.formats = args, rows.origin, formats
        self._sensitive = [args.sensitive] if isinstance(args.sensitive, str) else args.sensitive
        options = rows.source.options
        self._options = replace(options, missing=(*options.missing, f"{args.target}=?"))
        self.incomplete_rows = 0

    def check_flags(self) -> None:
        """Refuse a misspelt column. Without a header, it may be still to come."""
        for flag in ("drop", "keep", "categorical"):
            for name in getattr(self._args, flag):
                try:
                    find_column(self._origin.names, name, f"--{flag}")
                except ValueError as error:
                    if self._origin.header:
                        raise
                    notice(f"warning: {error}")

    def label(self, text: str, known: Sequence[Any]) -> Any:
        """The label that a flag's value spells."""
        sheet = Sheet.from_rows([(0, [text])], Origin(names=["label"]))
        return Table(sheet, self._options).categories("label", known).categories[0]

    def type(
        self,
        taken: Sequence[Row],
        stream: Stream,
        *,
        need_labels: bool = True,
        id: str | None = None,
    ) -> Batch:
        """Unless `need_labels`, a row with no label is kept, with the code -1."""
        args, table = self._args, Table(Sheet.from_rows(taken, self._origin), self._options)
        target = columns.find_target(table, args.target, args.positive and [args.positive])
        sensitive = columns.find_all(table, self._sensitive, "--sensitive")
        names = columns.feature_names(
            table, args, target, sensitive, [id and table.find(id, "--id")]
        )
        self.formats.update(dict.fromkeys(sorted(set(table.sheet.columns) - set(names))))
        needed = ({target: "label"} if need_labels else {}) | dict.fromkeys(sensitive, "group")
        if (incomplete := columns.find_incomplete(table, needed, drop=args.drop_incomplete)).any():
            self.incomplete_rows += int(incomplete.sum())
            table.sheet = table.sheet.select(~incomplete)
        features = self._features(table, names, sensitive, stream) if len(table.sheet) else {}
        # An intersection's name is its groups' names, joined.
        seen = [name.split(" & ", len(sensitive) - 1) for name in stream.groups.names or ()]
        return Batch(
            table.sheet,
            Frame(tuple(features), list(features.values()), len(table.sheet), named=True),
            table.categories(target, [*stream.classes.known, stream.classes.pos_label]),
            {n: table.categories(n, [s[at] for s in seen]) for at, n in enumerate(sensitive)},
        )

    def _features(
        self, table: Table, names: list[str], sensitive: list[str], stream: Stream
    ) -> dict[str, Any]:
        learnt = {column.name: column for column in stream.columns.items}
        categorical = columns.named_by(table, self._args.categorical)
        # A model that was trained in Python has its kinds already.
        categorical |= {name for name in learnt if learnt[name].kind in ("text", "category")}
        if new := [n for n in names if n not in self.formats and self._has_value(table, n)]:
            keep = {*columns.named_by(table, self._args.keep), *sensitive}
            table.features(
                new, categorical, keep | {n for n in learnt if learnt[n].kind != "empty"}
            )
            self.formats.update({name: table.formats.get(name) for name in new})
        formats = {name: format for name in names if (format := self.formats.get(name))}
        found = table.quantities({n: f for n, f in formats.items() if f.kind != "category"})
        self.formats.update(table.formats)
        for name in formats.keys() - found.keys():
            found[name] = table.categories(name, learnt[name].codes if name in learnt else ())
        gaps = np.full(len(table.sheet), np.nan)
        return {n: found.get(n, gaps) for n in names if n in found or n not in self.formats}

    def _has_value(self, table: Table, name: str) -> bool:
        """Whether a column shows its kind. `?` and `NA` alone could be gaps among numbers."""
        texts = {clean_text(entry).casefold() for entry in table.sheet.columns[name].entries()}
        return bool(texts - MISSING_NUMBERS - self._options.gaps(name))
