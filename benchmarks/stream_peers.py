"""The stream learner's speed beside River's and MOA's: `python -m benchmarks.stream_peers`.

All run a Hoeffding tree with adaptive Bayes leaves, test then train, on one thread. Each time is
the least CPU time of several passes. The peers' rows are built before their clocks start, while
ours includes encoding the frame and scoring the run. MOA needs Java and its jar:
`pip install --no-deps capymoa`.
"""

import shutil
import subprocess
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

from benchmarks import datasets
from paritree import FairHoeffdingTreeClassifier, prequential

PASSES = 3
_BLOCK_ROWS = 5000


def _text_columns(data):
    return [name for name in data.X if data.X[name].dtype.kind not in "if"]


def as_categories(data):
    """The table with its text as pandas categories, which is how MOA's rows hold it too."""
    X = data.X.astype(dict.fromkeys(_text_columns(data), "category"))
    return datasets.Dataset(X, data.y.astype("category"), data.sensitive.astype("category"))


def _as_numbers(coded):
    """River takes its Rust engine only when every column is a number."""
    X = coded.X.apply(lambda column: column.cat.codes if column.dtype == "category" else column)
    return datasets.Dataset(X.astype(float), coded.y.cat.codes, coded.sensitive.cat.codes)


def _blocks(data):
    names = list(data.X)
    for start in range(0, len(data.y), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        cells = zip(*(data.X[name].iloc[rows].tolist() for name in names), strict=True)
        dicts = [dict(zip(names, values, strict=True)) for values in cells]
        yield list(zip(dicts, data.y[rows].tolist(), data.sensitive[rows].tolist(), strict=True))


def _time_frame(data):
    start = time.process_time()
    prequential(FairHoeffdingTreeClassifier(), data.X, data.y, sensitive_features=data.sensitive)
    return time.process_time() - start


def _river(data):
    if find_spec("river") is None:
        return None
    from river.tree import HoeffdingTreeClassifier

    return HoeffdingTreeClassifier(nominal_attributes=_text_columns(data) or None)


def _time_rows(data):
    """River's seconds and ours, taking turns block by block so that both meet the same load."""
    river, model = _river(data), FairHoeffdingTreeClassifier(pos_label=max(data.y))
    its_seconds = our_seconds = 0
    for block in _blocks(data):
        start = time.process_time()
        for row, label, _ in () if river is None else block:
            river.predict_one(row)
            river.learn_one(row, label)
        middle = time.process_time()
        for row, label, group in block:
            model.predict_one(row)
            model.learn_one(row, label, sensitive=group)
        its_seconds += middle - start
        our_seconds += time.process_time() - middle
    if river is None:
        return None, our_seconds
    if not _text_columns(data) and getattr(river, "_native_model", None) is None:
        raise RuntimeError("River did not use its Rust engine. Install River 0.27 or later.")
    return its_seconds, our_seconds


def _write_arff(path, coded):
    table = coded.X.assign(label=coded.y)
    with path.open("w") as file:
        print("@relation stream", file=file)
        for at, name in enumerate(table):
            kind = "numeric"
            if table[name].dtype == "category":
                codes = [f"v{code}" for code in range(len(table[name].cat.categories))]
                table[name] = table[name].cat.rename_categories(codes)
                kind = "{" + ",".join(codes) + "}"
            print(f"@attribute a{at} {kind}", file=file)
        print("@data", file=file)
        table.to_csv(file, header=False, index=False)


def _time_moa(coded):
    package, java = find_spec("capymoa"), shutil.which("java")
    if package is None or java is None:
        return None
    jar = Path(package.origin).parent / "jar" / "moa.jar"
    source = Path(__file__).with_name("MoaPrequential.java")
    passes = max(PASSES, 500_000 // len(coded.y))
    with tempfile.TemporaryDirectory() as folder:
        _write_arff(rows := Path(folder, "rows.arff"), coded)
        command = [java, "-XX:+UseSerialGC", "-cp", jar, source, rows, str(passes)]
        seconds, right = subprocess.check_output(command, text=True).split()[-2:]
    if int(right) < 0.7 * len(coded.y):
        raise RuntimeError(f"MOA got only {right} rows right, so it misread the table.")
    return float(seconds)


def _fastest(frame, rows):
    """The least seconds of our prequential, of River's rows and of our rows."""
    passes = [(_time_frame(frame), *_time_rows(rows)) for _ in range(PASSES)]
    return [None if None in times else min(times) for times in zip(*passes, strict=True)]


def measure():
    """(work, peer, the peer's seconds or None if it is absent, ours, the target ratio)."""
    results = []
    for name in ("adult", "census"):
        coded = as_categories(datasets.load(name))
        frame, river, rows = _fastest(coded, _as_numbers(coded))
        moa = _time_moa(coded)
        results += [
            (f"prequential, {name}", "River, Rust", river, frame, 15),
            (f"prequential, {name}", "MOA", moa, frame, 10),
            (f"predict_one and learn_one, {name} as numbers", "River, Rust", river, rows, 3),
        ]
    text = datasets.load("adult")
    frame, river, _ = _fastest(text, text)
    return [*results, ("prequential, adult with text columns", "River, Python", river, frame, 50)]


def main():
    print("| work | peer | its seconds | ours | ratio | target |\n" + "| --- " * 6 + "|")
    for work, peer, its, ours, target in measure():
        figures = "absent | | " if its is None else f"{its:.3f} | {ours:.4f} | {its / ours:.1f}"
        print(f"| {work} | {peer} | {figures} | {target} |")


if __name__ == "__main__":
    main()
