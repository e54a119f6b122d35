"""The program without its observations: the shapes of tree that the rows allow."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.solvers.milp.highs.jobs import Small
from paritree.solvers.milp.neighbourhoods.cuts import Stumps
from paritree.solvers.milp.program.attributes import NO_ATTRIBUTE
from paritree.solvers.milp.program.formulation import Formulation
from paritree.solvers.milp.program.full_tree import FullTree, level_of, read_solution
from paritree.solvers.milp.program.rows import Matrix, Rows, stack, uniform_rows
from paritree.solvers.milp.program.tree_rows import column_domains, node_rows

BLOCKS = ("feature", "threshold", "prediction", "split", "uses")
SECONDS = 2.0


class Skeleton:
    """Its columns are those of `BLOCKS`, then each threshold's distance from the one wished for."""

    def __init__(self, formulation: Formulation, rows: Rows, random: np.random.Generator) -> None:
        self.formulation, self.random = formulation, random
        self.added = formulation.rows_on(rows, *BLOCKS)
        one_class = uniform_rows((formulation.blocks["prediction"].columns, 1), lower=1, upper=1)
        self._rows = stack([*node_rows(formulation), one_class, self.added])
        self._distance = formulation.n_columns + np.arange(formulation.n_nodes)
        blocks = (formulation.blocks[name].columns.ravel() for name in BLOCKS)
        self._columns = np.concatenate([*blocks, self._distance])  # ascending
        lower, upper, integrality = (
            np.pad(each[self._columns[: -len(self._distance)]], (0, len(self._distance)))
            for each in column_domains(formulation)
        )
        upper[-len(self._distance) :] = np.inf
        self._domains = lower, upper, integrality

    def any_shape(self) -> Small:
        """If this has no solution, nor has the program."""
        return self._job([], np.zeros(len(self._columns)))

    def nearest(self, tree: FullTree, chosen: Mapping[int, Stumps], later: Sequence[int]) -> Small:
        """The best cuts at the `chosen` nodes that leave the `later` ones a way to meet the rows.

        The other nodes stay as they are. A cut of the tree's is worth more than any stump.
        """
        blocks = self.formulation.blocks
        feature, threshold = blocks["feature"].columns, blocks["threshold"].columns
        rows, costs = [], np.zeros(len(self._columns))
        for node in range(self.formulation.n_nodes):
            attributes, cut = feature[[node]], tree.cut(node)
            place, at = self._place(feature[node]), [[threshold[node]]]
            if node in chosen:
                gain, wished, lowest, highest = (each.copy() for each in chosen[node])
                gain[gain >= 0] += 0.01
                if cut is not None:
                    gain[cut[0]], wished[cut[0]] = self.random.uniform(1.2, 3), cut[1]
                costs[place] = -gain
                costs[self._place(self._distance[node])] = 0.5 / (1 + (highest - lowest).max())
                away = [[self._distance[node]]], 1
                rows += [
                    uniform_rows((attributes, chosen[node].gain < 0), upper=0),
                    uniform_rows((at, 1), (attributes, -lowest), lower=0),
                    uniform_rows((at, 1), (attributes, -highest), upper=0),
                    uniform_rows(away, (at, 1), (attributes, -wished), lower=0),
                    uniform_rows(away, (at, -1), (attributes, wished), lower=0),
                ]
            elif node in later:
                if cut is not None:
                    costs[place[cut[0]]] = -(0.25 ** (level_of(node) - level_of(min(chosen))))
            elif cut is None:
                rows.append(uniform_rows((attributes, 1), upper=0))
            else:
                fixed = [[feature[node, cut[0]]], [threshold[node]]]
                rows.append(uniform_rows((fixed, 1), lower=[1, cut[1]], upper=[1, cut[1]]))
        return self._job(rows, costs)

    def tree(self, solution: NDArray[np.float64]) -> FullTree:
        values = np.zeros(self._columns[-1] + 1)
        values[self._columns] = solution
        tree = read_solution(self.formulation, values)
        tree.attribute[~tree.split] = NO_ATTRIBUTE
        return tree

    def _place(self, columns: NDArray[Any]) -> NDArray[np.intp]:
        return np.searchsorted(self._columns, columns)

    def _job(self, more: Sequence[Rows], costs: NDArray[np.float64]) -> Small:
        rows = stack([self._rows, *more])
        rows = replace(rows, index=self._place(rows.index).astype(np.int32))
        return Small(Matrix(rows, *self._domains), costs, seconds=SECONDS)
