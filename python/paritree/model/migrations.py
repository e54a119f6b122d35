"""Everything that opens the batch trees which earlier releases saved or pickled."""

import hashlib
import sys
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

from paritree.data import Column
from paritree.data.coded import Category
from paritree.data.spelling import gap_codes, value_key
from paritree.data.times import to_nanoseconds
from paritree.tree import nodes

sys.modules["paritree.model.nodes"] = nodes  # where the pickles of 0.1.0 look for Node


def upgrade_document(document: dict[str, Any]) -> dict[str, Any]:
    """A model file of any version, in the form of the latest."""
    if document["format_version"] >= 3:
        return document
    return document | {
        "positive_named": True,  # it gave reasons, and goes on giving the same
        "groupings": [],
        # Nothing says which categories were rare, so saved again it keeps only those it tests.
        "columns": [{**column, "common": []} for column in document["columns"]],
        "result": upgrade_result(document["result"]),
    }


def upgrade_result(fields: dict[str, Any]) -> dict[str, Any]:
    """Before 0.2.0 the solver that ran was the one that proved, and every error cost the same."""
    prover = fields["solver"] if fields["status"] == "optimal" else None
    return {"proved_by": prover, "relative_objective": 1 - fields["accuracy"], **fields}


def upgrade_reading(fields: dict[str, Any]) -> dict[str, Any]:
    """A `Model`'s fields, with the schema told what only the command line's metadata knew.

    The rows that the command line skipped may be people's, so they give way to their digests.
    """
    reading = fields["metadata"].get("reading")
    if not isinstance(reading, dict) or "missing" not in reading or "skipped_sha256" in reading:
        return fields

    def entry(holder: Any, key: str, kind: type[Any]) -> Any:  # anyone may have edited metadata
        return value if isinstance(value := holder.get(key), kind) else kind()

    def upgraded(column: Column) -> Column:
        codes = gap_codes(column.name, map(str, entry(reading, "missing", list)))
        known = [value for value in column.code_of if value is not None]
        exact = entry(reading, "exact_text", bool) or len({*map(value_key, known)}) < len(known)
        convention = entry(entry(reading, "columns", dict), column.name, dict).get("convention")
        return replace(
            column,
            gap_codes=tuple(map(_as_time, codes)) if column.kind == "datetime" else codes,
            exact=exact,
            folds=not exact and convention != ",",
        )

    tree = fields["tree"]
    schema = replace(tree.schema, columns=tuple(map(upgraded, tree.schema.columns)))
    skipped = (str(row).encode(errors="replace") for row in entry(reading, "skipped", list))
    kept = {key: value for key, value in reading.items() if key != "skipped"}
    kept["skipped_sha256"] = [hashlib.sha256(row).hexdigest() for row in skipped]
    return fields | {
        "tree": tree.with_schema(schema),
        "metadata": fields["metadata"] | {"reading": kept},
    }


def _as_time(code: Category) -> Category:
    with suppress(ValueError, OverflowError):
        return to_nanoseconds(datetime.fromisoformat(str(code)))
    return str(code)
