"""The fitted tree as its users have it."""

from paritree.tree import TreeStructure


class Tree(TreeStructure):
    """A decision tree over named columns, which decides, explains and exports itself.

    Printing it gives its rules.
    """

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
