"""The tree as a PMML 4.4 TreeModel."""

import math
import re
from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from paritree import __version__
from paritree.data import describe_value
from paritree.data.coded import to_category
from paritree.data.encoding import FLOAT_EXACT
from paritree.data.times import SECOND
from paritree.export.logic import Logic, Operand, bands, pattern_of
from paritree.tree import TreeStructure

# Numbers are continuous even where they are categories, since pypmml compares no others by value.
# Booleans are text, since it would take a missing one for false.
_FIELDS = {
    "number": ("continuous", "double"),
    "integer": ("continuous", "double"),
    "datetime": ("continuous", "dateTimeSecondsSince[1970]"),
    "boolean": ("categorical", "string"),
    "text": ("categorical", "string"),
}
_SHARE = {"optype": "continuous", "dataType": "double"}
_FITS_AN_ARRAY = re.compile(r'[^"\\\s]+( [^"\\\s]+)*')  # engines differ on any other


def to_pmml(tree: TreeStructure) -> str:
    """A split's first child has its test, and its second takes every other row."""
    tree = tree.scores or tree  # they decide alike
    columns = [tree.schema.columns[index] for index in tree.used_columns]
    labels = [describe_value(label) for label in tree.classes]
    target, *outputs = (
        _unused(name, tree.schema.names)
        for name in ("label", "prediction", *(f"probability_{label}" for label in labels))
    )

    def leaf(index: int) -> Element:
        node, shares = tree.nodes[index], tree.frequencies[index].tolist()
        scores = (
            _element("ScoreDistribution", value=label, recordCount=p * node.rows, probability=p)
            for label, p in zip(labels, shares, strict=True)
        )
        return _element("Node", Element("True"), *scores, id=index, score=labels[node.decision])

    def split(index: int, test: Element, left: Element, right: Element) -> Element:
        left[0] = test
        return _element("Node", Element("True"), left, right, id=index)

    whole = all(type(to_category(label)) is int for label in tree.classes)
    label_type = {"optype": "categorical", "dataType": "integer" if whole else "string"}
    values = (_element("Value", value=label) for label in labels)
    dictionary = _element(
        "DataDictionary",
        *(_field("DataField", column.name, Operand(column)) for column in columns),
        _element("DataField", *values, name=target, **label_type),
    )
    predicates = _Predicates(tree.schema.names)
    root_node = predicates.walk(tree, leaf, split)
    derived = [*predicates.derived.values()]
    model = _element(
        "TreeModel",
        _element(
            "MiningSchema",
            *(_element("MiningField", name=column.name) for column in columns),
            _element("MiningField", name=target, usageType="target"),
        ),
        _element(
            "Output",
            _element("OutputField", name=outputs[0], feature="predictedValue", **label_type),
            *(
                _element("OutputField", name=name, feature="probability", value=label, **_SHARE)
                for name, label in zip(outputs[1:], labels, strict=True)
            ),
        ),
        *([_element("LocalTransformations", *derived)] if derived else []),
        root_node,
        functionName="classification",
        splitCharacteristic="binarySplit",
        missingValueStrategy="none",  # a test that a gap leaves unknown fails
    )
    header = _element("Header", _element("Application", name="paritree", version=__version__))
    root = _element(
        "PMML", header, dictionary, model, xmlns="http://www.dmg.org/PMML-4_4", version="4.4"
    )
    ElementTree.indent(root)
    lines = map(predicates.checked_text, ElementTree.tostring(root, "unicode").split("\n"))
    return "\n".join(['<?xml version="1.0" encoding="UTF-8"?>', *lines])


class _Predicates(Logic[Element]):
    format = "PMML"
    forbidden = "[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"  # by XML

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self.derived: dict[str, Element] = {}

    def holds(self, x: Operand, value: float | int) -> bool:
        return x.type != "integer" or abs(value) < FLOAT_EXACT  # its engines compare doubles

    def missing(self, x: Operand) -> Element:
        return _element("SimplePredicate", field=self._name(x), operator="isMissing")

    def present(self, x: Operand) -> Element:
        return _element("SimplePredicate", field=self._name(x), operator="isNotMissing")

    def at_most(self, x: Operand, threshold: float | int) -> Element:
        return self._compare(x, [threshold], "lessOrEqual", "")[0]

    def among(self, x: Operand, values: Sequence[Any]) -> Element:
        return self.either(*self._compare(x, values, "equal", "isIn"))

    def outside(self, x: Operand, values: Sequence[Any]) -> Element:
        return self.both(*self._compare(x, values, "notEqual", "isNotIn"))

    def join(self, operator: str, tests: Sequence[Element]) -> Element:
        return _element("CompoundPredicate", *tests, booleanOperator=operator)

    def _compare(self, x: Operand, values: Sequence[Any], one: str, listing: str) -> list[Element]:
        texts = [text for value in values for text in _spelt(x, self.checked(x, value))]
        name, is_text = self._name(x), _FIELDS[x.type][1] == "string"
        if len(texts) == 1 or not all(map(_FITS_AN_ARRAY.fullmatch, texts)):
            return [_element("SimplePredicate", field=name, operator=one, value=t) for t in texts]
        items = " ".join(f'"{text}"' if is_text else text for text in texts)
        array = _element("Array", text=items, n=len(texts), type="string" if is_text else "real")
        return [_element("SimpleSetPredicate", array, field=name, booleanOperator=listing)]

    def _name(self, x: Operand) -> str:
        if x.form == "stored":
            return x.column.name
        if (name := _unused(f"{x.column.name} {x.form}", self._names)) not in self.derived:
            value = _element("FieldRef", field=x.column.name)
            if x.form == "folded":
                value = _apply("lowercase", _apply("trimBlanks", value))
            else:
                for text, spelt, number in bands(x.column):
                    field = _element("FieldRef", field=self._name(text))
                    whole = rf"\A{pattern_of(spelt)}\z"
                    pattern = _element("Constant", text=whole, dataType="string")
                    test = _apply("matches", field, pattern)  # pypmml's isIn never finds a text
                    if math.isnan(number):  # an "if" with no other branch gives a gap
                        value = _apply("if", _apply("not", test), value)
                    else:
                        value = _apply("if", test, _element("Constant", text=repr(number)), value)
            self.derived[name] = _field("DerivedField", name, x, value)
        return name


def _spelt(x: Operand, value: Any) -> list[str]:
    if x.type == "text":
        return [value]
    if x.type == "boolean":
        word = str(bool(value))
        return [word.lower(), word, word.upper(), str(int(value)), str(float(value))]
    return [repr(value / SECOND if x.type == "datetime" else float(value)).removesuffix(".0")]


def _field(tag: str, name: str, x: Operand, *children: Element) -> Element:
    optype, data_type = _FIELDS[x.type]
    return _element(tag, *children, name=name, optype=optype, dataType=data_type)


def _apply(function: str, *arguments: Element) -> Element:
    return _element("Apply", *arguments, function=function)


def _unused(name: str, taken: Sequence[str]) -> str:
    return _unused(f"{name}_", taken) if name in taken else name


def _element(tag: str, /, *children: Element, text: str = "", **attributes: object) -> Element:
    element = Element(tag, {key: str(value) for key, value in attributes.items()})
    element.text = text
    element.extend(children)
    return element
