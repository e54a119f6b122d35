import json
from dataclasses import dataclass

import pytest

import loans
from paritree.cli import main


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds loans.csv. Later words are not split."""
    monkeypatch.chdir(tmp_path)
    loans.write(tmp_path, loans.as_csv(), "loans.csv")

    def run(line, *words):
        status = main([*line.split(), *map(str, words)])
        return Run(status, *capsys.readouterr())

    return run


@pytest.fixture
def fit(run):
    """Runs `fit`, or another command with its flags, on the loans."""

    def fit(flags="", *words, data="loans.csv", command="fit"):
        roles = "--target approved --sensitive sex --depth 2 --threads 1"
        return run(f"{command} {data} {roles} {flags}", *words)

    return fit
