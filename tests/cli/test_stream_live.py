"""`paritree stream` as a service: late labels, quiet pipes, signals, and its checkpoints in use."""

import json
import shutil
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
from streams import applications

ROLES = "--target approved --sensitive sex"
BOUNDED = f"{ROLES} --leaf logistic --max-disparity 0.05 --control group --grace-period 50"
DATA = applications(1500)
FRAME = pd.DataFrame({"n": np.arange(1500), **DATA.X, "sex": DATA.group, "approved": DATA.y})
RECORDS = FRAME.to_dict("records")
posix = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")


def new_model(**settings):
    settings |= {"leaf": "logistic", "max_disparity": 0.05, "control": "group", "grace_period": 50}
    return paritree.FairHoeffdingTreeClassifier(**settings)


def late(delay):
    """Each row without its label, and `delay` rows later a line with its id and the label."""
    for step in range(len(RECORDS) + delay):
        if step < len(RECORDS):
            yield {name: value for name, value in RECORDS[step].items() if name != "approved"}
        if step >= delay:
            yield {name: RECORDS[step - delay][name] for name in ("n", "approved")}


def write(path, records):
    if path.endswith(".jsonl"):
        Path(path).write_text("".join(json.dumps(record) + "\n" for record in records))
    else:
        pd.DataFrame(list(records), dtype=object).to_csv(path, index=False)


@pytest.mark.slow
@pytest.mark.parametrize(("path", "delay"), [("s.csv", 0), ("s.jsonl", 300), ("s.csv", 1200)])
def test_late_labels_give_the_decisions_of_prequential_across_a_restart(run, path, delay):
    model = new_model(pos_label=1, selection_rate=(0.2, 0.4))
    expected = paritree.prequential(
        model, DATA.X, DATA.y, sensitive_features=DATA.group, delay=delay
    )
    line = f"stream {path} {BOUNDED} --id n --output out.csv --json"
    line += " --selection-rate 0.2 0.4 --positive 1"
    write(path, list(late(delay))[:1401])
    first = run(f"{line} --checkpoint c").json
    assert first["waiting"] == first["rows"] - first["learnt"] > 0
    with open("out.csv", "a") as file:
        file.write("7,written after the last checkpoint\n")
    write(path, late(delay))
    done = run(f"{line} --checkpoint c").json
    assert pd.read_csv("out.csv").to_dict("list") == {
        "n": [*range(1500)],
        "prediction": expected.predictions.tolist(),
    }
    assert (done["accuracy"], done["disparity"]) == (expected.accuracy, expected.disparity)
    assert (done["rows"], done["learnt"], done["waiting"]) == (1500, 1500, 0)


@pytest.mark.slow
def test_rows_and_labels_may_come_in_files_of_their_own(run, monkeypatch):
    FRAME.drop(columns="approved").to_csv("rows.csv", index=False)
    FRAME.assign(approved=np.where(DATA.y, "yes", "no"))[["approved", "n"]][::-1].to_csv(
        "labels.csv", index=False
    )
    line = f"{BOUNDED} --id n --positive yes --checkpoint c --selection-rate 0.3 1"
    first = run(f"stream rows.csv {line} --output out.csv")
    assert "0 learnt, 1,500 awaited" in first.out
    assert set(pd.read_csv("out.csv").prediction) == {"yes", "not yes"}
    with open("labels.csv") as labels:
        monkeypatch.setattr(sys, "stdin", labels)
        assert run(f"stream - {line} --json").json["learnt"] == 1500
    model = paritree.load("c")
    assert model.feature_names_in_.tolist() == ["income", "debt", "job"]
    assert (model.predict_proba(DATA.X).argmax(axis=1) == DATA.y).mean() > 0.8


def test_past_the_limit_the_oldest_rows_stop_waiting(run):
    write("s.jsonl", late(1500))
    done = run(f"stream s.jsonl {BOUNDED} --id n --max-waiting 400 --window 500 --json")
    assert (done.json["rows"], done.json["learnt"]) == (1500, 400)
    assert "Gave up waiting for 1,100 rows" in done.err


@pytest.mark.parametrize(
    ("record", "flags", "message"),
    [
        ({"n": 9999, "approved": 1}, "", "line 3 is a label for the id '9999'"),
        ({"n": 1, "income": 1, "sex": "male"}, "", "line 3 has no label, and the id '1'"),
        ({"income": 1, "sex": "male"}, "", "line 3 has no label, and no id"),
        ({"n": 1, "approved": 1}, "--output - --json", "standard output"),
        ({"n": 1, "approved": 1}, "--id approved", "one column"),
        ({"n": 1, "approved": 1}, "--id m", "no column 'm' (--id)"),
    ],
)
def test_a_mistake_with_ids_is_named(run, record, flags, message):
    write("s.jsonl", [*list(late(5))[:2], record])
    done = run(f"stream s.jsonl {ROLES} --id n {flags}")
    assert (done.status, message in done.err) == (2, True), done.err


def test_several_sensitive_columns_make_intersections(run):
    FRAME.to_csv("s.csv", index=False)
    done = run(f"stream s.csv {BOUNDED} --sensitive income>=55 --json --window 100")
    assert len(done.json["selection_rates"]) == 4
    assert done.json["disparity"] <= 0.05


def serve(line):
    def usual_signals():
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    command = [sys.executable, "-m", "paritree", "stream", "-", *line.split()]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, **pipes, text=True, bufsize=1, preexec_fn=usual_signals)


def wait_until_saved(process, rows):
    while not Path("c").exists() or paritree.load("c").tree_.n_rows < rows:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.02)


@pytest.mark.slow
@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGINT"])
def test_every_row_sent_before_a_signal_is_saved_and_a_second_run_is_refused(run, name):
    lines = FRAME.to_csv(index=False).splitlines(keepends=True)
    Path("s.csv").write_text("".join(lines))
    with serve(f"{ROLES} --checkpoint c --json") as process:
        process.stdin.write("".join(lines[:301]))
        wait_until_saved(process, 300)
        second = run(f"stream s.csv {ROLES} --checkpoint ./c")
        assert (second.status, "Another run" in second.err) == (2, True)
        process.stdin.write("".join(lines[301:] + lines[1:] * 4))
        process.send_signal(number := getattr(signal, name))
        assert process.wait() == 128 + number
        assert json.load(process.stdout)["rows"] == paritree.load("c").tree_.n_rows == 7500


@posix
def test_a_client_gets_each_answer_before_it_sends_more_and_a_bad_row_loses_no_other(run):
    model = new_model()
    with serve(f"{BOUNDED} --id n --output - --checkpoint c") as process:
        for record, (row, label, group) in zip(RECORDS[:10], DATA.rows(), strict=False):
            print(json.dumps(record | {"approved": None}), file=process.stdin)
            if record["n"] == 0:
                assert process.stdout.readline() == "n,prediction\n"
            assert process.stdout.readline() == f"{record['n']},{model.decide_one(row, group)}\n"
            print(json.dumps({"n": record["n"], "approved": label}), file=process.stdin)
            model.observe_one(row, label, group)
        rest = [*RECORDS[10:50], RECORDS[50] | {"approved": 7}, *RECORDS[51:60]]
        _, said = process.communicate("\n".join(map(json.dumps, rest)) + "\n")
    assert (process.returncode, "line 61" in said) == (2, True)
    assert paritree.load("c").tree_.n_rows == 50


def test_a_version_1_run_goes_on_in_its_file(run, golden):
    shutil.copy(golden / "stream-run-v1.checkpoint", "c")
    shutil.copy(golden / "stream-run.csv", "s.csv")
    resumed = run(f"stream s.csv {ROLES} --window 50 --checkpoint c --json --plot c.svg")
    assert "Resuming after 100 rows" in resumed.err
    assert resumed.json == run(f"stream s.csv {ROLES} --window 50 --json --plot whole.svg").json
    assert Path("c.svg").read_text() == Path("whole.svg").read_text()


def test_a_version_2_run_takes_the_labels_that_it_was_waiting_for(run, golden):
    shutil.copy(golden / "stream-run-v2.checkpoint", "c")
    write("labels.jsonl", [{"n": n, "approved": n % 2} for n in range(20)])
    assert run(f"stream labels.jsonl {ROLES} --id n --checkpoint c --json").json["learnt"] == 20


@pytest.mark.parametrize("source", ["command", "python"])
def test_predict_audit_and_export_take_a_checkpoint(run, source):
    FRAME.assign(job=FRAME.job.replace("pilot", "<b>&")).to_csv("s.csv", index=False)
    X = pd.read_csv("s.csv", float_precision="round_trip")[list(DATA.X)]
    if source == "command":
        run(f"stream s.csv {BOUNDED} --tie-threshold 0.3 --checkpoint c")
    else:
        new_model(tie_threshold=0.3).fit(X, DATA.y, sensitive_features=DATA.group).save("c")
    model, roles = paritree.load("c"), "" if source == "command" else "--sensitive sex"
    expected = model.predict(X, DATA.group)
    assert run(f"predict c s.csv --id n --output out.csv {roles}").status == 0
    assert pd.read_csv("out.csv").prediction.tolist() == expected.tolist()
    audited = run(f"audit c s.csv --json {roles and ROLES}").json
    direct = paritree.audit(DATA.y, expected, sensitive_features=FRAME.sex, max_disparity=0.05)
    assert audited == json.loads(json.dumps(direct.to_dict()))
    assert run("export c").out == f"{model.tree_}\n"
    assert run("export c --format dot").out.count(" -> ") == model.tree_.n_nodes - 1 > 4
    assert "<b>&" in "".join(ElementTree.fromstring(run("export c --format svg").out).itertext())
    assert "text, DOT or SVG" in run("export c --format sql").err
    assert "--explain" in run(f"predict c s.csv --explain {roles}").err
