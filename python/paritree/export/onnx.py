"""The tree as an ONNX model of plain comparisons, in double precision as `predict` makes them."""

import math
from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree import __version__
from paritree.data import Column
from paritree.data.coded import to_category
from paritree.export.logic import Logic, Operand, bands, host_type, pattern_of
from paritree.tree import TreeStructure

try:
    import onnx
    from onnx import helper, numpy_helper
except ImportError as error:
    raise ImportError("Exporting to ONNX needs the onnx package: pip install onnx") from error

_OPSET = 19  # the first in which Equal takes strings
_REGEX_OPSET = 20
_IR_VERSION = 9
_INT64 = np.iinfo(np.int64)
_NUMBER, _INTEGER, _TEXT = np.dtype(np.float64), np.dtype(np.int64), np.dtype(object)
_TYPES = {"integer": _INTEGER, "datetime": _INTEGER, "text": _TEXT}


def to_onnx(tree: TreeStructure) -> bytes:
    """The serialised model. Each input's doc string says how it marks a missing value."""
    tree = tree.scores or tree  # they decide alike
    graph = _Graph(tree)
    routed = graph.walk(
        tree,
        lambda leaf: graph.constant(np.int64(leaf)),
        lambda _, test, left, right: graph.add("Where", test, left, right),
    )
    leaves = graph.add("Expand", routed, graph.add("Shape", graph.inputs[0].name, end=1))
    labels = tree.classes[[node.decision for node in tree.nodes]]
    if labels.dtype.kind not in "biuf":
        plain = np.array(values := [to_category(label) for label in labels])
        labels = plain if plain.dtype.kind in "biuf" else np.array([*map(str, values)], _TEXT)
    outputs = [
        graph.look_up("prediction", labels, leaves),
        graph.look_up("probabilities", tree.frequencies, leaves),
    ]
    model = helper.make_model(
        helper.make_graph(graph.steps, "paritree", graph.inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", graph.opset)],
        ir_version=_IR_VERSION,
        producer_name="paritree",
        producer_version=__version__,
    )
    return bytes(model.SerializeToString())


def _input_type(column: Column) -> np.dtype[Any]:
    return _TYPES.get(host_type(column), _NUMBER)


def _missing_marker(column: Column) -> str | int | float:
    """Tensors have no null, so a value stands for it that no category uses."""
    if _input_type(column) == _TEXT:
        marker = "" if "" not in column.code_of else "<missing>"
        while marker in column.code_of:
            marker = f"<{marker}>"
        return marker
    return _INT64.min if _input_type(column) == _INTEGER else math.nan  # the former is NaT


class _Graph(Logic[str]):
    format = "ONNX"

    def __init__(self, tree: TreeStructure) -> None:
        self.opset = _OPSET
        self.steps: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []
        self._taken = {"", *tree.schema.names}
        columns = tree.schema.columns
        used = [columns[index] for index in tree.used_columns]
        self._sources = {}
        if not tree.schema.named and all(_input_type(column) == _NUMBER for column in used):
            self.inputs.append(_describe("X", _NUMBER, [len(columns)], "missing: nan"))
            for index in tree.used_columns:
                position = self.constant(np.int64(index))
                self._sources[columns[index].name] = self.add("Gather", "X", position, axis=1)
        else:
            for column in used or columns[:1]:  # a lone leaf needs one, to count the rows
                note = f"missing: {_missing_marker(column)!r}"
                name = self._sources[column.name] = column.name or self._new_name("unnamed")
                self.inputs.append(_describe(name, _input_type(column), [], note))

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

    def missing(self, x: Operand) -> str:
        if x.type in _TYPES:
            return self._compare("Equal", x, _missing_marker(x.column))
        return self.add("IsNaN", self._value(x))

    def present(self, x: Operand) -> str:
        return self.add("Not", self.missing(x))

    def at_most(self, x: Operand, threshold: float | int) -> str:
        if x.type == "number":
            return self._compare("LessOrEqual", x, threshold)
        below = self._compare("LessOrEqual", x, math.floor(self.checked(x, threshold)))
        return self.both(below, self.present(x))  # the marker lies below every threshold

    def among(self, x: Operand, values: Sequence[Any]) -> str:
        if x.form != "folded":
            return self.either(*(self._compare("Equal", x, self.checked(x, v)) for v in values))
        self.opset = _REGEX_OPSET
        return self.add("RegexFullMatch", self._value(x), pattern=f"(?i) *{pattern_of(values)} *")

    def outside(self, x: Operand, values: Sequence[Any]) -> str:
        return self.add("Not", self.among(x, values))

    def join(self, operator: str, tests: Sequence[str]) -> str:
        return reduce(partial(self.add, operator.title()), tests)

    def _value(self, x: Operand) -> str:
        value = self._sources[x.column.name]
        if x.form != "parsed":
            return value
        cases = [(self.among(text, spelt), number) for text, spelt, number in bands(x.column)]
        for test, number in (*cases, (self.missing(Operand(x.column)), math.nan)):
            value = self.add("Where", test, self.constant(np.array(repr(number), _TEXT)), value)
        return self.add("Cast", value, to=onnx.TensorProto.DOUBLE)

    def _compare(self, operator: str, x: Operand, value: Any) -> str:
        constant = np.array(value, dtype=_TYPES.get(x.type, _NUMBER))
        return self.add(operator, self._value(x), self.constant(constant))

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
