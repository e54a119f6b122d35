"""The least disparate tree that is as good as another model, or the proof that there is none."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from paritree.auditing.decisions import Decisions
from paritree.auditing.paired import Paired, compare_paired
from paritree.auditing.printing import UNNAMED, describe_rows
from paritree.budget import ProgressCallback
from paritree.checks import check_share
from paritree.data import describe_value
from paritree.errors import FitInterrupted, LimitWarning, Message, parameter, warn
from paritree.fitting.fit import warn_of_task
from paritree.fitting.settings import Settings
from paritree.model import Model
from paritree.problem.cases import Cases, positions_in
from paritree.problem.objective import objective_range, row_costs, total_cost
from paritree.problem.rates import exact_bound
from paritree.problem.task import Task, tidy_number
from paritree.solvers.reasons import LIMITS
from paritree.text import describe_weight, fill
from paritree.validation.assessment import terms_of
from paritree.validation.bisection import Bisection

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
    positive: tuple[str, ...] = ()  # the favourable labels, as they print

    def to_dict(self) -> dict[str, Any]:
        """The fields but `model` and `settings`, as JSON can hold them."""
        fields = {k: value for k, value in vars(self).items() if k not in ("model", "settings")}
        bound = None if self.lower_bound == math.inf else self.lower_bound
        return fields | {"lower_bound": bound, "paired": self.paired and self.paired.to_dict()}

    def finding(self, worth: str | None = None) -> str:
        """What is proved, in words. `worth` are other words for the objective that is asked."""
        worth = worth or f"an objective of at most {describe_weight(self.max_objective)}"
        good = f"allowed tree with {worth}"
        # A tree of a large table can come within a millionth of no disparity, and not reach it.
        least = f"{self.disparity or 0:{'.1e' if 0 < (self.disparity or 0) < 5e-5 else '.4f'}}"
        incumbent = f"the incumbent's {self.incumbent_disparity:.4f}"
        exists = "A less disparate alternative exists. " * self.improves
        if self.status == "infeasible":
            return f"It is proved that there is no {good}."
        if self.status == "optimal":
            proved = f"{exists}It is proved that the least disparity of any {good} is {least}"
            return f"{proved}, {'against' if self.improves else 'so none improves on'} {incumbent}."
        found = f"The least disparate {good} that was found has {least}"
        return (
            f"{exists}{f'No {good} was found' if self.disparity is None else found}, against "
            f"{incumbent}. None has a disparity below {math.floor(self.lower_bound * 1e4) / 1e4}; "
            f"the rest is not proved ({self.status.replace('_', ' ')})."
        )

    def figures(self) -> dict[str, dict[str, Any]]:
        """The incumbent's and the tree's, on the rows that were solved."""
        names = ("objective", "accuracy", "disparity", "ratio", "selection_rate")
        figures = {"incumbent": {name: getattr(self, f"incumbent_{name}") for name in names}}
        if self.model is not None:
            result = self.model.result if isinstance(self.model, Model) else self.model.result_
            figures["tree"] = {name: getattr(result, name) for name in names}
        return figures

    def __str__(self) -> str:
        rows = [
            {"": who, **fit, "objective": describe_weight(fit["objective"])}
            for who, fit in self.figures().items()
        ]
        table = describe_rows("", rows).replace("_", " ")
        if self.positive and self.settings["pos_label"] is None:
            table += "\n" + fill(f"{UNNAMED} {self.positive[0]}.")
        return f"{table}\n\n{fill(self.finding())}"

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
    theirs = _read_incumbent(cases.incumbent, task, settings)
    warn_of_task(task)

    comparison = task.comparisons[0]
    disparity, ratio = comparison.gaps(comparison.tally(theirs.decided))
    assert disparity is not None  # the task has checked its groups
    objective = total_cost(task, theirs.paid)
    _, span = objective_range(task)
    ceiling = objective + float(max_accuracy_loss) * span
    bisection = Bisection(task, settings, budget, ceiling + _NOISE * (span + abs(objective)))
    status = bisection.run(exact_bound(widest), disparity)

    found = None if bisection.best is None else float(bisection.least)
    paired = None
    if (model := bisection.model()) is not None:
        by_node = np.array([node.decision for node in model.tree.nodes])
        ours = replace(theirs, chosen=by_node[model.tree.apply_encoded(task.dataset.encoded)])
        paired = compare_paired(ours, theirs)
    alternative = Alternative(
        model=model,
        status=status,
        disparity=found,
        lower_bound=bisection.lower_bound(status),
        improves=found is not None and bisection.least < disparity - bisection.doubt,
        max_objective=tidy_number(ceiling),
        incumbent_objective=tidy_number(objective),
        incumbent_accuracy=theirs.accuracy or 0.0,
        incumbent_disparity=float(disparity),
        incumbent_ratio=None if ratio is None else float(ratio),
        incumbent_selection_rate=float(theirs.decided.everyone().rate("selection_rate") or 0),
        columns=comparison.groups.columns,
        solves=bisection.solves,
        seconds=budget.elapsed(),
        settings=settings.saved(),
        paired=paired,
        positive=tuple(describe_value(theirs.classes[at]) for at in task.positive),
    )
    if bisection.stopped:
        raise FitInterrupted(alternative)
    if status in LIMITS:
        words = "{} Raise {}, or lower {max_depth}, to settle it."
        warn(Message(words, alternative.finding(), parameter(status)), LimitWarning)
    return alternative


def _read_incumbent(incumbent: Any, task: Task, settings: Settings) -> Decisions:
    if incumbent is None or hasattr(incumbent, "predict"):
        raise TypeError("incumbent must hold a decision for each row. Pass model.predict(X).")
    dataset, positions = task.dataset, range(task.n_classes)
    classes, kept = dataset.labels.classes.tolist(), dataset.kept
    n_rows = dataset.encoded.n_rows if kept is None else len(kept)
    priced = dataset.costs is not None or settings.class_weight is not None
    return Decisions(
        terms_of(settings, classes, task.weights),
        classes,
        np.isin(positions, task.positive),
        dataset.labels.codes.astype(np.intp),
        positions_in(classes, incumbent, "incumbent", n_rows, kept),
        task.weights,
        np.column_stack([row_costs(task, each) for each in positions]) if priced else None,
        task.comparisons,
    )
