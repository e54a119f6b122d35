"""From a file and the flags that give its columns their roles, to the rows of a fit."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.cli.cases import Roles, labels_in
from paritree.cli.columns import feature_names, find_all, find_role, find_target
from paritree.cli.console import notice
from paritree.cli.declaring import flag, positional, required
from paritree.cli.flags import FeatureFlags, ReadingFlags, RoleFlags
from paritree.cli.parameters import SolverFlags, TreeFlags
from paritree.cli.reading import conventions_of, features_for, find_label, opened, options_like
from paritree.cli.roles import by_file_name
from paritree.cli.values import open_share
from paritree.data import Coded, describe_value, factorize
from paritree.data.coded import RawColumn
from paritree.fitting.settings import Settings
from paritree.io import Table
from paritree.io.text import counted, shown
from paritree.model import Model
from paritree.names import Names
from paritree.problem.cases import Cases
from paritree.problem.groups import read_sensitive
from paritree.validation.assessment import Assessment, assess_tree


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

    def assess_held_out(self, model: Model, settings: Settings) -> Assessment:
        assert self.holdout is not None
        cases = self.holdout
        if self.test is not None:
            cases = cases._replace(X=features_for(self.described(model), self.test))
            for text in self.test.sheet.origin.notices.values():
                notice(text, once=True)
        return assess_tree(model.tree, cases, settings)


def read_training(
    flags: TrainingFlags, settings: Settings, predictions: str | None
) -> tuple[Training, Settings]:
    """Also gives the settings with their columns named as the file names them."""
    if flags.holdout is not None and flags.test is not None:
        raise ValueError("--holdout and --test both give the held-out rows.\nLeave one out.")
    if flags.data == flags.test == "-":
        raise ValueError("Standard input can be read only once.\nGive --test a file.")
    costs = {**flags.policy.costs, **dict(flags.cost)}
    wanted = flags.sensitive, settings.constraints, flags.weight, costs, predictions
    with opened(flags.data, flags.read_options, [flags.target, *flags.sensitive]) as table:
        target = find_target(table, flags.target, flags.positive)
        roles = Roles.find(table, target, *wanted)
        # A lender knows no outcome for those whom it refused, and they count in selection rates.
        counted_on = flags.drop_incomplete and (flags.holdout is not None or predictions)
        features = _read_features(roles, flags, {} if counted_on else {target: "label"})
        settings = replace(
            settings,
            constraints=roles.named.constraints,
            compared=tuple(roles.sensitive),
            monotonic_cst=_of_features(table, settings.monotonic_cst, features, "--monotonic-cst"),
            thresholds=_respelt_sets(
                _of_features(table, settings.thresholds, features, "--thresholds"), features
            ),
            category_sets=settings.category_sets
            if isinstance(settings.category_sets, bool)
            else find_all(table, map(str, settings.category_sets), "--category-sets"),
        )
        classes, whose = labels_in(table, target), f"the labels in {shown(target)}"
        labels = {target: table.categories(target, labels=True)}  # typed, so as to be checked
        everyone = roles.read(classes, flags.positive, whose)._replace(X=features, y=labels)
        rows, everyone, holdout = _divide(everyone, roles, flags.holdout, settings.random_state)
        names = checked_names(flags.policy.names, roles, everyone, classes)
        metadata = {"reading": conventions_of(table), "data_sha256": table.sha256}
        metadata |= {k: v for k, v in (("costs", roles.costs), ("names", names.words)) if v}
        table.tell(_describe(table, holdout))
    test = None
    if flags.test is not None:
        options = options_like(metadata["reading"], flags.read_options)
        with opened(flags.test, options, [*features]) as test:
            theirs = Roles.find(test, find_role(test, target, "--target"), *wanted)
            theirs.require({}, drop=flags.drop_incomplete)
            holdout = _renamed(theirs.read(classes, flags.positive, whose), theirs, roles)
    about = tuple(roles.sensitive), target, table.sheet.origin.name, metadata, classes
    return Training(rows, everyone, holdout, test, *about), settings


def checked_names(given: Any, roles: Roles, cases: Cases, classes: list[Any]) -> Names:
    """A name is for one of the file's columns, a label or a group."""
    if (names := Names.of(given)).words:
        groups = (
            ()
            if cases.sensitive_features is None
            else read_sensitive(cases.sensitive_features).columns
        )
        values = (value for column in groups for value in column.categories)
        names.check(roles.table.sheet.columns, [*classes, *values])
    return names


def _read_features(
    roles: Roles, flags: TrainingFlags, needed: dict[str, str]
) -> dict[str, RawColumn]:
    table, named = roles.table, roles.named
    assert roles.target is not None
    find_all(table, flags.drop, "--drop")
    protected = [*roles.sensitive, *named.sensitive]
    kept = find_all(table, flags.keep, "--keep")
    aside = {*roles.costs.values(), *(name for name in named.quantities if name not in kept)}
    aside.add(roles.score or roles.predictions or "")
    names = feature_names(table, flags, roles.target, protected, aside, roles.weight)
    roles.require(needed, drop=flags.drop_incomplete)
    categorical = find_all(table, flags.categorical, "--categorical")
    if not (features := table.features(names, categorical, kept + protected)):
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
        groups = {name: cases.sensitive_features[name] for name in roles.sensitive}
        held = _set_aside(labels, groups, share, seed)

    def part(rows: NDArray[np.bool_]) -> Cases:
        return cases if rows.all() else cases.select(np.flatnonzero(rows))

    everyone = part(~held)
    solved = part(~held & ~unknown) if unknown.any() else everyone
    return solved, everyone, None if share is None else part(held)


def _renamed(cases: Cases, theirs: Roles, ours: Roles) -> Cases:
    """A test file's columns by the names that the rules have for them."""
    pairs = zip(
        (*theirs.sensitive, *theirs.named.sensitive, *theirs.named.quantities),
        (*ours.sensitive, *ours.named.sensitive, *ours.named.quantities),
        strict=True,
    )
    names = dict(pairs)
    groups, quantities = (
        table and {names[name]: column for name, column in table.items()}
        for table in (cases.sensitive_features, cases.quantities)
    )
    return cases._replace(sensitive_features=groups, quantities=quantities)


def _respelt_sets(thresholds: Any, features: dict[str, RawColumn]) -> Any:
    """Each set of categories as the file has them."""

    def respelt(column: RawColumn, cuts: Any) -> Any:
        if not (isinstance(column, Coded) and isinstance(cuts, list | tuple)):
            return cuts
        return [
            [find_label(describe_value(value), column.categories, "--thresholds") for value in cut]
            if isinstance(cut, list | tuple)
            else cut
            for cut in cuts
        ]

    if not isinstance(thresholds, dict):
        return thresholds
    return {name: respelt(features[name], cuts) for name, cuts in thresholds.items()}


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
