"""Any model's decisions, checked and counted by group."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.data import check_same_order, factorize, read_labels, read_weights
from paritree.data.coded import code_objects
from paritree.data.targets import class_array
from paritree.errors import Message, list_some
from paritree.problem.cases import Cases
from paritree.problem.comparisons import Comparison, comparisons_of
from paritree.problem.groups import read_sensitive
from paritree.problem.harm import warn_of_harm
from paritree.problem.rates import Decided, Tally
from paritree.problem.rules import Rules, positive_classes
from paritree.problem.sums import Amounts

_MOST_WEIGHT = 10**12  # the binomial functions are accurate well past this


@dataclass(frozen=True)
class Decisions:
    """Counts by group. Without true labels, every row is tallied as a negative."""

    tallies: dict[str, Tally]  # of the groups that have any weight
    correct: NDArray[np.bool_] | None  # by row
    decided: Decided
    comparisons: list[Comparison]  # the first is the one that is counted here


def count_decisions(cases: Cases, importance: bool, rules: Rules, classes: Any) -> Decisions:
    """Check the columns that `audit` was given, and count them."""
    _, y_true, weights, sensitive, *_, y_pred = cases
    if y_pred is None or sensitive is None:
        missing = "y_pred" if y_pred is None else "sensitive_features"
        raise ValueError(f"An audit needs {missing}, with a value for each row, but it is None.")
    check_same_order(
        y_true=y_true, y_pred=y_pred, sensitive_features=sensitive, sample_weight=weights
    )
    decided = read_labels(y_pred, what="y_pred")
    n_rows = len(decided.codes)
    if n_rows == 0:
        raise ValueError("There are no rows to audit. Check that y_pred is not empty.")
    truth = None if y_true is None else read_labels(y_true, n_rows, what="y_true")
    comparisons = comparisons_of(rules, read_sensitive(sensitive, n_rows))
    weights = read_weights(weights, n_rows)
    if not importance:
        whole_weights(weights, "An audit")
    amounts = None if weights is None else Amounts.of(weights)

    true_classes = [] if truth is None else truth.classes.tolist()
    known = _known_classes(true_classes, decided.classes.tolist(), classes)
    favourable = _favourable(rules.pos_label, known)
    if rules.pos_label is None and favourable[-1]:
        warn_of_harm(truth.name if truth else decided.name, known[-1])
    decisions = decided.positions_in(known)
    selected = favourable[decisions]
    positive, correct = np.zeros(n_rows, dtype=np.bool_), None
    if truth is not None:
        labels = truth.positions_in(known)
        positive, correct = favourable[labels], labels == decisions
    rows = Decided(positive, selected, amounts, importance)
    if len(tallies := comparisons[0].tally(rows)) < 2:
        found = f"one value ({next(iter(tallies))!r})" if tallies else "no value"
        raise ValueError(
            f"{comparisons[0].groups.source} has {found} in the audited rows, so "
            "there are no groups to compare. Check the column, or audit more rows."
        )
    return Decisions(tallies, correct, rows, comparisons)


def whole_weights(weights: NDArray[np.float64] | None, user: str) -> NDArray[np.int64] | None:
    """Weights as numbers of repeated rows, which is the only kind that an exact test can count."""
    if weights is None:
        return None
    broken = weights != np.floor(weights)
    if broken.any():
        fault = Message(
            "so {sample_weight} must be whole, but it holds {}.",
            weights[broken][0],
        )
    elif weights.sum() > _MOST_WEIGHT:
        past = f"{weights.sum():.3g}, past the limit of {_MOST_WEIGHT:.0e}"
        fault = Message("but {sample_weight} sums to {}.", past)
    else:
        return weights.astype(np.int64)
    words = (
        "{} counts a weight as so many independent rows, {} If it says how much a row matters, "
        "as a survey weight or an amount does, set {weight_kind=}importance."
    )
    raise ValueError(Message(words, user, fault))


def _known_classes(true: list[Any], decided: list[Any], declared: Any) -> list[Any]:
    """All the labels, ascending. Decisions coded unlike the truth would be counted wrongly."""
    if declared is not None:
        known: list[Any] = read_labels(declared, what="classes").classes.tolist()
        if stray := [label for label in true + decided if label not in known]:
            raise ValueError(
                f"The label {stray[0]!r} is not one of the classes ({list_some(known)}). "
                "Code the labels alike."
            )
        return known
    known = list(factorize(code_objects(true + decided, "The labels")).categories)
    if true and len(known) > max(2, len(true)):
        stray = [label for label in decided if label not in true]
        raise ValueError(
            f"y_pred holds {list_some(stray)}, but the labels of y_true are {list_some(true)}. "
            "Code both alike, or list every label in classes."
        )
    return known


def _favourable(pos_label: Any, known: list[Any]) -> NDArray[np.bool_]:
    """Which of the classes count as selected."""
    if len(known) > 1:
        return np.isin(np.arange(len(known)), positive_classes(pos_label, class_array(known)))
    if pos_label is None and known[0] not in (-1, 0, 1):
        doubt = f"The only label is {known[0]!r}, so it is not clear whether it is the favourable"
        raise ValueError(Message("{} one. Set {pos_label}.", doubt))
    wanted = np.atleast_1d(np.array(1 if pos_label is None else pos_label, dtype=object))
    return np.array([known[0] in wanted.tolist()])
