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
    "date32[day]": "date",
    "timestamp[us]": "timestamp",
    "timestamp[us, tz=UTC]": "timestamptz",
}


def need(found, what):
    """Skips without it, or where CI has set the variable, fails."""
    if not found:
        stop = pytest.fail if os.environ.get("PARITREE_NEEDS_SERVERS") else pytest.skip
        stop(f"needs {what}")
    return found


def _program(name):
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    return Path(need(found[-1], "PostgreSQL's server")).resolve().with_name(name)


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
    cells = [{k: v if v == v else "NaN" for k, v in row.items()} for row in table.to_pylist()]
    rows = json.dumps(cells, default=str).replace("'", "''")
    script = (
        f"SET client_encoding = 'UTF8'; SET TimeZone = '{zone}';\n"
        f"SELECT json_agg({expression}) FROM json_to_recordset('{rows}') AS t({columns});"
    )
    place = ("-h", folder, "-U", "test", "-d", "postgres")
    return json.loads(_call("psql", *place, "-XAtq", "-v", "ON_ERROR_STOP=1", input=script))
