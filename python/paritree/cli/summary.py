"""A fitted model in words and tables."""

from collections.abc import Sequence

from paritree.auditing.proxies import Proxy
from paritree.auditing.result import RATE_NAMES
from paritree.data import describe_value
from paritree.model import Model, Result
from paritree.problem.rates import COMPARED_RATES
from paritree.text import align, describe_figure, describe_weight, printable
from paritree.validation.cost import cost_of_fairness

_STOPS = {
    "time_limit": "the time limit came before the proof",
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
        _group_table(model),
        _figures(model),
        _rule_table(model),
        "\n".join(map(str, proxies)),
    ]
    return "\n\n".join(filter(None, parts))


def _group_table(model: Model) -> str:
    groups = model.result.groups
    if not groups:
        return ""
    rates = dict.fromkeys(["selection_rate", *COMPARED_RATES[model.result.fairness]])
    columns = [
        ["group", *(printable(group.name) for group in groups)],
        ["rows", *(f"{group.rows:,}" for group in groups)],
        *(
            [RATE_NAMES[rate], *(describe_figure(getattr(g, rate)) for g in groups)]
            for rate in rates
        ),
    ]
    return "\n".join(align(columns))


def _rule_table(model: Model) -> str:
    """The figures above already show the parameters' bounds, so it needs a listed rule."""
    rules = model.result.constraints
    if not model.settings.get("constraints"):
        return ""
    columns = [
        ["rule", *(printable(rule.rule) for rule in rules)],
        ["value", *(describe_weight(rule.value) for rule in rules)],
        ["bound", *(f"{rule.side} {describe_weight(rule.bound)}" for rule in rules)],
        ["slack", *(describe_weight(rule.slack) for rule in rules)],
    ]
    return "\n".join(align(columns))


def _figures(model: Model) -> str:
    result, tree = model.result, model.tree
    favourable = " or ".join(printable(describe_value(tree.classes[at])) for at in tree.positive)
    of_weight = f" of a total weight of {amount(tree.counts[0].sum())},"
    lines = {
        "status": f"{result.status} ({_proof(model)})",
        "errors": f"{amount(result.errors)}{of_weight * tree.weighted} on {result.rows:,} rows",
        "objective": amount(result.objective) if result.objective != result.errors else None,
        "lower bound": amount(result.lower_bound),
        "accuracy": describe_figure(result.accuracy),
        "selected": f"{describe_figure(result.selection_rate)} get {favourable}",
    }
    if result.selection_range is not None:
        lines["selected"] = "{} (from {:g} to {:g})".format(
            lines["selected"], *result.selection_range
        )
    if result.groups:
        lines["disparity"] = describe_figure(result.disparity) + _bound(
            "most", result.max_disparity, result
        )
        lines["ratio"] = describe_figure(result.ratio) + _bound("least", result.min_ratio, result)
    if result.confidence is not None:
        lines["confidence"] = (
            f"{result.confidence:g} that the bounds asked for hold on new data; "
            "the rows and bounds above are those solved"
        )
    lines["seconds"] = f"{result.seconds:.2f}"
    return "\n".join(f"{name:13}{text}" for name, text in lines.items() if text is not None)


def _bound(side: str, bound: float | None, result: Result) -> str:
    return "" if bound is None else f" (at {side} {bound:g}, {result.fairness})"


def _proof(model: Model) -> str:
    result = model.result
    if result.status == "optimal":
        depth = model.settings["max_depth"]
        span = "any depth" if depth is None else f"depth {depth}"
        return f"proved: no allowed tree of {span} does better"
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
    return (
        f"The cost of fairness{'' if proved else ', between the trees found'}: "
        f"{points:.2f} points of {unit} ({before} to {after}), for a disparity of "
        f"{describe_figure(fair.disparity)} instead of {describe_figure(free.disparity)}."
    )
