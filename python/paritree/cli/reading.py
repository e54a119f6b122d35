"""Reading a command's file, and keeping in a model what the next file should be read with."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from paritree.cli.console import LiveLine, notice
from paritree.data import Coded, Column, describe_value
from paritree.errors import list_some
from paritree.io import ColumnFormat, ReadOptions, Table, clean_text, read_table, value_key
from paritree.io.readings import CONVENTIONS, Quantity
from paritree.io.tables import Values
from paritree.io.text import counted
from paritree.model import Model


@contextmanager
def opened(path: str, options: ReadOptions, expected: Sequence[str]) -> Iterator[Table]:
    """A file's table. What was assumed is told at the end, since it may explain an error too."""
    with LiveLine() as live:
        live.update(f"Reading {path}")
        table = read_table(path, options, expected)
        try:
            yield table
        finally:
            live.clear()
            for text in table.notices:
                notice(text)


def find_label(text: str, labels: Iterable[Any], flag: str) -> Any:
    """The label that a flag's value spells."""
    spelt = {describe_value(label): label for label in labels}
    if text in spelt:
        return spelt[text]
    key = value_key(clean_text(text))
    alike = [label for name, label in spelt.items() if value_key(name) == key]
    if len(alike) != 1:
        raise ValueError(
            f"{flag} {text!r} is not one of the labels.\nChoose from {list_some(sorted(spelt))}."
        )
    return alike[0]


def conventions_of(table: Table) -> dict[str, Any]:
    """How a training file was written, as a model's metadata holds it."""
    options = table.options
    return {
        "separator": table.sheet.origin.separator,
        "missing": list(options.missing),
        "percent": options.percent,
        "exact_text": options.exact_text,
        "columns": {
            name: {"convention": format.convention, "unit": format.unit}
            for name, format in table.formats.items()
            if format.convention or format.unit
        },
    }


def _entry(holder: object, key: str, kind: type[Any]) -> Any:
    """Metadata is free JSON that anyone may have edited, so what does not fit is passed over."""
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, kind) else kind()


def options_for(model: Model, given: ReadOptions) -> ReadOptions:
    """The flags given, with those of the fit that say what cells mean."""
    saved = model.metadata.get("reading")
    percent = _entry(saved, "percent", str)
    return replace(
        given,
        missing=(*given.missing, *map(str, _entry(saved, "missing", list))),
        percent=given.percent or (percent if percent in ("number", "fraction") else None),
        exact_text=given.exact_text or _entry(saved, "exact_text", bool),
    )


def features_for(model: Model, table: Table) -> dict[str, Values]:
    """The model's columns, with a notice of what the tree has not seen in them."""
    saved = model.metadata.get("reading")
    same_source = _entry(saved, "separator", str) == table.sheet.origin.separator
    schema = model.tree.schema
    formats = {}
    for column in schema.columns:
        entry = _entry(_entry(saved, "columns", dict), column.name, dict)
        convention = _entry(entry, "convention", str)
        kind: Quantity = "date" if column.kind == "datetime" else "number"
        # A file with another separator may come from a locale with another decimal mark.
        if convention not in CONVENTIONS[kind] or (kind == "number" and not same_source):
            convention = ""
        formats[column.name] = ColumnFormat(kind, convention, _entry(entry, "unit", str))
    features = table.features_like(schema, formats)
    for column in (schema.columns[index] for index in model.tree.used_columns):
        table.notices += _novelties(column, features[column.name])
    return features


def _novelties(column: Column, values: Values) -> Iterator[str]:
    gaps = values.codes < 0 if isinstance(values, Coded) else values != values
    if gaps.any() and not column.has_missing:
        found = counted(int(gaps.sum()), "gap")
        yield f"Column {column.name!r} has {found}, and had none in training."
    if column.kind == "category" and isinstance(values, Coded):
        unseen = [value for value in values.categories if value not in column.code_of]
        if unseen:
            yield (
                f"Column {column.name!r} has {list_some(unseen, 3)}, unseen in training; "
                "such a value takes the 'not equal' branch."
            )
