"""The least disparate tree that is as good as another model, or the proof that there is none."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.auditing.decisions import Decisions
from paritree.auditing.paired import Paired, compare_paired
from paritree.budget import ProgressCallback
from paritree.checks import check_share
from paritree.errors import FitInterrupted, LimitWarning, Message, parameter, warn
from paritree.fitting.fit import warn_of_task
from paritree.fitting.settings import Settings
from paritree.model import Model, Tree
from paritree.problem.cases import Cases, positions_in
from paritree.problem.objective import objective_range, row_costs, total_cost
from paritree.problem.rates import exact_bound
from paritree.problem.task import Task, tidy_number
from paritree.solvers.reasons import LIMITS
from paritree.text import describe_figure, describe_weight, fill, tabulate
from paritree.validation.assessment import terms_of
from paritree.validation.bisection import Bisection, gaps_of

_NOISE = 1e-12  # of the objective's span, so that a loss of exactly the stated size is allowed


@dataclass(frozen=True, kw_only=True, repr=False)
class Alternative:
    """The answer to whether a tree is as good as the incumbent and less disparate.

    `model` is the least disparate tree found whose objective is at most `max_objective`, or None.
    `lower_bound` is proved: no such tree has a smaller disparity. `status` is "optimal" if it
    equals `disparity`, "infeasible" if there is no such tree (`lower_bound` is then infinite), and
    otherwise says what came before the proof. `improves` is whether `model` is less disparate
    than the incumbent. `columns` are the sensitive ones that were compared, if they have names.
    `paired` sets the tree beside the incumbent, row by row. Printing it gives the comparison.
    """

    model: Any
    status: str
    disparity: float | None
    lower_bound: float
    improves: bool
    max_objective: float
    incumbent_objective: float
    incumbent_accuracy: float
    incumbent_disparity: float
    incumbent_ratio: float | None
    incumbent_selection_rate: float
    columns: tuple[str, ...]
    solves: int
    seconds: float
    settings: dict[str, Any]
    paired: Paired | None = None

    def to_dict(self) -> dict[str, Any]:
        """The fields but `model` and `settings`, as JSON can hold them."""
        fields = {k: value for k, value in vars(self).items() if k not in ("model", "settings")}
        bound = None if self.lower_bound == math.inf else self.lower_bound
        return fields | {"lower_bound": bound, "paired": self.paired and self.paired.to_dict()}

    def finding(self, worth: str | None = None) -> str:
        """What is proved, in words. `worth` are other words for the objective that is asked."""
        worth = worth or f"an objective of at most {describe_weight(self.max_objective)}"
        good = f"allowed tree with {worth}"
        incumbent = f"the incumbent's {self.incumbent_disparity:.4f}"
        if self.status == "infeasible":
            return f"It is proved that there is no {good}."
        if self.status == "optimal":
            least = f"It is proved that the least disparity of any {good} is {self.disparity:.4f}"
            if self.improves:
                return f"A less disparate alternative exists. {least}, against {incumbent}."
            return f"{least}, so none improves on {incumbent}."
        if self.disparity is None:
            found = f"No {good} was found"
        else:
            found = f"The least disparate {good} that was found has {self.disparity:.4f}"
        return (
            f"{'A less disparate alternative exists. ' * self.improves}{found}, against "
            f"{incumbent}. None has a disparity below {math.floor(self.lower_bound * 1e4) / 1e4}; "
            f"the rest is not proved ({self.status.replace('_', ' ')})."
        )

    def table(self) -> list[tuple[str, ...]]:
        """The incumbent beside the tree, on the rows that were solved. Headings come first."""
        names = ("objective", "accuracy", "disparity", "ratio", "selection_rate")
        figures = {"incumbent": [getattr(self, f"incumbent_{name}") for name in names]}
        if self.model is not None:
            result = self.model.result if isinstance(self.model, Model) else self.model.result_
            figures["tree"] = [getattr(result, name) for name in names]
        return [
            ("", *names[:-1], "selected"),
            *(
                (who, describe_weight(objective), *map(describe_figure, rest))
                for who, (objective, *rest) in figures.items()
            ),
        ]

    def __str__(self) -> str:
        return "\n".join([*tabulate(self.table()), "", fill(self.finding())])

    def __repr__(self) -> str:
        shown = ("status", "improves", "disparity", "lower_bound", "incumbent_disparity")
        return f"Alternative({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"


def find_alternative(
    cases: Cases,
    settings: Settings,
    progress: ProgressCallback | None = None,
    max_accuracy_loss: float = 0,
) -> Alternative:
    """The time limit covers the whole call. Ctrl-C raises FitInterrupted with the answer so far."""
    budget = settings.start_budget(progress)
    check_share("max_accuracy_loss", max_accuracy_loss)
    if cases.sensitive_features is None:
        raise ValueError(Message("Disparity compares groups. Pass {sensitive_features}."))
    if settings.confidence is not None:
        words = "The least disparity is proved on the training rows. Leave {confidence} out."
        raise ValueError(Message(words))
    widest = 1.0 if settings.max_disparity is None else settings.max_disparity
    task = replace(settings, max_disparity=widest).read_task(cases)
    decisions = _read_incumbent(cases.incumbent, task)
    warn_of_task(task)

    decided = task.decided(np.isin(decisions, task.positive), task.amounts)
    disparity, ratio = gaps_of(task, decided)
    objective = total_cost(task, row_costs(task, decisions))
    _, span = objective_range(task)
    ceiling = objective + float(max_accuracy_loss) * span
    bisection = Bisection(task, settings, budget, ceiling + _NOISE * (span + abs(objective)))
    status = bisection.run(exact_bound(widest), disparity)

    found = None if bisection.best is None else float(bisection.least)
    correct = decisions == task.dataset.labels.codes
    alternative = Alternative(
        model=(model := bisection.model()),
        status=status,
        disparity=found,
        lower_bound=bisection.lower_bound(status),
        improves=found is not None and bisection.least < disparity - bisection.doubt,
        max_objective=tidy_number(ceiling),
        incumbent_objective=tidy_number(objective),
        incumbent_accuracy=float(np.average(correct, weights=task.weights)),
        incumbent_disparity=float(disparity),
        incumbent_ratio=None if ratio is None else float(ratio),
        incumbent_selection_rate=float(decided.everyone().rate("selection_rate") or 0),
        columns=task.comparisons[0].groups.columns,
        solves=bisection.solves,
        seconds=budget.elapsed(),
        settings=settings.saved(),
        paired=model and _pair(task, settings, model.tree, decisions),
    )
    if bisection.stopped:
        raise FitInterrupted(alternative)
    if status in LIMITS:
        words = "{} Raise {}, or lower {max_depth}, to settle it."
        warn(Message(words, alternative.finding(), parameter(status)), LimitWarning)
    return alternative


def _read_incumbent(incumbent: Any, task: Task) -> NDArray[np.intp]:
    """Each kept row's decision, as a position in the classes."""
    if incumbent is None or hasattr(incumbent, "predict"):
        raise TypeError("incumbent must hold a decision for each row. Pass model.predict(X).")
    dataset, kept = task.dataset, task.dataset.kept
    n_rows = dataset.encoded.n_rows if kept is None else len(kept)
    return positions_in(dataset.labels.classes.tolist(), incumbent, "incumbent", n_rows, kept)


def _pair(task: Task, settings: Settings, tree: Tree, incumbent: NDArray[np.intp]) -> Paired:
    labels, classes = task.dataset.labels, np.arange(task.n_classes)
    priced = task.dataset.costs is not None or settings.class_weight is not None
    theirs = Decisions(
        terms_of(settings, labels.classes.tolist(), task.weights),
        labels.classes.tolist(),
        np.isin(classes, task.positive),
        labels.codes.astype(np.intp),
        incumbent,
        task.weights,
        np.column_stack([row_costs(task, each) for each in classes]) if priced else None,
        None,
    )
    decisions = np.array([node.decision for node in tree.nodes])
    ours = replace(theirs, chosen=decisions[tree.apply_encoded(task.dataset.encoded)])
    return compare_paired(ours, theirs, task.comparisons[0])
