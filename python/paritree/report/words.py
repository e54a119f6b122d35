"""Rules, labels and amounts in the reader's words."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from paritree.auditing.printing import compared_rates
from paritree.fitting.settings import saved_parameters
from paritree.names import Names
from paritree.problem.columns import position_of
from paritree.problem.constraints import Parity, SelectedMean, SelectedQuantity
from paritree.problem.rules import Rules
from paritree.text import describe_weight
from paritree.validation.assessment import stated_parameters
from paritree.validation.cost import training_cost
from paritree.validation.evidence import Evidence

MONEY = ("cost per row", "total cost", "cost per row otherwise")


def in_a_row(words: Iterable[str], last: str = "and") -> str:
    *others, final = list(words) or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def percent(share: float) -> str:
    return f"{100 * share:.4g}%"


class Words:
    """`rules` are those that were stated. Where the fit made a gain, costs are turned round."""

    def __init__(self, evidence: Evidence) -> None:
        self.model, found = evidence.model, evidence.alternative
        saved = Names.of(self.model.metadata.get("names") if self.model else None)
        self.names = Names(saved.words | evidence.names.words)
        self.rules = Rules.among(saved_parameters(evidence.settings))
        self.rules = Rules.among(stated_parameters(self.model)) if self.model else self.rules
        self.found_bound = bool(self.model and "stated" in self.model.metadata)  # by a search
        self.sensitive = found.columns if found else self.model.sensitive if self.model else ()
        objective = self.model.result.objective if self.model else found and found.max_objective
        self.gains = (objective or 0) < 0
        self.priced = self.gains or bool(self.model and training_cost(self.model) is not None)
        self.objective = "gain" if self.gains else "cost" if self.priced else "objective"
        # The stated rules by the result's names, which differ if `confidence` tightened them.
        solved = dict.fromkeys(r.rule for r in self.model.result.constraints) if self.model else ()
        self.listed = dict(zip(solved, self.rules.constraints or (), strict=False))

    def column(self, column: Any) -> str:
        """A feature, which a rule may give by position."""
        known = self.model.tree.schema.names if self.model else ()
        at = position_of(column, known)
        return self.names.column(str(column) if at is None else known[at])

    def columns(self, columns: Iterable[Any]) -> str:
        return in_a_row(map(self.column, columns))

    def label(self, label: Any) -> str:
        return self.names.label(self.model.target if self.model else None, label)

    def labels(self, *, favourable: bool) -> str:
        assert self.model is not None
        classes, positive = self.model.tree.classes, self.model.tree.positive
        chosen = (label for at, label in enumerate(classes) if (at in positive) == favourable)
        return in_a_row(map(self.label, chosen), "or")

    def group(self, columns: Sequence[Any], name: str) -> str:
        return self.names.group(list(map(str, columns)), name)

    def grouping(self, columns: Sequence[Any], estimated: bool = False) -> str:
        named = [
            self.names.column(column) for column in columns if column and isinstance(column, str)
        ]
        return "estimated group" if estimated else in_a_row(named) or "group"

    def columns_of(self, rule: str) -> Sequence[Any]:
        """The sensitive columns of a rule on groups, by its name."""
        return getattr(self.listed.get(rule), "columns", self.sensitive)

    def figure(self, name: str) -> str:
        """The heading of a figure whose name may begin with its rule's."""
        rule, _, measure = name.rpartition(": ")
        by = rule and f" by {self.grouping(self.columns_of(rule), 'estimated' in measure)}"
        return measure + by

    def heading(self, name: str) -> str:
        name = name.replace("cost", "gain") if self.gains and name in MONEY else name
        return name[:1].upper() + name[1:]

    def worth(self, objective: float, side: str = "") -> str:
        """`side` is "most" for a ceiling on the objective."""
        if self.priced and objective < 0:
            return f"a net gain of {'at least ' * bool(side)}{describe_weight(-objective)}"
        noun = "a cost" if self.priced else "an objective"
        return f"{noun} of {'at most ' * bool(side)}{describe_weight(objective)}"

    def bounds(self, rules: Rules) -> Iterator[tuple[str, bool, str]]:
        """Each bound's rule by name, whether it is on a ratio, and its sentence."""
        for rule in rules.constraints or ():
            if isinstance(rule, Parity):
                gaps = self._gaps(rule, rule.columns, rule.reference, rule.probabilities)
                yield from ((str(rule), *gap) for gap in gaps)
            else:
                yield str(rule), False, self._sentence(rule)
        for ratio, sentence in self._gaps(rules, rules.compared or self.sensitive):
            yield "min_ratio" if ratio else "max_disparity", ratio, sentence
        if rules.selection_rate is not None:
            low, high = map(percent, rules.selection_rate)
            yield "selection_rate", False, f"From {low} to {high} of all rows are selected."

    def _sentence(self, rule: Any) -> str:
        if isinstance(rule, SelectedQuantity):
            ends = {"at least": rule.at_least, "at most": rule.at_most}.items()
            bounds = (f"{side} {describe_weight(end)}" for side, end in ends if end is not None)
            kind = "mean" if isinstance(rule, SelectedMean) else "total"
            column = self.names.column(str(rule.column))
            return f"Among those selected, the {kind} of {column} is {in_a_row(bounds)}."
        if rule.costs is None:
            return f"The tree uses at most {rule.at_most:g} of the columns."
        costs = (f"{self.column(key)} costs {cost:g}" for key, cost in rule.costs.items())
        return f"The columns used cost at most {rule.at_most:g}, where {in_a_row(costs)}."

    def _gaps(
        self, rule: Any, columns: Any, reference: Any = None, estimated: bool = False
    ) -> Iterator[tuple[bool, str]]:
        rates, other = compared_rates(rule.fairness).replace("the ", ""), "the highest group's"
        if reference is not None:
            parts = reference if isinstance(reference, tuple) else [reference]
            other = f"that of {self.group(columns, ' & '.join(map(str, parts)))}"
        start = f"By {self.grouping(columns, estimated)}, each group's {rates}"
        start += " are each" if " and " in rates else " is"
        if rule.max_disparity is not None:
            yield False, f"{start} at most {100 * rule.max_disparity:.4g} points below {other}."
        if rule.min_ratio is not None:
            yield True, f"{start} at least {percent(rule.min_ratio)} of {other}."

    def limits(self) -> Iterator[str]:
        """The rules that have no figure."""
        rules = self.rules
        if rules.max_depth is not None:
            yield f"A decision takes at most {rules.max_depth} of the tree's tests."
        if rules.max_leaf_nodes is not None:
            yield f"The number of leaves is at most {rules.max_leaf_nodes}."
        if (least := rules.min_samples_leaf) != 1:
            rows = f"{percent(least)} of the" if least < 1 else least
            yield f"Each leaf holds at least {rows} rows."
        for label, column in (self.model.metadata.get("costs", {}) if self.model else {}).items():
            column = self.names.column(column)
            yield f"Each row's cost of the decision {self.label(label)} is in the column {column}."
        given: Any = () if rules.monotonic_cst is None else rules.monotonic_cst
        directions = given if isinstance(given, Mapping) else dict(enumerate(given))
        for sign, effect in ((1, "less"), (-1, "more")):
            if where := self.columns(key for key, way in directions.items() if way == sign):
                yield f"A higher value is never decided {effect} favourably in: {where}."
        for column, allowed in (rules.thresholds or {}).items():
            if not hasattr(allowed, "__len__"):
                yield f"{self.column(column)} may be split only at multiples of {allowed}."
            elif sets := [c for c in allowed if isinstance(c, list | tuple | set | frozenset)]:
                named = (in_a_row((self.names.value(column, v) for v in cut), "or") for cut in sets)
                yield f"{self.column(column)} may be tested only for: {'; '.join(named)}."
            else:
                values = ", ".join(map(str, allowed))
                yield f"{self.column(column)} may be split only at {values or 'its gaps'}."
        if free := rules.category_sets:
            where = "" if free is True else f" of {self.columns(free)}"
            yield f"A test may ask for any of several categories{where}."
