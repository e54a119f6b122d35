"""HiGHS in its child process: the limits, and what is left when it stops or misleads."""

import json
import os
import select
import signal
import subprocess
import sys
import tempfile
import threading
from functools import partial

import numba
import numpy as np
import pytest

from paritree import FairTreeClassifier, FitInterrupted, LimitWarning, milp
from paritree.budget import start_budget
from paritree.fitting import fit as fitting
from paritree.fitting.settings import Settings
from paritree.problem.cases import Cases
from paritree.problem.rules import Rules
from paritree.problem.task import read_task
from paritree.solvers.milp import solver, state
from paritree.solvers.milp.highs import rounds
from paritree.solvers.milp.highs.child import Child
from paritree.solvers.milp.program import kernels, size
from paritree.solvers.milp.program.formulate import formulate
from paritree.solvers.milp.program.rows import uniform_rows
from paritree.solvers.run import attempt, deliver

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")

draw = np.random.default_rng(0)
X = draw.integers(0, 40, (400, 4)).astype(float)
GROUPS = draw.integers(0, 2, 400)
Y = (X[:, 0] + 10 * GROUPS + draw.normal(0, 10, 400) > 25).astype(int)
HARD = {"max_depth": 2, "max_disparity": 0.02, "n_jobs": 1}  # HiGHS needs far over a minute


@pytest.fixture(scope="module")
def optimum():
    return FairTreeClassifier(**HARD).fit(X, Y, sensitive_features=GROUPS).result_.errors


@pytest.fixture
def children(monkeypatch, tmp_path):
    """The processes that a test starts. None may outlive it or leave a file."""
    started = []

    class Watched(Child):
        def __init__(self):
            super().__init__()
            started.append(self._process)

    monkeypatch.setattr(state, "Child", Watched)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.chdir(tmp_path)
    yield started
    assert all(process.returncode is not None for process in started)
    assert not list(tmp_path.iterdir())


def fit(progress=None, **params):
    settings = Settings(**{**HARD, "solver": "highs", **params})
    return fitting.fit(Cases(X, Y, sensitive_features=GROUPS), settings, progress).result


def solve_with_a_row(block, progress, time_limit=60):
    """At most one variable of a block may be 1, which the search's tree does not meet."""
    task = read_task(X, Y, rules=Rules(max_depth=2, max_disparity=0.02), sensitive_features=GROUPS)
    formulation = formulate(task)
    row = uniform_rows(([formulation.blocks[block].columns.ravel()], 1), upper=1)
    solve = partial(solver.solve_highs, formulation=formulation.adding([row]))
    budget = start_budget(time_limit, None, 1, progress)
    return deliver(attempt(solve, task, budget).require(budget), {}).result


def once_highs_runs(action):
    def progress(standing):
        if standing.solver == "highs":
            action()

    return progress


def test_the_searchs_proof_needs_neither_a_matrix_nor_a_child(children):
    searched = FairTreeClassifier(**HARD).fit(X, Y, sensitive_features=GROUPS)
    solved = FairTreeClassifier(**HARD, solver="highs").fit(X, Y, sensitive_features=GROUPS)
    result = solved.result_
    assert (result.status, result.solver, result.proved_by) == ("optimal", "highs", "search")
    assert solved.tree_ == searched.tree_

    rules = {"max_depth": 2, "max_disparity": 0.02, "sensitive_features": GROUPS}
    program = milp.build(X, Y, **rules, memory_limit=5)  # too little for the matrix
    program.add_rows(program.blocks["split"], lower=1)
    tree, result = program.solve()
    assert (result.status, result.proved_by, tree) == ("optimal", "search", searched.tree_)
    assert not children


@pytest.mark.slow
def test_the_command_line_solves_cold(tmp_path):
    path = tmp_path / "loans.csv"
    path.write_text(
        "income,paid\n" + "".join(f"{i % 9},{int(i % 9 > 3 or i == 0)}\n" for i in range(30))
    )
    command = [sys.executable, "-m", "paritree", "fit", str(path), "--target", "paid", "--json"]
    command += ["--depth", "1", "--solver", "highs", "--no-warm-start-mip", "--verbose"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    result = json.loads(done.stdout)
    assert (result["status"], result["errors"], result["lower_bound"]) == ("optimal", 1, 1)
    assert result["proved_by"] == "highs"
    assert "Running HiGHS" in done.stderr
    assert "Starting HiGHS from a tree" not in done.stderr


@posix
@pytest.mark.parametrize("block", [None, "feature"])
def test_the_time_limit_holds_when_highs_never_answers(children, optimum, block):
    freeze = once_highs_runs(lambda: children[0].send_signal(signal.SIGSTOP))
    cold = partial(fit, warm_start_mip=False)
    with pytest.warns(LimitWarning, match="time limit") as warned:
        result = (partial(solve_with_a_row, block) if block else cold)(freeze, time_limit=1)
    assert (result.status, result.proved_by) == ("time_limit", None)
    if block:
        assert result.lower_bound == optimum
        assert f"call 1 of add_rows (its sum over {block} is" in str(warned[0].message)


def test_ctrl_c_between_the_solvers_keeps_the_tree_and_the_bound(children, optimum):
    with pytest.raises(FitInterrupted) as caught:
        solve_with_a_row("feature", once_highs_runs(lambda: signal.raise_signal(signal.SIGINT)))
    result = caught.value.model.result
    assert (result.status, result.lower_bound) == ("interrupted", optimum)


@pytest.mark.slow
def test_ctrl_c_keeps_the_best_tree_that_highs_has_reported(children):
    constant = min(np.bincount(Y))
    timer = threading.Timer(0.02, signal.raise_signal, [signal.SIGINT])  # while the fit waits

    def progress(standing):
        if standing.objective < constant and timer.ident is None:
            timer.start()

    with pytest.raises(FitInterrupted) as caught:
        fit(progress, max_depth=1, max_disparity=None, warm_start_mip=False, time_limit=None)
    result = caught.value.model.result
    assert result.status == "interrupted"
    assert result.errors < constant


@pytest.mark.slow
def test_a_start_up_hook_that_prints_does_not_disturb_the_child(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("print('Welcome\\nback', end='', flush=True)")
    monkeypatch.syspath_prepend(tmp_path)
    model = FairTreeClassifier(1, solver="highs", warm_start_mip=False, n_jobs=1).fit(
        X[:20], Y[:20]
    )
    assert model.result_.status == "optimal"


@pytest.mark.parametrize("block", [None, "feature"])
def test_a_killed_child_leaves_the_best_tree(children, optimum, block):
    kill = once_highs_runs(lambda: children[0].kill())
    with pytest.warns(LimitWarning, match="HiGHS's process"):
        result = solve_with_a_row(block, kill) if block else fit(kill, warm_start_mip=False)
    assert (result.status, result.lower_bound) == ("interrupted", optimum if block else 0)
    assert result.errors <= min(np.bincount(Y))


@posix
@pytest.mark.slow
def test_the_child_ends_when_its_parent_is_killed():
    script = """
import numpy as np, os, signal, sys
from paritree.budget import Budget
from paritree.problem.rules import Rules
from paritree.problem.task import read_task
from paritree.solvers.milp import solver
from paritree.solvers.milp.highs import child

popen = child.subprocess.Popen
child.subprocess.Popen = lambda *args, **options: popen(*args, **options, pass_fds=[os.dup(1)])
X = np.random.default_rng(0).random((500, 5))
task = read_task(X[:, 1:], X[:, 0] > 0.5, rules=Rules())
die = lambda line: "Solving" in line and os.kill(os.getpid(), 9)
solver.solve_highs(task, Budget(), warm=False, log=die)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        assert parent.wait() == -signal.SIGKILL
        # The child holds this pipe open for as long as it lives.
        assert select.select([parent.stdout], [], [], 30)[0]
        assert parent.stdout.read() == b""


@pytest.mark.skipif(sys.platform != "linux", reason="the child's memory is read from /proc")
@pytest.mark.slow
def test_highs_is_stopped_when_it_grows_past_the_memory_limit(children, monkeypatch):
    monkeypatch.setattr(size.Size, "memory", 0)  # as if the estimate had been too low
    with pytest.warns(LimitWarning, match="memory limit"):
        assert fit(memory_limit=1, warm_start_mip=False).status == "memory_limit"


def test_a_program_that_is_too_large_is_refused_before_anything_starts(children):
    with pytest.raises(ValueError, match=r"[\d,]+ nonzeros.*limit of 5 MB.*Use the search"):
        fit(max_depth=5, memory_limit=5, warm_start_mip=False)
    with pytest.raises(ValueError, match=r"at most 2,147,483,647 nonzeros.*Use the search"):
        milp.build(X, Y, max_depth=20, memory_limit=10**12)
    assert not children


@pytest.mark.usefixtures("in_process")
@pytest.mark.parametrize(
    ("bound", "verdict"), [(0, "infeasible"), (400, "finished"), (0, "finished")]
)
def test_an_answer_that_a_known_tree_contradicts_is_no_proof(monkeypatch, bound, verdict):
    def mislead(self, *_):
        self.send("bound", bound)
        return verdict

    monkeypatch.setattr(rounds.Rounds, "solve", mislead)
    with pytest.warns(LimitWarning, match="without a proof"):
        result = fit(warm_start_mip=False)
    assert (result.status, result.errors, result.lower_bound) == (
        "unproved",
        min(np.bincount(Y)),
        0,
    )


@pytest.mark.parametrize(("n_values", "trusted"), [(100_000, True), (100_002, False)])
def test_a_bound_is_not_trusted_past_what_highs_can_resolve(n_values, trusted):
    x = np.arange(n_values)
    task = read_task({"x": x}, x % 2, rules=Rules())
    assert (formulate(task.under(max_depth=1)).doubt is None) == trusted


def test_a_cache_of_kernels_that_cannot_be_read_costs_only_time(monkeypatch, tmp_path):
    def double(values):
        values *= 2

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    values = np.ones(1)
    kernels._kernel(double)(values)
    (index,) = tmp_path.rglob("*.nbi")
    index.write_bytes(b"")  # as a crash may leave it
    kernels._kernel(double)(values)
    assert values == 4


def test_building_loads_neither_numba_nor_highs():
    script = (
        "import sys, paritree; paritree.milp.build([[0], [1]], [0, 1]);"
        "assert not {'numba', 'highspy', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
