"""The report's section on the rules, and how the tree stands against each."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from paritree.export.markup import Markup, element
from paritree.fitting.settings import saved_parameters
from paritree.model import Model
from paritree.report.parts import note, paragraph, section, table
from paritree.text import describe_weight as figure

_BOUNDS = ("max_depth", "max_leaf_nodes", "min_samples_leaf", "max_disparity", "min_ratio")


def policy_section(model: Model | None, settings: Mapping[str, Any]) -> Markup:
    parts = []
    if model is None:
        names = (*_BOUNDS, "selection_rate", "fairness")
        stated = [f"{name} = {settings[name]}" for name in names if settings.get(name) is not None]
        stated += map(str, saved_parameters(settings).get("constraints") or ())
        parts.append(element("ul", *(element("li", element("code", rule)) for rule in stated)))
    else:
        rows = (
            [
                element("code", rule),
                measure,
                figure(value),
                f"{side} {figure(bound)}",
                figure(slack),
            ]
            for rule, measure, value, side, bound, slack in _rules(model, settings)
        )
        parts += [
            table(["Rule", "Measure", "Value", "Bound", "Slack"], rows),
            note(
                "These are the figures on the rows that were solved. The slack is how far a value "
                "lies inside its bound: a rule with little slack is one that shapes the tree."
            ),
        ]
    return section("The policy", *parts, *map(paragraph, _shape(model, settings)))


def _rules(model: Model, settings: Mapping[str, Any]) -> Iterator[tuple[Any, ...]]:
    tree = model.tree
    yield from (tuple(vars(rule).values()) for rule in model.result.constraints)
    for name, measure, value in (
        ("max_depth", "depth", tree.depth),
        ("max_leaf_nodes", "leaves", tree.n_leaves),
    ):
        if (most := settings.get(name)) is not None:
            yield name, measure, value, "at most", most, most - value
    least = settings.get("min_samples_leaf", 1)
    least = math.ceil(least * model.result.rows) if least < 1 else least
    if least > 1 and tree.depth:
        fewest = min(node.rows for node in tree.nodes)
        yield "min_samples_leaf", "rows in a leaf", fewest, "at least", least, fewest - least


def _shape(model: Model | None, settings: Mapping[str, Any]) -> Iterator[str]:
    def name(column: Any) -> str:
        by_position = (
            model and not isinstance(column, str) and str(column) not in model.tree.schema.names
        )
        return model.tree.schema.names[column] if model and by_position else str(column)

    for label, column in (model.metadata.get("costs", {}) if model else {}).items():
        yield f"Each row's cost of the decision {label} is in the column {column}."
    given = settings.get("monotonic_cst")
    directions = (
        given if isinstance(given, Mapping) else dict(enumerate(() if given is None else given))
    )
    for sign, effect in ((1, "less"), (-1, "more")):
        if columns := [name(column) for column, way in directions.items() if way == sign]:
            yield f"A higher value is never decided {effect} favourably in: {', '.join(columns)}."
    for column, allowed in (settings.get("thresholds") or {}).items():
        listed = hasattr(allowed, "__len__")
        values = ", ".join(map(str, allowed)) if listed else f"multiples of {allowed}"
        yield f"{name(column)} may be split only at {values or 'its gaps'}."
