"""A task in the engine's terms."""

from fractions import Fraction
from typing import TYPE_CHECKING, Any

from paritree import _core
from paritree.problem.comparisons import Comparison
from paritree.problem.constraints import SelectedMean
from paritree.problem.estimated import rate_coefficients, rate_weights
from paritree.problem.rates import COMPARED_RATES, exact_bound

if TYPE_CHECKING:
    from paritree.problem.task import Task


def engine_problem(task: "Task") -> _core.Problem:
    rules, space, dataset = task.rules, task.space, task.dataset
    parities = [_parity(task, each) for each in task.comparisons if each.bounds]
    # The engine's cells are by one rule's groups and by label, and its frontier varies that rule.
    own = parities.pop(0) if parities and _is_plain(parities[0]) else {}
    totals = [
        {
            "values": values,
            "mean": isinstance(rule, SelectedMean),
            "weighted": True,
            "at_most": None if rule.at_most is None else float(rule.at_most),
            "at_least": None if rule.at_least is None else float(rule.at_least),
        }
        for rule, values in task.quantities
    ]
    totals += [{"mean": False, "weighted": False} | form._asdict() for form in task.forms]
    columns = range(len(dataset.encoded.columns)) if space.monotone else ()
    policy: dict[str, Any] = {
        "parities": parities,
        "totals": totals,
        "max_leaves": rules.max_leaf_nodes and int(rules.max_leaf_nodes),
        "monotone": [space.monotone.get(column, 0) for column in columns],
        "thresholds": space.thresholds,
        "sets": {
            column: ([chain.tolist() for chain in sets.chains], sets.listed)
            for column, sets in task.sets.items()
        },
        "column_budgets": [(costs, float(rule.at_most)) for rule, costs in space.budgets],
    }
    rate = rules.selection_rate
    return _core.Problem(
        dataset.table,
        dataset.labels.codes,
        task.n_classes,
        weights=task.weights,
        positive=task.positive,
        selection_rate=None if rate is None else (float(rate[0]), float(rate[1])),
        class_weight=[] if rules.class_weight is None else task.class_costs,
        costs=dataset.costs,
        min_samples_leaf=space.min_leaf_rows,
        leaf_penalty=float(rules.leaf_penalty),
        **own,
        **{name: value for name, value in policy.items() if value},
    )


def _is_plain(parity: dict[str, Any]) -> bool:
    return not parity.keys() & {"reference", "shares"}


def _parity(task: "Task", comparison: Comparison) -> dict[str, Any]:
    groups, fairness = comparison.groups, comparison.rule.fairness
    parity: dict[str, Any] = {name: _bound(bound) for name, bound in comparison.bounds.items()}
    parity |= {"groups": groups.codes, "n_groups": len(groups.names), "fairness": fairness}
    if comparison.reference is not None:
        parity["reference"] = groups.names.index(comparison.reference)
    if groups.uncertain is not None:
        # The rates among the two labels have no row in common, so one matrix holds both.
        weights = (rate_weights(task.nobody, rate) for rate in COMPARED_RATES[fairness])
        shares: list[Any] = [rate_coefficients(groups.uncertain, each) for each in weights]
        parity["shares"] = sum(shares)
    return parity


def _bound(bound: float | Fraction) -> float | tuple[int, int]:
    """A float stands for a short fraction, so a longer one goes as its two parts."""
    if isinstance(bound, Fraction) and bound != exact_bound(float(bound)):
        return bound.numerator, bound.denominator
    return float(bound)
