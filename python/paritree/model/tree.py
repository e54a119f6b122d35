"""The fitted tree as its users have it."""

from typing import Any

from paritree.export import export_tree
from paritree.tree import TreeStructure
from paritree.tree.conditions import Wording
from paritree.tree.principal import PrincipalReason, find_principal_reasons
from paritree.tree.reasons import Reason, find_reasons


class Tree(TreeStructure):
    """A decision tree over named columns, which decides, explains and exports itself.

    Printing it gives its rules.
    """

    def reasons(self, X: Any, *, names: Any = None) -> list[list[Reason]]:
        """For each row, the fewest columns whose change would get it selected.

        The list is empty for a selected row, and for every row if the tree selects no input.
        """
        return find_reasons(self, X, Wording.of(names))

    def principal_reasons(
        self, X: Any, at_most: int = 4, *, names: Any = None
    ) -> list[list[PrincipalReason]]:
        """For each row, the steps of its path that lowered the favourable label's share most.

        The largest fall comes first, and a column is cited once. If no step lowered the share, the
        one that rules out selection is given. The list is empty for a selected row.
        """
        return find_principal_reasons(self, X, at_most, Wording.of(names))

    def export(
        self, format: str, *, proba: bool = False, dialect: str | None = None
    ) -> str | bytes:
        """The tree as "text", "dot", "svg", "sql", "pmml" or "c", or the bytes of "onnx".

        With `proba`, the SQL gives the probability of a favourable label instead of the decision.
        `dialect` names a database, such as "spark" or "bigquery", for which it is written.
        """
        return export_tree(self, format, proba=proba, dialect=dialect)

    def _repr_svg_(self) -> str:
        return str(self.export("svg"))

    def __str__(self) -> str:
        return str(self.export("text"))
