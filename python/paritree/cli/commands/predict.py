"""`paritree predict`."""

import argparse
import sys
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

import numpy as np

from paritree.cli.checkpoints import open_checkpoint
from paritree.cli.console import DONE, printable
from paritree.cli.flags import add_reading_flags, read_options
from paritree.cli.outputs import check_outputs
from paritree.cli.reading import features_for, opened, options_for
from paritree.data import Coded, describe_value
from paritree.data.coded import code_objects
from paritree.io import Table
from paritree.io.escaping import csv_cell
from paritree.io.text import clean_text
from paritree.model import Model
from paritree.model.atomic import open_atomically

_BLOCK_ROWS = 2**15


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a file written by 'fit --output', or a stream's checkpoint")
    add("data", metavar="DATA", help="a table with the columns that the tree uses; - is stdin")
    add("--explain", action="store_true", help="add the conditions that decided each row")
    add("--reasons", action="store_true", help="add what each refused row needs to be selected")
    add("--proba", action="store_true", help="add each label's probability")
    add("--id", action="append", default=[], metavar="COL", help="a column to copy to the output")
    add("--sensitive", action="append", metavar="COL", help="for a stream that decides by group")
    add("--output", metavar="FILE", help="where the CSV goes (default: standard output)")
    add_reading_flags(parser)


def run(args: argparse.Namespace) -> int:
    check_outputs({"--output": args.output}, args.model, args.data)
    columns = _by_stream(args) or _by_tree(args)
    blocks = _csv_blocks(columns, len(columns["prediction"].codes), args.no_escape)
    if args.output is None:
        sys.stdout.writelines(map(printable, blocks) if sys.stdout.isatty() else blocks)
    else:
        with open_atomically(args.output) as file:
            file.writelines(block.encode() for block in blocks)
    return DONE


def _by_stream(args: argparse.Namespace) -> dict[str, Coded] | None:
    if (saved := open_checkpoint(args.model)) is None:
        return None
    saved.refuse(args, "explain", "reasons")
    options = replace(saved.options(read_options(args)), every_row=True)
    with opened(args.data, options, saved.names) as table:
        features = saved.features(table)
        answers = {"prediction": saved.decide(table, features, args.sensitive or saved.sensitive)}
        answers |= saved.probabilities(features) if args.proba else {}
        return _ids(table, args.id, answers) | answers


def _by_tree(args: argparse.Namespace) -> dict[str, Coded]:
    model = Model.load(args.model)
    tree = model.tree
    scoring = (args.proba and tree.scores) or tree
    scores = [f"probability_{describe_value(label)}" for label in tree.classes] * args.proba
    options = replace(options_for(model, read_options(args)), every_row=True)
    with opened(args.data, options, tree.schema.names) as table:
        columns = _ids(
            table, args.id, ("prediction", "reasons", *scores, *["needs"] * args.reasons)
        )
        features = features_for(model, table, scoring.used_columns)
    decisions = np.array([node.decision for node in tree.nodes])[tree.apply(features)]
    columns["prediction"] = Coded(decisions, list(tree.classes))
    if args.explain:
        columns["reasons"] = _joined(tree.explain(features))
    if args.reasons:
        columns["needs"] = _joined(tuple(r.needs for r in row) for row in tree.reasons(features))
    if args.proba:
        leaves = scoring.apply(features)
        for name, shares in zip(scores, scoring.frequencies.T.tolist(), strict=True):
            columns[name] = Coded(leaves, shares)
    return columns


def _ids(table: Table, wanted: list[str], taken: Collection[str]) -> dict[str, Coded]:
    columns = {}
    for name in (table.find(each, "--id") for each in wanted):
        if name in taken:
            raise ValueError(f"--id {name} is a column of the output.\nRename it in the file.")
        cells = table.sheet.columns[name]
        texts = [clean_text(entry, no_escape=table.options.no_escape) for entry in cells.entries()]
        columns[name] = Coded(cells.codes, [text or None for text in texts])
    return columns


def _joined(rows: Iterable[tuple[str, ...]]) -> Coded:
    coded = code_objects(list(rows), "The reasons")
    return Coded(coded.codes, ["; ".join(parts) or None for parts in coded.categories])


def _csv_blocks(columns: dict[str, Coded], n_rows: int, no_escape: bool) -> Iterator[str]:
    def cell(value: object) -> str:
        return "" if value is None else csv_cell(describe_value(value), no_escape=no_escape)

    yield ",".join(map(cell, columns)) + "\n"
    cells = [
        column.lookup([cell(value) for value in column.categories], "", object)
        for column in columns.values()
    ]
    for start in range(0, n_rows, _BLOCK_ROWS):
        rows = zip(*(column[start : start + _BLOCK_ROWS] for column in cells), strict=True)
        yield "\n".join(map(",".join, rows)) + "\n"
