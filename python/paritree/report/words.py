"""Rules, labels and amounts in the reader's words."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from paritree.auditing.printing import compared_rates
from paritree.fitting.settings import saved_parameters
from paritree.model import RuleResult
from paritree.problem.columns import position_of
from paritree.problem.constraints import ColumnBudget, Parity, SelectedMean, SelectedQuantity
from paritree.problem.rules import Rules
from paritree.report.privacy import is_few
from paritree.text import describe_weight
from paritree.validation.assessment import stated_parameters
from paritree.validation.cost import training_cost
from paritree.validation.evidence import Evidence


def in_a_row(words: Iterable[str], last: str = "and") -> str:
    *others, final = list(words) or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def percent(share: float) -> str:
    return f"{100 * share:.4g}%"


class Words:
    """`rules` are those that were stated. Where the fit made a gain, costs are turned round."""

    def __init__(self, evidence: Evidence) -> None:
        self.model, self.names, found = evidence.model, evidence.names, evidence.alternative
        stated = (
            stated_parameters(self.model) if self.model else saved_parameters(evidence.settings)
        )
        self.rules = Rules.among(stated)
        self.found_bound = bool(self.model and "stated" in self.model.metadata)  # by a search
        self.sensitive = found.columns if found else self.model.sensitive if self.model else ()
        objective = self.model.result.objective if self.model else found and found.max_objective
        self.gains = (objective or 0) < 0
        self.priced = self.gains or bool(self.model and training_cost(self.model) is not None)
        self.money = "Gain" if self.gains else "Cost"

    def listed(self, rules: Rules) -> dict[str, Any]:
        """Each constraint by its name. A result has other names, if `confidence` tightened them."""
        stated = {str(rule): rule for rule in self.rules.constraints or ()}
        solved = dict.fromkeys(r.rule for r in self.model.result.constraints) if self.model else ()
        own = {str(rule): rule for rule in rules.constraints or ()}
        return dict(zip(solved, stated.values(), strict=False)) | own

    def column(self, column: Any) -> str:
        """A feature, which a rule may give by position."""
        known = self.model.tree.schema.names if self.model else ()
        at = position_of(column, known)
        return self.names.column(str(column) if at is None else known[at])

    def label(self, label: Any) -> str:
        return self.names.label(self.model and self.model.target, label)

    def labels(self, *, favourable: bool) -> str:
        assert self.model is not None
        classes, positive = self.model.tree.classes, self.model.tree.positive
        chosen = (label for at, label in enumerate(classes) if (at in positive) == favourable)
        return in_a_row(map(self.label, chosen), "or")

    def group(self, columns: Sequence[Any], name: str) -> str:
        """An estimated group is called by its own column."""
        columns = list(map(str, columns))
        return self.names.column(name) if name in columns else self.names.group(columns, name)

    def grouping(self, columns: Sequence[Any], estimated: bool = False) -> str:
        named = [self.names.column(column) for column in columns if isinstance(column, str)]
        return "estimated group" if estimated else in_a_row(named) or "group"

    def columns_of(self, rule: str) -> Sequence[Any]:
        """The sensitive columns of a rule on groups, by its name."""
        return getattr(self.listed(self.rules).get(rule), "columns", self.sensitive)

    def figure(self, name: str) -> str:
        """The heading of a figure whose name may begin with its rule's."""
        rule, _, measure = name.rpartition(": ")
        by = rule and f" by {self.grouping(self.columns_of(rule), 'estimated' in measure)}"
        return measure[:1].upper() + measure[1:] + by

    def worth(self, objective: float, side: str = "") -> str:
        """`side` is "most" for a ceiling on the objective."""
        if self.priced and objective < 0:
            return f"a net gain of {'at least ' * bool(side)}{describe_weight(-objective)}"
        noun = "a cost" if self.priced else "an objective"
        return f"{noun} of {'at most ' * bool(side)}{describe_weight(objective)}"

    def rule(self, name: str, measure: str, rules: Rules | None = None) -> str:
        """One bound as a sentence, given the name that a result or an audit has for it."""
        rules = rules or self.rules
        if name == "selection_rate" and rules.selection_rate is not None:
            low, high = map(percent, rules.selection_rate)
            return f"From {low} to {high} of all rows are selected."
        rule = self.listed(rules).get(name)
        if isinstance(rule, Parity):
            return self._parity(rule, rule.columns, measure, rule.reference, rule.probabilities)
        if isinstance(rule, SelectedQuantity):
            ends = {"at least": rule.at_least, "at most": rule.at_most}.items()
            bounds = (f"{side} {describe_weight(end)}" for side, end in ends if end is not None)
            kind = "mean" if isinstance(rule, SelectedMean) else "total"
            column = self.names.column(str(rule.column))
            return f"Among those selected, the {kind} of {column} is {in_a_row(bounds)}."
        if isinstance(rule, ColumnBudget):
            if rule.costs is None:
                return f"The tree uses at most {rule.at_most:g} of the columns."
            costs = (f"{self.column(key)} costs {cost:g}" for key, cost in rule.costs.items())
            return f"The columns used cost at most {rule.at_most:g}, where {in_a_row(costs)}."
        if name in ("max_disparity", "min_ratio") and getattr(rules, name) is not None:
            return self._parity(rules, rules.compared or self.sensitive, name.partition("_")[2])
        return f"{name}: {measure}"

    def _parity(
        self, rule: Any, columns: Any, measure: str, reference: Any = None, estimated: bool = False
    ) -> str:
        rates, other = compared_rates(rule.fairness), "the highest group's"
        if reference is not None:
            parts = reference if isinstance(reference, tuple) else [reference]
            other = f"that of {self.group(columns, ' & '.join(map(str, parts)))}"
        start = f"By {self.grouping(columns, estimated)}, each group's {rates.replace('the ', '')}"
        verb = "are" if " and " in rates else "is"
        if measure == "ratio":
            return f"{start} {verb} at least {percent(rule.min_ratio)} of {other}."
        return f"{start} {verb} at most {100 * rule.max_disparity:.4g} points below {other}."

    def standings(self) -> Iterator[tuple[str, Any, Any]]:
        """Each bound's sentence, with the tree's value and slack if there is a tree."""
        rules, model = self.rules, self.model
        results: Iterable[RuleResult] = model.result.constraints if model else self._unsolved()
        for each in results:
            slack = each.slack
            if each.rule == "max_disparity" and self.found_bound:
                if rules.max_disparity is None:
                    continue
                slack = rules.max_disparity - (each.value or 0)
            yield self.rule(each.rule, each.measure), each.value, slack
        depth, leaves = (model.tree.depth, model.tree.n_leaves) if model else (None, None)
        for words, most, value in (
            ("A decision takes at most {} of the tree's tests.", rules.max_depth, depth),
            ("The number of leaves is at most {}.", rules.max_leaf_nodes, leaves),
        ):
            if most is not None:
                yield words.format(most), value, None if value is None else most - value
        if (least := rules.min_samples_leaf) != 1:
            words = f"Each leaf holds at least {percent(least) + ' of the' if least < 1 else least}"
            fewest = model and min(node.rows for node in model.tree.nodes)
            if model is None or not fewest or is_few(fewest):
                yield f"{words} rows.", None, None
            else:
                needed = math.ceil(least * model.result.rows) if least < 1 else least
                yield f"{words} rows.", fewest, fewest - needed

    def _unsolved(self) -> Iterator[RuleResult]:
        rules, bounds = self.rules, ("max_disparity", "min_ratio", "selection_rate")
        for rule in (rules, *(rules.constraints or ())):
            given = [bound for bound in bounds if getattr(rule, bound, None) is not None]
            for bound in given or [""] * (rule is not rules):
                name = bound if rule is rules else str(rule)
                yield RuleResult(name, bound.partition("_")[2], None, "at most", 0, None)

    def limits(self) -> Iterator[str]:
        """The rules that have no figure."""
        rules = self.rules
        for label, column in (self.model.metadata.get("costs", {}) if self.model else {}).items():
            column = self.names.column(column)
            yield f"Each row's cost of the decision {self.label(label)} is in the column {column}."
        given: Any = () if rules.monotonic_cst is None else rules.monotonic_cst
        directions = given if isinstance(given, Mapping) else dict(enumerate(given))
        for sign, effect in ((1, "less"), (-1, "more")):
            if columns := [
                self.column(column) for column, way in directions.items() if way == sign
            ]:
                where = in_a_row(columns)
                yield f"A higher value is never decided {effect} favourably in: {where}."
        for column, allowed in (rules.thresholds or {}).items():
            if not hasattr(allowed, "__len__"):
                yield f"{self.column(column)} may be split only at multiples of {allowed}."
            elif sets := [
                cut for cut in allowed if isinstance(cut, list | tuple | set | frozenset)
            ]:
                named = (in_a_row((self.names.value(column, v) for v in cut), "or") for cut in sets)
                yield f"{self.column(column)} may be tested only for: {'; '.join(named)}."
            else:
                values = ", ".join(map(str, allowed))
                yield f"{self.column(column)} may be split only at {values or 'its gaps'}."
        if sets := rules.category_sets:
            where = "" if sets is True else f" of {in_a_row(map(self.column, sets))}"
            yield f"A test may ask for any of several categories{where}."
