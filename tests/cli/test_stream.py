import errno
import json
import pickle
import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import paritree
from paritree.cli.stream.state import Point, RunState
from streams import applications

ROLES = "--target approved --sensitive sex"
BOUNDED = f"{ROLES} --criterion info_gain --leaf logistic --max-disparity 0.05"
DATA = applications(6000, messy=True)


def frame_of(data):
    return pd.DataFrame({**data.X, "sex": data.group, "approved": data.y})


@pytest.fixture
def lines(run):
    """The lines of s.csv."""
    frame_of(DATA).to_csv("s.csv", index=False)
    return Path("s.csv").read_text().splitlines(keepends=True)


def start(line, **options):
    command = [sys.executable, "-m", "paritree", "stream", *line.split()]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def wait_for(path, process):
    while not Path(path).exists():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)


def test_the_figures_are_those_of_prequential(run, lines):
    model = paritree.FairHoeffdingTreeClassifier("info_gain", "logistic", 0.05)
    expected = paritree.prequential(model, DATA.X, DATA.y, sensitive_features=DATA.group)
    done = run(f"stream s.csv {BOUNDED} --json --checkpoint c")
    for name in ("rows", "accuracy", "recall", "disparity", "selection_rates", "nodes"):
        assert done.json[name] == getattr(expected, name)
    assert "1,000 rows  accuracy" in done.err
    assert (paritree.load("c").predict(DATA.X) == model.predict(DATA.X)).all()


@pytest.mark.slow
def test_json_lines_a_pipe_and_another_window_give_the_same(run, lines):
    expected = run(f"stream s.csv {BOUNDED} --json").json
    with open("s.jsonl", "w") as file:
        for row, label, group in DATA.rows():
            present = {name: value for name, value in row.items() if value is not None}
            print(json.dumps({**present, "sex": group, "approved": label}), file=file)
    assert run(f"stream s.jsonl {BOUNDED} --json --window 777").json == expected
    piped = start(f"- {BOUNDED} --json", stdin=subprocess.PIPE)
    assert json.loads(piped.communicate("".join(lines))[0]) == expected


def test_spellings_are_one_value_across_windows_and_runs(run, lines):
    expected = run(f"stream s.csv {BOUNDED} --json").json
    untidy = lines[:3001] + [line.upper().replace(",M", ", M") for line in lines[3001:]]
    for end in (2500, None):
        Path("u.csv").write_text("".join(untidy[:end]))
        done = run(f"stream u.csv {BOUNDED} --json --checkpoint c")
    assert done.json == expected


def test_the_text_the_tree_and_the_plot(run, lines):
    done = run(f"stream s.csv {BOUNDED} --plot p.svg --show-tree --drift")
    assert done.status == 0
    assert "income <= " in done.out
    assert "(bound 5.00%, by leaf)" in done.out
    words = " ".join(ElementTree.parse("p.svg").getroot().itertext()).lower()
    assert all(word in words for word in ("accuracy", "disparity", "nodes"))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_a_stopped_run_resumes_and_ends_as_an_unbroken_one(run, name):
    frame_of(applications(40_000, messy=True, flip=True)).to_csv("s.csv", index=False)
    line = f"s.csv {BOUNDED} --drift --window 200 --json"
    unbroken = run(f"stream {line} --checkpoint whole --plot whole.svg")
    default = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with start(f"{line} --checkpoint c", preexec_fn=default) as process:
        wait_for("c", process)
        process.send_signal(getattr(signal, name))
        assert process.wait() == (130 if name == "SIGINT" else -9)
    assert paritree.load("c").tree_.n_rows < 40_000
    resumed = run(f"stream {line} --checkpoint c --plot c.svg")
    assert "Resuming after" in resumed.err
    assert resumed.out == unbroken.out
    assert Path("c").read_bytes() == Path("whole").read_bytes()
    assert Path("c.svg").read_bytes() == Path("whole.svg").read_bytes()
    assert run(f"stream {line} --checkpoint c").out == unbroken.out


@pytest.mark.slow
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("tall,1,nurse,,,,male,1", "'tall'"),
        ("1e200,1.5,nurse,,,,male,1", "beyond"),
        ("50,1,nurse,,,,male,2", "third class"),
        ("50,1,nurse,,,,male,", "--drop-incomplete"),
        ("50,1,nurse,,,,male,1,more,cells", "values"),
    ],
)
def test_a_bad_row_is_reported_by_line_and_the_checkpoint_stays_good(run, lines, row, message):
    expected = run(f"stream s.csv {ROLES} --json").json
    Path("bad.csv").write_text("".join([*lines[:4321], row + "\n", *lines[4321:]]))
    failed = run(f"stream bad.csv {ROLES} --checkpoint c")
    assert failed.status == 2
    assert "line 4322" in failed.err.lower()
    assert message in failed.err
    assert run(f"stream s.csv {ROLES} --checkpoint c --json").json == expected


@pytest.mark.slow
def test_incomplete_rows_are_left_out_on_request(run, lines):
    expected = run(f"stream s.csv {ROLES} --json").json
    Path("gaps.csv").write_text("".join([*lines[:50], "50,1,nurse,,,,,1\n" * 30, *lines[50:]]))
    done = run(f"stream gaps.csv {ROLES} --json --drop-incomplete --window 25")
    assert done.json == expected
    assert "Left out 30 rows" in done.err


def test_ids_and_the_group_are_not_features_unless_asked_for(run):
    frame_of(applications(500)).rename_axis("id").to_csv("s.csv")
    assert "Left out 'id'" in run(f"stream s.csv {ROLES} --checkpoint a --drop debt").err
    assert paritree.load("a").feature_names_in_.tolist() == ["income", "job"]
    run(f"stream s.csv {ROLES} --checkpoint b --keep id --split-on-sensitive")
    assert paritree.load("b").feature_names_in_.tolist() == ["id", "income", "debt", "job", "sex"]


def test_a_model_from_python_goes_on_with_a_file(run, lines):
    model = paritree.FairHoeffdingTreeClassifier(leaf="logistic")
    model.fit(DATA.X, DATA.y, sensitive_features=DATA.group).save("c")
    assert run(f"stream s.csv {ROLES} --checkpoint c --json").json["rows"] == 12_000
    model.partial_fit(DATA.X, DATA.y, sensitive_features=DATA.group)
    assert paritree.load("c").predict_proba(DATA.X) == pytest.approx(model.predict_proba(DATA.X))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"s.csv {ROLES} --checkpoint c --leaf majority", "--leaf adaptive_bayes"),
        (f"s.csv {ROLES} --checkpoint c --drop job", "without --drop"),
        (f"s.csv {ROLES} --checkpoint c --positive 0", "--positive '1'"),
        (f"other.csv {ROLES} --checkpoint c", "not those"),
        (f"s.csv {ROLES} --checkpoint other.csv", "not a stream checkpoint"),
        (f"s.csv {ROLES} --checkpoint s.csv", "is read by this command"),
        (f"s.csv {ROLES} --positive yes", "--positive"),
        (f"s.csv {ROLES} --drop jobs", "Did you mean 'job'"),
        (f"s.csv {ROLES} --memory-limit 0", "--memory-limit"),
        ("s.csv --target sex --sensitive sex", "one column"),
        (f"empty.csv {ROLES}", "no rows"),
        (f"roles.csv {ROLES}", "No column is left"),
    ],
)
def test_a_mistake_is_named_and_no_file_is_harmed(run, lines, line, message):
    Path("other.csv").write_text("".join(lines[:1] + lines[2:]))
    Path("empty.csv").write_text(lines[0])
    Path("roles.csv").write_text("sex,approved\nmale,1\nfemale,0\n")
    run(f"stream s.csv {ROLES} --checkpoint c")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    done = run(f"stream {line}")
    assert (done.status, done.out) == (2, "")
    assert message in done.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_the_plots_history_stays_short_and_even():
    state = RunState()
    for window in range(1, 10_002):
        state.add(Point(window, window))
    ends = [point.nodes for point in state.course]
    assert ends == [*range(32, 10_002, 32), 10_001]


@pytest.mark.parametrize("drift", ["", "--drift"])
def test_a_run_that_ends_outside_its_bound_exits_with_1(run, drift):
    frame = frame_of(DATA.part(0, 60))
    frame.assign(approved=frame.sex == "male", income=(frame.sex == "male") * 9).to_csv("s.csv")
    done = run(f"stream s.csv {ROLES} --max-disparity 0 --json --checkpoint c {drift}")
    assert (done.status, done.json["within_bound"]) == (1, False)
    assert "ends outside" in done.err
    assert paritree.load("c").tree_.n_rows == 60
    assert run(f"stream s.csv {ROLES} --max-disparity 1 {drift}").status == 0


def test_a_selection_rate_needs_the_favourable_label(run, lines):
    done = run(f"stream s.csv {ROLES} --selection-rate 0.1 0.2")
    assert (done.status, "--positive: the labels are" in done.err) == (2, True)


def test_a_copy_of_the_sensitive_column_is_no_feature(run, lines):
    expected = run(f"stream s.csv {ROLES} --json").json
    frame_of(DATA).assign(gender=DATA.group).to_csv("copy.csv", index=False)
    assert run(f"stream copy.csv {ROLES} --json --checkpoint c").json == expected
    assert run("predict c s.csv").status == 0
    assert run(f"stream copy.csv {ROLES} --json --split-on-sensitive").json != expected


def test_a_file_system_without_locks_still_takes_a_checkpoint(run, lines, monkeypatch):
    def flock(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", flock)
    assert run(f"stream s.csv {ROLES} --checkpoint c").status == 0
    assert paritree.load("c").tree_.n_rows == len(DATA)


@pytest.mark.parametrize(
    ("flags", "named"),
    [("--output -", "standard output"), ("--output o.csv", "o.csv"), ("--checkpoint c", "c")],
)
@pytest.mark.slow
def test_a_full_disk_is_named_and_exits_with_2(lines, flags, named):
    resource = pytest.importorskip("resource")
    with open("out", "w") as out:
        done = subprocess.run(
            [sys.executable, "-B", "-m", "paritree", *f"stream s.csv {ROLES} {flags}".split()],
            stdout=out,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        )
    assert (done.returncode, "Exception ignored" in done.stderr) == (2, False), done.stderr
    assert f"{named}: File too large" in done.stderr


@pytest.mark.parametrize(
    ("cells", "flags"),
    [
        (["<1", "1-2", "3-4", "5-6", "7-9", "10+"], []),
        ([99, 1, 2, 3, 4, 5], ["--missing", "99"]),
        (["a", "unknown", "c", "won", "WON", "Won."], ["--missing", "Unknown"]),
    ],
)
def test_python_reads_raw_rows_as_the_command_did(run, tmp_path, cells, flags):
    x, g = cells * 300, ["men", "women", "Men ", "women", "men"] * 360
    lines = [f"{x[at]},{g[at]},{int(at % 6 > 2 or at % 30 == 0)}" for at in range(len(x))]
    (path := tmp_path / "rows.csv").write_text("\n".join(["x,g,y", *lines]))
    saved = tmp_path / "saved"
    roles = ["--target", "y", "--sensitive", "g", "--checkpoint", saved, "--leaf", "logistic"]
    run("stream", path, *roles, "--control", "group", "--max-disparity", "0.01", *flags)
    table = np.loadtxt(run("predict", saved, path, "--proba").out.splitlines()[1:], delimiter=",")
    run("stream", path, *roles)  # which keeps the gap codes
    paritree.load(saved).save(saved)
    model = pickle.loads(pickle.dumps(paritree.load(saved)))
    assert model.predict({"x": x}, g).tolist() == table[:, 0].tolist()
    assert model.predict_proba({"x": x})[:, 1] == pytest.approx(table[:, 2])
    one_by_one = [model.predict_proba_one({"x": cell})[1] for cell in cells]
    assert one_by_one == pytest.approx(table[:6, 2])
    model.partial_fit({"x": x}, table[:, 0].astype(int), sensitive_features=g)
    assert model._stream.groups.names == ("men", "women")
