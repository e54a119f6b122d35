"""The fitted tree as its users have it."""

from typing import TYPE_CHECKING, Any

from paritree.tree import TreeStructure

if TYPE_CHECKING:
    from paritree.tree.reasons import Reason


class Tree(TreeStructure):
    """A decision tree over named columns, which decides, explains and exports itself.

    Printing it gives its rules.
    """

    def reasons(self, X: Any) -> "list[list[Reason]]":
        """For each row, the fewest columns whose change would get it selected.

        The list is empty for a selected row, and for every row if the tree selects no input.
        """
        from paritree.tree.reasons import find_reasons

        return find_reasons(self, X)

    def export(
        self, format: str, *, proba: bool = False, dialect: str | None = None
    ) -> str | bytes:
        """The tree as "text", "dot", "svg" or "sql", or as the bytes of an "onnx" model.

        With `proba`, the SQL gives the probability of a favourable label instead of the decision.
        `dialect` names a database, such as "spark" or "bigquery", for which it is quoted.
        """
        from paritree.export import export_tree

        return export_tree(self, format, proba=proba, dialect=dialect)

    def _repr_svg_(self) -> str:
        return str(self.export("svg"))

    def __str__(self) -> str:
        return str(self.export("text"))
