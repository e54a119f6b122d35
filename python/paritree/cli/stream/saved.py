"""A checkpoint as `predict`, `audit` and `export` use it. They change nothing in it."""

from typing import Any

import numpy as np

from paritree.cli.columns import find_all, require
from paritree.cli.declaring import Flags
from paritree.cli.stream.input import read_group_columns, with_reading_of
from paritree.cli.stream.state import read_run
from paritree.data import Coded, Frame, describe_value
from paritree.export.dot import to_dot
from paritree.export.svg import to_svg
from paritree.io import ColumnFormat, ReadOptions, Table
from paritree.io.text import match_name
from paritree.stream.columns import BadRow
from paritree.stream.tree import trees_of


class SavedStream:
    def __init__(self, path: str) -> None:
        self._path = path
        self.stream, self._state = read_run(path)
        self._columns = [c for c in self.stream.columns.items if c.is_feature]
        self.names = [column.name for column in self._columns]
        # A checkpoint from Python does not know the roles' columns.
        sensitive = self._state.flags.get("sensitive", [])
        self.sensitive = [*map(str, sensitive)] if isinstance(sensitive, list) else [str(sensitive)]
        self.target = str(self._state.flags.get("target") or "") or None

    @property
    def classes(self) -> list[Any]:
        if len(known := self.stream.classes.known) < 2:
            raise ValueError(
                f"{self._path} has not seen both labels yet.\nGive the stream more labelled rows."
            )
        return known

    def refuse(self, given: Flags, *flags: str) -> None:
        for flag in flags:
            if getattr(given, flag):
                raise ValueError(
                    f"--{flag} needs a tree from 'fit', and {self._path} is a stream's "
                    "checkpoint.\nLeave it out."
                )

    def options(self, given: ReadOptions) -> ReadOptions:
        return with_reading_of(self.stream, given)

    def features(self, table: Table) -> Frame:
        """Every column counts, since a leaf's model weighs them all. JSON records may lack some."""
        names, has_header = table.sheet.origin.names, bool(table.sheet.origin.header)
        found: dict[str, Any] = dict.fromkeys(
            self.stream.columns.names, np.full(len(table.sheet), np.nan)
        )
        sources, formats = {}, {}
        for column in self._columns:
            if (
                not has_header
                and not match_name(column.name, names)
                and any(match_name(name, names) for name in self.names)
            ):
                continue
            source = table.find(column.name, "a column of the stream")
            if column.kind in ("number", "date"):
                sources[column.name] = source
                usual = ColumnFormat("number" if column.kind == "number" else "date")
                formats[source] = self._state.formats.get(column.name) or usual
            else:
                found[column.name] = table.categories(source, column.codes)
        quantities = table.quantities(formats, list(formats))
        found |= {name: quantities[source] for name, source in sources.items()}
        return Frame(tuple(found), list(found.values()), len(table.sheet), named=True)

    def decide(self, table: Table, features: Frame, sensitive: list[str]) -> Coded:
        """The decision that each row would get if it came next."""
        groups = None
        if self.stream.settings.decides_by_group:
            if not sensitive:
                raise ValueError(
                    f"{self._path} decides by group.\nName the column of groups with --sensitive."
                )
            sensitive = find_all(table, sensitive, "--sensitive")
            require(table, dict.fromkeys(sensitive, "group"), drop=False)
            groups = read_group_columns(table, sensitive, self.stream)
        try:
            decisions = self.stream.predict(features, groups)
        except BadRow as error:
            raise ValueError(f"On {table.sheet.place(error.row)}, {error.problem}") from None
        return Coded(decisions, sorted(self.classes, key=self.stream.classes.by_decision.index))

    def probabilities(self, features: Frame) -> dict[str, Coded]:
        by_label = self.stream.classes.probabilities(self.stream.score(features))
        rows = np.arange(features.n_rows)
        return {
            f"probability_{describe_value(label)}": Coded(rows, shares.tolist())
            for label, shares in by_label.items()
        }

    def export(self, format: str) -> str:
        trees = trees_of(self.stream)
        if format == "text":
            return "\n\n".join(map(str, trees))
        if format not in ("dot", "svg"):
            raise ValueError(
                f"{self._path} is a stream's checkpoint, whose leaves go on learning.\n"
                "Export it as text, DOT or SVG."
            )
        if self.stream.settings.window is not None:
            raise ValueError(f"{self._path} holds an ensemble of trees.\nExport it as text.")
        return (to_dot if format == "dot" else to_svg)(trees[0].diagram())
