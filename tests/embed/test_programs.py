"""C and C++ programs, built outside the checkout against an installed paritree.

With PARITREE_PREFIX set, CMake builds them against the package there. Otherwise the compiler is
given the header and the library of the Python package. PARITREE_PROGRAMS is the command that runs
programs built for another platform, with {} for a program's name.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import paritree
from paritree import ColumnBudget, Parity, SelectedMean, SelectedTotal

pytestmark = [
    pytest.mark.skipif(sys.platform == "win32", reason="uses a Unix compiler's flags"),
    pytest.mark.filterwarnings("ignore::paritree.TinyGroupWarning"),
]

PROGRAMS = Path(__file__).parent / "programs"
CATEGORICAL = ["job", "region"]


def call(*command, stdin=b""):
    done = subprocess.run(command, input=stdin, capture_output=True, timeout=300)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
    return done.stdout


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The command for a program, by its name."""
    if command := os.environ.get("PARITREE_PROGRAMS"):
        return lambda name: shlex.split(command.format(name))
    folder = shutil.copytree(PROGRAMS, tmp_path_factory.mktemp("embed") / "programs")
    if prefix := os.environ.get("PARITREE_PREFIX"):
        call("cmake", "-S", folder, "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}")
        call("cmake", "--build", folder)
        return lambda name: [folder / name]
    library = Path(paritree.get_library())
    flags = [f"-I{paritree.get_include()}", library, f"-Wl,-rpath,{library.parent}", "-pthread"]
    for source in [*folder.glob("*.c"), *folder.glob("*.cpp")]:
        compiler = ("cc", "-std=c99") if source.suffix == ".c" else ("c++", "-std=c++17")
        call(*compiler, "-pedantic-errors", source, *flags, "-o", source.with_suffix(""))
    return lambda name: [folder / name]


class Rows:
    def __init__(self, count, n_classes=2, n_groups=2, n_jobs=4):
        rng = np.random.default_rng(count)
        self.groups = rng.integers(n_groups, size=count, dtype=np.int32)
        self.X = {
            "income": rng.normal(self.groups, size=count).round(2),
            "age": rng.integers(18, 70, count).astype(float),
            "debt": np.where(rng.random(count) < 0.2, np.nan, rng.random(count).round(1)),
            "job": rng.integers(n_jobs, size=count, dtype=np.int32),
            "region": rng.integers(3, size=count, dtype=np.int32),
        }
        score = self.X["income"] + np.isnan(self.X["debt"]) + 2 * (self.X["job"] % 4 == 1)
        ranks = (score + rng.normal(size=count)).argsort().argsort()
        self.y = (ranks * n_classes // count).astype(np.int32)
        self.weights = rng.integers(0, 8, count) / 4

    def run(self, program, *arguments):
        arrays = [np.int64(len(self.y)), *self.X.values(), self.y, self.groups, self.weights]
        stdin = b"".join(array.tobytes() for array in arrays)
        return json.loads(call(*program, *map(str, arguments), stdin=stdin))

    def fit(self, weighted=False, **params):
        model = paritree.FairTreeClassifier(categorical_features=CATEGORICAL, **params)
        weights = self.weights if weighted else None
        model.set_params(pos_label=params.get("pos_label", self.y.max()))
        return model.fit(self.X, self.y, weights, sensitive_features=self.groups)


def assert_same_tree(printed, model, rows):
    assert model.tree_.depth > 0
    for found, node in zip(printed["nodes"], model.tree_.nodes, strict=True):
        column, threshold, missing_left, *rest, categories = found
        assert [column, *rest] == [node.column, node.left, node.right, node.decision]
        if node.threshold is not None:
            assert (float(threshold), missing_left) == (node.threshold, node.missing_left)
        assert categories == ([] if node.is_leaf or node.threshold is not None else [*node.members])
    assert printed["decisions"] == model.predict(rows.X).tolist()
    for name in printed.keys() - {"nodes", "decisions"}:
        expected = getattr(model.result_, name)
        expected = np.nan if expected is None else expected
        assert float(printed[name]) == pytest.approx(expected, rel=1e-11, nan_ok=True), name


@pytest.mark.slow
@pytest.mark.parametrize(
    ("in_both", "in_python", "in_c"),
    [
        ({}, {}, {}),
        ({"max_depth": 3, "max_disparity": 0.05}, {}, {}),
        ({"max_disparity": 1 / 15, "weighted": 1}, {}, {}),
        ({"min_ratio": 0.8, "min_samples_leaf": 20}, {}, {"n_groups": 3}),
        ({"max_disparity": 0.1}, {"fairness": "equalized_odds"}, {"fairness": 3}),
        ({"max_disparity": 0.1}, {"fairness": "equal_opportunity"}, {"fairness": 1}),
        ({"min_ratio": 0.9}, {"fairness": "predictive_equality"}, {"fairness": 2}),
        (
            {"leaf_penalty": 0.01},
            {"selection_rate": (0.2, 0.3), "class_weight": {0: 1.5}},
            {"min_selection_rate": 0.2, "max_selection_rate": 0.3, "first_class_weight": 1.5},
        ),
        ({"max_disparity": 0.02}, {"pos_label": 0}, {"n_classes": 3, "first_class_is_positive": 1}),
    ],
)
def test_a_c_program_gets_the_tree_and_the_figures_that_python_gets(
    built, in_both, in_python, in_c
):
    rows = Rows(150, in_c.get("n_classes", 2), in_c.get("n_groups", 2))
    in_both = {"max_depth": 2, **in_both}
    model = rows.fit(**in_both, **in_python)
    printed = rows.run(built("fit"), *(word for pair in (in_both | in_c).items() for word in pair))
    assert_same_tree(printed, model, rows)


POLICY = {  # the parts that policy.c knows
    "costs": {},
    "weights": {},
    "parities": {
        "constraints": [
            Parity("group", max_disparity=0.1, fairness="equal_opportunity"),
            Parity("region", min_ratio=1, reference=2),
        ]
    },
    "totals": {
        "constraints": [SelectedTotal("age", at_most=1500), SelectedMean("income", at_least=1.25)]
    },
    "thresholds": {"thresholds": {"income": 0.75, "debt": [0.25, 0.5]}},
    "budgets": {"constraints": [ColumnBudget(2), ColumnBudget(3, {"income": 2, "job": 1.5})]},
    "listed": {"thresholds": {"job": [[3, 1], [0]]}},
    "monotone": {"monotonic_cst": {"income": -1, "age": 1}},
    "leaves": {"max_leaf_nodes": 3},
    "any_depth": {"max_leaf_nodes": 4, "max_depth": None},
}


@pytest.mark.parametrize(
    "parts", [*POLICY, "costs weights parities totals thresholds budgets leaves"]
)
def test_a_c_program_gets_the_tree_that_python_gets_under_a_policy(built, parts):
    rows, parts = Rows(150), parts.split()
    params = {name: value for part in parts for name, value in POLICY[part].items()}
    params["constraints"] = [rule for part in parts for rule in POLICY[part].get("constraints", ())]
    people = {"group": rows.groups, "region": np.where(rows.X["region"], rows.X["region"], np.nan)}
    data = {"sensitive_features": people if "parities" in parts else None}
    if "costs" in parts:
        data["costs"] = np.outer(rows.X["age"] * np.where(rows.y, -0.5, 0.75), [0, 1])
    if "weights" in parts:
        data["sample_weight"] = rows.weights * np.where(rows.groups, 1e-9, 1)
    model = paritree.FairTreeClassifier(2, categorical_features=CATEGORICAL, pos_label=1)
    model.set_params(**params)
    model.fit(rows.X, rows.y, **data)
    assert model.result_.objective != rows.fit(max_depth=2).result_.objective
    assert_same_tree(rows.run(built("policy"), *parts), model, rows)


@pytest.mark.parametrize("n_jobs", [6, 14])
@pytest.mark.parametrize("part", ["", "costs", "monotone", "three_classes"])
def test_c_chooses_the_sets_that_python_chooses(built, n_jobs, part):
    rows = Rows(150 + n_jobs, 3 if part == "three_classes" else 2, n_jobs=n_jobs)
    costs = np.outer(rows.X["age"] * np.where(rows.y, -0.5, 0.75), [0, 1])
    params = {"category_sets": True, "pos_label": rows.y.max(), **POLICY.get(part, {})}
    model = paritree.FairTreeClassifier(2, categorical_features=CATEGORICAL, **params)
    model.fit(rows.X, rows.y, costs=costs if part == "costs" else None)
    assert any(node.categories for node in model.tree_.nodes)
    assert_same_tree(rows.run(built("policy"), "sets", part or "plain"), model, rows)


@pytest.mark.parametrize("column", ["age", "region"])
@pytest.mark.parametrize("allowed", [0, 1])
def test_c_splits_on_a_copy_of_the_groups_only_if_told_to(built, column, allowed):
    rows = Rows(150)
    rows.X[column], rows.y = rows.groups.astype(rows.X[column].dtype), rows.groups
    printed = rows.run(built("fit"), "max_depth", 1, "split_on_sensitive", allowed)
    assert (printed["nodes"][0][0] == list(rows.X).index(column)) == allowed


@pytest.mark.slow
def test_a_cpp_program_with_threads_and_callbacks_gets_the_tree_that_python_gets(built):
    rows = Rows(2000)
    assert_same_tree(rows.run(built("host")), rows.fit(max_depth=2, max_disparity=0.05), rows)


def test_a_stream_restored_halfway_in_c_decides_as_an_unbroken_one_in_python(built):
    rows = Rows(8000)
    printed = rows.run(built("stream"))
    X = rows.X | {name: rows.X[name].astype(str) for name in CATEGORICAL}
    stream = paritree.FairHoeffdingTreeClassifier(
        criterion="info_gain", leaf="logistic", max_disparity=0.05, control="group"
    )
    run = paritree.prequential(stream, X, rows.y, sensitive_features=rows.groups)
    assert int(printed["nodes"]) == run.nodes > 1
    assert float(printed["disparity"]) == pytest.approx(run.disparity)
    assert float(printed["last_probability"]) == pytest.approx(stream.predict_proba(X)[-1, 1])
    assert printed["decisions"] == stream.predict(X, sensitive_features=rows.groups).tolist()


def test_every_misuse_gets_an_error_code(built):
    assert json.loads(call(*built("misuse"))) == {"version": paritree.__version__}


@pytest.mark.skipif(sys.platform != "linux", reason="reads an ELF library")
def test_the_library_exports_what_the_header_declares_and_nothing_else():
    header = Path(paritree.get_include(), "paritree", "paritree.h").read_text()
    declared = set(re.findall(r"^PARITREE_API .*?(\w+)\(", header, re.MULTILINE))
    symbols = call("nm", "--dynamic", "--defined-only", paritree.get_library()).decode()
    assert {line.split()[-1] for line in symbols.splitlines()} == declared


@pytest.mark.skipif(sys.platform != "linux", reason="reads an ELF library")
def test_the_library_takes_no_cpp_runtime_symbol_from_its_host():
    symbols = call("nm", "--dynamic", "--undefined-only", paritree.get_library()).decode()
    assert " U malloc" in symbols
    assert not re.findall(r" U (_Z|_Unwind|__gxx|__cxa_throw)\S*", symbols)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("cmake"), reason="CMake is not installed")
def test_a_project_that_embeds_the_sources_keeps_its_build_type(tmp_path):
    sources = Path(__file__).parents[2].as_posix()
    lines = ["cmake_minimum_required(VERSION 3.20)", "project(host C CXX)"]
    (tmp_path / "CMakeLists.txt").write_text(
        "\n".join([*lines, f'add_subdirectory("{sources}" p)'])
    )
    call("cmake", "-S", tmp_path, "-B", tmp_path / "build")
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (tmp_path / "build/CMakeCache.txt").read_text()
