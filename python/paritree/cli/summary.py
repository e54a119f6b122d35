"""A fitted model in words and tables."""

import textwrap
from collections.abc import Iterator, Sequence

from paritree.auditing.proxies import Proxy
from paritree.auditing.result import RATE_NAMES
from paritree.data import describe_value
from paritree.model import Model, Result
from paritree.model.result import GroupRates
from paritree.problem.constraints import Parity, constraint_from_dict
from paritree.problem.rates import COMPARED_RATES
from paritree.text import (
    LINE_WIDTH,
    align,
    describe_figure,
    describe_weight,
    fill,
    printable,
    tabulate,
)
from paritree.validation.assessment import stated_parameters
from paritree.validation.cost import cost_of_fairness

_STOPS = {
    "time_limit": "the time limit came before the proof",
    "work_limit": "the work limit came before the proof",
    "memory_limit": "the memory limit came before the proof",
    "interrupted": "stopped before the proof",
    "unproved": "the solver finished without a proof",
}


def amount(value: float) -> str:
    return f"{value:,.10g}"


def describe_model(model: Model, proxies: Sequence[Proxy] = ()) -> str:
    """The tree, the groups' rates, the figures and the proof."""
    parts = [
        str(model.tree),
        *_group_tables(model),
        _figures(model),
        _rule_table(model),
        "\n".join(fill(str(proxy)) for proxy in proxies),
    ]
    return "\n\n".join(filter(None, parts))


def _group_tables(model: Model) -> Iterator[str]:
    """One for each grouping, with the rates that any of its rules compares."""
    result = model.result
    listed = map(constraint_from_dict, model.settings.get("constraints") or ())
    parities = {str(rule): rule for rule in listed if isinstance(rule, Parity)}
    tables: dict[tuple[GroupRates, ...], tuple[str, list[str]]] = {}
    for entry in result.constraints:
        if rule := parities.get(entry.rule):
            title = "group" if rule.probabilities else " & ".join(map(str, rule.columns))
            tables.setdefault(entry.groups, (title, []))[1].extend(COMPARED_RATES[rule.fairness])
    title, rates = tables.get(result.groups, (" & ".join(model.sensitive) or "group", []))
    tables[result.groups] = title, [*rates, *COMPARED_RATES[result.fairness]]
    for groups in filter(None, dict.fromkeys([result.groups, *tables])):
        title, rates = tables[groups]
        rates = list(dict.fromkeys(["selection_rate", *rates]))
        rows = [[title, "rows", *(RATE_NAMES[rate] for rate in rates)]]
        for group in groups:
            figures = (describe_figure(getattr(group, rate)) for rate in rates)
            name = group.name + " (estimated)" * group.estimated
            rows.append([name, f"{group.rows:,}", *figures])
        yield "\n".join(tabulate(rows))


def _rule_table(model: Model) -> str:
    """The figures above already show the parameters' bounds, so it needs a listed rule."""
    if not model.settings.get("constraints"):
        return ""
    unstated = stated_parameters(model)["max_disparity"] != model.result.max_disparity
    rules = [r for r in model.result.constraints if not (unstated and r.rule == "max_disparity")]
    figures = align(
        [
            [""] * (len(rules) + 1),
            ["value", *(describe_weight(rule.value) for rule in rules)],
            ["bound", *(f"{rule.side} {describe_weight(rule.bound)}" for rule in rules)],
            ["slack", *(describe_weight(rule.slack) for rule in rules)],
        ],
        None,
    )
    names = ["rule"]
    names += [printable(r.rule) + ", estimated" * any(g.estimated for g in r.groups) for r in rules]
    width = min(max(map(len, names)), max(20, LINE_WIDTH - len(figures[0])))
    lines = []
    for name, row in zip(names, figures, strict=True):
        first, *more = textwrap.wrap(name, width, subsequent_indent="    ")
        lines += [first.ljust(width) + row, *more]
    return "\n".join(lines)


def _figures(model: Model) -> str:
    result, tree = model.result, model.tree
    of_weight = f" of a total weight of {amount(tree.counts[0].sum())},"
    lines = {
        "status": f"{result.status} ({_proof(model)})",
        "errors": f"{amount(result.errors)}{of_weight * tree.weighted} on {result.rows:,} rows",
        "objective": amount(result.objective) if result.objective != result.errors else None,
        "lower bound": amount(result.lower_bound),
        "accuracy": describe_figure(result.accuracy),
        "selected": f"{describe_figure(result.selection_rate)} get {_favourable(model)}",
    }
    if result.selection_range is not None:
        lines["selected"] = "{} (from {:g} to {:g})".format(
            lines["selected"], *result.selection_range
        )
    if result.groups and not result.groups[0].estimated:  # the rules' table has those
        bound = _bound("most", stated_parameters(model)["max_disparity"], result)
        lines["disparity"] = describe_figure(result.disparity) + bound
        lines["ratio"] = describe_figure(result.ratio) + _bound("least", result.min_ratio, result)
    if result.confidence is not None:
        lines["confidence"] = (
            f"{result.confidence:g} that the bounds asked for hold on new data; "
            "the rows and bounds above are those solved"
        )
    lines["seconds"] = f"{result.seconds:.2f}"
    return "\n".join(_hanging(f"{name:13}", text) for name, text in lines.items() if text)


def _favourable(model: Model) -> str:
    return " or ".join(describe_value(model.tree.classes[at]) for at in model.tree.positive)


def _hanging(start: str, text: str) -> str:
    indent = " " * len(start)
    return textwrap.fill(
        printable(text), LINE_WIDTH, initial_indent=start, subsequent_indent=indent
    )


def _bound(side: str, bound: float | None, result: Result) -> str:
    return "" if bound is None else f" (at {side} {bound:g}, {result.fairness})"


def _proof(model: Model) -> str:
    result = model.result
    if result.status == "optimal":
        depth = model.settings["max_depth"]
        span = "any depth" if depth is None else f"depth {depth}"
        within = " and no more disparity" * ("stated" in model.metadata)  # a search arrived at it
        return f"proved: no allowed tree of {span}{within} does better"
    gap = amount(result.objective - result.lower_bound)
    return f"{_STOPS[result.status]}; the best tree is at most {gap} better"


def describe_cost(fair: Result, free: Result) -> str:
    """What the bounds cost, against the same fit without them."""
    proved = fair.status == free.status == "optimal"
    points, unit = cost_of_fairness(fair, free)
    before, after = (
        describe_figure(fit.accuracy) if unit == "accuracy" else amount(fit.objective)
        for fit in (free, fair)
    )
    return fill(
        f"The cost of fairness{'' if proved else ', between the trees found'}: "
        f"{points:.2f} points of {unit} ({before} to {after}), for a disparity of "
        f"{describe_figure(fair.disparity)} instead of {describe_figure(free.disparity)}."
    )
