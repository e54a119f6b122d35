"""What a fit's decisions cost, and the cost of fairness: the same fit without its bounds."""

import math
import warnings
from contextlib import suppress
from dataclasses import replace

from paritree.budget import ProgressCallback
from paritree.errors import NoTreeFoundError
from paritree.fitting.fit import fit
from paritree.fitting.settings import Settings
from paritree.model import Model, Result
from paritree.problem.cases import Cases
from paritree.problem.constraints import Parity


def leaf_penalty(model: Model) -> float:
    """The part of the objective that the splits are charged."""
    weight = float(model.tree.counts[0].sum())
    return float(model.settings.get("leaf_penalty") or 0) * weight * (model.result.leaves - 1)


def training_cost(model: Model) -> float | None:
    """The cost per unit of weight on the solved rows, or None if the fit counted errors."""
    result, penalty = model.result, leaf_penalty(model)
    if math.isclose(result.objective, result.errors + penalty, rel_tol=1e-6):
        return None
    return (result.objective - penalty) / float(model.tree.counts[0].sum())


def fit_without_fairness(
    cases: Cases, settings: Settings, progress: ProgressCallback | None = None
) -> Model | None:
    """The groups that a result describes stay the same, under a bound that every tree meets."""
    loose = [replace(rule, max_disparity=1, min_ratio=None) for rule in settings.listed(Parity)]
    if not (loose or settings.compares_groups):
        return None
    free = replace(
        settings,
        max_disparity=1 if loose and settings.compares_groups else None,
        min_ratio=None,
        constraints=[*loose, *(r for r in settings.constraints or () if not isinstance(r, Parity))],
        confidence=None,
        score_depth=None,
    )
    # Its warnings would seem to be about the real tree.
    with suppress(NoTreeFoundError), warnings.catch_warnings(action="ignore"):
        return fit(cases, free, progress)
    return None


def cost_of_fairness(fair: Result, free: Result) -> tuple[float, str]:
    """So many points, and of what. It goes by the objective: under costs, accuracy can rise."""
    points = 100 * (fair.relative_objective - free.relative_objective)
    counts_errors = fair.objective == fair.errors and free.objective == free.errors
    # The fair tree is allowed without the bounds too, even if a limit kept it from being found.
    points = max(0.0, points) if fair.rows == free.rows else points
    return points, "accuracy" if counts_errors else "the objective's range"
