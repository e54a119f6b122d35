import itertools

import highspy
import numpy as np
import pytest

from oracles.brute_force import BruteForce
from oracles.cases import Case, random_case
from paritree import FairTreeClassifier, InfeasibleError, ParitreeWarning, milp

pytestmark = pytest.mark.usefixtures("in_process")

COSTS = {"scan": 0.5, "blood": 0.2, "age": 0.1}


@pytest.fixture
def clinic():
    """The label needs both tests, and age is a weak stand-in."""
    scan, blood = np.array(list(itertools.product([0.0, 1.0, 2.0], [0.0, 1.0])) * 3).T
    y = ((scan > 0) & (blood > 0)).astype(int)
    age = np.where(np.arange(18) % 5 == 0, 1 - y, y).astype(float)
    X = {"scan": scan, "blood": blood, "age": age}
    return Case(X, y, np.arange(18) // 9, params={"max_depth": 2, "max_disparity": 0.25})


def build(case, **more):
    options = {"sensitive_features": case.groups, **case.params, **more}
    return milp.build(case.X, case.y, case.weights, **options)


def only(case, names):
    return Case({name: case.X[name] for name in names}, case.y, case.groups, None, case.params)


def best_among(case, allowed):
    subsets = (names for size in range(4) for names in itertools.combinations(case.X, size))
    return min(BruteForce(only(case, names)).optimum() for names in subsets if allowed(names))


def names_used(tree):
    return [tree.schema.names[column] for column in tree.used_columns]


@pytest.mark.parametrize("formulation", ["tight", "printed"])
@pytest.mark.parametrize("budget", [0, 0.1, 0.3, 0.7])
def test_a_budget_on_the_cost_of_the_features(clinic, budget, formulation):
    def affordable(names):
        return sum(COSTS[name] for name in names) <= budget + 1e-9

    program = build(clinic, formulation=formulation)
    program.add_rows(program.uses(*COSTS), list(COSTS.values()), upper=budget)
    tree, result = program.solve()
    assert affordable(names_used(tree))
    assert (result.status, result.errors) == ("optimal", best_among(clinic, affordable))


def test_two_columns_that_may_not_both_appear(clinic):
    program = build(clinic)
    free, free_result = program.solve()
    assert names_used(free) == ["scan", "blood"]

    program.add_rows(program.uses("age"), upper=1)
    program.add_rows([program.uses("scan", "age"), program.uses("scan", "blood")], upper=[2, 1])
    broken = r"row 2 of 2 from call 2 of add_rows \(its sum over uses is 2, against upper=1\)"
    with pytest.warns(ParitreeWarning, match=f"The start is discarded, since it breaks {broken}"):
        tree, result = program.solve(start=free)
    assert not {"scan", "blood"} <= set(names_used(tree))
    assert result.errors == best_among(clinic, lambda names: not {"scan", "blood"} <= set(names))
    assert (result.status, result.proved_by) == ("optimal", "search")
    assert result.errors > free_result.errors


def test_a_column_that_needs_a_barred_one_is_barred_in_the_search(clinic):
    program = build(clinic)
    program.add_rows(program.uses("scan", "age"), [1, -1], upper=0)
    program.add_rows(program.uses("age"), -1, lower=0)
    _, result = program.solve()
    assert result.errors == best_among(clinic, lambda names: set(names) <= {"blood"})
    assert (result.status, result.proved_by) == ("optimal", "search")


def test_a_limit_on_work_stops_a_solve(clinic):
    with pytest.warns(ParitreeWarning, match="work limit"):
        assert build(clinic).solve(work_limit=1)[1].status == "work_limit"


def test_a_start_may_be_fitted_on_some_of_the_columns(clinic, capsys):
    start = only(clinic, ["age", "blood"]).fit(FairTreeClassifier)
    build(clinic).solve(start=start, warm_start_mip=False, verbose=True)
    log = capsys.readouterr().err
    assert f"from a tree with the objective {start.result_.errors}." in log
    first_node = next(line for line in log.splitlines() if " 0.00% " in line)
    assert first_node.split("0.00%")[1].split()[1] == str(start.result_.errors)  # HiGHS's best


def test_a_discarded_start_names_the_rule_that_it_breaks(clinic):
    start = clinic.fit(FairTreeClassifier)
    with pytest.warns(ParitreeWarning, match="since it breaks selection_rate"):
        _, result = build(clinic, selection_rate=(0.6, 1), pos_label=1).solve(start=start)
    assert result.selection_rate >= 0.6


def test_a_row_over_merged_rows_counts_each_of_them(clinic):
    program = build(clinic, max_disparity=None)
    program.add_rows(program.blocks["selected"][program.observation_of_row], lower=9)
    tree, result = program.solve()
    floor = Case(clinic.X, clinic.y, clinic.groups, None, {"max_depth": 2})
    floor.params["selection_rate"] = (0.5, 1)
    assert tree.predict(clinic.X).sum() >= 9
    assert result.errors == BruteForce(floor).optimum()


def test_a_matrix_of_columns_adds_a_row_for_each_line(clinic):
    program = build(clinic)
    scans = np.array(program.attribute_columns) == "scan"
    program.add_rows(program.blocks["feature"][:, scans], upper=[1, 0, 0])
    tree, result = program.solve()
    assert result.errors == 0
    assert [node.column for node in tree.nodes if not node.is_leaf] == [0, 1]


@pytest.mark.parametrize("warm", [True, False])
def test_a_split_that_a_row_asks_for_is_kept_though_it_decides_nothing(warm):
    X = {"noise": np.array([10.0, 30.0] * 4), "signal": np.repeat([0.0, 1.0], 4)}
    program = milp.build(X, X["signal"], max_depth=2, leaf_penalty=0.125)
    program.add_rows(program.blocks["feature"][0, 0], lower=1)
    tree, result = program.solve(warm_start_mip=warm)
    assert (tree.nodes[0].column, tree.nodes[0].threshold, tree.n_leaves) == (0, 20, 4)
    assert (result.status, result.errors, result.objective) == ("optimal", 0, 3)
    assert program.solve(start=tree, warm_start_mip=warm)[0] == tree


def test_the_neighbourhoods_find_a_tree_where_the_matrix_would_not_fit():
    draw = np.random.default_rng(0)
    X = {name: draw.integers(0, 8, 3000).astype(float) for name in ("a", "b", "c")}
    X["noise"] = draw.integers(0, 300, 3000).astype(float)
    y = (X["a"] > 4) & (X["b"] > 2)
    program = milp.build(X, y, max_depth=3, memory_limit=40)
    program.add_rows(program.blocks["feature"][0, 3], lower=1)
    program.add_rows(program.blocks["threshold"][0], lower=5, upper=5)
    with pytest.raises(ValueError, match="over the memory limit"):
        program.solve(warm_start_mip=False)
    tree, result = program.solve()
    assert (result.status, result.proved_by, result.errors) == ("optimal", "both", 0)
    assert tree.nodes[0].column == 3
    assert int(tree.nodes[0].threshold) == np.bincount(X["noise"].astype(int)).argmax() + 5

    program.add_rows(program.uses("noise"), upper=0)
    with pytest.raises(InfeasibleError, match="add_rows"):
        program.solve()


def test_infeasible_rows_are_named(clinic):
    program = build(clinic, selection_rate=(0.2, 0.8), pos_label=1)
    program.add_rows(program.blocks["split"], upper=0)
    with pytest.raises(InfeasibleError, match="add_rows") as caught:
        program.solve()
    assert caught.value.constraints == ("max_disparity", "selection_rate", "add_rows")


def optimum_in(path):
    highs = highspy.Highs()
    for option in {"output_flag": False, "threads": 1, "mip_rel_gap": 0.0}.items():
        highs.setOptionValue(*option)
    assert highs.readModel(str(path)) == highspy.HighsStatus.kOk
    highs.run()
    assert highs.getModelStatus() == highspy.HighsModelStatus.kOptimal
    return highs.getObjectiveValue()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["tree.mps", "tree.LP"])
def test_a_written_file_has_the_same_optimum(clinic, tmp_path, name):
    banned = build(clinic)
    banned.add_rows(banned.uses("scan", "blood"), upper=1)
    rules = ["max_disparity", "class_weight", "leaf_penalty", "min_samples_leaf"]
    weighted = [random_case(seed, 1, rules, weighted=True) for seed in range(4)]
    forced = build(clinic, formulation="printed", leaf_penalty=0.05)
    forced.add_rows(forced.blocks["split"], lower=3)
    forced.add_rows(forced.blocks["error"], lower=1)
    weighted[0].weights = weighted[0].weights * np.sqrt(np.arange(len(weighted[0].y)) + 1)
    for program in (banned, forced, build(clinic, formulation="printed"), *map(build, weighted)):
        program.write(tmp_path / name)
        assert optimum_in(tmp_path / name) == pytest.approx(program.solve()[1].objective)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert "uses_0" in (tmp_path / name).read_text()


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ([0.5], {"upper": 1}, "column numbers"),
        ([], {"upper": 1}, "not empty"),
        ([2**32], {"upper": 1}, "must lie from 0"),
        ([-1], {"upper": 1}, "must lie from 0"),
        ([0], {}, "without a bound"),
        ([0], {"lower": 2, "upper": 1}, "No sum lies between"),
        ([0], {"upper": np.nan}, "upper holds NaN"),
        ([0], {"coefficients": np.nan, "upper": 1}, "coefficients holds NaN"),
        ([0], {"coefficients": np.inf, "upper": 1}, "Rescale"),
        ([0, 1], {"coefficients": [1, 2, 3], "upper": 1}, "shape"),
    ],
)
def test_a_bad_row_is_refused_and_not_kept(clinic, columns, options, message):
    program = build(clinic)
    before = repr(program)
    with pytest.raises(ValueError, match=message):
        program.add_rows(columns, **options)
    assert repr(program) == before


@pytest.mark.parametrize("warm", [True, False])
def test_coefficients_that_cancel_leave_nothing(warm):
    program = milp.build({"a": [0, 0, 0, 1, 1, 1]}, [0, 0, 1, 1, 1, 0], max_depth=1)
    selected = program.blocks["selected"][program.observation_of_row]
    program.add_rows(selected, [0.1, 0.2, -0.3, 0.1, 0.1, 0.1], upper=0.25)
    assert program.solve(warm_start_mip=warm)[1].errors == 3


@pytest.mark.parametrize("scale", [1e-8, 1e-30, 1e12])
def test_a_row_means_the_same_at_any_scale(scale):
    X, y = {"a": np.arange(16)}, np.arange(16) > 7
    program = milp.build(X, y, max_depth=1)
    program.add_rows(program.blocks["selected"], scale, lower=3 * scale, upper=3 * scale)
    tree, result = program.solve(warm_start_mip=False)
    assert (result.status, result.errors, tree.predict(X).sum()) == ("optimal", 5, 3)


def test_other_mistakes_name_their_remedy(clinic, tmp_path):
    program = build(clinic, max_depth=1)
    with pytest.raises(ValueError, match="Did you mean 'blood'"):
        program.uses("blod")
    with pytest.raises(ValueError, match=r"\.mps or \.lp"):
        program.write(tmp_path / "tree.mps.gz")
    with pytest.raises(FileNotFoundError, match="absent"):
        program.write(tmp_path / "absent" / "tree.mps")
    with pytest.raises(ValueError, match="Did you mean 'printed'"):
        build(clinic, formulation="print")
    with pytest.raises(TypeError, match="Tree or a fitted model"):
        program.solve(start=[1, 2])
    deep = clinic.fit(FairTreeClassifier)
    with pytest.raises(ValueError, match="depth 2, over max_depth=1"):
        program.solve(start=deep)
    with pytest.raises(ValueError, match="split on 'scan'"):
        build(only(clinic, ["blood"])).solve(start=deep)


def test_a_sensitive_column_is_no_attribute():
    X, y = {"sex": list("FMFMFM"), "x": [1, 2, 3, 4, 5, 6]}, [0, 1, 0, 1, 1, 1]
    given = {"sensitive_features": X["sex"], "max_depth": 1}
    program = milp.build(X, y, **given)
    assert program.attribute_columns == ("x",)
    assert program.solve(warm_start_mip=False)[1].errors == program.solve()[1].errors == 1
    assert milp.build({"sex": X["sex"]}, y, **given).solve()[1].leaves == 1


def test_a_parameter_of_the_solve_is_refused_by_build():
    with pytest.raises(TypeError, match="no parameter 'time_limit'"):
        milp.build({"x": [1, 2]}, [0, 1], time_limit=1)
