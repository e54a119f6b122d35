"""`paritree predict`."""

import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

import numpy as np

from paritree.cli.checkpoints import open_checkpoint
from paritree.cli.console import DONE, printable
from paritree.cli.declaring import flag, positional, repeated, switch
from paritree.cli.flags import ReadingFlags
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
# Each is a flag, its column and the model's method, with the words of one of the method's entries.
_WORDINGS: dict[str, Callable[[Any], str]] = {
    "explain": str,
    "reasons": attrgetter("needs"),
    "principal_reasons": attrgetter("condition"),
}


@dataclass(frozen=True, kw_only=True)
class Command(ReadingFlags):
    model: str = positional("MODEL", "a file written by 'fit --output', or a stream's checkpoint")
    data: str = positional("DATA", "a table with the columns that the tree uses; - is stdin")
    explain: bool = switch("add the conditions that decided each row")
    reasons: bool = switch("add what each refused row needs to be selected")
    principal_reasons: bool = switch("add the steps that lowered each refused row's chances most")
    proba: bool = switch("add each label's probability")
    id: tuple[str, ...] = repeated("COL", "a column to copy to the output")
    sensitive: tuple[str, ...] = repeated("COL", "for a stream that decides by group")
    output: str | None = flag("FILE", "where the CSV goes (default: standard output)")


def run(flags: Command) -> int:
    check_outputs({"--output": flags.output}, flags.model, flags.data)
    columns = _by_stream(flags) or _by_tree(flags)
    blocks = _csv_blocks(columns, len(columns["prediction"].codes), flags.no_escape)
    if flags.output is None:
        sys.stdout.writelines(map(printable, blocks) if sys.stdout.isatty() else blocks)
    else:
        with open_atomically(flags.output) as file:
            file.writelines(block.encode() for block in blocks)
    return DONE


def _by_stream(flags: Command) -> dict[str, Coded] | None:
    if (saved := open_checkpoint(flags.model)) is None:
        return None
    saved.refuse(flags, "explain", "reasons", "principal_reasons")
    options = replace(saved.options(flags.read_options), every_row=True)
    with opened(flags.data, options, saved.names) as table:
        features = saved.features(table)
        answers = {
            "prediction": saved.decide(table, features, list(flags.sensitive) or saved.sensitive)
        }
        answers |= saved.probabilities(features) if flags.proba else {}
        return _ids(table, flags.id, answers) | answers


def _by_tree(flags: Command) -> dict[str, Coded]:
    model = Model.load(flags.model)
    tree = model.tree
    scoring = (flags.proba and tree.scores) or tree
    scores = [f"probability_{describe_value(label)}" for label in tree.classes] * flags.proba
    asked = [name for name in _WORDINGS if getattr(flags, name)]
    options = replace(options_for(model, flags.read_options), every_row=True)
    with opened(flags.data, options, tree.schema.names) as table:
        columns = _ids(table, flags.id, ("prediction", *asked, *scores))
        features = features_for(model, table, scoring.used_columns)
    decisions = np.array([node.decision for node in tree.nodes])[tree.apply(features)]
    columns["prediction"] = Coded(decisions, list(tree.classes))
    for name in asked:
        rows = getattr(model, name)(features)
        columns[name] = _joined(tuple(map(_WORDINGS[name], row)) for row in rows)
    if flags.proba:
        leaves = scoring.apply(features)
        for name, shares in zip(scores, scoring.frequencies.T.tolist(), strict=True):
            columns[name] = Coded(leaves, shares)
    return columns


def _ids(table: Table, wanted: Iterable[str], taken: Collection[str]) -> dict[str, Coded]:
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
