"""The checkpoint file. Nothing in it is run, and all of it is checked.

It is a line with the format and its version, a line of JSON with the settings and the names, the
kernel's snapshot, and the CRC-32 of all that.
"""

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from paritree import _stream
from paritree.model.atomic import PathLike, open_atomically
from paritree.model.values import label_from_json, label_to_json, setting_from_json, setting_to_json
from paritree.stream.columns import KINDS, Columns, StreamColumn
from paritree.stream.learner import Stream
from paritree.stream.migrations import upgrade_document
from paritree.stream.reading import Reading
from paritree.stream.settings import StreamSettings
from paritree.stream.targets import Classes, StreamGroups

MAGIC = b"paritree-stream "
FORMAT_VERSION = 3
_CHECKSUM_BYTES = 4


class _SavedColumn(msgspec.Struct):
    name: str
    kind: str
    categories: list[str | bool | int | float]


class _Document(msgspec.Struct):
    settings: dict[str, Any]
    named: bool
    columns: list[_SavedColumn]
    reading: Reading | None
    classes: dict[str, Any]
    groups: tuple[str, ...] | None
    sensitive_columns: tuple[str, ...]
    run: dict[str, Any] | None


def is_checkpoint(path: PathLike) -> bool:
    if not os.path.isfile(path):  # looking into a pipe would use its first bytes up
        return False
    with open(path, "rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def write_checkpoint(path: PathLike, stream: Stream, run: dict[str, Any] | None = None) -> None:
    """`run` is the command line's own state, as JSON."""
    document = _Document(
        {name: setting_to_json(value) for name, value in vars(stream.settings).items()},
        stream.columns.named,
        [_SavedColumn(c.name, c.kind, list(c.codes)) for c in stream.columns.items],
        stream.columns.reading,
        {role: v if v is None else label_to_json(v) for role, v in vars(stream.classes).items()},
        stream.groups.names,
        stream.groups.columns,
        run,
    )
    line = json.dumps(msgspec.to_builtins(document)).encode()
    head = b"%b%d\n%b\n" % (MAGIC, FORMAT_VERSION, line)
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
    with refusing_damage(name):
        require(zlib.crc32(snapshot, zlib.crc32(first + line)) == checksum)
        document = msgspec.convert(upgrade_document(json.loads(line)), _Document)
        return _read_stream(document, snapshot), document.run


@contextmanager
def refusing_damage(name: str) -> Iterator[None]:
    """These are the errors that reading JSON of the wrong shape can raise."""
    try:
        yield
    except (
        msgspec.DecodeError,
        ValueError,
        TypeError,
        LookupError,
        ArithmeticError,
        RecursionError,
    ):
        raise ValueError(
            f"The checkpoint {name} is damaged. "
            "Restore it from a copy, or remove it to start afresh."
        ) from None


def require(holds: bool) -> None:
    if not holds:
        raise ValueError("a field is out of range")


def _read_stream(saved: _Document, snapshot: bytes) -> Stream:
    stream = Stream(StreamSettings(**{k: setting_from_json(v) for k, v in saved.settings.items()}))
    stream.kernel = stream.kernel.restore(snapshot)
    columns = Columns(tuple(map(_read_column, saved.columns)), saved.named, saved.reading)
    require(len(set(columns.names)) == len(columns.items) >= stream.kernel.columns())
    classes = Classes(
        **{k: v if v is None else label_from_json(v) for k, v in saved.classes.items()}
    )
    require(classes.favourable in (None, classes.pos_label))
    require(classes.unfavourable is None or classes.unfavourable != classes.pos_label)
    require(len(set(saved.groups or ())) == len(saved.groups or ()) <= _stream.MAX_GROUPS)
    stream.adopt(columns, classes, StreamGroups(saved.groups, saved.sensitive_columns))
    return stream


def _read_column(saved: _SavedColumn) -> StreamColumn:
    codes = {value: code for code, value in enumerate(saved.categories)}
    require(saved.kind in KINDS and len(codes) == len(saved.categories) <= _stream.MAX_CATEGORIES)
    return StreamColumn(saved.name, saved.kind, codes)
