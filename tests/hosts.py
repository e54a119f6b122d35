"""The programs that run an export. Each gives a tree's decisions, as text, for an Arrow table."""

import ast
import datetime
import importlib.util
import json
import math
import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing

import numpy as np
import pyarrow as pa
import pytest

import postgres
from postgres import need

ZONE = "Asia/Tokyo"  # of each database's session, which must not matter
DATABASES = ("sqlite", "duckdb", "postgres", "mariadb")
PMML = pytest.param("pmml", marks=pytest.mark.slow)  # it starts Java
NAMES = (*DATABASES, "onnx", "c", PMML)


def as_arrow(table):
    return pa.table({name: pa.array(values, from_pandas=True) for name, values in table.items()})


def nanoseconds(column):
    """The times of a column since 1970. None stays."""
    if pa.types.is_date(column.type):
        column = column.cast(pa.timestamp("us"))
    return [at and at * 1000 for at in column.cast(pa.int64()).to_pylist()]


def plain_values(column):
    return nanoseconds(column) if pa.types.is_temporal(column.type) else column.to_pylist()


class Hosts:
    def __init__(self, request, folder):
        self.request, self.folder = request, folder

    def decide(self, name, tree, table):
        if name in DATABASES:
            found = getattr(self, name)(tree.export("sql", dialect=name), table)
        else:
            found = getattr(self, name)(tree, table)[0]
        return list(map(str, found))

    def sqlite(self, expression, table):
        """Its columns ignore letter case, and each time is text with its own zone."""
        names = ('"{}" COLLATE NOCASE'.format(n.replace('"', '""')) for n in table.column_names)
        rows = (
            [str(v) if isinstance(v, datetime.date) else v for v in row.values()]
            for row in table.to_pylist()
        )
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute(f"CREATE TABLE t ({', '.join(names)})")
            database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * table.shape[1])})", rows)
            return [value for (value,) in database.execute(f"SELECT {expression} FROM t")]

    def duckdb(self, expression, table):
        duckdb = pytest.importorskip("duckdb")
        with duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1}) as base:
            base.execute(f"SET TimeZone = '{ZONE}'")
            base.register("t", table)
            return [value for (value,) in base.execute(f"SELECT {expression} FROM t").fetchall()]

    def postgres(self, expression, table):
        return postgres.select(self.request.getfixturevalue("server"), expression, table, ZONE)

    def mariadb(self, expression, table):
        """Bootstrap mode runs a script and ends. It opens no socket."""
        places = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
        server = need(shutil.which("mariadbd", path=places), "MariaDB's server")
        types = postgres.TYPES | {
            "timestamp[us]": "DATETIME(6)",
            "timestamp[us, tz=UTC]": "TIMESTAMP(6) NULL",
        }

        def literal(value):
            if isinstance(value, datetime.date):
                value = str(value).removesuffix("+00:00")
            if isinstance(value, str):
                return f"_utf8mb4 X'{value.encode().hex()}'"
            if value is None or value != value:
                return "NULL"
            return f"{value:.17e}" if isinstance(value, float) else str(value)

        columns = (f"`{f.name}` {types.get(str(f.type), 'text')}" for f in table.schema)
        rows = (", ".join(map(literal, row.values())) for row in table.to_pylist())
        shutil.rmtree(folder := self.folder / "mariadb", ignore_errors=True)
        folder.mkdir()
        script = [
            *("CREATE DATABASE d CHARACTER SET utf8mb4", "USE d", "SET NAMES utf8mb4"),
            "SET time_zone = '+00:00'",
            f"CREATE TABLE t ({', '.join(columns)})",
            *(f"INSERT INTO t VALUES ({row})" for row in rows),
            "SET time_zone = '+09:00'",
            f"SELECT HEX(CONCAT({expression})) FROM t INTO OUTFILE '{folder}/out'",
        ]
        flags = "--no-defaults --bootstrap --skip-networking --skip-innodb --user=root"
        self._run(
            [server, *flags.split(), "--default-storage-engine=MyISAM", f"--datadir={folder}"],
            input=";\n".join([*script, ""]),
        )
        return [bytes.fromhex(line).decode() for line in (folder / "out").read_text().split()]

    def onnx(self, tree, table):
        """The decisions and the probabilities. Gaps are marked as each input's doc string says."""
        onnx, runtime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
        exported, feed = tree.export("onnx"), {}
        onnx.checker.check_model(exported, full_check=True)
        for entry in onnx.load_from_string(exported).graph.input:
            marker = entry.doc_string.removeprefix("missing: ")
            marker = math.nan if marker == "nan" else ast.literal_eval(marker)
            dtype = onnx.helper.tensor_dtype_to_np_dtype(entry.type.tensor_type.elem_type)
            values = plain_values(table[entry.name])
            feed[entry.name] = np.array([marker if v is None else v for v in values], dtype)
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1
        decisions, probabilities = runtime.InferenceSession(exported, options).run(None, feed)
        return decisions.tolist(), probabilities

    def c(self, tree, table):
        """The decisions, the scores and the leaves."""
        compiler = need(shutil.which("cc"), "a C compiler")
        source = tree.export("c")
        assert source.isascii()
        listed = re.findall(r'^  \{(".*"), "(\w+)"\},$', source, re.MULTILINE)

        def literal(value, member):
            if member == "text":
                octal = "".join(f"\\{byte:03o}" for byte in (value or "").encode())
                return "NULL" if value is None else f'"{octal}"'
            if member == "whole":
                return "INT64_MIN" if value is None else str(value)
            return "NAN" if value is None or value != value else float(value).hex()

        columns = [
            [f"{{.{member} = {literal(v, member)}}}" for v in plain_values(table[name])]
            for name, member in ((ast.literal_eval(f"b{n}").decode(), m) for n, m in listed)
        ]
        rows = (
            ", ".join(row) for row in zip(*columns, ["{.number = 0}"] * len(table), strict=True)
        )
        (self.folder / "tree.c").write_text(source)
        (self.folder / "main.c").write_text(_MAIN.replace("ROWS", "},\n{".join(rows)))
        flags = "-std=c99 -pedantic -Wall -Wextra -Wmissing-prototypes -Werror main.c -o main"
        self._run([compiler, *flags.split()])
        lines = [line.split(" ", 2) for line in self._run([self.folder / "main"]).splitlines()]
        leaves, scores, decisions = zip(*lines, strict=True)
        return list(decisions), list(map(float.fromhex, scores)), list(map(int, leaves))

    def pmml(self, tree, table):
        """The decisions and the probabilities. Times are seconds since 1970."""
        need(importlib.util.find_spec("pypmml") and shutil.which("java"), "pypmml and Java")
        model = self.request.getfixturevalue("pmml_engine").fromString(tree.export("pmml"))
        columns = []
        for name in model.inputNames:
            values, timed = plain_values(table[name]), pa.types.is_temporal(table[name].type)
            columns.append([v and v / 10**9 for v in values] if timed else values)
        rows = [
            [None if value != value else value for value in row[1:]]
            for row in zip(range(len(table)), *columns, strict=True)
        ]
        given = json.dumps({"columns": list(model.inputNames), "data": rows})
        answers = json.loads(model.predict(given))["data"]
        return [answer[0] for answer in answers], [answer[1:] for answer in answers]

    def _run(self, command, **more):
        done = subprocess.run(
            command, cwd=self.folder, capture_output=True, encoding="utf-8", timeout=120, **more
        )
        assert done.returncode == 0, done.stderr
        return done.stdout


_MAIN = r"""
#include <stdio.h>
#include "tree.c"
static const tree_value rows[][TREE_COLUMNS + 1] = {{ROWS}};
int main(void) {
  for (size_t at = 0; at < sizeof rows / sizeof *rows; ++at) {
    printf("%d %a %s\n", tree_leaf(rows[at]), tree_score(rows[at]), tree_decision(rows[at]));
  }
}
"""
