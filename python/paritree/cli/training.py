"""From a file and the flags that give its columns their roles, to the rows of a fit."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.cli.columns import feature_names, find_all, find_target, require
from paritree.cli.declaring import flag, positional, required
from paritree.cli.flags import FeatureFlags, ReadingFlags, RoleFlags
from paritree.cli.parameters import SolverFlags, TreeFlags
from paritree.cli.reading import conventions_of, find_label, opened
from paritree.cli.roles import NamedColumns, by_file_name, every_number
from paritree.cli.values import open_share
from paritree.data import Coded, describe_value, factorize
from paritree.data.coded import RawColumn
from paritree.errors import list_some
from paritree.fitting.settings import Settings
from paritree.io import Table
from paritree.io.text import counted, listed, shown
from paritree.problem.cases import Cases
from paritree.problem.groups import WithMain, read_sensitive


@dataclass(frozen=True, kw_only=True)
class TrainingFlags(RoleFlags, FeatureFlags, TreeFlags, SolverFlags, ReadingFlags):
    title = "columns and rows"

    data: str = positional("DATA", "CSV, TSV, Parquet, Excel, JSON Lines or ARFF; - is stdin")
    target: str = required("COL", "the column of true labels")
    holdout: float | None = flag("SHARE", "rows to set aside for an audit", type=open_share)
    test: str | None = flag("FILE", "held-out rows from another file, such as a later period")

    @property
    def inputs(self) -> tuple[str | None, ...]:
        return self.data, self.test, self.policy.path


@dataclass(frozen=True)
class Training:
    rows: Cases
    holdout: Cases | None
    sensitive: tuple[str, ...]  # the columns of --sensitive; any others are there for a Parity
    target: str
    source: str
    sha256: str
    conventions: dict[str, Any]
    costs: dict[str, str]  # each decision's column
    classes: list[Any]


def read_training(
    flags: TrainingFlags, settings: Settings, predictions: str | None
) -> tuple[Training, Settings]:
    """Also gives the settings with their columns named as the file names them."""
    with opened(flags.data, flags.read_options, [flags.target, *flags.sensitive]) as table:
        target = find_target(table, flags.target, flags.positive)
        sensitive = find_all(table, flags.sensitive, "--sensitive")
        weight = find_weight(table, flags.weight)
        decided = {table.find(predictions, "--predictions"): "decision"} if predictions else {}
        named = NamedColumns.of(table, settings.constraints)
        costs = {
            label: table.find(name, "--cost")
            for label, name in {**flags.policy.costs, **dict(flags.cost)}.items()
        }
        find_all(table, flags.drop, "--drop")
        protected = [*sensitive, *named.sensitive]
        kept = find_all(table, flags.keep, "--keep")
        aside = {*costs.values(), *(name for name in named.quantities if name not in kept)}
        names = feature_names(table, flags, target, protected, {*aside, *decided}, weight)
        complete = [name for name in sensitive if name not in named.sensitive]
        roles = decided | {target: "label"} | dict.fromkeys(complete, "group")
        require(table, roles, drop=flags.drop_incomplete)
        keep = kept + protected
        features = table.features(names, find_all(table, flags.categorical, "--categorical"), keep)
        if not features:
            raise ValueError(
                "No column is left for the tree to split on.\n"
                "Check --drop, or name a column with --keep."
            )
        settings = replace(
            settings,
            constraints=named.constraints,
            monotonic_cst=_of_features(table, settings.monotonic_cst, features, "--monotonic-cst"),
            thresholds=_of_features(table, settings.thresholds, features, "--thresholds"),
        )
        labels = table.categories(target, labels=True)
        classes, whose = list(factorize(labels).categories), f"the labels in {shown(target)}"
        groups = named.read_sensitive(sensitive)
        rows = Cases(
            features,
            {target: labels},
            None if weight is None else read_weights(table, weight),
            WithMain(groups, sensitive) if groups else None,
            named.read_quantities() or None,
            _read_costs(table, costs, labels) if costs else None,
            next((coded_like(table, name, classes, whose) for name in decided), None),
        )
        holdout = None
        if flags.holdout is not None:
            held = _set_aside(
                labels, {n: groups[n] for n in sensitive}, flags.holdout, settings.random_state
            )
            rows, holdout = (rows.select(np.flatnonzero(part)) for part in (~held, held))
        source = table.sheet.origin.name, table.sha256, conventions_of(table)
        training = Training(rows, holdout, tuple(sensitive), target, *source, costs, classes)
        table.tell(_describe(training, table))
        return training, settings


def find_weight(table: Table, given: str | None) -> str | None:
    """The column that --weight names, or else the weights that the file declares."""
    if given is not None:
        return table.find(given, "--weight")
    name = next((n for n, kind in table.sheet.origin.kinds.items() if kind == "weights"), None)
    if name:
        table.tell("Rows count by the weights that the file gives them.")
    return name


def read_weights(table: Table, name: str) -> NDArray[np.float64]:
    weights = table.numbers(name)
    if table.sheet.origin.kinds.get(name) == "weights":
        weights = np.nan_to_num(weights, nan=1)
    if (bad := ~(weights >= 0)).any():
        raise ValueError(
            f"The weight in {shown(name)} is missing or negative on "
            f"{table.sheet.place(int(bad.argmax()))}.\nGive every row a weight from 0 up."
        )
    return weights


def coded_like(table: Table, name: str, classes: list[Any], whose: str) -> Coded:
    """A column of labels, all of which must be among `classes`."""
    coded = table.categories(name, classes, labels=True)
    for code, label in enumerate(coded.categories):
        if label not in classes:
            raise ValueError(
                f"Column {shown(name)} has {shown(str(label))} on "
                f"{table.sheet.place(coded.first_row(code))}, which is not one of {whose}: "
                f"{list_some(classes)}.\nWrite the labels alike, or leave such rows out with "
                f"--missing {shown(f'{name}={label}', 100)} --drop-incomplete."
            )
    return coded


def _read_costs(table: Table, columns: dict[str, str], labels: Coded) -> NDArray[np.float64]:
    classes = list(factorize(labels).categories)
    named = {classes.index(find_label(text, classes, "--cost")): columns[text] for text in columns}
    costs = np.zeros((len(labels), len(classes)))
    for position, name in named.items():
        costs[:, position] = every_number(table, name)
    if free := [describe_value(label) for at, label in enumerate(classes) if at not in named]:
        table.tell(f"With no --cost of its own, {listed(map(shown, free))} costs 0.")
    return costs


def _of_features(table: Table, given: Any, features: dict[str, RawColumn], flag: str) -> Any:
    given = by_file_name(table, given, flag)
    for name in given if isinstance(given, dict) else ():
        if name not in features:
            raise ValueError(
                f"{flag} names {shown(name)}, which the tree may not split on.\n"
                "Leave it out there, or let the tree use it with --keep or --split-on-sensitive."
            )
    return given


def _set_aside(
    labels: Coded, sensitive: dict[str, Coded], share: float, seed: int
) -> NDArray[np.bool_]:
    """A random share of the rows, spread evenly over the groups and the labels."""
    cells = factorize(labels).codes.astype(np.int64)
    if sensitive:
        groups = read_sensitive(sensitive).groups()
        cells += groups.with_the_rest().codes * (cells.max() + 1)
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
    aside = "" if training.holdout is None else f" ({training.holdout.X.n_rows:,} held out)"
    return (
        f"Read {counted(len(table.sheet), 'row')}{aside}, with "
        f"{counted(len(kinds), 'column')} to split on: {columns}."
    )
