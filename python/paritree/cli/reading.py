"""Reading a command's file, and keeping in a model what the next file should be read with."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from paritree.cli.columns import base_of
from paritree.cli.console import LiveLine, notice
from paritree.data import Coded, Column, Schema, describe_value
from paritree.data.coded import RawColumn
from paritree.data.matching import meaning
from paritree.data.spelling import gap_texts
from paritree.errors import list_some
from paritree.io import ColumnFormat, ReadOptions, Table, read_table
from paritree.io.dates import USUAL_FIRST_YEAR
from paritree.io.numbers import CLOCK, is_number
from paritree.io.options import Origin
from paritree.io.quantities import CONVENTIONS
from paritree.io.text import clean_text, counted, digest, match_name, shown, value_key
from paritree.model import Model

_VERSION = 2  # of a model's record of its reading; the first had no number


@contextmanager
def opened(path: str, options: ReadOptions, expected: Sequence[str]) -> Iterator[Table]:
    """A file's table. What was assumed is told at the end, since it may explain an error too."""
    with LiveLine() as live:
        live.update(f"Reading {path}")
        table = read_table(path, options, [*dict.fromkeys([*map(base_of, expected)])])
        try:
            _check_missing(table)
            yield table
        finally:
            live.clear()
            for text in table.sheet.origin.notices.values():
                notice(text, once=True)


def _check_missing(table: Table) -> None:
    """A code that names no column, or that was meant as a list, must not be passed over."""
    names, options = table.sheet.origin.names, table.options
    for given in (text for text in options.missing if text not in options.training.missing):
        column, _, gap = given.partition("=")
        if gap and column.strip("<>!") and not match_name(column, names):
            table.tell(f"There is no column {shown(column)}, which --missing may have meant.")
        codes = {n: [t for t in gap_texts(n, [given]) if "," in t] for n in names}
        texts = {text for found in codes.values() for text in found}
        cells = {value_key(e) for n in names if codes[n] for e in table.sheet.columns[n].entries()}
        for text in texts:
            parts = [part for part in text.split(",") if value_key(part) in cells]
            if parts and value_key(text) not in cells:
                raise ValueError(
                    f"No cell is {shown(text)}, but some are {shown(parts[0].strip())}.\n"
                    "Give --missing once for each code, or leave it out."
                )


def find_label(text: str, labels: Iterable[Any], flag: str) -> Any:
    """The label that a flag's value spells."""
    spelt = {describe_value(label): label for label in labels}
    if text in spelt:
        return spelt[text]
    key = value_key(clean_text(text if base_of(text) else text.replace(" ", "")))
    alike = [label for name, label in spelt.items() if value_key(name) == key]
    if len(alike) != 1:
        raise ValueError(
            f"{flag} {text!r} is not one of the labels.\nChoose from {list_some(sorted(spelt))}."
        )
    return alike[0]


def conventions_of(table: Table) -> dict[str, Any]:
    """How a training file was written, as a model's metadata holds it."""
    options, origin = table.options, table.sheet.origin
    return {
        "version": _VERSION,
        "separator": origin.separator,
        "sheet": origin.sheet,
        "skipped_sha256": list(map(digest, origin.skipped)),
        "unnamed_columns": 0 if any(origin.header) else len(origin.header),
        "missing": list(options.missing),
        "percent": options.percent,
        **{flag: getattr(options, flag) for flag in ("exact_text", "pad_rows", "no_escape")},
        "columns": {
            name: {"convention": format.convention, "unit": format.unit, "year": format.first_year}
            for name, format in table.formats.items()
            if format != ColumnFormat(format.kind)
        },
    }


def _entry(holder: object, key: str, kind: type[Any]) -> Any:
    """Metadata is free JSON that anyone may have edited, so what does not fit is passed over."""
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, kind) else kind()


def _is_first_version(saved: object) -> bool:
    return isinstance(saved, dict) and "version" not in saved


def options_for(model: Model, given: ReadOptions) -> ReadOptions:
    return options_like(model.metadata.get("reading"), given)


def options_like(saved: object, given: ReadOptions) -> ReadOptions:
    """The flags given, with the `conventions_of` a training file.

    The numbers of rows to skip are not remembered, since another file may have data there. The
    skipped rows themselves are, and the separator and the sheet are tried first. The encoding is
    not, since text in another would be garbled without an error.
    """
    percent = _entry(saved, "percent", str)
    training = Origin(
        sheet=_entry(saved, "sheet", str),
        separator=_entry(saved, "separator", str)[:1].strip('"\r\n'),
        skipped=list(map(str, _entry(saved, "skipped_sha256", list))),
        missing=list(map(str, _entry(saved, "missing", list))),
        bare_na=not _is_first_version(saved),
    )
    flags = ("exact_text", "pad_rows", "no_escape")
    return replace(
        given,
        training=training,
        no_header=given.no_header or bool(_entry(saved, "unnamed_columns", int)),
        missing=(*given.missing, *training.missing),
        percent=given.percent or (percent if percent in ("number", "fraction") else None),
        **{flag: getattr(given, flag) or _entry(saved, flag, bool) for flag in flags},
    )


def features_for(
    model: Model, table: Table, needed: Collection[int] | None = None
) -> dict[str, RawColumn]:
    """A model's columns, each as the kind that it had at fit.

    Those not `needed` are all gaps. By default the columns that the tree splits on are needed.
    """
    schema, saved = model.tree.schema, model.metadata.get("reading")
    used = [schema.columns[at] for at in (model.tree.used_columns if needed is None else needed)]
    sources = _sources(schema, saved, model.target, table, used)
    formats = {
        sources[column.name]: _format(saved, table, column)
        for column in schema.columns
        if column.name in sources
        and not (column.kind == "category" or column.order or column.spellings)
    }
    found = table.quantities(formats, [sources[column.name] for column in used])
    gaps = np.broadcast_to(np.nan, len(table.sheet))
    features: dict[str, RawColumn] = dict.fromkeys(schema.names, gaps)
    for column in used:
        source = sources[column.name]
        if source in found:
            values = found[source]
        else:
            options = replace(table.options, exact_text=table.options.exact_text or column.exact)
            values = replace(table, options=options).categories(source, column.code_of)
        features[column.name] = values
        for text in _novelties(column, values):
            table.tell(text)
    return features


def _sources(
    schema: Schema, saved: object, target: str | None, table: Table, used: list[Column]
) -> dict[str, str]:
    """The file's column for each of the model's that it has."""
    origin = table.sheet.origin
    width = _entry(saved, "unnamed_columns", int)
    order = list(schema.names)
    if width and origin.header and not any(origin.header) and width != len(origin.names):
        # Positions have moved. They can be told if only the label, or all but the features, went.
        unlabelled = [f"column_{at + 1}" for at in range(min(width, len(origin.names) + 1))]
        if width == len(origin.names) + 1 != len(order) + 1 and target in unlabelled:
            order = [name for name in unlabelled if name != target]
    elif schema.goes_by_name(origin.names, (column.name for column in used)):
        found = {name: match_name(name, origin.names) for name in schema.names}
        sources = {name: names[0] for name, names in found.items() if len(names) == 1}
        return sources | {c.name: table.find(c.name, "which the tree uses") for c in used}
    if len(order) != len(origin.names):
        raise ValueError(
            f"The model was fitted on {counted(width or len(order), 'column')} without names, and "
            f"{origin.name} has {len(origin.names)}.\n"
            f"Give just those, or a header that calls them {shown(schema.names[0])} and so on."
        )
    if origin.header != list(map(str, range(len(order)))) and any(map(is_number, origin.header)):
        raise ValueError(
            f"The first row of {origin.name} has numbers, so it may be data and not names.\n"
            "Give --no-header if it is data, or else --no-header --skip-rows 1."
        )
    table.tell(f"The columns were taken in order as {list_some(order)}.")
    return dict(zip(order, origin.names, strict=True))


def _format(saved: object, table: Table, column: Column) -> ColumnFormat:
    entry = _entry(_entry(saved, "columns", dict), column.name, dict)
    convention = _entry(entry, "convention", str)
    if column.kind == "datetime":
        year = USUAL_FIRST_YEAR if _is_first_version(saved) else _entry(entry, "year", int)
        return ColumnFormat("date", convention * (convention in CONVENTIONS["date"]), "", year)
    # A file with another separator may come from a locale with another decimal mark.
    same_source = _entry(saved, "separator", str) == table.sheet.origin.separator
    convention *= same_source and convention in CONVENTIONS["number"]
    return ColumnFormat("number", convention, CLOCK if column.unit else _entry(entry, "unit", str))


def _novelties(column: Column, values: RawColumn) -> Iterator[str]:
    gaps = values.codes < 0 if isinstance(values, Coded) else values != values
    if gaps.any() and not column.has_missing:
        found = counted(int(gaps.sum()), "gap")
        yield f"Column {column.name!r} has {found}, and had none in training."
    if column.code_of and isinstance(values, Coded):
        meant = {value: meaning(column, value) for value in values.categories}
        if unseen := [v for v, to in meant.items() if to is not None and to not in column.code_of]:
            fate = "counts as a gap" if column.order else "takes the 'not equal' branch"
            known = "no known value, only " * (len(unseen) == len(meant))
            yield (
                f"Column {column.name!r} has {known}{list_some(unseen, 3)}, unseen or rare in "
                f"training; such a value {fate}."
            )
