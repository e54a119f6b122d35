"""Cross-validation of a fit, beside CART and histogram boosting on the same folds."""

import statistics
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.auditing.printing import Row, describe_rows
from paritree.budget import ProgressCallback
from paritree.checks import check_whole
from paritree.errors import Message
from paritree.fitting.fit import attempt_fit, finish
from paritree.fitting.settings import Settings
from paritree.problem.constraints import SelectedTotal
from paritree.problem.objective import row_costs
from paritree.problem.rates import COMPARED_RATES
from paritree.problem.sums import Amounts
from paritree.problem.task import Task
from paritree.text import fill

MOST_FOLDS = 100

Floats = NDArray[np.float64]
Figures = dict[str, float | None]


@dataclass(frozen=True)
class CrossValidation:
    """`figures[learner][figure]` has each fold's value on its own rows, or None where undefined.

    `statuses` are those of the folds' fits. `agreement` is the share of the rows that two folds'
    trees decide alike, on average over the pairs.
    """

    figures: dict[str, dict[str, list[float | None]]]
    statuses: list[str]
    agreement: float | None

    def to_dict(self) -> dict[str, Any]:
        learners = {
            learner: {name: _spread(values) | {"folds": values} for name, values in figures.items()}
            for learner, figures in self.figures.items()
        }
        about = {"folds": len(self.statuses), "statuses": self.statuses}
        return about | {"agreement": self.agreement, "learners": learners}

    def rows(self, *, gains: bool = False) -> list[Row]:
        """One for each figure. With `gains`, the objective is turned round."""
        headings = {"auc": "AUC", "selection_rate": "selected"}
        headings["objective"] = "gain per row" if gains else "objective per row"
        return [
            {"": headings.get(name, name)}
            | {
                learner: _cell(figures[name], -1 if gains and name == "objective" else 1)
                for learner, figures in self.figures.items()
            }
            for name in self.figures["paritree"]
        ]

    def remarks(self) -> list[str]:
        remarks = [
            "Each figure is the mean and the standard deviation over the folds, on the rows that "
            "the fold's model never saw. CART and boosting keep no bound."
        ]
        if self.agreement is not None:
            remarks.append(
                f"Two folds' trees give the same decision to {self.agreement:.1%} of rows."
            )
        if others := [status for status in self.statuses if status != "optimal"]:
            endings = " or ".join(sorted(set(others)))
            remarks.append(f"In {len(others)} of the folds the fit ended as {endings}.")
        return remarks

    def __str__(self) -> str:
        rows, rules = self.rows(), list[str]()
        for row in rows:  # a rule's name is too long for the table
            rule, _, figure = row[""].rpartition(": ")
            rules += [rule] * (rule not in ("", *rules))
            row[""] = f"{figure} ({rules.index(rule) + 1})" if rule else figure
        notes = [*(f"({at}) {rule}" for at, rule in enumerate(rules, 1)), *self.remarks()]
        title = f"Cross-validation, in {len(self.statuses)} folds:"
        return "\n".join([title, describe_rows("", rows), *map(fill, notes)])


def _spread(values: list[float | None]) -> Figures:
    known = [value for value in values if value is not None]
    return {
        "mean": statistics.fmean(known) if known else None,
        "sd": statistics.stdev(known) if len(known) > 1 else None,
    }


def _cell(values: list[float | None], sign: int) -> str:
    mean, deviation = _spread(values).values()
    if mean is None:
        return "undefined"
    form = ",.0f" if abs(mean) >= 100 else ".4f"
    return f"{sign * mean:{form}}" + ("" if deviation is None else f" ± {deviation:{form}}")


def assign_folds(task: Task, n_folds: int, seed: Any) -> NDArray[np.intp]:
    """Each row's fold, at random but evenly over the groups and the labels."""
    check_whole("cv", n_folds, 2, MOST_FOLDS)
    for whose, rows in _smallest_parts(task):
        if rows < n_folds:
            remedy = f"Use at most {rows} folds, or add" if rows > 1 else "Add"
            words = "{} only {} row{}, too few for each of the {} folds of {cv}. {} rows{}."
            merge = " or merge small groups" * bool(task.comparisons)
            raise ValueError(Message(words, whose, rows, "s" * (rows != 1), n_folds, remedy, merge))
    n_rows = task.dataset.encoded.n_rows
    # The legacy generator is the one whose numbers numpy promises never to change.
    shuffled = np.random.RandomState(seed if isinstance(seed, int) else 0).permutation(n_rows)
    groups = [each.groups.codes for each in task.comparisons if not each.estimated]
    keys = np.array([shuffled, *groups[1:], task.dataset.labels.codes, *groups[:1]])
    folds = np.empty(n_rows, dtype=np.intp)
    folds[np.lexsort(keys)] = np.arange(n_rows) % n_folds
    return folds


def _smallest_parts(task: Task) -> Iterator[tuple[str, int]]:
    yield "There are", task.dataset.encoded.n_rows
    for comparison in (each for each in task.comparisons if not each.estimated):
        for name, tally in task.group_rows(comparison).items():
            for rate in COMPARED_RATES[comparison.rule.fairness]:
                if rows := tally.parts(rate)[1]:
                    yield f"The {rate.replace('_', ' ')} of group {name!r} rests on", rows


def cross_validate(
    task: Task,
    settings: Settings,
    folds: NDArray[np.intp],
    progress: ProgressCallback | None = None,
) -> CrossValidation:
    """Fit without each fold in turn. Each fit has the whole time limit."""
    from paritree.validation.peers import Peers

    encoded = task.dataset.encoded
    weights = np.ones(encoded.n_rows) if task.weights is None else task.weights
    peers, statuses = Peers(task), []
    by_fold: dict[str, list[Figures]] = {name: [] for name in ("paritree", *peers.names)}
    votes = np.zeros((encoded.n_rows, task.n_classes))
    for fold in range(int(folds.max()) + 1):
        unseen, seen = np.where(folds == fold, weights, 0), np.where(folds == fold, 0, weights)
        budget = settings.start_budget(progress)
        with warnings.catch_warnings(action="ignore"):  # they would seem to be the real fit's
            ended = attempt_fit(_part(task, seen), settings, budget)
        solution = ended.solution and finish(ended.solution, settings)
        if (solution or ended).stopped:
            raise KeyboardInterrupt
        if solution is None:
            proved = ended.outcome.status == "infeasible"
            statuses.append("infeasible" if proved else "no_tree_found")
            by_fold["paritree"].append({})
        else:
            scoring = solution.tree.scores or solution.tree
            leaves = scoring.apply_encoded(encoded)
            decisions = np.array([node.decision for node in scoring.nodes])[leaves]
            votes[np.arange(len(votes)), decisions] += 1
            statuses.append(solution.result.status)
            shares = scoring.frequencies[leaves]
            by_fold["paritree"].append(_measure(task, unseen, decisions, shares))
        for name, decisions, shares in peers.fit(seen):
            by_fold[name].append(_measure(task, unseen, decisions, shares))
    names = list(by_fold[peers.names[0]][0])
    figures = {
        learner: {name: [fold.get(name) for fold in found] for name in names}
        for learner, found in by_fold.items()
    }
    trees = votes[0].sum()
    alike = np.average((votes * (votes - 1)).sum(axis=1), weights=weights)
    agreement = float(alike / (trees * (trees - 1))) if trees > 1 else None
    return CrossValidation(figures, statuses, agreement)


def _part(task: Task, weights: Floats) -> Task:
    """The task on the rows that have these weights. A bound on a total shrinks with the rows."""
    share = float(weights.sum() / (len(weights) if task.weights is None else task.weights.sum()))
    rules = list(task.rules.constraints or ())
    for at, rule in enumerate(rules):
        if isinstance(rule, SelectedTotal):
            most, least = (end and end * share for end in (rule.at_most, rule.at_least))
            rules[at] = replace(rule, at_most=most, at_least=least)
    return replace(task, weights=weights, rules=replace(task.rules, constraints=rules))


def _measure(task: Task, weights: Floats, decisions: NDArray[Any], shares: Floats) -> Figures:
    """The figures of the rows that have weight."""
    from sklearn.metrics import roc_auc_score

    rows = weights > 0
    decided = task.decided(np.isin(decisions, task.positive), Amounts.of(weights))
    favourable, scores = decided.positive[rows], shares[rows][:, task.positive].sum(axis=1)
    ranked = favourable.any() and not favourable.all()
    figures: dict[str, Any] = {
        "objective": np.average(row_costs(task, decisions), weights=weights),
        "accuracy": np.average(decisions == task.dataset.labels.codes, weights=weights),
        "auc": roc_auc_score(favourable, scores, sample_weight=weights[rows]) if ranked else None,
        "selection_rate": decided.everyone().rate("selection_rate"),
    }
    # Rules that differ only in their bounds have the same figures.
    alike = {(id(c.groups), c.rule.fairness, c.reference): c for c in reversed(task.comparisons)}
    for comparison in (c for c in task.comparisons if c in alike.values()):
        tallies = comparison.tally(decided)
        whole = len(tallies) == len(task.group_rows(comparison))
        gaps = comparison.gaps(tallies) if whole else (None, None)
        for name, gap in zip(("disparity", "ratio"), gaps, strict=True):
            figures[comparison.prefix + "estimated " * comparison.estimated + name] = gap
    return {name: None if value is None else float(value) for name, value in figures.items()}
