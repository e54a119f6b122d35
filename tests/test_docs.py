"""Runs the Python and shell blocks of each page, in order, in an empty folder.

A comment on the line above a block changes that:

    <!-- not run: REASON -->    it cannot run here, such as an installation or a benchmark
    <!-- exit: 1 -->            the shell block must end with this status
    <!-- file: NAME -->         the block, in any language, is saved under this name
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(
    r"^(?:<!-- (?P<mark>not run|exit|file): (?P<value>[^\n]+?) -->\n+)?"
    r"(?P<indent> *)```(?P<language>\w*)\n(?P<code>.*?)^(?P=indent)```$",
    re.MULTILINE | re.DOTALL,
)
OPTIONAL = {"dask", "distributed", "duckdb", "onnxruntime", "pandas", "pypmml", "river"}
SHOWN_ONLY = {"text", "json", "sql", "csv", "toml", "cmake", "c", "cpp", "math"}

# One process runs a page, so that its Python blocks share their names.
RUNNER = """
import json, pathlib, subprocess, sys

for _place, _kind, _code, _value in json.loads(sys.argv[1]):
    print("running", _place, file=sys.stderr, flush=True)
    if _kind == "file":
        pathlib.Path(_value).parent.mkdir(parents=True, exist_ok=True)
        pathlib.Path(_value).write_text(_code, encoding="utf-8")
    elif _kind == "python":
        exec(compile(_code, _place, "exec"))
    else:
        _status = subprocess.run(["bash", "-ec", _code]).returncode
        if _status != int(_value):
            sys.exit(f"{_place} ended with status {_status}")
"""


def steps_of(text, name):
    steps = []
    for block in BLOCK.finditer(text):
        place = f"{name}:{text.count(chr(10), 0, block.start('code'))}"
        code = re.sub(f"(?m)^{block['indent']}", "", block["code"])
        if block["mark"] == "file":
            steps.append((place, "file", code, block["value"]))
        elif block["mark"] != "not run" and block["language"] not in SHOWN_ONLY:
            assert block["language"] in ("python", "sh"), f"{place} needs a known language"
            steps.append((place, block["language"], code, block["value"] or "0"))
    return steps


def run_page(text, name, folder):
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    return subprocess.run(
        [sys.executable, "-c", RUNNER, json.dumps(steps_of(text, name))],
        cwd=folder,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=900,
    )


pytestmark = pytest.mark.skipif(os.name != "posix", reason="the shell blocks need bash")


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_page_runs(page, tmp_path):
    text = page.read_text(encoding="utf-8")
    for package in OPTIONAL & set(re.findall(r"(?m)^(?:import|from) (\w+)", text)):
        pytest.importorskip(package)
    done = run_page(text, page.name, tmp_path)
    assert done.returncode == 0, done.stderr[-4000:]


@pytest.mark.parametrize("block", ["```python\n1 / 0\n```", "```sh\nfalse\ntrue\n```"])
def test_a_broken_block_fails_its_page(block, tmp_path):
    assert run_page(f"Text\n\n{block}\n", "page", tmp_path).returncode != 0
    assert run_page(f"<!-- not run: broken -->\n{block}\n", "page", tmp_path).returncode == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_between_pages_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    broken = []
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)", prose):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", page.read_text(encoding="utf-8")))
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
