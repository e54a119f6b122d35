"""The errors and the warnings of a solve, in words."""

from collections.abc import Mapping
from typing import Any

from paritree.data import describe_value
from paritree.errors import (
    ClusterWarning,
    ConstantDecisionWarning,
    InfeasibleError,
    LimitWarning,
    Message,
    NoTreeFoundError,
    TinyGroupWarning,
    joined,
    parameter,
    warn,
)
from paritree.model import Result, Tree
from paritree.problem.constraints import Constraint
from paritree.problem.task import Task
from paritree.solvers.interface import Outcome

LIMITS = ("time_limit", "work_limit", "memory_limit")

TINY_GROUP = 30
"""A compared rate with fewer rows than this in its denominator draws a warning."""


def describe_rules(task: Task, rules: Mapping[str, Any]) -> Message:
    rates = dict.fromkeys(("max_disparity", "min_ratio"), f" ({task.rules.fairness})")
    parts = (
        name
        if isinstance(v, Constraint)
        else Message(f"{{{name}=}}{{}}{{}}", v, rates.get(name, ""))
        for name, v in rules.items()
    )
    return joined(" and ", parts)


def infeasible(task: Task, rules: Mapping[str, Any]) -> InfeasibleError:
    """The error for rules that no tree meets together."""
    message = Message(
        "No tree{} meets {}{}; this is proved. Loosen {}{}.",
        "" if task.rules.max_depth is None else f" of depth {task.max_depth}",
        describe_rules(task, rules),
        *((" together", "one of them") if len(rules) > 1 else ("", "it")),
        "" if task.rules.max_depth is None else ", or allow a deeper tree",
    )
    return InfeasibleError(message, rules)


def no_tree_found(task: Task, outcome: Outcome) -> NoTreeFoundError:
    status, rules = outcome.status, describe_rules(task, task.rules.restrictions())
    limited = status in LIMITS
    message = Message(
        "{}{} before any tree{}{} was found. One may still exist: {}, or loosen the constraints.{}",
        _why_lost(outcome),
        f"The {status.replace('_', ' ')} came" if limited else "The solver stopped",
        " that meets " if rules else "",
        rules,
        Message("raise {}", parameter(status)) if limited else "try again",
        outcome.remark and f" {outcome.remark}",
    )
    return NoTreeFoundError(message)


def warn_of_tiny_groups(task: Task) -> None:
    for comparison in task.comparisons:
        tiny = [found for found in task.compared_rows(comparison) if found[2] < TINY_GROUP]
        if not tiny:
            continue
        name, rate, rows = min(tiny, key=lambda found: found[2])
        others = len({found[0] for found in tiny}) - 1
        more = f", and that of {others} more on fewer than {TINY_GROUP}" if others else ""
        warn(
            f"{comparison.prefix}Group {name!r} is tiny: its {rate.replace('_', ' ')} rests on "
            f"{rows} row{'s' * (rows != 1)}{more}. The bound holds on these rows, but may cost "
            "much accuracy and says little about new data. Merge small groups, or add data.",
            TinyGroupWarning,
        )


def warn_of_constant_decision(task: Task, tree: Tree) -> None:
    decisions = {node.decision for node in tree.nodes if node.is_leaf}
    if len(decisions) == 1 and task.rules.max_depth != 0 and task.rules.max_leaf_nodes != 1:
        message = Message(
            "The tree gives everyone the same decision ({}). {} a deeper tree, or set "
            "{class_weight} or {selection_rate}.",
            describe_value(tree.classes[decisions.pop()]),
            "Loosen the constraints, allow" if task.rules.restrictions() else "Allow",
        )
        warn(message, ConstantDecisionWarning)


def warn_of_limit(result: Result, remark: str) -> None:
    message = Message(
        "The {} came before the proof. The tree {}{} Raise {}, or lower {max_depth}, to close "
        "the gap.{}",
        result.status.replace("_", " "),
        "gives everyone the same decision, " if result.leaves == 1 else "",
        _standing(result),
        parameter(result.status),
        remark and f" {remark}",
    )
    warn(message, LimitWarning)


def warn_of_loss(outcome: Outcome, result: Result) -> None:
    if outcome.lost is not None:
        category = LimitWarning if outcome.solver == "highs" else ClusterWarning
        warn(f"{_why_lost(outcome)}The tree is unproved, but it {_standing(result)}", category)


def warn_of_rounding(result: Result) -> None:
    words = (
        "The costs or weights span too many digits for a proof: the search had to round the small "
        f"ones coarsely. The tree {_standing(result)} Lower the largest."
    )
    warn(words, LimitWarning)


def _standing(result: Result) -> str:
    return (
        f"meets every constraint and has the objective {result.objective:,}; no tree has less "
        f"than {result.lower_bound:,}."
    )


def _why_lost(outcome: Outcome) -> str:
    return f"The solver was lost: {outcome.lost.rstrip('.')}. " if outcome.lost else ""
