"""From a file and the flags that give its columns their roles, to the rows of a fit."""

import argparse
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.cli.flags import open_share, read_options
from paritree.cli.reading import conventions_of, opened
from paritree.data import Coded, factorize
from paritree.io import Table
from paritree.io.tables import Values
from paritree.io.text import counted, listed, shown
from paritree.problem.groups import read_groups


def add_role_flags(group: Any, *, required: bool) -> None:
    add = group.add_argument
    add("--target", required=required, metavar="COL", help="the column of true labels")
    add(
        "--positive",
        action="append",
        metavar="VALUE",
        help="a favourable label (default: the last in sorted order)",
    )
    add(
        "--sensitive",
        action="append",
        default=[],
        metavar="COL",
        help="the column of groups; several give their intersections",
    )
    add("--weight", metavar="COL", help="a column of row weights")
    add("--drop-incomplete", action="store_true", help="leave out rows with no label or group")


def add_training_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data", metavar="DATA", help="CSV, TSV, Parquet, Excel, JSON Lines or ARFF; - is stdin"
    )
    group = parser.add_argument_group("columns and rows")
    add_role_flags(group, required=True)
    for flag, words in (
        ("--drop", "a column that the tree may not use"),
        ("--keep", "an id-like or free-text column that the tree may use"),
        ("--categorical", "a column to read as categories, though it holds numbers"),
    ):
        group.add_argument(flag, action="append", default=[], metavar="COL", help=words)
    add = group.add_argument
    add("--split-on-sensitive", action="store_true", help="let the tree use the sensitive columns")
    add("--holdout", type=open_share, metavar="SHARE", help="rows to set aside for an audit")


@dataclass(frozen=True)
class Rows:
    """Columns of one length, by their roles."""

    features: dict[str, Values]
    labels: Coded
    sensitive: dict[str, Coded]
    weights: NDArray[np.float64] | None

    def select(self, rows: NDArray[np.bool_]) -> "Rows":
        return Rows(
            {name: column[rows] for name, column in self.features.items()},
            self.labels[rows],
            {name: column[rows] for name, column in self.sensitive.items()},
            None if self.weights is None else self.weights[rows],
        )


@dataclass(frozen=True)
class Training:
    rows: Rows
    holdout: Rows | None
    target: str
    source: str
    sha256: str
    conventions: dict[str, Any]


def read_training(args: argparse.Namespace) -> Training:
    with opened(args.data, read_options(args), [args.target, *args.sensitive]) as table:
        target = table.find(args.target, "--target")
        sensitive = find_all(table, args.sensitive, "--sensitive")
        weight = None if args.weight is None else table.find(args.weight, "--weight")
        if target in (*sensitive, weight):
            raise ValueError(
                f"Column {shown(target)} is the target, and cannot have another role.\n"
                "Check --target, --sensitive and --weight."
            )
        names = _feature_names(table, args, target, sensitive, weight)
        table.require(
            {target: "label"} | dict.fromkeys(sensitive, "group"), drop=args.drop_incomplete
        )
        keep = find_all(table, args.keep, "--keep") + sensitive
        features = table.features(names, find_all(table, args.categorical, "--categorical"), keep)
        if not features:
            raise ValueError(
                "No column is left for the tree to split on.\n"
                "Check --drop, or name a column with --keep."
            )
        rows = Rows(
            features,
            table.categories(target, labels=True),
            {name: table.categories(name) for name in sensitive},
            None if weight is None else read_weights(table, weight),
        )
        training = Training(rows, None, target, table.name, table.sha256, conventions_of(table))
        if args.holdout is not None:
            aside = _set_aside(rows, args.holdout, args.seed)
            training = replace(training, rows=rows.select(~aside), holdout=rows.select(aside))
        table.notices.append(_describe(training, table))
        return training


def find_all(table: Table, wanted: list[str], flag: str) -> list[str]:
    return list(dict.fromkeys(table.find(name, flag) for name in wanted))


def read_weights(table: Table, name: str) -> NDArray[np.float64]:
    weights = table.numbers(name)
    if (bad := ~(weights >= 0)).any():
        raise ValueError(
            f"The weight in {shown(name)} is missing or negative on "
            f"{table.sheet.place(int(bad.argmax()))}.\nGive every row a weight from 0 up."
        )
    return weights


def _feature_names(
    table: Table, args: argparse.Namespace, target: str, sensitive: list[str], weight: str | None
) -> list[str]:
    barred = [target, *([] if args.split_on_sensitive else sensitive)]
    gone = {*barred, weight, *find_all(table, args.drop, "--drop")}
    kept = find_all(table, args.keep, "--keep")
    # A second column of the same name would let the label or the group in by the back door.
    twins = [
        name
        for name in table.sheet.columns
        if name not in (*gone, *kept)
        and table.sheet.origin.headings.get(name, name).casefold() in map(str.casefold, barred)
    ]
    if twins:
        table.notices.append(
            f"Left out {listed(map(shown, twins))}, named like the target or a sensitive column; "
            "--keep COL keeps one."
        )
    gone.update(twins)
    return [name for name in table.sheet.columns if name not in gone]


def _set_aside(rows: Rows, share: float, seed: int) -> NDArray[np.bool_]:
    """A random share of the rows, spread evenly over the groups and the labels."""
    cells = factorize(rows.labels).codes.astype(np.int64)
    if rows.sensitive:
        cells += read_groups(rows.sensitive).codes * (cells.max() + 1)
    # The legacy generator is the one whose numbers numpy promises never to change.
    order = np.lexsort((np.random.RandomState(seed).permutation(len(cells)), cells))
    due = np.floor(np.arange(len(cells) + 1) * share + 0.5)
    aside = np.zeros(len(cells), dtype=bool)
    aside[order] = np.diff(due) > 0
    if aside.all() or not aside.any():
        raise ValueError(
            f"--holdout {share:g} of {counted(len(cells), 'row')} leaves one part empty.\n"
            "Choose another share."
        )
    return aside


def _describe(training: Training, table: Table) -> str:
    kinds = [format.kind for format in table.formats.values()]
    words = {"number": "numeric", "date": "of dates", "category": "categorical"}
    columns = ", ".join(f"{kinds.count(k)} {word}" for k, word in words.items() if k in kinds)
    aside = "" if training.holdout is None else f" ({len(training.holdout.labels):,} held out)"
    return (
        f"Read {counted(len(table.sheet), 'row')}{aside}, with "
        f"{counted(len(kinds), 'column')} to split on: {columns}."
    )
