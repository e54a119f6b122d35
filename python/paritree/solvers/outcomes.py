"""From a solver's outcome to a recounted tree, an error or a warning."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Protocol, cast

from paritree.data import describe_value
from paritree.errors import (
    ConstantDecisionWarning,
    InfeasibleError,
    LimitWarning,
    NoTreeFoundError,
    RecountError,
    TinyGroupWarning,
    warn,
)
from paritree.model import Result, Tree
from paritree.model.result import Status
from paritree.problem.task import Task
from paritree.solvers.recount import recount

if TYPE_CHECKING:
    from paritree._core import Nodes

LIMITS = ("time_limit", "memory_limit")

TINY_GROUP = 30
"""A compared rate with fewer rows than this in its denominator draws a warning."""


class Outcome(Protocol):
    """What every solver gives back: the part of `_core.Outcome` that they share."""

    @property
    def status(self) -> str: ...
    @property
    def nodes(self) -> "Nodes | None": ...
    @property
    def objective(self) -> int | None: ...
    @property
    def lower_bound(self) -> int: ...


def conclude(
    task: Task, outcome: Outcome, max_depth: int, seconds: float, solver: str = "search"
) -> tuple[Tree, Result]:
    """Recount the outcome's tree. Without one, raise the reason, KeyboardInterrupt included."""
    nodes = outcome.nodes
    if nodes is None:
        if outcome.status == "infeasible":
            raise infeasible(task, max_depth, task.rules.constraints())
        lost = why_lost(outcome)
        if outcome.status == "interrupted" and not lost:
            raise KeyboardInterrupt
        raise _no_tree_found(task, outcome.status, lost)
    counted = recount(task, nodes)
    if counted.objective != outcome.objective or counted.tree.depth > max_depth:
        raise RecountError(
            f"The solver reported a cost of {outcome.objective} within depth {max_depth}, but its "
            f"tree costs {counted.objective} at depth {counted.tree.depth}. "
            "This is a bug in paritree: please report it."
        )
    result = counted.result(
        cast(Status, outcome.status),
        outcome.lower_bound,
        seconds,
        solver=solver,
        subproblems=getattr(outcome, "subproblems", 0),
        prices_tried=getattr(outcome, "prices_tried", 0),
    )
    return counted.tree, result


def why_lost(outcome: Outcome) -> str | None:
    """A sentence on how a cluster or a child process was lost, where that ended the solve."""
    cause: str | None = getattr(outcome, "lost", None)
    return cause and f"The solver was lost: {cause.rstrip('.')}."


def infeasible(task: Task, max_depth: int, constraints: Mapping[str, Any]) -> InfeasibleError:
    """The error for constraints that no tree meets together."""
    together = " together" if len(constraints) > 1 else ""
    return InfeasibleError(
        f"No tree of depth {max_depth} meets {_describe(task, constraints)}{together}; this is "
        f"proved. Loosen {'one of them' if together else 'it'}, or allow a deeper tree.",
        constraints,
    )


def warn_of_tiny_groups(task: Task) -> None:
    if not task.rules.compares_groups:
        return
    tiny = [found for found in task.compared_rows() if found[2] < TINY_GROUP]
    if tiny:
        name, rate, rows = min(tiny, key=lambda found: found[2])
        others = len({found[0] for found in tiny}) - 1
        warn(
            f"Group {name!r} is tiny: its {rate.replace('_', ' ')} rests on {rows} "
            f"row{'s' * (rows != 1)}"
            + (f", and that of {others} more on fewer than {TINY_GROUP}" if others else "")
            + ". The bound holds on these rows, but may cost much accuracy and says little about "
            "new data. Merge small groups, or add data.",
            TinyGroupWarning,
        )


def warn_of_constant_decision(task: Task, tree: Tree, max_depth: int) -> None:
    decisions = {node.decision for node in tree.nodes if node.is_leaf}
    if len(decisions) == 1 and max_depth > 0:
        decision = describe_value(tree.classes[decisions.pop()])
        remedy = "Loosen the constraints, allow" if task.rules.constraints() else "Allow"
        warn(
            f"The tree gives everyone the same decision ({decision}). {remedy} a deeper tree, or "
            "set class_weight or selection_rate.",
            ConstantDecisionWarning,
        )


def warn_of_limit(result: Result) -> None:
    if result.status in LIMITS:
        constant = "gives everyone the same decision, " if result.leaves == 1 else ""
        warn(
            f"The {result.status.replace('_', ' ')} came before the proof. The tree {constant}"
            f"meets every constraint and has the objective {result.objective:,}; no tree has less "
            f"than {result.lower_bound:,}. Raise {result.status}, or lower max_depth, to close "
            "the gap.",
            LimitWarning,
        )


def _no_tree_found(task: Task, status: str, lost: str | None) -> NoTreeFoundError:
    limited = status in LIMITS
    cause = f"The {status.replace('_', ' ')} came" if limited else "The solver stopped"
    constraints = _describe(task, task.rules.constraints())
    message = (
        f"{cause} before any tree{constraints and ' that meets '}{constraints} was found. One may "
        f"still exist: {f'raise {status}' if limited else 'try again'}, or loosen the constraints."
    )
    return NoTreeFoundError(f"{lost} {message}" if lost else message)


def _describe(task: Task, constraints: Mapping[str, Any]) -> str:
    rates = f" ({task.rules.fairness})"
    return " and ".join(
        f"{name}={value}{rates if name in ('max_disparity', 'min_ratio') else ''}"
        for name, value in constraints.items()
    )
