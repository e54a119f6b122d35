"""A PostgreSQL server of a test's own, on a socket in a temporary folder and on no port."""

import json
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

TYPES = {
    "double": "float8",
    "float": "float4",
    "int64": "bigint",
    "bool": "boolean",
    "timestamp[us]": "timestamp",
    "timestamp[us, tz=UTC]": "timestamptz",
}


def _program(name):
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    if found[-1] is None:
        stop = pytest.fail if os.environ.get("PARITREE_NEEDS_POSTGRES") else pytest.skip
        stop("PostgreSQL's server is not installed")
    return Path(found[-1]).resolve().with_name(name)


def _call(name, *arguments, **more):
    command = [_program(name), *arguments]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, **more)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextmanager
def started():
    _program("initdb")
    with tempfile.TemporaryDirectory() as folder:
        who = {"cwd": folder}
        if os.name == "posix" and os.geteuid() == 0:  # the server refuses to run as root
            shutil.chown(folder, "nobody")
            who["user"] = "nobody"
        _call(
            "initdb", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "-N", **who
        )
        options = f"-F -k {folder} -c listen_addresses=''"
        _call("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options, **who)
        try:
            yield folder
        finally:
            _call("pg_ctl", "stop", "-D", "data", "-m", "immediate", **who)


def select(folder, expression, table, zone):
    """The expression's value for each row of an Arrow table."""
    columns = ", ".join(
        '"{}" {}'.format(field.name.replace('"', '""'), TYPES.get(str(field.type), "text"))
        for field in table.schema
    )
    rows = json.dumps(table.to_pylist(), default=str).replace("'", "''")
    script = (
        f"SET client_encoding = 'UTF8'; SET TimeZone = '{zone}';\n"
        f"SELECT json_agg({expression}) FROM json_to_recordset('{rows}') AS t({columns});"
    )
    place = ("-h", folder, "-U", "test", "-d", "postgres")
    return json.loads(_call("psql", *place, "-XAtq", "-v", "ON_ERROR_STOP=1", input=script))
