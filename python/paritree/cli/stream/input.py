"""A stream's windows, read as `fit` reads a file, and in the same way in every window."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.cli import columns
from paritree.cli.console import notice
from paritree.cli.stream.flags import Command
from paritree.data import Coded, Frame
from paritree.data.spelling import GAP_WORDS
from paritree.errors import suggest
from paritree.io import ColumnFormat, RowReader, Sheet, Table, find_column
from paritree.io.options import Origin, ReadOptions
from paritree.io.sheet import Row
from paritree.io.text import clean_text, match_name, shown
from paritree.stream.learner import Stream


@dataclass(frozen=True)
class Batch:
    sheet: Sheet
    frame: Frame
    labels: Coded
    groups: dict[str, Coded]
    kept: NDArray[np.bool_]  # of the rows given, those that are complete


def with_reading_of(stream: Stream, given: ReadOptions) -> ReadOptions:
    if (saved := stream.columns.reading) is None:
        return given
    missing = tuple(dict.fromkeys([*saved.missing, *given.missing]))
    return replace(given, missing=missing, exact_text=given.exact_text or saved.exact)


def read_group_columns(table: Table, sensitive: list[str], stream: Stream) -> dict[str, Coded]:
    """Spelt as the stream has them. An intersection's name is its groups' names, joined."""
    seen = [name.split(" & ", len(sensitive) - 1) for name in stream.groups.names or ()]
    if any(len(parts) != len(sensitive) for parts in seen):
        raise ValueError("The stream's groups come from fewer columns.\nCheck --sensitive.")
    return {
        name: table.categories(name, [parts[at] for parts in seen])
        for at, name in enumerate(sensitive)
    }


class Typist:
    """A column's format is settled by the first window in which it has a value.

    `formats` has None for a column that is left out. With the learner's own categories, it is all
    that a resumed run needs to go on typing as before.
    """

    def __init__(
        self, flags: Command, rows: RowReader, formats: dict[str, ColumnFormat | None]
    ) -> None:
        self._flags, self._file, self.formats = flags, rows.origin, formats
        options = rows.source.options
        self._options = replace(options, missing=(*options.missing, f"{flags.target}=?"))
        self._is_live = flags.id is not None or flags.output is not None
        self._elsewhere: list[str] = []
        self.refresh_names()

    def expect(self, layouts: Iterable[Sequence[str]], *, resumed: bool) -> None:
        """Live input may lack columns: new rows have no label, and labels come with only an id."""
        self._elsewhere = list(dict.fromkeys(name for names in layouts for name in names))
        names, target = [*self._file.names, *self._elsewhere], columns.base_of(self._flags.target)
        if (
            self._is_live
            and not match_name(target, names)
            and not match_name(self._flags.target, names)
        ):
            if not resumed and self._file.header:
                if suggest(target, names).endswith("?"):
                    find_column(names, target, "--target")
                notice(f"There is no column {shown(target)}, so these rows have no labels.")
            self._elsewhere.append(target)
        self.refresh_names()

    def refresh_names(self) -> tuple[str, ...]:
        """Call before each window, since JSON records may bring new keys."""
        names = self._file.names[:]
        names += [name for name in self._elsewhere if not match_name(name, names)]
        self._origin = replace(self._file, names=names)
        return tuple(names)

    def check_flags(self) -> None:
        """Refuse a misspelt column. Without a header, it may be still to come."""
        for flag in ("drop", "keep", "categorical"):
            for name in getattr(self._flags, flag):
                try:
                    if not match_name(name, list(self.formats)):
                        find_column(self._origin.names, name, f"--{flag}")
                except ValueError as error:
                    if self._origin.header:
                        raise
                    notice(f"warning: {error}")

    def keys(self, taken: Sequence[Row]) -> tuple[list[str], list[bool], int, int]:
        """Each line's id and whether it has a label, and the positions of the label and the id."""
        names, flags = self._origin.names, self._flags
        wanted = flags.target if match_name(flags.target, names) else columns.base_of(flags.target)
        pair = [find_column(names, wanted, "--target"), find_column(names, str(flags.id), "--id")]
        if pair[0] == pair[1]:
            raise ValueError("--target and --id are one column.\nName two different ones.")
        target, key = map(names.index, pair)
        rows = [(line, [c[at] if at < len(c) else "" for at in (target, key)]) for line, c in taken]
        table = Table(Sheet.from_rows(rows, replace(self._origin, names=pair)), self._options)
        labelled = table.categories(pair[0], labels=True).codes >= 0
        ids = [clean_text(id, no_escape=self._options.no_escape) for _, (_, id) in rows]
        return ids, labelled.tolist(), target, key

    def label(self, text: str, known: Sequence[Any]) -> Any:
        """The label that a flag's value spells."""
        sheet = Sheet.from_rows([(0, [text])], Origin(names=["label"]))
        return Table(sheet, self._options).categories("label", known).categories[0]

    def type(self, taken: Sequence[Row], stream: Stream) -> Batch:
        """In a live run, a row with no label is kept, with the code -1."""
        flags, table = self._flags, Table(Sheet.from_rows(taken, self._origin), self._options)
        target = columns.find_target(
            table, flags.target, [flags.positive] if flags.positive else ()
        )
        sensitive = columns.find_all(table, flags.sensitive, "--sensitive")
        names = columns.feature_names(
            table, flags, target, sensitive, [flags.id and table.find(flags.id, "--id")]
        )
        self.formats.update(dict.fromkeys(sorted(set(table.sheet.columns) - set(names))))
        needed = ({} if self._is_live else {target: "label"}) | dict.fromkeys(sensitive, "group")
        if (incomplete := columns.find_incomplete(table, needed, drop=flags.drop_incomplete)).any():
            table.sheet = table.sheet.select(~incomplete)
        features = self._features(table, names, sensitive, stream) if len(table.sheet) else {}
        return Batch(
            table.sheet,
            Frame(tuple(features), list(features.values()), len(table.sheet), named=True),
            table.categories(target, [*stream.classes.known, stream.classes.pos_label]),
            read_group_columns(table, sensitive, stream),
            ~incomplete,
        )

    def _features(
        self, table: Table, names: list[str], sensitive: list[str], stream: Stream
    ) -> dict[str, Any]:
        learnt = {column.name: column for column in stream.columns.items}
        categorical = columns.named_by(table, self._flags.categorical)
        # A model that was trained in Python has its kinds already.
        categorical |= {name for name in learnt if learnt[name].kind in ("text", "category")}
        if new := [n for n in names if n not in self.formats and self._has_value(table, n)]:
            keep = {*columns.named_by(table, self._flags.keep), *sensitive}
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
        return bool(texts - GAP_WORDS - self._options.gaps(name))
