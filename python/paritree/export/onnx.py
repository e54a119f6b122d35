"""The tree as an ONNX model of plain comparisons, in double precision as `predict` makes them."""

import math
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree import __version__
from paritree.data import Column, describe_value
from paritree.data.coded import to_category
from paritree.data.encoding import FLOAT_EXACT
from paritree.tree import Node, TreeStructure

try:
    import onnx
    from onnx import helper, numpy_helper
except ImportError as error:
    raise ImportError("Exporting to ONNX needs the onnx package: pip install onnx") from error

_OPSET = 19  # the first in which Equal takes strings
_IR_VERSION = 9
_INT64 = np.iinfo(np.int64)
_NUMBER, _INTEGER, _TEXT = np.dtype(np.float64), np.dtype(np.int64), np.dtype(object)


def to_onnx(tree: TreeStructure) -> bytes:
    """The serialised model. Each input's doc string says how it marks a missing value."""
    tree = tree.scores or tree  # they decide alike
    graph = _Graph(tree)
    leaves = graph.add("Expand", graph.route(0), graph.add("Shape", graph.inputs[0].name, end=1))
    labels = tree.classes[[node.decision for node in tree.nodes]]
    if labels.dtype.kind not in "biuf":
        labels = _label_array([to_category(label) for label in labels])
    outputs = [
        graph.look_up("prediction", labels, leaves),
        graph.look_up("probabilities", tree.frequencies, leaves),
    ]
    model = helper.make_model(
        helper.make_graph(graph.steps, "paritree", graph.inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="paritree",
        producer_version=__version__,
    )
    return bytes(model.SerializeToString())


def _label_array(labels: list[Any]) -> NDArray[Any]:
    plain = np.array(labels)
    return plain if plain.dtype.kind in "biuf" else np.array(list(map(str, labels)), dtype=_TEXT)


def _input_type(column: Column) -> np.dtype[Any]:
    if column.kind != "category" and not column.order:
        return _NUMBER if column.kind == "number" else _INTEGER
    known = [category for category in column.code_of if category is not None]
    if not known or any(isinstance(category, str) for category in known):
        return _TEXT
    wide = any(isinstance(category, int) and abs(category) >= FLOAT_EXACT for category in known)
    return _INTEGER if wide else _NUMBER


def _missing_marker(column: Column) -> str | int | float:
    """Tensors have no null, so a value stands for it that no category uses."""
    if _input_type(column) == _TEXT:
        marker = "" if "" not in column.code_of else "<missing>"
        while marker in column.code_of:
            marker = f"<{marker}>"
        return marker
    return _INT64.min if _input_type(column) == _INTEGER else math.nan  # the former is NaT


class _Graph:
    def __init__(self, tree: TreeStructure) -> None:
        self.tree = tree
        self.steps: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []
        self._taken = {"", *tree.schema.names}
        columns = tree.schema.columns
        if not tree.schema.named and all(_input_type(column) == _NUMBER for column in columns):
            self.inputs.append(_describe("X", _NUMBER, [len(columns)], "missing: nan"))
            self._sources = {
                index: self.add("Gather", "X", self.constant(np.int64(index)), axis=1)
                for index in tree.used_columns
            }
        else:
            for column in columns:
                note = f"missing: {_missing_marker(column)!r}"
                name = column.name or self._new_name("unnamed")
                self.inputs.append(_describe(name, _input_type(column), [], note))
            self._sources = {index: self.inputs[index].name for index in tree.used_columns}

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = self._new_name(f"step{len(self.steps)}")
        self.steps.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def constant(self, value: Any) -> str:
        name = self._new_name(f"constant{len(self.constants)}")
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def look_up(self, name: str, by_node: NDArray[Any], leaves: str) -> onnx.ValueInfoProto:
        """An output that holds each row's entry of `by_node`."""
        name = self._new_name(name)
        self.steps.append(helper.make_node("Gather", [self.constant(by_node), leaves], [name]))
        return _describe(name, by_node.dtype, list(by_node.shape[1:]))

    def route(self, index: int) -> str:
        """The leaf that each row would reach from this node."""
        node = self.tree.nodes[index]
        if node.is_leaf:
            return self.constant(np.int64(index))
        return self.add("Where", self._test(node), self.route(node.left), self.route(node.right))

    def _test(self, node: Node) -> str:
        column, values = self.tree.schema.columns[node.column], self._sources[node.column]
        kind = _input_type(column)
        if node.threshold is None:
            if node.category is None and kind == _NUMBER:
                return self.add("IsNaN", values)
            if node.category is None:
                return self._compare("Equal", node, _missing_marker(column))
            category = describe_value(node.category) if kind == _TEXT else node.category
            return self._compare("Equal", node, category)
        if column.order:  # a value outside the order goes as a gap does
            listed = column.apart_from_gaps(node.threshold, node.missing_left)
            spelt = map(describe_value, listed) if kind == _TEXT else listed
            tests = [self._compare("Equal", node, category) for category in spelt]
            found = reduce(
                lambda one, other: self.add("Or", one, other), tests, self.constant(False)
            )
            return self.add("Not", found) if node.missing_left else found
        if kind == _NUMBER:  # every comparison with NaN is false
            if node.missing_left:
                return self.add("Not", self._compare("Greater", node, node.threshold))
            return self._compare("LessOrEqual", node, node.threshold)
        threshold = _INT64.max if node.threshold == math.inf else math.floor(node.threshold)
        below = self._compare("LessOrEqual", node, threshold)
        if node.missing_left:  # the marker lies below every threshold
            return below
        return self.add("And", below, self._compare("Greater", node, _INT64.min))

    def _compare(self, operator: str, node: Node, value: Any) -> str:
        column = self.tree.schema.columns[node.column]
        try:
            operand = np.array(value, dtype=_input_type(column))
        except OverflowError:
            raise ValueError(
                f"The split on column {column.name!r} lies outside the 64-bit integers that ONNX "
                "compares. Rescale the column and fit again, or export SQL."
            ) from None
        return self.add(operator, self._sources[node.column], self.constant(operand))

    def _new_name(self, name: str) -> str:
        """A name that no column has."""
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name


def _describe(
    name: str, dtype: np.dtype[Any], row_shape: list[int], note: str = ""
) -> onnx.ValueInfoProto:
    element_type = helper.np_dtype_to_tensor_dtype(dtype)
    return helper.make_tensor_value_info(name, element_type, ["rows", *row_shape], note)
