"""The checkpoint file. Nothing in it is run, and all of it is checked.

It is a line with the format and its version, a line of JSON with the settings and the names, the
kernel's snapshot, and the CRC-32 of all that.
"""

import json
import os
import zlib
from typing import Any

from paritree import _stream
from paritree.model.atomic import PathLike, open_atomically
from paritree.model.values import label_from_json, label_to_json, setting_from_json, setting_to_json
from paritree.stream.columns import KINDS, Column, Columns
from paritree.stream.learner import Stream
from paritree.stream.migrations import upgrade_document
from paritree.stream.settings import StreamSettings
from paritree.stream.targets import Classes, Groups

MAGIC = b"paritree-stream "
FORMAT_VERSION = 3
_CHECKSUM_BYTES = 4


def is_checkpoint(path: PathLike) -> bool:
    if not os.path.isfile(path):  # looking into a pipe would use its first bytes up
        return False
    with open(path, "rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def write_checkpoint(path: PathLike, stream: Stream, run: dict[str, Any] | None = None) -> None:
    """`run` is the command line's own state, as JSON."""
    document = {
        "settings": {name: setting_to_json(value) for name, value in vars(stream.settings).items()},
        "named": stream.columns.named,
        "columns": [
            {"name": column.name, "kind": column.kind, "categories": list(column.codes)}
            for column in stream.columns.items
        ],
        "classes": {
            role: None if label is None else label_to_json(label)
            for role, label in vars(stream.classes).items()
        },
        "groups": stream.groups.names,
        "sensitive_columns": stream.groups.columns,
        "run": run,
    }
    head = b"%b%d\n%b\n" % (MAGIC, FORMAT_VERSION, json.dumps(document).encode())
    snapshot = stream.kernel.save()
    checksum = zlib.crc32(snapshot, zlib.crc32(head))
    with open_atomically(path) as file:
        file.writelines([head, snapshot, checksum.to_bytes(_CHECKSUM_BYTES, "little")])


def read_checkpoint(path: PathLike) -> tuple[Stream, dict[str, Any] | None]:
    name = os.fspath(path)
    with open(path, "rb") as file:
        first = file.readline(len(MAGIC) + 10)
        version = first.removeprefix(MAGIC).strip()
        if not first.startswith(MAGIC) or not version.isdigit():
            raise ValueError(
                f"{name} is not a stream checkpoint. Give one that a stream saved, or a new name."
            )
        if int(version) > FORMAT_VERSION:
            raise ValueError(
                f"{name} has format version {int(version)}, and this paritree reads up to version "
                f"{FORMAT_VERSION}. Upgrade paritree."
            )
        line, rest = file.readline(), file.read()
    snapshot, checksum = rest[:-_CHECKSUM_BYTES], int.from_bytes(rest[-_CHECKSUM_BYTES:], "little")
    try:
        require(zlib.crc32(snapshot, zlib.crc32(first + line)) == checksum)
        document = upgrade_document(json.loads(line))
        return _read_stream(document, snapshot), typed(document["run"], dict, type(None))
    except MALFORMED:
        raise damaged(name) from None


MALFORMED = (ValueError, TypeError, LookupError, ArithmeticError, RecursionError)
"""What reading JSON of the wrong shape can raise."""


def damaged(name: str) -> ValueError:
    return ValueError(
        f"The checkpoint {name} is damaged. Restore it from a copy, or remove it to start afresh."
    )


def require(holds: bool) -> None:
    if not holds:
        raise ValueError("a field is out of range")


def typed(value: Any, *types: type) -> Any:
    require(type(value) in types)
    return value


def _read_stream(document: Any, snapshot: bytes) -> Stream:
    saved = typed(document["settings"], dict)
    settings = StreamSettings(**{name: setting_from_json(value) for name, value in saved.items()})
    stream = Stream(settings)
    stream.kernel = stream.kernel.restore(snapshot)
    columns = Columns(
        tuple(map(_read_column, typed(document["columns"], list))), typed(document["named"], bool)
    )
    require(len(set(columns.names)) == len(columns.items) >= stream.kernel.columns())
    labels = typed(document["classes"], dict)
    classes = Classes(
        **{
            role: None if label is None else label_from_json(label)
            for role, label in labels.items()
        }
    )
    require(classes.favourable in (None, classes.pos_label))
    require(classes.unfavourable is None or classes.unfavourable != classes.pos_label)
    names = typed(document["groups"], list, type(None))
    if names is not None:
        names = tuple(typed(name, str) for name in names)
        require(len(set(names)) == len(names) <= _stream.MAX_GROUPS)
    sensitive = tuple(typed(name, str) for name in typed(document["sensitive_columns"], list))
    stream.adopt(columns, classes, Groups(names, sensitive))
    return stream


def _read_column(saved: Any) -> Column:
    categories = typed(saved["categories"], list)
    codes = {typed(value, str, bool, int, float): code for code, value in enumerate(categories)}
    require(saved["kind"] in KINDS and len(codes) == len(categories) <= _stream.MAX_CATEGORIES)
    return Column(typed(saved["name"], str), saved["kind"], codes)
