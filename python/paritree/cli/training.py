"""From a file and the flags that give its columns their roles, to the rows of a fit."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.cli.columns import feature_names, find_all, find_target
from paritree.cli.console import notice
from paritree.cli.declaring import flag, positional, required
from paritree.cli.flags import FeatureFlags, ReadingFlags, RoleFlags
from paritree.cli.parameters import SolverFlags, TreeFlags
from paritree.cli.reading import conventions_of, features_for, find_label, opened, options_like
from paritree.cli.roles import Roles, labels_in
from paritree.cli.values import open_share
from paritree.data import Coded, describe_value, factorize
from paritree.data.coded import RawColumn
from paritree.fitting.settings import Settings
from paritree.io import Table
from paritree.io.text import counted, match_name, shown
from paritree.model import Model
from paritree.names import Names
from paritree.problem.cases import Cases
from paritree.problem.constraints import ColumnBudget
from paritree.problem.groups import read_sensitive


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
    """`rows` are those to solve. `everyone` adds any that have no label, and are not held out."""

    rows: Cases
    everyone: Cases
    holdout: Cases | None
    test: Table | None  # the holdout's own file, from which each model reads its features
    sensitive: tuple[str, ...]  # the columns of --sensitive; any others are there for a Parity
    target: str
    source: str
    metadata: dict[str, Any]
    classes: list[Any]

    def described(self, model: Model) -> Model:
        """With what `predict` and `audit` need to know of the file."""
        metadata = model.metadata | self.metadata
        return replace(model, target=self.target, sensitive=self.sensitive, metadata=metadata)

    def held_out(self, model: Model | None) -> Cases | None:
        if self.holdout is None or self.test is None or model is None:
            return self.holdout
        needed = (model.tree.scores or model.tree).used_columns
        features = features_for(self.described(model), self.test, needed)
        for text in self.test.sheet.origin.notices.values():
            notice(text, once=True)
        return self.holdout._replace(X=features)


def read_training(
    flags: TrainingFlags, settings: Settings, predictions: str | None
) -> tuple[Training, Settings]:
    """Also gives the settings with their columns named as the file names them."""
    if flags.holdout is not None and flags.test is not None:
        raise ValueError("--holdout and --test both give the held-out rows.\nLeave one out.")
    if flags.data == flags.test == "-":
        raise ValueError("Standard input can be read only once.\nGive --test a file.")
    costs = {**flags.policy.costs, **dict(flags.cost)}
    rules = replace(settings.rules, compared=flags.sensitive)
    with opened(flags.data, flags.read_options, [flags.target, *flags.sensitive]) as table:
        target = find_target(table, flags.target, flags.positive)
        roles = Roles.find(table, flags, target, rules, costs, predictions)
        # A lender knows no outcome for those whom it refused, and they count in selection rates.
        counted_on = flags.drop_incomplete and (flags.holdout is not None or predictions)
        features = _read_features(roles, flags, {} if counted_on else {target: "label"})
        settings = _respelt(settings, roles, features, find_all(table, flags.drop, "--drop"))
        classes, whose = labels_in(table, target), f"the labels in {shown(target)}"
        labels = {target: table.categories(target, labels=True)}  # typed, so as to be checked
        everyone = roles.read(classes, flags.positive, whose)._replace(X=features, y=labels)
        rows, everyone, holdout = _divide(everyone, roles, flags.holdout, settings.random_state)
        names = read_names(flags.policy.names, roles, everyone, classes)
        metadata = {"reading": conventions_of(table), "data_sha256": table.sha256}
        metadata |= {k: v for k, v in (("costs", roles.costs), ("names", names.words)) if v}
        table.tell(_describe(table, holdout))
    test = None
    if flags.test is not None:
        options = options_like(metadata["reading"], flags.read_options)
        with opened(flags.test, options, [*features]) as test:
            theirs = roles.of(test)
            theirs.require({}, drop=flags.drop_incomplete)
            holdout = theirs.read(classes, flags.positive, whose)
        _require_groups(holdout, roles, flags.test)
    about = tuple(map(str, settings.compared)), target, table.sheet.origin.name, metadata, classes
    return Training(rows, everyone, holdout, test, *about), settings


def read_names(given: Any, roles: Roles, cases: Cases, labels: list[Any], *more: str) -> Names:
    """A name is for a label, a group, or a column of the file or among `more`, however spelt."""
    words, columns = dict[str, str](), [*more, *roles.table.sheet.columns]
    values = list(map(describe_value, labels))
    for each in roles.comparisons(cases) if given else ():
        values += (part for name in each.groups.names for part in (name, *name.split(" & ")))
    for key, text in Names.of(given).words.items():
        column, sign, value = key.partition("=")
        found = [] if key in values else match_name(column, columns)
        words |= {name + sign + value: text for name in found or [column]}
    return Names(words).checked(columns, values)


def _require_groups(test: Cases, roles: Roles, path: str) -> None:
    """Rows of one group could break no bound, and would seem to bear the tree out."""
    for each in roles.comparisons(test):
        present = np.setdiff1d(each.groups.codes, [-1])
        if (each.bounds or roles.predictions) and not each.estimated and len(present) < 2:
            raise ValueError(
                f"{each.groups.source} has fewer than two groups in {path}, so there are none to "
                "compare.\nGive --test the rows of every group."
            )


def _read_features(
    roles: Roles, flags: TrainingFlags, needed: dict[str, str]
) -> dict[str, RawColumn]:
    table = roles.table
    assert roles.target is not None
    kept = find_all(table, flags.keep, "--keep")
    aside = {*roles.costs.values(), *(name for name in roles.quantities if name not in kept)}
    aside.add(roles.score or roles.predictions or "")
    names = feature_names(table, flags, roles.target, roles.sensitive, aside, roles.weight)
    roles.require(needed, drop=flags.drop_incomplete)
    categorical = find_all(table, flags.categorical, "--categorical")
    if not (features := table.features(names, categorical, kept + roles.sensitive)):
        raise ValueError(
            "No column is left for the tree to split on.\n"
            "Check --drop, or name a column with --keep."
        )
    return features


def _divide(
    cases: Cases, roles: Roles, share: float | None, seed: int
) -> tuple[Cases, Cases, Cases | None]:
    """The rows to solve, the same with those that have no label, and the rows held out."""
    labels = cases.y[roles.target]
    unknown, held = labels.codes < 0, np.zeros(len(labels), bool)
    if unknown.all():
        raise ValueError(
            f"Column {shown(str(roles.target))} has no values.\nChoose another target."
        )
    if unknown.any():
        roles.table.tell(
            f"Left out of the fit {counted(int(unknown.sum()), 'row')} with no label, first on "
            f"{roles.table.sheet.place(int(unknown.argmax()))}. Audits count them."
        )
    if share is not None:
        groups = {name: cases.sensitive_features[name] for name in roles.rules.compared}
        held = _set_aside(labels, groups, share, seed)

    def part(rows: NDArray[np.bool_]) -> Cases:
        return cases if rows.all() else cases.select(np.flatnonzero(rows))

    everyone = part(~held)
    solved = part(~held & ~unknown) if unknown.any() else everyone
    return solved, everyone, None if share is None else part(held)


def _respelt(
    settings: Settings, roles: Roles, features: dict[str, RawColumn], dropped: list[str]
) -> Settings:
    """With its columns and categories as the file has them. A dropped column leaves the rules."""

    def of_features(given: Any, flag: str) -> Any:
        if not isinstance(given, Mapping):
            return given
        given = {roles.table.find(str(name), flag): value for name, value in given.items()}
        for name in given.keys() - features - set(dropped):
            raise ValueError(
                f"{flag} names {shown(name)}, which the tree may not split on.\n"
                "Leave it out there, or let the tree use it with --keep or --split-on-sensitive."
            )
        return {name: value for name, value in given.items() if name in features}

    def category(value: Any, column: Coded) -> Any:
        with suppress(ValueError):  # the fit says which categories there are
            value = find_label(describe_value(value), column.categories, "--thresholds")
        return value

    thresholds = of_features(settings.thresholds, "--thresholds")
    for name, cuts in (thresholds or {}).items():
        if isinstance(column := features[name], Coded) and isinstance(cuts, list | tuple):
            thresholds[name] = [
                [category(value, column) for value in cut] if isinstance(cut, list | tuple) else cut
                for cut in cuts
            ]
    if (sets := settings.category_sets) and sets is not True:
        sets = list(of_features(dict.fromkeys(np.atleast_1d(sets)), "--category-sets")) or False
    constraints = [
        replace(r, costs=of_features(r.costs, str(r))) if isinstance(r, ColumnBudget) else r
        for r in roles.rules.constraints or ()
    ]
    return replace(
        settings,
        constraints=constraints,
        compared=roles.rules.compared,
        monotonic_cst=of_features(settings.monotonic_cst, "--monotonic-cst"),
        thresholds=thresholds,
        category_sets=sets,
    )


def _set_aside(
    labels: Coded, sensitive: dict[Any, Coded], share: float, seed: int
) -> NDArray[np.bool_]:
    """A random share of the rows, spread evenly over the groups and the labels."""
    cells = factorize(labels).codes.astype(np.int64) + 1
    if sensitive:
        groups = read_sensitive(sensitive).groups()
        cells += groups.codes * (cells.max() + 1)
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


def _describe(table: Table, holdout: Cases | None) -> str:
    kinds = [format.kind for format in table.formats.values()]
    words = {"number": "numeric", "date": "of dates", "category": "categorical"}
    columns = ", ".join(f"{kinds.count(k)} {word}" for k, word in words.items() if k in kinds)
    aside = "" if holdout is None else f" ({holdout.X.n_rows:,} held out)"
    return (
        f"Read {counted(len(table.sheet), 'row')}{aside}, with "
        f"{counted(len(kinds), 'column')} to split on: {columns}."
    )
