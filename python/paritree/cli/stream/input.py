"""Typing a stream's text one window at a time, in the same way in every window."""

import argparse
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from paritree._stream import MAX_CATEGORIES
from paritree.cli.console import notice
from paritree.data import Coded, Frame, describe_value
from paritree.io import (
    ColumnFormat,
    ReadOptions,
    Sheet,
    clean_text,
    convert,
    find_column,
    infer_formats,
    value_key,
)
from paritree.io.identifiers import why_left_out
from paritree.io.sheet import Cells
from paritree.io.text import listed, match_name, shown
from paritree.stream.learner import Stream

_BOOLEANS: dict[Hashable, bool] = {"true": True, "false": False}


class Spellings:
    """Gives `Male` and ` male` the value that the first of them had."""

    def __init__(self, options: ReadOptions, known: Iterable[Any] = ()) -> None:
        self._options = options
        self._gaps = {"", *(text.strip().casefold() for text in options.missing)}
        self._values = {self._key(describe_value(value)): value for value in known}

    def _key(self, text: str) -> Hashable:
        return text if self._options.exact_text else value_key(text)

    def value(self, cell: str) -> Any:
        text = clean_text(cell, no_escape=self._options.no_escape)
        if text.casefold() in self._gaps:
            return None
        key = self._key(text)
        if key in self._values:
            return self._values[key]
        value = _BOOLEANS.get(key, text) if isinstance(key, str) else key
        if len(self._values) < MAX_CATEGORIES:  # the learner tells no more apart
            self._values[key] = value
        return value

    def code(self, cells: Cells) -> Coded:
        return Coded(cells.codes, [self.value(entry) for entry in cells.entries()])


@dataclass(frozen=True)
class Batch:
    sheet: Sheet
    frame: Frame
    labels: Coded
    groups: Coded


class Typist:
    """A column's format is settled by the first window in which it has a value.

    `formats` has None for a column that is left out. With the learner's own categories, it is all
    that a resumed run needs to go on typing as before.
    """

    def __init__(
        self,
        args: argparse.Namespace,
        options: ReadOptions,
        names: Sequence[str],
        formats: dict[str, ColumnFormat | None],
        stream: Stream,
    ) -> None:
        self._args, self._options, self.formats = args, options, formats
        self.target = find_column(names, args.target, "--target")
        self.sensitive = find_column(names, args.sensitive, "--sensitive")
        if self.target == self.sensitive:
            raise ValueError("--target and --sensitive are one column.\nName two different ones.")
        self.labels = Spellings(options, stream.classes.known)
        self._groups = Spellings(options, stream.groups.names or ())
        self._categories = {
            column.name: Spellings(options, column.codes) for column in stream.columns.items
        }
        self._kinds = {column.name: column.kind for column in stream.columns.items}
        self.incomplete_rows = 0

    def check_flags(self, names: Sequence[str], *, final: bool) -> None:
        """Refuse a misspelt column. Unless the names are `final`, it may be still to come."""
        for flag in ("drop", "keep", "categorical"):
            for name in getattr(self._args, flag):
                try:
                    find_column(names, name, f"--{flag}")
                except ValueError as error:
                    if final:
                        raise
                    notice(f"warning: {error}")

    def type(self, sheet: Sheet) -> Batch:
        labels = self.labels.code(sheet.columns[self.target])
        labels = replace(labels, categories=[None if v == "?" else v for v in labels.categories])
        groups = self._groups.code(sheet.columns[self.sensitive])
        complete = self._complete(sheet, self.target, labels, "label")
        complete &= self._complete(sheet, self.sensitive, groups, "group")
        if not complete.all():
            self.incomplete_rows += int((~complete).sum())
            sheet, labels, groups = sheet.select(complete), labels[complete], groups[complete]
        features = self._features(sheet) if len(sheet) else {}
        frame = Frame(tuple(features), list(features.values()), len(sheet), named=True)
        return Batch(sheet, frame, labels, groups)

    def _complete(self, sheet: Sheet, name: str, column: Coded, role: str) -> Any:
        complete = column.lookup([value is not None for value in column.categories], False, bool)
        if not (complete.all() or self._args.drop_incomplete):
            raise ValueError(
                f"Column {shown(name)} has no {role} on {sheet.place(int(complete.argmin()))}.\n"
                "Fill the gap, or leave such rows out with --drop-incomplete."
            )
        return complete

    def _features(self, sheet: Sheet) -> dict[str, Any]:
        self._settle(sheet)
        features: dict[str, Any] = {}
        for name in sheet.columns:
            if name not in self.formats:
                features[name] = np.full(len(sheet), np.nan)
            if (format := self.formats.get(name)) is None:
                continue
            if format.kind != "category":
                features[name] = convert(sheet, name, format, self._options)
                continue
            if name not in self._categories:
                self._categories[name] = Spellings(self._options)
            features[name] = self._categories[name].code(sheet.columns[name])
        return features

    def _settle(self, sheet: Sheet) -> None:
        names = list(sheet.columns)
        if not (unsettled := [name for name in names if name not in self.formats]):
            return
        dropped, kept, categorical = (
            {found for name in wanted for found in match_name(name, names)}
            for wanted in (self._args.drop, self._args.keep, self._args.categorical)
        )
        dropped |= {self.target} if self._args.split_on_sensitive else {self.target, self.sensitive}
        self.formats.update(dict.fromkeys(sorted(dropped)))
        # A model that was trained in Python has its kinds already.
        categorical |= {name for name, kind in self._kinds.items() if kind in ("text", "category")}
        ready = [name for name in unsettled if name not in dropped and self._has_value(sheet, name)]
        left_out = []
        for name, format in infer_formats(sheet, ready, self._options, categorical).items():
            reason = None
            if name not in kept | categorical and name not in self._kinds:
                reason = why_left_out(name, convert(sheet, name, format, self._options))
            self.formats[name] = None if reason else format
            if reason:
                left_out.append(f"{shown(name)} ({reason})")
        if left_out:
            notice(f"Left out {listed(left_out, 12)}; --keep COL keeps one.")

    def _has_value(self, sheet: Sheet, name: str) -> bool:
        """Whether a column shows its kind. `?` and `NA` alone could be gaps among numbers."""
        try:
            numbers = convert(sheet, name, ColumnFormat("number"), self._options)
        except ValueError:
            return True
        return isinstance(numbers, Coded) or not np.isnan(numbers).all()
