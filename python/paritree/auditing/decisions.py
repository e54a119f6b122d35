"""Any model's decisions, checked and set beside what is known of each row."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from paritree.auditing.intervals import rate_limits
from paritree.auditing.means import estimate_mean
from paritree.auditing.result import Cost, Estimate, Rate
from paritree.auditing.trials import WEIGHT_KINDS, Floats, Trials, count_trials
from paritree.checks import check_choice, check_confidence
from paritree.data import Labels, check_same_order, factorize, read_labels, read_weights
from paritree.data.coded import code_objects
from paritree.data.targets import class_array
from paritree.errors import Message, list_some, pos_label_needed
from paritree.problem.cases import Cases
from paritree.problem.columns import finite_numbers, numbers_of, position_of, read_columns
from paritree.problem.comparisons import Comparison, check_complete, comparisons_of
from paritree.problem.constraints import SelectedQuantity
from paritree.problem.dataset import find_quantity, read_costs, read_quantities
from paritree.problem.groups import Groups, read_sensitive
from paritree.problem.rates import Decided, as_float
from paritree.problem.rules import Rules, class_costs, positive_classes
from paritree.problem.sums import Amounts

Flags = NDArray[np.bool_]
Whole = TypeVar("Whole", "Decisions", Groups)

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
    comparisons: list[Comparison]
    quantities: dict[str, Floats] = field(default_factory=dict)  # by the rule that sums each
    scores: Floats | None = None
    leaves: NDArray[Any] | None = None  # the node that each row reached, if a tree decided

    def at(self, rows: NDArray[np.intp]) -> "Decisions":
        def part(whole: Whole, *names: str) -> Whole:
            columns = {name: getattr(whole, name) for name in names}
            return replace(whole, **{k: v[rows] for k, v in columns.items() if v is not None})

        return replace(
            part(self, "labels", "chosen", "weights", "costs", "scores", "leaves"),
            comparisons=[
                replace(each, groups=part(each.groups, "codes", "probabilities"))
                for each in self.comparisons
            ],
            quantities={rule: values[rows] for rule, values in self.quantities.items()},
        )

    @property
    def comparable(self) -> bool:
        """Whether the rows have groups to compare."""
        sizes = [len(each.tally(self.decided)) for each in self.comparisons]
        return bool(sizes and sizes[0] and max(sizes) > 1)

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
        weights, right = self.row_weights * self.labelled, self.labels == self.chosen
        return float(np.average(right, weights=weights)) if weights.any() else None

    @cached_property
    def fractions(self) -> dict[str, tuple[Flags, Flags]]:
        """For each rate of a group, the rows that count for it and those it is taken over."""
        good, selected, known = self.decided.positive, self.decided.selected, self.labelled
        return {
            "selection_rate": (selected, np.ones_like(known)),
            "true_positive_rate": (selected, good),
            "false_positive_rate": (selected, known & ~good),
            "accuracy": (self.labels == self.chosen, known),
            "precision": (good, selected & known),
        }

    def rates(self, hits: Flags, among: Any = True, parts: Any = 0, n_parts: int = 1) -> list[Rate]:
        """The share of `hits` among some rows, in each part. The intervals hold in all at once."""
        cells = (parts + 1) * 2 * among + hits
        people = np.bincount(cells, None if self.weights is None else self.people, 2 * n_parts + 2)
        missed, hit = people[2:].astype(np.int64).reshape(-1, 2).T
        trials = Trials.of([hit], [total := hit + missed])
        values = [a / b if b else None for a, b in np.transpose([hit, total]).tolist()]
        if self.weights is not None:
            counted, by_part = self.decided._replace(selected=hits), (cells // 2 - 1, n_parts)
            trials = count_trials(counted, *by_part, ("selection_rate",))
            values = [as_float(each.rate("selection_rate")) for each in counted.by_group(*by_part)]
        # The parts are disjoint rows, so their counts are independent and the levels multiply.
        (lows,), (highs,) = rate_limits(trials, (1 - self.terms.confidence ** (1 / n_parts)) / 2)
        return list(map(Rate, values, *(a.tolist() for a in (lows, highs, hit, total))))

    def mean(self, values: Floats, rows: Any = True, extremes: Any = None) -> Estimate:
        """Over those of some rows whose value is known."""
        weights = self.row_weights * (rows & ~np.isnan(values))
        how = self.decided.importance, self.terms.confidence
        return estimate_mean(values, weights, *how, extremes)

    @cached_property
    def paid(self) -> Floats:
        """The cost of each row's decision, which without `costs` is 1 for an error."""
        if self.costs is None:
            return np.where(self.labelled, self.labels != self.chosen, np.nan)
        return self.costs[np.arange(len(self.costs)), self.chosen]

    def cost(self, rows: Any = True) -> Cost | None:
        """What some rows' decisions cost, if that is known for any row of each decision made."""
        weights, known, size = self.row_weights * rows, ~np.isnan(self.paid), len(self.classes)
        made, seen = (np.bincount(self.chosen, w, size) for w in (weights, weights * known))
        if self.costs is None or not seen.any() or not seen[made > 0].all():
            return None
        extremes = np.array([end(self.costs[:, made > 0]) for end in (np.nanmin, np.nanmax)])
        mean, weight = self.mean(self.paid, rows, tuple(extremes)), float(seen.sum())
        total = float(np.nansum(weights * self.paid)), mean.low * weight, mean.high * weight
        # A refusal's cost is known at once, and would outweigh loans that have yet to end.
        if np.count_nonzero(made) > 1 and (made != seen).any():
            scale = made / np.where(seen > 0, seen, 1)
            scaled = np.nan_to_num(self.paid) * scale[self.chosen]
            mean = self.mean(scaled, rows, tuple(extremes * scale.max()))
        return Cost(mean, Estimate(*total), int(self.people @ (rows & known)))


def read_decisions(cases: Cases, y_pred: Any, terms: Terms, scores: Any = None) -> Decisions:
    others = cases._replace(X=None, y=None, incumbent=None)._asdict()
    check_same_order(y_true=cases.y, y_pred=y_pred, **others, scores=scores)
    decided = read_labels(y_pred, what="y_pred")
    n_rows, rules = len(decided.codes), terms.rules
    if n_rows == 0:
        raise ValueError("There are no rows to audit. Check that y_pred is not empty.")
    labelled, truth = read_outcomes(cases.y, n_rows, terms.classes or decided.classes.tolist())
    weights = read_weights(cases.sample_weight, n_rows)
    if terms.weight_kind == "count":
        whole_weights(weights, "An audit")

    true_classes = [] if truth is None else truth.classes.tolist()
    classes = _known_classes(true_classes, decided.classes.tolist(), terms.classes)
    rules.require_pos_label(classes)
    labels = np.full(n_rows, -1)
    if truth is not None:
        labels[labelled] = truth.positions_in(classes)
    if scores is not None:
        if rules.pos_label is None:
            raise pos_label_needed("An audit of scores", classes)
        if len((frame := read_columns(scores, "scores", n_rows)).names) > 1:
            raise ValueError("scores has several columns. Pass the favourable label's alone.")
        scores = finite_numbers(numbers_of(frame.column(0)), "scores", None)
    costs = _read_costs(cases.costs, rules.class_weight, classes, labels, weights)
    sensitive = cases.sensitive_features
    sensitive = None if sensitive is None else read_sensitive(sensitive, n_rows)
    check_complete(rules, sensitive)
    return Decisions(
        terms,
        classes,
        _favourable(rules.pos_label, classes),
        labels,
        decided.positions_in(classes),
        weights,
        costs,
        comparisons_of(rules, sensitive),
        {str(rule): _read_quantity(rule, cases, n_rows) for rule in rules.listed(SelectedQuantity)},
        scores,
    )


def read_outcomes(y: Any, n_rows: int | None, classes: list[Any]) -> tuple[Flags, Labels | None]:
    """The rows that have a label, and theirs. Blank text is a gap, unless it is in `classes`."""
    if y is None:
        return np.zeros(n_rows or 0, np.bool_), None
    coded = factorize(read_columns(y, "y_true", n_rows).column(0))
    named = [bool(str(label).strip()) or label in classes for label in coded.categories]
    labelled = coded.lookup(named, False, np.bool_)
    return labelled, read_labels(y, n_rows, labelled, "y_true") if labelled.any() else None


def _read_quantity(rule: SelectedQuantity, cases: Cases, n_rows: int) -> Floats:
    columns = read_quantities(cases.quantities, n_rows)
    if position_of(rule.column, list(columns)) is None and cases.X is not None:
        columns = read_quantities(cases.X, n_rows)
    if not columns:
        raise ValueError(f"{rule} needs its column. Pass it to the audit in quantities.")
    return find_quantity(rule, columns)


def _read_costs(
    given: Any, class_weight: Any, classes: list[Any], labels: NDArray[np.intp], weights: Any
) -> Floats | None:
    """Only a row with no label may lack a cost."""
    unknown, n_rows, array = labels < 0, len(labels), class_array(classes)
    if given is not None:
        return read_costs(given, array, n_rows, None, optional=unknown)
    if class_weight is None or unknown.all():
        return None
    totals = np.bincount(labels + 1, weights, len(classes) + 1)[1:]
    wrong = np.array(class_costs(class_weight, array, totals))[:, None] * (1 - np.eye(len(classes)))
    return np.where(unknown[:, None], np.nan, wrong[labels])


def whole_weights(weights: NDArray[np.float64] | None, user: str) -> NDArray[np.int64] | None:
    """Weights as numbers of repeated rows, which is the only kind that an exact test can count."""
    if weights is None:
        return None
    if (broken := weights[weights % 1 != 0]).size:
        fault = Message("so {sample_weight} must be whole, but it holds {}.", broken[0])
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
