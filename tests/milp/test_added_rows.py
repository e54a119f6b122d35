"""Rows on every block, against a list of all the trees of a small table."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

from oracles.dtip import attributes_of
from paritree import InfeasibleError, milp
from paritree.solvers.milp.program.rows import uniform_rows

pytestmark = pytest.mark.usefixtures("in_process")

N_ROWS = 10
GROUPS = np.arange(N_ROWS) % 2
BLOCKS = (
    *("feature", "threshold", "prediction", "path", "error"),
    *("selected", "member", "split", "uses"),
)


class Table:
    """A seeded problem, and the variables and the objective of each of its trees."""

    def __init__(self, seed, blocks):
        self.draw = draw = np.random.default_rng([seed, *map(BLOCKS.index, blocks)])
        self.X = {
            "number": draw.permutation(np.arange(N_ROWS) % 3).astype(float),
            "gaps": draw.permutation(np.resize([0.0, 1.0, np.nan], N_ROWS)),
            "kind": draw.permutation(np.resize(list("ab"), N_ROWS)),
        }
        self.n_classes, self.depth = (3, 1) if seed % 4 == 3 else (2, 2)
        self.y = draw.permutation(np.arange(N_ROWS) % self.n_classes)
        self.params = {
            "max_depth": self.depth,
            "pos_label": self.n_classes - 1,
            "max_disparity": draw.choice([0.2, 0.4, 1]),
            "min_samples_leaf": 2 if "member" in blocks else 1,
            "leaf_penalty": draw.choice([0, 0.05]),
            "formulation": "printed" if "error" in blocks or seed % 3 == 2 else "tight",
        }
        self.program = milp.build(self.X, self.y, sensitive_features=GROUPS, **self.params)
        by_column = [attributes_of(column.tolist()) for column in self.X.values()]
        self.column = [number for number, own in enumerate(by_column) for _ in own]
        self.values = np.array([attribute for own in by_column for attribute in own])
        trees = [
            tree for shape in self._shapes(0, np.arange(N_ROWS)) for tree in self._trees(shape)
        ]
        self.solutions, self.objectives = (np.array(each) for each in zip(*trees, strict=True))

    def _shapes(self, node, rows):
        """Each way to split a node's rows, as a dict from node to (attribute, threshold)."""
        yield {}
        for attribute, values in enumerate(self.values if node < 2**self.depth - 1 else ()):
            for threshold in range(values.min(), values.max()):
                left, right = rows[values[rows] <= threshold], rows[values[rows] > threshold]
                if min(len(left), len(right)) >= self.params["min_samples_leaf"]:
                    sides = self._shapes(2 * node + 1, left), self._shapes(2 * node + 2, right)
                    for one, other in itertools.product(*sides):
                        yield {node: (attribute, threshold), **one, **other}

    def _trees(self, shape):
        blocks, observation = self.program.blocks, self.program.observation_of_row
        shared = np.zeros(max(block.max() for block in blocks.values()) + 1)
        for node, (attribute, threshold) in shape.items():
            shared[blocks["feature"][node, attribute]] = shared[blocks["split"][node]] = 1
            shared[blocks["threshold"][node]] = threshold
            shared[blocks["uses"][self.column[attribute]]] = 1
        leaves = np.zeros(N_ROWS, int)
        for row in range(N_ROWS):
            node = 0
            for level in range(self.depth):
                left = node not in shape or self.values[shape[node][0], row] <= shape[node][1]
                shared[blocks["path"][observation[row], level]] = left
                node = 2 * node + (1 if left else 2)
            leaves[row] = node - (2**self.depth - 1)
        if "member" in blocks:
            shared[blocks["member"][observation, leaves]] = 1
        for labels in itertools.product(range(self.n_classes), repeat=2**self.depth):
            given = np.array(labels)[leaves]
            selected = given == self.n_classes - 1
            gap = Fraction(abs(int(selected[::2].sum() - selected[1::2].sum())), N_ROWS // 2)
            if gap <= Fraction(str(self.params["max_disparity"])):
                solution = shared.copy()
                solution[blocks["prediction"][np.arange(len(labels)), labels]] = 1
                solution[blocks["selected"][observation]] = selected
                if "error" in blocks:
                    solution[blocks["error"][observation]] = given != self.y
                penalty = self.params["leaf_penalty"] * N_ROWS * len(shape)
                yield solution, np.sum(given != self.y) + penalty

    def add_random_rows(self, blocks, count):
        """Rows that mostly cut the best tree off. Gives the trees that meet them all."""
        draw, meets = self.draw, np.ones(len(self.solutions), bool)
        pool = np.concatenate([self.program.blocks[name].ravel() for name in blocks])
        for _ in range(count):
            columns = draw.choice(pool, draw.integers(2, 7))
            tenths = draw.choice([-13, -10, 1, 2, 10, 10, 30], len(columns))
            sums = self.solutions[:, columns] @ tenths
            best = sums[np.argmin(np.where(meets, self.objectives, np.inf))]
            bound = draw.choice([*np.unique(sums), sums.max() + 1])
            side = "upper" if bound < best else draw.choice(["lower", "lower", "both"])
            lower, upper = (
                (-np.inf if side == "upper" else bound),
                (np.inf if side == "lower" else bound),
            )
            self.program.add_rows(columns, tenths / 10, lower=lower / 10, upper=upper / 10)
            meets &= (lower <= sums) & (sums <= upper)
        return meets

    def check(self, meets, **options):
        """Gives who proved the optimum, or "infeasible"."""
        if not meets.any():
            with pytest.raises(InfeasibleError):
                self.program.solve(**options)
            return "infeasible"
        tree, result = self.program.solve(**options)
        assert (result.status, result.objective) == ("optimal", self.objectives[meets].min())
        # The tree that is returned is one of those that meet the rows, in all that shows.
        blocks, solutions = self.program.blocks, self.solutions[meets]
        selected = tree.predict(self.X) == self.n_classes - 1
        same = (solutions[:, blocks["selected"][self.program.observation_of_row]] == selected).all(
            1
        )
        same &= solutions[:, blocks["split"]].sum(axis=1) == tree.n_leaves - 1
        same &= (solutions[:, blocks["uses"]] == np.isin(range(3), tree.used_columns)).all(axis=1)
        assert same.any()
        return result.proved_by


@pytest.mark.slow
@pytest.mark.parametrize("block", BLOCKS)
def test_random_rows_on_a_block(block):
    endings = set()
    for seed in range(4):
        table = Table(seed, [block])
        meets = table.add_random_rows([block], 1 + seed % 2)
        endings.add(table.check(meets))
        if seed == BLOCKS.index(block) % 4:
            assert table.check(meets, warm_start_mip=False) in ("highs", "infeasible")
    assert endings - {"infeasible"}
    if block == "selected":
        assert endings <= {"search", "infeasible"}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_random_rows_across_blocks(seed):
    blocks = [BLOCKS[at] for at in np.random.default_rng(seed).choice(len(BLOCKS), 2, False)]
    table = Table(seed, blocks)
    meets = table.add_random_rows(blocks, 1)
    table.check(meets & table.add_random_rows(["uses" if seed % 2 else "selected"], 1))


@pytest.mark.parametrize("seed", range(4))
def test_many_rows_on_selected_reach_the_search_a_few_at_a_time(seed):
    table = Table(seed, ["selected"])
    columns = table.program.blocks["selected"]
    wanted = table.solutions[table.objectives.argmax(), columns]
    table.program.add_rows(columns[:, None], lower=wanted, upper=wanted)
    assert table.check((table.solutions[:, columns] == wanted).all(axis=1)) == "search"


@pytest.mark.parametrize("reach", [10, 1e5, 2**36])
def test_whole_numbers_admit_all_that_a_row_admits(reach):
    draw = np.random.default_rng(0)
    points = np.array(list(itertools.product([0.0, 1.0], repeat=6)))
    for coefficients, short in [
        (draw.integers(-30, 30, 6) / 10, True),
        (draw.integers(1, 9, 6) / 7, False),
        (draw.normal(size=6) * 10.0 ** draw.integers(-6, 9, 6), False),
    ]:
        for lower, upper in np.sort(draw.choice(points @ coefficients, (8, 2))):
            rows = uniform_rows(([range(6)], coefficients), lower=lower, upper=upper)
            whole = rows.in_whole_numbers(reach)
            assert not np.any(whole.value % 1)
            assert np.abs(whole.value).sum() <= reach + 3
            before, after = ([each.hold(point) for point in points] for each in (rows, whole))
            assert (
                before == after if short and reach > 10 else np.all(np.greater_equal(after, before))
            )
