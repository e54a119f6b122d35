"""Algorithm 1, and the cases in which the thesis as printed goes wrong."""

import numpy as np
import pytest
from scipy import optimize

from oracles.brute_force import BruteForce
from oracles.cases import random_case
from oracles.dtip import transcribe
from paritree import LimitWarning, NoTreeFoundError, _core, milp
from paritree.problem.rules import Rules
from paritree.problem.task import read_task
from paritree.solvers.milp.program.assembly import assemble
from paritree.solvers.milp.program.formulate import formulate
from paritree.solvers.milp.program.full_tree import from_nodes, to_nodes
from paritree.solvers.milp.program.verdict import judge

pytestmark = pytest.mark.usefixtures("in_process")


def transformed(values, labels, **options):
    task = read_task({"x": np.array(values, float)}, np.array(labels), rules=Rules())
    formulation = formulate(task.under(max_depth=1), **options)
    observations = formulation.observations
    return formulation.attributes.values(0, observations.levels[0, observations.of_row]).tolist()


def test_values_become_ranks_with_the_commonest_at_zero():
    assert transformed([0.5, 70, -3, 70, 1e9, 2], [0, 1, 0, 1, 0, 1]) == [-2, 0, -3, 0, 1, -1]


def test_a_chain_of_merges_is_followed_to_its_end():
    values, labels = [1, 2, 3, 4, 5, 5, 6, 7, np.nan], [0, 0, 0, 1, 1, 0, 1, 1, 1]
    assert transformed(values, labels, merge_neighbours=True) == [0, 0, 0, 1, 2, 2, 3, 3, 4]


def test_a_tree_comes_back_in_the_users_units():
    X = {"income": np.array([1200.5, 1800, 2950, 3100, 9000, 9000])}
    tree, _ = milp.build(X, list("nnnyyy"), max_depth=1).solve(warm_start_mip=False)
    assert tree.nodes[0].threshold == 3000


@pytest.mark.slow
@pytest.mark.parametrize("printed", [False, True])
@pytest.mark.parametrize("depth", [1, 2, 3, 4])
def test_the_searchs_tree_is_a_feasible_solution_with_the_same_decisions(depth, printed):
    checked = 0
    for seed in range(25):
        case = random_case(seed, depth)
        rules = Rules(**{name: value for name, value in case.params.items() if name != "max_depth"})
        task = read_task(case.X, case.y, case.weights, rules=rules, sensitive_features=case.groups)
        found = _core.search(task.problem, depth, time_limit=0.2)
        if found.nodes is None:
            continue
        checked += 1
        formulation = formulate(task.under(max_depth=depth), printed=printed)
        tree, matrix = from_nodes(formulation, found.nodes), assemble(formulation)
        solution = np.zeros(len(matrix.lower))
        verdict = judge(formulation, tree)
        solution[: formulation.n_columns] = verdict.solution
        for inequality in matrix.inequalities:
            inequality.fill_carries(solution)
        assert matrix.rows.hold(solution)
        assert np.all((matrix.lower <= solution) & (solution <= matrix.upper))
        assert (verdict.objective, verdict.broken) == (found.objective, None)

        encoded = task.dataset.encoded
        before, after = (
            nodes["decision"][_core.apply_columns(nodes, encoded.columns, encoded.n_rows)]
            for nodes in (found.nodes, to_nodes(formulation, tree))
        )
        assert before.tolist() == after.tolist()
    assert checked > 10


def optimum_of(program):
    """Solve a transcribed program with SciPy. None if it is infeasible."""
    names = sorted({name for terms, _, _ in program.rows for name in terms})
    matrix = [[terms.get(name, 0) for name in names] for terms, _, _ in program.rows]
    _, lower, upper = zip(*program.rows, strict=True)
    free = np.array([name[0] == "threshold" for name in names])
    return optimize.milp(
        [program.cost[name] for name in names],
        integrality=np.ones(len(names)),
        bounds=(np.where(free, -np.inf, 0), np.where(free, np.inf, 1)),
        constraints=(matrix, lower, upper),
    ).fun


@pytest.mark.parametrize(("bound", "as_printed"), [(None, 2), (0.05, None)])
def test_the_printed_big_m_forbids_a_node_that_does_not_split(bound, as_printed):
    problem = {"columns": [[0, 0, 1, 1]], "labels": [1] * 4, "k": 1, "groups": [0, 0, 1, 1]}
    assert optimum_of(transcribe(**problem, bound=bound, missing_one=True)) == as_printed
    assert optimum_of(transcribe(**problem, bound=bound)) == 0

    # One class alone is refused as input, so a second one is added at no cost.
    for formulation in ("printed", "tight"):
        _, result = milp.build(
            {"x": np.array([0, 0, 1, 1, 1])},
            [1, 1, 1, 1, 0],
            sensitive_features=[0, 0, 1, 1, 1],
            class_weight={0: 0},
            max_depth=1,
            max_disparity=bound,
            formulation=formulation,
        ).solve(warm_start_mip=False)
        assert (result.status, result.objective, result.leaves) == ("optimal", 0, 1)


LOSSY_MERGES = [
    (
        np.array([(3, 3), (0, 2), (1, 3), (1, 0), (2, 3), (2, 0), (3, 1)]),
        [1, 0, 0, 1, 0, 0, 0],
        {"max_depth": 2},
        (0, 1),
    ),
    (
        np.array([[5], [5], [0], [3], [4], [3]]),
        [0, 0, 1, 1, 0, 1],
        {"max_depth": 1, "max_disparity": 0, "sensitive_features": [0, 1, 0, 1, 0, 1]},
        (1, 3),
    ),
]


@pytest.mark.parametrize(("X", "y", "options", "errors"), LOSSY_MERGES)
def test_merging_neighbours_can_lose_the_optimum_and_so_proves_nothing(X, y, options, errors):
    _, exact = milp.build(X, y, **options).solve(warm_start_mip=False)
    with pytest.warns(LimitWarning, match="merging neighbouring values"):
        _, merged = milp.build(X, y, **options, merge_neighbours=True).solve(warm_start_mip=False)
    assert (exact.errors, merged.errors) == errors
    assert exact.status == "optimal"
    assert (merged.status, merged.lower_bound) == ("unproved", 0)


def test_merging_neighbours_never_proves_infeasibility():
    X, y = {"x": np.arange(4)}, [0, 0, 0, 1]
    options = {"max_depth": 1, "selection_rate": (0.5, 0.5), "pos_label": 1}
    assert milp.build(X, y, **options).solve(warm_start_mip=False)[1].errors == 1
    with pytest.warns(LimitWarning), pytest.raises(NoTreeFoundError):
        milp.build(X, y, **options, merge_neighbours=True).solve(warm_start_mip=False)


@pytest.mark.filterwarnings("ignore::paritree.LimitWarning")
def test_a_tree_over_merged_neighbours_still_meets_its_bound():
    for seed in range(10):
        case = random_case(seed, 1, ["max_disparity"])
        tree, _ = milp.build(
            case.X,
            case.y,
            case.weights,
            sensitive_features=case.groups,
            merge_neighbours=True,
            **case.params,
        ).solve()
        assert BruteForce(case).accepts(tree.predict(case.X).tolist(), tree.apply(case.X))
