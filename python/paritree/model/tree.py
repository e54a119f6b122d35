"""The fitted tree as its users have it."""

from paritree.tree import TreeStructure


class Tree(TreeStructure):
    """A decision tree over named columns, which decides, explains and exports itself.

    Printing it gives its rules.
    """

    def export(self, format: str, *, proba: bool = False) -> str | bytes:
        """The tree as "text", "dot", "svg" or "sql", or as the bytes of an "onnx" model.

        With `proba`, the SQL gives the probability of a favourable label instead of the decision.
        """
        from paritree.export import export_tree

        return export_tree(self, format, proba=proba)

    def _repr_svg_(self) -> str:
        return str(self.export("svg"))

    def __str__(self) -> str:
        return str(self.export("text"))
