"""What only a real process shows: signals, terminals, pipes and imports."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest

import loans
from paritree import Model
from paritree.cli import main

COMMAND = [sys.executable, "-m", "paritree"]
FIT = ["--target", "approved", "--sensitive", "sex", "--depth", "1"]
pytestmark = pytest.mark.slow
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and a terminal")


def imported(folder, *words):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "paritree", *words],
        cwd=folder,
        capture_output=True,
        text=True,
        check=True,
    )
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}


def test_the_commands_load_no_heavy_library(tmp_path):
    heavy = {"sklearn", "pandas", "numba", "highspy", "narwhals", "matplotlib", "scipy"}
    loans.write(tmp_path, loans.as_csv())
    assert not imported(tmp_path, "--help") & (heavy | {"numpy"})
    assert imported(tmp_path, "fit", "table", *FIT, "--output", "m") & (heavy | {"numpy"}) == {
        "numpy"
    }
    assert not imported(tmp_path, "predict", "m", "table") & heavy


@pytest.mark.parametrize("form", ["gzip", "parquet"])
def test_standard_input_is_read_and_output_is_utf_8_in_any_locale(form):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run(
        [*COMMAND, "fit", "-", "--target", "approved", "--sensitive", "city", "--depth", "1"],
        input=loans.FORMS[form](),
        capture_output=True,
        env=os.environ | ascii_only,
    )
    assert done.returncode == 0
    assert "São Paulo" in done.stdout.decode()


@posix_only
def test_a_closed_pipe_is_no_error(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    path = loans.write(tmp_path, loans.as_csv())
    done = subprocess.run([*COMMAND, "fit", path, *FIT], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.returncode == 0
    assert b"Error" not in done.stderr


@posix_only
@pytest.mark.parametrize(
    ("command", "name"), [("fit", "SIGINT"), ("fit", "SIGTERM"), ("frontier", "SIGINT")]
)
def test_a_terminal_shows_progress_and_a_signal_still_writes_the_tree(tmp_path, command, name):
    noise = np.random.default_rng(0).random((3000, 22))
    noise[:, -2:] = noise[:, -2:].round()
    header = ",".join([*(f"x{at}" for at in range(20)), "sex", "approved"])
    np.savetxt(tmp_path / "table", noise, "%.4f", ",", header=header, comments="")
    screen, terminal = os.openpty()
    flags = ["--depth", "6", "--threads", "1", "--max-disparity", "0.01", "--output", "m"]
    with subprocess.Popen(
        [*COMMAND, command, "table", *FIT, *flags],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=terminal,
        # A shell starts its background jobs with the signal ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(terminal)
        shown = b""
        while b"best tree" not in shown:
            shown += os.read(screen, 1000)
        process.send_signal(signal.Signals[name])
        out, _ = process.communicate(timeout=60)
    os.close(screen)
    assert b"lower bound" in shown
    assert process.returncode == 128 + signal.Signals[name]
    assert b"interrupted" in out
    result = Model.load(tmp_path / "m").result
    assert result.status == "interrupted"
    assert result.disparity <= 0.01


@posix_only
def test_a_closed_pipe_does_not_hide_a_failed_audit(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    path = loans.write(tmp_path, "sex,hired\n" + "F,no\nM,yes\n" * 50)
    flags = ["--predictions", "hired", "--sensitive", "sex", "--max-disparity", "0.1"]
    done = subprocess.run([*COMMAND, "audit", path, *flags], stdout=writer)
    os.close(writer)
    assert done.returncode == 1


def on_a_full_disk(folder, words, *, unbuffered="", stdout=None):
    """Runs a command where no file can pass 200 bytes."""
    import resource

    loans.write(folder, loans.as_csv())
    main(["fit", str(folder / "table"), *FIT, "--output", str(folder / "m")])
    with open(folder / "out", "w") as out:
        return subprocess.run(
            [sys.executable, "-B", "-m", "paritree", *words.split()],
            cwd=folder,
            stdout=stdout or out,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200)),
        )


@posix_only
@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("words", ["predict m table", "export m --format svg", "audit m table"])
def test_output_that_a_full_disk_cuts_short_is_an_error(tmp_path, words, unbuffered):
    done = on_a_full_disk(tmp_path, words, unbuffered=unbuffered)
    assert done.returncode == 2
    assert "Exception ignored" not in done.stderr


@posix_only
@pytest.mark.parametrize("flag", ["--output", "--report"])
def test_a_failed_save_names_the_file_and_still_prints_the_tree(tmp_path, flag):
    words = f"fit table {' '.join(FIT)} {flag} new.file"
    done = on_a_full_disk(tmp_path, words, stdout=subprocess.PIPE)
    assert done.returncode == 2
    assert "error: new.file" in done.stderr
    assert "optimal" in done.stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m", "out", "table"]
