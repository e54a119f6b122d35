import itertools
from collections import Counter

import numpy as np
import pytest
from scipy.sparse import csr_array

from oracles.cases import random_case
from oracles.dtip import transcribe
from paritree.problem.rules import Rules
from paritree.problem.task import read_task
from paritree.solvers.milp.program.assembly import assemble
from paritree.solvers.milp.program.formulate import formulate
from paritree.solvers.milp.program.rows import uniform_rows
from paritree.solvers.milp.program.size import size_of


def random_table(seed, n_classes):
    """Numbers with ties, numbers with gaps, a constant, and 1, 2, 3 and 5 categories."""
    draw = np.random.default_rng(seed)
    n = 40
    columns = [
        draw.integers(-3, 9, n) * 0.5,
        np.where(draw.random(n) < 0.3, np.nan, draw.integers(0, 3, n)),
        np.zeros(n),
        np.full(n, "a"),
        draw.choice(list("ab"), n),
        draw.choice(list("abc"), n, p=[0.15, 0.7, 0.15]),
        draw.choice(list("abcde"), n),
    ]
    # Few columns make many rows identical.
    kept = sorted(draw.choice(7, draw.integers(1, 8), replace=False))
    return [columns[i] for i in kept], draw.integers(0, n_classes, n), draw.integers(0, 2, n)


def variables_of(formulation):
    return [
        (name, *place)
        for name, block in formulation.blocks.items()
        for place in itertools.product(*map(range, block.shape))
    ]


def tally(rows):
    return Counter((frozenset(terms.items()), lower, upper) for terms, lower, upper in rows)


@pytest.mark.slow
@pytest.mark.parametrize("printed", [True, False])
@pytest.mark.parametrize("bound", [None, 0, 0.05])
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("depth", [0, 1, 2, 3])
def test_the_matrix_is_the_equations_entry_by_entry(depth, n_classes, bound, printed):
    for seed in range(4):
        columns, y, groups = random_table(10 * depth + seed, n_classes)
        X = {f"c{i}": column for i, column in enumerate(columns)}
        rules = Rules(max_disparity=bound, pos_label=n_classes - 1)
        task = read_task(X, y, rules=rules, sensitive_features=groups)
        formulation = formulate(task.under(max_depth=depth), printed=printed)
        rows = assemble(formulation, threads=1 + seed).rows
        expected = transcribe(
            [column.tolist() for column in columns],
            y.tolist(),
            depth,
            groups=groups.tolist(),
            bound=bound,
            printed=printed,
        )

        variables = variables_of(formulation)
        written = []
        for first, last, *sides in zip(
            rows.start[:-1], rows.start[1:], rows.lower, rows.upper, strict=True
        ):
            terms = {variables[rows.index[at]]: rows.value[at] for at in range(first, last)}
            assert len(terms) == last - first
            written.append((terms, *sides))
        assert tally(written) == tally(expected.rows)
        costs, offset = formulation.objective()
        assert costs.tolist() == [expected.cost[name] for name in variables]
        assert offset == expected.offset


@pytest.mark.slow
@pytest.mark.parametrize("printed", [True, False])
@pytest.mark.parametrize("depth", [0, 1, 3])
def test_the_size_is_known_before_the_matrix_is_built(depth, printed):
    for seed in range(10):
        case = random_case(seed, depth, n_rows=600)
        rules = Rules(**{name: value for name, value in case.params.items() if name != "max_depth"})
        X = {**case.X, "distinct": np.arange(600.0)}
        task = read_task(X, case.y, case.weights, rules=rules, sensitive_features=case.groups)
        formulation = formulate(task.under(max_depth=depth), printed=printed)
        if seed % 2:  # rows that call for more blocks
            on_all = [[block.first for block in formulation.blocks.values()]]
            formulation = formulation.adding([uniform_rows((on_all, 1), lower=0)])
        size, matrix = size_of(formulation), assemble(formulation)
        assert len(matrix.lower) <= size.columns
        assert len(matrix.rows) <= size.rows
        assert len(matrix.rows.index) <= size.nonzeros
        if depth == 3:
            assert size.nonzeros < 1.2 * len(matrix.rows.index)
        rows = matrix.rows
        shape = len(rows), len(matrix.lower)
        csr_array((rows.value, rows.index, rows.start), shape).check_format(full_check=True)


def test_identical_rows_share_their_variables():
    X = np.tile([[1.0, 5.0], [2.0, 5.0], [1.0, 7.0]], (100, 1))
    y = np.arange(300) % 2
    task = read_task(X, y, rules=Rules())
    assert len(formulate(task.under(max_depth=2)).observations) == 3
    assert (
        len(formulate(task.under(max_depth=2), printed=True).observations) == 6
    )  # (8) needs one label


def test_rows_are_told_apart_however_many_columns_they_have():
    X = np.eye(150)
    task = read_task(np.vstack([X, X]), np.arange(300) % 2, rules=Rules())
    assert formulate(task.under(max_depth=1)).observations.of_row.tolist() == 2 * list(range(150))
