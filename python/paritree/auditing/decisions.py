"""Any model's decisions, checked and set beside what is known of each row."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.auditing.intervals import simultaneous_limits
from paritree.auditing.means import estimate_mean
from paritree.auditing.result import Cost, Estimate, Rate
from paritree.auditing.trials import WEIGHT_KINDS, Floats, count_trials
from paritree.checks import check_choice, check_confidence
from paritree.data import Labels, check_same_order, factorize, read_labels, read_weights
from paritree.data.coded import code_objects
from paritree.data.targets import class_array
from paritree.errors import Message, list_some, pos_label_needed
from paritree.problem.cases import Cases
from paritree.problem.columns import finite_numbers, numbers_of, read_columns
from paritree.problem.dataset import read_costs, read_quantities
from paritree.problem.favourable import positive_classes
from paritree.problem.rates import Decided, as_float
from paritree.problem.rules import Rules, class_costs
from paritree.problem.sums import Amounts

Flags = NDArray[np.bool_]

_MOST_WEIGHT = 10**12  # the binomial functions are accurate well past this


@dataclass(frozen=True)
class Terms:
    """What an audit tests, and how. `classes` are the labels, if the rows may not show them all."""

    rules: Rules
    classes: list[Any] | None = None
    confidence: float = 0.95
    weight_kind: str = "importance"

    def __post_init__(self) -> None:
        check_confidence(self.confidence)
        check_choice("weight_kind", self.weight_kind, WEIGHT_KINDS)


@dataclass(frozen=True, eq=False)
class Decisions:
    """By row. Labels and decisions are positions in `classes`, and an unknown label is -1."""

    terms: Terms
    classes: list[Any]
    favourable: Flags  # by class
    labels: NDArray[np.intp]
    chosen: NDArray[np.intp]
    weights: Floats | None
    costs: Floats | None  # by row and decision, NaN where unknown
    scores: Floats | None

    def at(self, rows: NDArray[np.intp]) -> "Decisions":
        by_row = {k: getattr(self, k) for k in ("labels", "chosen", "weights", "costs", "scores")}
        return replace(self, **{k: v[rows] for k, v in by_row.items() if v is not None})

    @cached_property
    def labelled(self) -> Flags:
        return self.labels >= 0

    @cached_property
    def decided(self) -> Decided:
        """A row with no label is tallied as a negative."""
        amounts = None if self.weights is None else Amounts.of(self.weights)
        positive = self.favourable[self.labels] & self.labelled
        importance = self.terms.weight_kind == "importance"
        return Decided(positive, self.favourable[self.chosen], amounts, importance)

    @cached_property
    def row_weights(self) -> Floats:
        return np.ones(len(self.chosen)) if self.weights is None else self.weights

    @cached_property
    def people(self) -> Floats:
        """How many each row stands for."""
        return np.sign(self.row_weights) if self.decided.importance else self.row_weights

    @property
    def accuracy(self) -> float | None:
        weights = self.row_weights * self.labelled
        right = self.labels == self.chosen
        return float(np.average(right, weights=weights)) if weights.any() else None

    def among(self, rate: str) -> Flags:
        """The rows that a compared rate is taken over."""
        if rate == "selection_rate":
            return np.ones_like(self.labelled)
        return self.labelled & (self.decided.positive == (rate == "true_positive_rate"))

    def rates(self, hits: Flags, among: Any = True, parts: Any = 0, n_parts: int = 1) -> list[Rate]:
        """The share of `hits` among some rows, in each part. The intervals hold in all at once."""
        codes = np.broadcast_to(np.where(among, parts, -1), hits.shape)
        counted = self.decided._replace(selected=hits)
        trials = count_trials(counted, codes, n_parts, ("selection_rate",))
        (lows,), (highs,) = simultaneous_limits(trials, self.terms.confidence)
        people = np.bincount((codes + 1) * 2 + hits, self.people, 2 * n_parts + 2)[2:]
        return [
            Rate(as_float(tally.rate("selection_rate")), low, high, hit, missed + hit)
            for tally, low, high, (missed, hit) in zip(
                counted.by_group(codes, n_parts),
                lows.tolist(),
                highs.tolist(),
                people.astype(np.int64).reshape(-1, 2).tolist(),
                strict=True,
            )
        ]

    def mean(self, values: Floats, rows: Any = True, extremes: Any = None) -> Estimate:
        """Over those of some rows whose value is known."""
        weights = self.row_weights * (rows & ~np.isnan(values))
        how = self.decided.importance, self.terms.confidence
        return estimate_mean(values, weights, *how, extremes)

    @cached_property
    def paid(self) -> Floats | None:
        """The cost of each row's decision."""
        return None if self.costs is None else self.costs[np.arange(len(self.costs)), self.chosen]

    def cost(self, rows: Any = True, decision: int | None = None) -> Cost | None:
        """What some rows' decisions cost, or what one `decision` for them all would."""
        if self.costs is None or self.paid is None:
            return None
        values = self.paid if decision is None else self.costs[:, decision]
        known = rows & ~np.isnan(values)
        if not (weight := float(self.row_weights @ known)):
            return None
        possible = self.costs[:, np.unique(self.chosen[known]) if decision is None else decision]
        mean = self.mean(values, known, (np.nanmin(possible), np.nanmax(possible)))
        total = float(self.row_weights[known] @ values[known])
        return Cost(
            mean, Estimate(total, mean.low * weight, mean.high * weight), int(self.people @ known)
        )


def read_decisions(cases: Cases, y_pred: Any, terms: Terms, scores: Any = None) -> Decisions:
    """Check the columns of an audit, but for the groups and the quantities."""
    check_same_order(
        y_true=cases.y,
        y_pred=y_pred,
        sensitive_features=cases.sensitive_features,
        sample_weight=cases.sample_weight,
        quantities=cases.quantities,
        costs=cases.costs,
        scores=scores,
    )
    decided = read_labels(y_pred, what="y_pred")
    n_rows = len(decided.codes)
    if n_rows == 0:
        raise ValueError("There are no rows to audit. Check that y_pred is not empty.")
    truth, labelled = _read_truth(cases.y, n_rows)
    weights = read_weights(cases.sample_weight, n_rows)
    if terms.weight_kind == "count":
        whole_weights(weights, "An audit")

    true_classes = [] if truth is None else truth.classes.tolist()
    classes = _known_classes(true_classes, decided.classes.tolist(), terms.classes)
    terms.rules.require_pos_label(classes)
    labels = np.full(n_rows, -1)
    if truth is not None:
        labels[labelled] = truth.positions_in(classes)
    if scores is not None:
        if terms.rules.pos_label is None:
            raise pos_label_needed("An audit of scores", classes)
        if len((frame := read_columns(scores, "scores", n_rows)).names) > 1:
            raise ValueError("scores has several columns. Pass the favourable label's alone.")
        scores = finite_numbers(numbers_of(frame.column(0)), "scores", None)
    costs = _read_costs(cases.costs, terms.rules.class_weight, classes, labels, weights)
    favourable = _favourable(terms.rules.pos_label, classes)
    chosen = decided.positions_in(classes)
    return Decisions(terms, classes, favourable, labels, chosen, weights, costs, scores)


def _read_truth(y_true: Any, n_rows: int) -> tuple[Labels | None, Flags]:
    """The labels that are known, and their rows."""
    if y_true is None:
        return None, np.zeros(n_rows, np.bool_)
    known = factorize(read_columns(y_true, "y_true", n_rows).column(0)).codes >= 0
    return read_labels(y_true, n_rows, known, "y_true") if known.any() else None, known


def _read_costs(
    given: Any, class_weight: Any, classes: list[Any], labels: NDArray[np.intp], weights: Any
) -> Floats | None:
    """Only a row with no label may lack a cost."""
    unknown, n_rows, array = labels < 0, len(labels), class_array(classes)
    if given is not None:
        columns = read_quantities(given, n_rows, None, "costs")
        gaps = {name: unknown & (values != values) for name, values in columns.items()}
        filled = {k: np.where(gaps[k], 0, v) if gaps[k].any() else v for k, v in columns.items()}
        filled = {k: np.full(n_rows, "") if v is None else v for k, v in filled.items()}
        table, lacking = (read_costs(each, array, n_rows, None) for each in (filled, gaps))
        return np.where(lacking, np.nan, table)
    if class_weight is None or unknown.all():
        return None
    totals = np.bincount(labels + 1, weights, len(classes) + 1)[1:]
    wrong = np.array(class_costs(class_weight, array, totals))[:, None] * (1 - np.eye(len(classes)))
    return np.where(unknown[:, None], np.nan, wrong[labels])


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


def _known_classes(true: list[Any], decided: list[Any], known: list[Any] | None) -> list[Any]:
    """All the labels, in order. Decisions coded unlike the truth would be counted wrongly."""
    if known is not None:
        if stray := [label for label in true + decided if label not in known]:
            raise ValueError(
                f"The label {stray[0]!r} is not one of the classes ({list_some(known)}). "
                "Code the labels alike."
            )
        return known
    if all(label in (true or decided) for label in decided):
        return true or decided
    known = list(factorize(code_objects(true + decided, "The labels")).categories)
    if true and len(known) > max(2, len(true)):
        stray = [label for label in decided if label not in true]
        raise ValueError(
            f"y_pred holds {list_some(stray)}, but the labels of y_true are {list_some(true)}. "
            "Code both alike, or list every label in classes."
        )
    return known


def _favourable(pos_label: Any, known: list[Any]) -> Flags:
    """Which of the classes count as selected."""
    if len(known) > 1:
        return np.isin(np.arange(len(known)), positive_classes(pos_label, class_array(known)))
    if pos_label is None and known[0] not in (-1, 0, 1):
        doubt = f"The only label is {known[0]!r}, so it is not clear whether it is the favourable"
        raise ValueError(Message("{} one. Set {pos_label}.", doubt))
    wanted = np.atleast_1d(np.array(1 if pos_label is None else pos_label, dtype=object))
    return np.array([known[0] in wanted.tolist()])
